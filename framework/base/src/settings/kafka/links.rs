//! The variables that the kubelet sets for each Service, and Docker for each link. For a neighbour named
//! `amends-kafka` or `amends-kafka-bootstrap` they begin as ours do. No librdkafka property has their forms.

pub(super) fn describes_a_neighbour(variable: &str, value: &str) -> bool {
    let words: Vec<_> = variable.split('_').collect();
    let is_protocol = |word: &str| ["tcp", "udp", "sctp"].iter().any(|protocol| protocol.eq_ignore_ascii_case(word));
    (0..words.len()).any(|start| match words[start..] {
        ["SERVICE", "HOST"] | ["SERVICE", "PORT", ..] | ["ENV", _, ..] => true,
        ["PORT", number, protocol, ..] => number.parse::<u16>().is_ok() && is_protocol(protocol),
        // A user's own `AMENDS_KAFKA_PORT=9092` is a mistake.
        ["PORT"] => value.split_once("://").is_some_and(|(protocol, _)| is_protocol(protocol)),
        // Docker's is a path, unlike that of `sasl.kerberos.service.name`.
        ["NAME"] => value.starts_with('/'),
        _ => false,
    })
}

//! `KAFKA_BROKERS`, as people paste it. No error quotes any of it.

use url::Url;

use crate::settings::pasted;

/// What may come before `://`, and the `security.protocol` that it stands for. Heroku writes `kafka+ssl`.
const PROTOCOLS: &[(&str, Option<&str>)] = &[
    ("plaintext", Some("PLAINTEXT")),
    ("ssl", Some("SSL")),
    ("sasl_plaintext", Some("SASL_PLAINTEXT")),
    ("sasl_ssl", Some("SASL_SSL")),
    ("kafka+ssl", Some("SSL")),
    ("kafka", None),
];

/// The list as librdkafka takes it, and the protocol that it names. The error reads on from the setting's name.
pub(super) fn parse(text: &str) -> Result<(String, Option<&'static str>), &'static str> {
    let text = pasted(text);
    // A list in JSON or YAML. IPv6 addresses have brackets too.
    let is_ipv6 = |text: &str| text.parse::<std::net::Ipv6Addr>().is_ok();
    let inside = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    let text = inside.filter(|inside| !is_ipv6(inside.split(']').next().unwrap_or_default())).unwrap_or(text);
    let (mut addresses, mut protocol) = (Vec::new(), None);
    for entry in text.trim().trim_end_matches([',', ';']).split([',', ';']) {
        if pasted(entry).is_empty() {
            return Err("has an empty entry: write a list such as kafka-1:9092,kafka-2:9092");
        }
        for broker in entry.split_whitespace().map(pasted) {
            let (named, address) = without_protocol(broker)?;
            if protocol.zip(named).is_some_and(|(one, other)| one != other) {
                return Err("names more than one protocol: keep the brokers of one listener");
            }
            protocol = protocol.or(named);
            addresses.push(checked(address.trim_end_matches('/'))?);
        }
    }
    let prefix = protocol.map(|protocol| format!("{protocol}://")).unwrap_or_default();
    let brokers: Vec<_> = addresses.iter().map(|address| format!("{prefix}{address}")).collect();
    Ok((brokers.join(","), protocol))
}

fn without_protocol(broker: &str) -> Result<(Option<&'static str>, &str), &'static str> {
    if broker.contains('@') {
        return Err("has a user or a password: give them as AMENDS_KAFKA_SASL_USERNAME and AMENDS_KAFKA_SASL_PASSWORD");
    }
    if broker.contains('=') {
        return Err("has a `=`: give only the brokers, and each property as AMENDS_KAFKA_<PROPERTY>");
    }
    let Some((written, address)) = broker.split_once("://") else { return Ok((None, broker)) };
    let known = PROTOCOLS.iter().find(|(name, _)| name.eq_ignore_ascii_case(written));
    let unknown = "has a prefix that is not PLAINTEXT://, SSL://, SASL_PLAINTEXT:// or SASL_SSL://: write one of those";
    Ok((known.ok_or(unknown)?.1, address))
}

fn checked(address: &str) -> Result<&str, &'static str> {
    if address.matches(':').count() > 1 && !address.starts_with('[') {
        return Err("has a broker with more than one `:`: put commas between brokers, and IPv6 addresses in brackets");
    }
    let is_plain = address.chars().all(|character| character.is_alphanumeric() || "-._:[]".contains(character));
    match Url::parse(&format!("kafka://{address}")) {
        Ok(url) if url.has_host() && is_plain && !address.ends_with(':') => Ok(address),
        Err(url::ParseError::InvalidPort) => Err("has a port that is not a number up to 65535"),
        _ => Err("has an entry that is not HOST:PORT: write a list such as kafka-1:9092,kafka-2:9092"),
    }
}

#[cfg(test)]
mod tests {
    use crate::KafkaSettings;

    #[test]
    fn a_list_is_read_as_people_paste_it() {
        let pasted =
            ["\u{feff}\"a:1, b:2\"\r\n", "a:1 b:2", "a:1;b:2;", "a:1\nb:2", r#"["a:1", "b:2"]"#, "kafka://a:1/,b:2"];
        for text in pasted {
            assert_eq!(KafkaSettings::new(text).unwrap().brokers(), "a:1,b:2", "{text}");
        }
        for text in ["[::1]:9092,[::2]", "[::1]", "kafka_1"] {
            assert_eq!(KafkaSettings::new(text).unwrap().brokers(), text);
        }
    }

    #[test]
    fn a_protocol_before_a_broker_is_never_lost() {
        for (text, protocol) in
            [("SASL_SSL://a:1", "sasl_ssl"), ("a:1,sasl_ssl://b:2", "sasl_ssl"), ("kafka+ssl://a", "ssl")]
        {
            let mut settings = KafkaSettings::new(text).unwrap();
            assert_eq!(settings.client(&[]).get("security.protocol"), Some(protocol));
            assert_eq!(KafkaSettings::new(settings.brokers()).unwrap().get("security.protocol"), Some(protocol));
            settings.set("security.protocol", &protocol.to_uppercase()).unwrap();
            assert!(settings.set("security.protocol", "plaintext").unwrap_err().to_string().contains("differs"));
        }
    }

    #[test]
    fn a_list_that_cannot_be_read_is_refused_for_its_real_fault() {
        let mistakes = [
            ("SSL://a:1,PLAINTEXT://b:2", "more than one protocol"),
            ("INTERNAL://a:1", "prefix"),
            ("::1:9092", "brackets"),
            ("bootstrap.servers=a:1", "`=`"),
            ("a:99999", "port"),
            ("${BROKERS}", "HOST:PORT"),
        ];
        for (text, cause) in mistakes {
            let error = KafkaSettings::new(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}

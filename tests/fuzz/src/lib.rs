//! What must hold of each parser, whatever bytes it is given. Each function panics if it does not.

use amends_core::{
    Declaration, Flow, Json, Phase, Saga, StepDeclaration, StepKind, Terms, Timestamp, check_topic,
    rules::{self, Attempt, AttemptKind, Outcome, Owner, Setback},
    text::one_line,
    wire::{Bytes, CasePart, Command, DeadRecord, ForeignRecord, Header, Record, Subject, Target, is_reserved},
};

/// The headers that a parser knows. A fuzzer would take long to spell them.
pub const HEADERS: [&str; 25] = [
    "content-type",
    "ce_type",
    "ce_id",
    "ce_source",
    "ce_time",
    "traceparent",
    "amends_replay_of",
    "kafka_dlt-original-topic",
    "kafka_dlt-original-partition",
    "kafka_dlt-original-offset",
    "kafka_dlt-original-consumer-group",
    "kafka_dlt-exception-fqcn",
    "kafka_dlt-exception-message",
    "__connect.errors.topic",
    "__connect.errors.partition",
    "__connect.errors.offset",
    "__connect.errors.exception.class.name",
    "__connect.errors.exception.message",
    "__streams.errors.topic",
    "__streams.errors.partition",
    "__streams.errors.message",
    "kafka_original-topic",
    "kafka_original-partition",
    "kafka_exception-message",
    "kafka_key-exception-message",
];

/// What parts one header from the next, in the bytes that stand for a record.
pub const BETWEEN: u8 = 0x1e;

/// The envelope yields only what Postgres can store, and the record goes through a case unchanged.
pub fn envelope(bytes: &[u8]) {
    let record = record(bytes);
    let envelope = record.envelope();
    assert!(envelope.identity().iter().all(|(source, id)| !source.is_empty() && !id.is_empty()));
    assert!(envelope.identity().is_err() || envelope.kind().is_some());
    assert!(envelope.data().iter().all(|data| data.len() <= bytes.len().max("null".len())));
    assert!(envelope.time().is_none_or(|time| time >= Timestamp::UNIX_EPOCH && time.to_rfc3339().find('-') == Some(4)));
    assert!(envelope.traceparent().is_none_or(|parent| parent.len() == 55 && is_plain(parent)));
    let subject = Subject::Record(DeadRecord::of("handler", ("topic", 0, 0), &record));
    assert!(is_plain(&subject.to_string()) && is_plain(&subject.cause("service")));
    let parts: String = CasePart::all(Default::default(), &record).into_iter().map(|part| part.text).collect();
    assert!(!parts.contains('\0') && serde_json::from_str::<Record>(&parts).unwrap() == record);
}

/// A command that can be read is written back the same, and is obeyed or changes nothing. Returns whether it was obeyed.
pub fn command(bytes: &[u8]) -> bool {
    let Ok(command) = serde_json::from_slice::<Command>(bytes) else { return false };
    assert_eq!(serde_json::from_slice::<Command>(&serde_json::to_vec(&command).unwrap()).unwrap(), command);
    let (flow, before) = stuck_saga();
    let step = if let Target::Saga { step, .. } = &command.target { step.as_deref() } else { None };
    let mut saga = before.clone();
    match rules::apply_command(
        &flow,
        &mut saga,
        ("shop", step),
        (command.action, &command.decision),
        Timestamp::UNIX_EPOCH,
    ) {
        Ok(entry) => {
            assert!(serde_json::to_vec(&(&saga, &entry)).unwrap().len() < 64 * 1024);
            assert!(
                entry.is_none_or(
                    |entry| is_plain(&entry.by.unwrap().to_string()) && is_plain(&entry.evidence.to_string())
                )
            );
            true
        }
        Err(refusal) => {
            assert!(saga == before && is_plain(&refusal));
            false
        }
    }
}

/// Headers become plain text of a bounded size, and send a replay nowhere that it must not go. Returns whether it can be replayed.
pub fn dead_letter(bytes: &[u8]) -> bool {
    let record = record(bytes);
    let (foreign, error) = ForeignRecord::read(("dead", 0, 0), &record);
    let texts = [&foreign.key, &foreign.original_topic, &foreign.consumer, &foreign.exception];
    assert!(texts.into_iter().flatten().chain([&error]).all(|text| is_plain(text) && text.len() <= 2048));
    assert!(foreign.original_partition.is_none_or(|partition| partition >= 0));
    let replay = ForeignRecord::replay(record.clone(), Default::default());
    assert_eq!((&replay.key, &replay.payload), (&record.key, &record.payload));
    assert_eq!(ForeignRecord::replay(replay.clone(), Default::default()), replay);
    assert_eq!(ForeignRecord::read(("dead", 0, 0), &replay).0.written_by, None);
    let Some(topic) = foreign.original_topic.filter(|_| foreign.no_replay.is_none()) else {
        assert!(foreign.no_replay.is_some());
        return false;
    };
    assert!(check_topic(&topic).is_ok() && !is_reserved(&topic) && topic != "dead");
    true
}

/// Each piece is a header. Its first byte picks one of [`HEADERS`], or else the piece is its own name.
fn record(bytes: &[u8]) -> Record {
    let header = |piece: &[u8]| {
        let (&pick, value) = piece.split_first()?;
        let name = HEADERS.get(usize::from(pick)).map_or(piece, |name| name.as_bytes());
        Some(Header { name: name.into(), value: Some(value.into()) })
    };
    Record {
        key: Some(Bytes::from(bytes)),
        headers: bytes.split(|&byte| byte == BETWEEN).filter_map(header).collect(),
        payload: bytes.split(|&byte| byte == BETWEEN).next().map(Bytes::from),
    }
}

fn is_plain(text: &str) -> bool {
    one_line(text, usize::MAX) == text
}

/// A saga whose step `pay` is in doubt, and with a person at version 2.
fn stuck_saga() -> (Flow, Saga) {
    let (steps, now) = (vec![StepDeclaration::new(StepKind::Undoable, "pay", "shop", &[])], Timestamp::UNIX_EPOCH);
    let flow = Flow::try_from(Declaration { steps, ..Declaration::new("sale", 1, "shop") }).unwrap();
    let mut saga = Saga::start(&flow, "s".parse().unwrap(), Json::null(), [].into(), now).unwrap();
    let terms = |_: &str| Terms { external: true, repeat_seconds: 60, ..Terms::default() };
    rules::advance(&flow, &mut saga, &Owner { service: "shop", terms: &terms, idle: &[], heard_at: now }, now);
    let attempt =
        Attempt { attempt_kind: AttemptKind::Perform, began: now, called: true, allowed: 1, pause: Default::default() };
    let timeout = Outcome::Setback(Setback { in_doubt: true, charged: true, ..Setback::default() });
    rules::conclude(&flow, &mut saga, ("pay", Phase::Forward), timeout, Some(&attempt), now);
    (flow, saga)
}

//! Dead letters that Spring Kafka, Kafka Connect and Kafka Streams write.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Header, Record, STEP_TOPICS};
use crate::{
    check_topic,
    text::{MAX_ERROR_BYTES, one_line},
};

/// The header by which a replay names its case.
const REPLAY_OF: &str = "amends_replay_of";

/// A record on a dead-letter topic that Amends only watches. All but its place is what its headers claim.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ForeignRecord {
    /// The dead-letter topic.
    pub topic: String,
    /// Its partition there.
    pub partition: i32,
    /// Its offset there.
    pub offset: i64,
    /// Its key, as printable text.
    pub key: Option<String>,
    /// Whose headers it has, if they are known ones.
    pub written_by: Option<String>,
    /// The topic that it first came from.
    pub original_topic: Option<String>,
    /// Its partition there.
    pub original_partition: Option<i32>,
    /// Its offset there.
    pub original_offset: Option<i64>,
    /// The consumer group or the connector that failed.
    pub consumer: Option<String>,
    /// The exception's class.
    pub exception: Option<String>,
    /// Why it cannot be replayed, if so.
    pub no_replay: Option<String>,
    /// The case whose replay it is.
    pub copy_of: Option<Uuid>,
}

/// What one product calls its headers, after their prefix.
struct Dialect {
    product: &'static str,
    prefix: &'static str,
    /// What goes before `topic`, `partition` and `offset`.
    origin: &'static str,
    /// The first that is there counts.
    exception: &'static [&'static str],
    message: &'static str,
    consumer: &'static str,
    /// Spring writes numbers in binary, and adds the origin anew at each retry topic, behind the true one.
    is_spring: bool,
}

const DIALECTS: [Dialect; 3] = [
    Dialect {
        product: "Spring Kafka",
        prefix: "kafka_dlt-",
        origin: "original-",
        exception: &["exception-cause-fqcn", "exception-fqcn", "key-exception-fqcn"],
        message: "exception-message",
        consumer: "original-consumer-group",
        is_spring: true,
    },
    Dialect {
        product: "Kafka Connect",
        prefix: "__connect.errors.",
        origin: "",
        exception: &["exception.class.name"],
        message: "exception.message",
        consumer: "connector.name",
        is_spring: false,
    },
    Dialect {
        product: "Kafka Streams",
        prefix: "__streams.errors.",
        origin: "",
        exception: &["exception"],
        message: "message",
        consumer: "",
        is_spring: false,
    },
];

impl ForeignRecord {
    /// Describes `record`, which lies at (topic, partition, offset). It also returns the error's message.
    pub fn read((topic, partition, offset): (&str, i32, i64), record: &Record) -> (Self, String) {
        // Each product copies the headers that it was given, so the last to have failed wrote the last.
        let speaks =
            |header: &Header| DIALECTS.iter().find(|dialect| header.name.starts_with(dialect.prefix.as_bytes()));
        let dialect = record.headers.iter().rev().find_map(speaks);
        let text = |bytes: &[u8], limit| one_line(&String::from_utf8_lossy(bytes), limit);
        let last = |name: &str| record.header(&format!("{}{name}", dialect?.prefix));
        let origin = |what: &str| {
            let dialect = dialect?;
            let name = format!("{}{}{what}", dialect.prefix, dialect.origin);
            let first = || record.headers.iter().find(|header| *header.name == *name.as_bytes())?.value.as_deref();
            if dialect.is_spring { first() } else { record.header(&name) }
        };
        let number = |what: &str| match (origin(what)?, dialect?.is_spring) {
            (&[a, b, c, d], true) => Some(i64::from(i32::from_be_bytes([a, b, c, d]))),
            (bytes, true) => bytes.try_into().ok().map(i64::from_be_bytes),
            (bytes, false) => str::from_utf8(bytes).ok()?.parse().ok(),
        };
        let original_topic = origin("topic").map(|name| text(name, 256));
        let foreign = Self {
            topic: topic.to_owned(),
            partition,
            offset,
            key: record.key.as_deref().map(|key| text(key, 256)),
            written_by: dialect.map(|dialect| dialect.product.to_owned()),
            original_partition: number("partition")
                .and_then(|number| number.try_into().ok())
                .filter(|&number| number >= 0),
            original_offset: number("offset"),
            consumer: dialect.and_then(|dialect| last(dialect.consumer)).map(|name| text(name, 128)),
            exception: dialect
                .and_then(|dialect| dialect.exception.iter().find_map(|name| last(name)))
                .map(|name| text(name, 160)),
            no_replay: no_replay(topic, original_topic.as_deref(), record).map(str::to_owned),
            copy_of: record.header(REPLAY_OF).and_then(|id| Uuid::try_parse_ascii(id).ok()),
            original_topic,
        };
        let message = dialect.and_then(|dialect| last(dialect.message)).map(|message| text(message, MAX_ERROR_BYTES));
        (foreign, message.unwrap_or_else(|| "its headers name no error".to_owned()))
    }

    /// `record` as it was before it failed, so that it does not grow with each replay, and with the id of its `case`.
    pub fn replay(mut record: Record, case: Uuid) -> Record {
        let prefixes = || DIALECTS.iter().map(|dialect| dialect.prefix).chain(["retry_topic-", REPLAY_OF]);
        record.headers.retain(|header| !prefixes().any(|prefix| header.name.starts_with(prefix.as_bytes())));
        record
            .headers
            .push(Header { name: REPLAY_OF.as_bytes().into(), value: Some(case.to_string().as_bytes().into()) });
        record
    }
}

/// Whether a topic is one of the framework's, in any namespace.
pub fn is_reserved(topic: &str) -> bool {
    topic.starts_with("amends.") || topic.contains(".amends.") || topic.ends_with(STEP_TOPICS.trim_start_matches('*'))
}

/// A header is no authority, so it cannot send a record just anywhere.
fn no_replay(topic: &str, original: Option<&str>, record: &Record) -> Option<&'static str> {
    match original {
        None => Some("its headers do not say which topic it came from"),
        Some(original) if check_topic(original).is_err() => Some("the topic that its headers name is no topic"),
        Some(original) if is_reserved(original) => Some("a foreign record is never replayed into a topic of Amends"),
        Some(original) if original == topic => Some("its headers name the dead-letter topic itself"),
        _ if record.headers.iter().any(|header| str::from_utf8(&header.name).is_err()) => {
            Some("it has a header whose name is not text, which cannot be written again")
        }
        _ => None,
    }
}

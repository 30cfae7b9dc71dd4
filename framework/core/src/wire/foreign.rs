//! Dead letters that Spring Kafka, Kafka Connect and Kafka Streams write.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Header, Record, STEP_TOPICS};
use crate::{
    check_topic, is_default,
    text::{MAX_ERROR_BYTES, one_line},
};

/// The header by which a replay names its case.
const REPLAY_OF: &str = "amends_replay_of";

/// Spring gives this header one name in both its dialects, so it does not tell them apart.
const SPRING_GROUP: &str = "kafka_dlt-original-consumer-group";

/// How the names begin of the other headers that a replay must not carry.
const ALSO_STRIPPED: [&str; 3] = ["retry_topic-", "springDeserializerException", REPLAY_OF];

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
    /// Whether a replay of it may have been written, though Kafka's acknowledgement never came.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_doubt: bool,
}

/// What one product calls its headers.
struct Dialect {
    product: &'static str,
    prefix: &'static str,
    /// How its own headers go on after the prefix. Others that have the prefix are the application's.
    own: &'static [&'static str],
    /// What goes between the prefix and `topic`, `partition` and `offset`.
    origin: &'static str,
    /// After the prefix. The first that is there counts.
    exception: &'static [&'static str],
    /// After the prefix, each with the words that introduce it.
    messages: &'static [(&'static str, &'static str)],
    /// The header's whole name.
    consumer: Option<&'static str>,
    /// Spring writes numbers in binary, and can add the origin anew at each failure, behind the true one.
    is_spring: bool,
}

/// `DeadLetterPublishingRecoverer`.
const SPRING: Dialect = Dialect {
    product: "Spring Kafka",
    prefix: "kafka_dlt-",
    own: &[""],
    origin: "original-",
    exception: &["exception-cause-fqcn", "exception-fqcn", "key-exception-fqcn"],
    messages: &[("key-exception-message", "the key: "), ("exception-message", "")],
    consumer: Some(SPRING_GROUP),
    is_spring: true,
};

const DIALECTS: [Dialect; 4] = [
    SPRING,
    // `@RetryableTopic`.
    Dialect { prefix: "kafka_", own: &["original-", "exception-", "key-exception-"], ..SPRING },
    Dialect {
        product: "Kafka Connect",
        prefix: "__connect.errors.",
        own: &[""],
        origin: "",
        exception: &["exception.class.name"],
        messages: &[("exception.message", "")],
        consumer: Some("__connect.errors.connector.name"),
        is_spring: false,
    },
    Dialect {
        product: "Kafka Streams",
        prefix: "__streams.errors.",
        own: &[""],
        origin: "",
        exception: &["exception"],
        messages: &[("message", "")],
        consumer: None,
        is_spring: false,
    },
];

/// Where a record first was, as its headers say.
#[derive(Default)]
struct Origin {
    topic: Option<String>,
    partition: Option<i32>,
    offset: Option<i64>,
}

impl Dialect {
    fn of(header: &Header) -> Option<&'static Self> {
        DIALECTS.iter().find(|dialect| {
            let rest = header.name.strip_prefix(dialect.prefix.as_bytes());
            rest.is_some_and(|rest| dialect.own.iter().any(|own| rest.starts_with(own.as_bytes())))
        })
    }

    /// The value of the last header that has `name` after the prefix.
    fn last<'a>(&self, record: &'a Record, name: &str) -> Option<&'a [u8]> {
        record.header(&format!("{}{name}", self.prefix))
    }

    fn origin(&self, record: &Record) -> Origin {
        let value = |what: &str| {
            let name = format!("{}{}{what}", self.prefix, self.origin);
            let first = || record.headers.iter().find(|header| *header.name == *name.as_bytes())?.value.as_deref();
            if self.is_spring { first() } else { record.header(&name) }
        };
        let number = |what: &str| match (value(what)?, self.is_spring) {
            (&[a, b, c, d], true) => Some(i64::from(i32::from_be_bytes([a, b, c, d]))),
            (bytes, true) => bytes.try_into().ok().map(i64::from_be_bytes),
            (bytes, false) => str::from_utf8(bytes).ok()?.parse().ok(),
        };
        Origin {
            topic: value("topic").map(|name| text(name, 256)),
            partition: number("partition").and_then(|number| number.try_into().ok()).filter(|&number| number >= 0),
            offset: number("offset"),
        }
    }

    fn message(&self, record: &Record) -> Option<String> {
        let message = |(name, lead): &(&str, &str)| Some([lead.as_bytes(), self.last(record, name)?].concat());
        let messages: Vec<_> = self.messages.iter().filter_map(message).collect();
        Some(text(&messages.join(&b"; "[..]), MAX_ERROR_BYTES)).filter(|message| !message.is_empty())
    }
}

impl ForeignRecord {
    /// The error of a record whose headers give neither a message nor an exception. Stored cases are found by it.
    pub const NO_ERROR: &str = "its headers name no error";

    /// Describes `record`, which lies at (topic, partition, offset). It also returns the error's message.
    pub fn read((topic, partition, offset): (&str, i32, i64), record: &Record) -> (Self, String) {
        let dialects =
            record.headers.iter().filter(|header| *header.name != *SPRING_GROUP.as_bytes()).filter_map(Dialect::of);
        // Each product copies the headers that it was given, so the last to have failed wrote the last.
        let dialect = dialects.clone().next_back();
        // A record can pass through both of Spring's dialects, and the earlier saw it on its first topic.
        let earliest = dialect.and_then(|last| dialects.clone().find(|earlier| earlier.product == last.product));
        let mut origins = earliest.into_iter().chain(dialect).map(|dialect| dialect.origin(record));
        let origin = origins.find(|origin| origin.topic.is_some()).unwrap_or_default();
        let exception = dialect
            .and_then(|dialect| dialect.exception.iter().find_map(|name| dialect.last(record, name)))
            .map(|name| text(name, 160));
        let error = dialect.and_then(|dialect| dialect.message(record)).or_else(|| exception.clone());
        let foreign = Self {
            topic: topic.to_owned(),
            partition,
            offset,
            key: record.key.as_deref().map(|key| text(key, 256)),
            written_by: dialect.map(|dialect| dialect.product.to_owned()),
            no_replay: no_replay(topic, origin.topic.as_deref(), record).map(str::to_owned),
            original_topic: origin.topic,
            original_partition: origin.partition,
            original_offset: origin.offset,
            consumer: dialect.and_then(|dialect| record.header(dialect.consumer?)).map(|name| text(name, 128)),
            exception,
            copy_of: record.header(REPLAY_OF).and_then(|id| Uuid::try_parse_ascii(id).ok()),
            in_doubt: false,
        };
        (foreign, error.unwrap_or_else(|| Self::NO_ERROR.to_owned()))
    }

    /// `record` as it was before it failed, so that it does not grow with each replay, and with the id of its `case`.
    pub fn replay(mut record: Record, case: Uuid) -> Record {
        record.headers.retain(|header| {
            Dialect::of(header).is_none() && !ALSO_STRIPPED.iter().any(|name| header.name.starts_with(name.as_bytes()))
        });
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

fn text(bytes: &[u8], limit: usize) -> String {
    one_line(&String::from_utf8_lossy(bytes), limit)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn record(headers: &[(&str, &str)]) -> Record {
        let header = |(name, value): &(&str, &str)| Header {
            name: name.as_bytes().into(),
            value: Some(value.as_bytes().into()),
        };
        Record { key: None, headers: headers.iter().map(header).collect(), payload: None }
    }

    #[test]
    fn springs_first_origin_and_last_failure_count_in_either_dialect() {
        for (first, second) in [("kafka_", "kafka_"), ("kafka_", "kafka_dlt-"), ("kafka_dlt-", "kafka_")] {
            let dead = record(&[
                (&format!("{first}exception-message"), "earlier"),
                (&format!("{first}original-topic"), "orders"),
                (&format!("{first}original-partition"), "\0\0\0\x03"),
                (&format!("{second}key-exception-message"), "no UUID"),
                (&format!("{second}exception-message"), "no JSON"),
                (&format!("{second}original-topic"), "orders-retry"),
                (&format!("{second}original-partition"), "\0\0\0\0"),
                (SPRING_GROUP, "billing"),
            ]);
            let (foreign, error) = ForeignRecord::read(("dead", 0, 0), &dead);
            assert_eq!(
                (foreign.original_topic.as_deref(), foreign.original_partition, &*error),
                (Some("orders"), Some(3), "the key: no UUID; no JSON")
            );
        }
    }

    #[test]
    fn an_exception_with_no_message_is_the_error() {
        let dead = record(&[("kafka_exception-fqcn", "java.lang.NullPointerException")]);
        assert_eq!(ForeignRecord::read(("dead", 0, 0), &dead).1, "java.lang.NullPointerException");
    }

    #[test]
    fn a_replay_keeps_springs_headers_for_replies() {
        let dead = record(&[("kafka_replyTopic", "replies"), ("kafka_original-topic", "orders")]);
        let kept = record(&[("kafka_replyTopic", "replies"), (REPLAY_OF, &Uuid::nil().to_string())]);
        assert_eq!(ForeignRecord::replay(dead, Uuid::nil()), kept);
    }
}

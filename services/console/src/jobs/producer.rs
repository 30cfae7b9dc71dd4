//! The Kafka producer for replays, and what its errors say about whether a record was written.

use std::time::Duration;

use amends_base::{KafkaSettings, SettingError, process::off_thread};
use amends_core::wire::{self, Record, console::Request};
use parking_lot::Mutex;
use rdkafka::{
    error::{KafkaError, RDKafkaErrorCode as Code},
    message::{Header, OwnedHeaders},
    producer::{FutureProducer, FutureRecord, Producer as _},
};

const METADATA_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Producer {
    settings: KafkaSettings,
    client: Mutex<FutureProducer>,
}

/// Why a replay has no acknowledgement.
#[derive(Clone)]
pub(super) enum Failure {
    NotWritten(String),
    InDoubt(String),
}

impl Producer {
    pub(super) fn new(settings: &KafkaSettings) -> Result<Self, SettingError> {
        Ok(Self { settings: settings.clone(), client: Mutex::new(client(settings)?) })
    }

    /// Whether it has met an error after which librdkafka sends nothing more.
    pub(super) fn has_failed(&self) -> bool {
        self.client.lock().client().fatal_error().is_some()
    }

    /// Starts again with a new client, which has no fatal error and no stale metadata.
    pub(super) fn rebuild(&self) {
        match client(&self.settings) {
            Ok(new) => {
                let old = std::mem::replace(&mut *self.client.lock(), new);
                // Dropping a client blocks, with no deadline.
                std::thread::spawn(move || drop(old));
            }
            Err(error) => tracing::error!(%error, "cannot rebuild the producer for replays"),
        }
    }

    /// How many partitions `topic` has now, according to the broker.
    pub(super) async fn partitions(&self, topic: &str) -> Result<i32, Code> {
        let (client, topic) = (self.client.lock().clone(), topic.to_owned());
        let ask = move || {
            let metadata =
                client.client().fetch_metadata(Some(&topic), METADATA_TIMEOUT).map_err(|error| code(&error))?;
            let topic = metadata.topics().first().ok_or(Code::UnknownTopic)?;
            topic.error().map_or(Ok(topic.partitions().len() as i32), |error| Err(error.into()))
        };
        off_thread(2 * METADATA_TIMEOUT, ask).await.unwrap_or(Err(Code::OperationTimedOut))
    }

    /// Enqueues `record` at once, and resolves to Kafka's answer. With no `partition`, its key picks one.
    pub(super) fn send(
        &self,
        topic: &str,
        partition: Option<i32>,
        record: &Record,
    ) -> impl Future<Output = Result<(), Failure>> + use<> {
        let add = |headers: OwnedHeaders, header: &wire::Header| {
            headers.insert(Header { key: &String::from_utf8_lossy(&header.name), value: header.value.as_deref() })
        };
        let mut replay =
            FutureRecord::<[u8], [u8]>::to(topic).headers(record.headers.iter().fold(OwnedHeaders::new(), add));
        (replay.key, replay.payload, replay.partition) = (record.key.as_deref(), record.payload.as_deref(), partition);
        let (client, topic) = (self.client.lock().clone(), topic.to_owned());
        let enqueued = client.send_result(replay).map_err(|(error, _)| code(&error));
        async move {
            // A fatal error purges the queue, and the records in it report only the purge.
            let cause = |code| client.client().fatal_error().map_or(code, |(fatal, _)| fatal);
            let code = match enqueued.map_err(|code| Failure::refused(&topic, cause(code)))?.await {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err((error, _))) => cause(code(&error)),
                Err(_dropped) => Code::Fail,
            };
            Err(if is_refusal(code) {
                Failure::refused(&topic, code)
            } else {
                Failure::InDoubt(format!("Kafka did not acknowledge it: {code}"))
            })
        }
    }
}

impl Failure {
    /// For an error that is known to have kept the record out of `topic`.
    pub(super) fn refused(topic: &str, code: Code) -> Self {
        Self::NotWritten(match code {
            Code::UnknownTopic | Code::UnknownTopicOrPartition => {
                format!("Kafka has no topic `{topic}`. Create it, and retry")
            }
            Code::TopicAuthorizationFailed | Code::ClusterAuthorizationFailed => {
                format!("the console may not write to `{topic}`. Grant it the Write ACL, and retry")
            }
            code => format!("Kafka did not take it for `{topic}`: {code}"),
        })
    }

    /// What its request is answered with.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::NotWritten(cause) => format!("the replay was not written: {cause}"),
            Self::InDoubt(cause) => format!("the replay {}: {cause}", Request::IN_DOUBT),
        }
    }
}

fn client(settings: &KafkaSettings) -> Result<FutureProducer, SettingError> {
    let defaults = [
        ("client.id", crate::SERVICE),
        ("acks", "all"),
        ("enable.idempotence", "true"),
        ("partitioner", "murmur2_random"),
        ("message.timeout.ms", "10000"),
        ("message.max.bytes", "100000000"),
        ("topic.metadata.propagation.max.ms", "2000"),
    ];
    settings.client(&defaults).create().map_err(KafkaSettings::refusal)
}

fn code(error: &KafkaError) -> Code {
    error.rdkafka_error_code().unwrap_or(Code::Fail)
}

/// Whether a delivery that ends with `code` was refused. After any other error the record may be in the topic.
fn is_refusal(code: Code) -> bool {
    matches!(
        code,
        Code::UnknownPartition
            | Code::UnknownTopic
            | Code::UnknownTopicOrPartition
            | Code::TopicAuthorizationFailed
            | Code::ClusterAuthorizationFailed
            | Code::MessageSizeTooLarge
            | Code::MessageBatchTooLarge
            | Code::InvalidRecord
            | Code::InvalidDifferentRecord
            | Code::InvalidTimestamp
            | Code::PolicyViolation
    )
}

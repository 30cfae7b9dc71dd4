//! Asking Kafka whether it is there, and which topics are.

use std::{convert::Infallible, sync::Arc, time::Duration};

use amends_base::{Check, KafkaSettings, SettingError, process::off_thread};
use amends_core::{check_topic, text::one_line, wire::DEAD_LETTERS_TOPIC};
use foldhash::HashSet;
use rdkafka::{error::RDKafkaErrorCode, producer::Producer as _};
use tokio::sync::watch;

use super::producer::Producer;

const METADATA_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(crate) struct Cluster {
    settings: KafkaSettings,
    /// Sends nothing.
    prober: Arc<Producer>,
}

/// Kafka did not answer.
#[derive(Debug, thiserror::Error)]
#[error("no answer from KAFKA_BROKERS ({brokers}): {cause}")]
pub(crate) struct Unreachable {
    brokers: String,
    cause: String,
}

impl Cluster {
    /// Checks that the settings make every client that the relay needs. It does not wait for Kafka.
    pub(crate) fn connect(settings: &KafkaSettings) -> Result<Self, SettingError> {
        let prober = Producer::pipelined(settings, usize::from(u16::MAX))?;
        Ok(Self { settings: settings.clone(), prober: Arc::new(prober) })
    }

    /// Why `topic` cannot take events, or `None` if it can.
    pub(crate) async fn topic_error(&self, topic: &str) -> Result<Option<String>, Unreachable> {
        let name = self.settings.on_broker(topic);
        if let Err(invalid) = check_topic(&name) {
            return Ok(Some(invalid.to_string()));
        }
        let client = self.prober.client();
        let ask = move || {
            let metadata = client.client().fetch_metadata(Some(&name), METADATA_TIMEOUT).ok()?;
            Some(metadata.topics().first()?.error().map(RDKafkaErrorCode::from))
        };
        let error = off_thread(METADATA_TIMEOUT * 2, ask).await.flatten().ok_or_else(|| self.unreachable())?;
        // Its reports would pile up if nobody read them.
        self.prober.unanswered();
        Ok(error.map(|error| self.describe(topic, error)))
    }

    /// The topics of the namespace that exist, and that this Kafka user may know of.
    pub(crate) async fn topics(&self) -> Result<HashSet<String>, Unreachable> {
        let (client, settings) = (self.prober.client(), self.settings.clone());
        let ask = move || {
            let metadata = client.client().fetch_metadata(None, METADATA_TIMEOUT).ok()?;
            Some(
                metadata
                    .topics()
                    .iter()
                    .filter_map(|topic| settings.in_namespace(topic.name()))
                    .map(str::to_owned)
                    .collect(),
            )
        };
        off_thread(METADATA_TIMEOUT * 2, ask).await.flatten().ok_or_else(|| self.unreachable())
    }

    /// Keeps `check` and `reachable` true to whether Kafka answers.
    pub(crate) async fn watch(&self, check: &Check, reachable: &watch::Sender<bool>) -> Infallible {
        loop {
            let answers = check.note(self.topic_error(DEAD_LETTERS_TOPIC).await).is_some();
            reachable.send_replace(answers);
            tokio::time::sleep(Duration::from_millis(if answers { 5000 } else { 250 })).await;
        }
    }

    /// Puts an error about a whole topic into words.
    pub(super) fn describe(&self, topic: &str, error: RDKafkaErrorCode) -> String {
        let topic = self.settings.on_broker(topic);
        match error {
            RDKafkaErrorCode::UnknownTopic | RDKafkaErrorCode::UnknownTopicOrPartition => {
                format!("topic `{topic}` does not exist")
            }
            RDKafkaErrorCode::TopicAuthorizationFailed => format!("this Kafka user may not write to topic `{topic}`"),
            error => format!("topic `{topic}` takes no events: {error}"),
        }
    }

    pub(super) fn settings(&self) -> &KafkaSettings {
        &self.settings
    }

    fn unreachable(&self) -> Unreachable {
        let cause = self.prober.last_error().unwrap_or_else(|| "timed out".to_owned());
        Unreachable { brokers: self.settings.brokers().to_owned(), cause: one_line(&cause, 512) }
    }
}

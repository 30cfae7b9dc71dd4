//! Writing events straight to Kafka, for a consumer to drain.

use std::time::{Duration, Instant};

use amends_test::Signal;
use anyhow::{Context, ensure};
use rdkafka::{
    message::{Header, OwnedHeaders},
    producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer},
};

use crate::deployment::Deployment;

/// A consumer that is frozen for longer could lose its place in its group.
const MAX_FREEZE: Duration = Duration::from_secs(4);

/// Writes CloudEvents of one type to one topic.
pub(crate) struct EventWriter {
    producer: ThreadedProducer<DefaultProducerContext>,
    topic: String,
    headers: Vec<(&'static str, &'static str)>,
    written: u64,
}

impl EventWriter {
    pub(crate) fn new(deployment: &Deployment, topic: &str, kind: &'static str) -> anyhow::Result<Self> {
        let kafka = deployment.topics.settings();
        let producer =
            kafka.client(&[("enable.idempotence", "true"), ("queue.buffering.max.messages", "0")]).create()?;
        let headers = vec![("ce_specversion", "1.0"), ("ce_source", "bench"), ("ce_type", kind)];
        Ok(Self { producer, topic: kafka.on_broker(topic), headers, written: 0 })
    }

    /// Adds `headers` to every event.
    pub(crate) fn with_headers(mut self, headers: &[(&'static str, &'static str)]) -> Self {
        self.headers.extend(headers);
        self
    }

    /// How many events it has written. Each has its number, from 1, as its id.
    pub(crate) fn written(&self) -> u64 {
        self.written
    }

    /// Sends the next event, whose key and payload `event` makes from its number. It does not wait for the broker.
    pub(crate) fn send(&mut self, event: impl Fn(u64) -> (String, String)) -> anyhow::Result<()> {
        self.written += 1;
        let (id, (key, payload)) = (self.written.to_string(), event(self.written));
        let add = |headers: OwnedHeaders, (key, value)| headers.insert(Header { key, value: Some(value) });
        let headers = self.headers.iter().copied().chain([("ce_id", id.as_str())]).fold(OwnedHeaders::new(), add);
        let record = BaseRecord::to(&self.topic).key(&key).payload(&payload).headers(headers);
        Ok(self.producer.send(record).map_err(|(error, _)| error)?)
    }

    /// Writes `events` events while the process `consumer` is frozen, and lets it go on as it returns. So a timing
    /// that begins then includes neither the writing nor the consumer's start-up.
    pub(crate) fn write_backlog(
        &mut self,
        deployment: &mut Deployment,
        consumer: &str,
        events: u64,
        event: impl Fn(u64) -> (String, String),
    ) -> anyhow::Result<()> {
        let (consumer, began) = (deployment.processes.get_mut(consumer).context("no such process")?, Instant::now());
        consumer.signal(Signal::SIGSTOP)?;
        (0..events).try_for_each(|_| self.send(&event))?;
        self.producer.flush(MAX_FREEZE).context("Kafka did not take the backlog in time")?;
        ensure!(began.elapsed() < MAX_FREEZE, "writing {events} events took over {MAX_FREEZE:?}: ask for fewer");
        consumer.signal(Signal::SIGCONT)
    }
}

/// The JSON of a fare, of about 250 bytes.
pub(crate) fn fare(number: impl std::fmt::Display) -> String {
    format!(r#"{{"number":{number},"terms":"{:-<220}"}}"#, "")
}

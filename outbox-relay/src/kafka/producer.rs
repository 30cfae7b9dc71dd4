//! One librdkafka producer, used a wave at a time: hand events over, then wait for every answer.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use amends_base::{KafkaSettings, SettingError};
use rdkafka::{
    ClientConfig, ClientContext,
    error::{KafkaError, RDKafkaErrorCode},
    producer::{BaseProducer, BaseRecord, DeliveryResult, Producer as _, ProducerContext, PurgeConfig},
};
use tokio::sync::Notify;

use super::envelope;
use crate::outbox::Event;

pub(super) struct Producer {
    client: Arc<BaseProducer<Answers>>,
    settings: KafkaSettings,
}

/// Kafka's answer about the event at some place in a page.
pub(super) type Answer = (usize, Result<(), RDKafkaErrorCode>);

/// Collects what librdkafka reports on its polling thread.
#[derive(Default)]
pub(super) struct Answers {
    wave: Mutex<Wave>,
    complete: Notify,
    last_error: Mutex<Option<String>>,
}

#[derive(Default)]
struct Wave {
    answers: Vec<Answer>,
    /// How many answers complete the wave, once all of it has been handed over.
    size: Option<usize>,
}

impl Producer {
    /// A producer for whole pages.
    ///
    /// It never gives up on an event, and stops for good at the first that Kafka refuses. Once the
    /// broker has one event from it on a partition, sequence numbers keep out any that follows a gap.
    pub(super) fn pipelined(settings: &KafkaSettings, batch_bytes: usize) -> Result<Self, SettingError> {
        let mut config = base_config(settings);
        config.set("enable.idempotence", "true").set("enable.gapless.guarantee", "true");
        let users = settings.get("batch.size").and_then(|bytes| bytes.parse().ok());
        config.set("batch.size", users.map_or(batch_bytes, |users: usize| users.min(batch_bytes)).to_string());
        Self::start(settings, &config)
    }

    /// A producer that sends each event in a batch of its own, so that a refusal has one cause.
    /// It keeps no order: give it one event of a key at a time.
    pub(super) fn single(settings: &KafkaSettings) -> Result<Self, SettingError> {
        let mut config = base_config(settings);
        config.set("batch.num.messages", "1");
        Self::start(settings, &config)
    }

    /// Hands over the events at `places`, in order, up to the first that librdkafka will not take.
    pub(super) fn begin_wave(&self, events: &[Event], places: &[usize], source: &str) {
        let answers = self.client.context();
        *lock(&answers.wave) = Wave { answers: Vec::with_capacity(places.len()), size: None };
        let mut topics = HashMap::new();
        let mut size = 0;
        for &place in places {
            let event = &events[place];
            let topic = topics.entry(&event.topic).or_insert_with(|| self.settings.on_broker(&event.topic));
            let mut record = BaseRecord::with_opaque_to(topic, place).headers(envelope::headers(event, source));
            record.key = event.key.as_deref();
            record.payload = event.payload.as_deref();
            size += 1;
            if let Err((error, _)) = self.client.send(record) {
                answers.record(place, Err(code(&error)));
                break;
            }
        }
        lock(&answers.wave).size = Some(size);
    }

    /// Resolves when every event handed over has its answer.
    pub(super) async fn wave_is_answered(&self) {
        let answers = self.client.context();
        while !lock(&answers.wave).is_complete() {
            answers.complete.notified().await;
        }
    }

    /// How many answers have come.
    pub(super) fn answered(&self) -> usize {
        lock(&self.client.context().wave).answers.len()
    }

    /// Ends the wave. If it is not complete, the producer must not be used again.
    pub(super) fn take_answers(&self) -> Vec<Answer> {
        std::mem::take(&mut *lock(&self.client.context().wave)).answers
    }

    /// What librdkafka last said of a broker, such as a failed handshake.
    pub(super) fn last_error(&self) -> Option<String> {
        lock(&self.client.context().last_error).clone()
    }

    /// The client, for calls that block.
    pub(super) fn client(&self) -> Arc<BaseProducer<Answers>> {
        Arc::clone(&self.client)
    }

    fn start(settings: &KafkaSettings, config: &ClientConfig) -> Result<Self, SettingError> {
        let client: Arc<BaseProducer<_>> =
            Arc::new(config.create_with_context(Answers::default()).map_err(KafkaSettings::refusal)?);
        let polled = Arc::clone(&client);
        // This thread is the last owner, since dropping a client blocks.
        std::thread::spawn(move || {
            while Arc::strong_count(&polled) > 1 {
                polled.poll(Duration::from_secs(1));
            }
        });
        Ok(Self { client, settings: settings.clone() })
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        self.client.purge(PurgeConfig::default().queue().inflight().non_blocking());
    }
}

impl Wave {
    fn is_complete(&self) -> bool {
        self.size == Some(self.answers.len())
    }
}

impl Answers {
    fn record(&self, place: usize, answer: Result<(), RDKafkaErrorCode>) {
        let mut wave = lock(&self.wave);
        wave.answers.push((place, answer));
        if wave.is_complete() {
            self.complete.notify_one();
        }
    }
}

impl ClientContext for Answers {
    fn error(&self, error: KafkaError, reason: &str) {
        if let Some(cause) = KafkaSettings::cause(&error, reason) {
            *lock(&self.last_error) = Some(cause.to_owned());
        }
    }
}

impl ProducerContext for Answers {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, place: usize) {
        self.record(place, result.as_ref().map(drop).map_err(|(error, _)| code(error)));
    }
}

fn base_config(settings: &KafkaSettings) -> ClientConfig {
    settings.client(&[
        ("client.id", "outbox-relay"),
        ("acks", "all"),
        ("partitioner", "murmur2_random"),
        ("message.timeout.ms", "0"),
        ("linger.ms", "0"),
        // The topic's limit is the one that counts.
        ("message.max.bytes", "100000000"),
        // An event for a topic that has gone is parked, and need not wait for it here.
        ("topic.metadata.propagation.max.ms", "500"),
        ("topic.metadata.refresh.interval.ms", "30000"),
    ])
}

fn code(error: &KafkaError) -> RDKafkaErrorCode {
    error.rdkafka_error_code().unwrap_or(RDKafkaErrorCode::Fail)
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

//! One librdkafka producer, used a wave at a time: hand events over, then wait for every answer.

use std::{ffi::c_void, ptr, sync::Arc, time::Duration};

use amends_base::{KafkaSettings, SettingError};
use foldhash::{HashMap, HashMapExt};
use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext, bindings,
    error::{KafkaError, RDKafkaErrorCode},
    producer::{BaseProducer, BaseRecord, DeliveryResult, Producer as _, ProducerContext, PurgeConfig},
};
use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};

use super::envelope;
use crate::outbox::Event;

/// How long a wave waits for the answers of a producer that has stopped. An event with none is sent again.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// How often a wave looks for a fatal error, or for reports that it was not woken for.
const RECHECK_EVERY: Duration = Duration::from_millis(50);

pub(super) struct Producer {
    client: Arc<BaseProducer<Reports>>,
    settings: KafkaSettings,
}

/// Kafka's answer about the event at some place in a page.
pub(super) type Answer = (usize, Result<(), RDKafkaErrorCode>);

/// Collects what librdkafka reports while it is polled.
#[derive(Default)]
pub(super) struct Reports {
    answers: Mutex<Vec<Answer>>,
    last_error: Mutex<Option<String>>,
    /// Notified when librdkafka has a report, after a time in which it had none.
    arrived: Notify,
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
        let mut topics = HashMap::new();
        for &place in places {
            let event = &events[place];
            let topic = topics.entry(&event.topic).or_insert_with(|| self.settings.on_broker(&event.topic));
            let mut record = BaseRecord::with_opaque_to(topic, place).headers(envelope::headers(event, source));
            record.key = event.key.as_deref();
            record.payload = event.payload.as_deref();
            if let Err((error, _)) = self.client.send(record) {
                self.client.context().answers.lock().push((place, Err(code(&error))));
                break;
            }
        }
        self.flush();
    }

    /// Has librdkafka send what it has without lingering. It does that only while some thread waits in `flush`.
    /// The `rdkafka` crate's own would also take the reports on that thread.
    #[allow(unsafe_code)]
    fn flush(&self) {
        let client = self.client();
        // SAFETY: the closure owns a reference to the client, and the call may be made from any thread.
        tokio::task::spawn_blocking(move || unsafe { bindings::rd_kafka_flush(client.client().native_ptr(), 5) });
    }

    /// Resolves to true when every event handed over has its answer. After a fatal error librdkafka may never
    /// answer some, and then it resolves to false.
    ///
    /// It polls on the thread that handed them over. A thread of its own for that would be simpler,
    /// but each event would then be freed far from where it was made, and that is slow.
    pub(super) async fn wave_is_answered(&self) -> bool {
        let began = Instant::now();
        while self.unanswered() > 0 {
            if began.elapsed() > LAST_ANSWERS && self.client.client().fatal_error().is_some() {
                return false;
            }
            let _late = timeout(RECHECK_EVERY, self.client.context().arrived.notified()).await;
        }
        true
    }

    /// Takes in what librdkafka has to report, and returns how many events it still has.
    pub(super) fn unanswered(&self) -> usize {
        // The count includes the reports, and a poll takes one.
        let (mut before, mut answers_before) = (usize::MAX, 0);
        loop {
            self.client.poll(Duration::ZERO);
            let now = self.client.in_flight_count().unsigned_abs() as usize;
            let answers = self.client.context().answers.lock().len();
            if now == 0 || (now >= before && answers <= answers_before) {
                return now;
            }
            (before, answers_before) = (now, answers);
        }
    }

    /// Ends the wave. If some of it is unanswered, the producer must not be used again.
    pub(super) fn take_answers(&self) -> Vec<Answer> {
        std::mem::take(&mut self.client.context().answers.lock())
    }

    /// What librdkafka last said of a broker, such as a failed handshake.
    pub(super) fn last_error(&self) -> Option<String> {
        self.unanswered();
        self.client.context().last_error.lock().clone()
    }

    /// The client, for calls that block.
    pub(super) fn client(&self) -> Arc<BaseProducer<Reports>> {
        Arc::clone(&self.client)
    }

    fn start(settings: &KafkaSettings, config: &ClientConfig) -> Result<Self, SettingError> {
        let client = config.create_with_context(Reports::default()).map_err(KafkaSettings::refusal)?;
        let producer = Self { client: Arc::new(client), settings: settings.clone() };
        producer.wake_on_reports(true);
        Ok(producer)
    }

    /// Has librdkafka notify [`Reports::arrived`], or stop doing so. The `rdkafka` crate offers that only to consumers.
    #[allow(unsafe_code)]
    fn wake_on_reports(&self, is_on: bool) {
        unsafe extern "C" fn wake(_: *mut bindings::rd_kafka_t, arrived: *mut c_void) {
            // SAFETY: this is the pointer that was registered below.
            unsafe { &*arrived.cast::<Notify>() }.notify_one();
        }
        let arrived = ptr::from_ref(&self.client.context().arrived).cast_mut().cast();
        // SAFETY: the client, and so its context, outlives `self`. Dropping `self` removes the callback, under the
        // lock that librdkafka holds while it calls it.
        unsafe {
            let queue = bindings::rd_kafka_queue_get_main(self.client.client().native_ptr());
            bindings::rd_kafka_queue_cb_event_enable(queue, is_on.then_some(wake as _), arrived);
            bindings::rd_kafka_queue_destroy(queue);
        }
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        self.wake_on_reports(false);
        self.client.purge(PurgeConfig::default().queue().inflight().non_blocking());
        // Dropping a client blocks, so a thread waits to be its last owner.
        let client = self.client();
        std::thread::spawn(move || {
            while Arc::strong_count(&client) > 1 {
                std::thread::sleep(Duration::from_millis(10));
            }
        });
    }
}

impl ClientContext for Reports {
    fn error(&self, error: KafkaError, reason: &str) {
        if let Some(cause) = KafkaSettings::cause(&error, reason) {
            *self.last_error.lock() = Some(cause.to_owned());
        }
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, place: usize) {
        self.answers.lock().push((place, result.as_ref().map(drop).map_err(|(error, _)| code(error))));
    }
}

fn base_config(settings: &KafkaSettings) -> ClientConfig {
    settings.client(&[
        ("client.id", "outbox-relay"),
        ("acks", "all"),
        ("partitioner", "murmur2_random"),
        ("message.timeout.ms", "0"),
        // No wave waits this long, since each is flushed. With none, its first event would go in a request of its own.
        ("linger.ms", "5"),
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

//! The service's member of its consumer group.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use amends_base::{KafkaSettings, SettingError, process::off_thread};
use amends_core::{text::one_line, wire::Record};
use futures_util::FutureExt;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, CommitMode, Consumer as _, StreamConsumer},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    message::BorrowedMessage,
};
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use super::{
    librdkafka,
    observer::{Observer, Progress, is_refusal},
    positions::Move,
    readiness::{State, cannot_join},
};
use crate::{
    engine::{Entry, Input, route},
    record::Received,
    registry::Registry,
    store::partitions::Partition,
};

/// How long a question to the broker may take.
const TIMEOUT: Duration = Duration::from_secs(2);
/// The most that one poll returns.
const MOST_RECORDS: usize = 512;
const MOST_BYTES: usize = 2 * 1024 * 1024;

/// Topics are named here as programs name them, without the namespace.
pub(super) struct Consumer {
    client: Arc<StreamConsumer<Observer>>,
    /// For questions. A broker answers one request at a time on a connection, and keeps a fetch waiting for half a second.
    prober: Arc<BaseConsumer<Observer>>,
    settings: KafkaSettings,
    /// Its name on the broker.
    group: String,
    /// The subscribed topics that must exist.
    named: BTreeSet<String>,
}

/// What the records of one poll ask of the service, and where they came from.
#[derive(Default)]
pub(super) struct Polled {
    pub(super) entries: Vec<Entry>,
    pub(super) partitions: Vec<Partition>,
}

/// Why a consumer has to be replaced. The next one reads on from the committed offsets.
pub(super) struct Restart(pub(super) String);

/// For each topic its id, or why it cannot be read. The id is nil if the broker gives none, as before Kafka 2.8.
pub(super) type TopicIds = HashMap<String, Result<Uuid, String>>;

impl Consumer {
    pub(super) fn subscribe(settings: &KafkaSettings, registry: &Registry) -> Result<Self, SettingError> {
        let group = settings.on_broker(&registry.service);
        let mut defaults = vec![
            ("client.id", &*registry.service),
            ("group.id", &group),
            ("enable.auto.offset.store", "false"),
            ("auto.commit.interval.ms", "1000"),
            ("auto.offset.reset", "earliest"),
            ("topic.metadata.refresh.interval.ms", "3000"),
            ("queued.max.messages.kbytes", "4096"),
            // Leave `queued.min.messages` high. While a partition backs off, a fetch of idle ones can keep it waiting.
            ("fetch.queue.backoff.ms", "10"),
        ];
        // The newer protocol leaves these to the broker, and refuses a client that sets them.
        if is_classic(settings) {
            defaults.extend([
                ("group.protocol", "classic"),
                ("partition.assignment.strategy", "cooperative-sticky"),
                ("session.timeout.ms", "6000"),
                ("heartbeat.interval.ms", "1000"),
            ]);
        }
        let mut config = settings.client(&defaults);
        // Readiness counts these reports, so the interval is not the user's to change.
        config.set("statistics.interval.ms", "1000");
        let client: StreamConsumer<_> =
            config.create_with_context(Observer::default()).map_err(KafkaSettings::refusal)?;
        let prober =
            config.remove("group.id").remove("statistics.interval.ms").create_with_context(Observer::default());
        let prober = Arc::new(prober.map_err(KafkaSettings::refusal)?);

        let (patterns, named): (BTreeSet<_>, BTreeSet<_>) =
            registry.topics().into_iter().partition(|t| t.contains('*'));
        let regex = |pattern| format!("^{}$", settings.on_broker(pattern).replace('.', r"\.").replace('*', "[^.]+"));
        let topics: Vec<_> =
            patterns.iter().map(|pattern| regex(pattern)).chain(named.iter().map(|t| settings.on_broker(t))).collect();
        client.subscribe(&topics.iter().map(String::as_str).collect::<Vec<_>>()).map_err(KafkaSettings::refusal)?;
        Ok(Self {
            client: Arc::new(client),
            prober,
            settings: settings.clone(),
            group,
            named: &named - &registry.optional_topics,
        })
    }

    /// Waits for a record or for a second, and returns it with those that have come behind it.
    pub(super) async fn poll(&self, registry: &Registry) -> Result<Polled, Restart> {
        let (mut polled, mut records, mut bytes) = (Polled::default(), 0, 0);
        let mut next = timeout(Duration::from_secs(1), self.client.recv()).await.ok();
        while let Some(result) = next {
            match result {
                Ok(message) => {
                    (records, bytes) = (records + 1, bytes + message.payload_len());
                    self.read(registry, &message, &mut polled);
                }
                Err(KafkaError::MessageConsumptionFatal(code)) => return Err(Restart(cannot_join(&self.group, code))),
                Err(error) => note(&error),
            }
            next = (records < MOST_RECORDS && bytes < MOST_BYTES).then(|| self.client.recv().now_or_never()).flatten();
        }
        Ok(polled)
    }

    /// Lets librdkafka commit each partition's watermark.
    pub(super) fn store_offsets(&self) {
        let offset = |_: &str, Progress { positions, watermark }: &mut Progress| {
            watermark.offset().into_iter().chain(positions.oldest()).min()
        };
        for (topic, partition, offset) in self.client.context().filter_map(offset) {
            // It fails for a partition that has moved on, whose new owner finds the records in the inbox.
            let _moved_on = self.client.store_offset(&topic, partition, offset - 1);
        }
    }

    /// Goes back for the handlers that have room again, or forward for the others, or waits for any to have room.
    pub(super) async fn reposition(&self, registry: &Registry) -> Result<(), Restart> {
        let next_move = |topic: &str, Progress { positions, .. }: &mut Progress| {
            let readers = || registry.readers(&self.local(topic));
            positions.next_move(Instant::now(), readers, |worker| registry.is_over_quota(worker))
        };
        for (topic, partition, next) in self.client.context().filter_map(next_move) {
            let client = Arc::clone(&self.client);
            let make = move || {
                let mut list = TopicPartitionList::new();
                list.add_partition(&topic, partition);
                let Move::Seek(offset) = next else { return client.pause(&list) };
                client.resume(&list)?;
                client.seek(&topic, partition, Offset::Offset(offset), TIMEOUT)
            };
            if !matches!(off_thread(TIMEOUT * 2, make).await, Some(Ok(()))) {
                return Err(Restart("it could not pause or seek for a handler whose backlog is full".to_owned()));
            }
        }
        Ok(())
    }

    pub(super) fn assignment(&self) -> Vec<Partition> {
        self.assignment_on_broker().into_iter().map(|(topic, partition)| (self.local(&topic), partition)).collect()
    }

    /// How the member is doing, if librdkafka has reported since this was last asked.
    pub(super) fn state(&self) -> Option<State> {
        let mut statistics = self.client.context().observed().statistics.take()?;
        // Under the newer protocol a member stays in `init` until it gets its first partition. Its epoch says if it has joined.
        if !is_classic(&self.settings) && statistics.cgrp.join_state == "init" {
            if librdkafka::generation(self.client.client()) <= 0 {
                return Some(State::without_an_epoch(&self.group, &self.client.context().observed()));
            }
            statistics.cgrp.join_state = "steady".to_owned();
        }
        let assigned = self.assignment_on_broker();
        let mut observed = self.client.context().observed();
        let state = State::of(&self.group, &assigned, &statistics, &observed);
        observed.has_failed_to_fetch = false;
        if state == State::Working {
            observed.last_error = None;
        }
        Some(state)
    }

    /// The ids of the subscribed topics and of `others`, or why Kafka did not answer.
    pub(super) async fn topic_ids(&self, others: impl Iterator<Item = &String>) -> Result<TopicIds, String> {
        let mut topics: BTreeSet<_> = others.map(|topic| self.settings.on_broker(topic)).collect();
        topics.extend(self.named.iter().map(|topic| self.settings.on_broker(topic)));
        let prober = Arc::clone(&self.prober);
        let ask = move || {
            // Its reports would pile up if nobody read them.
            while prober.poll(Duration::ZERO).is_some() {}
            librdkafka::describe_topics(prober.client(), &topics, TIMEOUT)
        };
        let id = |topic: &str, described| match described {
            Ok(librdkafka::Topic { id, is_read_denied: false }) => Ok(id),
            Ok(_) => Err(format!("cannot read topic `{topic}`: allow Read on it, as `amends topics acls` prints")),
            Err(error) => Err(format!(
                "cannot read topic `{topic}` ({error}): has `amends topics apply` been run, and do the ACLs allow it?"
            )),
        };
        match off_thread(TIMEOUT * 3, ask).await.flatten() {
            Some(topics) => {
                Ok(topics.into_iter().map(|(topic, described)| (self.local(&topic), id(&topic, described))).collect())
            }
            None => {
                let cause = self.client.context().observed().last_error.clone();
                let cause = one_line(cause.as_deref().unwrap_or("timed out"), 512);
                Err(format!("no answer from KAFKA_BROKERS ({}): {cause}", self.settings.brokers()))
            }
        }
    }

    /// Commits the beginning as the group's offset on `partitions`, and says whether that worked.
    pub(super) async fn rewind(&self, partitions: &[(String, i32)]) -> bool {
        let partitions: Vec<_> =
            partitions.iter().map(|(topic, index)| (self.settings.on_broker(topic), *index)).collect();
        let client = Arc::clone(&self.client);
        let rewind = move || -> KafkaResult<()> {
            let mut offsets = TopicPartitionList::new();
            for (topic, partition) in partitions {
                offsets.add_partition_offset(&topic, partition, Offset::Offset(0))?;
            }
            // Or the commit that goes with closing would put the old offsets back.
            client.store_offsets(&offsets)?;
            client.commit(&offsets, CommitMode::Sync)
        };
        matches!(off_thread(TIMEOUT * 3, rewind).await, Some(Ok(())))
    }

    /// Commits and leaves the group, if Kafka is there to hear it.
    pub(super) async fn close(self) {
        off_thread(TIMEOUT, move || drop((self.client, self.prober))).await;
    }

    fn assignment_on_broker(&self) -> Vec<Partition> {
        let list = self.client.assignment().unwrap_or_default();
        list.elements().iter().map(|assigned| (assigned.topic().to_owned(), assigned.partition())).collect()
    }

    fn read(&self, registry: &Registry, message: &BorrowedMessage<'_>, polled: &mut Polled) {
        let (topic, partition, offset) = (self.local(message.topic()), message.partition(), message.offset());
        if !polled.partitions.iter().rev().any(|known| known.1 == partition && known.0 == topic) {
            polled.partitions.push((topic.clone(), partition));
        }
        let (key, payload) = (message.key().map(Into::into), message.payload().map(Into::into));
        let record = Record { key, headers: librdkafka::headers(message), payload };
        let mut inputs = route(registry, Received { topic, partition, offset, record });
        let Progress { positions, watermark } = &mut *self.client.context().progress(message.topic(), partition);
        positions.read(offset, &mut inputs, Input::worker, |worker| registry.is_over_quota(worker));
        let origins = watermark.read(offset, inputs.len());
        polled
            .entries
            .extend(inputs.into_iter().zip(origins).map(|(input, origin)| Entry::new(registry, input, Some(origin))));
    }

    fn local(&self, on_broker: &str) -> String {
        self.settings.in_namespace(on_broker).unwrap_or(on_broker).to_owned()
    }
}

fn is_classic(settings: &KafkaSettings) -> bool {
    settings.get("group.protocol").is_none_or(|protocol| protocol.eq_ignore_ascii_case("classic"))
}

/// Logs an error that leaves the consumer usable, unless the health check reports that kind better.
fn note(error: &KafkaError) {
    use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, Resolve, UnknownTopicOrPartition};
    let is_reported = |code| {
        is_refusal(code) || matches!(code, AllBrokersDown | BrokerTransportFailure | Resolve | UnknownTopicOrPartition)
    };
    if !error.rdkafka_error_code().is_some_and(is_reported) {
        tracing::warn!(%error, "the consumer met an error, and goes on");
    }
}

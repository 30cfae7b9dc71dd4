//! Reads the dead-letter topic ahead of the consumer group, so that one service's storm delays no other's case.
//!
//! All services share that topic's partitions. Reading a record costs far less than handling it, so this stays near their
//! ends, and gives the engine the first few records of each source in each second. The inbox drops whichever copy comes
//! second. No offset depends on this reader, so if it fails, cases are only later.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};

use amends_base::{Health, KafkaSettings, SettingError, process::off_thread};
use amends_core::wire::{DEAD_LETTERS_TOPIC, Record};
use futures_util::FutureExt;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{Consumer, StreamConsumer},
    error::KafkaResult,
    message::BorrowedMessage,
};
use tokio::{
    sync::mpsc,
    task::yield_now,
    time::{Instant, sleep, sleep_until, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    CHECK, librdkafka,
    non_member::{self, TIMEOUT},
    observer::Observer,
};
use crate::{
    engine::{Entry, Watermark, route},
    record::Received,
    registry::Registry,
};

const ROUND: Duration = Duration::from_secs(1);
/// How many records of one source are taken in a round. A dead letter is two or more.
const QUOTA: usize = 100;
/// With records of this many keys left to the group, it reads no further.
const MOST_SKIPPED: usize = 400_000;

pub(crate) struct ReadAhead {
    client: Arc<StreamConsumer<Observer>>,
    settings: KafkaSettings,
    registry: Arc<Registry>,
    health: Health,
}

/// Decides which records to take.
#[derive(Default)]
struct Quotas {
    /// By source, how many it has taken in this round.
    taken: HashMap<Vec<u8>, usize>,
    /// By partition and hashed key, the last offset that it has left to the group. No later record of the key may pass it.
    skipped: HashMap<(i32, u64), i64>,
    hasher: RandomState,
}

impl ReadAhead {
    pub(crate) fn new(registry: Arc<Registry>, settings: KafkaSettings, health: Health) -> Result<Self, SettingError> {
        let client = non_member::config(&settings, &registry.service).create_with_context(Observer::default());
        Ok(Self { client: Arc::new(client.map_err(KafkaSettings::refusal)?), settings, registry, health })
    }

    pub(crate) async fn run(self, engine: mpsc::Sender<Vec<Entry>>, stop: CancellationToken) {
        while stop.run_until_cancelled(self.follow(&engine)).await.is_some() {
            // Its reports would pile up if nobody read them.
            while self.client.recv().now_or_never().is_some() {}
            stop.run_until_cancelled(sleep(ROUND / 4)).await;
        }
        off_thread(ROUND, move || drop(self.client)).await;
    }

    /// Reads on from the group's offsets, until something goes wrong. The group's member reports the cause.
    async fn follow(&self, engine: &mpsc::Sender<Vec<Entry>>) -> Option<()> {
        let settings = self.settings.clone();
        self.is_member_ready().then_some(())?;
        let assign = move |client: &StreamConsumer<Observer>| {
            let mut partitions = non_member::partitions(client, &settings, &[DEAD_LETTERS_TOPIC.to_owned()].into())?;
            partitions.set_all_offsets(Offset::Stored)?;
            client.assign(&partitions).map(|()| partitions)
        };
        let partitions = self.ask(assign).await?;
        if partitions.count() == 0 {
            sleep(5 * ROUND).await;
            return None;
        }
        let (mut quotas, watermark) = (Quotas::default(), Watermark::new());
        while self.is_member_ready() {
            let end = Instant::now() + ROUND;
            while Instant::now() < end && quotas.skipped.len() < MOST_SKIPPED {
                let mut entries = Vec::new();
                for received in self.poll(end).await.into_iter().filter(|received| quotas.take(received)) {
                    let (offset, inputs) = (received.offset, route(&self.registry, received));
                    let inputs = watermark.read(offset, inputs.len()).into_iter().zip(inputs);
                    entries.extend(inputs.map(|(origin, input)| Entry::new(&self.registry, input, Some(origin))));
                }
                // All at once, since a busy engine takes one delivery for each of its transactions.
                if !entries.is_empty() {
                    engine.send(entries).await.ok()?;
                }
                yield_now().await;
            }
            sleep_until(end).await;
            quotas.taken.clear();
            if !quotas.skipped.is_empty() {
                let partitions = partitions.clone();
                quotas.forget_before(&self.ask(move |client| client.committed_offsets(partitions, TIMEOUT)).await?);
            }
        }
        None
    }

    /// Waits for a record until `end`, and returns it with those that have come behind it.
    async fn poll(&self, end: Instant) -> Vec<Received> {
        let first = timeout_at(end, self.client.recv()).await.ok();
        let rest = std::iter::from_fn(|| self.client.recv().now_or_never());
        first.into_iter().chain(rest).take(2 * QUOTA).flatten().map(|message| received(&message)).collect()
    }

    /// Until then, the group's offsets may be those of a topic that has since been made again.
    fn is_member_ready(&self) -> bool {
        !self.health.failing().contains(&CHECK)
    }

    async fn ask(
        &self,
        question: impl FnOnce(&StreamConsumer<Observer>) -> KafkaResult<TopicPartitionList> + Send + 'static,
    ) -> Option<TopicPartitionList> {
        let client = Arc::clone(&self.client);
        // With no limit of its own, since an assignment that came late would move the reader.
        off_thread(Duration::MAX, move || question(&client)).await?.ok()
    }
}

impl Quotas {
    fn take(&mut self, Received { partition, offset, record, .. }: &Received) -> bool {
        let (key, envelope) = ((*partition, self.hasher.hash_one(record.key.as_deref())), record.envelope());
        let taken = self.taken.entry(envelope.identity().unwrap_or_default().0.to_vec()).or_default();
        let is_taken = *taken < QUOTA && !self.skipped.contains_key(&key);
        if is_taken {
            *taken += 1;
        } else {
            self.skipped.insert(key, *offset);
        }
        is_taken
    }

    fn forget_before(&mut self, committed: &TopicPartitionList) {
        let offsets: HashMap<_, _> = committed.elements().iter().map(|one| (one.partition(), one.offset())).collect();
        self.skipped.retain(|(partition, _), skipped| {
            !matches!(offsets.get(partition), Some(Offset::Offset(committed)) if *skipped < *committed)
        });
        self.skipped.shrink_to(2 * self.skipped.len());
    }
}

fn received(message: &BorrowedMessage<'_>) -> Received {
    let (key, payload) = (message.key().map(Into::into), message.payload().map(Into::into));
    let record = Record { key, headers: librdkafka::headers(message), payload };
    Received { topic: DEAD_LETTERS_TOPIC.to_owned(), partition: message.partition(), offset: message.offset(), record }
}

#[cfg(test)]
mod tests {
    use amends_core::wire::Header;

    use super::*;

    #[test]
    fn a_source_has_a_quota_and_no_record_passes_a_skipped_one_of_its_key() {
        let report = |offset, source: &str, key: &str| {
            let header = |name: &str| Header { name: name.as_bytes().into(), value: Some(source.as_bytes().into()) };
            let headers = ["ce_type", "ce_source", "ce_id"].map(header).into();
            let record = Record { key: Some(key.as_bytes().into()), headers, payload: None };
            Received { topic: DEAD_LETTERS_TOPIC.to_owned(), partition: 0, offset, record }
        };
        let mut quotas = Quotas::default();
        assert_eq!((0..200).filter(|&n| quotas.take(&report(n, "stormy", &n.to_string()))).count(), QUOTA);
        assert!(quotas.take(&report(200, "quiet", "new")) && !quotas.take(&report(201, "quiet", "150")));

        let mut committed = TopicPartitionList::new();
        committed.add_partition_offset(DEAD_LETTERS_TOPIC, 0, Offset::Offset(180)).unwrap();
        quotas.forget_before(&committed);
        let taken = [(202, "179"), (203, "180"), (204, "150")].map(|(at, key)| quotas.take(&report(at, "quiet", key)));
        assert_eq!(taken, [true, false, false]);
    }
}

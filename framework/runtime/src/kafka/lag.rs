//! How far the service's consumer group is behind, in records and in time.
//!
//! It asks the broker with a client of its own. So the answer covers every instance's partitions, and is true also while
//! the consumer is stalled or has yet to start. A record counts until its offset is committed, a second or two after it is taken.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use amends_base::{KafkaSettings, process::off_thread};
use parking_lot::Mutex;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
};

use super::{
    non_member::{self, TIMEOUT},
    observer::Observer,
};
use crate::registry::Registry;

/// How long the list of partitions is reused. For a pattern, it takes the metadata of the whole cluster.
const LIST_AGAIN: Duration = Duration::from_secs(5);

pub(crate) struct LagMonitor {
    settings: KafkaSettings,
    service: String,
    /// The topics and patterns that the service subscribes to.
    topics: BTreeSet<String>,
    /// It is locked for a whole measurement.
    state: Mutex<State>,
}

/// The records of a topic that no instance has taken.
#[derive(Default)]
pub(crate) struct TopicLag {
    pub(crate) records: i64,
    /// By the timestamp of the first such record of each partition.
    pub(crate) age: Duration,
}

#[derive(Default)]
struct State {
    /// It is made on first use, so a service that nobody asks has none.
    client: Option<BaseConsumer<Observer>>,
    partitions: Option<(TopicPartitionList, Instant)>,
}

/// By partition, the group's offset and the partition's end.
type Unread = HashMap<i32, (Offset, i64)>;

impl LagMonitor {
    pub(crate) fn new(settings: KafkaSettings, registry: &Registry) -> Arc<Self> {
        let (service, topics) = (registry.service.clone(), registry.topics());
        Arc::new(Self { settings, service, topics, state: Mutex::default() })
    }

    /// The lag of each topic, if Kafka answers within `timeout`.
    pub(crate) async fn measure(self: &Arc<Self>, timeout: Duration) -> Option<BTreeMap<String, TopicLag>> {
        let this = Arc::clone(self);
        let measure = move || {
            let measured = this.ask(&mut *this.state.try_lock_for(timeout)?);
            measured.inspect_err(|error| tracing::debug!(%error, "cannot measure the consumer lag now")).ok()
        };
        off_thread(timeout, measure).await?
    }

    fn ask(&self, State { client, partitions }: &mut State) -> KafkaResult<BTreeMap<String, TopicLag>> {
        let connected = client.take().map_or_else(|| self.connect(), Ok)?;
        let client = &*client.insert(connected);
        // Its reports would pile up if nobody read them.
        while client.poll(Duration::ZERO).is_some() {}
        let (mut list, listed_at) = match partitions.take().filter(|(_, at)| at.elapsed() < LIST_AGAIN) {
            Some(listed) => listed,
            None => (non_member::partitions(client, &self.settings, &self.topics)?, Instant::now()),
        };
        if list.count() == 0 {
            return Ok(BTreeMap::new());
        }
        let committed = client.committed_offsets(list.clone(), TIMEOUT)?;
        list.set_all_offsets(Offset::End)?;
        let (ends, mut topics) = (client.offsets_for_times(list.clone(), TIMEOUT)?, BTreeMap::<_, Unread>::new());
        for end in ends.elements() {
            let Some(committed) = committed.find_partition(end.topic(), end.partition()) else { continue };
            committed.error().and(end.error())?;
            let (unread, end) = (topics.entry(end.topic().to_owned()).or_default(), end.offset().to_raw().unwrap_or(0));
            match committed.offset() {
                Offset::Offset(offset) if offset == end => {}
                _ if end == 0 => {}
                offset @ Offset::Offset(_) => _ = unread.insert(committed.partition(), (offset, end)),
                _ => _ = unread.insert(committed.partition(), (Offset::Beginning, end)),
            }
        }
        *partitions = Some((list, listed_at));
        let local = |topic: &str| self.settings.in_namespace(topic).unwrap_or(topic).to_owned();
        topics.into_iter().map(|(topic, unread)| Ok((local(&topic), lag_of(client, &topic, unread)?))).collect()
    }

    fn connect(&self) -> KafkaResult<BaseConsumer<Observer>> {
        let mut config = non_member::config(&self.settings, &self.service);
        config.set("enable.partition.eof", "true").set("max.partition.fetch.bytes", "16384");
        config.set("queued.min.messages", "1").set("fetch.min.bytes", "1").set("fetch.wait.max.ms", "1");
        config.create_with_context(Observer::default())
    }
}

impl Drop for LagMonitor {
    fn drop(&mut self) {
        // Dropping a client blocks, with no deadline.
        if let Some(client) = self.state.get_mut().client.take() {
            std::thread::spawn(move || drop(client));
        }
    }
}

/// Fetches the next record of each partition. One has none if its unread offsets are only transaction markers, or
/// records that have been deleted.
fn lag_of(client: &BaseConsumer<Observer>, topic: &str, mut unread: Unread) -> KafkaResult<TopicLag> {
    let (mut lag, mut assignment, deadline) =
        (TopicLag::default(), TopicPartitionList::new(), Instant::now() + TIMEOUT);
    if unread.is_empty() {
        return Ok(lag);
    }
    for (&partition, &(offset, _)) in &unread {
        assignment.add_partition_offset(topic, partition, offset)?;
    }
    client.assign(&assignment)?;
    while !unread.is_empty() && Instant::now() < deadline {
        match client.poll(deadline.saturating_duration_since(Instant::now())) {
            Some(Ok(record)) if record.topic() == topic => {
                let Some((_, end)) = unread.remove(&record.partition()) else { continue };
                let age = |millis: i64| {
                    let written_at = UNIX_EPOCH.checked_add(Duration::from_millis(millis.try_into().ok()?))?;
                    SystemTime::now().duration_since(written_at).ok()
                };
                lag.records += (end - record.offset()).max(0);
                lag.age = record.timestamp().to_millis().and_then(age).unwrap_or_default().max(lag.age);
            }
            Some(Err(KafkaError::PartitionEOF(partition))) => _ = unread.remove(&partition),
            _ => {}
        }
    }
    client.unassign()?;
    unread.is_empty().then_some(lag).ok_or(KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut))
}

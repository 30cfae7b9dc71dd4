//! The work that waits, in Kafka and in Postgres: its metrics, and a handle for the application.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{Arc, OnceLock},
    time::{Duration, SystemTime},
};

use amends_base::{Database, Health, KafkaSettings};
use amends_core::{text::error_chain, wire::Record};
use prometheus_client::metrics::{family::Family, gauge::Gauge};
use tokio::{sync::Mutex, time::Instant};

use crate::{
    api::handler::{Subscription, matches_topic},
    kafka::{LagMonitor, TopicLag},
    registry::{Registry, short_name},
    store::backlog::{self, QueuedEvents, Stored},
};

/// A count is reused until this many times its duration have passed. So however much is queued, and however often
/// someone asks, counting takes a twentieth of one connection's time.
const REUSE: u32 = 20;
const KAFKA_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a scrape waits for Kafka. Other gauges need their turn.
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(1);

/// How far a service is behind its events. See [`Service::backlog`](crate::Service::backlog).
#[derive(Clone, Default)]
pub struct Backlog(Arc<OnceLock<Running>>);

struct Running {
    registry: Arc<Registry>,
    database: Database,
    monitor: Arc<LagMonitor>,
    /// The last count, and until when it is reused.
    stored: Mutex<Option<(Arc<Stored>, Instant)>>,
}

type Labelled<const N: usize> = Family<[(&'static str, String); N], Gauge>;

#[derive(Default)]
struct Gauges {
    due: Gauge,
    oldest_due: Gauge,
    with_a_person: Gauge,
    queued: Labelled<2>,
    oldest_queued: Labelled<2>,
    is_full: Labelled<1>,
    lag_records: Labelled<1>,
    lag_seconds: Labelled<1>,
}

impl Backlog {
    /// By handler, the age of the oldest event that no instance has tried, whether it is in Kafka or in Postgres.
    /// Events behind one that has failed do not count.
    ///
    /// It is `None` until the service runs, and when Kafka or Postgres does not answer.
    pub async fn lag(&self) -> Option<BTreeMap<String, Duration>> {
        let running = self.0.get()?;
        // Kafka comes first, or an event that moves to Postgres meanwhile would be in neither.
        let (topics, stored) = (running.monitor.measure(KAFKA_TIMEOUT).await?, running.stored().await?);
        let lag = |worker: &str, subscriptions: &[Subscription]| {
            let is_taken = |topic| subscriptions.iter().any(|one| matches_topic(&one.topic, topic));
            let in_kafka = topics.iter().filter(|(topic, _)| is_taken(topic)).map(|(_, lag)| lag.age);
            let queued = stored.queued.iter().filter(|queued| queued.is_ready() && queued.worker == worker);
            (short_name(worker).to_owned(), in_kafka.chain(queued.map(age)).max().unwrap_or_default())
        };
        Some(running.registry.handlers().map(|(worker, subscriptions)| lag(&worker.name, subscriptions)).collect())
    }

    /// Registers the gauges, and brings them up to date for each scrape.
    pub(super) async fn report(
        &self,
        registry: Arc<Registry>,
        database: Database,
        kafka: KafkaSettings,
        health: &Health,
    ) -> Infallible {
        let monitor = LagMonitor::new(kafka, &registry);
        let running = self.0.get_or_init(|| Running { registry, database, monitor, stored: Mutex::default() });
        let (gauges, mut scrapes) = (Gauges::register(health), health.scrapes());
        loop {
            let _scrape = scrapes.recv().await;
            for (worker, _) in running.registry.handlers() {
                let labels = [("worker", short_name(&worker.name).to_owned())];
                gauges.is_full.get_or_create(&labels).set(worker.quota.is_full().into());
            }
            let in_kafka = async { gauges.set_lag(running.monitor.measure(SCRAPE_TIMEOUT).await.unwrap_or_default()) };
            tokio::join!(in_kafka, async { running.stored().await.inspect(|stored| gauges.set_stored(stored)) });
        }
    }
}

impl Running {
    async fn stored(&self) -> Option<Arc<Stored>> {
        let (mut last, began) = (self.stored.lock().await, Instant::now());
        if last.as_ref().is_none_or(|(_, until)| *until <= began) {
            let stored = backlog::read(&self.database, &self.registry.service).await;
            let stored =
                stored.inspect_err(|error| tracing::warn!(error = error_chain(error), "cannot count the backlog now"));
            *last = Some((stored.ok()?.into(), began + began.elapsed() * REUSE));
        }
        last.as_ref().map(|(stored, _)| Arc::clone(stored))
    }
}

impl Gauges {
    fn register(health: &Health) -> Self {
        let (gauges, mut registry) = (Self::default(), health.metrics());
        let registry = registry.sub_registry_with_prefix("amends");
        registry.register("tasks_due", "Events, steps and undos that wait for a worker", gauges.due.clone());
        registry.register("oldest_due_seconds", "How long the oldest of those has waited", gauges.oldest_due.clone());
        registry.register("tasks_with_a_person", "Cases that wait for an operator", gauges.with_a_person.clone());
        registry.register("events_queued", "Events in Postgres, by handler and state", gauges.queued.clone());
        registry.register("oldest_queued_seconds", "How long the oldest has been there", gauges.oldest_queued.clone());
        registry.register("backlog_full", "1 while a handler's new events stay in Kafka", gauges.is_full.clone());
        registry.register("consumer_lag_records", "Records that wait in Kafka", gauges.lag_records.clone());
        registry.register("consumer_lag_seconds", "The age of the oldest of those", gauges.lag_seconds.clone());
        gauges
    }

    fn set_lag(&self, topics: BTreeMap<String, TopicLag>) {
        self.lag_records.clear();
        self.lag_seconds.clear();
        for (topic, lag) in topics {
            let labels = [("topic", topic)];
            self.lag_records.get_or_create(&labels).set(lag.records);
            self.lag_seconds.get_or_create(&labels).set(lag.age.as_secs_f64() as i64);
        }
    }

    fn set_stored(&self, stored: &Stored) {
        self.queued.clear();
        self.oldest_queued.clear();
        for queued in &stored.queued {
            let labels = [("worker", short_name(&queued.worker).to_owned()), ("state", queued.state.clone())];
            self.queued.get_or_create(&labels).set(queued.events);
            self.oldest_queued.get_or_create(&labels).set(queued.oldest_seconds as i64);
        }
        let ready = || stored.queued.iter().filter(|queued| queued.is_ready());
        self.due.set(stored.due_tasks + ready().map(|queued| queued.events).sum::<i64>());
        self.oldest_due
            .set(ready().map(|queued| queued.oldest_seconds).fold(stored.oldest_due_seconds, f64::max) as i64);
        self.with_a_person.set(stored.cases);
    }
}

/// The age of the oldest event, which may have waited in Kafka before it was stored.
fn age(queued: &QueuedEvents) -> Duration {
    let headers = serde_json::from_str(&queued.oldest_headers).unwrap_or_default();
    let published_at = Record { key: None, headers, payload: None }.envelope().time();
    let stored_for = Duration::try_from_secs_f64(queued.oldest_seconds).unwrap_or_default();
    published_at.and_then(|at| SystemTime::from(at).elapsed().ok()).unwrap_or_default().max(stored_for)
}

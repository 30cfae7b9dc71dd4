use std::{convert::Infallible, sync::atomic::AtomicU64, time::Duration};

use amends_base::{Database, Health};
use amends_core::Timestamp;
use chrono::TimeDelta;
use prometheus_client::metrics::{
    counter::Counter,
    family::Family,
    gauge::Gauge,
    histogram::{Histogram, exponential_buckets},
    info::Info,
};
use tokio::time::{Instant, sleep, timeout};

use crate::{kafka::SendResult, outbox::Event, status::Status};

#[derive(Clone)]
pub(crate) struct Metrics {
    pub(crate) leading: Gauge,
    sent: Counter,
    latency: Histogram,
    errors: Family<[(&'static str, &'static str); 1], Counter>,
    pending: Gauge,
    oldest_pending: Gauge<f64, AtomicU64>,
    parked: Gauge,
    oldest_parked: Gauge<f64, AtomicU64>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            leading: Gauge::default(),
            sent: Counter::default(),
            latency: Histogram::new(exponential_buckets(0.001, 4.0, 10)),
            errors: Family::default(),
            pending: Gauge::default(),
            oldest_pending: Gauge::default(),
            parked: Gauge::default(),
            oldest_parked: Gauge::default(),
        }
    }

    pub(crate) fn register(health: &Health, relay: &str) -> Self {
        let metrics = Self::new();
        let Self { leading, sent, latency, errors, pending, oldest_pending, parked, oldest_parked } = metrics.clone();
        for kind in ["postgres", "kafka", "refused"] {
            errors.get_or_create(&[("kind", kind)]).inc_by(0);
        }
        let mut registry = health.metrics();
        let registry = registry.sub_registry_with_prefix("amends_relay");
        // The encoder writes a label's value as it is, and the host's name is in this one.
        let relay = relay.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        registry.register("instance", "This relay's name in the lease", Info::new([("relay", relay)]));
        registry.register("leader", "1 while this relay holds the lease", leading);
        registry.register("sent", "Events that Kafka acknowledged", sent);
        registry.register("publish_latency_seconds", "From the publish to Kafka's acknowledgement", latency);
        registry.register("errors", "Errors from Postgres and Kafka, and refusals of events", errors);
        registry.register("pending", "Committed events that are due, and neither sent nor parked", pending);
        registry.register("oldest_pending_seconds", "Age of the oldest pending event", oldest_pending);
        registry.register("parked", "Events held back by a refusal or a missing topic", parked);
        registry.register("oldest_parked_seconds", "Age of the oldest parked event", oldest_parked);
        metrics
    }

    pub(crate) fn count_error(&self, kind: &'static str) {
        self.errors.get_or_create(&[("kind", kind)]).inc();
    }

    /// Counts the acknowledged of `events`, and their ages at `now`. Those that were parked are given no `now`.
    pub(crate) fn count_sent(&self, events: &[Event], results: &[SendResult], now: Option<Timestamp>) {
        let sent = events.iter().zip(results).filter(|(_, result)| **result == SendResult::Sent);
        let ages = sent.map(|(event, _)| now.map(|now| now - event.created_at));
        let observe =
            |age: &Option<TimeDelta>| age.iter().for_each(|age| self.latency.observe(age.as_seconds_f64().max(0.0)));
        self.sent.inc_by(ages.inspect(observe).count() as u64);
    }

    /// Gauges the backlog for each scrape. Counting a large one is slow, and is then done less often.
    pub(crate) async fn follow_backlog(&self, database: &Database, health: &Health) -> Infallible {
        let mut scrapes = health.scrapes();
        loop {
            let scrape = scrapes.recv().await;
            let began = Instant::now();
            if let Ok(Ok(status)) = timeout(Duration::from_secs(60), Status::read(database)).await {
                self.pending.set(status.pending);
                self.oldest_pending.set(status.oldest_pending_seconds);
                self.parked.set(status.parked);
                self.oldest_parked.set(status.oldest_parked_seconds);
            } else {
                // The gauges are stale now, and this is what an alert can see of that.
                self.count_error("postgres");
            }
            drop(scrape);
            sleep((began.elapsed() * 10).min(Duration::from_secs(30))).await;
        }
    }
}

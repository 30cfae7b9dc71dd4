//! Reads records for the engine, and commits each partition's watermark.
//!
//! No user's code runs here. A slow or failing handler therefore never costs the service its place in
//! the group, and a rebalance never interrupts a handler.

mod consumer;
mod lag;
mod librdkafka;
mod non_member;
mod observer;
mod positions;
mod read_ahead;
mod readiness;
mod recreation;

use std::{convert::Infallible, sync::Arc, time::Duration};

use amends_base::{Check, Database, Health, KafkaSettings, SettingError};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use self::{
    consumer::{Consumer, Polled, Restart},
    readiness::{Readiness, Verdict},
    recreation::Audit,
};
pub(crate) use self::{
    lag::{LagMonitor, TopicLag},
    read_ahead::ReadAhead,
};
use crate::{engine::Entry, registry::Registry};

const CHECK: &str = "kafka-consumer";
/// The longest that a consumer waits for Postgres. By then librdkafka has left the group, with its default
/// `max.poll.interval.ms`, and only piles up statistics that nobody reads.
const LONGEST_STALL: Duration = Duration::from_mins(5);

pub(crate) struct Reader {
    registry: Arc<Registry>,
    database: Database,
    settings: KafkaSettings,
    consumer: Option<Consumer>,
    check: Check,
}

impl Reader {
    pub(crate) fn new(
        registry: Arc<Registry>,
        database: Database,
        settings: KafkaSettings,
        health: &Health,
    ) -> Result<Self, SettingError> {
        let consumer = Some(Consumer::subscribe(&settings, &registry)?);
        Ok(Self { registry, database, settings, consumer, check: health.check(CHECK) })
    }

    pub(crate) async fn run(mut self, engine: mpsc::Sender<Vec<Entry>>, stop: CancellationToken) {
        while !stop.is_cancelled() {
            match self.consumer.take().map_or_else(|| Consumer::subscribe(&self.settings, &self.registry), Ok) {
                Ok(consumer) => {
                    match stop.run_until_cancelled(self.consume(&consumer, &engine)).await {
                        Some(Err(Restart(reason))) => self.check.fail(&format!("replacing the consumer: {reason}")),
                        None => consumer.store_offsets(),
                    }
                    consumer.close().await;
                }
                Err(error) => self.check.fail(&error.to_string()),
            }
            stop.run_until_cancelled(sleep(Duration::from_secs(1))).await;
        }
    }

    /// Consumes until the consumer has to be replaced.
    async fn consume(&self, consumer: &Consumer, engine: &mpsc::Sender<Vec<Entry>>) -> Result<Infallible, Restart> {
        let mut audit = Audit::new(&self.database, &self.registry.service, &self.check);
        let (mut polled, mut readiness) = (Polled::default(), Readiness::default());
        let stalled = |_| Restart(format!("it has waited {LONGEST_STALL:?} for Postgres"));
        loop {
            timeout(LONGEST_STALL, audit.before(consumer, &polled.partitions)).await.map_err(stalled)??;
            // What is wrong with the topics or the cluster is the better cause, and the audit has reported it.
            let state = consumer.state();
            if state.is_some() || polled.partitions.is_empty() {
                consumer.store_offsets();
            }
            match state.filter(|_| audit.has_passed()).map(|state| readiness.judge(state)) {
                Some(Verdict::Ready) => self.check.pass(),
                Some(Verdict::Unready(cause)) => self.check.fail(&cause),
                Some(Verdict::Replace(cause)) => return Err(Restart(cause)),
                Some(Verdict::Unchanged) | None => {}
            }
            if !polled.entries.is_empty() {
                let _engine_has_stopped = timeout(LONGEST_STALL, engine.send(polled.entries)).await.map_err(stalled)?;
            }
            consumer.reposition(&self.registry).await?;
            polled = consumer.poll(&self.registry).await?;
        }
    }
}

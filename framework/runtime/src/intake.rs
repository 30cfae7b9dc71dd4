//! Moves records from Kafka into Postgres, and only then lets their offsets be committed.
//!
//! No user's code runs here. A slow or failing handler therefore never holds up a partition or
//! costs the service its place in the group, and a rebalance never interrupts a handler.

mod consumer;
mod deferred;
mod extent;
mod lent;
mod librdkafka;
mod observer;
pub(crate) mod orphans;
mod packed;
mod readiness;
mod recreation;
mod route;
mod store;

use std::{convert::Infallible, time::Duration};

use amends_base::{Check, Health, KafkaSettings, SettingError};
pub(crate) use store::Store;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use self::{
    consumer::{Consumer, Restart},
    deferred::Deferred,
    lent::Lent,
    readiness::{Readiness, Verdict},
    recreation::Audit,
    route::{Batch, Heard},
    store::Kept,
};
use crate::filling;

/// The longest that a batch is left to fill. Each group of steps, and each page of the relay, is as large as the batch that led to it.
const FILLING: Duration = Duration::from_millis(50);
/// The longest that a consumer waits for Postgres. By then librdkafka has left the group, with its default
/// `max.poll.interval.ms`, and only piles up statistics that nobody reads.
const LONGEST_STALL: Duration = Duration::from_mins(5);

pub(crate) struct Intake {
    store: Store,
    settings: KafkaSettings,
    consumer: Option<Consumer>,
    kafka: Check,
}

impl Intake {
    pub(crate) fn new(store: Store, settings: KafkaSettings, health: &Health) -> Result<Self, SettingError> {
        let consumer = Some(Consumer::subscribe(&settings, &store.registry)?);
        Ok(Self { store, settings, consumer, kafka: health.check("kafka-consumer") })
    }

    pub(crate) async fn run(mut self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let consumer =
                self.consumer.take().map_or_else(|| Consumer::subscribe(&self.settings, &self.store.registry), Ok);
            match consumer {
                Ok(consumer) => {
                    let unstored = stop.run_until_cancelled(self.consume(&consumer)).await;
                    consumer.close().await;
                    // Its topic may be gone, and then it cannot be read again.
                    let batch = Batch { news: unstored.unwrap_or_default(), ..Batch::default() };
                    stop.run_until_cancelled(self.store.keep(batch)).await;
                }
                Err(error) => self.kafka.fail(&error.to_string()),
            }
            stop.run_until_cancelled(sleep(Duration::from_secs(1))).await;
        }
    }

    /// Consumes until the consumer has to be replaced, and returns the news that is read and not yet stored.
    async fn consume(&self, consumer: &Consumer) -> Vec<Heard> {
        let (mut deferred, mut lent) = Default::default();
        let Err(Restart(reason)) = self.take_in(consumer, &mut deferred, &mut lent).await;
        self.kafka.fail(&format!("replacing the consumer: {reason}"));
        deferred.into_news().chain(lent.into_news()).collect()
    }

    async fn take_in(
        &self,
        consumer: &Consumer,
        deferred: &mut Deferred,
        lent: &mut Lent,
    ) -> Result<Infallible, Restart> {
        let mut audit = Audit::new(&self.store.database, &self.store.registry.service, &self.kafka);
        let (mut batch, mut readiness) = (Batch::default(), Readiness::default());
        let stalled = |_| Restart(format!("it has waited {LONGEST_STALL:?} for Postgres"));
        loop {
            timeout(LONGEST_STALL, audit.before(consumer, &batch.extent)).await.map_err(stalled)??;
            // What is wrong with the topics or the cluster is the better cause, and the audit has reported it.
            match consumer.state().filter(|_| audit.has_passed()).map(|state| readiness.judge(state)) {
                Some(Verdict::Ready) => self.kafka.pass(),
                Some(Verdict::Unready(cause)) => self.kafka.fail(&cause),
                Some(Verdict::Replace(cause)) => return Err(Restart(cause)),
                Some(Verdict::Unchanged) | None => {}
            }
            let began = Instant::now();
            let fill_until = filling::until(batch.extent.records, began, FILLING).filter(|_| !batch.extent.is_full());
            lent.recall(&mut batch, began);
            let covered = deferred.exchange(&mut batch, began);
            let Kept { loans, .. } = timeout(LONGEST_STALL, self.store.keep(batch)).await.map_err(stalled)?;
            consumer.mark_as_kept(lent.cover(loans, covered, Instant::now()));
            if let Some(until) = fill_until {
                sleep_until(until).await;
            }
            let due = deferred.due().into_iter().chain(lent.due()).min();
            batch = consumer.next_batch(&self.store.registry, due).await?;
        }
    }
}

//! Moves records from Kafka into Postgres, and only then lets their offsets be committed.
//!
//! No user's code runs here. A slow or failing handler therefore never holds up a partition or
//! costs the service its place in the group, and a rebalance never interrupts a handler.

mod consumer;
mod deferred;
mod extent;
mod lent;
mod librdkafka;
mod packed;
mod recreation;
mod route;
mod store;

use std::{convert::Infallible, time::Duration};

use amends_base::{Check, Health, KafkaSettings, SettingError};
pub(crate) use store::Store;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use self::{
    consumer::{Consumer, Restart},
    deferred::Deferred,
    lent::Lent,
    recreation::Audit,
    route::Batch,
    store::Kept,
};
use crate::filling;

/// The longest that a batch is left to fill. Each group of steps, and each page of the relay, is as large as the batch that led to it.
const FILLING: Duration = Duration::from_millis(50);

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
                    if let Some(Restart(reason)) = stop.run_until_cancelled(self.consume(&consumer)).await {
                        self.kafka.fail(&format!("replacing the consumer: {reason}"));
                    }
                    consumer.close().await;
                }
                Err(error) => self.kafka.fail(&error.to_string()),
            }
            stop.run_until_cancelled(sleep(Duration::from_millis(250))).await;
        }
    }

    async fn consume(&self, consumer: &Consumer) -> Restart {
        let (mut deferred, mut lent) = Default::default();
        let Err(restart) = self.take_in(consumer, &mut deferred, &mut lent).await;
        // Its topic may be gone, and then it cannot be read again.
        let news = deferred.into_news().chain(lent.into_news()).collect();
        self.store.keep(Batch { news, ..Batch::default() }).await;
        restart
    }

    async fn take_in(
        &self,
        consumer: &Consumer,
        deferred: &mut Deferred,
        lent: &mut Lent,
    ) -> Result<Infallible, Restart> {
        let mut audit = Audit::new(&self.store.database, &self.store.registry.service, &self.kafka);
        let mut batch = Batch::default();
        loop {
            audit.before(consumer, &batch.extent).await?;
            let began = Instant::now();
            let fill_until = filling::until(batch.extent.records, began, FILLING).filter(|_| !batch.extent.is_full());
            lent.recall(&mut batch, began);
            let covered = deferred.exchange(&mut batch, began);
            let Kept { loans, .. } = self.store.keep(batch).await;
            consumer.mark_as_kept(lent.cover(loans, covered, Instant::now()));
            if let Some(until) = fill_until {
                sleep_until(until).await;
            }
            let due = deferred.due().into_iter().chain(lent.due()).min();
            batch = consumer.next_batch(&self.store.registry, due).await?;
        }
    }
}

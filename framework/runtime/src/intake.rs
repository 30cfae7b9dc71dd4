//! Moves records from Kafka into Postgres, and only then lets their offsets be committed.
//!
//! No user's code runs here. A slow or failing handler therefore never holds up a partition or
//! costs the service its place in the group, and a rebalance never interrupts a handler.

mod consumer;
mod librdkafka;
mod recreation;
mod route;

use std::{sync::Arc, time::Duration};

use amends_base::{
    Check, Database, Health, KafkaSettings, SettingError,
    database::{has_state, is_conflict, is_outage},
};
use amends_core::text::error_chain;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::{
    consumer::{Consumer, Restart},
    recreation::Audit,
    route::Batch,
};
use crate::{
    events::queue::{self, Received},
    flow,
    registry::Registry,
    runner::Runner,
};

pub(crate) struct Intake {
    database: Database,
    registry: Arc<Registry>,
    settings: KafkaSettings,
    runner: Arc<Runner>,
    consumer: Option<Consumer>,
    kafka: Check,
    postgres: Check,
}

impl Intake {
    pub(crate) fn new(
        database: Database,
        registry: Arc<Registry>,
        settings: KafkaSettings,
        runner: Arc<Runner>,
        health: &Health,
    ) -> Result<Self, SettingError> {
        let consumer = Some(Consumer::subscribe(&settings, &registry)?);
        let (kafka, postgres) = (health.check("kafka-consumer"), health.check("inbox"));
        postgres.pass();
        Ok(Self { database, registry, settings, runner, consumer, kafka, postgres })
    }

    pub(crate) async fn run(mut self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let consumer = self.consumer.take().map_or_else(|| Consumer::subscribe(&self.settings, &self.registry), Ok);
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
        let mut audit = Audit::new(&self.database, &self.registry.service, &self.kafka);
        let mut records = Vec::new();
        loop {
            if let Err(restart) = audit.before(consumer, &records).await {
                return restart;
            }
            if !records.is_empty() {
                self.keep(&records).await;
                consumer.mark_as_kept(&records);
            }
            records = match consumer.next_batch().await {
                Ok(records) => records,
                Err(restart) => return restart,
            };
        }
    }

    /// Stores `records`, however long that takes.
    async fn keep(&self, records: &[Received]) {
        let mut batch = Batch::of(&self.registry, records);
        let mut collisions = 0;
        while !batch.is_empty() {
            let Err(error) = self.database.bounded(self.store(&batch)).await else { break };
            // Two instances can meet on a saga or a lane while a partition changes hands.
            if collisions < 5 && (is_conflict(&error) || has_state(&error, &["23505"])) {
                collisions += 1;
                sleep(Duration::from_millis(10)).await;
            } else if is_outage(&error) || !batch.queue_news(&self.registry) {
                self.postgres.fail(&format!("cannot store events: {}", error_chain(&error)));
                sleep(Duration::from_millis(500)).await;
            }
        }
        self.postgres.pass();
    }

    async fn store(&self, batch: &Batch<'_>) -> sqlx::Result<()> {
        let mut tx = self.database.begin().await?;
        let heard = flow::hear(&mut tx, &self.registry, batch.news.iter().map(|(news, _)| news).collect()).await?;
        let queued = queue::take_in(&mut tx, &batch.queued).await?;
        tx.commit().await?;
        self.runner.metrics.count_history(&heard.counted);
        if queued || heard.has_work {
            self.runner.wake();
        }
        Ok(())
    }
}

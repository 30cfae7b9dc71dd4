//! Storing records, wherever they came from.

use std::{sync::Arc, time::Duration};

use amends_base::{
    Check, Database, Health,
    database::{has_state, is_conflict, is_outage},
};
use amends_core::text::error_chain;
use sqlx::PgConnection;
use tokio::time::sleep;

use super::route::Batch;
use crate::{
    events::queue::{self, Received},
    flow::{self, Closed},
    registry::Registry,
    runner::Runner,
};

pub(crate) struct Store {
    pub(super) database: Database,
    pub(super) registry: Arc<Registry>,
    runner: Arc<Runner>,
    postgres: Check,
}

impl Store {
    pub(crate) fn new(database: Database, registry: Arc<Registry>, runner: Arc<Runner>, health: &Health) -> Self {
        let postgres = health.check("inbox");
        postgres.pass();
        Self { database, registry, runner, postgres }
    }

    /// Stores `records`, however long that takes. Returns whether they may have made work.
    pub(crate) async fn keep(&self, records: &[Received]) -> bool {
        let (mut batch, mut collisions, mut has_work) = (Batch::of(&self.registry, records), 0, false);
        while !batch.is_empty() {
            let store = async {
                let mut tx = self.database.begin().await?;
                let heard = self.write(&mut tx, &batch).await?;
                tx.commit().await.map(|()| heard)
            };
            match self.database.bounded(store).await {
                Ok(heard) => {
                    self.runner.metrics.count_history(&heard.counted);
                    has_work = heard.has_work;
                    break;
                }
                // Two instances can meet on a saga or a lane while a partition changes hands.
                Err(error) if collisions < 5 && (is_conflict(&error) || has_state(&error, &["23505"])) => {
                    collisions += 1;
                    sleep(Duration::from_millis(10)).await;
                }
                Err(error) if !is_outage(&error) && batch.queue_news(&self.registry) => {}
                Err(error) => {
                    self.postgres.fail(&format!("cannot store events: {}", error_chain(&error)));
                    sleep(Duration::from_millis(500)).await;
                }
            }
        }
        self.postgres.pass();
        if has_work {
            self.runner.wake();
        }
        has_work
    }

    /// Does all that [`keep`](Self::keep) does but commit.
    #[cfg(feature = "stepping")]
    pub(crate) async fn fumble(&self, records: &[Received]) -> sqlx::Result<()> {
        let mut tx = self.database.begin().await?;
        let _never_known = self.write(&mut tx, &Batch::of(&self.registry, records)).await;
        tx.roll_back().await
    }

    async fn write(&self, tx: &mut PgConnection, batch: &Batch<'_>) -> sqlx::Result<Closed> {
        let heard = flow::hear(tx, &self.registry, batch.news.iter().map(|(news, _)| news).collect()).await?;
        Ok(Closed { has_work: queue::take_in(tx, &batch.queued).await? || heard.has_work, ..heard })
    }
}

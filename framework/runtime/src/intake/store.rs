//! Storing records, wherever they came from.

use std::{sync::Arc, time::Duration};

use amends_base::{
    Check, Database, Health,
    database::{has_state, is_conflict, is_outage},
};
use amends_core::text::error_chain;
use sqlx::PgConnection;
use tokio::time::sleep;

use super::{lent::Loan, route::Batch};
use crate::{
    events::queue,
    flow::{self, Closed},
    registry::Registry,
    runner::{Handover, Runner},
    trace,
};

pub(crate) struct Store {
    pub(super) database: Database,
    pub(super) registry: Arc<Registry>,
    runner: Arc<Runner>,
    postgres: Check,
}

/// What came of storing a batch.
#[derive(Default)]
pub(super) struct Kept {
    #[cfg_attr(not(feature = "stepping"), expect(dead_code))]
    may_have_made_work: bool,
    /// The news that the runner has taken on to store.
    pub(super) loans: Vec<Loan>,
}

impl Store {
    pub(crate) fn new(database: Database, registry: Arc<Registry>, runner: Arc<Runner>, health: &Health) -> Self {
        let postgres = health.check("inbox");
        postgres.pass();
        Self { database, registry, runner, postgres }
    }

    /// Stores `batch`, however long that takes.
    pub(super) async fn keep(&self, mut batch: Batch) -> Kept {
        let (mut collisions, mut kept) = (0, Kept::default());
        let spans = batch.news.iter().map(|heard| trace::processing(&self.registry.service, &heard.record.unpack()));
        let _spans: Vec<_> = spans.take_while(|span| !span.is_disabled()).collect();
        while !batch.is_empty() {
            let store = async {
                let (mut tx, mut handover) = (self.database.begin().await?, Handover::to(&self.runner));
                let heard = self.write(&mut tx, &batch, &mut handover).await?;
                handover.commit(tx).await.map(|pledges| (heard, pledges))
            };
            match self.database.bounded(store).await {
                Ok((heard, pledges)) => {
                    kept = Kept { may_have_made_work: heard.has_work, loans: Loan::all(batch.news, pledges) };
                    self.runner.follow_up(heard);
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
        kept
    }

    /// Stores one record at once, and returns whether it may have made work. It commits only if told to.
    #[cfg(feature = "stepping")]
    pub(crate) async fn keep_one(&self, received: crate::events::queue::Received, commit: bool) -> sqlx::Result<bool> {
        let mut batch = Batch::default();
        batch.add(&self.registry, received);
        batch.news.extend(batch.can_wait.drain(..).chain(batch.ends.drain(..)));
        if commit {
            return Ok(self.keep(batch).await.may_have_made_work);
        }
        let mut tx = self.database.begin().await?;
        let _never_known = self.write(&mut tx, &batch, &mut Handover::to(&self.runner)).await;
        tx.roll_back().await.map(|()| false)
    }

    async fn write(&self, tx: &mut PgConnection, batch: &Batch, handover: &mut Handover<'_>) -> sqlx::Result<Closed> {
        let mut book = flow::hear(tx, &self.registry, batch.news.iter().map(|heard| &heard.news).collect()).await?;
        if batch.may_lend {
            book.lend(|task, saga, traceparent| handover.borrow(task, saga, traceparent));
        }
        let heard = book.close_offering(tx, |task, saga, traceparent| handover.take(task, saga, traceparent)).await?;
        Ok(Closed { has_work: queue::take_in(tx, &batch.queued).await? || heard.has_work, ..heard })
    }
}

//! Keeping each handler's estimate of its backlog true. Other instances add to a backlog too, and all work it off.

use std::{convert::Infallible, time::Duration};

use amends_base::Database;
use amends_core::text::error_chain;
use tokio::time::{Instant, sleep};

use crate::{registry::Registry, store::queue};

const POLL: Duration = Duration::from_millis(250);

pub(crate) async fn keep_measuring(database: &Database, registry: &Registry) -> Infallible {
    loop {
        let began = Instant::now();
        for (worker, _) in registry.handlers().filter(|(worker, _)| worker.quota.begin_measuring()) {
            match queue::bytes(database, &worker.name).await {
                Ok(bytes) => worker.quota.measured(bytes),
                Err(error) => tracing::debug!(error = error_chain(&error), "cannot measure a handler's backlog now"),
            }
        }
        // A large backlog takes long to measure, and long to work off.
        sleep((10 * began.elapsed()).clamp(POLL, 20 * POLL)).await;
    }
}

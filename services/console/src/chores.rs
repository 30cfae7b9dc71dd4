//! What the console does by the clock. Each chore keeps its state in the database, so it can be killed
//! at any moment, and several consoles can share the work.

mod alerts;
mod bulks;
mod delivery;
mod introduction;
mod metrics;
mod overdue;
mod replay;
mod retention;

use std::{convert::Infallible, sync::Arc, time::Duration};

use amends_core::text::error_chain;

use crate::Console;

const SECOND: Duration = Duration::from_secs(1);

pub(crate) struct Chores {
    console: Arc<Console>,
    replayer: replay::Replayer,
    gauges: metrics::Gauges,
    http: reqwest::Client,
}

impl Chores {
    pub(crate) fn new(console: &Arc<Console>) -> anyhow::Result<Self> {
        let (replayer, gauges) = (replay::Replayer::new(&console.kafka)?, metrics::Gauges::register(&console.health));
        Ok(Self { console: Arc::clone(console), replayer, gauges, http: delivery::client()? })
    }

    pub(crate) async fn run(self) -> Infallible {
        let (console, database) = (&*self.console, &self.console.database);
        let clean_every = (console.config.retention / 4).clamp(SECOND, 60 * SECOND);
        tokio::select! {
            never = repeat("ask what is open", 5 * SECOND, async || introduction::ask_if_new(console, &self.replayer.0).await) => never,
            never = repeat("check the installation's row", SECOND, async || console.secret.restore(database).await.map(|()| false)) => never,
            never = repeat("look for overdue sagas", SECOND, async || database.bounded(overdue::open_cases(console)).await) => never,
            never = repeat("gather alerts", SECOND, async || database.bounded(alerts::gather(console)).await) => never,
            never = repeat("send alerts", SECOND, async || delivery::send_due(console, &self.http).await) => never,
            never = repeat("go on with a bulk", SECOND / 4, async || database.bounded(bulks::go_on(console)).await) => never,
            never = repeat("replay records", SECOND / 4, async || self.replayer.replay_due(console).await) => never,
            never = repeat("clean up", clean_every, async || retention::clean_up(console).await) => never,
            never = self.gauges.follow(console) => never,
        }
    }
}

/// Does `chore` again and again: at once while it says that there is more, and otherwise after `pause`.
async fn repeat(name: &str, pause: Duration, chore: impl AsyncFn() -> sqlx::Result<bool>) -> Infallible {
    loop {
        match chore().await {
            Ok(true) => {}
            Ok(false) => tokio::time::sleep(pause).await,
            Err(error) => {
                tracing::warn!(error = error_chain(&error), "cannot {name} now");
                tokio::time::sleep(pause.max(2 * SECOND)).await;
            }
        }
    }
}

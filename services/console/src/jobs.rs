//! Background jobs. Each job keeps its state in the database, so it can be killed
//! at any moment, and several consoles can share the work.

mod alerts;
mod bootstrap;
mod bulks;
mod delivery;
mod metrics;
mod overdue;
mod producer;
mod replay;
mod reread;
mod retention;

use std::{sync::Arc, time::Duration};

use amends_core::text::error_chain;
use futures_util::{FutureExt, TryFutureExt, future::join_all};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

pub(crate) use self::delivery::try_endpoints_again;
use crate::Console;

const SECOND: Duration = Duration::from_secs(1);

/// How long a stop waits for the replays that are in flight. It is more than Kafka's delivery timeout.
const REPLAY_GRACE: Duration = Duration::from_secs(15);
/// How long it waits for an endpoint's answer. An alert that is cut off is sent again.
const ALERT_GRACE: Duration = Duration::from_secs(3);

pub(crate) struct Jobs {
    console: Arc<Console>,
    producer: producer::Producer,
    gauges: metrics::Gauges,
    http: reqwest::Client,
}

impl Jobs {
    pub(crate) fn new(console: &Arc<Console>) -> anyhow::Result<Self> {
        let (producer, gauges) = (producer::Producer::new(&console.kafka)?, metrics::Gauges::register(&console.health));
        Ok(Self { console: Arc::clone(console), producer, gauges, http: delivery::client()? })
    }

    /// Runs until `stop`. The jobs that only write to the database end at once, and those that send get time to
    /// record what they have sent.
    pub(crate) async fn run(self, stop: &CancellationToken) {
        let (console, database, producer) = (&*self.console, &self.console.database, &self.producer);
        let clean_every = (console.config.retention / 4).clamp(SECOND, 60 * SECOND);
        let in_the_database = async {
            tokio::join!(
                repeat("ask what is open", 5 * SECOND, stop, || bootstrap::request_announcement(console, producer)),
                repeat("check the installation's row", SECOND, stop, || console
                    .secret
                    .restore(database)
                    .map_ok(|()| false)),
                repeat("measure the lag", SECOND, stop, || console.lag.measure().map(|()| Ok(false))),
                repeat("look for overdue sagas", SECOND, stop, || database.bounded(overdue::open_cases(console))),
                repeat("gather alerts", SECOND, stop, || database.bounded(alerts::gather(console))),
                repeat("give up old alerts", 60 * SECOND, stop, || delivery::give_up(console)),
                repeat("continue a bulk", SECOND / 4, stop, || database.bounded(bulks::run_next_batch(console))),
                repeat("look for replays in doubt", SECOND, stop, || database.bounded(replay::expire_claims(console))),
                repeat("read watched records again", 60 * SECOND, stop, || reread::reread_cases(console)),
                repeat("clean up", clean_every, stop, || retention::clean_up(console)),
                self.gauges.refresh_on_scrape(console),
            )
        };
        let http = &self.http;
        let send_alerts =
            |endpoint| repeat("send alerts", SECOND, stop, move || delivery::send_due(console, http, endpoint));
        let replays = repeat("replay records", SECOND / 4, stop, || replay::replay_due(console, producer, stop));
        tokio::join!(
            with_grace(Duration::ZERO, stop, in_the_database),
            with_grace(ALERT_GRACE, stop, join_all(console.config.endpoints.iter().map(send_alerts))),
            with_grace(REPLAY_GRACE, stop, replays),
        );
    }
}

/// Does `job` again and again until `stop`: at once while it says that there is more, and otherwise after `pause`.
async fn repeat<F: Future<Output = sqlx::Result<bool>>>(
    name: &str,
    pause: Duration,
    stop: &CancellationToken,
    job: impl Fn() -> F,
) {
    while !stop.is_cancelled() {
        let pause = match job().await {
            Ok(true) => continue,
            Ok(false) => pause,
            Err(error) => {
                tracing::warn!(error = error_chain(&error), "cannot {name} now");
                pause.max(2 * SECOND)
            }
        };
        stop.run_until_cancelled(sleep(pause)).await;
    }
}

/// Runs `work`, and drops it if it has not ended `grace` after `stop`.
async fn with_grace(grace: Duration, stop: &CancellationToken, work: impl Future) {
    let give_up = async {
        stop.cancelled().await;
        sleep(grace).await;
    };
    tokio::select! {
        _ = work => {}
        () = give_up => {}
    }
}

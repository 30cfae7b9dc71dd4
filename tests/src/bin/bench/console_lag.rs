//! How far the console is behind: the time from a trip's end at its starter to its end in the console's database.

use std::{
    cell::Cell,
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::ensure;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    agency::Agency,
    deployment::{CONSOLE, TIMEOUT},
    round,
    usage::peak_rss_mib,
};

/// How often a trip is sampled, and the console's database asked. A lag can be overstated by this much.
const INTERVAL: Duration = Duration::from_millis(100);

/// Samples the lag while `run` books trips, and until the console has caught up. Then it checks every trip's end there.
pub(crate) async fn during<T>(
    agency: &Agency,
    run: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<(T, Value)> {
    let is_running = Cell::new(true);
    let run = async { run.await.inspect(|_| is_running.set(false)) };
    let (output, mut lags) = tokio::try_join!(run, sample(agency, &is_running))?;
    verify(agency).await?;

    let seconds = |lag: Duration| round(lag.as_secs_f64());
    let at_end = lags.last().copied().map(seconds);
    lags.sort();
    let figures = json!({
        "median_lag_s": lags.get(lags.len() / 2).copied().map(seconds),
        "worst_lag_s": lags.last().copied().map(seconds),
        "final_lag_s": at_end,
        "peak_rss_mib": peak_rss_mib(agency.deployment.processes[CONSOLE].id()),
    });
    Ok((output, figures))
}

/// Returns the lags of the sampled trips, in the order in which the console ended them.
async fn sample(agency: &Agency, is_running: &Cell<bool>) -> anyhow::Result<Vec<Duration>> {
    let (mut awaited, mut lags) = (HashMap::<String, Instant>::new(), Vec::new());
    loop {
        sleep(INTERVAL).await;
        let is_last = !is_running.get();
        awaited.extend(agency.take_last_end().map(|(trip, at)| (trip.to_string(), at)));
        // Planned each time: a plan that was made while the table was empty would scan all of it.
        let ended = "SELECT id, ended_at IS NOT NULL FROM console.sagas WHERE id = ANY($1)";
        let ended = sqlx::query_as(ended).persistent(false).bind(awaited.keys().collect::<Vec<_>>());
        let found: Vec<(String, bool)> = ended.fetch_all(agency.deployment.database(CONSOLE)).await?;
        let ended = found.into_iter().filter(|(_, has_ended)| *has_ended);
        let mut ends: Vec<_> = ended.filter_map(|(trip, _)| awaited.remove(&trip)).collect();
        ends.sort();
        lags.extend(ends.iter().map(Instant::elapsed));
        if is_last && awaited.is_empty() {
            return Ok(lags);
        }
        let is_stuck = awaited.values().any(|end| end.elapsed() > TIMEOUT);
        ensure!(!is_stuck, "the console is over {TIMEOUT:?} behind{}", agency.deployment.log_tails());
    }
}

async fn verify(agency: &Agency) -> anyhow::Result<()> {
    let status = "CASE WHEN id LIKE '%0' THEN 'compensated' ELSE 'completed' END";
    agency.deployment.wait_for_rows(CONSOLE, &format!("console.sagas WHERE status = {status}"), agency.trips()).await?;
    let cases = agency.deployment.count(CONSOLE, "console.cases").await?;
    ensure!(cases == 0, "the console has {cases} cases, and should have none");
    Ok(())
}

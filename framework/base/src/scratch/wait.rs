use std::time::Duration;

use anyhow::Context;
use tokio::time::{Instant, sleep};

/// Calls `probe` until it succeeds. After a minute it gives up, with what `probe` last said.
///
/// ```
/// # use amends_base::scratch::eventually;
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> anyhow::Result<()> {
/// let mut rows = 0;
/// eventually("three rows", async || {
///     rows += 1;
///     anyhow::ensure!(rows == 3, "there are {rows}");
///     Ok(())
/// })
/// .await
/// # }
/// ```
pub async fn eventually<T>(what: &str, probe: impl AsyncFnMut() -> anyhow::Result<T>) -> anyhow::Result<T> {
    eventually_within(Duration::from_secs(60), what, probe).await
}

/// As [`eventually`], with a limit of the caller's.
pub async fn eventually_within<T>(
    limit: Duration,
    what: &str,
    mut probe: impl AsyncFnMut() -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let began = Instant::now();
    loop {
        match probe().await {
            Err(_) if began.elapsed() < limit => {
                sleep((began.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_millis(100))).await;
            }
            result => return result.with_context(|| format!("waited {limit:?} for {what}")),
        }
    }
}

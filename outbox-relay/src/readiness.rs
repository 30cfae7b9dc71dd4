//! What the database shows of whether events are being relayed, whichever relay leads.

use std::{convert::Infallible, time::Duration};

use amends_base::{Check, Database, Health};
use tokio::time::{Instant, sleep};

use crate::{adopted, status::Status};

/// Several times as long as a working leader leaves the cursor unsaved, and twice as long as a takeover.
pub(crate) const STALLED_AFTER: Duration = Duration::from_secs(15);
const CHECK_EVERY: Duration = Duration::from_secs(3);

pub(crate) struct Readiness {
    progress: Check,
    adopted: Check,
}

/// Whether no relay has stored the cursor for some time.
pub(crate) async fn is_cursor_stale(database: &Database) -> sqlx::Result<bool> {
    let is_stale = sqlx::query_as("SELECT EXISTS (SELECT FROM amends.relay_cursor WHERE saved_at < now() - $1)");
    Ok(database.fetch_one::<(_,)>(is_stale.bind(STALLED_AFTER)).await?.0)
}

/// Given that the cursor is stale, says so if events have been waiting for as long.
pub(crate) fn stall(status: &Status) -> Option<String> {
    let leader =
        status.leader.as_ref().map_or("no relay leads".to_owned(), |leader| format!("{leader} holds the lease"));
    (status.oldest_pending_seconds > STALLED_AFTER.as_secs_f64())
        .then(|| format!("events are pending, none has left the outbox for over {STALLED_AFTER:?}, and {leader}"))
}

impl Readiness {
    pub(crate) fn register(health: &Health) -> Self {
        Self { progress: health.check("outbox-progress"), adopted: health.check("adopted-tables") }
    }

    /// Keeps the checks true. While Postgres does not answer they stay as they were, and the check `outbox` fails.
    pub(crate) async fn watch(&self, database: &Database) -> Infallible {
        let (started, mut has_checked) = (Instant::now(), false);
        loop {
            let began = Instant::now();
            // A backlog from before this relay started is no stall until the relay has had its chance.
            has_checked |= self.check(database, started.elapsed() > STALLED_AFTER).await.is_ok();
            let pause = if has_checked { CHECK_EVERY } else { Duration::from_millis(250) };
            sleep(pause.max(began.elapsed() * 4).min(STALLED_AFTER)).await;
        }
    }

    async fn check(&self, database: &Database, expects_progress: bool) -> sqlx::Result<()> {
        let faults = adopted::tables(database).await?.into_iter().filter_map(|table| table.fault());
        let fault = faults.map(|fault| format!("{}. To mend it, {}", fault.finding, fault.remedy)).next();
        let may_be_stalled = expects_progress && is_cursor_stale(database).await?;
        let stall = if may_be_stalled { stall(&Status::read(database).await?) } else { None };
        for (check, cause) in [(&self.adopted, fault), (&self.progress, stall)] {
            cause.map_or_else(|| check.pass(), |cause| check.fail(&cause));
        }
        Ok(())
    }
}

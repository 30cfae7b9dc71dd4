//! Clearing sent events out of the outbox.

use std::{convert::Infallible, time::Duration};

use amends_base::Database;

use crate::{
    cursor::{has_passed, is_from_this_cluster},
    metrics::Metrics,
};

/// Small enough that no delete holds vacuum back for long.
const ROWS_AT_ONCE: i64 = 5000;
const BYTES_AT_ONCE: i64 = 32 * 1024 * 1024;

/// Keeps deleting the events that were published more than `retention` ago, and that the stored
/// cursor has passed.
pub(crate) async fn enforce(database: &Database, retention: Duration, metrics: &Metrics) -> Infallible {
    loop {
        tokio::time::sleep(retention.clamp(Duration::from_secs(1), Duration::from_secs(60))).await;
        if let Err(error) = sweep(database, retention).await {
            metrics.count_error("postgres");
            tracing::warn!(%error, "cannot clear old events out of the outbox");
        }
    }
}

async fn sweep(database: &Database, retention: Duration) -> sqlx::Result<()> {
    let sweep = concat!(
        "WITH old AS (
             SELECT o.id, sum(o.size) OVER (ORDER BY o.id) - o.size AS bytes_before
             FROM (SELECT id, xid, created_at, coalesce(octet_length(payload), 0) AS size FROM amends.outbox
                   WHERE id > $1 ORDER BY id LIMIT $2) o,
                  (SELECT * FROM amends.relay_cursor c WHERE ",
        is_from_this_cluster!(),
        " LIMIT 1) c
             WHERE o.created_at < now() - make_interval(secs => $4) AND ",
        has_passed!(),
        "
         ), gone AS (
             DELETE FROM amends.outbox WHERE id = ANY (ARRAY(SELECT id FROM old WHERE bytes_before < $3)) RETURNING id
         )
         SELECT max(id) FROM gone"
    );
    let mut after = Some(0_i64);
    while let Some(id) = after {
        let sweep = sqlx::query_as(sweep).bind(id).bind(ROWS_AT_ONCE).bind(BYTES_AT_ONCE).bind(retention.as_secs_f64());
        (after,) = database.fetch_one(sweep).await?;
    }
    Ok(())
}

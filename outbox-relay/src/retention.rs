//! Clearing sent events out of the outbox.

use std::time::Duration;

use amends_base::Database;

use crate::cursor::{has_passed, is_native};

/// Small enough that no delete holds vacuum back for long.
const ROWS_AT_ONCE: i64 = 5000;

/// Deletes the events that were published more than `retention` ago and that the stored cursor
/// has passed. It returns only with an error.
pub(crate) async fn enforce(database: &Database, retention: Duration) -> sqlx::Error {
    let sweep = concat!(
        "WITH gone AS (
             DELETE FROM amends.outbox WHERE id = ANY (ARRAY(
                 SELECT o.id
                 FROM (SELECT id, xid, created_at FROM amends.outbox WHERE id > $1 ORDER BY id LIMIT $2) o,
                      (SELECT * FROM amends.relay_cursor c WHERE ",
        is_native!(),
        " LIMIT 1) c
                 WHERE o.created_at < now() - make_interval(secs => $3) AND ",
        has_passed!(),
        "
             ))
             RETURNING id
         )
         SELECT max(id) FROM gone"
    );
    loop {
        tokio::time::sleep(retention.clamp(Duration::from_secs(1), Duration::from_secs(60))).await;
        let mut after = Some(0_i64);
        while let Some(id) = after {
            let sweep = sqlx::query_as(sweep).bind(id).bind(ROWS_AT_ONCE).bind(retention.as_secs_f64());
            match database.fetch_one(sweep).await {
                Ok((last,)) => after = last,
                Err(error) => return error,
            }
        }
    }
}

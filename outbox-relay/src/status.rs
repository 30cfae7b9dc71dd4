//! What is waiting in an outbox, read from the database alone.

use amends_base::Database;
use serde::Serialize;

use crate::cursor::{has_passed, is_from_this_cluster};

#[derive(Debug, Serialize, sqlx::FromRow)]
pub(crate) struct Status {
    /// Committed events that are due, and neither sent nor parked.
    pub(crate) pending: i64,
    pub(crate) oldest_pending_seconds: f64,
    pub(crate) parked: i64,
    pub(crate) oldest_parked_seconds: f64,
    /// The relay that holds the lease.
    pub(crate) leader: Option<String>,
}

impl Status {
    pub(crate) async fn read(database: &Database) -> sqlx::Result<Self> {
        // A foreign cursor's snapshot says nothing of where to look, so then every row is read.
        let status = concat!(
            "WITH c AS MATERIALIZED (
                 SELECT c.*, CASE WHEN ",
            is_from_this_cluster!(),
            " THEN pg_snapshot_xmax(c.sent) ELSE '0' END AS unseen
                 FROM amends.relay_cursor c
             )
             SELECT unsent.count + due.count AS pending, parked.*,
                    greatest(date_part('epoch', now() - least(unsent.since, due.since)), 0) AS oldest_pending_seconds,
                    (SELECT relay FROM amends.relay_lease WHERE expires_at > now()) AS leader
             FROM c, LATERAL (
                 SELECT count(*), min(o.created_at) AS since
                 FROM amends.outbox o
                 WHERE (o.xid >= c.unseen OR o.xid = ANY (ARRAY(
                           SELECT was_open FROM pg_snapshot_xip(c.sent) was_open
                           WHERE pg_visible_in_snapshot(was_open, pg_current_snapshot()))))
                   AND NOT ",
            has_passed!(),
            "
             ) unsent, (
                 SELECT count(*), min(due_at) AS since FROM amends.scheduled WHERE due_at <= now()
             ) due, (
                 SELECT count(*) AS parked,
                        greatest(date_part('epoch', now() - min(created_at)), 0) AS oldest_parked_seconds
                 FROM amends.parked
             ) parked"
        );
        let mut tx = database.bounded(database.begin()).await?;
        let status = sqlx::query_as(status).fetch_one(&mut *tx).await?;
        tx.commit().await.map(|()| status)
    }
}

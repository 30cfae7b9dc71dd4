//! Moving scheduled events into the outbox when they are due.

use amends_core::Timestamp;
use sqlx::PgConnection;

const ROWS_AT_ONCE: i64 = 256;

/// How far a pass over the due events has got.
#[derive(Default)]
pub(crate) struct Pass {
    after: Option<(Timestamp, i64)>,
}

impl Pass {
    /// Moves the next due events, the earliest first. Returns whether to call again without a pause.
    ///
    /// A row that is locked is being moved by a publisher, or withdrawn, and either may yet roll
    /// back. The later rows of its key wait for that, and the pass goes on beyond them.
    pub(crate) async fn release(&mut self, tx: &mut PgConnection) -> sqlx::Result<bool> {
        let release = "
            WITH free AS MATERIALIZED (
                SELECT event_id, topic, key, due_at, place FROM amends.scheduled
                WHERE due_at <= now() AND (due_at, place) > (coalesce($2, '-infinity'::timestamptz), coalesce($3, 0::bigint))
                ORDER BY due_at, place LIMIT $1 FOR UPDATE SKIP LOCKED
            ), due AS (
                DELETE FROM amends.scheduled WHERE event_id = ANY (ARRAY(
                    SELECT event_id FROM free f WHERE NOT EXISTS (
                        SELECT FROM amends.scheduled e
                        WHERE e.key = f.key AND e.topic = f.topic AND (e.due_at, e.place) < (f.due_at, f.place)
                          AND e.event_id NOT IN (SELECT event_id FROM free) OFFSET 0
                    )
                ))
                RETURNING *
            ), moved AS (
                INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
                SELECT event_id, topic, key, type, payload, headers FROM due ORDER BY due_at, place
            )
            SELECT due_at, place, count(*) OVER (), (SELECT count(*) FROM due)
            FROM free ORDER BY due_at DESC, place DESC LIMIT 1";
        let (due_at, place) = self.after.unzip();
        let last: Option<(Timestamp, i64, i64, i64)> =
            sqlx::query_as(release).bind(ROWS_AT_ONCE).bind(due_at).bind(place).fetch_optional(tx).await?;
        let Some((due_at, place, found, moved)) = last else {
            self.after = None;
            return Ok(false);
        };
        self.after = (found == ROWS_AT_ONCE).then_some((due_at, place));
        Ok(moved > 0 || self.after.is_some())
    }
}

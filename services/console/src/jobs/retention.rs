//! Removing work that has been closed for longer than the retention. Nothing open ever expires.

use crate::Console;

const BATCH: u64 = 500;

/// Each is given the retention in seconds and the size of a batch.
const STATEMENTS: [&str; 7] = [
    "WITH gone AS (
         DELETE FROM console.cases WHERE id = ANY (ARRAY(
             SELECT id FROM console.cases c WHERE closed_at < now() - make_interval(secs => $1)
                 AND NOT EXISTS (SELECT FROM console.sagas s WHERE (s.id, s.flow) = (c.saga, c.flow) AND s.ended_at IS NULL)
             ORDER BY closed_at LIMIT $2 FOR UPDATE SKIP LOCKED
         )) RETURNING id
     ), parts AS (DELETE FROM console.case_parts WHERE case_id = ANY (ARRAY(TABLE gone)))
     SELECT FROM gone",
    // A residual effect that is to be reviewed is not closed work.
    "DELETE FROM console.sagas WHERE (id, flow) IN (
         SELECT id, flow FROM console.sagas s WHERE ended_at < now() - make_interval(secs => $1)
             AND NOT (status = 'partially_recovered' AND view ~ '\"review_at\":\"')
             AND NOT EXISTS (SELECT FROM console.cases c WHERE (c.saga, c.flow) = (s.id, s.flow) AND c.closed_at IS NULL)
         ORDER BY ended_at LIMIT $2 FOR UPDATE SKIP LOCKED
     )",
    "DELETE FROM console.requests WHERE id = ANY (ARRAY(
         SELECT id FROM console.requests WHERE case_id IS NULL AND at < now() - make_interval(secs => $1) LIMIT $2
     ))",
    "DELETE FROM console.bulks WHERE id = (
         SELECT id FROM console.bulks
         WHERE state <> 'running' AND at < now() - CASE WHEN state = 'dry_run' THEN interval '1 hour' ELSE make_interval(secs => $1) END
         LIMIT 1
     )",
    "DELETE FROM console.tallies WHERE hour < now() - greatest(make_interval(secs => $1), interval '8 days')",
    "DELETE FROM console.sessions WHERE expires_at < now()",
    "DELETE FROM console.sent_forms WHERE at < now() - interval '1 day'",
];

/// Removes a batch of each kind, and returns whether there may be more.
pub(super) async fn clean_up(console: &Console) -> sqlx::Result<bool> {
    let mut has_more = false;
    for statement in STATEMENTS {
        let remove = sqlx::query(statement).bind(console.config.retention.as_secs_f64()).bind(BATCH as i64);
        has_more |= console.database.execute(remove).await? >= BATCH;
    }
    Ok(has_more)
}

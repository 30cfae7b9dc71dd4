//! Clean-up of the inbox and of closed sagas.
//!
//! What is forgotten could run again, so each clean-up moves a horizon up to the newest thing that it
//! removed. An unknown event or saga that is no newer than that becomes a case.

use std::time::Duration;

use amends_base::Database;

/// How many rows go in one transaction.
const BATCH: i64 = 500;

/// SQL: raises the horizons to those in `gone (stream, began)`, and counts its rows.
macro_rules! raise_horizons {
    () => {
        ", raised AS (
            INSERT INTO amends.horizons AS h SELECT stream, max(began) FROM gone GROUP BY stream ORDER BY stream
            ON CONFLICT (stream) DO UPDATE SET horizon = greatest(h.horizon, excluded.horizon)
        )
        SELECT count(*) FROM gone"
    };
}

const INBOX: &str = concat!(
    "WITH gone AS (
        DELETE FROM amends.inbox WHERE mark = ANY (ARRAY(
            SELECT mark FROM amends.inbox WHERE kept_from < now() - make_interval(secs => $2) AND starts_with(stream, $1 || '/')
            ORDER BY kept_from LIMIT $3 FOR UPDATE SKIP LOCKED
        )) RETURNING stream, event_time AS began
    )",
    raise_horizons!()
);

const SAGAS: &str = concat!(
    "WITH gone AS (
        DELETE FROM amends.sagas WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM amends.sagas
            WHERE service = $1 AND ended_at < now() - make_interval(secs => $2) AND review_at IS NULL
            ORDER BY ended_at LIMIT $3 FOR UPDATE SKIP LOCKED
        )) RETURNING id, flow, service || '/' || flow AS stream, started_at AS began
    ), history AS (
        DELETE FROM amends.ledger WHERE ctid = ANY (ARRAY(
            SELECT line.ctid FROM gone, LATERAL (
                SELECT ctid FROM amends.ledger WHERE saga = gone.id AND flow = gone.flow AND service = $1 OFFSET 0
            ) line
        ))
    )",
    raise_horizons!()
);

/// Removes what has been closed for longer than `retention`.
pub(crate) async fn clean_up(database: &Database, service: &str, retention: Duration) -> sqlx::Result<()> {
    for statement in [INBOX, SAGAS] {
        let remove = || sqlx::query_as(statement).bind(service).bind(retention.as_secs_f64()).bind(BATCH);
        while let (BATCH,) = database.fetch_one(remove()).await? {}
    }
    Ok(())
}

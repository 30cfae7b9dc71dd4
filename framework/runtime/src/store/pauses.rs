//! The steps that are paused.

use std::time::Duration;

use amends_core::Timestamp;
use sqlx::PgConnection;

/// A flow's name, and its step's.
pub(crate) type StepName<'a> = (&'a str, &'a str);

#[derive(sqlx::FromRow)]
pub(crate) struct Pause {
    pub(crate) flow: String,
    pub(crate) step: String,
    /// Of its case.
    pub(crate) version: i64,
    pub(crate) since: Timestamp,
    pub(crate) by_hand: bool,
    pub(crate) reason: String,
}

/// Pauses a step, and returns the pause unless it was there. One with no probes takes the place of one that has them.
pub(crate) async fn pause(
    tx: &mut PgConnection,
    service: &str,
    (flow, step): StepName<'_>,
    probe_every: Option<Duration>,
    reason: &str,
) -> sqlx::Result<Option<Pause>> {
    // The console ignores a case whose version has not risen. So a row starts from the clock, in case it has been deleted.
    let pause = "
        INSERT INTO amends.pauses AS p (service, flow, step, version, since, reason, probe_every, probe_at)
        VALUES ($1, $2, $3, greatest(1, extract(epoch FROM now() - '2026-01-01Z')), now(), $4,
                make_interval(secs => $5), now() + make_interval(secs => $5))
        ON CONFLICT (service, flow, step) DO UPDATE
        SET version = p.version + 1, since = now(), reason = $4, probe_every = excluded.probe_every, probe_at = excluded.probe_at
        WHERE p.since IS NULL OR (p.probe_at IS NOT NULL AND $5 IS NULL)
        RETURNING flow, step, version, since, probe_at IS NULL AS by_hand, reason";
    let pause = sqlx::query_as(pause).bind(service).bind(flow).bind(step).bind(reason);
    pause.bind(probe_every.as_ref().map(Duration::as_secs_f64)).fetch_optional(tx).await
}

/// Ends a pause, and returns whether there was one. It must have probes unless `even_by_hand`, and any `version` that is given.
pub(crate) async fn resume(
    tx: &mut PgConnection,
    service: &str,
    (flow, step): StepName<'_>,
    even_by_hand: bool,
    version: Option<u32>,
) -> sqlx::Result<bool> {
    let resume = "
        UPDATE amends.pauses SET since = NULL, probe_at = NULL
        WHERE service = $1 AND flow = $2 AND step = $3 AND since IS NOT NULL AND ($4 OR probe_at IS NOT NULL)
          AND version = coalesce($5, version)";
    let resume = sqlx::query(resume).bind(service).bind(flow).bind(step).bind(even_by_hand);
    Ok(resume.bind(version.map(i64::from)).execute(tx).await?.rows_affected() > 0)
}

pub(crate) async fn all(tx: &mut PgConnection, service: &str) -> sqlx::Result<Vec<Pause>> {
    let list = "
        SELECT flow, step, version, since, probe_at IS NULL AS by_hand, reason FROM amends.pauses
        WHERE service = $1 AND since IS NOT NULL";
    sqlx::query_as(list).bind(service).fetch_all(tx).await
}

/// The paused steps whose turn it is for a probe. Of several instances, one gets each turn.
pub(crate) async fn claim_probes(tx: &mut PgConnection, service: &str) -> sqlx::Result<Vec<(String, String)>> {
    let claim = "
        UPDATE amends.pauses SET probe_at = now() + probe_every WHERE (service, flow, step) IN (
            SELECT service, flow, step FROM amends.pauses WHERE service = $1 AND probe_at <= now() FOR UPDATE SKIP LOCKED
        )
        RETURNING flow, step";
    sqlx::query_as(claim).bind(service).fetch_all(tx).await
}

/// Brings the next probe forward.
pub(crate) async fn probe_again(tx: &mut PgConnection, service: &str, (flow, step): StepName<'_>) -> sqlx::Result<()> {
    let hurry = "UPDATE amends.pauses SET probe_at = now() WHERE service = $1 AND flow = $2 AND step = $3 AND probe_at IS NOT NULL";
    sqlx::query(hurry).bind(service).bind(flow).bind(step).execute(tx).await.map(drop)
}

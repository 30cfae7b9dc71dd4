//! Steps of which no attempt is made: because a person said so, or because the provider seems to be down.
//!
//! A pause covers every saga, version and instance, and is one case.

use std::time::Duration;

use amends_core::{
    Timestamp,
    text::{MAX_ERROR_BYTES, one_line},
    wire::{CaseClosed, CaseOpened, Resolution, Subject},
};
use sqlx::PgConnection;

use crate::{CaseReport, cases, digest::derived_id, registry::Registry};

/// A flow's name, and its step's.
pub(crate) type Gate<'a> = (&'a str, &'a str);

/// A flow, its step, the version of its case, since when, whether by hand, and why.
type Row = (String, String, i64, Timestamp, bool, String);

/// Pauses a step: until a probe is answered, or with no probes until a person resumes it.
pub(crate) async fn pause(
    tx: &mut PgConnection,
    registry: &Registry,
    (flow, step): Gate<'_>,
    probe_every: Option<Duration>,
    reason: &str,
) -> sqlx::Result<()> {
    // The console ignores a case whose version has not risen. So a row starts from the clock, in case it has been deleted.
    let pause = "
        INSERT INTO amends.pauses AS p (service, flow, step, version, since, reason, probe_every, probe_at)
        VALUES ($1, $2, $3, greatest(1, extract(epoch FROM now() - '2026-01-01Z')), now(), $4,
                make_interval(secs => $5), now() + make_interval(secs => $5))
        ON CONFLICT (service, flow, step) DO UPDATE
        SET version = p.version + 1, since = now(), reason = $4, probe_every = excluded.probe_every, probe_at = excluded.probe_at
        WHERE p.since IS NULL OR (p.probe_at IS NOT NULL AND $5 IS NULL)
        RETURNING flow, step, version, since, probe_at IS NULL, reason";
    let pause =
        sqlx::query_as(pause).bind(&registry.service).bind(flow).bind(step).bind(one_line(reason, MAX_ERROR_BYTES));
    let paused = pause.bind(probe_every.as_ref().map(Duration::as_secs_f64)).fetch_all(&mut *tx).await?;
    report(tx, registry, paused, false).await
}

/// What ends a pause.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resumer {
    /// It does not end one that a person began.
    Probe,
    /// With the version of the case that they saw, if they saw one.
    Person(Option<u32>),
}

/// Ends a pause, and returns whether there was one.
pub(crate) async fn resume(
    tx: &mut PgConnection,
    registry: &Registry,
    (flow, step): Gate<'_>,
    by: Resumer,
) -> sqlx::Result<bool> {
    let resume = "
        UPDATE amends.pauses SET since = NULL, probe_at = NULL
        WHERE service = $1 AND flow = $2 AND step = $3 AND since IS NOT NULL AND ($4 OR probe_at IS NOT NULL)
          AND version = coalesce($5, version)";
    let resume = sqlx::query(resume).bind(&registry.service).bind(flow).bind(step).bind(by != Resumer::Probe);
    let seen = if let Resumer::Person(seen) = by { seen } else { None };
    let was_paused = resume.bind(seen.map(i64::from)).execute(&mut *tx).await?.rows_affected() > 0;
    let closed = CaseClosed { case: case(registry, (flow, step)), resolution: Resolution::Resolved };
    cases::report(tx, registry, Vec::from_iter(was_paused.then_some(CaseReport::Closed(closed)))).await?;
    Ok(was_paused)
}

pub(crate) async fn is_paused(
    tx: &mut PgConnection,
    registry: &Registry,
    (flow, step): Gate<'_>,
) -> sqlx::Result<bool> {
    let check = "SELECT EXISTS (SELECT FROM amends.pauses WHERE service = $1 AND flow = $2 AND step = $3 AND since IS NOT NULL)";
    sqlx::query_scalar(check).bind(&registry.service).bind(flow).bind(step).fetch_one(tx).await
}

/// The paused steps whose turn it is for a probe. Of several instances, one gets each turn.
pub(crate) async fn claim_probes(tx: &mut PgConnection, registry: &Registry) -> sqlx::Result<Vec<(String, String)>> {
    let claim = "
        UPDATE amends.pauses SET probe_at = now() + probe_every WHERE (service, flow, step) IN (
            SELECT service, flow, step FROM amends.pauses WHERE service = $1 AND probe_at <= now() FOR UPDATE SKIP LOCKED
        )
        RETURNING flow, step";
    sqlx::query_as(claim).bind(&registry.service).fetch_all(tx).await
}

/// Brings the next probe forward, after one that showed nothing.
pub(crate) async fn probe_again(
    tx: &mut PgConnection,
    registry: &Registry,
    (flow, step): Gate<'_>,
) -> sqlx::Result<()> {
    let hurry = "UPDATE amends.pauses SET probe_at = now() WHERE service = $1 AND flow = $2 AND step = $3 AND probe_at IS NOT NULL";
    sqlx::query(hurry).bind(&registry.service).bind(flow).bind(step).execute(tx).await.map(drop)
}

/// Reports the case of every pause again.
pub(crate) async fn announce(tx: &mut PgConnection, registry: &Registry) -> sqlx::Result<()> {
    let list = "SELECT flow, step, version, since, probe_at IS NULL, reason FROM amends.pauses WHERE service = $1 AND since IS NOT NULL";
    let paused = sqlx::query_as(list).bind(&registry.service).fetch_all(&mut *tx).await?;
    report(tx, registry, paused, true).await
}

async fn report(tx: &mut PgConnection, registry: &Registry, paused: Vec<Row>, again: bool) -> sqlx::Result<()> {
    let opened = |(flow, step, version, at, by_hand, error): Row| {
        let (case, service) = (case(registry, (&flow, &step)), registry.service.clone());
        let (version, subject) = (version.try_into().unwrap_or(u32::MAX), Subject::Paused { flow, step, by_hand });
        CaseReport::Opened(CaseOpened { case, version, service, at, attempts: 0, error, subject, again })
    };
    cases::report(tx, registry, paused.into_iter().map(opened).collect()).await
}

fn case(registry: &Registry, (flow, step): Gate<'_>) -> uuid::Uuid {
    derived_id::<str>(&["pause", &registry.service, flow, step])
}

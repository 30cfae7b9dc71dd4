//! Following sagas: their merged views and their timelines.

use std::time::Duration;

use amends::prelude::*;
use amends_core::{
    Saga, StepState,
    rules::{self, Awaited, Status},
    wire::{CaseClosed, Resolution, SagaChanged},
};

use crate::{cases, flows, json};

pub(crate) const TIMELINES: &str = "timelines";

pub(crate) struct Follower;

pub(crate) fn timelines() -> Handler<Follower> {
    // A saga's news can come before its flow's declaration, which is on another topic.
    let patient = Limits::default().attempts(30).backoff(Duration::from_millis(100), Duration::from_secs(60));
    Handler::new(TIMELINES, Follower).on::<SagaChanged>().limits(patient)
}

/// Whom `saga` waits for, and whether all of those are paused steps. A saga does not know of a pause.
pub(crate) async fn awaited(
    tx: &mut PgConnection,
    flow: &amends_core::Flow,
    saga: &Saga,
) -> sqlx::Result<(Vec<Awaited>, bool)> {
    let (paused, mut awaited) = (cases::paused(tx, &saga.flow).await?, rules::awaited(flow, saga));
    let is_paused = |one: &Awaited| {
        let may_try = one.state.is_active() || one.state == StepState::Pending;
        may_try && flow.step(&one.step).is_some_and(|step| paused.iter().any(|name| name == step.name()))
    };
    let all_are_paused = !awaited.is_empty() && awaited.iter().all(is_paused);
    for one in awaited.iter_mut().filter(|one| is_paused(one)) {
        (one.waits_for, one.until) = (Some("its pause to end".to_owned()), None);
    }
    Ok((awaited, all_are_paused))
}

impl Handle<SagaChanged> for Follower {
    async fn handle(&self, tx: &mut PgConnection, news: SagaChanged, _: &Delivery<'_>) -> Result<(), Failure> {
        let SagaChanged { mut saga, entries, .. } = news;
        let flow = flows::of(tx, &saga).await?.ok_or("no service has declared this version of the saga's flow")?;
        saga.check(&flow).map_err(Failure::permanent)?;

        // The empty update locks a row that is there, so that either way it is ours until the commit.
        let meet = "
            INSERT INTO console.sagas AS s (id, flow, version, status, view, started_at) VALUES ($1, $2, $3, '', $4, $5)
            ON CONFLICT (id, flow) DO UPDATE SET status = s.status RETURNING view, overdue_case";
        let meet = sqlx::query_as(meet).bind(saga.id.as_str()).bind(&saga.flow).bind(i64::from(saga.version));
        let (known, overdue_case): (String, _) =
            meet.bind(json::write(&saga)?).bind(saga.started_at).fetch_one(&mut *tx).await?;
        saga.merge(&json::read(&known)?).map_err(Failure::permanent)?;

        let status = rules::status(&flow, &saga);
        let keep = "
            WITH history AS (
                INSERT INTO console.entries SELECT $1, $2, * FROM unnest($6::text[], $7::bigint[], $8::text[])
                ON CONFLICT DO NOTHING
            )
            UPDATE console.sagas
            SET status = $3, view = $4, deadline = $5, heard_at = now(), has_ended = $9,
                overdue_case = CASE WHEN NOT $9 THEN overdue_case END
            WHERE id = $1 AND flow = $2";
        sqlx::query(keep)
            .bind(saga.id.as_str())
            .bind(&saga.flow)
            .bind(status.to_string())
            .bind(json::write(&saga)?)
            .bind(rules::due(&flow, &saga).filter(|_| status != Status::InterventionRequired))
            .bind(entries.iter().map(|entry| &*entry.step).collect::<Vec<_>>())
            .bind(entries.iter().map(|entry| i64::from(entry.version)).collect::<Vec<_>>())
            .bind(entries.iter().map(json::write).collect::<sqlx::Result<Vec<_>>>()?)
            .bind(status.has_ended())
            .execute(&mut *tx)
            .await?;
        if let Some(case) = overdue_case
            && status.has_ended()
        {
            cases::close(tx, &CaseClosed { case, resolution: Resolution::Resolved }).await?;
        }
        Ok(())
    }
}

//! Following sagas: their merged views, their timelines, and what the overview asks of them.

use std::time::Duration;

use amends::prelude::{Delivery, Failure, Handle};
use amends_core::{
    Flow, Phase, Saga, StepState, Timestamp, later,
    rules::{self, Awaited, Status},
    text::one_line,
    wire::{CaseClosed, Entry, Happening, Resolution, SagaChanged},
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{Projector, cases, flows, note_sender, tally, tombstones};
use crate::json;

/// How long after it was due an event counts as overdue.
const GRACE: Duration = Duration::from_secs(60);

/// Whom `saga` waits for, and whether all of those are paused steps. A saga does not know of a pause.
pub(crate) async fn awaited(tx: &mut PgConnection, flow: &Flow, saga: &Saga) -> sqlx::Result<(Vec<Awaited>, bool)> {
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

impl Handle<SagaChanged> for Projector {
    async fn handle(&self, tx: &mut PgConnection, news: SagaChanged, delivery: &Delivery<'_>) -> Result<(), Failure> {
        let SagaChanged { saga, mut entries, .. } = news;
        let flow = flows::of(tx, &saga).await?.ok_or("no service has declared this version of the saga's flow")?;
        saga.check(&flow).map_err(Failure::permanent)?;
        note_sender(tx, delivery, &format!("{}@{}", saga.flow, saga.version)).await?;
        let mut saga = saga.without_data();

        // The empty update locks a row that is there, so that either way it is ours until the commit.
        let meet = "
            INSERT INTO console.sagas AS s (id, flow, version, status, view, started_at) VALUES ($1, $2, $3, '', '', $4)
            ON CONFLICT (id, flow) DO UPDATE SET status = s.status
            RETURNING nullif(view, ''), overdue_case, ended_at IS NOT NULL, now(), EXISTS (SELECT FROM console.erased WHERE mark = $5)";
        let meet = sqlx::query_as(meet).bind(saga.id.as_str()).bind(&saga.flow).bind(i64::from(saga.version));
        let met: (Option<String>, Option<Uuid>, bool, Timestamp, bool) =
            meet.bind(saga.started_at).bind(tombstones::mark(&saga)).fetch_one(&mut *tx).await?;
        let (known, overdue_case, had_ended, now, was_erased) = met;
        let known: Option<Saga> = known.as_deref().map(json::read).transpose()?;

        // That statement may have waited for an erasure, which only a later one sees.
        let tombstone = if was_erased || known.is_none() { tombstones::find(tx, &saga).await? } else { None };
        if let Some(tombstone) = &tombstone {
            saga = tombstone.merged_with(saga).map_err(Failure::permanent)?;
            entries = tombstone.later_entries(entries);
            match &known {
                Some(known) if known.started_at != saga.started_at => return Ok(()),
                None if !tombstone.is_reopened(&flow, &saga) => {
                    let forget = sqlx::query("DELETE FROM console.sagas WHERE id = $1 AND flow = $2");
                    forget.bind(saga.id.as_str()).bind(&saga.flow).execute(&mut *tx).await?;
                    if tombstone.has_a_view() {
                        tombstones::remember(tx, &saga).await?;
                    }
                    return Ok(());
                }
                _ => {}
            }
        }
        let is_new = known.is_none() && tombstone.is_none();
        match known {
            // The services forget a closed saga sooner than the console does, and its id is then free.
            Some(known) if had_ended && known.started_at < saga.started_at => {
                let forget = sqlx::query("DELETE FROM console.entries WHERE saga = $1 AND flow = $2");
                forget.bind(saga.id.as_str()).bind(&saga.flow).execute(&mut *tx).await?;
            }
            Some(known) => _ = saga.merge(&known).map_err(Failure::permanent)?,
            None => {}
        }

        let status = store(tx, &flow, &saga, now).await?;
        cases::cap_deadlines(tx, &flow, &saga).await?;
        let added = add_entries(tx, &saga, &entries).await?;
        let counted = added.into_iter().filter_map(|entry| Some((entry.at, counts_as(entry)?, "")));
        tally(tx, counted.chain(is_new.then_some((saga.started_at, "started", ""))).collect()).await?;
        if let Some(case) = overdue_case.filter(|_| status.has_ended()) {
            cases::close(tx, &CaseClosed { case, resolution: Resolution::Resolved }).await?;
        }
        Ok(())
    }
}

async fn store(tx: &mut PgConnection, flow: &Flow, saga: &Saga, now: Timestamp) -> sqlx::Result<Status> {
    let status = rules::status(flow, saga);
    let mut awaited = rules::awaited(flow, saga);
    // Nothing is due from a step that waits for a person, or for another saga.
    awaited.retain(|one| one.until.is_some() || one.waits_for.is_none());
    let steps = |test: &dyn Fn(&amends_core::StepRecord) -> Option<Timestamp>| -> (Vec<&str>, Vec<Timestamp>) {
        saga.steps.iter().filter_map(|(name, record)| Some((name.as_str(), test(record)?))).unzip()
    };
    let (undone, _) = steps(&|record| record.state.is_under_way_in(Phase::Compensation).then_some(record.since));
    let (unconfirmed, doubts) =
        steps(&|record| record.progress.doubt_since.filter(|_| record.state != StepState::Residual));
    let store = "
        UPDATE console.sagas
        SET status = CASE WHEN overdue_case IS NULL OR $4 THEN $3 ELSE 'intervention_required' END,
            overdue_case = CASE WHEN NOT $4 THEN overdue_case END, ended_at = CASE WHEN $4 THEN now() END, heard_at = now(),
            view = $5, deadline = $6, awaited = $7, expected_at = $8, undone = $9, undoing_since = $10, unconfirmed = $11,
            unconfirmed_since = $12, started_at = $13, version = $14, customer = $15
        WHERE id = $1 AND flow = $2";
    sqlx::query(store)
        .bind(saga.id.as_str())
        .bind(&saga.flow)
        .bind(status.to_string())
        .bind(status.has_ended())
        .bind(json::write(saga)?)
        .bind(rules::due(flow, saga).filter(|_| status != Status::InterventionRequired))
        .bind(
            awaited
                .iter()
                .filter_map(|one| Some(format!("{} {}", one.service, flow.step(&one.step)?.name())))
                .collect::<Vec<_>>(),
        )
        .bind(awaited.iter().map(|one| later(one.until.map_or(now, |until| until.max(now)), GRACE)).min())
        .bind(undone)
        .bind(rules::undoing_since(flow, saga))
        .bind(unconfirmed)
        .bind(doubts.into_iter().min())
        .bind(saga.started_at)
        .bind(i64::from(saga.version))
        .bind(saga.customer.as_deref().map(|id| one_line(id, 128)))
        .execute(tx)
        .await
        .map(|_| status)
}

/// Returns those that are new.
async fn add_entries<'a>(tx: &mut PgConnection, saga: &Saga, entries: &'a [Entry]) -> sqlx::Result<Vec<&'a Entry>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let add = "
        INSERT INTO console.entries SELECT $1, $2, * FROM unnest($3::text[], $4::bigint[], $5::text[], $6::text[])
        ON CONFLICT DO NOTHING RETURNING step, version";
    let added: Vec<(String, i64)> = sqlx::query_as(add)
        .bind(saga.id.as_str())
        .bind(&saga.flow)
        .bind(entries.iter().map(|entry| &*entry.step).collect::<Vec<_>>())
        .bind(entries.iter().map(|entry| i64::from(entry.version)).collect::<Vec<_>>())
        .bind(
            entries
                .iter()
                .map(|entry| entry.evidence.reference.as_deref().map(|name| one_line(name, 256)))
                .collect::<Vec<_>>(),
        )
        .bind(entries.iter().map(json::write).collect::<sqlx::Result<Vec<_>>>()?)
        .fetch_all(tx)
        .await?;
    Ok(entries.iter().filter(|entry| added.contains(&(entry.step.clone(), entry.version.into()))).collect())
}

fn counts_as(entry: &Entry) -> Option<&'static str> {
    match entry.happening {
        Happening::Effect => Some("effect"),
        Happening::Counteraction | Happening::Correction => Some("counteraction"),
        Happening::Intent if entry.state == StepState::Compensating => Some("undo"),
        _ => None,
    }
}

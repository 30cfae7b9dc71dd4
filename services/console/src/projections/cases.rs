//! The manual queue: what owners report of their cases.

mod facts;
mod opening;

use std::time::Duration;

use amends::{CaseReport, prelude::*};
use amends_core::{
    text::{MAX_ERROR_BYTES, one_line},
    wire::{
        CaseClosed, CaseOpened, CasePart, CommandAnswered, Resolution,
        console::{CaseState, Request},
    },
};

pub(super) use self::opening::cap_deadlines;
pub(crate) use self::opening::open;
use super::{Projector, begin_batch, stats::Stats};
use crate::{
    batch::{column, rounds},
    operations::audit,
};

/// Stores reports, whether they came through the dead-letter topic or are the console's own.
pub(super) async fn store_reports(
    tx: &mut PgConnection,
    reports: Vec<CaseReport>,
    respond_within: Duration,
) -> sqlx::Result<()> {
    let case_of = |report: &CaseReport| match report {
        CaseReport::Part(part) => part.case,
        CaseReport::Opened(opened) => opened.case,
        CaseReport::Answered(answer) => answer.case.unwrap_or(answer.command),
        CaseReport::Closed(closed) => closed.case,
    };
    // A round has one report of each case, so the order within it does not matter.
    for round in rounds(reports, case_of) {
        let (mut parts, mut opened, mut answers, mut closed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for report in round {
            match report {
                CaseReport::Part(report) => parts.push(report),
                CaseReport::Opened(report) => opened.push(report),
                CaseReport::Answered(report) => answers.push(report),
                CaseReport::Closed(report) => closed.push(report),
            }
        }
        add_parts(tx, &parts).await?;
        open(tx, opened, respond_within).await?;
        answer(tx, &answers).await?;
        close(tx, &closed).await?;
    }
    Ok(())
}

/// Closes those of the cases that are not closed yet.
pub(crate) async fn close(tx: &mut PgConnection, cases: &[CaseClosed]) -> sqlx::Result<()> {
    if cases.is_empty() {
        return Ok(());
    }
    // Asking by `closed_at` would let the planner walk an index of all open cases.
    let close = "
        UPDATE console.cases SET state = ($2::text[])[array_position($1, id)], closed_at = now()
        WHERE id = ANY ($1) AND state IN ('open', 'in_hand')";
    let states = column(cases, |closed| match closed.resolution {
        Resolution::Resolved => CaseState::Resolved.to_string(),
        Resolution::Replaced => CaseState::Replaced.to_string(),
        Resolution::Discarded => CaseState::Discarded.to_string(),
    });
    sqlx::query(close).bind(column(cases, |closed| closed.case)).bind(states).execute(tx).await.map(drop)
}

/// Stores answers, of which no two may be about one case.
///
/// The request that was accepted is the one that the case shows. A refusal puts the case back in the queue, and a
/// replay that may have been written after all makes every earlier view of its case a stale one.
pub(crate) async fn answer(tx: &mut PgConnection, answers: &[CommandAnswered]) -> sqlx::Result<()> {
    if answers.is_empty() {
        return Ok(());
    }
    let store = "
        WITH known AS (
            SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::text[]) a (case_id, request, refusal, detail), LATERAL (
                SELECT author, action, answered, coalesce(case_id::text, saga, step, '') AS target
                FROM console.requests WHERE id = a.request LIMIT 1
            ) r
        ), answered AS (
            UPDATE console.requests SET answered = true, refusal = $3[array_position($2, id)], replay_at = NULL WHERE id = ANY ($2)
        ), audited AS (
            INSERT INTO console.audit (author, action, target, detail)
            SELECT author, action || CASE WHEN strpos(refusal, $5) > 0 THEN ' (in doubt)' ELSE ' (refused)' END, target, detail
            FROM known WHERE NOT answered AND refusal IS NOT NULL
        )
        UPDATE console.cases c
        SET request = k.request, version = version + (kind = 'foreign' AND refusal IS NOT NULL)::int,
            state = CASE WHEN refusal IS NOT NULL AND closed_at IS NULL THEN 'open' ELSE state END
        FROM known k WHERE c.id = ANY ($1) AND c.id = k.case_id AND (refusal IS NULL OR c.request = k.request)";
    let refusals = |limit| column(answers, |answer| answer.refusal.as_deref().map(|text| one_line(text, limit)));
    let store = sqlx::query(store)
        .bind(column(answers, |answer| answer.case))
        .bind(column(answers, |answer| answer.command))
        .bind(refusals(MAX_ERROR_BYTES))
        .bind(refusals(audit::MAX_DETAIL_BYTES))
        .bind(Request::IN_DOUBT);
    store.execute(tx).await.map(drop)
}

/// The steps of `flow` that are paused.
pub(crate) async fn paused(tx: &mut PgConnection, flow: &str) -> sqlx::Result<Vec<String>> {
    let list = "SELECT paused FROM console.cases WHERE flow = $1 AND paused IS NOT NULL AND closed_at IS NULL";
    sqlx::query_scalar(list).bind(flow).fetch_all(tx).await
}

pub(super) async fn add_parts(tx: &mut PgConnection, parts: &[CasePart]) -> sqlx::Result<()> {
    if parts.is_empty() {
        return Ok(());
    }
    let insert = "INSERT INTO console.case_parts SELECT * FROM unnest($1::uuid[], $2::bigint[], $3::text[]) ON CONFLICT DO NOTHING";
    let insert = sqlx::query(insert)
        .bind(column(parts, |part| part.case))
        .bind(column(parts, |part| i64::from(part.index)))
        .bind(column(parts, |part| &*part.text));
    insert.execute(tx).await.map(drop)
}

macro_rules! handle_as_reports {
    ($($event:ty => $report:ident),*) => {$(
        impl HandleBatch<$event> for Projector {
            async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<($event, Delivery<'_>)>) -> Result<(), Failure> {
                let (mut stats, mut reports) = (Stats::default(), Vec::new());
                for (event, delivery) in batch {
                    stats.saw(&delivery, None);
                    reports.push(CaseReport::$report(event));
                }
                begin_batch(tx).await?;
                store_reports(tx, reports, self.0.config.respond_within).await?;
                Ok(stats.save(tx).await?)
            }
        }
    )*};
}

handle_as_reports!(CasePart => Part, CaseOpened => Opened, CommandAnswered => Answered, CaseClosed => Closed);

//! The manual queue: what owners report of their cases.

use amends::{CaseReport, prelude::*};
use amends_core::{
    text::{MAX_ERROR_BYTES, one_line},
    wire::{CaseClosed, CaseOpened, CasePart, CommandAnswered, Resolution, Subject, console::CaseState},
};

use crate::{json, requests};

pub(crate) struct Queue;

/// One handler takes all four types, so that a case's reports keep their order.
pub(crate) fn queue() -> Handler<Queue> {
    Handler::new("cases", Queue).on::<CasePart>().on::<CaseOpened>().on::<CommandAnswered>().on::<CaseClosed>()
}

/// Stores a report, whether it came through the dead-letter topic or is the console's own.
pub(crate) async fn record(tx: &mut PgConnection, report: CaseReport) -> sqlx::Result<()> {
    match report {
        CaseReport::Part(part) => add_part(tx, &part).await,
        CaseReport::Opened(opened) => open(tx, &opened).await,
        CaseReport::Answered(answer) => requests::note_answer(tx, &answer).await,
        CaseReport::Closed(closed) => close(tx, &closed).await,
    }
}

pub(crate) async fn open(tx: &mut PgConnection, opened: &CaseOpened) -> sqlx::Result<()> {
    let open = "
        INSERT INTO console.cases AS c (id, version, state, service, opened_at, attempts, error, subject, flow, saga, paused)
        VALUES ($1, $2, 'open', $3, $4, $5, $6, $7, $8, $9, $10)
        ON CONFLICT (id) DO UPDATE
        SET version = $2, state = 'open', opened_at = $4, closed_at = NULL, attempts = $5, error = $6, subject = $7
        WHERE c.version < $2";
    let (flow, saga, paused) = match (&opened.subject, opened.subject.saga().unzip()) {
        (Subject::Paused { flow, step, .. }, _) => (Some(&**flow), None, Some(step)),
        (_, (flow, saga)) => (flow, saga, None),
    };
    sqlx::query(open)
        .bind(opened.case)
        .bind(i64::from(opened.version))
        .bind(one_line(&opened.service, 128))
        .bind(opened.at)
        .bind(i64::from(opened.attempts))
        .bind(one_line(&opened.error, MAX_ERROR_BYTES))
        .bind(json::write(&opened.subject)?)
        .bind(flow)
        .bind(saga.map(|saga| saga.as_str()))
        .bind(paused)
        .execute(tx)
        .await
        .map(drop)
}

pub(crate) async fn close(tx: &mut PgConnection, closed: &CaseClosed) -> sqlx::Result<()> {
    let state = match closed.resolution {
        Resolution::Resolved => CaseState::Resolved,
        Resolution::Discarded => CaseState::Discarded,
    };
    let close = "UPDATE console.cases SET state = $2, closed_at = now() WHERE id = $1 AND closed_at IS NULL";
    sqlx::query(close).bind(closed.case).bind(state.to_string()).execute(tx).await.map(drop)
}

async fn add_part(tx: &mut PgConnection, part: &CasePart) -> sqlx::Result<()> {
    let add = sqlx::query("INSERT INTO console.case_parts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    add.bind(part.case).bind(i64::from(part.index)).bind(&part.text).execute(tx).await.map(drop)
}

/// The steps of `flow` that are paused.
pub(crate) async fn paused(tx: &mut PgConnection, flow: &str) -> sqlx::Result<Vec<String>> {
    let list = "SELECT paused FROM console.cases WHERE flow = $1 AND paused IS NOT NULL AND closed_at IS NULL";
    sqlx::query_scalar(list).bind(flow).fetch_all(tx).await
}

macro_rules! handle_as_reports {
    ($($event:ty => $report:ident),*) => {$(
        impl Handle<$event> for Queue {
            async fn handle(&self, tx: &mut PgConnection, event: $event, _: &Delivery<'_>) -> Result<(), Failure> {
                Ok(record(tx, CaseReport::$report(event)).await?)
            }
        }
    )*};
}

handle_as_reports!(CasePart => Part, CaseOpened => Opened, CommandAnswered => Answered, CaseClosed => Closed);

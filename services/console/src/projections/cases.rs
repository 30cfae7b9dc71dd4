//! The manual queue: what owners report of their cases, and what watched topics bring.

use std::time::Duration;

use amends::{CaseReport, HandleRecord, prelude::*};
use amends_core::{
    Cause, Flow, Phase, Saga, Timestamp, later, rules,
    text::{MAX_ERROR_BYTES, one_line},
    wire::{
        CaseClosed, CaseOpened, CasePart, CommandAnswered, ForeignRecord, Resolution, Subject,
        console::{CaseState, Request},
    },
};
use uuid::Uuid;

use super::{Projector, flows, note_sender, tally, tombstones};
use crate::{
    SERVICE, json,
    operations::{audit, words},
};

/// Stores a report, whether it came through the dead-letter topic or is the console's own.
pub(crate) async fn record(tx: &mut PgConnection, report: CaseReport, respond_within: Duration) -> sqlx::Result<()> {
    match report {
        CaseReport::Part(part) => add_part(tx, &part).await,
        CaseReport::Opened(opened) => open(tx, &opened, respond_within).await,
        CaseReport::Answered(answer) => note_answer(tx, &answer).await,
        CaseReport::Closed(closed) => close(tx, &closed).await,
    }
}

pub(crate) async fn open(tx: &mut PgConnection, opened: &CaseOpened, respond_within: Duration) -> sqlx::Result<()> {
    let open = "
        WITH before AS (SELECT FROM console.cases WHERE id = $1),
        opened AS (
            INSERT INTO console.cases AS c (id, version, state, kind, service, cause, opened_at, respond_by, attempts, error,
                                            subject, flow, saga, paused, copy_of, retry_until, words)
            VALUES ($1, $2, 'open', $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,
                    setweight(to_tsvector('simple', $16), 'A') || to_tsvector('simple', $17))
            ON CONFLICT (id) DO UPDATE
            SET version = $2, state = 'open', cause = $5, opened_at = $6, closed_at = NULL, respond_by = $7, is_escalated = false,
                attempts = $8, error = $9, subject = $10, retry_until = $15, words = excluded.words
            WHERE c.version < $2 OR ($18 AND (c.version > $2 OR c.state <> 'open')
                                     AND NOT EXISTS (SELECT FROM console.requests WHERE id = c.request AND NOT answered))
            RETURNING id
        )
        INSERT INTO console.alerts (case_id, is_escalation) SELECT id, false FROM opened RETURNING NOT EXISTS (TABLE before)";
    let redacted = tombstones::redacted_case(tx, opened).await?;
    let opened = redacted.as_ref().unwrap_or(opened);
    let CaseOpened { case, subject, at, .. } = opened;
    let (service, error, cause) =
        (one_line(&opened.service, 128), one_line(&opened.error, MAX_ERROR_BYTES), subject.cause(&opened.service));
    let facts = Facts::of(subject, &service, *at);
    let ids =
        [&*case.to_string(), &cause, &service, facts.saga.unwrap_or_default(), subject.customer().unwrap_or_default()]
            .join(" ");
    let is_first: Option<bool> = sqlx::query_scalar(open)
        .bind(case)
        .bind(i64::from(opened.version))
        .bind(facts.kind)
        .bind(&service)
        .bind(&cause)
        .bind(at)
        .bind(facts.respond_by.unwrap_or(later(*at, respond_within)))
        .bind(i64::from(opened.attempts))
        .bind(&error)
        .bind(json::write(subject)?)
        .bind(facts.flow.map(|flow| one_line(flow, 64)))
        .bind(facts.saga.map(|saga| one_line(saga, 256)))
        .bind(facts.paused.map(|step| one_line(step, 64)))
        .bind(subject.copy_of())
        .bind(facts.retry_until)
        .bind(one_line(&words(&ids), 2048))
        .bind(one_line(&words(&format!("{} {error}", facts.key.unwrap_or_default())), 4096))
        .bind(opened.again)
        .fetch_optional(&mut *tx)
        .await?;
    if let Subject::Step(stuck) = subject {
        let view = sqlx::query_scalar("SELECT view FROM console.sagas WHERE id = $1 AND flow = $2");
        let view: Option<String> = view.bind(stuck.saga.as_str()).bind(&stuck.flow).fetch_optional(&mut *tx).await?;
        if let Some(saga) = view.as_deref().map(json::read::<Saga>).transpose()?
            && let Some(flow) = flows::of(tx, &saga).await?
        {
            cap_deadlines(tx, &flow, &saga).await?;
        }
    }
    let source = one_line(&facts.source, 256);
    let counted =
        [(is_first.is_some(), "case", &*source), (is_first == Some(true) && facts.is_a_failed_undo, "failed undo", "")];
    tally(tx, counted.into_iter().filter(|(is_so, ..)| *is_so).map(|(_, what, source)| (*at, what, source)).collect())
        .await
}

/// No case of `saga` is due later than its services wait. Either the case or the saga's news can come first.
pub(super) async fn cap_deadlines(tx: &mut PgConnection, flow: &Flow, saga: &Saga) -> sqlx::Result<()> {
    let cap = "
        UPDATE console.cases SET respond_by = $5
        WHERE saga = $1 AND flow = $2 AND version = $4 AND closed_at IS NULL AND respond_by > $5
          AND CASE WHEN kind = 'step' THEN subject::json->>'step' END = $3";
    for (step, record) in &saga.steps {
        for (&phase, trouble) in &record.troubles {
            let Some(expiry) = rules::expiry(flow, saga, step, phase) else { continue };
            let cap = sqlx::query(cap).bind(saga.id.as_str()).bind(&saga.flow).bind(step);
            cap.bind(i64::from(trouble.version)).bind(expiry.at).execute(&mut *tx).await?;
        }
    }
    Ok(())
}

pub(crate) async fn close(tx: &mut PgConnection, closed: &CaseClosed) -> sqlx::Result<()> {
    let state = match closed.resolution {
        Resolution::Resolved => CaseState::Resolved,
        Resolution::Replaced => CaseState::Replaced,
        Resolution::Discarded => CaseState::Discarded,
    };
    let close = "UPDATE console.cases SET state = $2, closed_at = now() WHERE id = $1 AND closed_at IS NULL";
    sqlx::query(close).bind(closed.case).bind(state.to_string()).execute(tx).await.map(drop)
}

/// The request that was accepted is the one that the case shows. A refusal puts the case back in the queue, and a
/// replay that may have been written after all makes every earlier view of its case a stale one.
pub(crate) async fn note_answer(tx: &mut PgConnection, answer: &CommandAnswered) -> sqlx::Result<()> {
    let note = "
        WITH answered AS (UPDATE console.requests SET answered = true, refusal = $3, replay_at = NULL WHERE id = $2 RETURNING id),
        on_record AS (
            INSERT INTO console.audit (author, action, target, detail)
            SELECT author, action || CASE WHEN strpos($3, $5) > 0 THEN ' (in doubt)' ELSE ' (refused)' END,
                   coalesce(case_id::text, saga, step, ''), $4
            FROM console.requests WHERE id = $2 AND NOT answered AND $3 IS NOT NULL
        )
        UPDATE console.cases
        SET request = $2, version = version + (kind = 'foreign' AND $3 IS NOT NULL)::int,
            state = CASE WHEN $3 IS NOT NULL AND closed_at IS NULL THEN 'open' ELSE state END
        WHERE id = $1 AND EXISTS (TABLE answered) AND ($3 IS NULL OR request = $2)";
    let refusal = answer.refusal.as_deref().map(|refusal| one_line(refusal, MAX_ERROR_BYTES));
    let detail = answer.refusal.as_deref().map(|refusal| one_line(refusal, audit::MAX_DETAIL_BYTES));
    sqlx::query(note)
        .bind(answer.case)
        .bind(answer.command)
        .bind(refusal)
        .bind(detail)
        .bind(Request::IN_DOUBT)
        .execute(tx)
        .await
        .map(drop)
}

/// The steps of `flow` that are paused.
pub(crate) async fn paused(tx: &mut PgConnection, flow: &str) -> sqlx::Result<Vec<String>> {
    let list = "SELECT paused FROM console.cases WHERE flow = $1 AND paused IS NOT NULL AND closed_at IS NULL";
    sqlx::query_scalar(list).bind(flow).fetch_all(tx).await
}

async fn add_part(tx: &mut PgConnection, part: &CasePart) -> sqlx::Result<()> {
    let add = sqlx::query("INSERT INTO console.case_parts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    add.bind(part.case).bind(i64::from(part.index)).bind(&part.text).execute(tx).await.map(drop)
}

/// What the queue's queries need to know of a subject.
#[derive(Default)]
struct Facts<'a> {
    kind: &'static str,
    /// The step or handler that made the work.
    source: String,
    flow: Option<&'a str>,
    saga: Option<&'a str>,
    paused: Option<&'a str>,
    key: Option<&'a str>,
    respond_by: Option<Timestamp>,
    retry_until: Option<Timestamp>,
    is_a_failed_undo: bool,
}

impl<'a> Facts<'a> {
    fn of(subject: &'a Subject, service: &str, at: Timestamp) -> Self {
        let (flow, saga) = subject.saga().map(|(flow, saga)| (flow, saga.as_str())).unzip();
        let (facts, always) = (Self { flow, saga, ..Self::default() }, later(at, Duration::MAX));
        match subject {
            Subject::Step(stuck) => Self {
                kind: "step",
                source: format!("{} / {}", stuck.flow, stuck.declared_step()),
                key: Some(&stuck.key),
                respond_by: stuck.respond_by,
                retry_until: stuck.retry_until,
                is_a_failed_undo: stuck.phase == Phase::Compensation && stuck.cause != Cause::Approval,
                ..facts
            },
            Subject::Record(dead) => Self {
                kind: "record",
                source: format!("{service} / {}", dead.handler),
                // A saga's events are keyed by its id, and are erased with it.
                saga: dead.key.as_deref().filter(|_| dead.topic.ends_with(".saga-steps")),
                key: dead.key.as_deref(),
                retry_until: (!dead.is_behind_horizon).then_some(always),
                ..facts
            },
            Subject::Foreign(foreign) => {
                let retry_until = foreign.no_replay.is_none().then_some(always);
                Self {
                    kind: "foreign",
                    source: foreign.topic.clone(),
                    key: foreign.key.as_deref(),
                    retry_until,
                    ..facts
                }
            }
            Subject::Overdue { flow, .. } => {
                Self { kind: "overdue", source: format!("{flow} / its deadline"), ..facts }
            }
            Subject::Paused { flow, step, .. } => Self {
                kind: "paused",
                source: format!("{flow} / {step}"),
                flow: Some(flow),
                paused: Some(step),
                ..facts
            },
            Subject::Unsent { .. } => Self { kind: "unsent", source: format!("{service} / its relay"), ..facts },
        }
    }
}

impl HandleRecord for Projector {
    async fn handle(&self, tx: &mut PgConnection, delivery: &Delivery<'_>) -> Result<(), Failure> {
        let (case, at) = (Uuid::new_v4(), sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(&mut *tx).await?);
        for part in CasePart::all(case, delivery.record()) {
            add_part(tx, &part).await?;
        }
        // Its headers name topics as the broker does.
        let topic = self.0.kafka.on_broker(delivery.topic());
        let (foreign, error) =
            ForeignRecord::read((&topic, delivery.partition(), delivery.offset()), delivery.record());
        let service = foreign.consumer.clone().unwrap_or_else(|| SERVICE.to_owned());
        let opened = CaseOpened {
            case,
            version: 1,
            service,
            at,
            attempts: 0,
            error,
            subject: Subject::Foreign(foreign.into()),
            again: false,
        };
        Ok(open(tx, &opened, self.0.config.respond_within).await?)
    }
}

macro_rules! handle_as_reports {
    ($($event:ty => $report:ident),*) => {$(
        impl Handle<$event> for Projector {
            async fn handle(&self, tx: &mut PgConnection, event: $event, delivery: &Delivery<'_>) -> Result<(), Failure> {
                note_sender(tx, delivery, "").await?;
                Ok(record(tx, CaseReport::$report(event), self.0.config.respond_within).await?)
            }
        }
    )*};
}

handle_as_reports!(CasePart => Part, CaseOpened => Opened, CommandAnswered => Answered, CaseClosed => Closed);

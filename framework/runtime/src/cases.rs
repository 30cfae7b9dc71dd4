//! The owner's side of cases: reporting them, and what becomes of a dead record.

use amends_core::wire::{
    Action, CaseClosed, CaseOpened, CasePart, CommandAnswered, DeadRecord, Decision, Resolution, Subject, is_reserved,
};
use futures_util::future::BoxFuture;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    Outgoing,
    commands::Obeyed,
    events::{
        publish_all,
        queue::{self, Head, Received},
    },
    flow::mail::{self, Mail},
    registry::{self, Registry},
    tasks::{self, Task},
};

/// What a service has to say about one of its cases.
pub enum CaseReport {
    /// A piece of a dead record. The pieces come before the opening.
    Part(CasePart),
    /// The case is open, or open again.
    Opened(CaseOpened),
    /// A command was carried out or refused.
    Answered(CommandAnswered),
    /// The case is over.
    Closed(CaseClosed),
}

/// Stores a report in the transaction that gave rise to it. See [`Service::keep_cases`](crate::Service::keep_cases).
pub type CaseSink =
    Box<dyn for<'a> Fn(&'a mut PgConnection, CaseReport) -> BoxFuture<'a, sqlx::Result<()>> + Send + Sync>;

pub(crate) async fn report(tx: &mut PgConnection, registry: &Registry, reports: Vec<CaseReport>) -> sqlx::Result<()> {
    let Some(sink) = &registry.case_sink else {
        let event = |report: &CaseReport| match report {
            CaseReport::Part(part) => Outgoing::own(part),
            CaseReport::Opened(opened) => Outgoing::own(opened),
            CaseReport::Answered(answer) => Outgoing::own(answer),
            CaseReport::Closed(closed) => Outgoing::own(closed),
        };
        return publish_all(tx, &registry.service, reports.iter().map(event).collect()).await;
    };
    for report in reports {
        sink(tx, report).await?;
    }
    Ok(())
}

/// The reports that open `case`, given as (id, version), for the first record of a task's lane.
pub(crate) fn opening(
    registry: &Registry,
    task: &Task,
    head: &Head,
    (case, version): (Uuid, u32),
    attempts: u32,
    error: &str,
    again: bool,
) -> Vec<CaseReport> {
    let Received { topic, partition, offset, record } = &head.received;
    let dead = DeadRecord::of(registry::short_name(&task.worker), (topic, *partition, *offset), record);
    let subject =
        Subject::Record(DeadRecord { is_behind_horizon: head.is_behind_horizon, copy_of: head.copy_of, ..dead });
    let (service, at, error) = (registry.service.clone(), task.tried_at, error.to_owned());
    let opened = CaseOpened { case, version, service, at, attempts, error, subject, again };
    CasePart::all(case, record).into_iter().map(CaseReport::Part).chain([CaseReport::Opened(opened)]).collect()
}

/// Retries, edits or discards the dead record of `case`.
pub(crate) async fn obey(
    tx: &mut PgConnection,
    registry: &Registry,
    case: Uuid,
    action: Action,
    decision: &Decision,
) -> sqlx::Result<Obeyed> {
    let task =
        tasks::dead_records(tx, &registry.service, case, 1).await?.pop().filter(|task| task.case_id == Some(case));
    let head = queue::heads(tx, &Vec::from_iter(task.as_ref().map(|task| task.id))).await?.pop();
    let refusal = match (task.zip(head), action) {
        (None, _) => "the case is not waiting for a person: it is closed, or is being retried",
        (Some((task, _)), _) if decision.version != Some(task.case_version) => {
            "the case has changed since the operator saw it"
        }
        (Some((_, (_, head))), Action::Retry | Action::Edit) if head.is_behind_horizon => DeadRecord::BEHIND_HORIZON,
        (Some((task, _)), Action::Retry | Action::Edit) if registry.worker(&task.worker).is_none() => {
            "the service no longer has this handler or this version of the flow"
        }
        (Some((task, _)), Action::Retry) => return tasks::resume(tx, task.id).await.map(Ok),
        (Some((_, (_, head))), Action::Edit) if is_reserved(&head.received.topic) => DeadRecord::NO_EDIT,
        (Some((_, (lane, head))), Action::Edit) => {
            let Some(payload) = &decision.payload else { return Ok(Err("an edit needs a payload".to_owned())) };
            queue::replace(tx, (lane, head.place), payload.as_bytes(), case).await?;
            // The lane starts afresh, with the copy at its head.
            tasks::finish(tx, &[lane]).await?;
            let closed = CaseClosed { case, resolution: Resolution::Replaced };
            return report(tx, registry, vec![CaseReport::Closed(closed)]).await.map(Ok);
        }
        (Some((_, (lane, head))), Action::Discard) => {
            queue::remove(tx, &[(lane, head.place)]).await?;
            tasks::finish(tx, &[lane]).await?;
            let closed = CaseClosed { case, resolution: Resolution::Discarded };
            return report(tx, registry, vec![CaseReport::Closed(closed)]).await.map(Ok);
        }
        _ => "a dead record is retried, edited or discarded",
    };
    Ok(Err(refusal.to_owned()))
}

/// Reports the cases that the relay has opened again, since it takes no commands itself.
pub(crate) async fn announce_unsent(tx: &mut PgConnection, registry: &Registry) -> sqlx::Result<()> {
    let list = "
        SELECT case_id, event_id, topic, error, refused_at, source FROM amends.parked, amends.installation
        WHERE case_id IS NOT NULL FOR SHARE OF parked";
    let opened = |(case, event, mut topic, error, at, service): (_, _, String, _, _, _)| {
        // In a SQL_ASCII database, `left` would cut a character in two.
        topic.truncate(topic.floor_char_boundary(249));
        let subject = Subject::Unsent { event, topic };
        CaseReport::Opened(CaseOpened { case, version: 1, service, at, attempts: 1, error, subject, again: true })
    };
    let unsent = sqlx::query_as(list).fetch_all(&mut *tx).await?;
    report(tx, registry, unsent.into_iter().map(opened).collect()).await
}

/// Reports some dead records again, from the case `from` on, and leaves word to go on with the rest.
pub(crate) async fn announce(tx: &mut PgConnection, registry: &Registry, from: Uuid) -> sqlx::Result<()> {
    let dead = tasks::dead_records(tx, &registry.service, from, 10).await?;
    for task in &dead {
        let (case, error) =
            ((task.case_id.unwrap_or_default(), task.case_version), task.last_error.as_deref().unwrap_or_default());
        for (_, head) in queue::heads(tx, &[task.id]).await? {
            report(tx, registry, opening(registry, task, &head, case, task.attempts, error, true)).await?;
        }
    }
    let Some(next) = dead.last().and_then(|task| task.case_id?.as_u128().checked_add(1)) else { return Ok(()) };
    mail::post(tx, &registry.name(registry::COMMANDS), &Mail::AnnounceRecords { from: Uuid::from_u128(next) }).await
}

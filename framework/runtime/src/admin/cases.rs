//! The owner's side of dead letters: their cases, and what an operator can do with one.

use amends_core::wire::{
    Action, CaseClosed, CaseOpened, CasePart, DeadRecord, Decision, Resolution, Subject, is_reserved,
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::commands::Applied;
use crate::{
    api::{cases::CaseReport, message::InternalMessage},
    record::Received,
    registry::{self, Registry},
    saga::Output,
    store::{
        KeyQueueRow, outbox,
        queue::{self, QueuedRecord},
        tasks::{self, Task},
    },
};

/// The reports that open the case of `task`, whose first record is `head`.
pub(crate) fn opening(registry: &Registry, task: &Task, head: &QueuedRecord, again: bool) -> Vec<CaseReport> {
    let Received { topic, partition, offset, record } = &*head.received;
    let dead = DeadRecord::of(registry::short_name(&task.worker), (topic, *partition, *offset), record);
    let case = task.case_id.unwrap_or_default();
    let opened = CaseOpened {
        case,
        version: task.case_version,
        service: registry.service.clone(),
        at: task.tried_at,
        attempts: task.attempts,
        error: task.last_error.clone().unwrap_or_default(),
        subject: Subject::Record(DeadRecord {
            is_behind_horizon: head.is_behind_horizon,
            copy_of: head.copy_of,
            ..dead
        }),
        again,
    };
    CasePart::all(case, record).into_iter().map(CaseReport::Part).chain([CaseReport::Opened(opened)]).collect()
}

/// Retries, edits or discards the dead letter of `case`.
pub(super) async fn apply(
    tx: &mut PgConnection,
    registry: &Registry,
    case: Uuid,
    (action, decision): (Action, &Decision),
    output: &mut Output,
) -> sqlx::Result<Applied> {
    let refuse = |why: &str| Ok(Err(why.to_owned()));
    let task =
        tasks::dead_letters(tx, &registry.service, case, 1).await?.pop().filter(|task| task.case_id == Some(case));
    let head = if let Some(task) = &task { queue::head(tx, task.id).await? } else { None };
    let Some((task, head)) = task.zip(head) else {
        return refuse("the case is not waiting for a person: it is closed, or is being retried");
    };
    let mut row = KeyQueueRow::unchanged(&task, head.place);
    let resolution = match (action, &decision.payload) {
        _ if decision.version != Some(task.case_version) => {
            return refuse("the case has changed since the operator saw it");
        }
        (Action::Retry | Action::Edit, _) if head.is_behind_horizon => return refuse(DeadRecord::BEHIND_HORIZON),
        (Action::Retry | Action::Edit, _) if registry.worker(&task.worker).is_none() => {
            return refuse("the service no longer has this handler or this version of the flow");
        }
        // It has a fresh allowance, and keeps its case until it ends.
        (Action::Retry, _) => {
            (row.attempts, row.batch_size) = (0, 1);
            None
        }
        (Action::Edit, _) if is_reserved(&head.received.topic) => return refuse(DeadRecord::NO_EDIT),
        (Action::Edit, None) => return refuse("an edit needs a payload"),
        (Action::Edit, Some(payload)) => {
            queue::replace(tx, (task.id, head.place), payload.as_bytes(), case).await?;
            row.advance_to(head.place);
            Some(Resolution::Replaced)
        }
        (Action::Discard, _) => {
            row.advance_to(head.place + 1);
            Some(Resolution::Discarded)
        }
        _ => return refuse("a dead record is retried, edited or discarded"),
    };
    output.writes.key_queues.push(row);
    output.committed.add_work(&task.worker);
    output.reports.extend(resolution.map(|resolution| CaseReport::Closed(CaseClosed { case, resolution })));
    Ok(Ok(()))
}

/// Reports the cases that the relay has opened again, since it takes no commands itself.
pub(super) async fn republish_unsent(tx: &mut PgConnection, output: &mut Output) -> sqlx::Result<()> {
    for (case, event, mut topic, error, at, service) in outbox::unsent(tx).await? {
        // In a SQL_ASCII database, `left` would cut a character in two.
        topic.truncate(topic.floor_char_boundary(249));
        let subject = Subject::Unsent { event, topic };
        let opened = CaseOpened { case, version: 1, service, at, attempts: 1, error, subject, again: true };
        output.reports.push(CaseReport::Opened(opened));
    }
    Ok(())
}

/// Reports some dead letters again, from the case `from` on, and leaves a message to go on with the rest.
pub(super) async fn republish(
    tx: &mut PgConnection,
    registry: &Registry,
    from: Uuid,
    output: &mut Output,
) -> sqlx::Result<()> {
    let dead = tasks::dead_letters(tx, &registry.service, from, 10).await?;
    for task in &dead {
        if let Some(head) = queue::head(tx, task.id).await? {
            output.reports.extend(opening(registry, task, &head, true));
        }
    }
    if let Some(next) = dead.last().and_then(|task| task.case_id?.as_u128().checked_add(1)) {
        let rest = InternalMessage::AnnounceRecords { from: Uuid::from_u128(next) };
        output.writes.queued.push(rest.queued_for(&registry.name(registry::COMMANDS)));
    }
    Ok(())
}

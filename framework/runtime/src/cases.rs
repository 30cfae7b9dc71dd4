//! The owner's side of a case: reporting it, and carrying out an operator's command.

use amends_core::wire::{Action, CaseClosed, CaseOpened, CasePart, Command, CommandAnswered, Resolution, StuckStep};
use futures_util::future::BoxFuture;
use sqlx::PgConnection;

use crate::{
    Failure, Outgoing,
    events::{publish_all, queue},
    flow,
    registry::Registry,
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
pub type CaseSink = for<'a> fn(&'a mut PgConnection, CaseReport) -> BoxFuture<'a, sqlx::Result<()>>;

pub(crate) async fn report(tx: &mut PgConnection, registry: &Registry, reports: Vec<CaseReport>) -> sqlx::Result<()> {
    let Some(sink) = registry.case_sink else {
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

/// Carries `command` out or refuses it, and answers.
pub(crate) async fn obey(tx: &mut PgConnection, registry: &Registry, command: Command) -> Result<(), Failure> {
    let Command { id, case, version, action, .. } = command;
    let task = tasks::with_a_person(tx, case).await?.filter(|task| task.worker.starts_with(&registry.name("")));
    let refusal = match &task {
        None => Some("the case is not waiting for a person: it is closed, or is being retried"),
        Some(task) if task.case_version != version => Some("the case has changed since the operator saw it"),
        Some(task) if action == Action::Retry && registry.worker(&task.worker).is_none() => {
            Some("the service no longer has this handler or this version of the flow")
        }
        Some(task) if action == Action::Retry => retry(tx, registry, task).await?,
        Some(task) => discard(tx, task).await?,
    };
    tracing::info!(%case, ?action, refusal, "answering an operator's command");

    let answer = CommandAnswered { command: id, case, refusal: refusal.map(str::to_owned) };
    let mut reports = vec![CaseReport::Answered(answer)];
    if refusal.is_none() && action == Action::Discard {
        reports.push(CaseReport::Closed(CaseClosed { case, resolution: Resolution::Discarded }));
    }
    Ok(report(tx, registry, reports).await?)
}

async fn retry(tx: &mut PgConnection, registry: &Registry, task: &Task) -> Result<Option<&'static str>, Failure> {
    if task.saga.is_some()
        && let Some(refusal) = flow::resume(tx, registry, task).await?
    {
        return Ok(Some(refusal));
    }
    tasks::resume(tx, task.id).await?;
    Ok(None)
}

async fn discard(tx: &mut PgConnection, task: &Task) -> sqlx::Result<Option<&'static str>> {
    if task.saga.is_some() {
        return Ok(Some(StuckStep::NO_DISCARD));
    }
    let head: Vec<_> = queue::heads(tx, &[task.id]).await?.into_iter().map(|(lane, head)| (lane, head.place)).collect();
    queue::remove(tx, &head).await?;
    tasks::finish(tx, &[task.id]).await?;
    Ok(None)
}

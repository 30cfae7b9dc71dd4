//! Applying an operator's command, or refusing it.

use amends_core::wire::{Action, Command, CommandAnswered, Decision, Target};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    cases,
    pauses::{self, Resumer},
};
use crate::{
    api::{cases::CaseReport, message::InternalMessage, publish::own_event},
    error::{Error, Failure},
    registry::{self, Registry},
    saga::{Output, SagaBatch},
    store::{Transaction, flows, pauses::StepName, sagas::SagaKey},
};

/// Whether it was done, or why nothing has changed.
pub(super) type Applied = Result<(), String>;

/// Applies `command` or refuses it, and answers.
pub(super) async fn apply(
    tx: &mut Transaction<'_>,
    registry: &Registry,
    command: Command,
    output: &mut Output,
) -> Result<(), Failure> {
    let (Command { id, case, target, action, decision, .. }, mut sagas) = (command, None);
    let applied = match (&target, action) {
        (Target::Record, _) => {
            cases::apply(tx.connection().await?, registry, case.unwrap_or_default(), (action, &decision), output)
                .await?
        }
        (Target::Saga { flow, version, .. }, _) if registry.flow(flow, *version).is_none() => {
            Err(format!("`{}` has dropped version {version} of `{flow}`", registry.service))
        }
        (Target::Saga { flow, saga, step, .. }, _) => {
            let key = [SagaKey::new(flow, saga.as_str())];
            match sagas.insert(SagaBatch::lock(tx, registry, &key).await?).get(&key[0])? {
                Some(saga) => saga.apply_command(step.as_deref(), action, &decision),
                None => Err(format!("`{}` has not heard of saga `{saga}`, or has cleaned it up", registry.service)),
            }
        }
        (Target::Step { flow, step }, Action::Pause | Action::Resume) => {
            switch(tx.connection().await?, registry, (flow, step), (action, &decision), output).await?
        }
        (Target::Service, Action::Announce) => Ok(republish(tx.connection().await?, registry, output).await?),
        _ => Err(format!("`{action}` does not apply there")),
    };
    let refusal = applied.err();
    tracing::info!(command = %id, %action, refused = refusal.is_some(), "answering an operator's command");
    output.reports.push(CaseReport::Answered(CommandAnswered { command: id, case, refusal }));
    if let Some(sagas) = sagas {
        sagas.finish(tx, output).await?;
    }
    Ok(())
}

async fn switch(
    tx: &mut PgConnection,
    registry: &Registry,
    name: StepName<'_>,
    (action, decision): (Action, &Decision),
    output: &mut Output,
) -> Result<Applied, Error> {
    let stored = flows::all(tx, &registry.service).await?;
    let mut steps = stored.iter().filter(|(flow, _)| flow.name == name.0).flat_map(|(flow, _)| &flow.steps);
    if !steps.any(|step| step.name == name.1 && step.owner == registry.service) {
        return Ok(Err(format!("`{}` has no such step", registry.service)));
    }
    if action == Action::Resume {
        let was_paused = pauses::resume(tx, registry, name, Resumer::Person(decision.version), output).await?;
        return Ok(was_paused
            .then_some(())
            .ok_or_else(|| "the step is not paused, or not as the operator saw it".to_owned()));
    }
    let (author, why) = (decision.author.as_deref().unwrap_or("an operator"), decision.reason.as_deref());
    let reason = format!("paused by {author}: {}", why.unwrap_or("no reason was given"));
    Ok(Ok(pauses::pause(tx, registry, name, (None, &reason), output).await?))
}

/// Publishes all that is open again. The long lists go a page at a time.
async fn republish(tx: &mut PgConnection, registry: &Registry, output: &mut Output) -> Result<(), Error> {
    for (declaration, open_saga) in flows::all(tx, &registry.service).await? {
        output.writes.events.push(own_event(&registry.service, &declaration).into_row());
        if open_saga.is_some() {
            let (flow, version) = (declaration.name, declaration.version);
            let worker = registry.message_worker(&flow, version);
            output
                .writes
                .queued
                .push(InternalMessage::AnnounceSagas { flow, version, after: String::new() }.queued_for(&worker));
        }
    }
    pauses::republish(tx, registry, output).await?;
    cases::republish_unsent(tx, output).await?;
    let dead_letters = InternalMessage::AnnounceRecords { from: Uuid::nil() };
    output.writes.queued.push(dead_letters.queued_for(&registry.name(registry::COMMANDS)));
    Ok(())
}

//! Carrying out an operator's command, or refusing it.

use amends_core::wire::{Action, Command, CommandAnswered, Decision, Target};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    CaseReport, Failure, Outgoing, cases,
    events::publish_all,
    flow::{
        Book, Counted,
        mail::{self, Mail},
        pauses::{self, Gate, Resumer},
        versions,
    },
    registry::{self, Registry},
};

/// Whether it was done, or why nothing has changed.
pub(crate) type Obeyed = Result<(), String>;

/// Carries `command` out or refuses it, and answers.
pub(crate) async fn obey(
    tx: &mut PgConnection,
    registry: &Registry,
    command: Command,
) -> Result<Vec<Counted>, Failure> {
    let Command { id, case, target, action, decision, .. } = command;
    let mut book = Book::open(tx, registry, Vec::new()).await?;
    let obeyed = match (&target, action) {
        (Target::Record, _) => cases::obey(tx, registry, case.unwrap_or_default(), action, &decision).await?,
        (Target::Saga { flow, version, .. }, _) if registry.flow(flow, *version).is_none() => {
            Err(format!("`{}` has dropped version {version} of `{flow}`", registry.service))
        }
        (Target::Saga { flow, saga, step, .. }, _) => {
            book = Book::open(tx, registry, vec![(flow, saga.as_str())]).await?;
            match book.page(flow, saga.as_str()) {
                Some(page) => page.obey(step.as_deref(), action, &decision),
                None => Err(format!("`{}` has not heard of saga `{saga}`, or has cleaned it up", registry.service)),
            }
        }
        (Target::Step { flow, step }, Action::Pause | Action::Resume) => {
            switch(tx, registry, (flow, step), action, &decision).await?
        }
        (Target::Service, Action::Announce) => Ok(announce(tx, registry).await?),
        _ => Err(format!("`{action}` does not apply there")),
    };
    let refusal = obeyed.err();
    tracing::info!(command = %id, %action, refused = refusal.is_some(), "answering an operator's command");
    cases::report(tx, registry, vec![CaseReport::Answered(CommandAnswered { command: id, case, refusal })]).await?;
    Ok(book.close(tx).await?.counted)
}

async fn switch(
    tx: &mut PgConnection,
    registry: &Registry,
    gate: Gate<'_>,
    action: Action,
    decision: &Decision,
) -> sqlx::Result<Obeyed> {
    let stored = versions::stored(tx, registry).await?;
    let mut steps = stored.iter().filter(|(flow, _)| flow.name == gate.0).flat_map(|(flow, _)| &flow.steps);
    if !steps.any(|step| step.name == gate.1 && step.owner == registry.service) {
        return Ok(Err(format!("`{}` has no such step", registry.service)));
    }
    if action == Action::Resume {
        let was_paused = pauses::resume(tx, registry, gate, Resumer::Person(decision.version)).await?;
        return Ok(was_paused
            .then_some(())
            .ok_or_else(|| "the step is not paused, or not as the operator saw it".to_owned()));
    }
    let (author, why) = (decision.author.as_deref().unwrap_or("an operator"), decision.reason.as_deref());
    let reason = format!("paused by {author}: {}", why.unwrap_or("no reason was given"));
    pauses::pause(tx, registry, gate, None, &reason).await.map(Ok)
}

/// Tells again of all that is open. The long lists go a page at a time.
async fn announce(tx: &mut PgConnection, registry: &Registry) -> sqlx::Result<()> {
    for (declaration, open_saga) in versions::stored(tx, registry).await? {
        publish_all(tx, &registry.service, vec![Outgoing::own(&declaration)]).await?;
        if open_saga.is_some() {
            let (flow, version) = (declaration.name, declaration.version);
            let worker = registry.news_worker(&flow, version);
            mail::post(tx, &worker, &Mail::AnnounceSagas { flow, version, after: String::new() }).await?;
        }
    }
    pauses::announce(tx, registry).await?;
    cases::announce_unsent(tx, registry).await?;
    mail::post(tx, &registry.name(registry::COMMANDS), &Mail::AnnounceRecords { from: Uuid::nil() }).await
}

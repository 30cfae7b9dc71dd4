//! The handler of the framework's own queued records. What is wrong with one makes a case, as for any handler.

use amends_core::{
    Link, Phase,
    rules::Outcome,
    wire::{Command, SagaChanged},
};

use super::{cases, commands};
use crate::{
    api::{
        delivery::Delivery,
        event::Event,
        message::{AsyncOutcome, InternalMessage},
    },
    error::Failure,
    registry::Registry,
    saga::{Output, SagaBatch, SagaFault, SagaUpdate},
    store::{
        Transaction,
        sagas::{self, SagaKey},
    },
};

/// How many sagas are republished in one transaction.
const PAGE: i64 = 50;

pub(crate) async fn handle(
    tx: &mut Transaction<'_>,
    registry: &Registry,
    delivery: &Delivery<'_>,
    output: &mut Output,
) -> Result<(), Failure> {
    // Only the service itself queues an internal message, and no record from Kafka is routed here under that type.
    let sagas = match str::from_utf8(delivery.kind().unwrap_or_default()) {
        Ok(Command::TYPE) => return commands::apply(tx, registry, delivery.data()?, output).await,
        Ok(SagaChanged::TYPE) => merge(tx, registry, SagaUpdate::new(delivery.data()?, delivery.record())).await?,
        Ok(InternalMessage::TYPE) => apply(tx, registry, delivery.data()?, output).await?,
        _ => return Err(Failure::permanent("it is none of the framework's messages")),
    };
    Ok(sagas.finish(tx, output).await?)
}

async fn merge<'a>(
    tx: &mut Transaction<'_>,
    registry: &'a Registry,
    update: SagaUpdate,
) -> Result<SagaBatch<'a>, Failure> {
    let saga = &update.saga;
    let flow = registry.flow(&saga.flow, saga.version).ok_or("this instance lacks that version of the flow")?;
    saga.check(flow).map_err(Failure::permanent)?;
    let mut sagas = SagaBatch::lock(tx, registry, std::slice::from_ref(&update.key)).await?;
    match sagas.merge(&update) {
        Ok(_) => Ok(sagas),
        Err(contradiction @ SagaFault::Contradiction(_)) => Err(Failure::permanent(contradiction)),
        // A step that a restore lost may catch up, as the older updates are read again.
        Err(fault) => Err(Failure::new(fault)),
    }
}

async fn apply<'a>(
    tx: &mut Transaction<'_>,
    registry: &'a Registry,
    message: InternalMessage,
    output: &mut Output,
) -> Result<SagaBatch<'a>, Failure> {
    let keys = match &message {
        InternalMessage::Answer { key, .. } => vec![SagaKey::new(&key.flow, key.saga.as_str())],
        InternalMessage::Release { flow, saga, .. } => vec![SagaKey::new(flow, saga.as_str())],
        InternalMessage::AnnounceSagas { flow, version, after } => {
            let ids = sagas::open_ids(tx.connection().await?, &registry.service, (flow, *version), after, PAGE).await?;
            ids.iter().map(|id| SagaKey::new(flow, id)).collect()
        }
        InternalMessage::AnnounceRecords { .. } => Vec::new(),
    };
    let mut sagas = SagaBatch::lock(tx, registry, &keys).await?;
    match message {
        InternalMessage::Answer { key, outcome } => {
            let gone = || Failure::permanent(format!("the saga of the answer for {key} has been cleaned up"));
            let saga = sagas.get(&keys[0])?.ok_or_else(gone)?;
            let outcome = match outcome {
                AsyncOutcome::Succeeded { output, evidence } => {
                    if let (Phase::Forward, Some(code)) = (key.phase, registry.code(saga.flow, &key.step)) {
                        (code.check_output)(&output)?;
                    }
                    Outcome::Succeeded { output, evidence }
                }
                AsyncOutcome::Rejected { reason, rejection } => Outcome::Rejected { reason, rejection },
                AsyncOutcome::Obstructed(obstacle) => Outcome::Obstructed(obstacle),
            };
            saga.conclude((&key.step, key.phase), outcome, None);
        }
        InternalMessage::Release { by, .. } => {
            if let Some(locked) = sagas.get(&keys[0])? {
                locked.saga.link(Link::ReleasedBy(by))?;
                locked.announce();
            }
        }
        InternalMessage::AnnounceSagas { flow, version, .. } => {
            sagas.iter_mut().for_each(|(_, saga)| saga.republish(true));
            if let Some(last) = keys.last() {
                let worker = registry.message_worker(&flow, version);
                let rest = InternalMessage::AnnounceSagas { flow, version, after: last.id.clone() };
                output.writes.queued.push(rest.queued_for(&worker));
            }
        }
        InternalMessage::AnnounceRecords { from } => {
            cases::republish(tx.connection().await?, registry, from, output).await?
        }
    }
    Ok(sagas)
}

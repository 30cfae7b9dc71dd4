//! The sagas of one transaction.

use std::collections::BTreeMap;

use amends_core::{
    Saga, SagaError, Timestamp, rules,
    wire::{Record, SagaChanged},
};

use super::{Output, locked::LockedSaga};
use crate::{
    api::message::InternalMessage,
    error::Error,
    registry::Registry,
    store::{
        Locked, SagaLock, Transaction, Wanted,
        sagas::{self, SagaKey},
        tasks,
    },
    trace,
};

pub(crate) struct SagaBatch<'a> {
    registry: &'a Registry,
    now: Timestamp,
    sagas: BTreeMap<SagaKey, Slot<'a>>,
}

enum Slot<'a> {
    Locked(Box<LockedSaga<'a>>),
    /// With the start of the newest saga of its flow that has been cleaned up.
    Unknown(Option<Timestamp>),
    Unusable(SagaFault),
}

/// Another service's view of a saga.
pub(crate) struct SagaUpdate {
    pub(crate) key: SagaKey,
    pub(crate) saga: Saga,
    is_republished: bool,
    traceparent: String,
}

/// Why one saga cannot be worked on. The others of its batch can.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum SagaFault {
    #[error("another transaction has the saga")]
    Busy,
    #[error("the saga's stored view cannot be read: {0}")]
    Unreadable(String),
    #[error("saga `{id}` is under version {version} of its flow, which this instance lacks")]
    LacksVersion { id: String, version: u32 },
    #[error("others know more of step `{0}` than its owner does: was its database restored?")]
    Forgotten(String),
    #[error(transparent)]
    Contradiction(#[from] SagaError),
}

impl SagaUpdate {
    pub(crate) fn new(event: SagaChanged, record: &Record) -> Self {
        let traceparent = record.envelope().traceparent().map_or_else(trace::of_a_new_trace, str::to_owned);
        Self { key: SagaKey::of(&event.saga), saga: event.saga, is_republished: event.again, traceparent }
    }
}

impl<'a> SagaBatch<'a> {
    /// The sagas that were `wanted`, as they were found.
    pub(crate) fn new(registry: &'a Registry, wanted: &Wanted<'_>, locked: &mut Locked) -> Self {
        let now = locked.now;
        let slot = |lock| match lock {
            SagaLock::Stored(stored, receipts) => {
                let saga = stored.decode().map_err(|error| SagaFault::Unreadable(error.to_string()))?;
                Ok(Slot::Locked(
                    LockedSaga::stored(registry, flow_of(registry, &saga)?, saga, stored, receipts, now).into(),
                ))
            }
            SagaLock::New(horizon) => Ok(Slot::Unknown(horizon)),
            SagaLock::Busy => Err(SagaFault::Busy),
        };
        let slots = locked.sagas.drain(..).map(|lock| slot(lock).unwrap_or_else(Slot::Unusable));
        Self { registry, now, sagas: wanted.sagas.keys().map(|&key| key.clone()).zip(slots).collect() }
    }

    /// Locks `sagas`, and waits for any that another transaction has.
    pub(crate) async fn lock(
        tx: &mut Transaction<'_>,
        registry: &'a Registry,
        sagas: &[SagaKey],
    ) -> sqlx::Result<Self> {
        let wanted = Wanted { sagas: sagas.iter().map(|key| (key, false)).collect(), waits: true, ..Wanted::default() };
        Ok(Self::new(registry, &wanted, &mut tx.lock(&wanted).await?))
    }

    /// There is none if the service does not know it.
    pub(crate) fn get(&mut self, key: &SagaKey) -> Result<Option<&mut LockedSaga<'a>>, SagaFault> {
        match self.sagas.get_mut(key) {
            Some(Slot::Locked(saga)) => Ok(Some(saga)),
            Some(Slot::Unusable(fault)) => Err(fault.clone()),
            Some(Slot::Unknown(_)) | None => Ok(None),
        }
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (&SagaKey, &mut LockedSaga<'a>)> {
        self.sagas
            .iter_mut()
            .filter_map(|(key, slot)| if let Slot::Locked(saga) = slot { Some((key, &mut **saga)) } else { None })
    }

    /// Takes in an update of a saga that was wanted. It returns whether that has changed the view. One that fails has not.
    pub(crate) fn merge(
        &mut self,
        SagaUpdate { key, saga, is_republished, traceparent }: &SagaUpdate,
    ) -> Result<bool, SagaFault> {
        let (registry, flow) = (self.registry, flow_of(self.registry, saga)?);
        let slot = self.sagas.get_mut(key).expect("an update's saga is locked with it");
        let own = match &*slot {
            Slot::Locked(locked) => Some(&locked.saga),
            Slot::Unknown(horizon) if Some(saga.started_at) > *horizon => None,
            Slot::Unknown(_) => return Err(SagaError::BehindHorizon(saga.id.clone()).into()),
            Slot::Unusable(fault) => return Err(fault.clone()),
        };
        if let Some(step) = saga.forgotten_by(flow, &registry.service, own) {
            return Err(SagaFault::Forgotten(step.to_owned()));
        }
        let Slot::Locked(locked) = slot else {
            *slot = Slot::Locked(LockedSaga::new(registry, flow, saga.clone(), traceparent.clone(), self.now).into());
            return Ok(true);
        };
        let has_changed = locked.merge(saga)?;
        // A service for which it is open republishes it unasked. But it may end first, and its history with it.
        let has_history = locked.saga.owned_by(flow, &registry.service).next().is_some();
        if *is_republished && (has_history || rules::status(flow, &locked.saga).has_ended()) {
            locked.republish(false);
        }
        Ok(has_changed)
    }

    /// Makes every move that is open to the service, and adds views, ledger, tasks, events and cases to `output`.
    pub(crate) async fn finish(mut self, tx: &mut Transaction<'_>, output: &mut Output) -> Result<(), Error> {
        let registry = self.registry;
        let held_up: Vec<_> = self.iter_mut().flat_map(|(_, saga)| saga.advance().to_vec()).collect();
        if !held_up.is_empty() {
            let idle = tasks::lock_idle(tx.connection().await?, &held_up).await?;
            self.iter_mut().for_each(|(_, saga)| saga.interrupt(&idle));
        }
        for (key, locked) in self.iter_mut() {
            let history = match locked.is_republished() {
                true => sagas::history(tx.connection().await?, &registry.service, &locked.saga).await?,
                false => Vec::new(),
            };
            for id in locked.write(key, history, output) {
                if let Some(waiting) =
                    sagas::read(tx.connection().await?, &registry.service, &key.flow, id.as_str()).await?
                {
                    let worker = registry.message_worker(&waiting.flow, waiting.version);
                    let release = InternalMessage::Release { flow: waiting.flow, saga: id, by: locked.saga.id.clone() };
                    output.writes.queued.push(release.queued_for(&worker));
                }
            }
        }
        Ok(())
    }
}

fn flow_of(registry: &Registry, saga: &Saga) -> Result<&'static amends_core::Flow, SagaFault> {
    let lacking = || SagaFault::LacksVersion { id: saga.id.to_string(), version: saga.version };
    registry.flow(&saga.flow, saga.version).ok_or_else(lacking)
}

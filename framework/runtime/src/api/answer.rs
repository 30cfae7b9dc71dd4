use std::fmt::Display;

use amends_core::{Evidence, Json, Key, Phase, rules::Obstacle};
use sqlx::PgConnection;

use super::{
    flow::{Step, checked},
    message::{AsyncOutcome, InternalMessage, message_worker},
};
use crate::{
    error::Error,
    store::{Writes, sagas},
};

/// The end of work that was [`accepted`](crate::accepted), or the reply to what a step [`ask`](crate::ask)ed.
///
/// Record it on the database of the step's owner, from a webhook or a request handler that has checked who is
/// speaking. It may come before the call's own reply, or twice. One that comes after the work has
/// ended is kept as evidence, and opens a case if it contradicts the record.
#[derive(Debug, Clone)]
#[must_use = "nothing happens until `record` is awaited"]
pub struct Answer {
    key: Key,
    outcome: AsyncOutcome,
    /// Whether the key's version is a guess, for the ledger to put right.
    is_any_version: bool,
}

impl Answer {
    /// The outcome of the step that has `key`.
    pub fn of<S: Step>(key: Key, outcome: Result<S::Output, S::Rejection>) -> Result<Self, Error> {
        let flow = checked::<S::Flow>()?;
        if (&*key.flow, key.phase) != (flow.name(), Phase::Forward)
            || flow.step(&key.step).is_none_or(|step| step.name() != S::NAME)
        {
            return Err(Error::NoSuchKey(key.to_string()));
        }
        let outcome = match outcome {
            Ok(output) => AsyncOutcome::Succeeded { output: Json::of(&output)?, evidence: Evidence::default() },
            Err(rejection) => {
                AsyncOutcome::Rejected { reason: format!("{rejection:?}"), rejection: Json::of(&rejection)? }
            }
        };
        Ok(Self { key, outcome, is_any_version: false })
    }

    /// The outcome of step `S` in the saga `id`, whichever version of the flow that is under.
    pub fn to<S: Step>(id: impl Display, outcome: Result<S::Output, S::Rejection>) -> Result<Self, Error> {
        let flow = checked::<S::Flow>()?;
        let key = format!("{}:{id}:{}:v{}", flow.name(), S::NAME, flow.version());
        let key = key.parse().map_err(|_| Error::NoSuchSaga(id.to_string()))?;
        Ok(Self { is_any_version: true, ..Self::of::<S>(key, outcome)? })
    }

    /// After [`to`](Self::to), says which [item](crate::Context::item) of the step's list it is for.
    pub fn item(mut self, item: usize) -> Self {
        self.key.step = format!("{}.{}", self.key.step, item.saturating_add(1));
        self
    }

    /// The outcome of the compensation or the confirmation that has `key`.
    pub fn of_undo(key: Key, outcome: Result<(), Obstacle>) -> Result<Self, Error> {
        if key.phase == Phase::Forward {
            return Err(Error::NoSuchKey(key.to_string()));
        }
        let done = |()| AsyncOutcome::Succeeded { output: Json::null(), evidence: Evidence::default() };
        Ok(Self { key, outcome: outcome.map_or_else(AsyncOutcome::Obstructed, done), is_any_version: false })
    }

    /// As [`Context::reference`](crate::Context::reference).
    pub fn reference(mut self, reference: impl Display) -> Self {
        if let AsyncOutcome::Succeeded { evidence, .. } = &mut self.outcome {
            evidence.reference = Some(reference.to_string());
        }
        self
    }

    /// As [`Context::note`](crate::Context::note).
    pub fn note(mut self, note: impl Display) -> Self {
        if let AsyncOutcome::Succeeded { evidence, .. } = &mut self.outcome {
            evidence.note = Some(note.to_string());
        }
        self
    }

    /// Hands the answer to the step's service, if `tx` commits. It fails with [`Error::NoSuchKey`]
    /// unless work has begun under the key.
    pub async fn record(self, tx: &mut PgConnection) -> Result<(), Error> {
        let Self { key: asked, outcome, is_any_version } = self;
        let is_meant = |(_, key): &(String, Key)| *key == asked || (is_any_version && key.phase == Phase::Forward);
        let begun = sagas::begun(tx, &asked).await?.into_iter().find(is_meant);
        let (service, key) = begun.ok_or_else(|| Error::NoSuchKey(asked.to_string()))?;
        let worker = message_worker(&service, &key.flow, key.version);
        let queued = vec![InternalMessage::Answer { key, outcome }.queued_for(&worker)];
        Ok(Writes { queued, ..Writes::default() }.run(tx, &service).await?)
    }
}

use std::fmt::Display;

use amends_core::{Evidence, Json, Key, Phase, rules::Obstacle};
use sqlx::PgConnection;

use super::{
    checked, ledger,
    mail::{self, Mail, Word},
};
use crate::{Error, Step};

/// The end of work that was [`accepted`](crate::accepted), or the reply to what a step [`ask`](crate::ask)ed.
///
/// Record it on the database of the step's owner, from a webhook or a request handler that has checked who is
/// speaking. It may come before the call's own reply, or twice. One that comes after the work has
/// ended is kept as evidence, and opens a case if it contradicts the record.
#[derive(Debug, Clone)]
#[must_use = "nothing happens until `record` is awaited"]
pub struct Answer {
    key: Key,
    word: Word,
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
        let word = match outcome {
            Ok(output) => Word::Succeeded { output: Json::of(&output)?, evidence: Evidence::default() },
            Err(rejection) => Word::Rejected { reason: format!("{rejection:?}"), rejection: Json::of(&rejection)? },
        };
        Ok(Self { key, word })
    }

    /// The outcome of the compensation or the confirmation that has `key`.
    pub fn of_undo(key: Key, outcome: Result<(), Obstacle>) -> Result<Self, Error> {
        if key.phase == Phase::Forward {
            return Err(Error::NoSuchKey(key.to_string()));
        }
        let done = |()| Word::Succeeded { output: Json::null(), evidence: Evidence::default() };
        Ok(Self { key, word: outcome.map_or_else(Word::Obstructed, done) })
    }

    /// As [`Context::reference`](crate::Context::reference).
    pub fn reference(mut self, reference: impl Display) -> Self {
        if let Word::Succeeded { evidence, .. } = &mut self.word {
            evidence.reference = Some(reference.to_string());
        }
        self
    }

    /// As [`Context::note`](crate::Context::note).
    pub fn note(mut self, note: impl Display) -> Self {
        if let Word::Succeeded { evidence, .. } = &mut self.word {
            evidence.note = Some(note.to_string());
        }
        self
    }

    /// Hands the answer to the step's service, if `tx` commits. It fails with [`Error::NoSuchKey`]
    /// unless work has begun under the key.
    pub async fn record(self, tx: &mut PgConnection) -> Result<(), Error> {
        let Self { key, word } = self;
        let service = ledger::owner_of(tx, &key).await?.ok_or_else(|| Error::NoSuchKey(key.to_string()))?;
        let worker = crate::registry::news_worker(&service, &key.flow, key.version);
        Ok(mail::post(tx, &worker, &Mail::Answer { key, word }).await?)
    }
}

use std::{
    fmt::{self, Display},
    sync::{Mutex, MutexGuard, PoisonError},
};

use amends_core::{Evidence, MAX_SHARED_OUTPUT_BYTES};

use super::Brief;
use crate::{Failure, Flow, Reads, Step, error::decode};

/// What an attempt at step `S`, or at its undo, has to go on.
pub struct Context<S: Step> {
    input: <S::Flow as Flow>::Input,
    saga: amends_core::Saga,
    key: String,
    evidence: Mutex<Evidence>,
}

impl<S: Step> Context<S> {
    /// What the saga was started with.
    pub fn input(&self) -> &<S::Flow as Flow>::Input {
        &self.input
    }

    /// The saga's id.
    pub fn saga_id(&self) -> &str {
        self.saga.id.as_str()
    }

    /// The idempotency key, such as `trip:T-1043:hotel:v1`. It is the same on every attempt and
    /// after an operator's retry. An undo has its own, which ends in `:undo`.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Which attempt this is, from 1.
    pub fn attempt(&self) -> u32 {
        self.saga.steps.get(S::NAME).map_or(0, |record| record.attempts) + 1
    }

    /// The output of an earlier step that this one declares it `reads`. It fails for an output of
    /// more than 16 KiB, which stays with its owner.
    pub fn output<R: Step>(&self) -> Result<R::Output, Failure>
    where
        S: Reads<R>,
    {
        let what = format!("the output of `{}`", R::NAME);
        let too_large =
            || Failure::permanent(format!("{what} is over {MAX_SHARED_OUTPUT_BYTES} bytes, so it was not shared"));
        let output = self.saga.steps.get(R::NAME).and_then(|record| record.output.as_ref()).ok_or_else(too_large)?;
        decode(&what, output.as_str().as_bytes())
    }

    /// Names what this attempt did as its provider does, such as by a booking number. People see it
    /// in the timeline and in cases, if the attempt succeeds.
    pub fn reference(&self, reference: impl Display) {
        self.evidence().reference = Some(reference.to_string());
    }

    /// Says what else people should know if the attempt succeeds, such as that a fee was kept.
    pub fn note(&self, note: impl Display) {
        self.evidence().note = Some(note.to_string());
    }

    pub(super) fn new(brief: &Brief) -> Result<Self, Failure> {
        Ok(Self {
            input: decode("the saga's input", brief.saga.input.as_str().as_bytes()).map_err(Failure::unsent)?,
            key: brief.saga.key(S::NAME, brief.phase),
            saga: brief.saga.clone(),
            evidence: Mutex::default(),
        })
    }

    pub(super) fn evidence(&self) -> MutexGuard<'_, Evidence> {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Step> fmt::Debug for Context<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("key", &self.key).finish_non_exhaustive()
    }
}

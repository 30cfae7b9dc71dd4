//! What an attempt at a step is given, and what it leaves behind.

use std::sync::Arc;

use amends_base::Database;
use amends_core::{
    Evidence, Flow, Phase, Saga, StepRecord, later,
    rules::{self, AttemptKind, Obstacle, Outcome},
};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use crate::{error::Failure, store::tasks::Task};

/// A saga as it was read for an attempt.
pub(crate) struct SagaSnapshot {
    pub(crate) flow: &'static Flow,
    pub(crate) saga: Saga,
    pub(crate) traceparent: String,
    /// The step's whole output, for what follows it.
    pub(crate) receipt: Option<String>,
    /// No later than the moment at which the database's clock was read. A clock that only a test moves has none.
    pub(crate) read_at: Option<Instant>,
}

pub(crate) struct AttemptContext {
    pub(crate) saga: Saga,
    /// The step's name in the saga, which for an item has its number.
    pub(crate) step: String,
    pub(crate) phase: Phase,
    /// With none there is no attempt to make, as when the step is to be called off.
    pub(crate) attempt_kind: Option<AttemptKind>,
    pub(crate) traceparent: String,
    pub(super) flow: &'static Flow,
    pub(super) receipt: Option<String>,
    pub(super) database: Database,
    pub(super) task: Arc<Task>,
    read_at: Option<Instant>,
    notes: Mutex<Notes>,
}

/// What an attempt has noted. It outlasts one that panics or runs out of time.
#[derive(Default)]
pub(crate) struct Notes {
    pub(super) evidence: Evidence,
    /// Whether it got as far as the call.
    pub(crate) called: bool,
    /// Whether it is waiting for the database to store its request's fingerprint.
    pub(crate) is_binding: bool,
    pub(crate) authority: Option<String>,
    pub(crate) fingerprint: Option<String>,
    pub(super) secret: Option<String>,
}

impl AttemptContext {
    /// There is none if the saga has no record of the task's step.
    pub(crate) fn new(database: &Database, task: &Arc<Task>, snapshot: SagaSnapshot) -> Option<Self> {
        let SagaSnapshot { flow, saga, traceparent, receipt, read_at } = snapshot;
        let (step, phase) = task.step().filter(|(step, _)| saga.steps.contains_key(*step))?;
        let attempt_kind = rules::attempt_kind(flow, &saga, step, phase, task.now);
        let (step, database, task, notes) = (step.to_owned(), database.clone(), Arc::clone(task), Mutex::default());
        Some(Self { saga, step, phase, attempt_kind, traceparent, flow, receipt, database, task, read_at, notes })
    }

    /// Fails if the time since it was read has changed what is to be done, as when a hold's margin has been reached.
    pub(super) fn check_still_wanted(&self) -> Result<(), Failure> {
        let now = later(self.task.now, self.read_at.map(|read| read.elapsed()).unwrap_or_default());
        let is_wanted = rules::attempt_kind(self.flow, &self.saga, &self.step, self.phase, now) == self.attempt_kind;
        is_wanted.then_some(()).ok_or_else(Failure::withdrawn)
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock()
    }

    pub(crate) fn record(&self) -> &StepRecord {
        &self.saga.steps[&self.step]
    }

    /// Blanks the call's capability out of all that is stored of `outcome`.
    pub(crate) fn redact(&self, outcome: &mut Outcome) {
        if let Outcome::Succeeded { output: json, .. } | Outcome::Rejected { rejection: json, .. } = outcome
            && self.notes().secret.is_some()
            && let Ok(redacted) = serde_json::from_str(&self.redacted(json.as_str()))
        {
            *json = redacted;
        }
        let texts = match outcome {
            Outcome::Succeeded { evidence, .. } => evidence.reference.iter_mut().chain(&mut evidence.note).collect(),
            Outcome::Obstructed(Obstacle::Conflict { expected, found }) => vec![expected, found],
            Outcome::Obstructed(Obstacle::NoReturn(text) | Obstacle::Refused(text))
            | Outcome::Rejected { reason: text, .. }
            | Outcome::NoReturn(text) => vec![text],
            _ => Vec::new(),
        };
        texts.into_iter().for_each(|text| *text = self.redacted(text));
    }

    pub(crate) fn redacted(&self, text: &str) -> String {
        let notes = self.notes();
        let secret = notes.secret.as_deref().filter(|secret| !secret.is_empty());
        secret.map_or_else(|| text.to_owned(), |secret| text.replace(secret, "[capability]"))
    }
}

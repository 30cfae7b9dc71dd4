//! The ways in which an owner can change one step.

use super::situation::{Run, Situation};
use crate::{
    Cause, Evidence, Json, MAX_SHARED_OUTPUT_BYTES, Phase, Policy, Progress, Saga, Step, StepKind, StepRecord,
    StepState, Timestamp, Trouble,
    step::{Look, Stage},
    text::{MAX_ERROR_BYTES, one_line},
    wire::{Entry, Happening},
};

/// What all of a saga's outputs may come to in its view.
const OUTPUTS_BYTES: usize = 384 * 1024;
/// The most of a reason that the view keeps. The history has the rest.
pub(super) const BRIEFLY: usize = 512;

/// The next version of a step's record. Nothing changes until it is [entered](Self::enter).
pub(super) struct Draft {
    pub(super) step: Step,
    pub(super) name: String,
    pub(super) record: StepRecord,
    /// The phase that the change is about.
    pub(super) phase: Phase,
    pub(super) now: Timestamp,
    pub(super) happening: Happening,
    pub(super) reason: Option<String>,
    pub(super) evidence: Evidence,
    pub(super) time_limit: Option<Timestamp>,
    is_keeping: bool,
    output_limit: usize,
}

impl Draft {
    pub(super) fn new(situation: &Situation<'_>, run: &Run<'_>, now: Timestamp) -> Self {
        Self {
            step: run.step.clone(),
            name: run.name.clone(),
            record: StepRecord { version: run.record.version.saturating_add(1), ..run.record.clone() },
            phase: run.record.state.phase().unwrap_or(Phase::Forward),
            now,
            happening: Happening::Attempt,
            reason: None,
            evidence: Evidence::default(),
            time_limit: situation.time_limit(run),
            is_keeping: situation.keeping,
            output_limit: MAX_SHARED_OUTPUT_BYTES.min(OUTPUTS_BYTES / situation.saga.runs(situation.flow).max(1)),
        }
    }

    /// Records the intent of `phase`.
    pub(super) fn begin(&mut self, phase: Phase, motive: Option<String>) {
        if let Some((unfinished, _)) = self.record.state.under_way() {
            self.record.troubles.remove(&unfinished);
        }
        self.record.progress =
            Progress { motive: motive.as_deref().map(|why| one_line(why, BRIEFLY)), ..Progress::default() };
        (self.phase, self.record.since, self.reason) = (phase, self.now, motive);
        self.activate(Happening::Intent);
    }

    /// Leaves the phase to a worker.
    pub(super) fn activate(&mut self, happening: Happening) {
        self.stand(if self.record.in_doubt() { Stage::Unknown } else { Stage::Trying }, happening);
    }

    pub(super) fn stand(&mut self, stage: Stage, happening: Happening) {
        self.record.troubles.remove(&self.phase);
        self.record.progress.wait = None;
        (self.record.state, self.happening) = (StepState::of(self.phase, stage), happening);
    }

    /// Leaves the phase to a person.
    pub(super) fn escalate(&mut self, cause: Cause, detail: String) {
        self.stand(Stage::Stuck, Happening::Escalation);
        self.trouble(cause, detail);
    }

    /// Opens a case, and leaves the state as it is.
    pub(super) fn trouble(&mut self, cause: Cause, detail: String) -> &mut Trouble {
        let (version, at) = (self.record.version, self.now);
        let trouble = Trouble { version, at, cause, detail: one_line(&detail, BRIEFLY), digest: None };
        (self.happening, self.reason) = (Happening::Escalation, Some(detail));
        self.record.troubles.entry(self.phase).insert_entry(trouble).into_mut()
    }

    /// Stops trying. A policy decides only for a step that is known to have had no effect.
    pub(super) fn give_up(&mut self, cause: Cause, detail: String) {
        let policy = self.step.if_spent();
        if self.phase == Phase::Forward
            && !self.record.in_doubt()
            && matches!(policy, Policy::GoOn | Policy::Compensate)
        {
            self.go_without(policy, detail);
        } else {
            self.escalate(cause, detail);
        }
    }

    /// Gives up, but first looks a call in doubt up once more, if it can.
    pub(super) fn last_resort(&mut self, cause: Cause, detail: String) {
        let may_look = self.record.terms.lookup.is_some() && self.used_share().is_none();
        if may_look && self.record.in_doubt() && self.record.progress.look != Look::Last {
            let progress = &mut self.record.progress;
            (progress.look, progress.not_before, progress.error) = (Look::Last, None, Some(one_line(&detail, BRIEFLY)));
            self.reason = Some(detail);
            self.activate(Happening::Attempt);
        } else {
            self.give_up(cause, detail);
        }
    }

    /// Stops because of the phase's time limit. `last_error` goes behind the reason.
    pub(super) fn run_out_of_time(&mut self, last_error: &str) {
        let (cause, limit) = match self.phase {
            Phase::Forward => (Cause::Deadline, "the step's deadline"),
            Phase::Confirmation => (Cause::Lapsed, "the end of the hold"),
            Phase::Compensation => (Cause::Budget, "the end of the recovery's time"),
        };
        self.last_resort(cause, format!("it cannot be finished before {limit}{last_error}"));
    }

    /// Takes a no, or a silence that counts as one, for the last word.
    pub(super) fn refuse(&mut self, cause: Cause, detail: String) {
        match self.step.if_rejected() {
            _ if self.phase != Phase::Forward || self.record.in_doubt() => self.escalate(cause, detail),
            policy @ (Policy::GoOn | Policy::Compensate) => self.go_without(policy, detail),
            Policy::Ask | Policy::Wait => self.escalate(cause, detail),
        }
    }

    /// Ends the phase in success. `began` is when the attempt did that brought it about.
    pub(super) fn succeed(&mut self, output: Json, evidence: Evidence, began: Timestamp) {
        self.evidence = evidence.clipped();
        self.record.residuals.remove(&self.phase);
        if self.phase == Phase::Forward {
            self.record.held_from = self.record.terms.hold.map(|_| self.record.progress.doubt_since.unwrap_or(began));
            self.record.output = self.shareable(output).filter(|_| self.step.is_read);
            self.record.effect = self.evidence.clone();
        } else {
            self.record.sequel = self.evidence.clone();
        }
        match (self.phase, self.step.kind()) {
            (Phase::Forward, _) if self.step.closes => self.end(StepState::Done, Happening::Completion),
            (Phase::Forward, _) => self.end(StepState::Done, Happening::Effect),
            (Phase::Confirmation, _) => self.end(StepState::Confirmed, Happening::Confirmation),
            (Phase::Compensation, StepKind::Correctable) => self.end(StepState::Corrected, Happening::Correction),
            (Phase::Compensation, _) => self.end(StepState::Compensated, Happening::Counteraction),
        }
    }

    pub(super) fn end(&mut self, state: StepState, happening: Happening) {
        self.record.troubles.remove(&self.phase);
        self.record.progress = Progress { attempts: self.record.progress.attempts, ..Progress::default() };
        (self.record.state, self.record.since, self.happening) = (state, self.now, happening);
    }

    /// The undo's share of the recovery's calls, if it has used all of it.
    pub(super) fn used_share(&self) -> Option<u32> {
        self.step
            .declared
            .undo_calls
            .filter(|&share| self.phase == Phase::Compensation && self.record.progress.calls >= share)
    }

    pub(super) fn shareable(&self, output: Json) -> Option<Json> {
        (output.as_str().len() <= self.output_limit).then_some(output)
    }

    /// Changes the view, and returns the line of history that says so.
    pub(super) fn enter(self, saga: &mut Saga) -> Entry {
        let Self { step, name, record, phase, happening, .. } = self;
        let has_a_key = !step.closes && (happening != Happening::Skip || record.progress.attempts > 0);
        let is_an_answer = matches!(happening, Happening::Counteraction | Happening::Correction | Happening::Residual);
        let entry = Entry {
            service: step.owner().to_owned(),
            step: name.clone(),
            version: record.version,
            clock: saga.clock() + 1,
            at: self.now,
            happening,
            state: record.state,
            attempts: record.progress.attempts,
            key: has_a_key.then(|| saga.key(&name, phase).to_string()),
            evidence: self.evidence,
            reason: self.reason.map(|reason| one_line(&reason, MAX_ERROR_BYTES)),
            policy: record.terms.policy.clone(),
            known_limits: record.terms.known_limits.clone().filter(|_| is_an_answer),
            authority: None,
            fingerprint: None,
            by: None,
        };
        saga.steps.insert(name, record.into());
        entry
    }

    fn go_without(&mut self, policy: Policy, why: String) {
        self.record.rejection = Some(one_line(&why, BRIEFLY));
        self.reason = Some(why);
        match policy {
            Policy::GoOn => self.end(StepState::Omitted, Happening::Rejection),
            // A failure would override the wish to keep what is done.
            _ if self.is_keeping => self.end(StepState::Skipped, Happening::Rejection),
            _ => self.end(StepState::Failed, Happening::Rejection),
        }
    }
}

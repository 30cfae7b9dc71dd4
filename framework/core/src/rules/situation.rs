//! The facts that the rules read from a view.

use std::sync::{Arc, LazyLock};

use crate::{
    CancelMode, Flow, Phase, Saga, Step, StepKind, StepRecord, StepState, Timestamp, flow::StepSet, later, seconds,
};

static PENDING: LazyLock<StepRecord> = LazyLock::new(StepRecord::default);

pub(super) struct Situation<'a> {
    pub(super) flow: &'a Flow,
    pub(super) saga: &'a Saga,
    pub(super) runs: Vec<Run<'a>>,
    /// Steps that were failed or skipped, in any of their items.
    refused: StepSet,
    /// A step failed for good, a hold lapsed, or the starter cancelled.
    pub(super) stopping: bool,
    /// The pivot has succeeded, and that stands.
    pub(super) pivot_won: bool,
    /// The pivot can no longer succeed, or is taken back. Nothing is undone before this is known.
    pub(super) pivot_is_off: bool,
    /// The starter asked to keep what is done. A failure overrides that, because those who heard of
    /// it first may have begun to undo.
    pub(super) keeping: bool,
}

/// A step that the saga wants, or one item of it.
pub(super) struct Run<'a> {
    pub(super) place: usize,
    pub(super) step: &'a Step,
    pub(super) name: String,
    pub(super) record: &'a StepRecord,
    /// It stands in for a step that has not ended. It can be neither started nor skipped, because
    /// others would take a skip for the end of a saga that may not need it.
    pub(super) is_undecided: bool,
}

/// What stands between a step and its undo.
pub(super) enum UndoGate {
    /// *Order* edges to these steps hold.
    Behind(StepSet),
    /// A *needs* edge holds, for as long as it takes.
    NeedsEvidence,
    /// A *needs* edge leads to this step, whose effect is to stay.
    Blocked(String),
    Open,
}

impl<'a> Situation<'a> {
    pub(super) fn new(flow: &'a Flow, saga: &'a Saga) -> Self {
        let mut runs = Vec::with_capacity(flow.steps().len());
        (0..flow.steps().len()).for_each(|place| add_runs(&mut runs, flow, saga, place));
        let any = |state| runs.iter().any(|run| run.record.state == state);
        let is_refused = |run: &&Run<'_>| matches!(run.record.state, StepState::Failed | StepState::Skipped);
        let refused: StepSet = runs.iter().filter(is_refused).map(|run| run.place).collect();
        let mode = saga.cancels.last().map(|cancel| cancel.mode);
        let (pivot, taken_back) = (&flow.steps()[flow.pivot()], mode == Some(CancelMode::TakeBack));
        Self {
            stopping: mode.is_some() || !refused.is_empty() || any(StepState::Lapsed),
            pivot_won: saga.state(pivot.name()) == StepState::Done && !taken_back,
            pivot_is_off: refused.contains(flow.pivot()) || pivot.ancestors.meets(refused) || taken_back,
            keeping: mode == Some(CancelMode::Keep) && !any(StepState::Failed),
            flow,
            saga,
            runs,
            refused,
        }
    }

    pub(super) fn run(&self, name: &str) -> Option<&Run<'a>> {
        self.runs.iter().find(|run| run.name == name)
    }

    pub(super) fn among(&self, steps: StepSet) -> impl Iterator<Item = &Run<'a>> {
        self.runs.iter().filter(move |run| steps.contains(run.place))
    }

    pub(super) fn is_undoing(&self) -> bool {
        self.pivot_is_off && !self.keeping
    }

    /// Whether a step that has had no effect is to be skipped.
    pub(super) fn calls_off(&self, run: &Run<'_>) -> bool {
        !run.is_undecided && if run.step.kind() == StepKind::Retried { self.pivot_is_off } else { self.stopping }
    }

    /// Whether all that a step follows is done. Past the pivot, that includes confirming the holds.
    pub(super) fn is_ready(&self, run: &Run<'_>) -> bool {
        let is_early = run.step.kind() != StepKind::Retried;
        let lets_pass = |earlier: &Run<'_>| {
            earlier.record.troubles.is_empty()
                && (earlier.is_finished() || (is_early && earlier.record.state == StepState::Done))
        };
        self.saga.predecessor().is_none() && self.among(run.step.ancestors).all(lets_pass)
    }

    /// A step behind a refused one can never start, so nobody waits for its owner to say so.
    pub(super) fn never_happens(&self, run: &Run<'_>) -> bool {
        let state = run.record.state;
        state.never_happened() || (state == StepState::Pending && run.step.ancestors.meets(self.refused))
    }

    /// Whether there is evidence that the step has left no effect.
    pub(super) fn is_gone(&self, run: &Run<'_>) -> bool {
        let StepRecord { state, troubles, residuals, .. } = run.record;
        (self.never_happens(run) || matches!(state, StepState::Compensated | StepState::Lapsed))
            && troubles.is_empty()
            && residuals.is_empty()
    }

    /// Whether recovery has nothing more to do for the step.
    pub(super) fn is_settled(&self, run: &Run<'_>) -> bool {
        match run.record.state {
            StepState::Done => self.keeping || !run.step.kind().has_undo(),
            StepState::Compensated | StepState::Corrected | StepState::Lapsed | StepState::Residual => true,
            _ => self.never_happens(run),
        }
    }

    /// Whether a step is to be undone, once its edges let it.
    pub(super) fn undo_is_due(&self, run: &Run<'_>) -> bool {
        let record = run.record;
        let is_in_effect = record.state == StepState::Done && record.troubles.is_empty();
        let can_be_voided = record.terms.voids && record.state.is_under_way_in(Phase::Forward) && record.in_doubt();
        self.is_undoing() && run.step.kind().has_undo() && (is_in_effect || can_be_voided)
    }

    pub(super) fn order_gate(&self, run: &Run<'_>) -> UndoGate {
        // An undo that has begun has done the waiting for its own edges, and it is not done twice.
        // A correction may have been sent by hand, with no waiting.
        let has_waited = |other: &&Run<'_>| {
            other.step.kind() == StepKind::Undoable && other.record.state.phase() == Some(Phase::Compensation)
        };
        let waited_for =
            self.among(run.step.undo_after).filter(has_waited).flat_map(|other| other.step.undo_after.iter());
        let ahead = self.among(run.step.undo_after - waited_for.collect());
        // A step that can be undone by its key is about to be taken out of the person's hands.
        let is_with_a_person = |other: &Run<'_>| !other.record.troubles.is_empty() && !self.undo_is_due(other);
        let ahead: StepSet = ahead
            .filter(|other| !self.is_settled(other) && !is_with_a_person(other))
            .map(|other| other.place)
            .collect();
        if ahead.is_empty() { UndoGate::Open } else { UndoGate::Behind(ahead) }
    }

    pub(super) fn needs_gate(&self, run: &Run<'_>) -> UndoGate {
        if let Some(accepted) = self.among(run.step.undo_needs).find(|other| !other.record.residuals.is_empty()) {
            UndoGate::Blocked(accepted.name.clone())
        } else if self.among(run.step.undo_needs).all(|other| self.is_gone(other)) {
            UndoGate::Open
        } else {
            UndoGate::NeedsEvidence
        }
    }

    /// When the phase under way must stop trying by itself. After a person's retry there always is a limit.
    pub(super) fn time_limit(&self, run: &Run<'_>) -> Option<Timestamp> {
        let (phase, _) = run.record.state.under_way()?;
        let allowed = match phase {
            Phase::Forward => run.step.declared.within_seconds.map(seconds),
            Phase::Compensation if self.is_undoing() => self.flow.declaration().recovery_seconds.map(seconds),
            Phase::Compensation | Phase::Confirmation => None,
        };
        match (run.record.progress.retried_at, phase) {
            (Some(retried_at), _) => Some(later(retried_at, allowed.unwrap_or(self.flow.deadline()))),
            (None, Phase::Forward) => Some(later(run.record.since, allowed?)),
            (None, Phase::Confirmation) => run.record.lapses_at(),
            (None, Phase::Compensation) => allowed.and_then(|allowed| Some(later(self.stop()?.0, allowed))),
        }
    }

    /// When and why the saga began to undo, or else to stop.
    pub(super) fn stop(&self) -> Option<(Timestamp, String)> {
        let was_kept = self.saga.cancels.first().is_some_and(|cancel| cancel.mode == CancelMode::Keep);
        let failures = self.runs.iter().filter_map(|Run { name, record, .. }| {
            let why = match (record.state, &record.rejection) {
                (StepState::Failed, _) => format!("`{name}` failed"),
                (StepState::Lapsed, _) => format!("the hold `{name}` lapsed"),
                (StepState::Skipped, Some(why)) if !was_kept => why.clone(),
                _ => return None,
            };
            Some((record.since, why))
        });
        let cancel = self.saga.cancels.last().map(|cancel| {
            let what = match cancel.mode {
                CancelMode::Keep => "stopped",
                CancelMode::Undo => "cancelled",
                CancelMode::TakeBack => "taken back",
            };
            let by = cancel.author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
            (cancel.at, format!("{what}{by}: {}", cancel.reason))
        });
        failures.chain(cancel).min()
    }
}

impl Run<'_> {
    /// Whether a saga that succeeds has nothing more to do for it.
    pub(super) fn is_finished(&self) -> bool {
        match self.record.state {
            StepState::Done => self.step.kind() != StepKind::Hold,
            state => {
                matches!(state, StepState::Omitted | StepState::Confirmed | StepState::Corrected | StepState::Residual)
            }
        }
    }
}

fn add_runs<'a>(runs: &mut Vec<Run<'a>>, flow: &'a Flow, saga: &'a Saga, place: usize) {
    let step = &flow.steps()[place];
    let mut is_undecided = false;
    if let Some(first_choice) = step.instead_of {
        let mut first = Vec::new();
        add_runs(&mut first, flow, saga, first_choice);
        let states: Vec<_> = first.iter().map(|run| run.record.state).collect();
        if !states.contains(&StepState::Omitted) {
            is_undecided =
                states.iter().any(|&state| state == StepState::Pending || state.is_under_way_in(Phase::Forward));
            if !is_undecided {
                return;
            }
        }
    }
    let run =
        |name| Run { place, step, record: saga.steps.get(&name).map_or(&PENDING, Arc::as_ref), name, is_undecided };
    runs.extend(saga.names(step).map(run));
}

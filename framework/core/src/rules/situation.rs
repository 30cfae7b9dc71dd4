use crate::{Flow, Phase, Saga, Step, StepKind, StepState, flow::StepSet};

/// The facts that the rules read from a view.
pub(super) struct Situation<'a> {
    pub(super) steps: &'a [Step],
    pub(super) states: Vec<StepState>,
    pub(super) done: StepSet,
    /// Steps known to have left no effect.
    pub(super) gone: StepSet,
    /// Steps that recovery has nothing more to do for.
    pub(super) settled: StepSet,
    pub(super) with_a_person: StepSet,
    /// A step failed for good, or the starter cancelled.
    pub(super) stopping: bool,
    /// The pivot can no longer succeed. Nothing is undone before this is known.
    pub(super) pivot_is_off: bool,
}

/// What stands between a step and its undo.
pub(super) enum UndoGate {
    /// The step is not to be undone, or not yet known to be.
    NotDue,
    /// A *needs* edge holds, for as long as it takes.
    NeedsEvidence,
    /// *Order* edges to these steps hold.
    Behind(StepSet),
    Open,
}

impl<'a> Situation<'a> {
    pub(super) fn new(flow: &'a Flow, saga: &Saga) -> Self {
        let steps = flow.steps();
        let states: Vec<_> = steps.iter().map(|step| saga.state(step.name())).collect();
        let those = |test: &dyn Fn(&Step, StepState) -> bool| -> StepSet {
            (0..steps.len()).filter(|&index| test(&steps[index], states[index])).collect()
        };
        let refused = those(&|_, state| matches!(state, StepState::Failed | StepState::Skipped));
        // A step behind a refused one can never start, so nobody waits for its owner to say so.
        let never = refused | those(&|step, state| state == StepState::Pending && step.ancestors.meets(refused));
        let gone = never | those(&|_, state| state == StepState::Compensated);
        Self {
            steps,
            done: those(&|_, state| state == StepState::Done),
            gone,
            settled: gone | those(&|step, state| state == StepState::Done && step.kind() == StepKind::Kept),
            with_a_person: those(&|_, state| state.is_with_a_person()),
            stopping: saga.cancel.is_some() || !refused.is_empty(),
            pivot_is_off: never.contains(flow.pivot()),
            states,
        }
    }

    /// The state that a pending step moves to now, if any.
    pub(super) fn opening_move(&self, index: usize) -> Option<StepState> {
        let step = &self.steps[index];
        let called_off = if step.kind() == StepKind::Retried { self.pivot_is_off } else { self.stopping };
        if self.states[index] != StepState::Pending {
            None
        } else if called_off {
            Some(StepState::Skipped)
        } else if step.after.is_within(self.done) {
            Some(if step.closes { StepState::Done } else { StepState::Running })
        } else {
            None
        }
    }

    pub(super) fn undo_gate(&self, index: usize) -> UndoGate {
        let step = &self.steps[index];
        if !(self.pivot_is_off && self.done.contains(index) && step.kind() == StepKind::Undoable) {
            return UndoGate::NotDue;
        }
        if !step.undo_needs.is_within(self.gone) {
            return UndoGate::NeedsEvidence;
        }
        // An undo that has begun has done the waiting for its own edges, and it is not done twice.
        let waited_for = (step.undo_after.iter())
            .filter(|&other| self.states[other].phase() == Some(Phase::Compensation))
            .fold(StepSet::default(), |all, other| all | self.steps[other].undo_after);
        let ahead = step.undo_after - self.settled - self.with_a_person - waited_for;
        if ahead.is_empty() { UndoGate::Open } else { UndoGate::Behind(ahead) }
    }
}

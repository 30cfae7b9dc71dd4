//! What a view says of the saga as a whole.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::situation::{Situation, UndoGate};
use crate::{Flow, Saga, StepState};

/// Where a saga stands. It is derived from the steps, and nobody sets it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It may still complete.
    Running,
    /// Every step is done.
    Completed,
    /// It stopped, and nothing had to be counteracted.
    Failed,
    /// It stopped, and recovery is unfinished.
    Compensating,
    /// It stopped, and every effect that can be counteracted has been.
    Compensated,
    /// Something is with a person.
    InterventionRequired,
}

/// A step whose owner has the next move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Awaited {
    /// The owner.
    pub service: String,
    /// The step.
    pub step: String,
    /// Where the step stands.
    pub state: StepState,
}

/// The status of `saga`.
pub fn status(flow: &Flow, saga: &Saga) -> Status {
    let situation = Situation::new(flow, saga);
    let all = (0..flow.steps().len()).collect();
    if !situation.with_a_person.is_empty() {
        Status::InterventionRequired
    } else if situation.done == all {
        Status::Completed
    } else if !situation.pivot_is_off {
        Status::Running
    } else if situation.settled != all {
        Status::Compensating
    } else if situation.states.contains(&StepState::Compensated) {
        Status::Compensated
    } else {
        Status::Failed
    }
}

/// Whom `saga` waits for.
pub fn awaited(flow: &Flow, saga: &Saga) -> Vec<Awaited> {
    let situation = Situation::new(flow, saga);
    let has_a_move = |&index: &usize| {
        let state = situation.states[index];
        state.is_active()
            || state.is_with_a_person()
            || (situation.opening_move(index).is_some() && !situation.gone.contains(index))
            || matches!(situation.undo_gate(index), UndoGate::Open)
    };
    let describe = |index: usize| {
        let step = &flow.steps()[index];
        Awaited { service: step.owner().to_owned(), step: step.name().to_owned(), state: situation.states[index] }
    };
    (0..flow.steps().len()).filter(has_a_move).map(describe).collect()
}

impl Status {
    /// Whether nothing more will happen.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Compensated)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (step `{}` is {})", self.service, self.step, self.state)
    }
}

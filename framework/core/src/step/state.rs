use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a step stands. Only its owner moves it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepState {
    /// Not started.
    #[default]
    Pending,
    /// This saga has no use for it. It counts as done.
    NotWanted,
    /// It was called off, and will never run.
    Skipped,
    /// Its intent is recorded, and it is being tried.
    Running,
    /// A call may or may not have taken effect. It is looked up, or repeated under the same key.
    Unknown,
    /// It waits for an answer or an approval.
    Waiting,
    /// It could not be finished, and is with a person.
    Stuck,
    /// It had no effect, and the saga stops.
    Failed,
    /// It had no effect, and the saga goes on without it.
    Omitted,
    /// It took effect.
    Done,
    /// A hold ran out unconfirmed.
    Lapsed,
    /// As `Running`, for the confirmation of a hold.
    Confirming,
    /// As `Unknown`, for the confirmation.
    ConfirmationUnknown,
    /// As `Waiting`, for the confirmation.
    ConfirmationWaiting,
    /// As `Stuck`, for the confirmation.
    ConfirmationStuck,
    /// A hold has been made to last.
    Confirmed,
    /// As `Running`, for the compensation.
    Compensating,
    /// As `Unknown`, for the compensation.
    CompensationUnknown,
    /// As `Waiting`, for the compensation.
    CompensationWaiting,
    /// As `Stuck`, for the compensation.
    CompensationStuck,
    /// Its effect has been counteracted.
    Compensated,
    /// Its effect stays, and a correction has followed it.
    Corrected,
    /// It was left unfinished, and a person has accepted that.
    Residual,
}

/// A step's pieces of work. Each has its own key, attempts and receipt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The step itself.
    Forward,
    /// What makes a hold last.
    Confirmation,
    /// What counteracts or corrects the step.
    Compensation,
}

/// Where a phase stands while it is under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Trying,
    Unknown,
    Waiting,
    Stuck,
}

impl StepState {
    /// The phase that the state belongs to.
    pub fn phase(self) -> Option<Phase> {
        match self {
            Self::Failed | Self::Omitted | Self::Done | Self::Lapsed => Some(Phase::Forward),
            Self::Confirmed => Some(Phase::Confirmation),
            Self::Compensated | Self::Corrected => Some(Phase::Compensation),
            _ => self.under_way().map(|(phase, _)| phase),
        }
    }

    /// Whether the owner has an attempt to make.
    pub fn is_active(self) -> bool {
        matches!(self.under_way(), Some((_, Stage::Trying | Stage::Unknown)))
    }

    /// Whether only a person can move the step on.
    pub fn is_stuck(self) -> bool {
        matches!(self.under_way(), Some((_, Stage::Stuck)))
    }

    /// Whether `phase` has begun and has not ended.
    pub fn is_under_way_in(self, phase: Phase) -> bool {
        self.under_way().is_some_and(|(current, _)| current == phase)
    }

    pub(crate) fn of(phase: Phase, stage: Stage) -> Self {
        let states = match phase {
            Phase::Forward => [Self::Running, Self::Unknown, Self::Waiting, Self::Stuck],
            Phase::Confirmation => {
                [Self::Confirming, Self::ConfirmationUnknown, Self::ConfirmationWaiting, Self::ConfirmationStuck]
            }
            Phase::Compensation => {
                [Self::Compensating, Self::CompensationUnknown, Self::CompensationWaiting, Self::CompensationStuck]
            }
        };
        states[stage as usize]
    }

    pub(crate) fn under_way(self) -> Option<(Phase, Stage)> {
        let phase = match self {
            Self::Running | Self::Unknown | Self::Waiting | Self::Stuck => Phase::Forward,
            Self::Confirming | Self::ConfirmationUnknown | Self::ConfirmationWaiting | Self::ConfirmationStuck => {
                Phase::Confirmation
            }
            Self::Compensating | Self::CompensationUnknown | Self::CompensationWaiting | Self::CompensationStuck => {
                Phase::Compensation
            }
            Self::Pending
            | Self::NotWanted
            | Self::Skipped
            | Self::Failed
            | Self::Omitted
            | Self::Done
            | Self::Lapsed
            | Self::Confirmed
            | Self::Compensated
            | Self::Corrected
            | Self::Residual => return None,
        };
        let mut stages = [Stage::Trying, Stage::Unknown, Stage::Waiting, Stage::Stuck].into_iter();
        Some((phase, stages.find(|&stage| Self::of(phase, stage) == self)?))
    }

    /// Whether the step is known never to have taken effect.
    pub(crate) fn never_happened(self) -> bool {
        matches!(self, Self::Skipped | Self::Failed | Self::Omitted)
    }
}

impl Phase {
    /// Every phase.
    pub const ALL: [Self; 3] = [Self::Forward, Self::Confirmation, Self::Compensation];

    /// What people call it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Forward => "step",
            Self::Confirmation => "confirmation",
            Self::Compensation => "compensation",
        }
    }
}

impl fmt::Display for StepState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Json, text::one_line};

/// The largest output that other steps can read. A larger one stays whole in its owner's ledger.
pub const MAX_SHARED_OUTPUT_BYTES: usize = 16 * 1024;

/// Where a step stands. Only its owner moves it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepState {
    /// Not started.
    #[default]
    Pending,
    /// It will never run.
    Skipped,
    /// Its intent is recorded, and it is being tried.
    Running,
    /// A call may or may not have taken effect. It is repeated under the same key.
    Unknown,
    /// It could not be finished, and is with a person.
    Stuck,
    /// It was rejected, and had no effect.
    Failed,
    /// It took effect.
    Done,
    /// Its compensation's intent is recorded, and that is being tried.
    Compensating,
    /// A compensating call may or may not have taken effect. It is repeated under the same key.
    CompensationUnknown,
    /// Its compensation could not be finished, and is with a person.
    CompensationStuck,
    /// Its effect has been counteracted.
    Compensated,
}

/// A step's two pieces of work. Each has its own key, attempts and receipt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The step itself.
    Forward,
    /// What counteracts it.
    Compensation,
}

/// What every participant may know of one step.
///
/// Records are ordered by version first, and a view keeps the greatest that it has seen.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepRecord {
    /// Raised by the owner with every change.
    pub version: u32,
    /// Where the step stands.
    pub state: StepState,
    /// The attempts spent in the current phase.
    #[serde(default)]
    pub attempts: u32,
    /// Whether a call of the current phase may have taken effect with no answer to show for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_doubt: bool,
    /// What identifies the effect. It stays when the effect is counteracted.
    #[serde(default, skip_serializing_if = "Evidence::is_empty")]
    pub effect: Evidence,
    /// What identifies the compensation.
    #[serde(default, skip_serializing_if = "Evidence::is_empty")]
    pub compensation: Evidence,
    /// Why the step was rejected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejection: Option<String>,
    /// The step's output if another step reads it, or its typed rejection. A large one is left out.
    #[serde(default, deserialize_with = "crate::json::present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
}

/// The part of a receipt that is meant for people.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Evidence {
    /// The provider's name for what it did, such as a booking number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// What else a reader should know, such as a fee that was kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl StepState {
    /// The phase that the state belongs to, once the step has started.
    pub fn phase(self) -> Option<Phase> {
        match self {
            Self::Pending | Self::Skipped => None,
            Self::Running | Self::Unknown | Self::Stuck | Self::Failed | Self::Done => Some(Phase::Forward),
            Self::Compensating | Self::CompensationUnknown | Self::CompensationStuck | Self::Compensated => {
                Some(Phase::Compensation)
            }
        }
    }

    /// Whether the owner has an attempt to make.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Running | Self::Unknown | Self::Compensating | Self::CompensationUnknown)
    }

    /// Whether only a person can move the step on.
    pub fn is_with_a_person(self) -> bool {
        matches!(self, Self::Stuck | Self::CompensationStuck)
    }
}

impl fmt::Display for StepState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Evidence {
    /// Whether there is neither a reference nor a note.
    pub fn is_empty(&self) -> bool {
        self.reference.is_none() && self.note.is_none()
    }

    pub(crate) fn clipped(self) -> Self {
        Self {
            reference: self.reference.map(|text| one_line(&text, 256)),
            note: self.note.map(|text| one_line(&text, 512)),
        }
    }
}

//! What can be learned of a step, from an attempt or from an answer that comes by itself.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Evidence, Json, Timestamp};

/// What an attempt is to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AttemptKind {
    /// Carry out the phase that is under way, under its key.
    Perform,
    /// Ask the provider what became of that key.
    LookUp,
    /// Undo a step that has no receipt, by its key.
    Void,
}

/// The circumstances of an attempt.
#[derive(Debug, Clone)]
pub struct Attempt {
    /// What it was to do.
    pub attempt_kind: AttemptKind,
    /// When it began, or a little earlier.
    pub began: Timestamp,
    /// Whether it got as far as calling someone else.
    pub called: bool,
    /// How many attempts one allowance has.
    pub allowed: u32,
    /// The pause before the next, should there be one.
    pub pause: Duration,
}

/// What was learned.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// It took effect.
    Succeeded {
        /// What the handler returned.
        output: Json,
        /// What people are shown of it.
        evidence: Evidence,
    },
    /// The step was refused for good and had no effect, by the word of whoever would have carried it out.
    Rejected {
        /// Why, for people.
        reason: String,
        /// Why, for programs: the handler's typed rejection.
        rejection: Json,
    },
    /// A compensation or a confirmation cannot be made, and has changed nothing.
    Obstructed(Obstacle),
    /// The answer will come later.
    Pending(Pending),
    /// A lookup found nothing.
    NotFound,
    /// The authority wants a person's approval first.
    Review(Review),
    /// The authority denied the call, for this reason.
    Denied(String),
    /// The effect is past its point of no return, for this reason, so no undo was tried.
    NoReturn(String),
    /// Anything else. By itself this never fails a step.
    Setback(Setback),
}

/// Why a compensation or a confirmation cannot be made. It goes to a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// The target is not in the state that the receipt describes, and has been left alone.
    Conflict {
        /// The state that the undo named.
        expected: String,
        /// The state that is there.
        found: String,
    },
    /// The effect has been built on, so that undoing it would do harm.
    NoReturn(String),
    /// The provider's final no.
    Refused(String),
}

/// An answer that is still to come.
#[derive(Debug, Clone)]
pub struct Pending {
    /// From whom.
    pub whom: String,
    /// How long to wait for it.
    pub within: Duration,
    /// Whether it is the answer to a question, which silence answers with no. Otherwise the work has
    /// been accepted, and silence leaves its outcome unknown.
    pub is_question: bool,
}

/// A call that needs approval.
#[derive(Debug, Clone)]
pub struct Review {
    /// Why.
    pub reason: String,
    /// What the approval is bound to.
    pub digest: String,
    /// How long to wait for it.
    pub within: Duration,
}

/// An attempt that settled nothing.
#[derive(Debug, Clone, Default)]
pub struct Setback {
    /// What went wrong.
    pub error: String,
    /// Whether the attempt may have taken effect all the same.
    pub in_doubt: bool,
    /// Whether it counts as an attempt. A shutdown, for one, does not.
    pub charged: bool,
    /// Whether no further attempt can help.
    pub is_permanent: bool,
    /// The wait that the provider asked for.
    pub retry_after: Option<RetryAfter>,
}

/// The two forms of HTTP's `Retry-After`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RetryAfter {
    /// A delay.
    In(Duration),
    /// A date.
    At(Timestamp),
}

impl RetryAfter {
    /// When the wait ends. It lasts at least a second, so that no provider can make a hot loop.
    pub fn end(self, now: Timestamp) -> Timestamp {
        let asked = match self {
            Self::In(delay) => crate::later(now, delay),
            Self::At(date) => date,
        };
        asked.max(crate::later(now, Duration::from_secs(1)))
    }
}

impl Outcome {
    /// Whether it is the last word of whoever was to do the work. That is true whoever hears it, and whenever.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Succeeded { .. } | Self::Rejected { .. } | Self::Obstructed(_))
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Conflict { expected, found } => write!(f, "conflict: it expected {expected}, and found {found}"),
            Self::NoReturn(why) => write!(f, "past the point of no return: {why}"),
            Self::Refused(why) => write!(f, "refused: {why}"),
        }
    }
}

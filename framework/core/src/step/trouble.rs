use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// Why a phase of a step is with a person.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    /// The step's version when it arose. A command names it, and so shows what its author saw.
    pub version: u32,
    /// When it arose.
    pub at: Timestamp,
    /// Its kind.
    pub cause: Cause,
    /// What happened, for people.
    pub detail: String,
    /// What an approval would be bound to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// The kinds of [`Trouble`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// Its attempts are spent, or no further one can help.
    Spent,
    /// Its outcome is unknown, and another call could take effect twice.
    Unknown,
    /// It was refused for good.
    Rejected,
    /// The authority denied the call.
    Denied,
    /// The authority wants a person to approve the call.
    Approval,
    /// The answer or the approval that it waited for did not come.
    Unanswered,
    /// The step's deadline has passed, or would before its next attempt.
    Deadline,
    /// The recovery has used up its time, or the step its share of the calls.
    Budget,
    /// The provider asks for a wait that goes past a deadline.
    RetryAfter,
    /// The undo did not find the state that it expected, and changed nothing.
    Conflict,
    /// The effect is past its point of no return.
    NoReturn,
    /// The undo needs evidence that can no longer come.
    Needs,
    /// The hold lapsed, and the pivot succeeded.
    Lapsed,
    /// Late evidence contradicts the record.
    Contradiction,
    /// A residual effect is due to be looked at again.
    Review,
}

/// Unfinished work that a person has accepted as it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Residual {
    /// Which of the flow's options they picked.
    pub option: Option<String>,
    /// Why.
    pub reason: String,
    /// Who.
    pub author: String,
    /// When its case opens again.
    pub review_at: Option<Timestamp>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

//! The JSON of the console's API.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Action, Entry, StepSummary, Subject};
use crate::{
    Cancel, SagaId, Timestamp,
    rules::{Awaited, Status},
};

/// Part of a list.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page<T> {
    /// How many there are in the whole list.
    pub total: i64,
    /// Those asked for.
    pub items: Vec<T>,
}

/// A case in the manual queue.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Case {
    /// Its id.
    pub id: Uuid,
    /// How many times it has opened.
    pub version: u32,
    /// Where it stands.
    pub state: CaseState,
    /// The service that holds the work.
    pub service: String,
    /// When it last opened.
    pub opened_at: Timestamp,
    /// The attempts spent before it last opened.
    pub attempts: u32,
    /// The last error.
    pub error: String,
    /// What could not be finished.
    pub subject: Subject,
    /// What an operator last asked for.
    pub request: Option<Request>,
}

/// Where a case stands. Only its owner's word closes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseState {
    /// It waits for a person.
    Open,
    /// A retry has been asked for, and has not ended.
    Retrying,
    /// A discard has been asked for, and is not confirmed.
    Discarding,
    /// The work came to its end.
    Resolved,
    /// A person chose to go without the work.
    Discarded,
}

/// An operator's request, and the owner's answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    /// The command's id.
    pub id: Uuid,
    /// What was asked.
    pub action: Action,
    /// When.
    pub at: Timestamp,
    /// Why, in the operator's words.
    pub reason: Option<String>,
    /// Whether the owner has answered.
    pub answered: bool,
    /// Why the owner did not do it.
    pub refusal: Option<String>,
}

/// The body of a retry or a discard.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The version of the case that the operator saw. With none, whichever is current.
    pub version: Option<u32>,
    /// Why.
    pub reason: Option<String>,
}

/// A saga in a list.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SagaSummary {
    /// Its id.
    pub id: SagaId,
    /// Its flow's name.
    pub flow: String,
    /// Its flow's version.
    pub version: u32,
    /// Where it stands.
    pub status: Status,
    /// When it began.
    pub started_at: Timestamp,
}

/// All that the console shows of a saga. Its input is not among it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SagaDetail {
    /// What a list shows.
    #[serde(flatten)]
    pub summary: SagaSummary,
    /// The starter's request to stop.
    pub cancel: Option<Cancel>,
    /// Whom it waits for.
    pub awaited: Vec<Awaited>,
    /// Each step as it stands.
    pub steps: Vec<StepSummary>,
    /// All that happened, causes before effects.
    pub timeline: Vec<Entry>,
    /// Its cases, open and closed.
    pub cases: Vec<Case>,
}

/// The body of every error response.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Problem {
    /// What went wrong, and what to do.
    pub error: String,
}

impl fmt::Display for CaseState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

//! The JSON of the console's API.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Action, Entry, Subject};
use crate::{
    Cancel, Declaration, Link, SagaId, Timestamp,
    rules::{Awaited, Offer, Status, StepSummary},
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
    /// Raised each time that it opens.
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
    /// What can safely be done with it now. A list leaves this empty.
    #[serde(default)]
    pub offers: Vec<Offer>,
}

/// Where a case stands. Only its owner's word closes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseState {
    /// It waits for a person.
    Open,
    /// Something has been asked of its owner, and has not ended.
    InHand,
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
    /// By whom.
    pub author: String,
    /// When.
    pub at: Timestamp,
    /// Why, in the operator's words.
    pub reason: Option<String>,
    /// Whether the owner has answered.
    pub answered: bool,
    /// Why the owner did not do it.
    pub refusal: Option<String>,
}

/// A version of a flow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FlowVersion {
    /// What was declared.
    #[serde(flatten)]
    pub declaration: Declaration,
    /// How many of its sagas have not ended.
    pub in_flight: i64,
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
    /// The service that started it.
    pub starter: String,
    /// When it is overdue.
    pub deadline: Timestamp,
    /// The starter's requests to stop.
    pub cancels: Vec<Cancel>,
    /// How it stands to other sagas.
    pub links: Vec<Link>,
    /// What can safely be done with it now.
    pub offers: Vec<Offer>,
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

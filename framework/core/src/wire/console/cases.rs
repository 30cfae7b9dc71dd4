use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::RequestOutcome;
use crate::{
    Timestamp, is_default,
    rules::{Expiry, Offer},
    wire::{Action, Subject},
};

/// A case in the manual queue.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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
    /// The attempts made before it last opened.
    pub attempts: u32,
    /// What it has in common with others, in words that hold no data.
    pub cause: String,
    /// The last error.
    pub error: String,
    /// What could not be finished.
    pub subject: Subject,
    /// Who has taken it.
    pub assignee: Option<String>,
    /// When it is escalated.
    pub respond_by: Timestamp,
    /// When the services stop waiting for a person, if they ever do. A list leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expiry: Option<Expiry>,
    /// What an operator last asked for.
    pub request: Option<Request>,
    /// What can safely be done with it now. A list leaves this empty, and the next two.
    #[serde(default)]
    pub offers: Vec<Offer>,
    /// What people have noted.
    #[serde(default)]
    pub notes: Vec<Note>,
    /// The cases of its edited or replayed copies.
    #[serde(default)]
    pub copies: Vec<Uuid>,
}

/// Where a case stands. Only its owner's word closes it, or for a watched topic Kafka's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaseState {
    /// It waits for a person.
    Open,
    /// Something has been asked of its owner, and has not ended.
    InHand,
    /// The work came to its end.
    Resolved,
    /// An edited copy has taken the record's place.
    Replaced,
    /// A person chose to go without the work.
    Discarded,
}

/// An operator's request, and the owner's answer.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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
    /// For an edit, the copy's payload. A list leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub payload: Option<String>,
    /// Whether the owner has answered.
    pub answered: bool,
    /// Why the owner did not do it.
    pub refusal: Option<String>,
    /// What has come of it. A list leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: Option<RequestOutcome>,
}

/// What a person wrote on a case.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    /// When.
    pub at: Timestamp,
    /// Who.
    pub author: String,
    /// What.
    pub text: String,
}

/// A change to how a case is tracked. What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Triage {
    /// Who takes it. An empty name hands it back.
    pub assignee: Option<String>,
    /// When it is escalated. It cannot be after the case's `expiry`.
    pub respond_by: Option<Timestamp>,
    /// A note to add.
    pub note: Option<String>,
}

/// Which cases to list. What is empty selects all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CaseFilter {
    /// The closed ones, the latest first. Otherwise the rest, the longest waiting first.
    #[serde(skip_serializing_if = "is_default")]
    pub closed: bool,
    /// Words from its ids, key, cause or error.
    #[serde(skip_serializing_if = "is_default")]
    pub q: String,
    /// Its service.
    #[serde(skip_serializing_if = "is_default")]
    pub service: String,
    /// Its whole cause.
    #[serde(skip_serializing_if = "is_default")]
    pub cause: String,
    /// Who has taken it, or `nobody`.
    #[serde(skip_serializing_if = "is_default")]
    pub assignee: String,
    /// Only those that are past their deadlines.
    #[serde(skip_serializing_if = "is_default")]
    pub overdue: bool,
    /// How many: 100 unless given, and at most 1,000.
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    /// How many to pass over first.
    #[serde(skip_serializing_if = "is_default")]
    pub offset: u32,
}

/// The cases that have one cause.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CauseGroup {
    /// The cause.
    pub cause: String,
    /// How many.
    pub cases: i64,
    /// When the oldest opened.
    pub since: Timestamp,
}

/// A retry or a discard of many cases, for a dry run. It needs `cases`, a `filter` that narrows the queue, or `all`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkPlan {
    /// `retry` or `discard`.
    pub action: Action,
    /// Which open cases. It takes no `limit` or `offset`.
    #[serde(default)]
    pub filter: CaseFilter,
    /// If there are any, only these.
    #[serde(default)]
    pub cases: Vec<Uuid>,
    /// Take every open case, if there is neither a filter nor a list of cases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    /// Why. A discard needs one.
    pub reason: Option<String>,
    /// How many a second: 10 unless given, and at most 1,000.
    pub per_second: Option<u32>,
}

/// A retry or a discard of many cases: those that its dry run found, as they were then.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Bulk {
    /// Its id.
    pub id: Uuid,
    /// What it asks of each.
    pub action: Action,
    /// Where it stands.
    pub state: BulkState,
    /// Who planned it, or once it has started, who started it.
    pub author: String,
    /// When it was planned.
    pub at: Timestamp,
    /// Why.
    pub reason: Option<String>,
    /// How many a second.
    pub per_second: u32,
    /// What it would do, a sentence at a time.
    pub preview: Vec<String>,
    /// How many cases it is for.
    pub cases: i64,
    /// How many matched, and do not take the action.
    pub left_out: i64,
    /// How many it has yet to ask about.
    pub waiting: i64,
    /// How many their owners are at work on.
    pub in_hand: i64,
    /// How many it has closed.
    pub closed: i64,
    /// How many it left alone, because they had changed or closed before their turn.
    #[serde(default)]
    pub passed_over: i64,
    /// How many were refused, or have opened again.
    #[serde(default)]
    pub failed: i64,
    /// How many replays may or may not have been written.
    #[serde(default)]
    pub in_doubt: i64,
    /// The 20 commonest reasons for those three.
    #[serde(default)]
    pub reasons: Vec<BulkReason>,
    /// How many of those three are open now.
    pub still_open: i64,
}

/// Why a [`Bulk`] did not close some of its cases.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BulkReason {
    /// What became of them.
    pub outcome: BulkOutcome,
    /// Why.
    pub reason: String,
    /// How many.
    pub cases: i64,
}

/// Which of a [`Bulk`]'s counts a reason belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum BulkOutcome {
    PassedOver,
    Failed,
    InDoubt,
}

/// Where a [`Bulk`] stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BulkState {
    /// Nothing has been done. It can be started for an hour.
    DryRun,
    /// It is asking.
    Running,
    /// A person has stopped it.
    Stopped,
    /// It has asked about every case.
    Finished,
}

impl Request {
    /// The words by which a refusal says that Kafka's answer to a replay was lost. Stored refusals have them.
    pub const IN_DOUBT: &str = "may still have been written";

    /// Whether it was a replay that may or may not have been written.
    pub fn is_in_doubt(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| refusal.contains(Self::IN_DOUBT))
    }
}

impl CaseState {
    /// Whether the case is over.
    pub fn is_closed(self) -> bool {
        !matches!(self, Self::Open | Self::InHand)
    }
}

impl fmt::Display for CaseState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for BulkOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PassedOver => "passed over",
            Self::Failed => "failed",
            Self::InDoubt => "in doubt",
        })
    }
}

impl fmt::Display for BulkState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

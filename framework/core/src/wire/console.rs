//! The JSON of the console's API.

mod cases;
mod outcome;
mod overview;
mod sagas;

use std::fmt;

pub use cases::{
    Bulk, BulkOutcome, BulkPlan, BulkReason, BulkState, Case, CaseFilter, CaseState, CauseGroup, Note, Request, Triage,
};
pub use outcome::{RequestOutcome, RequestState};
pub use overview::{AlertEndpoint, Hour, ManualWork, Overview, SagaSince, Silence};
pub use sagas::{FlowVersion, SagaDetail, SagaFilter, SagaSummary, ServiceSeen};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// Part of a list.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    /// How many there are in the whole list.
    pub total: i64,
    /// Those asked for.
    pub items: Vec<T>,
}

/// Someone who may use the console.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    /// Their name, in the history and the audit log.
    pub name: String,
    /// What they may do.
    pub role: Role,
}

/// What a person may do. Each role may do all that those before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Looks, and sees no payload and no provider's reply.
    Viewer,
    /// Works cases and sagas.
    Operator,
    /// Also approves and refuses.
    Approver,
    /// Also erases.
    Admin,
}

/// Something that a person did, or was not allowed to.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AuditLine {
    /// When.
    pub at: Timestamp,
    /// Who.
    pub author: String,
    /// What.
    pub action: String,
    /// To which case, saga, step or bulk.
    pub target: String,
    /// Their reason, or why it was refused. It is erased with its saga.
    pub detail: Option<String>,
}

/// Which lines of the audit log to list, the newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AuditFilter {
    /// Only those of this author or this target. A saga's id also finds those of its cases.
    pub q: Option<String>,
    /// How many: 100 unless given, and at most 1,000.
    pub limit: Option<u32>,
    /// How many to pass over first.
    pub offset: u32,
}

/// The body of every error response.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// What went wrong, and what to do.
    pub error: String,
}

impl<T> From<Vec<T>> for Page<T> {
    fn from(items: Vec<T>) -> Self {
        Self { total: items.len() as i64, items }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

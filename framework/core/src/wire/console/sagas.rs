use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Case;
use crate::{
    Cancel, Declaration, Link, SagaId, Timestamp, is_default,
    rules::{Awaited, Offer, Status, StepSummary},
    wire::Entry,
};

/// A saga in a list.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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
    /// Whom it is for.
    pub customer: Option<String>,
}

/// Which sagas to list, the newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SagaFilter {
    /// Its whole id, its customer's, or a provider's reference in its history.
    #[serde(skip_serializing_if = "is_default")]
    pub q: String,
    /// Its flow.
    #[serde(skip_serializing_if = "is_default")]
    pub flow: String,
    /// Its status.
    #[serde(skip_serializing_if = "is_default")]
    pub status: String,
    /// How many: 100 unless given, and at most 1,000.
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    /// How many to pass over first.
    #[serde(skip_serializing_if = "is_default")]
    pub offset: u32,
}

/// All that the console has of a saga. It keeps neither its input nor its steps' outputs.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SagaDetail {
    /// What a list shows.
    #[serde(flatten)]
    pub summary: SagaSummary,
    /// Its version of its flow.
    pub declaration: Declaration,
    /// Who asked for it.
    pub requested_by: Option<String>,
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

/// A version of a flow.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FlowVersion {
    /// What was declared.
    #[serde(flatten)]
    pub declaration: Declaration,
    /// How many of its sagas have not ended.
    pub in_flight: i64,
    /// When a service last said anything of it.
    pub heard_at: Option<Timestamp>,
    /// Its steps that are paused.
    pub paused: Vec<String>,
}

/// A service that the console has heard from.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ServiceSeen {
    /// Its name.
    pub service: String,
    /// When it last said anything. One with nothing to do says nothing.
    pub heard_at: Timestamp,
    /// The versions that it has spoken of, such as `trip@1`.
    pub flows: Vec<String>,
}

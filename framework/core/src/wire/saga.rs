use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Evidence, Saga, StepState, Timestamp};

/// News of a saga. It carries the sender's whole view, so a receiver can act on this event alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SagaChanged {
    /// The sender's view after the change.
    pub saga: Saga,
    /// The services that have a part in the flow. One that has yet to be deployed with it keeps the event.
    pub participants: BTreeSet<String>,
    /// What the sender just did to its steps. A start and a cancel have none.
    #[serde(default)]
    pub entries: Vec<Entry>,
}

/// One line of a saga's history. It is never changed or replaced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The step's owner.
    pub service: String,
    /// The step.
    pub step: String,
    /// The step's version after the change.
    pub version: u32,
    /// Sorts causes before their effects, whatever the services' clocks say.
    pub clock: u64,
    /// When it happened, by the clock of the owner's database.
    pub at: Timestamp,
    /// The step's state after the change.
    pub state: StepState,
    /// The attempts spent so far in this phase.
    pub attempts: u32,
    /// The idempotency key of this phase.
    pub key: Option<String>,
    /// What identifies the effect or the compensation that this entry records.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The error, the rejection, or why a skip or a compensation was decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_default;

/// A flow as plain data, in the form that services announce. [`Flow`](crate::Flow) checks it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Declaration {
    /// The flow's name on the wire.
    pub name: String,
    /// A saga keeps the version that it began with.
    pub version: u32,
    /// The service that starts and cancels its sagas.
    pub starter: String,
    /// How long a saga may take before a person is told.
    pub deadline_seconds: u32,
    /// Whether the deadline also cancels the saga.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deadline_cancels: bool,
    /// How long an undo waits on an *order* edge for an owner that says nothing.
    pub patience_seconds: u32,
    /// How long undos may go on, from when the saga began to stop, before they go to a person.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recovery_seconds: Option<u32>,
    /// The steps.
    pub steps: Vec<StepDeclaration>,
}

/// A step as plain data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepDeclaration {
    /// The step's name on the wire.
    pub name: String,
    /// The service that runs it.
    pub owner: String,
    /// Its place around the pivot.
    pub kind: StepKind,
    /// The steps that must be done before it starts.
    #[serde(default)]
    pub after: Vec<String>,
    /// The earlier steps whose outputs it reads.
    #[serde(default)]
    pub reads: Vec<String>,
    /// How often it runs in one saga.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repetition: Repetition,
    /// The earlier step that it stands in for. It runs only if the saga went on without that one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub instead_of: Option<String>,
    /// Whether its type of rejection has no value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub never_rejected: bool,
    /// What follows a rejection. With none, the saga compensates, or past the pivot asks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub if_rejected: Option<Policy>,
    /// What follows when its attempts or its time are spent, and it is known to have had no effect.
    /// With none, a person is asked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub if_spent: Option<Policy>,
    /// How long it may take, from its start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within_seconds: Option<u32>,
    /// *Order* edges: its undo waits until these are settled or with a person. Without them it
    /// waits for every later step that does not wait for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo_after: Option<Vec<String>>,
    /// *Needs* edges: its undo waits for evidence that these have left no effect.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo_needs: Vec<String>,
    /// Its share of a recovery's external calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo_calls: Option<u32>,
    /// What a person picks from when they accept that its effect stays.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo_options: Vec<String>,
}

/// A step's place around the pivot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// Before the pivot, with a compensation.
    Undoable,
    /// Before the pivot. It cannot be taken back, so its compensation is a correction.
    Correctable,
    /// Before the pivot, declared to have no compensation: its effect stays.
    Kept,
    /// Before the pivot. It lapses by itself unless it is confirmed, which happens after the pivot.
    Hold,
    /// Decides the saga. If it succeeds, nothing is undone.
    Pivot,
    /// After the pivot. It is tried until it succeeds or reaches a person.
    Retried,
}

/// How often a step runs in one saga. The starter works it out from the input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Repetition {
    /// Always once.
    #[default]
    Once,
    /// Once, if it is wanted.
    When,
    /// Once for each item of a list, all at the same time.
    Each,
}

/// What a saga does about a step that has not happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// Keep trying, up to the step's deadline if it has one.
    Wait,
    /// Go on without it, by way of the steps that stand in for it if there are any.
    GoOn,
    /// Stop, and undo what was done.
    Compensate,
    /// Open a case.
    Ask,
}

impl Declaration {
    /// A flow with no steps yet, a deadline of one hour and a patience of fifteen minutes.
    pub fn new(name: &str, version: u32, starter: &str) -> Self {
        Self {
            name: name.to_owned(),
            version,
            starter: starter.to_owned(),
            deadline_seconds: 60 * 60,
            deadline_cancels: false,
            patience_seconds: 15 * 60,
            recovery_seconds: None,
            steps: Vec::new(),
        }
    }
}

impl StepDeclaration {
    /// A step that follows `after`, and has the defaults for all else.
    pub fn new(kind: StepKind, name: &str, owner: &str, after: &[&str]) -> Self {
        Self {
            name: name.to_owned(),
            owner: owner.to_owned(),
            kind,
            after: after.iter().map(|&name| name.to_owned()).collect(),
            reads: Vec::new(),
            repetition: Repetition::Once,
            instead_of: None,
            never_rejected: false,
            if_rejected: None,
            if_spent: None,
            within_seconds: None,
            undo_after: None,
            undo_needs: Vec::new(),
            undo_calls: None,
            undo_options: Vec::new(),
        }
    }

    pub(crate) fn may_be_omitted(&self) -> bool {
        [self.if_rejected, self.if_spent].contains(&Some(Policy::GoOn))
    }
}

impl StepKind {
    /// Whether a step of this kind has a compensation.
    pub fn has_undo(self) -> bool {
        matches!(self, Self::Undoable | Self::Correctable)
    }
}

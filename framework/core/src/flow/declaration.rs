use serde::{Deserialize, Serialize};

/// A flow as plain data, in the form that services announce. [`Flow`](crate::Flow) checks it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// The flow's name on the wire.
    pub name: String,
    /// A saga keeps the version that it began with.
    pub version: u32,
    /// The service that starts and cancels its sagas.
    pub starter: String,
    /// How long a saga may take before a person is told.
    pub deadline_seconds: u32,
    /// How long an undo waits on an *order* edge for an owner that says nothing.
    pub patience_seconds: u32,
    /// The steps.
    pub steps: Vec<StepDeclaration>,
}

/// A step as plain data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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
    /// *Order* edges: its undo waits until these are settled or with a person. Without them it
    /// waits for every step that comes after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undo_after: Option<Vec<String>>,
    /// *Needs* edges: its undo waits for evidence that these have left no effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undo_needs: Vec<String>,
}

/// A step's place around the pivot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// Before the pivot, with a compensation.
    Undoable,
    /// Before the pivot, declared to have no compensation: its effect stays.
    Kept,
    /// Decides the saga. If it succeeds, nothing is undone.
    Pivot,
    /// After the pivot. It is tried until it succeeds or reaches a person.
    Retried,
}

impl Declaration {
    /// A flow with no steps yet, a deadline of one hour and a patience of fifteen minutes.
    pub fn new(name: &str, version: u32, starter: &str) -> Self {
        Self {
            name: name.to_owned(),
            version,
            starter: starter.to_owned(),
            deadline_seconds: 60 * 60,
            patience_seconds: 15 * 60,
            steps: Vec::new(),
        }
    }
}

impl StepDeclaration {
    /// A step that follows `after`, reads nothing and has the default undo edges.
    pub fn new(kind: StepKind, name: &str, owner: &str, after: &[&str]) -> Self {
        Self {
            name: name.to_owned(),
            owner: owner.to_owned(),
            kind,
            after: after.iter().map(|&name| name.to_owned()).collect(),
            reads: Vec::new(),
            undo_after: None,
            undo_needs: Vec::new(),
        }
    }
}

mod check;
mod declaration;
mod edges;
mod risks;
mod step_set;

use std::time::Duration;

pub use check::FlowError;
pub use declaration::{Declaration, Policy, Repetition, StepDeclaration, StepKind};
pub use edges::{Edge, EdgeKind};
pub use risks::{Risk, RiskKind};
pub(crate) use step_set::StepSet;

use crate::seconds;

/// The most steps that a flow may declare.
pub const MAX_STEPS: usize = 32;

/// A [`Declaration`] that has been checked, with its graphs worked out.
#[derive(Debug, Clone)]
pub struct Flow {
    declaration: Declaration,
    steps: Vec<Step>,
    pivot: usize,
}

/// One step of a checked [`Flow`].
#[derive(Debug, Clone)]
pub struct Step {
    pub(crate) declared: StepDeclaration,
    /// The empty last step that stands in as the pivot of a flow that declares none.
    pub(crate) closes: bool,
    /// Whether another step reads this one's output.
    pub(crate) is_read: bool,
    pub(crate) instead_of: Option<usize>,
    pub(crate) ancestors: StepSet,
    pub(crate) undo_after: StepSet,
    pub(crate) undo_needs: StepSet,
}

impl Flow {
    /// What was declared.
    pub fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    /// The flow's name on the wire.
    pub fn name(&self) -> &str {
        &self.declaration.name
    }

    /// The flow's version.
    pub fn version(&self) -> u32 {
        self.declaration.version
    }

    /// The service that starts and cancels its sagas.
    pub fn starter(&self) -> &str {
        &self.declaration.starter
    }

    /// How long a saga may take, unless it is started with a deadline of its own.
    pub fn deadline(&self) -> Duration {
        seconds(self.declaration.deadline_seconds)
    }

    /// The steps in the order declared, then the closing step if the flow needs one.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The step of that name. The name of one of its items, such as `flight.2`, finds it too.
    pub fn step(&self, name: &str) -> Option<&Step> {
        let name = name.split_once('.').map_or(name, |(step, _)| step);
        self.steps.iter().find(|step| step.name() == name)
    }

    /// The starter and every owner of a step. A service may come more than once.
    pub fn participants(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.starter()).chain(self.steps.iter().map(Step::owner))
    }

    pub(crate) fn patience(&self) -> Duration {
        seconds(self.declaration.patience_seconds)
    }

    pub(crate) fn pivot(&self) -> usize {
        self.pivot
    }
}

impl Step {
    /// What was declared.
    pub fn declaration(&self) -> &StepDeclaration {
        &self.declared
    }

    /// The step's name on the wire.
    pub fn name(&self) -> &str {
        &self.declared.name
    }

    /// The one service that runs it and changes its state.
    pub fn owner(&self) -> &str {
        &self.declared.owner
    }

    /// Its place around the pivot.
    pub fn kind(&self) -> StepKind {
        self.declared.kind
    }

    pub(crate) fn if_rejected(&self) -> Policy {
        let usual = if self.kind() == StepKind::Retried { Policy::Ask } else { Policy::Compensate };
        self.declared.if_rejected.unwrap_or(usual)
    }

    pub(crate) fn if_spent(&self) -> Policy {
        self.declared.if_spent.unwrap_or(Policy::Ask)
    }
}

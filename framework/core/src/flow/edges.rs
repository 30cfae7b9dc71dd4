//! A flow's edges, for drawing it.

use super::{Flow, Step, StepSet};

/// One step waits for another. Each is given by its place in [`Flow::steps`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The step that goes first.
    pub from: usize,
    /// The step that waits.
    pub to: usize,
    /// In what.
    pub kind: EdgeKind,
}

/// The kinds of [`Edge`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    /// Going forward.
    After,
    /// In the order of undos.
    Order,
    /// An undo needs evidence that the other effect is gone.
    Needs,
}

impl Flow {
    /// The edges that do not follow from others. *Order* edges are only those between steps that have an undo.
    pub fn edges(&self) -> Vec<Edge> {
        let undone: StepSet = (0..self.steps.len()).filter(|&place| self.steps[place].kind().has_undo()).collect();
        let nearest = |all: &dyn Fn(&Step) -> StepSet, step: &Step| {
            all(step) - all(step).iter().flat_map(|via| all(&self.steps[via]).iter()).collect()
        };
        let of_step = |(to, step): (usize, &Step)| {
            let order = nearest(&|step| (step.undo_after | step.undo_needs) & undone, step) - step.undo_needs;
            let order = if undone.contains(to) { order } else { StepSet::default() };
            [
                (nearest(&|step| step.ancestors, step), EdgeKind::After),
                (order, EdgeKind::Order),
                (step.undo_needs, EdgeKind::Needs),
            ]
            .into_iter()
            .flat_map(move |(steps, kind)| steps.iter().map(move |from| Edge { from, to, kind }))
        };
        self.steps.iter().enumerate().flat_map(of_step).collect()
    }
}

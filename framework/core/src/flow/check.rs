//! Turns a declaration into a flow, or says what is wrong with it.

use super::{Declaration, Flow, MAX_STEPS, Policy, Repetition, Step, StepDeclaration, StepKind, StepSet};
use crate::{InvalidName, check_name, text::one_line};

const CLOSING_STEP: &str = "end";

/// Why a declaration is not a flow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum FlowError {
    #[error(transparent)]
    Name(#[from] InvalidName),
    #[error("a flow has 1 to {MAX_STEPS} steps, and this one has {0}")]
    StepCount(usize),
    #[error("a flow's version is 1 to 2147483647, and this one is {0}")]
    Version(u32),
    #[error("two steps are named `{0}`")]
    DuplicateStep(String),
    #[error("`{CLOSING_STEP}` names the closing step of a flow with no pivot: rename that step")]
    ReservedStep,
    #[error("step `{step}` refers to `{unknown}`, which is no step of this flow")]
    UnknownStep { step: String, unknown: String },
    #[error("step `{0}` comes after itself: its `after` edges form a cycle")]
    Cycle(String),
    #[error("the undo of `{0}` waits for itself: its undo edges form a cycle")]
    UndoCycle(String),
    #[error("`{0}` and `{1}` are both pivots, and a flow has at most one")]
    TwoPivots(String, String),
    #[error("step `{step}` runs beside the pivot `{pivot}`: it must come before or after it")]
    BesidePivot { step: String, pivot: String },
    #[error("step `{step}` comes after the pivot `{pivot}`, where nothing is undone: declare it Retried")]
    UndoAfterPivot { step: String, pivot: String },
    #[error(
        "step `{0}` has no undo, but no pivot comes before it: declare it Undoable, or Kept if its effect may stay"
    )]
    MissingUndo(String),
    #[error("step `{step}` reads `{read}`, which has not run by then")]
    ReadsLaterStep { step: String, read: String },
    #[error("the undo of `{step}` needs `{kept}` gone, but that step's effect always stays")]
    NeedsKeptStep { step: String, kept: String },
    #[error("step `{step}` {problem}")]
    Option { step: String, problem: &'static str },
}

impl TryFrom<Declaration> for Flow {
    type Error = FlowError;

    fn try_from(declaration: Declaration) -> Result<Self, FlowError> {
        check_names(&declaration)?;
        let (declared, pivot) = with_pivot(&declaration)?;
        let graph = Graph { steps: &declared };

        let after = graph.edges(|step| &step.after)?;
        let reads = graph.edges(|step| &step.reads)?;
        let undo_needs = graph.edges(|step| &step.undo_needs)?;
        let mut undo_after = graph.edges(|step| step.undo_after.as_deref().unwrap_or_default())?;
        let instead_of = graph.edges(|step| step.instead_of.as_slice())?;
        let ancestors = graph.reach(after, FlowError::Cycle)?;
        let waits = |order: &[StepSet]| {
            graph.reach(
                order.iter().zip(&undo_needs).map(|(&order, &needs)| order | needs).collect(),
                FlowError::UndoCycle,
            )
        };
        // By default an undo waits for each later step, except where the declared edges lead the other way.
        for index in (0..declared.len()).rev().filter(|&index| declared[index].undo_after.is_none()) {
            let waits = waits(&undo_after)?;
            let later = (0..declared.len()).filter(|&later| ancestors[later].contains(index));
            undo_after[index] = later.filter(|&later| !waits[later].contains(index)).collect();
        }
        waits(&undo_after)?;

        for index in 0..declared.len() {
            let step = || graph.name(index);
            graph.check_place(index, pivot, &ancestors)?;
            if let Some(read) = (reads[index] - ancestors[index]).iter().next() {
                return Err(FlowError::ReadsLaterStep { step: step(), read: graph.name(read) });
            }
            let stays = |&other: &usize| matches!(declared[other].kind, StepKind::Kept | StepKind::Correctable);
            if let Some(kept) = undo_needs[index].iter().find(stays) {
                return Err(FlowError::NeedsKeptStep { step: step(), kept: graph.name(kept) });
            }
            let first_choice =
                instead_of[index].iter().next().map(|other| (&declared[other], ancestors[index].contains(other)));
            if let Some(problem) = misfit(&declared[index], first_choice) {
                return Err(FlowError::Option { step: step(), problem });
            }
        }

        let steps = declared.into_iter().enumerate().map(|(index, step)| Step {
            declared: step,
            closes: index == declaration.steps.len(),
            is_read: reads.iter().any(|reads| reads.contains(index)),
            instead_of: instead_of[index].iter().next(),
            ancestors: ancestors[index],
            undo_after: undo_after[index],
            undo_needs: undo_needs[index],
        });
        Ok(Self { steps: steps.collect(), pivot, declaration })
    }
}

fn check_names(flow: &Declaration) -> Result<(), FlowError> {
    check_name("flow name", &flow.name)?;
    check_name("service name", &flow.starter)?;
    if flow.version == 0 || i32::try_from(flow.version).is_err() {
        return Err(FlowError::Version(flow.version));
    }
    if !(1..=MAX_STEPS).contains(&flow.steps.len()) {
        return Err(FlowError::StepCount(flow.steps.len()));
    }
    for (index, step) in flow.steps.iter().enumerate() {
        check_name("step name", &step.name)?;
        check_name("service name", &step.owner)?;
        step.undo_options.iter().try_for_each(|option| check_name("name for an option", option))?;
        if flow.steps[..index].iter().any(|earlier| earlier.name == step.name) {
            return Err(FlowError::DuplicateStep(step.name.clone()));
        }
    }
    Ok(())
}

/// Why a step's options do not go together. `first_choice` is the step that it stands in for, and whether that is earlier.
fn misfit(step: &StepDeclaration, first_choice: Option<(&StepDeclaration, bool)>) -> Option<&'static str> {
    let is_certain = step.repetition == Repetition::Once && first_choice.is_none() && !step.may_be_omitted();
    let has_undo_options = step.undo_after.is_some() || !step.undo_needs.is_empty() || step.undo_calls.is_some();
    let problems = [
        (
            step.kind == StepKind::Pivot && !is_certain,
            "is the pivot, which runs just once in every saga that completes",
        ),
        (
            step.kind == StepKind::Retried && [step.if_rejected, step.if_spent].contains(&Some(Policy::Compensate)),
            "comes after the pivot, where it is too late to compensate",
        ),
        (has_undo_options && !step.kind.has_undo(), "has edges or calls for an undo, and no undo"),
        (step.undo_calls == Some(0), "leaves its undo no call"),
        (first_choice.is_some_and(|(_, is_earlier)| !is_earlier), "stands in for a step that does not come before it"),
        (
            first_choice.is_some_and(|(other, _)| !other.may_be_omitted()),
            "stands in for a step that the saga never goes on without: give that one `if rejected [GoOn]`",
        ),
    ];
    problems.into_iter().find_map(|(is_so, problem)| is_so.then_some(problem))
}

/// The steps and the pivot's place. A flow with no pivot gets an empty last step of its starter,
/// so that one writer decides between completion and a cancel.
fn with_pivot(flow: &Declaration) -> Result<(Vec<StepDeclaration>, usize), FlowError> {
    let mut steps = flow.steps.clone();
    let mut pivots = flow.steps.iter().enumerate().filter(|(_, step)| step.kind == StepKind::Pivot);
    match (pivots.next(), pivots.next()) {
        (Some((pivot, _)), None) => Ok((steps, pivot)),
        (Some((_, one)), Some((_, other))) => Err(FlowError::TwoPivots(one.name.clone(), other.name.clone())),
        (None, _) => {
            let all: Vec<&str> = flow.steps.iter().map(|step| step.name.as_str()).collect();
            if all.contains(&CLOSING_STEP) {
                return Err(FlowError::ReservedStep);
            }
            steps.push(StepDeclaration::new(StepKind::Pivot, CLOSING_STEP, &flow.starter, &all));
            Ok((steps, all.len()))
        }
    }
}

struct Graph<'a> {
    steps: &'a [StepDeclaration],
}

impl Graph<'_> {
    fn name(&self, index: usize) -> String {
        self.steps[index].name.clone()
    }

    /// For each step, the steps that `targets` names.
    fn edges(&self, targets: impl Fn(&StepDeclaration) -> &[String]) -> Result<Vec<StepSet>, FlowError> {
        let place = |step: &StepDeclaration, name: &String| {
            self.steps
                .iter()
                .position(|other| other.name == *name)
                .ok_or_else(|| FlowError::UnknownStep { step: step.name.clone(), unknown: one_line(name, 80) })
        };
        self.steps.iter().map(|step| targets(step).iter().map(|name| place(step, name)).collect()).collect()
    }

    /// For each step, all that its edges lead to, however far.
    fn reach(&self, mut edges: Vec<StepSet>, cycle: fn(String) -> FlowError) -> Result<Vec<StepSet>, FlowError> {
        for via in 0..edges.len() {
            let onward = edges[via];
            for reached in edges.iter_mut().filter(|reached| reached.contains(via)) {
                *reached = *reached | onward;
            }
        }
        match (0..edges.len()).find(|&index| edges[index].contains(index)) {
            Some(index) => Err(cycle(self.name(index))),
            None => Ok(edges),
        }
    }

    fn check_place(&self, index: usize, pivot: usize, ancestors: &[StepSet]) -> Result<(), FlowError> {
        let (before, after) = (ancestors[pivot].contains(index), ancestors[index].contains(pivot));
        let (step, pivot) = (self.name(index), self.name(pivot));
        match self.steps[index].kind {
            StepKind::Pivot => Ok(()),
            _ if !before && !after => Err(FlowError::BesidePivot { step, pivot }),
            StepKind::Retried if before => Err(FlowError::MissingUndo(step)),
            kind if after && kind != StepKind::Retried => Err(FlowError::UndoAfterPivot { step, pivot }),
            _ => Ok(()),
        }
    }
}

//! What the code that `flow!` writes refers to.
#![allow(missing_docs)]

use std::{any::TypeId, collections::BTreeMap, sync::OnceLock, time::Duration};

pub use amends_core::{Declaration, Policy, StepKind};
use amends_core::{Repetition, StepDeclaration};

pub type Cache = OnceLock<Result<amends_core::Flow, amends_core::FlowError>>;

#[diagnostic::on_unimplemented(message = "a step's type must be `Result<Output, Rejection>`")]
pub trait Sides {
    type Ok;
    type Err;
}

impl<T, E> Sides for Result<T, E> {
    type Ok = T;
    type Err = E;
}

/// A step as a constant. It refers to others by their places.
pub struct Outline<Input> {
    pub kind: StepKind,
    pub name: &'static str,
    pub owner: &'static str,
    /// With none, it follows the step above.
    pub after: Option<&'static [usize]>,
    pub reads: &'static [usize],
    pub when: Option<fn(&Input) -> bool>,
    pub each: Option<fn(&Input) -> usize>,
    pub instead_of: Option<usize>,
    pub never_rejected: fn() -> bool,
    pub if_rejected: Option<Policy>,
    pub if_spent: Option<Policy>,
    pub within: Option<Duration>,
    pub undo_after: Option<&'static [usize]>,
    pub undo_needs: &'static [usize],
    pub undo_calls: Option<u32>,
    pub undo_options: &'static [&'static str],
}

impl<Input> Outline<Input> {
    pub const fn new<Rejection: 'static>(kind: StepKind, name: &'static str, owner: &'static str) -> Self {
        Self {
            kind,
            name,
            owner,
            after: None,
            reads: &[],
            when: None,
            each: None,
            instead_of: None,
            never_rejected: || TypeId::of::<Rejection>() == TypeId::of::<crate::Never>(),
            if_rejected: None,
            if_spent: None,
            within: None,
            undo_after: None,
            undo_needs: &[],
            undo_calls: None,
            undo_options: &[],
        }
    }

    pub const fn runs_once(&self) -> bool {
        let may_be_omitted =
            matches!(self.if_rejected, Some(Policy::GoOn)) || matches!(self.if_spent, Some(Policy::GoOn));
        self.when.is_none() && self.each.is_none() && self.instead_of.is_none() && !may_be_omitted
    }
}

pub mod flow_setting {
    use super::{Declaration, Duration, seconds};

    pub fn deadline(flow: &mut Declaration, time: Duration) {
        flow.deadline_seconds = seconds(time);
    }

    pub fn cancel_after(flow: &mut Declaration, time: Duration) {
        (flow.deadline_seconds, flow.deadline_cancels) = (seconds(time), true);
    }

    pub fn patience(flow: &mut Declaration, time: Duration) {
        flow.patience_seconds = seconds(time);
    }

    pub fn recovery(flow: &mut Declaration, time: Duration) {
        flow.recovery_seconds = Some(seconds(time));
    }
}

pub fn declare<Input>(name: &str, version: u32, starter: &str, steps: &[Outline<Input>]) -> Declaration {
    let name_of = |other: usize| steps[other].name.to_owned();
    let names = |others: &[usize]| others.iter().copied().map(name_of).collect();
    let declare = |(place, step): (usize, &Outline<Input>)| StepDeclaration {
        after: (0..steps.len()).filter(|&other| follows(steps, place, other)).map(name_of).collect(),
        reads: names(step.reads),
        repetition: match (step.each, step.when) {
            (Some(_), _) => Repetition::Each,
            (None, Some(_)) => Repetition::When,
            (None, None) => Repetition::Once,
        },
        instead_of: step.instead_of.map(name_of),
        never_rejected: (step.never_rejected)(),
        if_rejected: step.if_rejected,
        if_spent: step.if_spent,
        within_seconds: step.within.map(seconds),
        undo_after: step.undo_after.map(names),
        undo_needs: names(step.undo_needs),
        undo_calls: step.undo_calls,
        undo_options: step.undo_options.iter().map(|&option| option.to_owned()).collect(),
        ..StepDeclaration::new(step.kind, step.name, step.owner, &[])
    };
    Declaration { steps: steps.iter().enumerate().map(declare).collect(), ..Declaration::new(name, version, starter) }
}

pub fn counts<Input>(steps: &[Outline<Input>], input: &Input) -> BTreeMap<String, u32> {
    let count = |step: &Outline<Input>| {
        let is_wanted = step.when.is_none_or(|when| when(input));
        let count = if is_wanted { step.each.map_or(1, |each| each(input)) } else { 0 };
        (step.name.to_owned(), count.try_into().unwrap_or(u32::MAX))
    };
    steps.iter().filter(|step| step.when.is_some() || step.each.is_some()).map(count).collect()
}

/// Whether `early` is done by the time that `late` starts.
pub const fn comes_before<Input>(steps: &[Outline<Input>], early: usize, late: usize) -> bool {
    assert!(steps.len() <= amends_core::MAX_STEPS, "a flow has at most 32 steps");
    let (mut reached, mut to_visit) = (0_u64, 1_u64 << late);
    while to_visit != 0 {
        let step = to_visit.trailing_zeros() as usize;
        to_visit &= to_visit - 1;
        let mut other = 0;
        while other < steps.len() {
            if reached >> other & 1 == 0 && follows(steps, step, other) {
                reached |= 1 << other;
                to_visit |= 1 << other;
            }
            other += 1;
        }
    }
    reached >> early & 1 == 1
}

const fn follows<Input>(steps: &[Outline<Input>], step: usize, other: usize) -> bool {
    let Some(mut after) = steps[step].after else { return step == other + 1 };
    while let [first, rest @ ..] = after {
        if *first == other {
            return true;
        }
        after = rest;
    }
    false
}

fn seconds(duration: Duration) -> u32 {
    duration.as_secs().try_into().unwrap_or(u32::MAX).max(1)
}

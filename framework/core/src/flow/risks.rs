//! Designs that are allowed, and are likely to hurt.

use std::fmt;

use serde::Serialize;

use super::{Flow, Policy, Step, StepKind};

/// Something about one step that its flow's author should have meant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Risk {
    /// What sort it is.
    pub kind: RiskKind,
    /// The step.
    pub step: String,
    /// What can happen, and what to do about it.
    pub advice: String,
}

/// The sorts of [`Risk`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    /// An effect that cannot be taken back can be there when another step fails.
    IrreversibleTooEarly,
    /// A step can be refused when it is too late to undo anything.
    RejectedPastPivot,
    /// Nothing ends a step's attempts.
    EndlessWait,
    /// A step may use more time than its saga has.
    OutlastsDeadline,
}

impl Flow {
    /// Its risks, in the order of its steps.
    pub fn risks(&self) -> Vec<Risk> {
        let of_step = |(place, step): (usize, &Step)| {
            let found = [
                (RiskKind::IrreversibleTooEarly, self.irreversible_too_early(step)),
                (RiskKind::RejectedPastPivot, rejected_past_pivot(step)),
                (RiskKind::EndlessWait, endless_wait(step)),
                (RiskKind::OutlastsDeadline, self.outlasts_deadline(place)),
            ];
            let step = step.name().to_owned();
            found.into_iter().filter_map(move |(kind, advice)| Some(Risk { kind, step: step.clone(), advice: advice? }))
        };
        self.steps.iter().enumerate().flat_map(of_step).collect()
    }

    fn irreversible_too_early(&self, step: &Step) -> Option<String> {
        let what_stays = match step.kind() {
            StepKind::Kept => "its effect stays",
            StepKind::Correctable => "it can only be corrected",
            _ => return None,
        };
        let mut others = self.steps.iter().enumerate();
        let (_, other) = others.find(|&(place, other)| {
            other.name() != step.name() && !step.ancestors.contains(place) && other.can_stop_the_saga()
        })?;
        Some(format!("{what_stays} if `{}` then fails: move it behind that step, or behind the pivot", other.name()))
    }

    /// Only the first step of a chain that is too long is named.
    fn outlasts_deadline(&self, place: usize) -> Option<String> {
        let mut by_depth: Vec<_> = (0..self.steps.len()).collect();
        by_depth.sort_by_key(|&place| self.steps[place].ancestors.iter().count());
        let (mut starts, mut ends) = (vec![0; self.steps.len()], vec![0; self.steps.len()]);
        for place in by_depth {
            let step = &self.steps[place];
            starts[place] = step.ancestors.iter().map(|earlier| ends[earlier]).max().unwrap_or(0);
            ends[place] = starts[place] + u64::from(step.declared.within_seconds.unwrap_or(0));
        }
        let (end, deadline) = (ends[place], self.deadline().as_secs());
        (starts[place] <= deadline && deadline < end).then(|| {
            format!("it and the steps before it may take {end} s, and the saga is overdue after {deadline} s: lengthen the deadline")
        })
    }
}

impl Step {
    fn can_be_rejected(&self) -> bool {
        !self.closes && !self.declared.never_rejected
    }

    fn can_stop_the_saga(&self) -> bool {
        self.if_spent() == Policy::Compensate || (self.can_be_rejected() && self.if_rejected() == Policy::Compensate)
    }
}

fn rejected_past_pivot(step: &Step) -> Option<String> {
    let advice = "it can be rejected when nothing can be undone any more, and a person must then act: \
                  move what can refuse before the pivot, or say `if rejected [GoOn]` or `[Ask]`";
    (step.kind() == StepKind::Retried && step.can_be_rejected() && step.declared.if_rejected.is_none())
        .then(|| advice.to_owned())
}

fn endless_wait(step: &Step) -> Option<String> {
    let waits = [step.if_rejected(), step.if_spent()].contains(&Policy::Wait);
    (waits && step.declared.within_seconds.is_none())
        .then(|| "it is tried for ever, and what came before it stays in effect meanwhile: give it `within`".to_owned())
}

impl fmt::Display for RiskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::{StepKind::*, *};
    use crate::{Declaration, StepDeclaration};

    fn step(kind: StepKind, name: &str, after: &[&str], change: fn(&mut StepDeclaration)) -> StepDeclaration {
        let mut step = StepDeclaration::new(kind, name, "owner", after);
        change(&mut step);
        step
    }

    fn risks<const N: usize>(steps: [StepDeclaration; N]) -> Vec<String> {
        let flow =
            Flow::try_from(Declaration { steps: steps.into(), ..Declaration::new("flow", 1, "starter") }).unwrap();
        flow.risks().iter().map(|risk| format!("{} {}", risk.kind, risk.step)).collect()
    }

    #[test]
    fn an_irreversible_step_is_a_risk_only_while_another_can_still_fail() {
        let (mail, safe) =
            (|after| step(Kept, "mail", after, |_| {}), |step: &mut StepDeclaration| step.never_rejected = true);
        assert_eq!(risks([mail(&[]), step(Pivot, "pay", &["mail"], |_| {})]), ["irreversible-too-early mail"]);
        assert_eq!(risks([mail(&[]), step(Undoable, "beside", &[], |_| {})]), ["irreversible-too-early mail"]);
        assert_eq!(risks([mail(&[]), step(Pivot, "pay", &["mail"], safe)]), [""; 0]);
        assert_eq!(risks([step(Undoable, "book", &[], |_| {}), mail(&["book"])]), [""; 0]);
    }

    #[test]
    fn late_rejections_endless_waits_and_short_deadlines_are_named() {
        let slow = |step: &mut StepDeclaration| step.within_seconds = Some(2000);
        let steps = [
            step(Undoable, "poll", &[], |step| step.if_spent = Some(Policy::Wait)),
            step(Undoable, "first", &["poll"], slow),
            step(Pivot, "second", &["first"], slow),
            step(Retried, "ship", &["second"], |_| {}),
            step(Retried, "thank", &["ship"], |step| step.if_rejected = Some(Policy::GoOn)),
        ];
        assert_eq!(risks(steps), ["endless-wait poll", "outlasts-deadline second", "rejected-past-pivot ship"]);
    }
}

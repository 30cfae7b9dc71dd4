//! Random flows.

use amends_core::{Declaration, Flow, Policy, Repetition, StepDeclaration, StepKind::*};

const NAMES: [&str; 3] = ["a", "b", "c"];
const SERVICES: [&str; 3] = ["starter", "left", "right"];

/// Two or three steps with random edges and options, then perhaps a pivot and a step after it.
pub(crate) fn random(seed: u64) -> Declaration {
    let mut dice = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(|| roll(&mut dice))
        .find(|flow| Flow::try_from(flow.clone()).is_ok())
        .expect("there is no end to them")
}

fn roll(dice: &mut fastrand::Rng) -> Declaration {
    let (early, mut steps) = (&NAMES[..dice.usize(2..=3)], Vec::<StepDeclaration>::new());
    for (place, name) in early.iter().enumerate() {
        let after: Vec<_> = early[..place].iter().copied().filter(|_| dice.u8(..4) > 0).collect();
        let kind = [Undoable, Undoable, Undoable, Correctable, Kept, Hold][dice.usize(..6)];
        let mut step = StepDeclaration::new(kind, name, SERVICES[dice.usize(..3)], &after);
        match (dice.u8(..10), steps.last_mut()) {
            (0, _) => step.repetition = Repetition::When,
            (1, _) => (step.if_rejected, step.if_spent) = (Some(Policy::Ask), Some(Policy::Compensate)),
            (2, _) => step.within_seconds = Some(90),
            (3 | 4, _) => step.undo_calls = Some(1),
            (5, Some(last)) => {
                (last.if_rejected, last.if_spent, step.instead_of) =
                    (Some(Policy::GoOn), Some(Policy::GoOn), Some(last.name.clone()));
                step.after = vec![last.name.clone()];
            }
            (6, Some(last)) => step.undo_needs.push(last.name.clone()),
            (7, Some(last)) => last.undo_needs.push(step.name.clone()),
            _ => {}
        }
        steps.push(step);
    }
    let late = [(Pivot, "pivot", early), (Retried, "tail", &["pivot"])];
    steps.extend(
        late[..dice.usize(..=2)]
            .iter()
            .map(|&(kind, name, after)| StepDeclaration::new(kind, name, SERVICES[dice.usize(..3)], after)),
    );
    Declaration {
        steps,
        deadline_cancels: dice.bool(),
        recovery_seconds: dice.bool().then_some(600),
        ..Declaration::new("random", 1, "starter")
    }
}

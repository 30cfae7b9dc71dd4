//! What becomes of a case that nobody answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Owner, advance};
use crate::{Flow, Phase, Saga, StepState, Terms, Timestamp, wire::Entry};

/// Each round plays one timer, or passes one service's move on to the others.
const MOST_ROUNDS: usize = 256;

/// When the services stop waiting for a person, and what they do then.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Expiry {
    /// When. Nothing that is set in the console moves it.
    pub at: Timestamp,
    /// What happens, such as "`contract` is rejected, and the saga compensates". It quotes nobody.
    pub outcome: String,
}

/// Plays the saga's timers forward until the case of `phase` of the named step ends: by the end of an approval's
/// time, a deadline that cancels, or a hold that runs out. With `None`, the case waits for as long as it takes.
pub fn expiry(flow: &Flow, saga: &Saga, step: &str, phase: Phase) -> Option<Expiry> {
    let trouble_in = |saga: &Saga| Some(saga.steps.get(step)?.troubles.get(&phase)?.version);
    let (version, opened_at) = (trouble_in(saga)?, saga.steps[step].troubles[&phase].at);
    let (mut saga, mut now) = (saga.clone(), opened_at);
    for _ in 0..MOST_ROUNDS {
        let (mut has_moved, mut timers) = (false, Vec::new());
        for service in flow.participants() {
            let owner = Owner { service, terms: &|_| Terms::default(), idle: &[], heard_at: opened_at };
            let moves = advance(flow, &mut saga, &owner, now);
            if trouble_in(&saga) != Some(version) {
                // What is due already is no deadline: its owner only has yet to hear of it.
                let entry = moves.entries.iter().rfind(|entry| entry.step == step).filter(|_| now > opened_at)?;
                return Some(Expiry { at: now, outcome: describe(entry) });
            }
            has_moved |= moves.cancelled || !moves.entries.is_empty();
            timers.extend(moves.review_at);
        }
        if !has_moved {
            now = timers.into_iter().min()?;
        }
    }
    None
}

fn describe(entry: &Entry) -> String {
    let step = &entry.step;
    match entry.state {
        StepState::Failed => format!("`{step}` is rejected, and the saga compensates"),
        StepState::Omitted => format!("`{step}` is rejected, and the saga goes on without it"),
        StepState::Skipped => format!("`{step}` is called off, because the saga runs out of time"),
        state if state.is_stuck() => format!("the wait ends, and `{step}` needs a person again"),
        state => format!("`{step}` becomes {state}"),
    }
}

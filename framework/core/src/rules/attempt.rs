//! What the result of an attempt, or a person's retry, does to a step.

use std::time::Duration;

use super::write;
use crate::{
    Evidence, Flow, Json, MAX_SHARED_OUTPUT_BYTES, Phase, Saga, Step, StepKind, StepState, Timestamp,
    text::{MAX_ERROR_BYTES, one_line},
    wire::Entry,
};

/// How an attempt at a step or a compensation ended.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// It took effect.
    Succeeded {
        /// What the handler returned.
        output: Json,
        /// What people are shown of it.
        evidence: Evidence,
    },
    /// It was refused for good and had no effect, by the word of whoever would have carried it out.
    Rejected {
        /// Why, for people.
        reason: String,
        /// Why, for programs: the handler's typed rejection.
        rejection: Json,
    },
    /// Anything else. This never fails a step.
    Setback(Setback),
}

/// An attempt that settled nothing.
#[derive(Debug, Clone)]
pub struct Setback {
    /// What went wrong.
    pub error: String,
    /// Whether the attempt may have taken effect all the same.
    pub in_doubt: bool,
    /// Whether it counts as an attempt. A shutdown, for one, does not.
    pub charged: bool,
    /// Whether the owner gives up and asks a person.
    pub last: bool,
}

/// A change that the step's state does not allow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("step `{step}` is {state}, so {consequence}")]
pub struct Misstep {
    step: String,
    state: StepState,
    consequence: &'static str,
}

/// Records the outcome of an attempt at `phase` of the named step.
pub fn conclude(
    flow: &Flow,
    saga: &mut Saga,
    step: &str,
    phase: Phase,
    outcome: Outcome,
    now: Timestamp,
) -> Result<Entry, Misstep> {
    // An answer that comes late settles a doubt that has gone to a person meanwhile.
    let ends_doubt =
        !matches!(outcome, Outcome::Setback(_)) && saga.steps.get(step).is_some_and(|record| record.in_doubt);
    let under_way = |state: StepState| (state.is_active() || ends_doubt) && state.phase() == Some(phase);
    let step = find(flow, saga, step, under_way, "no such attempt is under way")?;
    let mut reason = None;
    let entry = write(saga, step, now, |record| {
        let charged = !matches!(outcome, Outcome::Setback(Setback { charged: false, .. }));
        record.attempts = record.attempts.saturating_add(charged.into());
        record.in_doubt = matches!(&outcome, Outcome::Setback(setback) if setback.in_doubt || record.in_doubt);
        record.state = match (outcome, phase) {
            (Outcome::Succeeded { output, evidence }, Phase::Forward) => {
                record.output = shareable(output).filter(|_| step.is_read);
                record.effect = evidence.clipped();
                StepState::Done
            }
            (Outcome::Succeeded { evidence, .. }, Phase::Compensation) => {
                record.compensation = evidence.clipped();
                StepState::Compensated
            }
            (Outcome::Rejected { reason: why, rejection }, Phase::Forward) if step.kind() != StepKind::Retried => {
                record.output = shareable(rejection);
                reason = Some(one_line(&why, 512));
                record.rejection.clone_from(&reason);
                StepState::Failed
            }
            (Outcome::Rejected { reason: why, .. }, _) => {
                reason = Some(one_line(&format!("rejected: {why}"), MAX_ERROR_BYTES));
                stuck(phase)
            }
            (Outcome::Setback(setback), _) => {
                reason = Some(one_line(&setback.error, MAX_ERROR_BYTES));
                if setback.last { stuck(phase) } else { active(phase, record.in_doubt) }
            }
        };
    });
    Ok(Entry { reason, ..entry })
}

/// Takes a step back from a person, to be tried again under the same key.
pub fn resume(flow: &Flow, saga: &mut Saga, step: &str, now: Timestamp) -> Result<Entry, Misstep> {
    let step = find(flow, saga, step, StepState::is_with_a_person, "there is nothing to retry")?;
    let entry = write(saga, step, now, |record| {
        let phase = if record.state == StepState::Stuck { Phase::Forward } else { Phase::Compensation };
        record.state = active(phase, record.in_doubt);
    });
    Ok(Entry { reason: Some("retried by an operator".to_owned()), ..entry })
}

/// Whether a call in doubt may be repeated: the provider must still know its key when the repeat
/// arrives, which can be as late as the call's `timeout`.
pub fn key_is_honoured(window: Duration, since_first_call: Duration, timeout: Duration) -> bool {
    since_first_call.saturating_add(timeout) < window
}

fn find<'a>(
    flow: &'a Flow,
    saga: &Saga,
    name: &str,
    allowed: impl Fn(StepState) -> bool,
    consequence: &'static str,
) -> Result<&'a Step, Misstep> {
    let state = saga.state(name);
    flow.step(name).filter(|_| allowed(state)).ok_or_else(|| Misstep { step: name.to_owned(), state, consequence })
}

fn shareable(output: Json) -> Option<Json> {
    (output.as_str().len() <= MAX_SHARED_OUTPUT_BYTES).then_some(output)
}

fn active(phase: Phase, in_doubt: bool) -> StepState {
    match (phase, in_doubt) {
        (Phase::Forward, false) => StepState::Running,
        (Phase::Forward, true) => StepState::Unknown,
        (Phase::Compensation, false) => StepState::Compensating,
        (Phase::Compensation, true) => StepState::CompensationUnknown,
    }
}

fn stuck(phase: Phase) -> StepState {
    match phase {
        Phase::Forward => StepState::Stuck,
        Phase::Compensation => StepState::CompensationStuck,
    }
}

//! What an owner does next. Every participant applies the same rules to its own view, and that is
//! all the coordination there is.
//!
//! A rule acts only on facts that stay true, such as "this step was rejected". An old view can
//! therefore make a service late, but not wrong.

mod advance;
mod allowance;
mod attempt;
mod situation;
mod status;

pub use advance::{Advance, Cancelled, advance, cancel};
pub use allowance::{Mishap, Tally};
pub use attempt::{Misstep, Outcome, Setback, conclude, key_is_honoured, resume};
pub use status::{Awaited, Status, awaited, status};

use crate::{Evidence, Saga, Step, StepRecord, StepState, Timestamp, wire::Entry};

/// Changes one step as its owner, and returns the history entry that says so.
fn write(saga: &mut Saga, step: &Step, now: Timestamp, change: impl FnOnce(&mut StepRecord)) -> Entry {
    let record = saga.steps.entry(step.name().to_owned()).or_default();
    record.version = record.version.saturating_add(1);
    change(record);
    let record = record.clone();
    let phase = record.state.phase().filter(|_| !step.closes);
    Entry {
        service: step.owner().to_owned(),
        step: step.name().to_owned(),
        version: record.version,
        clock: saga.clock(),
        at: now,
        state: record.state,
        attempts: record.attempts,
        key: phase.map(|phase| saga.key(step.name(), phase)),
        evidence: match record.state {
            StepState::Done => record.effect,
            StepState::Compensated => record.compensation,
            _ => Evidence::default(),
        },
        reason: None,
    }
}

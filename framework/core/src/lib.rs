//! The decisions of Amends, with no I/O, clock or randomness.
//!
//! A [`Flow`] says what should happen, and a [`Saga`] is one service's view of what has. The
//! functions in [`rules`] take both and say what an owner does next. [`wire`] has what services
//! tell each other.

mod flow;
mod json;
mod key;
mod moment;
mod name;
pub mod rules;
mod saga;
mod step;
pub mod text;
pub mod wire;

use std::time::Duration;

pub use flow::{
    Declaration, Edge, EdgeKind, Flow, FlowError, MAX_STEPS, Policy, Repetition, Risk, RiskKind, Step, StepDeclaration,
    StepKind,
};
pub use json::Json;
pub use key::{InvalidKey, Key};
pub use name::{InvalidName, SagaId, check_name, check_topic};
pub use saga::{Cancel, CancelMode, Link, MAX_INPUT_BYTES, MAX_RUNS, Saga, SagaError};
pub use step::{
    Cause, Evidence, Lookup, MAX_SHARED_OUTPUT_BYTES, Phase, Progress, Residual, StepRecord, StepState, Term, Terms,
    Trouble, Wait,
};

/// A moment, as read from a database's clock.
pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// The moment `delay` after `moment`. Nothing is further off than a century, which any database can store.
pub fn later(moment: Timestamp, delay: Duration) -> Timestamp {
    let delay = chrono::TimeDelta::from_std(delay.min(Duration::from_hours(100 * 365 * 24)));
    delay.ok().and_then(|delay| moment.checked_add_signed(delay)).unwrap_or(moment)
}

fn seconds(seconds: u32) -> Duration {
    Duration::from_secs(seconds.into())
}

/// What is left out of JSON.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

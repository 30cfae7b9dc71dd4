//! The decisions of Amends, with no I/O, clock or randomness.
//!
//! A [`Flow`] says what should happen, and a [`Saga`] is one service's view of what has. The
//! functions in [`rules`] take both and say what an owner does next. [`wire`] has what services
//! tell each other.

mod flow;
mod json;
mod name;
pub mod rules;
mod saga;
mod step;
pub mod text;
pub mod wire;

pub use flow::{Declaration, Flow, FlowError, MAX_STEPS, Step, StepDeclaration, StepKind};
pub use json::Json;
pub use name::{InvalidName, SagaId, check_name, check_topic};
pub use saga::{Cancel, MAX_INPUT_BYTES, Saga, SagaError};
pub use step::{Evidence, MAX_SHARED_OUTPUT_BYTES, Phase, StepRecord, StepState};

/// A moment, as read from a database's clock.
pub type Timestamp = chrono::DateTime<chrono::Utc>;

//! Sagas by choreography, on Postgres and Kafka.
//!
//! There are two layers, and the first is useful alone.
//!
//! - **Events.** [`publish`] one in your own transaction. A [`Handler`] takes each once in effect,
//!   in order for its key. What it cannot handle becomes a case for a person.
//! - **Flows.** Declare a saga with [`flow!`]. Each service registers the steps that it owns, and
//!   compensates its own when another fails.
//!
//! A [`Service`] runs both. The `outbox-relay` sidecar carries what they publish to Kafka.

mod cases;
mod error;
mod events;
mod flow;
mod intake;
mod limits;
mod metrics;
mod registry;
mod runner;
mod service;
mod sql;
mod tasks;
mod trace;

pub use amends_base::{Health, SettingError, Settings};
pub use amends_core::{
    Evidence, FlowError, StepState,
    rules::{Awaited, Cancelled, Status},
    wire::StepSummary,
};
pub use cases::{CaseReport, CaseSink};
pub use error::{Error, Failure};
pub use events::{Delivery, Event, Handle, Handler, Outgoing, publish, schedule, unschedule};
pub use flow::{
    Call, CallUndo, Context, Contract, ExternalStep, Flow, LocalStep, Never, Reads, Run, Saga, Started, Step,
    StepError, StepResult, Undo, UndoResult, kind, reject,
};
pub use limits::Limits;
pub use service::Service;
pub use sqlx;

/// What most services need.
pub mod prelude {
    pub use sqlx::PgConnection;

    pub use crate::{
        Call, CallUndo, Context, Contract, Delivery, Event, Failure, Flow, Handle, Handler, Limits, Never, Run,
        Service, StepResult, Undo, UndoResult, flow, reject,
    };
}

#[doc(hidden)]
pub use flow::macro_support;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/services.md")]
struct TheManualsExamplesCompile;

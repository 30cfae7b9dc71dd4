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
mod commands;
mod digest;
mod error;
mod events;
mod filling;
mod flow;
mod intake;
mod limits;
mod metrics;
mod registry;
mod retention;
mod runner;
mod service;
mod sql;
mod tasks;
mod trace;

pub use amends_base::{Health, SettingError, Settings};
pub use amends_core::{
    Evidence, FlowError, Key, Link, Phase, StepState, Term,
    rules::{Awaited, Cancelled, Obstacle, Offer, Status, StepSummary},
    wire::{Entry, Happening, Identity, Record, SagaChanged},
};
#[doc(hidden)]
pub use cases::{CaseReport, CaseSink};
pub use error::{Error, Failure};
pub use events::{Delivery, Event, Handle, HandleRecord, Handler, Outgoing, publish, schedule, unschedule};
pub use flow::{
    Answer, Call, CallConfirm, CallUndo, Confirm, Context, Contract, ExternalStep, Flow, Found, LocalStep, Never,
    Reads, Ruling, Run, Saga, Sagas, Start, Started, Step, StepError, StepResult, Undo, UndoResult, accepted, ask,
    kind, reject,
};
pub use limits::Limits;
#[cfg(feature = "relay")]
pub use outbox_relay::Options as RelayOptions;
pub use service::Service;
pub use sqlx;

/// What most services need.
pub mod prelude {
    pub use sqlx::PgConnection;

    pub use crate::{
        Call, CallConfirm, CallUndo, Confirm, Context, Contract, Delivery, Event, Failure, Flow, Found, Handle,
        Handler, Identity, Limits, Never, Obstacle, Ruling, Run, Service, Step, StepResult, Term, Undo, UndoResult,
        accepted, ask, flow, reject,
    };
}

#[doc(hidden)]
pub use flow::macro_support;

#[cfg(feature = "stepping")]
#[doc(hidden)]
pub mod stepping {
    pub use crate::runner::stepping::{Claimed, Ended, Site, Stepper};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/services.md")]
struct TheManualsExamplesCompile;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/compensations.md")]
struct TheGuidesExamplesCompile;

#[cfg(all(doctest, feature = "relay"))]
#[doc = include_str!("../../../docs/integrating.md")]
struct TheIntegrationsExamplesCompile;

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

mod admin;
mod api;
mod digest;
mod engine;
mod error;
mod exec;
mod kafka;
#[cfg(test)]
mod layers;
mod metrics;
mod record;
mod registry;
mod saga;
mod service;
mod store;
mod trace;

pub use amends_base::{Health, SettingError, Settings};
pub use amends_core::{
    Evidence, FlowError, Key, Link, Phase, StepState, Term,
    rules::{Awaited, Cancelled, Obstacle, Offer, Status, StepSummary},
    wire::{Entry, Happening, Identity, Record, SagaChanged},
};
#[doc(hidden)]
pub use api::cases::{CaseReport, CaseSink};
pub use api::{
    answer::Answer,
    authority::Ruling,
    code::{ExternalStep, LocalStep},
    context::Context,
    contract::Contract,
    delivery::Delivery,
    event::Event,
    flow::{Flow, Never, Reads, Step, kind},
    handler::{Handle, HandleBatch, HandleRecord, Handler},
    limits::Limits,
    publish::{Outgoing, publish, schedule, unschedule},
    result::{BatchResult, Found, StepError, StepResult, UndoResult, accepted, ask, reject},
    saga::Saga,
    sagas::Sagas,
    starter::{Start, Started},
    step::{Call, CallConfirm, CallUndo, Confirm, Run, RunBatch, Undo},
};
pub use error::{Error, Failure};
#[cfg(feature = "relay")]
pub use outbox_relay::Options as RelayOptions;
pub use service::{Backlog, Service};
pub use sqlx;

/// What most services need.
pub mod prelude {
    pub use sqlx::PgConnection;

    pub use crate::{
        BatchResult, Call, CallConfirm, CallUndo, Confirm, Context, Contract, Delivery, Event, Failure, Flow, Found,
        Handle, HandleBatch, Handler, Identity, Limits, Never, Obstacle, Ruling, Run, RunBatch, Service, Step,
        StepResult, Term, Undo, UndoResult, accepted, ask, flow, reject,
    };
}

#[doc(hidden)]
pub use api::macro_support;

#[doc(hidden)]
pub mod erasure {
    pub use crate::store::erasure::{Subject, Unfinished, erase};
}

#[cfg(feature = "stepping")]
#[doc(hidden)]
pub mod stepping {
    pub use crate::engine::stepping::{Attempt, Call, Ended, Injected, Site, Stepper, Transacted};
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

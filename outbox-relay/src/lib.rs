//! Carries a Postgres outbox to Kafka: every committed event at least once, and each key in order.
//!
//! The `outbox-relay` binary is the usual way to run it. `amends::Service::relay` runs it inside a service.

#[doc(hidden)]
pub mod commands;
mod cursor;
mod kafka;
mod leader;
mod lease;
mod metrics;
mod outbox;
mod pace;
mod parked;
mod relay;
mod retention;
mod scheduled;
mod status;
mod term;

pub use relay::{Options, Relay};

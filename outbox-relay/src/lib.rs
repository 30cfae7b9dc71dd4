//! Carries a Postgres outbox to Kafka: every committed event at least once, and each key in order.
//!
//! The `outbox-relay` binary is the usual way to run it. `amends::Service::relay` runs it inside a service.

// Some queries serve only the commands.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod adopted;
mod bypass;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod commands;
mod cursor;
mod epoch;
mod kafka;
mod leader;
mod lease;
mod metrics;
mod one_row;
mod outbox;
mod parked;
mod poll_schedule;
mod readiness;
mod relay;
mod retention;
mod scheduled;
mod status;
mod unpark;

pub use relay::{Options, Relay};

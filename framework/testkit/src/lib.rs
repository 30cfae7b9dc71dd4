//! Tests for services that are built on Amends.
//!
//! - A [`World`] runs your real services in one process, on real Postgres, with no Kafka and no waiting.
//! - [`explore`] plays a saga in such a world with every fault in turn.
//! - For tests across processes there are throw-away servers, databases and topics, processes that can be killed,
//!   and a way to wait that has no fixed sleeps.
//!
//! Everything here cleans up when it is dropped.

mod explore;
mod world;

pub use amends_base::scratch::{
    Process, ScratchDatabase, ScratchPostgres, ScratchTopics, Signal, eventually, eventually_within, free_address,
    unprivileged,
};
pub use amends_core::wire::{Action, Decision, ManualReceipt, Subject};
pub use explore::{Exploration, Explored, explore};
pub use world::{Case, Saga, World};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
struct TheGuidesExamplesRun;

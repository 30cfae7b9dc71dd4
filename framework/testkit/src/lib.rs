//! Tests for services that are built on Amends.
//!
//! - A [`World`] runs your real services in one process, on real Postgres, with no Kafka and no waiting.
//! - [`explore`] plays a saga in such a world with every fault in turn.
//! - For tests across processes there are throw-away servers, databases and topics, processes that can be killed,
//!   and a way to wait that has no fixed sleeps.
//!
//! Everything here cleans up when it is dropped.

mod database;
mod explore;
mod kafka;
mod postgres;
mod process;
mod wait;
mod world;

pub use amends_core::wire::{Action, Decision, ManualReceipt, Subject};
pub use database::ScratchDatabase;
pub use explore::{Exploration, Explored, explore};
pub use kafka::ScratchTopics;
pub use postgres::{ScratchPostgres, unprivileged};
pub use process::{Process, Signal, free_address};
pub use wait::{eventually, eventually_within};
pub use world::{Case, Saga, World};

/// A name that nothing else on a shared server has.
fn unique(prefix: &str) -> String {
    format!("{prefix}_{:08x}", uuid::Uuid::new_v4().as_fields().0)
}

/// Runs clean-up from `drop`, where the caller's runtime cannot be waited on.
fn clean_up(what: &str, work: impl Future<Output = anyhow::Result<()>> + Send) {
    let bounded = async { tokio::time::timeout(std::time::Duration::from_secs(20), work).await? };
    let run = || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(bounded);
    if let Ok(Err(error)) = std::thread::scope(|scope| scope.spawn(run).join()) {
        eprintln!("could not remove {what}: {error:#}");
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
struct TheGuidesExamplesRun;

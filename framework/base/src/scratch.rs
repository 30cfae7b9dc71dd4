//! Throw-away databases, topics, servers and processes, for `amends dev` and for `amends-test`, which exports them.

mod database;
mod kafka;
mod postgres;
mod process;
mod wait;

pub use database::ScratchDatabase;
pub use kafka::ScratchTopics;
pub use postgres::{ScratchPostgres, unprivileged};
pub use process::{Process, Signal, free_address};
pub use wait::{eventually, eventually_within};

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

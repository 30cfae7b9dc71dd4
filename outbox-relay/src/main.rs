//! The `outbox-relay` program.

use std::process::ExitCode;

use clap::Parser;
use outbox_relay::commands::Cli;

// It serves librdkafka too. An event takes a dozen small allocations, and with glibc's allocator
// those are a quarter of the relay's work.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// The main thread sends one page while the worker reads the next.
#[tokio::main(worker_threads = 1)]
async fn main() -> ExitCode {
    amends_base::process::exit(Cli::parse().run().await)
}

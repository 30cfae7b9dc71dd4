//! The `outbox-relay` program.

use std::process::ExitCode;

use clap::Parser;
use outbox_relay::commands::Cli;

// An event takes a dozen small allocations, at which glibc's allocator is slow. librdkafka keeps that one:
// serving its many threads too would save a tenth of the CPU, and cost a sixth more memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// One worker sends a page while the other reads the next.
#[tokio::main(worker_threads = 2)]
async fn main() {
    // On the main thread it would have to be woken by a worker for each answer from Postgres.
    let result = tokio::spawn(Cli::parse().run()).await.expect("the relay does not panic");
    let has_failed = amends_base::process::exit(result) != ExitCode::SUCCESS;
    // Kafka's clients are dropped on threads that nobody waits for, so the allocator's exit handler must not run beside them.
    #[allow(unsafe_code)]
    // SAFETY: `_exit` has no precondition, and every line of output has been written.
    unsafe {
        libc::_exit(has_failed.into())
    }
}

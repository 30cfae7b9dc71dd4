//! The `outbox-relay` program.

use std::process::ExitCode;

use clap::Parser;
use outbox_relay::commands::Cli;

// An event takes a dozen small allocations, at which glibc's allocator is slow. librdkafka keeps that one:
// serving its many threads too would save a tenth of the CPU, and cost a sixth more memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// With several workers each notification and each answer would wake a second thread, which has nothing to do.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    // A task is cheaper to wake than the main future.
    let result = tokio::spawn(Cli::parse().run()).await.expect("the relay does not panic");
    let has_failed = amends_base::process::exit(result) != ExitCode::SUCCESS;
    // Kafka's clients are dropped on threads that nobody waits for, so the allocator's exit handler must not run beside them.
    #[allow(unsafe_code)]
    // SAFETY: `_exit` has no precondition, and every line of output has been written.
    unsafe {
        libc::_exit(has_failed.into())
    }
}

//! The `outbox-relay` program.

use std::process::ExitCode;

use clap::Parser;
use outbox_relay::commands::Cli;

// The work is one ordered stream, and librdkafka has threads of its own.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    amends_base::process::exit(Cli::parse().run().await)
}

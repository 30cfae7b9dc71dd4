//! The `amends` program.

use std::process::ExitCode;

use clap::Parser;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    amends_cli::exit(amends_cli::Cli::parse().run().await)
}

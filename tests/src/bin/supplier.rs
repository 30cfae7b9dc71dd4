//! One of the services that the benchmarks measure.

use std::process::ExitCode;

use amends_tests::supplier::{Manner, serve};
use clap::Parser;

// As in a project from `amends new`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Cli {
    service: String,
    #[command(flatten)]
    manner: Manner,
}

// One thread suits eight processes on a small machine.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Cli { service, manner } = Cli::parse();
    amends_base::process::exit(serve(&service, manner).await)
}

//! One of the services that the benchmarks measure, or the consumer that they compare a handler with.

use std::process::ExitCode;

use amends_tests::supplier::{SupplierOptions, serve};
use clap::Parser;

// As in a project from `amends new`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Cli {
    service: String,
    #[command(flatten)]
    options: SupplierOptions,
}

// One thread suits eight processes on a small machine.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Cli { service, options } = Cli::parse();
    amends_base::process::exit(serve(&service, options).await)
}

//! The `amends-console` program.

use std::process::ExitCode;

use amends_base::{process, settings, telemetry};
use amends_console::Options;
use clap::Parser;

/// Follows sagas and keeps the manual queue. It serves its pages and its API at 127.0.0.1:8700 unless told otherwise.
#[derive(Parser)]
#[command(name = "amends-console", version)]
struct Cli {
    #[command(flatten)]
    settings: settings::Args,
    #[command(flatten)]
    options: Options,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { settings, options } = Cli::parse();
    let run = async {
        telemetry::install("amends-console")?;
        amends_console::run(settings.resolve()?, options, process::shutdown_signal()).await
    };
    process::exit(run.await)
}

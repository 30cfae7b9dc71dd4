//! Serves the simulated third parties.

use std::{net::SocketAddr, process::ExitCode};

use amends_base::{Health, health, process};
use clap::Parser;

/// Simulated airline, hotel, car hire, bank and mail. They forget everything when stopped.
#[derive(Parser)]
struct Cli {
    /// Where to serve
    #[arg(long, env = "AMENDS_LISTEN", default_value = "127.0.0.1:8702", value_name = "ADDRESS")]
    listen: SocketAddr,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    process::exit(serve(Cli::parse()).await)
}

async fn serve(cli: Cli) -> anyhow::Result<()> {
    process::log_to_stderr()?;
    let server = axum::serve(health::listen(cli.listen).await?, providers::routes().merge(Health::default().routes()));
    tokio::select! {
        served = server => Ok(served?),
        () = process::shutdown_signal() => Ok(()),
    }
}

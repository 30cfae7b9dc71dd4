//! The document system. One binary, in which each service is a module, a process and a database.

mod archive;
mod delivery;
mod desk;
mod notices;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

/// Runs one service of the document system. It reads DATABASE_URL, KAFKA_BROKERS and AMENDS_LISTEN,
/// and all but `desk` read PROVIDERS_URL.
#[derive(Parser)]
struct Cli {
    service: Name,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Desk,
    Delivery,
    Notices,
    Archive,
}

#[tokio::main]
async fn main() -> ExitCode {
    amends_base::process::exit(run(Cli::parse().service).await)
}

async fn run(name: Name) -> anyhow::Result<()> {
    let service = match name {
        Name::Desk => desk::service().await?,
        Name::Delivery => delivery::service().await?,
        Name::Notices => notices::service().await?,
        Name::Archive => archive::service().await?,
    };
    Ok(service.run().await?)
}

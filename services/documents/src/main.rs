//! The document system. One binary, in which each service is a module, a process and a database.

mod archive;
mod delivery;
mod desk;
#[cfg(test)]
mod exploration;
mod notices;

use std::process::ExitCode;

use amends::Service;
use clap::{Parser, ValueEnum};
use common::Setup;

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
    let service = Service::from_env(&common::name(&name)).await?;
    Ok(name.build(service, &Setup::from_env()?).await?.run().await?)
}

impl Name {
    async fn build(self, service: Service, setup: &Setup) -> anyhow::Result<Service> {
        match self {
            Self::Desk => desk::build(service).await,
            Self::Delivery => delivery::build(service, setup),
            Self::Notices => notices::build(service, setup),
            Self::Archive => archive::build(service, setup),
        }
    }
}

//! The trip system. One binary, in which each service is a module, a process and a database.

mod bookings;
mod cars;
#[cfg(test)]
mod exploration;
mod flights;
mod hotels;
mod notifications;
mod payments;

use std::process::ExitCode;

use amends::Service;
use clap::{Parser, ValueEnum};
use common::Setup;

/// Runs one service of the trip system. It reads DATABASE_URL, KAFKA_BROKERS and AMENDS_LISTEN, and
/// all but `bookings` read PROVIDERS_URL.
#[derive(Parser)]
struct Cli {
    service: Name,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Bookings,
    Flights,
    Hotels,
    Cars,
    Payments,
    Notifications,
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
            Self::Bookings => bookings::build(service, setup).await,
            Self::Flights => flights::build(service, setup),
            Self::Hotels => hotels::build(service, setup),
            Self::Cars => cars::build(service, setup),
            Self::Payments => payments::build(service, setup),
            Self::Notifications => notifications::build(service, setup).await,
        }
    }
}

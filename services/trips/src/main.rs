//! The trip system. One binary, in which each service is a module, a process and a database.

mod bookings;
mod cars;
mod flights;
mod hotels;
mod notifications;
mod payments;

use std::process::ExitCode;

use amends::Service;
use clap::{Parser, ValueEnum};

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
    let service: Service = match name {
        Name::Bookings => bookings::service().await?,
        Name::Flights => flights::service().await?,
        Name::Hotels => hotels::service().await?,
        Name::Cars => cars::service().await?,
        Name::Payments => payments::service().await?,
        Name::Notifications => notifications::service().await?,
    };
    Ok(service.run().await?)
}

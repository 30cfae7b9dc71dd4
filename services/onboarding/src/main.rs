//! The onboarding system. One binary, in which each service is a module, a process and a database.
//!
//! Its flow has two versions. A service's code is generic over its step, and so serves both.

mod accounts;
mod contracts;
mod crm;
#[cfg(test)]
mod exploration;
mod mail;
mod scheduler;

use std::process::ExitCode;

use amends::Service;
use clap::{Parser, ValueEnum};
use common::Setup;

/// Runs one service of the onboarding system. It reads DATABASE_URL, KAFKA_BROKERS and AMENDS_LISTEN,
/// and all but `crm` read PROVIDERS_URL.
#[derive(Parser)]
struct Cli {
    service: Name,
    /// Which release to act as
    #[arg(long, env = "RELEASE", default_value = "both")]
    release: Release,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Crm,
    Accounts,
    Contracts,
    Mail,
    Scheduler,
}

/// The three releases that take a service from one version of its flow to the next.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Release {
    /// It has version 1
    Old,
    /// It starts version 2, and finishes version 1
    Both,
    /// It has dropped version 1
    New,
}

#[tokio::main]
async fn main() -> ExitCode {
    amends_base::process::exit(run(Cli::parse()).await)
}

async fn run(Cli { service: name, release }: Cli) -> anyhow::Result<()> {
    let service = Service::from_env(&common::name(&name)).await?;
    Ok(name.build(service, &Setup::from_env()?, release).await?.run().await?)
}

impl Name {
    async fn build(self, service: Service, setup: &Setup, release: Release) -> anyhow::Result<Service> {
        match self {
            Self::Crm => crm::build(service, release).await,
            Self::Accounts => accounts::build(service, setup, release),
            Self::Contracts => contracts::build(service, setup, release).await,
            Self::Mail => mail::build(service, setup, release),
            Self::Scheduler => scheduler::build(service, setup, release),
        }
    }
}

/// Registers a service's steps of one version.
type Version<'a> = &'a dyn Fn(Service) -> anyhow::Result<Service>;

impl Release {
    fn register(self, mut service: Service, v1: Version<'_>, v2: Version<'_>) -> anyhow::Result<Service> {
        if self != Self::New {
            service = v1(service)?;
        }
        if self == Self::Old { Ok(service) } else { v2(service) }
    }
}

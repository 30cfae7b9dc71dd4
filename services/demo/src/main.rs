//! Plays the story of an example system through the real processes. `./dev demo` runs it.

mod story;

use std::{io::IsTerminal, process::ExitCode};

use amends_base::{process, settings::KafkaArgs, terminal};
use anyhow::{Context, bail};
use clap::Parser;
use demo::{Broker, Example, System};

/// Starts an example system, plays its story, and on a terminal stays up. It creates databases of
/// its own on the server of DATABASE_URL, and topics of its own on KAFKA_BROKERS if that is set.
#[derive(Parser)]
#[command(name = "./dev demo")]
struct Cli {
    /// Which system
    #[arg(default_value = "trips")]
    system: Example,
    /// Print one JSON object, and exit
    #[arg(long)]
    json: bool,
}

#[derive(Parser)]
struct Environment {
    #[command(flatten)]
    kafka: KafkaArgs,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    process::exit(run(Cli::parse()).await)
}

async fn run(Cli { system: example, json }: Cli) -> anyhow::Result<()> {
    let mut interrupted = std::pin::pin!(process::shutdown_signal());
    let postgres = std::env::var("DATABASE_URL").context("DATABASE_URL is not set: run the demo with `./dev demo`")?;
    let broker = if std::env::var_os("KAFKA_BROKERS").is_some_and(|brokers| !brokers.is_empty()) {
        eprintln!("Creating topics on KAFKA_BROKERS, in a namespace of their own");
        Broker::real(example, Environment::parse_from(["demo"]).kafka.resolve()?)?
    } else {
        eprintln!("Starting an in-process stand-in for Kafka");
        Broker::in_process(example)?
    };
    eprintln!(
        "Starting {} services with a database and a relay each, the providers and the console",
        example.services().len()
    );
    // Not cut short, so that whatever it creates is there to be removed.
    let mut system = System::start(example, &postgres, broker, story::SETTINGS).await?;

    let sagas = tokio::select! {
        biased;
        () = &mut interrupted => bail!("interrupted"),
        sagas = story::play(&mut system, json) => sagas?,
    };
    if json {
        terminal::print(story::summary(&system, &sagas).await?)?;
    } else if std::io::stdout().is_terminal() {
        terminal::print(story::invitation(&system).await?)?;
        interrupted.await;
        eprintln!("\nStopping everything");
    }
    Ok(())
}

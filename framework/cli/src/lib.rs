//! The `amends` command line, and the parts of it that other tools can use.

mod asking;
mod cases;
mod client;
mod flows;
mod manifest;
pub mod render;
mod sagas;
mod topics;

use clap::{Parser, Subcommand};
pub use client::Client;
pub use manifest::{Manifest, Topic};

/// Works the cases, sagas, flows and topics of an Amends system.
#[derive(Parser)]
#[command(name = "amends", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// The manual queue: what could not be finished without a person
    Cases(cases::Cases),
    /// Sagas and their timelines
    Sagas(sagas::Sagas),
    /// Flows, their versions, and pausing their steps
    Flows(flows::Flows),
    /// Have every service tell again of its open sagas and cases, after Kafka or the console's database is lost
    Announce(flows::Announce),
    /// Kafka's topics
    Topics(topics::Topics),
}

/// Which part of a list to show.
#[derive(clap::Args, serde::Serialize)]
struct Window {
    /// How many to show
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// How many to pass over first
    #[arg(long, default_value_t = 0)]
    offset: u32,
}

/// Prints a result as JSON or for people.
#[derive(Clone, Copy)]
struct Output {
    json: bool,
}

impl Cli {
    /// Does what was asked.
    pub async fn run(self) -> anyhow::Result<()> {
        let output = Output { json: self.json };
        match self.command {
            Command::Cases(cases) => cases.run(output).await,
            Command::Sagas(sagas) => sagas.run(output).await,
            Command::Flows(flows) => flows.run(output).await,
            Command::Announce(announce) => announce.run(output).await,
            Command::Topics(topics) => topics.run(output).await,
        }
    }
}

impl Output {
    fn print<T: serde::Serialize>(self, result: &T, for_people: impl FnOnce(&T) -> String) -> anyhow::Result<()> {
        let text = if self.json { serde_json::to_string_pretty(result)? } else { for_people(result) };
        Ok(amends_base::terminal::print(text)?)
    }
}

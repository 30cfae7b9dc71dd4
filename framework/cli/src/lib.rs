//! The `amends` command line, and the parts of it that other tools can use.

mod asking;
mod bulk;
mod cases;
mod client;
mod filter;
mod flows;
mod manifest;
mod people;
pub mod render;
mod sagas;
mod topics;

use amends_base::terminal;
use amends_core::wire::console::AuditFilter;
use clap::{Parser, Subcommand};
pub use client::Client;
pub use manifest::{Manifest, Topic};
pub use people::entry;

use crate::client::ClientArgs;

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
    /// How the whole system stands
    Overview(ClientArgs),
    /// The manual queue: what could not be finished without a person
    Cases(cases::Cases),
    /// Retry or discard many cases, at a limited rate
    Bulk(bulk::Bulks),
    /// Sagas and their timelines
    Sagas(sagas::Sagas),
    /// Flows, their versions, and pausing their steps
    Flows(flows::Flows),
    /// The services, and when each was last heard from
    Services(ClientArgs),
    /// What people have done, the latest first
    Audit {
        /// Only the lines of this person, or of this case, saga or bulk
        of: Option<String>,
        #[command(flatten)]
        window: Window,
        #[command(flatten)]
        console: ClientArgs,
    },
    /// Make a token for a person, and their entry for the console's file
    Token(people::Token),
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
            Command::Overview(console) => output.print(&console.client()?.overview().await?, render::overview),
            Command::Services(console) => output.print(&console.client()?.services().await?, render::services),
            Command::Audit { of, window: Window { limit, offset }, console } => output.print(
                &console.client()?.audit(&AuditFilter { q: of, limit: Some(limit), offset }).await?,
                render::audit,
            ),
            Command::Token(token) => token.run(output),
            Command::Bulk(bulks) => bulks.run(output).await,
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
        Ok(if self.json { terminal::print_json(result) } else { terminal::print(for_people(result)) }?)
    }
}

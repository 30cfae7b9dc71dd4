//! The `amends` command line, and its [`Client`] of the console's API.

mod bulk;
mod cases;
mod client;
mod dev;
mod exit;
mod filter;
mod flows;
mod manifest;
mod new;
mod people;
#[doc(hidden)]
pub mod render;
mod request;
mod sagas;
mod topics;

use amends_base::terminal;
use amends_core::wire::console::AuditFilter;
use clap::{CommandFactory, Parser, Subcommand};
pub use client::Client;
#[doc(hidden)]
pub use {
    dev::StandIn,
    exit::exit,
    manifest::{Manifest, Topic},
    people::entry,
};

use crate::client::ClientArgs;

/// The end of a command's help.
macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:", $("\n  amends ", $line),+) };
}

/// Starts a project, and works the cases, sagas, flows and topics of an Amends system.
#[derive(Parser)]
#[command(name = "amends", version, after_help = exit::HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small working project: a flow, two services and a test
    #[command(after_help = examples!("new shop", "new shop --git https://example.com/amends.git"))]
    New(new::New),
    /// Run a throw-away Postgres and broker for a project, with its relays and a console
    #[command(after_help = examples!("dev -- cargo run --bin", "dev --console 127.0.0.1:9000"))]
    Dev(dev::Dev),
    /// How the whole system stands
    #[command(after_help = examples!("overview --json"))]
    Overview(ClientArgs),
    /// The manual queue: what could not be finished without a person
    #[command(after_help = examples!(
        "cases causes",
        "cases list --service stock",
        "cases retry 5f0c7c1e-8d0b-4b57-9a52-3c1d0e6f7a21 --reason 'the provider is back'"
    ))]
    Cases(cases::Cases),
    /// Retry or discard many cases, at a limited rate
    #[command(after_help = examples!("bulk retry --service stock --dry-run", "bulk retry --service stock --per-second 50"))]
    Bulk(bulk::Bulks),
    /// Sagas and their timelines
    #[command(after_help = examples!("sagas list --status compensating", "sagas show A-2", "sagas cancel A-2 --reason duplicate"))]
    Sagas(sagas::Sagas),
    /// List, draw, describe and check flows, and pause their steps
    #[command(after_help = examples!(
        "flows graph checkout",
        "flows asyncapi",
        "flows check --file flows.json --allow irreversible-too-early@screen",
        "flows pause checkout charge --reason 'the bank is down'"
    ))]
    Flows(flows::Flows),
    /// The services, and when each was last heard from
    #[command(after_help = examples!("services"))]
    Services(ClientArgs),
    /// What people have done, the latest first
    #[command(after_help = examples!("audit on-call --limit 10"))]
    Audit {
        /// Only the lines of this person, or of this case, saga or bulk
        of: Option<String>,
        #[command(flatten)]
        window: Window,
        #[command(flatten)]
        console: ClientArgs,
    },
    /// Make a token for a person, and their entry for the console's file
    #[command(after_help = examples!("token on-call --role operator"))]
    Token(people::Token),
    /// Have every service tell again of its open sagas and cases, after Kafka or the console's database is lost
    #[command(after_help = examples!("announce --reason 'the cluster was rebuilt'"))]
    Announce(flows::Announce),
    /// Kafka's topics, and who may use them
    #[command(after_help = examples!("topics plan", "topics apply --replication 1", "topics acls --principal 'User:CN={}'"))]
    Topics(topics::Topics),
    /// Print the script that completes `amends` in a shell
    #[command(after_help = examples!("completions bash"))]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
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
            Command::New(new) => new.run(output),
            Command::Dev(dev) => dev.run(output).await,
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
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "amends", &mut script);
                Ok(terminal::print(String::from_utf8(script)?)?)
            }
        }
    }
}

impl Output {
    fn print<T: serde::Serialize>(self, result: &T, for_people: impl FnOnce(&T) -> String) -> anyhow::Result<()> {
        Ok(if self.json { terminal::print_json(result) } else { terminal::print(for_people(result)) }?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().unwrap_or_else(|| panic!("`{command}` has none")).to_string();
            for line in help.lines().skip(1) {
                Cli::try_parse_from(shlex::split(line).unwrap()).unwrap_or_else(|error| panic!("{line}: {error}"));
            }
        }
    }
}

//! The benchmarks, each of which prints one JSON line for each run. `./dev bench` runs them.

mod agency;
mod backlog;
mod console;
mod console_lag;
mod cost;
mod dead_letters;
mod deployment;
mod growth;
mod handler;
mod relay;
mod sagas;
mod usage;

use std::process::ExitCode;

use amends_base::{process, settings, terminal};
use amends_test::ScratchDatabase;
use anyhow::ensure;
use clap::Parser;

use crate::deployment::Servers;

// As in a project from `amends new`, since this process is also the starter.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "./dev bench")]
struct Cli {
    #[command(subcommand)]
    subject: Subject,
    #[command(flatten)]
    kafka: settings::KafkaArgs,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Measure trips of three steps, every tenth of which compensates
    Sagas(sagas::Options),
    /// Measure a handler that inserts one row, beside a consumer written by hand
    Handler(handler::Options),
    /// Measure how fast a console opens cases in a storm of dead letters
    DeadLetters(dead_letters::Options),
    /// Measure what a full ledger, waiting sagas, a backlog, failures and more instances do
    Growth {
        /// Which to measure [default: all]
        only: Vec<growth::Measure>,
    },
    /// Measure the relay's rate, delay and cost
    Relay {
        /// How many events to drain
        #[arg(long, default_value_t = 1_000_000)]
        events: u64,
    },
    /// Time the console's pages on a full database
    Console {
        /// How many sagas it has
        #[arg(long, default_value_t = 1_000_000)]
        sagas: u32,
        /// How many of them have an open case
        #[arg(long, default_value_t = 100_000)]
        cases: u32,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    process::exit(tokio::select! {
        result = run(Cli::parse()) => result,
        () = process::shutdown_signal() => Err(anyhow::anyhow!("interrupted")),
    })
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let servers = Servers { postgres: amends_tests::from_dev("DATABASE_URL")?, kafka: cli.kafka.resolve()? };
    let figures = match cli.subject {
        Subject::Sagas(options) => return sagas::measure(&servers, options, terminal::print).await,
        Subject::Handler(options) => handler::measure(&servers, options).await?,
        Subject::DeadLetters(options) => dead_letters::measure(&servers, options).await?,
        Subject::Growth { only } => growth::measure(&servers, &only).await?,
        Subject::Relay { events } => relay::measure(&servers.postgres, servers.kafka, events).await?,
        Subject::Console { sagas, cases } => console::measure(&servers.postgres, servers.kafka, sagas, cases).await?,
    };
    Ok(terminal::print(figures)?)
}

async fn durable_database(postgres: &str, label: &str) -> anyhow::Result<ScratchDatabase> {
    let database = ScratchDatabase::create(postgres, label).await?;
    let check = "SELECT current_setting('fsync')::bool AND current_setting('synchronous_commit') <> 'off'";
    let is_durable: bool = sqlx::query_scalar(check).fetch_one(database.pool()).await?;
    ensure!(is_durable, "Postgres has fsync or synchronous_commit off, so its figures would mean nothing");
    Ok(database)
}

fn round(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}

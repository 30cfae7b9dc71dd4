//! The benchmarks, each of which prints one JSON line. `./dev bench` runs them.
//!
//! CPU and memory come from `/proc`, and are `null` where there is none.

mod console;
mod relay;

use std::process::ExitCode;

use amends_base::{process, settings, terminal};
use amends_test::Process;
use clap::Parser;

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

#[tokio::main]
async fn main() -> ExitCode {
    process::exit(tokio::select! {
        result = run(Cli::parse()) => result,
        () = process::shutdown_signal() => Err(anyhow::anyhow!("interrupted")),
    })
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let (postgres, kafka) = (std::env::var("DATABASE_URL")?, cli.kafka.resolve()?);
    let figures = match cli.subject {
        Subject::Relay { events } => relay::measure(&postgres, kafka, events).await?,
        Subject::Console { sagas, cases } => console::measure(&postgres, kafka, sagas, cases).await?,
    };
    Ok(terminal::print(figures)?)
}

fn peak_rss_mib(process: &Process) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let kib: f64 =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()?;
    Some(round(kib / 1024.0))
}

fn round(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}

//! Runs trips through the real processes while those, Postgres and Kafka are being harmed, and then has
//! [`audit`] compare the providers' books with the services' tables. `./dev chaos` runs it.

mod audit;
mod faults;
mod load;
mod stage;
mod upgrade;

use std::{
    cell::Cell,
    collections::BTreeMap,
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use amends_base::{process, terminal};
use anyhow::{bail, ensure};
use clap::Parser;
use serde::Serialize;

use crate::stage::Stage;

const STANDSTILL: Duration = Duration::from_mins(5);

/// Books trips across six services while faults strike, and checks what came of each. It starts a Postgres
/// and three Kafka brokers of its own, and fails if there is a violation.
#[derive(Parser)]
#[command(name = "./dev chaos")]
struct Cli {
    /// Picks the faults and the trips. Their timing is the machine's
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many trips
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    sagas: u32,
    /// How many faults [default: one for each 450 trips, and at least one of each kind]
    #[arg(long)]
    faults: Option<u32>,
    /// In place of the faults: begin with the programs in this folder, and replace them one at a time
    #[arg(long, value_name = "FOLDER", conflicts_with = "faults")]
    upgrade_from: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// How far the trips and the faults have got. Each waits for the other, so that the faults are spread over the load.
struct Pace {
    sagas: u32,
    faults: u32,
    accepted: Cell<u32>,
    struck: Cell<u32>,
}

#[derive(Serialize)]
struct Report {
    seed: u64,
    sagas: u32,
    faults: u32,
    violations: usize,
    /// The first few.
    examples: Vec<String>,
    faults_by_kind: BTreeMap<String, u32>,
    statuses: BTreeMap<String, usize>,
    cases_retried: usize,
    /// From the restart of a killed service until the trip that it had in hand has moved again.
    recovery_seconds: Option<f64>,
    seconds: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    process::exit(tokio::select! {
        result = run(Cli::parse()) => result,
        () = process::shutdown_signal() => Err(anyhow::anyhow!("interrupted")),
    })
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let mut stage = Stage::set(if cli.upgrade_from.is_some() { 1 } else { 3 }).await?;
    let result = play(&mut stage, &cli).await.and_then(|report| {
        let Report { sagas, faults, violations, seconds, .. } = report;
        if cli.json {
            terminal::print_json(&report)?;
        } else {
            report.examples.iter().try_for_each(terminal::print)?;
            terminal::print(format!("{sagas} sagas, {faults} faults, {violations} violations, in {seconds} s"))?;
        }
        ensure!(violations == 0, "there were {violations} violations");
        Ok(())
    });
    if result.is_err() {
        eprintln!("The logs are kept in {}", stage.keep_logs()?.display());
    }
    result
}

async fn play(stage: &mut Stage, cli: &Cli) -> anyhow::Result<Report> {
    let (&Cli { seed, sagas, faults, .. }, began, door) = (cli, Instant::now(), stage.door()?);
    let (mut upgrades, mut recovery) = (Vec::new(), None);
    let faults = if let Some(release) = &cli.upgrade_from {
        upgrades = upgrade::begin(stage, &std::path::absolute(release)?).await?;
        upgrades.len() as u32 * upgrade::RESTARTS
    } else {
        stage.system.start_all().await?;
        recovery = Some(stage.time_a_recovery(&door).await?);
        faults.unwrap_or((sagas / 450).max(faults::KINDS.len() as u32))
    };
    let pace = Pace { sagas, faults, accepted: Cell::new(0), struck: Cell::new(0) };
    let disturb = async {
        match cli.upgrade_from {
            Some(_) => upgrade::roll(stage, &pace, upgrades).await,
            None => faults::strike(stage, &pace, seed).await,
        }
    };
    let (mut trips, faults_by_kind) = tokio::select! {
        result = async { tokio::try_join!(load::run(&door, &pace, seed), disturb) } => result?,
        () = pace.standstill() => bail!("no trip has been accepted and no fault dealt for {STANDSTILL:?}"),
    };
    let (first, recovery) = recovery.unzip();
    trips.extend(first);

    eprintln!("The faults have stopped. Waiting for the trips to come to rest");
    let mut violations = audit::left_without_a_case(stage).await?;
    let cases_retried = stage.retry_cases().await?;
    let (statuses, found) = audit::run(stage, &trips).await?;
    violations.extend(found);
    Ok(Report {
        seed,
        sagas,
        faults,
        violations: violations.len(),
        examples: violations.into_iter().take(20).collect(),
        faults_by_kind,
        statuses,
        cases_retried,
        recovery_seconds: recovery.map(|time| (time.as_secs_f64() * 10.0).round() / 10.0),
        seconds: began.elapsed().as_secs(),
    })
}

impl Pace {
    /// Ends when neither count has moved for too long.
    async fn standstill(&self) {
        let mut last = None;
        while last.replace((self.accepted.get(), self.struck.get())) != Some((self.accepted.get(), self.struck.get())) {
            tokio::time::sleep(STANDSTILL).await;
        }
    }

    /// Whether the trip with this number may be posted yet.
    fn admits(&self, trip: u32) -> bool {
        u64::from(trip) * u64::from(self.faults + 1) < u64::from(self.struck.get() + 1) * u64::from(self.sagas)
    }

    /// Whether half the trips between the last fault and the next have been accepted.
    fn calls_for_a_fault(&self) -> bool {
        (2 * u64::from(self.accepted.get()) + 1) * u64::from(self.faults + 1)
            >= (2 * u64::from(self.struck.get()) + 1) * u64::from(self.sagas)
    }
}

async fn pause(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

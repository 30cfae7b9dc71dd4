//! Runs sagas through real processes while faults are injected into those, Postgres and Kafka, and then audits every
//! effect. Trips have external steps, and [`orders`] local ones. `./dev chaos` runs it.

mod audit;
mod environment;
mod faults;
mod load;
mod orders;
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

use crate::environment::Environment;

const STALL_TIMEOUT: Duration = Duration::from_mins(5);

/// Runs trips, whose steps are calls, and orders, whose steps are local, while it injects faults. It then checks what came
/// of each. It starts a Postgres and three Kafka brokers of its own, and fails if there is a violation.
#[derive(Parser)]
#[command(name = "./dev chaos")]
struct Cli {
    /// Picks the faults and the trips. Their timing is the machine's
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many trips, and how many orders
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    sagas: u32,
    /// How many faults [default: one for each 300 trips, and at least one of each kind]
    #[arg(long)]
    faults: Option<u32>,
    /// In place of the faults and the orders: begin with the programs in this folder, and replace them one at a time
    #[arg(long, value_name = "FOLDER", conflicts_with = "faults")]
    upgrade_from: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// In place of a run: be an instance of one of the services that take orders
    #[arg(long, hide = true, value_name = "INSTANCE")]
    serve: Option<String>,
}

/// How far the trips and the faults have got. Each waits for the other, so that the faults are spread over the load.
struct Schedule {
    sagas: u32,
    faults: u32,
    accepted: Cell<u32>,
    injected: Cell<u32>,
    /// How many orders have yet to be accepted.
    orders_left: Cell<u32>,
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
    orders: Option<orders::Summary>,
    cases_retried: usize,
    /// From the restart of a killed service until the trip that it had in hand has moved again.
    recovery_seconds: Option<f64>,
    seconds: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Some(instance) = &cli.serve {
        return process::exit(orders::serve(instance).await);
    }
    process::exit(tokio::select! {
        result = run(cli) => result,
        () = process::shutdown_signal() => Err(anyhow::anyhow!("interrupted")),
    })
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let mut env = Environment::start(if cli.upgrade_from.is_some() { 1 } else { 3 }).await?;
    let result = play(&mut env, &cli).await.and_then(|report| {
        let Report { sagas, faults, violations, seconds, .. } = report;
        if cli.json {
            terminal::print_json(&report)?;
        } else {
            report.examples.iter().try_for_each(terminal::print)?;
            report.orders.iter().try_for_each(terminal::print)?;
            terminal::print(format!("{sagas} trips, {faults} faults, {violations} violations, in {seconds} s"))?;
        }
        ensure!(violations == 0, "there were {violations} violations");
        Ok(())
    });
    if result.is_err() {
        eprintln!("The logs are kept in {}", env.keep_logs()?.display());
    }
    result
}

async fn play(env: &mut Environment, cli: &Cli) -> anyhow::Result<Report> {
    let (&Cli { seed, sagas, faults, .. }, began, bookings) = (cli, Instant::now(), env.bookings()?);
    let (mut upgrades, mut recovery) = (Vec::new(), None);
    let faults = if let Some(release) = &cli.upgrade_from {
        upgrades = upgrade::begin(env, &std::path::absolute(release)?).await?;
        upgrades.len() as u32 * upgrade::RESTARTS
    } else {
        env.system.start_all().await?;
        recovery = Some(env.time_a_recovery(&bookings).await?);
        env.start_second_instances_and_orders().await?;
        faults.unwrap_or((sagas / 300).max(faults::KINDS.len() as u32))
    };
    let (orders, order_urls) = (if env.takes_orders() { sagas } else { 0 }, env.urls_of(orders::STARTER));
    let schedule =
        Schedule { sagas, faults, accepted: Cell::new(0), injected: Cell::new(0), orders_left: Cell::new(orders) };
    let place_orders = orders::place_all(&order_urls, &schedule, seed);
    let disturb = async {
        match cli.upgrade_from {
            Some(_) => upgrade::roll(env, &schedule, upgrades).await,
            None => faults::inject_all(env, &schedule, seed).await,
        }
    };
    let (mut trips, (), faults_by_kind) = tokio::select! {
        result = async { tokio::try_join!(load::run(&bookings, &schedule, seed), place_orders, disturb) } => result?,
        () = schedule.stalled() => bail!("no saga has been accepted and no fault injected for {STALL_TIMEOUT:?}"),
    };
    let (first, recovery) = recovery.unzip();
    trips.extend(first);

    eprintln!("The faults have stopped. Waiting for the sagas to end");
    let mut violations = audit::left_without_a_case(env).await?;
    let cases_retried = env.retry_cases().await?;
    let (statuses, found) = audit::run(env, &trips).await?;
    violations.extend(found);
    let orders = if env.takes_orders() { Some(orders::audit(env, orders, &mut violations).await?) } else { None };
    Ok(Report {
        seed,
        sagas,
        faults,
        violations: violations.len(),
        examples: violations.into_iter().take(20).collect(),
        faults_by_kind,
        statuses,
        orders,
        cases_retried,
        recovery_seconds: recovery.map(|time| (time.as_secs_f64() * 10.0).round() / 10.0),
        seconds: began.elapsed().as_secs(),
    })
}

impl Schedule {
    /// Ends when no count has moved for too long.
    async fn stalled(&self) {
        let (counts, mut last) = (|| [&self.accepted, &self.injected, &self.orders_left].map(Cell::get), None);
        while last.replace(counts()) != Some(counts()) {
            tokio::time::sleep(STALL_TIMEOUT).await;
        }
    }

    fn is_finished(&self) -> bool {
        self.injected.get() == self.faults && self.accepted.get() == self.sagas && self.orders_left.get() == 0
    }

    /// Whether the trip with this number may be posted yet.
    fn admits(&self, trip: u32) -> bool {
        u64::from(trip) * u64::from(self.faults + 1) < u64::from(self.injected.get() + 1) * u64::from(self.sagas)
    }

    /// Whether half the trips between the last fault and the next have been accepted.
    fn is_fault_due(&self) -> bool {
        (2 * u64::from(self.accepted.get()) + 1) * u64::from(self.faults + 1)
            >= (2 * u64::from(self.injected.get()) + 1) * u64::from(self.sagas)
    }
}

async fn sleep_ms(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

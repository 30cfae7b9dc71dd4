//! What happens as the work grows. Each figure is taken at a usual size and at ten times it.
//!
//! A rate is given as a share of that of a fresh system, which takes turns with the one under test.

use std::time::{Duration, Instant};

use amends::Status;
use amends_tests::supplier::{Enquiry, Reply, STARTER, SupplierOptions};
use clap::ValueEnum;
use serde_json::{Map, Value, json};
use sqlx::{AssertSqlSafe, Executor};
use tokio::time::sleep;

use crate::{
    agency::{Agency, Setup, Until},
    deployment::Servers,
    round,
    usage::{CpuTime, peak_rss_mib},
};

const AIRLINE: &str = "flights";
const WITH_ENQUIRIES: SupplierOptions = SupplierOptions { external: false, batch: false, calls: Some(64) };
const TURN: Duration = Duration::from_secs(3);
const TRIPS_IN_FLIGHT: u16 = 256;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Measure {
    /// Trips a second, with many finished sagas stored
    Ledger,
    /// Trips a second, memory and idle CPU, while many sagas wait for a person
    Waiting,
    /// A service's memory as it drains a backlog of events
    Backlog,
    /// Events a second, while one key is poisoned
    Poison,
    /// Trips a second, while one provider answers nothing
    Stall,
    /// Calls a second of three instances, as a multiple of one's
    Instances,
}

pub(crate) async fn measure(servers: &Servers, only: &[Measure]) -> anyhow::Result<Value> {
    let open = async || {
        let agency = Agency::open(servers, Setup::of(WITH_ENQUIRIES)).await?;
        trips_a_second(&agency).await.map(|_| agency)
    };
    let mut figures = Map::new();
    for &measure in Measure::value_variants().iter().filter(|measure| only.is_empty() || only.contains(measure)) {
        let name = measure.to_possible_value().expect("none is hidden").get_name().to_owned();
        let (mut subject, fresh, mut sizes) = (open().await?, open().await?, Map::new());
        for (before, size) in [(0, measure.usual_size()), (measure.usual_size(), 10 * measure.usual_size())] {
            eprintln!("Measuring `{name}` at {size}");
            let figure = match measure {
                Measure::Ledger => ledger(&subject, &fresh, before, size).await?,
                Measure::Waiting => waiting(&subject, &fresh, before, size).await?,
                Measure::Backlog => backlog(&mut subject, size).await?,
                Measure::Poison => poison(&subject, &fresh, size - before).await?,
                Measure::Stall => stall(&subject, &fresh, size - before).await?,
                Measure::Instances => instances(&mut subject, size).await?,
            };
            eprintln!("{figure}");
            sizes.insert(size.to_string(), figure);
        }
        subject.verify().await?;
        figures.insert(name, sizes.into());
    }
    Ok(figures.into())
}

impl Measure {
    fn usual_size(self) -> u64 {
        match self {
            Self::Ledger | Self::Backlog => 100_000,
            Self::Waiting => 10_000,
            Self::Poison | Self::Stall => 1000,
            Self::Instances => 2,
        }
    }
}

/// The finished sagas are copies of a real one, under ids that lie among those still to come.
async fn ledger(subject: &Agency, fresh: &Agency, before: u64, sagas: u64) -> anyhow::Result<Value> {
    let copy = format!(
        "INSERT INTO amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, ended_at)
         SELECT service, flow, version, n || '-old', status, view, traceparent, started_at, heard_at, ended_at
         FROM amends.sagas, generate_series({before} + 1, {sagas}) n WHERE id = '1' AND flow = 'trip';
         INSERT INTO amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt)
         SELECT service, flow, n || '-old', step, version, happening, state, key, reference, entry, receipt
         FROM amends.ledger, generate_series({before} + 1, {sagas}) n WHERE saga = '1' AND flow = 'trip'"
    );
    let fill = async |database: &sqlx::PgPool| {
        database.execute(AssertSqlSafe(&*copy)).await?;
        database.execute("VACUUM (ANALYZE) amends.sagas, amends.ledger").await
    };
    futures_util::future::try_join_all(subject.deployment.databases().map(fill)).await?;
    share(subject, fresh, trips_a_second).await
}

/// Each of the sagas waits for a person, and has a timer for when that takes too long.
async fn waiting(subject: &Agency, fresh: &Agency, before: u64, sagas: u64) -> anyhow::Result<Value> {
    enquire(subject, Reply::ByAPerson, sagas - before).await?;
    subject
        .deployment
        .wait_for_rows(STARTER, "amends.sagas WHERE ended_at IS NULL AND view ~ '\"waiting\"'", sagas)
        .await?;
    // Or what is measured would be the clean-up after starting them all at once.
    for database in subject.deployment.databases() {
        database.execute("VACUUM (ANALYZE)").await?;
    }
    let rate = share(subject, fresh, trips_a_second).await?;
    let memory = |agency: &Agency| peak_rss_mib(agency.deployment.processes[AIRLINE].id());
    let (idle, fresh_idle) = tokio::try_join!(idle_cpu_percent(subject), idle_cpu_percent(fresh))?;
    Ok(json!({
        "rate": rate,
        "peak_rss_mib": memory(subject),
        "fresh_peak_rss_mib": memory(fresh),
        "idle_cpu_percent": idle,
        "fresh_idle_cpu_percent": fresh_idle,
    }))
}

async fn backlog(subject: &mut Agency, events: u64) -> anyhow::Result<Value> {
    subject.deployment.stop(AIRLINE).await?;
    publish_fares(subject, events).await?;
    subject.deployment.start_supplier(AIRLINE, AIRLINE, WITH_ENQUIRIES)?;
    let rate = drain_fares(subject, events).await?;
    Ok(
        json!({ "events_per_s": rate.round(), "peak_rss_mib": peak_rss_mib(subject.deployment.processes[AIRLINE].id()) }),
    )
}

async fn poison(subject: &Agency, fresh: &Agency, held_back: u64) -> anyhow::Result<Value> {
    let publish =
        r#"SELECT count(amends.publish('fares', 'poisoned', 'fare', '{"number": 0}')) FROM generate_series(1, $1)"#;
    sqlx::query(publish).bind(held_back.cast_signed()).execute(subject.deployment.database(STARTER)).await?;
    let fares_a_second = async |agency: &Agency| {
        publish_fares(agency, 5000).await?;
        drain_fares(agency, 5000).await
    };
    share(subject, fresh, fares_a_second).await
}

async fn stall(subject: &Agency, fresh: &Agency, sagas: u64) -> anyhow::Result<Value> {
    enquire(subject, Reply::Never, sagas).await?;
    share(subject, fresh, trips_a_second).await
}

/// Each instance may have `calls` in flight, to a provider that takes 50 ms.
async fn instances(subject: &mut Agency, calls: u64) -> anyhow::Result<Value> {
    let (names, options) =
        ([AIRLINE, "second", "third"], SupplierOptions { calls: Some(calls.try_into()?), ..WITH_ENQUIRIES });
    for name in names {
        subject.deployment.stop(name).await?;
    }
    let mut rates = Vec::new();
    for added in [&names[..1], &names[1..]] {
        added.iter().try_for_each(|name| subject.deployment.start_supplier(name, AIRLINE, options))?;
        let enquire = async || {
            let id = subject.start::<Enquiry>(&Reply::In50Millis).await?;
            subject.expect::<Enquiry>(id, Status::Completed).await
        };
        let in_flight = (20 * calls).try_into()?;
        subject.drive(in_flight, Until::Elapsed(TURN), &enquire).await?;
        rates.push(subject.drive(in_flight, Until::Elapsed(2 * TURN), &enquire).await?.per_second());
    }
    Ok(json!({ "one_per_s": rates[0].round(), "three_per_s": rates[1].round(), "times": round(rates[1] / rates[0]) }))
}

/// Each has ten short turns, and goes first in half of them, so that a change in the machine's speed falls on both.
async fn share(
    subject: &Agency,
    fresh: &Agency,
    rate: impl AsyncFn(&Agency) -> anyhow::Result<f64>,
) -> anyhow::Result<Value> {
    let mut seconds_each = [0.0; 2];
    for turn in [0, 1, 1, 0].repeat(5) {
        seconds_each[turn] += 0.1 / rate([subject, fresh][turn]).await?;
    }
    let [subject, fresh] = seconds_each.map(f64::recip);
    Ok(json!({ "per_s": subject.round(), "fresh_per_s": fresh.round(), "share": round(subject / fresh) }))
}

async fn trips_a_second(agency: &Agency) -> anyhow::Result<f64> {
    Ok(agency.book(TRIPS_IN_FLIGHT, Until::Ended(1200)).await?.per_second())
}

/// Starts enquiries, and waits for none of them.
async fn enquire(agency: &Agency, reply: Reply, sagas: u64) -> anyhow::Result<()> {
    agency.drive(256, Until::Ended(sagas), async || agency.start::<Enquiry>(&reply).await.map(drop)).await.map(drop)
}

/// Empties the airline's table of fares, and publishes new ones of about 250 bytes over 10,000 keys.
async fn publish_fares(agency: &Agency, events: u64) -> anyhow::Result<()> {
    agency.deployment.database(AIRLINE).execute("TRUNCATE fares").await?;
    let publish = "
        SELECT count(amends.publish('fares', (n % 10000)::text, 'fare', json_build_object('number', n, 'terms', repeat('-', 220))::text))
        FROM generate_series(1, $1) n";
    sqlx::query(publish).bind(events.cast_signed()).execute(agency.deployment.database(STARTER)).await?;
    Ok(())
}

/// Waits until all are handled, and returns how many that was a second.
async fn drain_fares(agency: &Agency, events: u64) -> anyhow::Result<f64> {
    let began = Instant::now();
    agency.deployment.wait_for_rows(AIRLINE, "fares", events).await?;
    Ok(events as f64 / began.elapsed().as_secs_f64())
}

/// Of one core: the airline and its relay together, and their Postgres backends.
async fn idle_cpu_percent(agency: &Agency) -> anyhow::Result<Value> {
    const WATCH: Duration = Duration::from_secs(10);
    let times = async || {
        let ours = [AIRLINE, "flights-relay"].map(|name| agency.deployment.processes[name].id());
        let backends = CpuTime::default().and_backends(agency.deployment.database(AIRLINE)).await?;
        anyhow::Ok([ours.into_iter().fold(CpuTime::default(), CpuTime::and_process), backends])
    };
    sleep(Duration::from_secs(3)).await;
    let before = times().await?;
    sleep(WATCH).await;
    let after = times().await?;
    let percent = |of: usize| after[of].since(&before[of]).map(|seconds| round(seconds / WATCH.as_secs_f64() * 100.0));
    Ok(json!({ "processes": percent(0), "backends": percent(1) }))
}

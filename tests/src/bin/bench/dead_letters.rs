//! Cases a second that a console opens in a storm of dead letters, and how long another service's cases take meanwhile.
//!
//! It fails if the console opens a case too many. A storm that outlasts its time limit is reported with the
//! cases that were opened by then.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use amends::Event;
use amends_core::wire::{SagaChanged, step_topic};
use amends_tests::supplier::{Fare, SupplierOptions};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use sqlx::Executor;
use tokio::time::sleep;

use crate::{
    backlog::{EventWriter, fare},
    deployment::{CONSOLE, Deployment, Servers},
    round,
};

const WATCHED_TOPIC: &str = "orders-dlt";
const SPRING_HEADERS: [(&str, &str); 5] = [
    ("kafka_dlt-original-topic", "orders"),
    ("kafka_dlt-original-consumer-group", "billing"),
    ("kafka_dlt-exception-fqcn", "java.lang.IllegalStateException"),
    ("kafka_dlt-exception-message", "the customer has no billing address"),
    ("kafka_dlt-exception-stacktrace", "java.lang.IllegalStateException\n\tat shop.Billing.bill(Billing.java:42)"),
];
/// The service whose handler fails.
const FAILING: &str = "flights";
/// The service that has one case now and then.
const BYSTANDER: &str = "hotels";
const BYSTANDERS_CASES: &str = "console.cases WHERE service = 'hotels'";
const STORMS_CASES: &str = "console.cases WHERE kind = 'foreign' OR cause LIKE '%fares%'";
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many dead letters are in each storm
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(1..))]
    cases: u64,
    /// How long to time each storm at most
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// Also measure another build, whose amends-console, outbox-relay and supplier are in this folder
    #[arg(long, value_name = "FOLDER")]
    against: Option<PathBuf>,
}

/// Where a storm's dead letters come from.
#[derive(Clone, Copy, Debug)]
enum Source {
    /// A backlog on a topic that the console watches.
    Watched,
    /// A backlog of events that a service cannot decode, so that each fails for good at its first attempt.
    Service,
}

pub(crate) async fn measure(servers: &Servers, options: Options) -> anyhow::Result<Value> {
    let find = |folder: &PathBuf| folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()));
    let against = options.against.as_ref().map(find).transpose()?;
    let mut figures = json!({ "cases": options.cases });
    for (name, source) in [("watched", Source::Watched), ("service", Source::Service)] {
        let (rate, mut ours) = storm(servers, &options, source, None).await?;
        if let Some(folder) = &against {
            let (their_rate, theirs) = storm(servers, &options, source, Some(folder)).await?;
            (ours["against"], ours["ratio"]) = (theirs, round(rate / their_rate).into());
        }
        figures[name] = ours;
    }
    Ok(figures)
}

/// Returns the cases a second, and all the figures.
async fn storm(
    servers: &Servers,
    options: &Options,
    source: Source,
    programs: Option<&Path>,
) -> anyhow::Result<(f64, Value)> {
    eprintln!("{source:?}: {} dead letters, on {}", options.cases, programs.unwrap_or("this build".as_ref()).display());
    let mut deployment = deploy(servers, programs).await?;
    let (consumer, mut writer) = match source {
        Source::Watched => {
            (CONSOLE, EventWriter::new(&deployment, WATCHED_TOPIC, "order")?.with_headers(&SPRING_HEADERS))
        }
        Source::Service => (FAILING, EventWriter::new(&deployment, Fare::TOPIC, Fare::TYPE)?),
    };
    let event = |number: u64| (number.to_string(), fare(format_args!("\"No. {number}\"")));
    // Every reader of this topic makes a case of a probe. Only the bystander's are counted.
    let mut probes = EventWriter::new(&deployment, &step_topic(FAILING), SagaChanged::TYPE)?;

    let warm_up = options.cases.min(1000);
    writer.write_backlog(&mut deployment, consumer, warm_up, event)?;
    probes.send(unreadable)?;
    deployment.wait_for_rows(CONSOLE, STORMS_CASES, warm_up).await?;
    deployment.wait_for_rows(CONSOLE, BYSTANDERS_CASES, 1).await?;

    writer.write_backlog(&mut deployment, consumer, options.cases, event)?;
    let (began, limit) = (Instant::now(), Duration::from_secs(options.seconds));
    let ended = OnceCell::new();
    let drain = async {
        let found = deployment.wait_for_rows_within(limit, CONSOLE, STORMS_CASES, writer.written()).await?;
        Ok((found - warm_up, *ended.get_or_init(Instant::now) - began))
    };
    let ((opened, time), bystander) = tokio::try_join!(drain, probe(&deployment, &mut probes, &ended))?;
    ensure!(opened > 0, "the console opened no case in {limit:?}{}", deployment.log_tails());
    let rate = opened as f64 / time.as_secs_f64();
    Ok((rate, json!({ "opened": opened, "cases_per_s": rate.round(), "other_service": bystander })))
}

async fn deploy(servers: &Servers, programs: Option<&Path>) -> anyhow::Result<Deployment> {
    let mut deployment = Deployment::create(servers, &[FAILING, BYSTANDER, CONSOLE], 1).await?;
    if let Some(folder) = programs {
        deployment.use_programs_in(folder);
    }
    deployment.topics.add(WATCHED_TOPIC, 1, &[]).await?;
    for service in [FAILING, BYSTANDER] {
        deployment.start_supplier(service, service, SupplierOptions { calls: Some(1), ..Default::default() })?;
        deployment.start_relay(service, service)?;
    }
    deployment.start_console(&["--watch", WATCHED_TOPIC]).await?;
    // So that looking for the bystander's cases does not read the storm's.
    deployment.database(CONSOLE).execute("CREATE INDEX ON console.cases (id) WHERE service = 'hotels'").await?;
    Ok(deployment)
}

/// Sends the bystander an unreadable event at intervals until the storm has ended, and times each until the console
/// has its case. One that has no case [`PROBE_TIMEOUT`] after the storm counts as missing, with its time so far.
async fn probe(
    deployment: &Deployment,
    probes: &mut EventWriter,
    storm_ended: &OnceCell<Instant>,
) -> anyhow::Result<Value> {
    let (before, mut sent, mut times) = (probes.written(), Vec::<Instant>::new(), Vec::new());
    loop {
        if sent.last().is_none_or(|last| last.elapsed() >= PROBE_INTERVAL && storm_ended.get().is_none()) {
            probes.send(unreadable)?;
            sent.push(Instant::now());
        }
        sleep(POLL_INTERVAL).await;
        let opened = usize::try_from(deployment.count(CONSOLE, BYSTANDERS_CASES).await? - before)?;
        let arrived = sent.get(times.len()..opened).context("the bystander has more cases than unreadable events")?;
        times.extend(arrived.iter().map(Instant::elapsed));
        if storm_ended.get().is_some_and(|end| opened == sent.len() || end.elapsed() > PROBE_TIMEOUT) {
            break;
        }
    }
    let missing = &sent[times.len()..];
    times.extend(missing.iter().map(Instant::elapsed));
    times.sort();
    Ok(json!({
        "cases": sent.len(),
        "missing": missing.len(),
        "median_s": round(times[times.len() / 2].as_secs_f64()),
        "worst_s": round(times[times.len() - 1].as_secs_f64()),
    }))
}

fn unreadable(number: u64) -> (String, String) {
    (number.to_string(), "not JSON".to_owned())
}

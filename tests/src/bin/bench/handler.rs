//! Events a second of a handler that inserts one row, and of a batch handler, beside a consumer written by hand.
//!
//! Each is a process with its own database and its own copy of the topic. It fails if an event is lost, is handled
//! twice, or is handled out of its key's order.

use std::time::{Duration, Instant};

use amends::Event;
use amends_tests::supplier::{BASELINE, FARES, Fare, SupplierOptions};
use anyhow::ensure;
use serde_json::{Map, Value, json};
use tokio::time::sleep;

use crate::{
    backlog::{EventWriter, fare},
    deployment::{Deployment, Servers},
    round,
};

/// A service is more careful with the first records of a partition that it has just been given.
const SETTLING_TIME: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many events are in each backlog
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u64).range(1..))]
    events: u64,
    /// How many backlogs each consumer drains, on many keys and again on one
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    turns: u16,
    /// How many partitions the topic has
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    partitions: u16,
}

struct Consumer {
    service: &'static str,
    writer: EventWriter,
    deployment: Deployment,
}

pub(crate) async fn measure(servers: &Servers, options: Options) -> anyhow::Result<Value> {
    let Options { events, turns, partitions } = options;
    let mut consumers = [
        Consumer::start(servers, BASELINE, SupplierOptions::default(), partitions).await?,
        Consumer::start(servers, FARES, SupplierOptions::default(), partitions).await?,
        Consumer::start(servers, FARES, SupplierOptions { batch: true, ..Default::default() }, partitions).await?,
    ];
    eprintln!("Warming up");
    for consumer in &mut consumers {
        consumer.drain(events.min(5000), 10_000).await?;
    }
    sleep(SETTLING_TIME).await;

    let mut figures = Map::from_iter([("events".into(), events.into()), ("partitions".into(), partitions.into())]);
    for (name, keys) in [("many_keys", 10_000), ("one_key", 1)] {
        eprintln!("Draining {turns} backlogs of {events} events over {keys} key(s)");
        let mut times = consumers.each_ref().map(|_| Duration::ZERO);
        // The order turns round each time, so that a change in the machine's speed falls on all.
        let mut order: Vec<_> = (0..consumers.len()).collect();
        for _ in 0..turns {
            for &index in &order {
                times[index] += consumers[index].drain(events, keys).await?;
            }
            order.reverse();
        }
        let [baseline, handler, batch_handler] =
            times.map(|time| events as f64 * f64::from(turns) / time.as_secs_f64());
        let rates = json!({
            "baseline_per_s": baseline.round(),
            "handler_per_s": handler.round(),
            "ratio": round(handler / baseline),
            "batch_handler_per_s": batch_handler.round(),
            "batch_ratio": round(batch_handler / baseline),
        });
        figures.insert(name.into(), rates);
    }
    Ok(figures.into())
}

impl Consumer {
    async fn start(
        servers: &Servers,
        service: &'static str,
        options: SupplierOptions,
        partitions: u16,
    ) -> anyhow::Result<Self> {
        let mut deployment = Deployment::create(servers, &[service], partitions).await?;
        deployment.start_supplier(service, service, options)?;
        if service != BASELINE {
            deployment.start_relay(service, service)?;
        }
        Ok(Self { service, writer: EventWriter::new(&deployment, Fare::TOPIC, Fare::TYPE)?, deployment })
    }

    /// Returns how long it took to drain a new backlog.
    async fn drain(&mut self, events: u64, keys: u64) -> anyhow::Result<Duration> {
        let rows = format!("fares WHERE number > {}", self.writer.written());
        let event = |number: u64| ((number % keys).to_string(), fare(number));
        self.writer.write_backlog(&mut self.deployment, self.service, events, event)?;
        let began = Instant::now();
        self.deployment.wait_for_rows(self.service, &rows, events).await?;
        let time = began.elapsed();

        let previous = format!("lag(number) OVER (PARTITION BY number % {keys} ORDER BY position)");
        let overtaken = format!("(SELECT number, {previous} AS previous FROM {rows}) f WHERE previous > number");
        let overtaken = self.deployment.count(self.service, &overtaken).await?;
        ensure!(overtaken == 0, "{} handled {overtaken} events out of their keys' order", self.service);
        Ok(time)
    }
}

//! Trips a second, under default settings. It fails if a trip ends wrongly, or the suppliers' rows are not as they should be.

use std::{io, time::Duration};

use serde_json::{Value, json};

use crate::{
    agency::{Agency, Setup, Timing, Until},
    console_lag,
    cost::{self, Totals},
    deployment::Servers,
    round,
};

/// The longest warm-up before each run but the first.
const LATER_WARM_UP: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many trips to keep in flight. Each number in the list is a run, and all are on one system
    #[arg(long, value_delimiter = ',', default_value = "1,4,16,64,128,512,1024", value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: Vec<u16>,
    /// How long each run starts trips for
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// How many trips each run starts, in place of --seconds
    #[arg(long, conflicts_with = "seconds", value_parser = clap::value_parser!(u64).range(1..))]
    sagas: Option<u64>,
    /// How long to book trips before the first run. Before each later one it is 2 seconds at most
    #[arg(long, default_value_t = 10, value_name = "SECONDS")]
    warm_up: u64,
    #[command(flatten)]
    setup: Setup,
}

/// Gives each run's figures to `report`, as soon as that run has been checked.
pub(crate) async fn measure(
    servers: &Servers,
    options: Options,
    report: impl Fn(Value) -> io::Result<()>,
) -> anyhow::Result<()> {
    let (setup, mut warm_up) = (options.setup, Duration::from_secs(options.warm_up));
    let until = options.sagas.map_or(Until::Elapsed(Duration::from_secs(options.seconds)), Until::Ended);
    let agency = Agency::open(servers, setup).await?;
    for concurrency in options.concurrency {
        eprintln!("{concurrency} in flight: warming up for {warm_up:?}, then timing");
        book(&agency, setup, concurrency, Until::Elapsed(warm_up)).await?;
        warm_up = warm_up.min(LATER_WARM_UP);

        let before = Totals::read(&agency.deployment).await?;
        let (run, console) = book(&agency, setup, concurrency, until).await?;
        let after = Totals::read(&agency.deployment).await?;
        agency.verify().await?;

        report(json!({
            "peer": if setup.suppliers.external { "amends-external" } else { "amends" },
            "version": env!("CARGO_PKG_VERSION"),
            "sagas": run.sagas(),
            "concurrency": concurrency,
            "batch": setup.suppliers.batch,
            "own_transactions": setup.own_transactions,
            "instances": setup.instances(),
            "partitions": setup.partitions(),
            "input_bytes": setup.input_bytes,
            "pgbouncer": setup.pgbouncer,
            "sagas_per_s": round(run.per_second()),
            "p50_ms": round(run.percentile_ms(50)),
            "p99_ms": round(run.percentile_ms(99)),
            "peak_rss_mib": cost::peak_rss_mib(&agency.deployment),
            "wal_bytes_per_saga": after.wal_bytes_per_saga(&before, run.sagas()),
            "cpu_us_per_saga": after.cpu_micros_per_saga(&before, run.sagas()),
            "console": console,
        }))?;
    }
    Ok(())
}

/// If there is a console, it also returns that one's figures, once it has caught up.
async fn book(agency: &Agency, setup: Setup, concurrency: u16, until: Until) -> anyhow::Result<(Timing, Value)> {
    let run = agency.book(concurrency, until);
    if setup.console { console_lag::during(agency, run).await } else { Ok((run.await?, Value::Null)) }
}

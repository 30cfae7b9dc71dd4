//! Trips a second, under default settings. It fails if a trip ends wrongly, or the suppliers' rows are not as they should be.

use std::time::Duration;

use amends_base::KafkaSettings;
use amends_tests::supplier::Manner;
use serde_json::{Value, json};

use crate::{
    agency::{Agency, Until},
    round,
};

const WARM_UP: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many trips to time [default: 20000, or 1000 one at a time]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    sagas: Option<u64>,
    /// How many to keep in flight [default: 1536, or 1024 with --external]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: Option<u16>,
    /// Make each step a call, with an intent before it and a receipt after
    #[arg(long)]
    external: bool,
    /// Start each trip in a transaction of its own, as a caller with writes of its own does
    #[arg(long)]
    own_transactions: bool,
}

pub(crate) async fn measure(postgres: &str, kafka: KafkaSettings, options: Options) -> anyhow::Result<Value> {
    let Options { sagas, concurrency, external, own_transactions } = options;
    let concurrency = concurrency.unwrap_or(if external { 1024 } else { 1536 });
    let sagas = sagas.unwrap_or(if concurrency == 1 { 1000 } else { 20_000 });
    let mut agency = Agency::open(postgres, kafka, Manner { external, ..Manner::default() }).await?;
    agency.starts_alone = own_transactions;

    eprintln!("Warming up for {WARM_UP:?}");
    agency.book(concurrency, Until::Elapsed(WARM_UP)).await?;
    eprintln!("Timing {sagas} trips, {concurrency} at a time");
    let run = agency.book(concurrency, Until::Ended(sagas)).await?;
    agency.verify().await?;

    Ok(json!({
        "peer": if external { "amends-external" } else { "amends" },
        "version": env!("CARGO_PKG_VERSION"),
        "sagas": sagas,
        "concurrency": concurrency,
        "own_transactions": own_transactions,
        "sagas_per_s": round(run.per_second()),
        "p50_ms": round(run.percentile_ms(50)),
        "p99_ms": round(run.percentile_ms(99)),
        "peak_rss_mib": agency.peak_rss_mib().map(f64::round),
    }))
}

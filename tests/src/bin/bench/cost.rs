//! What a running system costs: WAL, CPU by kind of process, and memory.

use std::{collections::BTreeMap, time::Duration};

use amends_tests::supplier::STARTER;
use serde_json::{Map, Value};

use crate::{
    deployment::{CONSOLE, Deployment, RELAY_SUFFIX},
    usage,
};

/// Long enough for the suppliers to record the end of a saga whose starter has.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// The totals at one moment. Those of Postgres and the broker are of the whole server, whoever else uses it.
pub(crate) struct Totals {
    wal_bytes: i64,
    cpu_seconds: BTreeMap<&'static str, Option<f64>>,
}

impl Totals {
    /// Reads them once the system has finished what was in flight.
    pub(crate) async fn read(deployment: &Deployment) -> anyhow::Result<Self> {
        tokio::time::sleep(SETTLING_TIME).await;
        let database = deployment.database(STARTER);
        let wal_position = sqlx::query_scalar("SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint");
        let wal_bytes = wal_position.fetch_one(database).await?;

        let mut cpu_seconds = BTreeMap::from([(CONSOLE, None)]);
        for (name, process) in &deployment.processes {
            let kind = match name.as_str() {
                CONSOLE => CONSOLE,
                name if name.ends_with(RELAY_SUFFIX) => "relays",
                _ => "services",
            };
            add(cpu_seconds.entry(kind).or_default(), usage::cpu_seconds(process.id()));
        }
        // This process is the starter.
        add(cpu_seconds.entry("services").or_default(), usage::cpu_seconds(std::process::id()));
        cpu_seconds.insert("postgres", usage::postmaster(database).await?.and_then(usage::cpu_seconds_with_children));
        cpu_seconds
            .insert("broker", usage::broker(deployment.topics.settings().brokers()).and_then(usage::cpu_seconds));
        Ok(Self { wal_bytes, cpu_seconds })
    }

    pub(crate) fn wal_bytes_per_saga(&self, before: &Self, sagas: usize) -> f64 {
        ((self.wal_bytes - before.wal_bytes) as f64 / sagas as f64).round()
    }

    /// A kind whose processes are not on this machine is null.
    pub(crate) fn cpu_micros_per_saga(&self, before: &Self, sagas: usize) -> Map<String, Value> {
        let micros = |kind| Some(((self.cpu_seconds[kind]? - before.cpu_seconds[kind]?) * 1e6 / sagas as f64).round());
        self.cpu_seconds.keys().map(|&kind| (kind.to_owned(), micros(kind).into())).collect()
    }
}

/// The sum of the peaks of the services and relays, this process included.
pub(crate) fn peak_rss_mib(deployment: &Deployment) -> Option<f64> {
    let processes = deployment.processes.iter().filter(|(name, _)| *name != CONSOLE).map(|(_, process)| process.id());
    processes.chain([std::process::id()]).map(usage::peak_rss_mib).sum::<Option<f64>>().map(f64::round)
}

fn add(total: &mut Option<f64>, seconds: Option<f64>) {
    *total = seconds.map(|seconds| seconds + total.unwrap_or_default());
}

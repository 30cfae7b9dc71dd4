//! The relay, as the sidecar of a service that knows only SQL.

mod adoption;
mod failover;
mod operation;
mod order;
mod parking;
mod recovery;
mod scheduled;
mod security;

use std::process::{Command, Stdio};

use amends_base::DatabaseSettings;
use amends_test::eventually;
use anyhow::ensure;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::{
    Result,
    support::{Rig, Seen, becomes, get, succeeded},
};

/// SQL after which no relay can take the lease, as if its holder kept renewing it.
const FREEZE_LEASE: &str = "
    CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER frozen BEFORE UPDATE ON amends.relay_lease FOR EACH ROW EXECUTE FUNCTION nothing();";

/// SQL that publishes events, given as `KEY:LABEL`, to `topic`. A label that ends in `!` gets 20 kB
/// that do not compress.
fn publish(topic: &str, events: &[&str]) -> String {
    let publish = |event: &&str| {
        let (key, label) = event.split_once(':').expect("an event is KEY:LABEL");
        let rows = if label.ends_with('!') { 625 } else { 0 };
        format!(
            "SELECT amends.publish('{topic}', nullif('{key}', ''), 'test', concat('{label} ', string_agg(md5(n::text), '')))
             FROM generate_series(1, {rows}) n;"
        )
    };
    events.iter().map(publish).collect()
}

/// SQL that publishes the numbers of a range, each under its remainder by `keys`.
fn publish_numbers(topic: &str, numbers: std::ops::Range<usize>, keys: usize) -> String {
    let (first, last) = (numbers.start, numbers.end - 1);
    format!(
        "SELECT count(amends.publish('{topic}', (n % {keys})::text, 'test', n::text)) FROM generate_series({first}, {last}) n"
    )
}

/// Checks that the numbers of each key first arrived in rising order.
#[track_caller]
fn assert_in_key_order(arrivals: &[Seen]) {
    let mut last = std::collections::HashMap::new();
    for seen in arrivals {
        let number: u64 = seen.label().parse().unwrap();
        let before = last.insert(&seen.key, number);
        assert!(before < Some(number), "{number} came after {before:?} in key {:?}", seen.key);
    }
}

/// A connection with a transaction open in which `statements` have run.
async fn left_open(rig: &Rig, statements: &str) -> Result<PgConnection> {
    let mut connection = PgConnection::connect_with(DatabaseSettings::new(rig.database.url())?.options()).await?;
    connection.execute(AssertSqlSafe(format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {statements}"))).await?;
    Ok(connection)
}

/// Waits until `outbox-relay status` has these many pending and parked.
async fn backlog_becomes(rig: &Rig, pending: u64, parked: u64) -> Result {
    becomes([Some(pending), Some(parked)], async || {
        let status = rig.json("outbox-relay status --json")?;
        Ok([status["pending"].as_u64(), status["parked"].as_u64()])
    })
    .await
}

/// Restores a dump of one database into another, which is empty.
fn copy_database(from_url: &str, to_url: &str) -> Result {
    let mut dump = Command::new("pg_dump").arg(from_url).stdout(Stdio::piped()).spawn()?;
    let mut restore = Command::new("psql");
    succeeded(restore.args(["-Xv", "ON_ERROR_STOP=1", to_url]).stdin(dump.stdout.take().unwrap()).output()?)?;
    assert!(dump.wait()?.success());
    Ok(())
}

/// Waits until `/readyz` of the relay at `url` says `words`.
async fn readiness_has(url: &str, words: &str) -> Result {
    eventually(words, async || {
        let (status, said) = get(&format!("{url}/readyz")).await?;
        ensure!(said.contains(words) && (status == 200) == (words == "ready"), "{status}: {said}");
        Ok(())
    })
    .await
}

/// Waits until the relay at `url` has this line among its metrics.
async fn metric_becomes(url: &str, line: &str) -> Result {
    let name = line.rsplit_once(' ').map_or(line, |(name, _)| name);
    let find = |metrics: String| metrics.lines().find(|line| line.starts_with(&format!("{name} "))).map(str::to_owned);
    becomes(Some(line.to_owned()), async || Ok(find(get(&format!("{url}/metrics")).await?.1))).await
}

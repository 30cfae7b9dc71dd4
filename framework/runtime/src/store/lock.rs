//! The statements with which a transaction locks and reads what it is about.
//!
//! They share a message with its `BEGIN`, so they have literals for parameters. Those are only names, ids and hashes.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fmt::{Display, Write},
};

use amends_core::Timestamp;
use sqlx::{Row, postgres::PgRow};
use uuid::Uuid;

use super::sagas::{SagaKey, StoredSaga};
use crate::record::Routed;

/// What a transaction is about.
#[derive(Default)]
pub(crate) struct Wanted<'a> {
    /// Each with whether to read its receipts. Everyone locks them in this order.
    pub(crate) sagas: BTreeMap<&'a SagaKey, bool>,
    /// Whether to wait for a saga that another transaction has.
    pub(crate) waits: bool,
    /// Tasks, each with the lease that it should still be under.
    pub(crate) leases: Vec<(Uuid, Uuid)>,
    /// They go into the inbox.
    pub(crate) records: Vec<&'a Routed>,
}

/// What it has found.
#[derive(Default)]
pub(crate) struct Locked {
    /// The database's clock once all was locked.
    pub(crate) now: Timestamp,
    pub(super) backend: i32,
    /// One for each saga, in order.
    pub(crate) sagas: Vec<SagaLock>,
    /// The service's paused steps, each as `flow/step`. They are read with the sagas.
    pub(crate) paused_steps: Vec<String>,
    /// The leases that still hold.
    pub(crate) leases: HashSet<Uuid>,
    /// The dedup keys that the inbox did not have.
    pub(crate) fresh: HashSet<[u8; 32]>,
    /// The key queues that have records stored.
    pub(crate) queued: HashSet<Uuid>,
    /// By stream, the newest event that has been cleaned up.
    pub(crate) horizons: HashMap<String, Timestamp>,
}

pub(crate) enum SagaLock {
    /// With a JSON object of its steps' receipts, if they were wanted and it has any.
    Stored(StoredSaga, Option<String>),
    /// With the start of the newest saga of its flow that has been cleaned up.
    New(Option<Timestamp>),
    /// Another transaction has it.
    Busy,
}

impl Wanted<'_> {
    pub(super) fn sql(&self, service: &str) -> String {
        let Self { sagas, waits, leases, records } = self;
        let mut sql = String::new();
        if !sagas.is_empty() {
            sql += &format!(
                "SELECT * FROM amends.lock_sagas({}, {}, {}, {}, {waits});",
                literal(service),
                array(sagas.keys().map(|saga| &saga.flow)),
                array(sagas.keys().map(|saga| &saga.id)),
                array(sagas.values()),
            );
        }
        if !leases.is_empty() {
            let (tasks, leases) = (array(leases.iter().map(|held| held.0)), array(leases.iter().map(|held| held.1)));
            sql += &format!("SELECT * FROM amends.lock_tasks({tasks}, {leases});");
        }
        if !records.is_empty() {
            sql += &format!(
                "SELECT * FROM amends.admit_records({}, {}, {}, {});",
                array(records.iter().map(|routed| format!("\\x{}", hex::encode(routed.dedup_key)))),
                array(records.iter().map(|routed| routed.stream())),
                nullable_array(records.iter().map(|routed| routed.event_time.map(timestamp))),
                array(records.iter().map(|routed| routed.key_queue).collect::<BTreeSet<_>>()),
            );
        }
        sql + "SELECT 'clock', (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, pg_backend_pid();"
    }
}

impl Locked {
    pub(super) fn read(rows: &[PgRow]) -> sqlx::Result<Self> {
        let mut locked = Self::default();
        for row in rows {
            let time =
                |index: usize| row.try_get(index).map(|micros: Option<_>| Timestamp::from_timestamp_micros(micros?));
            let saga = match row.try_get(0)? {
                "stored" => {
                    let stored = StoredSaga {
                        tid: row.try_get(1)?,
                        view: row.try_get(2)?,
                        input: row.try_get(3)?,
                        traceparent: row.try_get(4)?,
                        heard_at: time(5)?.unwrap_or_default(),
                        review_at: time(6)?,
                        has_ended: row.try_get(7)?,
                    };
                    SagaLock::Stored(stored, row.try_get(8)?)
                }
                "new" => SagaLock::New(time(10)?),
                "busy" => SagaLock::Busy,
                kind => {
                    match kind {
                        "lease" => _ = locked.leases.insert(row.try_get(1)?),
                        "fresh" => _ = locked.fresh.insert(row.try_get(1)?),
                        "queued" => _ = locked.queued.insert(row.try_get(2)?),
                        "horizon" => _ = locked.horizons.insert(row.try_get(3)?, time(4)?.unwrap_or_default()),
                        _clock => (locked.now, locked.backend) = (time(1)?.unwrap_or_default(), row.try_get(2)?),
                    }
                    continue;
                }
            };
            if locked.sagas.is_empty() {
                let paused: Option<&str> = row.try_get(9)?;
                locked.paused_steps = paused.iter().flat_map(|all| all.split(' ')).map(str::to_owned).collect();
            }
            locked.sagas.push(saga);
        }
        Ok(locked)
    }
}

/// Whole microseconds, as a bound timestamp has, and with no leap second.
fn timestamp(time: Timestamp) -> String {
    Timestamp::from_timestamp_micros(time.timestamp_micros()).unwrap_or(time).to_rfc3339()
}

/// It means the same under any `standard_conforming_strings`.
fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

fn array(items: impl IntoIterator<Item: Display>) -> String {
    nullable_array(items.into_iter().map(Some))
}

fn nullable_array<T: Display>(items: impl Iterator<Item = Option<T>>) -> String {
    let (mut array, mut text) = ("{".to_owned(), String::new());
    for item in items {
        if array.len() > 1 {
            array.push(',');
        }
        let Some(item) = item else {
            array += "NULL";
            continue;
        };
        text.clear();
        let _infallible = write!(text, "{item}");
        array.push('"');
        match text.contains(['\\', '"']) {
            true => array += &text.replace('\\', r"\\").replace('"', "\\\""),
            false => array += &text,
        }
        array.push('"');
    }
    literal(&(array + "}"))
}

#[cfg(test)]
mod tests {
    use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

    use super::*;

    #[tokio::test]
    async fn any_text_comes_back_from_an_array_literal_as_it_was() -> anyhow::Result<()> {
        let texts = ["", "NULL", "it's", r"\", r"\'); SELECT 1; --", r#"a","b"#, "{,} \u{e9}\n"];
        let items: Vec<_> = texts.into_iter().map(Some).chain([None]).collect();
        let mut connection = PgConnection::connect(&std::env::var("DATABASE_URL")?).await?;
        for conforming in ["on", "off"] {
            connection.execute(AssertSqlSafe(format!("SET standard_conforming_strings = {conforming}"))).await?;
            let sql = AssertSqlSafe(format!("SELECT unnest({}::text[])", nullable_array(items.iter().copied())));
            let rows = connection.fetch_all(sql).await?;
            assert_eq!(rows.iter().map(|row| row.get(0)).collect::<Vec<Option<&str>>>(), items);
        }
        Ok(())
    }
}

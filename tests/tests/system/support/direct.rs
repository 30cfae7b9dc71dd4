//! Watching and holding work that runs straight from Kafka, in the transaction that takes its record.
//!
//! Nothing about such work is stored until it commits, so only its partition's offset protects it.

use std::time::Duration;

use amends_core::wire::COMMANDS_TOPIC;
use amends_tests::Act;
use anyhow::Context;
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
};
use sqlx::{Postgres, Transaction};

use super::{Raw, Rig, becomes};
use crate::Result;

const WATCH: &str = r#"
    ALTER TABLE tries ADD is_direct boolean;
    CREATE FUNCTION note_path() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        NEW.is_direct := NOT EXISTS (SELECT FROM amends.tasks WHERE saga = NEW.name AND step = NEW.worker)
            AND NOT EXISTS (SELECT FROM amends.queue WHERE position(('"name":"' || NEW.name || '"')::bytea IN payload) > 0);
        RETURN NEW;
    END $$;
    CREATE TRIGGER note_path BEFORE INSERT ON tries FOR EACH ROW EXECUTE FUNCTION note_path();

    CREATE TABLE gates (gate int);
    CREATE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_xact_lock_shared(NEW.gate);
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER pass_gate AFTER INSERT ON gates INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pass_gate()"#;

/// Holds the commit of each transaction that has run its [`act`](Self::act), until it is dropped.
pub(crate) struct Gate<'a> {
    rig: &'a Rig,
    number: i32,
    _lock: Transaction<'static, Postgres>,
}

impl Rig {
    /// Adds `is_direct` to the fixture's `tries`, and makes gates work.
    pub(crate) async fn watch_direct_work(&self) -> Result {
        self.sql(WATCH).await
    }

    /// Waits until `worker` has tried `name`. It returns whether it first did so straight from Kafka, and behind at
    /// least `company` others in its transaction.
    pub(crate) async fn ran_directly(&self, worker: &str, name: &str, company: u32) -> Result<bool> {
        let first = format!(
            "SELECT is_direct AND company >= {company} FROM tries WHERE (worker, name) = ('{worker}', '{name}') ORDER BY place LIMIT 1"
        );
        becomes(1, async || Ok(self.rows(&first).await?.len())).await?;
        Ok(self.rows(&first).await? == ["true"])
    }

    pub(crate) async fn close_gate(&self, number: i32) -> Result<Gate<'_>> {
        let mut lock = self.pool().begin().await?;
        sqlx::query("SELECT pg_advisory_xact_lock($1::int)").bind(number).execute(&mut *lock).await?;
        Ok(Gate { rig: self, number, _lock: lock })
    }

    /// Waits until `service` has committed every offset that it is willing to commit now.
    pub(crate) async fn offsets_committed(&self, service: &str) -> Result {
        // The offsets of all partitions are committed together, so it is enough to see one of a new record.
        self.produce(COMMANDS_TOPIC, [Raw::job("for nobody")]).await?;
        let (kafka, end) = (self.topics.settings(), self.read(COMMANDS_TOPIC)?.len());
        let consumer: BaseConsumer = kafka.client(&[("group.id", &kafka.on_broker(service))]).create()?;
        becomes(Offset::Offset(end.try_into()?), async || {
            let mut partitions = TopicPartitionList::new();
            partitions.add_partition(&kafka.on_broker(COMMANDS_TOPIC), 0);
            let committed = consumer.committed_offsets(partitions, Duration::from_secs(10))?;
            committed.elements().first().map(|partition| partition.offset()).context("no partition was returned")
        })
        .await
    }
}

impl Gate<'_> {
    pub(crate) fn act(&self) -> Act {
        Act::Sql(format!("INSERT INTO gates VALUES ({})", self.number))
    }

    /// Waits until it holds a transaction.
    pub(crate) async fn is_reached(&self) -> Result {
        self.rig.expect(&format!("SELECT count(*) > 0 {}", self.waiting()), ["true"]).await
    }

    /// Rolls back the transactions that it holds. Otherwise they commit when it opens, even if their process has died.
    pub(crate) async fn roll_back(self) -> Result {
        self.rig.sql(&format!("SELECT pg_terminate_backend(pid, 10000) {}", self.waiting())).await
    }

    fn waiting(&self) -> String {
        format!(
            "FROM pg_locks WHERE locktype = 'advisory' AND objid = {} AND NOT granted
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            self.number
        )
    }
}

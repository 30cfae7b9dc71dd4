//! A folder that holds a system as it was at one moment: a dump of each database, and the records of its topics.
//!
//! It is restored on a Postgres whose clock is set back to that moment. Amends takes all its times from the database,
//! so the deadlines, holds and retention times are as far away in any year as they were then. Moving the stored times
//! would not do, since some ids are hashes of them.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use amends_base::KafkaSettings;
use amends_core::Timestamp;
use amends_test::{ScratchDatabase, ScratchTopics};
use anyhow::Context;
use rdkafka::consumer::{BaseConsumer, Consumer};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{pg_dump, psql};
use crate::{
    Result,
    support::{OwnPostgres, Raw, produce, read},
};

const INDEX: &str = "recording.json";
const RECORDS: &str = "kafka.jsonl";
const EXPECTED: &str = "expected.json";

pub(super) struct Recording {
    folder: PathBuf,
    index: Index,
}

#[derive(Serialize, Deserialize)]
struct Index {
    recorded_at: Timestamp,
    namespace: String,
    /// How many partitions each topic had.
    topics: BTreeMap<String, i32>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    topic: String,
    partition: i32,
    key: Option<String>,
    headers: Vec<(String, String)>,
    payload: Payload,
}

/// Bytes, as text where they are that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Payload {
    Text(String),
    Bytes(Vec<u8>),
}

impl Recording {
    /// Records a system whose processes have all ended, and what is `expected` of it. Other people's records are
    /// left out: they are those of the topics in `foreign`.
    pub(super) fn write(
        folder: &Path,
        databases: &[(&str, &ScratchDatabase)],
        (kafka, foreign): (&KafkaSettings, &[&str]),
        expected: &impl Serialize,
    ) -> Result {
        fs::create_dir_all(folder)?;
        for (name, database) in databases {
            fs::write(folder.join(format!("{name}.sql")), pg_dump(database.url(), &[])?)?;
        }
        let cluster = kafka.client(&[]).create::<BaseConsumer>()?.fetch_metadata(None, Duration::from_secs(30))?;
        let topics: BTreeMap<_, _> = (cluster.topics().iter())
            .filter_map(|topic| Some((kafka.in_namespace(topic.name())?.to_owned(), topic.partitions().len() as i32)))
            .collect();
        let mut lines = String::new();
        for topic in topics.keys().filter(|topic| !foreign.contains(&topic.as_str())) {
            for seen in read(kafka, topic)? {
                let payload = seen.payload.context("a tombstone cannot be recorded")?.into();
                let (topic, partition, key, headers) = (topic.clone(), seen.partition, seen.key, seen.headers);
                lines += &(serde_json::to_string(&Record { topic, partition, key, headers, payload })? + "\n");
            }
        }
        fs::write(folder.join(RECORDS), lines)?;
        let index = Index { recorded_at: SystemTime::now().into(), namespace: kafka.on_broker(""), topics };
        fs::write(folder.join(INDEX), serde_json::to_string_pretty(&index)? + "\n")?;
        Ok(fs::write(folder.join(EXPECTED), serde_json::to_string_pretty(expected)? + "\n")?)
    }

    pub(super) fn open(folder: PathBuf) -> Result<Self> {
        let index = fs::read(folder.join(INDEX)).with_context(|| format!("{} has no recording", folder.display()))?;
        Ok(Self { index: serde_json::from_slice(&index)?, folder })
    }

    /// A server on which it is the moment of the recording.
    pub(super) async fn postgres(&self) -> Result<OwnPostgres> {
        let postgres = OwnPostgres::at(self.index.recorded_at, &["max_connections=400"]).await?;
        let is_then = format!("now() - '{}' BETWEEN '-1 s' AND '10 min'", self.index.recorded_at);
        let check = format!("DO $$ BEGIN ASSERT {is_then}, 'libfaketime has not set the clock'; END $$");
        postgres.sql("postgres", &check).await.map(|()| postgres)
    }

    pub(super) fn expected<T: DeserializeOwned>(&self, kafka: &KafkaSettings) -> Result<T> {
        Ok(serde_json::from_str(&self.text(EXPECTED, kafka)?)?)
    }

    /// Fills an empty database from the dump of `name`.
    pub(super) fn restore(&self, name: &str, database: &ScratchDatabase, kafka: &KafkaSettings) -> Result {
        psql(database.url(), &self.text(&format!("{name}.sql"), kafka)?)
    }

    /// Makes the topics, with each record on the partition that it was on. No group has an offset, so all is read again.
    pub(super) async fn restore_topics(&self, topics: &ScratchTopics) -> Result {
        let lines = self.text(RECORDS, topics.settings())?;
        let mut records: Vec<Record> = lines.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?;
        for (topic, &partitions) in &self.index.topics {
            topics.add(topic, partitions, &[]).await?;
            let raw = records.extract_if(.., |record| record.topic == *topic).map(Raw::from);
            produce(topics.settings(), topic, "none", raw).await?;
        }
        Ok(())
    }

    /// A file as it would be had it been recorded in the namespace of `kafka`.
    fn text(&self, file: &str, kafka: &KafkaSettings) -> Result<String> {
        let text = fs::read_to_string(self.folder.join(file)).with_context(|| format!("cannot read {file}"))?;
        Ok(text.replace(&self.index.namespace, &kafka.on_broker("")))
    }
}

impl From<Record> for Raw {
    fn from(Record { partition, key, headers, payload, .. }: Record) -> Self {
        let headers = headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { key: key.map(Into::into), headers, payload: payload.into(), partition: Some(partition) }
    }
}

impl From<Vec<u8>> for Payload {
    fn from(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl From<Payload> for Vec<u8> {
    fn from(payload: Payload) -> Self {
        match payload {
            Payload::Text(text) => text.into(),
            Payload::Bytes(bytes) => bytes,
        }
    }
}

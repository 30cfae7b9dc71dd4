//! Reading, writing and changing a rig's topics behind the framework's back.

use std::{collections::HashSet, time::Duration};

use amends_base::KafkaSettings;
use amends_test::eventually;
use anyhow::{Context, anyhow, ensure};
use rdkafka::{
    Message, Offset, TopicPartitionList,
    admin::{AdminOptions, AlterConfig, ResourceSpecifier},
    consumer::{BaseConsumer, Consumer},
    error::KafkaError,
    message::{Header, Headers, OwnedHeaders},
    producer::{FutureProducer, FutureRecord},
};

use super::Rig;
use crate::Result;

const PATIENCE: Duration = Duration::from_secs(10);

/// A record to produce.
#[derive(Clone, Default)]
pub(crate) struct Raw {
    pub(crate) key: Option<Vec<u8>>,
    pub(crate) headers: Vec<(Vec<u8>, Vec<u8>)>,
    pub(crate) payload: Vec<u8>,
    pub(crate) partition: Option<i32>,
}

/// A record that was in a topic.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Seen {
    pub(crate) partition: i32,
    pub(crate) key: Option<String>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) payload: Option<Vec<u8>>,
}

impl Raw {
    /// A CloudEvent of the fixture's job type.
    pub(crate) fn event(id: &str, payload: impl Into<Vec<u8>>) -> Self {
        let raw = Self { payload: payload.into(), ..Self::default() };
        raw.header("ce_type", "test.job").header("ce_source", "test").header("ce_id", id)
    }

    /// A job that succeeds, and whose id is its name.
    pub(crate) fn job(name: &str) -> Self {
        Self::event(name, format!(r#"{{"name": "{name}"}}"#))
    }

    pub(crate) fn header(self, name: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) -> Self {
        let name = name.into();
        let mut raw = self.without(&name);
        raw.headers.push((name, value.into()));
        raw
    }

    pub(crate) fn without(mut self, header: impl AsRef<[u8]>) -> Self {
        self.headers.retain(|(name, _)| name != header.as_ref());
        self
    }

    pub(crate) fn to_record<'a>(&'a self, topic: &'a str) -> FutureRecord<'a, Vec<u8>, Vec<u8>> {
        let headers = self.headers.iter().fold(OwnedHeaders::new(), |headers, (name, value)| {
            #[allow(unsafe_code)]
            // SAFETY: rdkafka only hands the name's pointer and length on to C.
            let key = unsafe { str::from_utf8_unchecked(name) };
            headers.insert(Header { key, value: Some(value) })
        });
        let record = FutureRecord::to(topic).payload(&self.payload).headers(headers);
        FutureRecord { key: self.key.as_ref(), partition: self.partition, ..record }
    }
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| &**value)
    }

    /// The payload as text, up to any space or `#`.
    pub(crate) fn label(&self) -> String {
        let text = String::from_utf8_lossy(self.payload.as_deref().unwrap_or_default());
        text.split([' ', '#']).next().unwrap_or_default().to_owned()
    }
}

impl Rig {
    pub(crate) async fn produce(&self, topic: &str, records: impl IntoIterator<Item = Raw>) -> Result {
        self.produce_compressed(topic, "none", records).await
    }

    pub(crate) async fn produce_compressed(
        &self,
        topic: &str,
        codec: &str,
        records: impl IntoIterator<Item = Raw>,
    ) -> Result {
        produce(self.topics.settings(), topic, codec, records).await
    }

    /// Every record that is in `topic` now, each partition in order.
    pub(crate) fn read(&self, topic: &str) -> Result<Vec<Seen>> {
        read(self.topics.settings(), topic)
    }

    /// Waits until `topic` has had just `count` events, and returns each as it first arrived.
    pub(crate) async fn arrivals(&self, topic: &str, count: usize) -> Result<Vec<Seen>> {
        eventually(&format!("{count} events in {topic}"), async || {
            let mut ids = HashSet::new();
            let mut seen = self.read(topic)?;
            seen.retain(|record| ids.insert(record.header("ce_id").map(str::to_owned)));
            ensure!(
                seen.len() == count,
                "found {}: {:?}",
                seen.len(),
                seen.iter().take(20).map(Seen::label).collect::<Vec<_>>()
            );
            Ok(seen)
        })
        .await
    }

    /// Waits until the events of `topic` have first arrived with these labels, in this order.
    pub(crate) async fn arrive<const N: usize>(&self, topic: &str, labels: [&str; N]) -> Result {
        assert_eq!(self.arrivals(topic, N).await?.iter().map(Seen::label).collect::<Vec<_>>(), labels);
        Ok(())
    }

    pub(crate) async fn limit_size(&self, topic: &str, bytes: usize) -> Result {
        let (topic, bytes) = (self.topics.settings().on_broker(topic), bytes.to_string());
        let change = AlterConfig::new(ResourceSpecifier::Topic(&topic)).set("max.message.bytes", &bytes);
        let results = self.topics.admin().alter_configs([&change], &AdminOptions::new()).await?;
        results.into_iter().try_for_each(|result| result.map(drop)).map_err(|(_, error)| anyhow!(error))
    }

    /// Deletes `topic`, and makes it again empty.
    pub(crate) async fn recreate(&self, topic: &str, partitions: i32) -> Result {
        self.delete(topic).await?;
        eventually("the topic to be made again", async || self.topics.add(topic, partitions, &[]).await).await
    }

    pub(crate) async fn delete(&self, topic: &str) -> Result {
        let results = self
            .topics
            .admin()
            .delete_topics(&[&self.topics.settings().on_broker(topic)], &AdminOptions::new())
            .await?;
        results.into_iter().try_for_each(|result| result.map(drop)).map_err(|(_, error)| anyhow!(error))
    }
}

pub(crate) async fn produce(
    kafka: &KafkaSettings,
    topic: &str,
    codec: &str,
    records: impl IntoIterator<Item = Raw>,
) -> Result {
    let settings = [("compression.type", codec), ("message.max.bytes", "2000000"), ("linger.ms", "0")];
    let producer: FutureProducer = kafka.client(&settings).create()?;
    let topic = kafka.on_broker(topic);
    for raw in records {
        producer.send(raw.to_record(&topic), PATIENCE).await.map_err(|(error, _)| error)?;
    }
    Ok(())
}

pub(crate) fn read(kafka: &KafkaSettings, topic: &str) -> Result<Vec<Seen>> {
    let settings = [("group.id", "test"), ("enable.auto.commit", "false"), ("enable.partition.eof", "true")];
    let consumer: BaseConsumer = kafka.client(&settings).set("fetch.wait.max.ms", "5").create()?;
    let topic = kafka.on_broker(topic);
    let metadata = consumer.fetch_metadata(Some(&topic), PATIENCE)?;
    let mut unread: HashSet<_> = metadata.topics()[0].partitions().iter().map(|partition| partition.id()).collect();
    let mut assignment = TopicPartitionList::new();
    unread.iter().try_for_each(|&partition| assignment.add_partition_offset(&topic, partition, Offset::Beginning))?;
    consumer.assign(&assignment)?;

    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut seen = Vec::new();
    while !unread.is_empty() {
        match consumer.poll(PATIENCE).context("the broker stopped answering")? {
            Err(KafkaError::PartitionEOF(partition)) => drop(unread.remove(&partition)),
            Err(error) => return Err(error.into()),
            Ok(message) => seen.push(Seen {
                partition: message.partition(),
                key: message.key().map(text),
                headers: (message.headers().into_iter().flat_map(Headers::iter))
                    .map(|header| (header.key.to_owned(), text(header.value.unwrap_or_default())))
                    .collect(),
                payload: message.payload().map(<[u8]>::to_vec),
            }),
        }
    }
    Ok(seen)
}

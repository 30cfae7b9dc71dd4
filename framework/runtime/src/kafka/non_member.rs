//! Clients that read the offsets of a service's consumer group, and never join it or commit for it.

use std::{collections::BTreeSet, time::Duration};

use amends_base::KafkaSettings;
use rdkafka::{ClientConfig, TopicPartitionList, consumer::Consumer, error::KafkaResult};

use super::observer::Observer;
use crate::api::handler::matches_topic;

/// How long a question to the broker may take.
pub(super) const TIMEOUT: Duration = Duration::from_secs(3);

pub(super) fn config(settings: &KafkaSettings, service: &str) -> ClientConfig {
    let mut config = settings.client(&[("client.id", service)]);
    // These are not the user's to change.
    for (property, value) in [
        ("group.id", &*settings.on_broker(service)),
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("auto.offset.reset", "earliest"),
        ("queued.max.messages.kbytes", "1024"),
        ("fetch.queue.backoff.ms", "5"),
        ("statistics.interval.ms", "0"),
    ] {
        config.set(property, value);
    }
    config
}

/// The partitions of the topics that match `patterns`, by their names on the broker. It blocks.
pub(super) fn partitions(
    client: &impl Consumer<Observer>,
    settings: &KafkaSettings,
    patterns: &BTreeSet<String>,
) -> KafkaResult<TopicPartitionList> {
    let names = match patterns.iter().any(|pattern| pattern.contains('*')) {
        true => vec![None],
        false => patterns.iter().map(|topic| Some(settings.on_broker(topic))).collect(),
    };
    let is_wanted = |topic: &str| patterns.iter().any(|pattern| matches_topic(pattern, topic));
    let mut partitions = TopicPartitionList::new();
    for name in names {
        let metadata = client.fetch_metadata(name.as_deref(), TIMEOUT)?;
        for topic in metadata.topics().iter().filter(|topic| settings.in_namespace(topic.name()).is_some_and(is_wanted))
        {
            for partition in topic.partitions() {
                partitions.add_partition(topic.name(), partition.id());
            }
        }
    }
    Ok(partitions)
}

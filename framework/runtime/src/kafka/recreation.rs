//! Noticing that a topic was deleted and made again.
//!
//! librdkafka goes on from its old offset in the new topic, and so skips the first records. Each
//! partition's topic id is therefore kept in Postgres, and a change rewinds the group.
//!
//! The nil id says only that the broker gave none, so a change to it or from it is no change.

use std::{collections::HashMap, time::Duration};

use amends_base::{Check, Database};
use amends_core::text::error_chain;
use tokio::time::Instant;
use uuid::Uuid;

use super::consumer::{Consumer, Restart, TopicIds};
use crate::store::partitions::{self, Partition};

/// Under traffic: less time than a topic takes to be made again and fetched from.
const FRESH_FOR: Duration = Duration::from_millis(400);
/// With no traffic, or no answer.
const RELAXED: Duration = Duration::from_secs(3);

pub(super) struct Audit<'a> {
    database: &'a Database,
    service: &'a str,
    kafka: &'a Check,
    /// The ids that have been checked against Postgres.
    agreed: HashMap<Partition, Uuid>,
    last: Option<Instant>,
    answered: bool,
    has_passed: bool,
}

impl<'a> Audit<'a> {
    pub(super) fn new(database: &'a Database, service: &'a str, kafka: &'a Check) -> Self {
        Self { database, service, kafka, agreed: HashMap::new(), last: None, answered: false, has_passed: false }
    }

    /// Makes sure that the records just read from `partitions` follow on from what was read before. It also fails the health
    /// check unless Kafka answers and every topic can be read.
    pub(super) async fn before(&mut self, consumer: &Consumer, partitions: &[Partition]) -> Result<(), Restart> {
        let good_for = match partitions {
            [] => RELAXED,
            _ if !self.answered => RELAXED,
            _ if partitions.iter().any(|partition| !self.agreed.contains_key(partition)) => Duration::ZERO,
            _ => FRESH_FOR,
        };
        if self.last.is_some_and(|last| last.elapsed() < good_for) {
            return Ok(());
        }
        let assigned = consumer.assignment();
        let ids = consumer.topic_ids(assigned.iter().map(|(topic, _)| topic)).await;
        (self.last, self.answered) = (Some(Instant::now()), ids.is_ok());
        let trouble = ids.as_ref().map_or_else(Some, |ids| ids.values().filter_map(|id| id.as_ref().err()).min());
        self.has_passed = trouble.inspect(|trouble| self.kafka.fail(trouble)).is_none();
        self.compare(consumer, assigned, &ids.unwrap_or_default()).await
    }

    /// Whether Kafka answered when it was last asked, and every topic could be read.
    pub(super) fn has_passed(&self) -> bool {
        self.has_passed
    }

    async fn compare(&mut self, consumer: &Consumer, assigned: Vec<Partition>, ids: &TopicIds) -> Result<(), Restart> {
        let (without_id, changes): (Vec<_>, Vec<_>) = (assigned.into_iter())
            .filter_map(|partition| Some((*ids.get(&partition.0)?.as_ref().ok()?, partition)))
            .filter(|(id, partition)| self.agreed.get(partition) != Some(id))
            .partition(|(id, _)| id.is_nil());
        for (nil, partition) in without_id {
            self.agreed.entry(partition).or_insert(nil);
        }
        if changes.is_empty() {
            return Ok(());
        }
        let stored = self.persistently(|| partitions::topic_ids(self.database, self.service, &changes)).await;
        // Another instance may have rewound already, so Postgres knows best, unless someone has deleted the row.
        let has_changed = |(id, partition): &&(Uuid, Partition)| {
            stored.get(partition).or(self.agreed.get(partition)).is_some_and(|known| !known.is_nil() && known != id)
        };
        let changed: Vec<_> = changes.iter().filter(has_changed).map(|(_, partition)| partition.clone()).collect();
        if !changed.is_empty() && !consumer.rewind(&changed).await {
            // Until that works no new id is stored, so the next consumer finds the same and tries again.
            let known = |partition: Partition| Some((*self.agreed.get(&partition)?, partition));
            let deleted: Vec<_> =
                changed.into_iter().filter(|one| !stored.contains_key(one)).filter_map(known).collect();
            self.persistently(|| partitions::save(self.database, self.service, &deleted)).await;
            return Err(Restart("a topic was made again, and the rewind has yet to be committed".to_owned()));
        }
        self.persistently(|| partitions::save(self.database, self.service, &changes)).await;
        self.agreed.extend(changes.into_iter().map(|(id, partition)| (partition, id)));
        match changed.first() {
            Some((topic, _)) => Err(Restart(format!("topic `{topic}` was made again, and is read from its beginning"))),
            None => Ok(()),
        }
    }

    async fn persistently<T, F: Future<Output = sqlx::Result<T>>>(&self, query: impl Fn() -> F) -> T {
        loop {
            match query().await {
                Ok(answer) => return answer,
                Err(error) => self.kafka.fail(&format!("cannot check the consumer's offsets: {}", error_chain(&error))),
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

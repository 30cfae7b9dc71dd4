//! Noticing that a topic was deleted and made again.
//!
//! librdkafka goes on from its old offset in the new topic, and so skips the first records. Each
//! partition's topic id is therefore kept in Postgres, and a change rewinds the group.

use std::{collections::HashMap, time::Duration};

use amends_base::{Check, Database};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    consumer::{Consumer, Restart, TopicIds},
    extent::{Extent, Partition},
};

/// Under traffic: less time than a topic takes to be made again and fetched from.
const FRESH_FOR: Duration = Duration::from_millis(400);
/// With no traffic, or no answer.
const RELAXED: Duration = Duration::from_secs(3);

pub(super) struct Audit<'a> {
    database: &'a Database,
    service: &'a str,
    kafka: &'a Check,
    /// The ids that Postgres is known to hold.
    agreed: HashMap<Partition, Uuid>,
    last: Option<Instant>,
    answered: bool,
}

impl<'a> Audit<'a> {
    pub(super) fn new(database: &'a Database, service: &'a str, kafka: &'a Check) -> Self {
        Self { database, service, kafka, agreed: HashMap::new(), last: None, answered: false }
    }

    /// Makes sure that the records of `extent` follow on from what was read before. It also keeps the health
    /// check true to whether Kafka and the topics are there.
    pub(super) async fn before(&mut self, consumer: &Consumer, extent: &Extent) -> Result<(), Restart> {
        let good_for = match &extent.stretches[..] {
            [] => RELAXED,
            _ if !self.answered => RELAXED,
            stretches if stretches.iter().any(|stretch| !self.agreed.contains_key(&stretch.partition)) => {
                Duration::ZERO
            }
            _ => FRESH_FOR,
        };
        if self.last.is_some_and(|last| last.elapsed() < good_for) {
            return Ok(());
        }
        let assigned = consumer.assignment();
        let ids = consumer.topic_ids(assigned.iter().map(|(topic, _)| topic)).await;
        (self.last, self.answered) = (Some(Instant::now()), ids.is_ok());
        match ids {
            Ok(ids) => {
                match ids.values().filter_map(|id| id.as_ref().err()).min() {
                    Some(missing) => self.kafka.fail(missing),
                    None => self.kafka.pass(),
                }
                self.compare(consumer, assigned, &ids).await
            }
            Err(unreachable) => {
                self.kafka.fail(&unreachable);
                Ok(())
            }
        }
    }

    async fn compare(&mut self, consumer: &Consumer, assigned: Vec<Partition>, ids: &TopicIds) -> Result<(), Restart> {
        let news: Vec<_> = (assigned.into_iter())
            .filter_map(|partition| Some((*ids.get(&partition.0)?.as_ref().ok()?, partition)))
            .filter(|(id, partition)| self.agreed.get(partition) != Some(id))
            .collect();
        if news.is_empty() {
            return Ok(());
        }
        let changed = "
            SELECT topic, partition FROM unnest($2::uuid[], $3::text[], $4::int[]) now (topic_id, topic, partition)
            JOIN amends.partitions known USING (topic, partition)
            WHERE known.service = $1 AND known.topic_id <> now.topic_id";
        let changed = self.persistently(changed, &news).await;
        if !changed.is_empty() && !consumer.rewind(&changed).await {
            // Until that works nothing is stored, so the next consumer finds the same and tries again.
            return Err(Restart("a topic was made again, and the rewind has yet to be committed".to_owned()));
        }
        let agree = "
            INSERT INTO amends.partitions (service, topic_id, topic, partition)
            SELECT $1, * FROM unnest($2::uuid[], $3::text[], $4::int[])
            ON CONFLICT (service, topic, partition) DO UPDATE SET topic_id = excluded.topic_id
            RETURNING topic, partition";
        self.persistently(agree, &news).await;
        self.agreed.extend(news.into_iter().map(|(id, partition)| (partition, id)));
        match changed.first() {
            Some((topic, _)) => Err(Restart(format!("topic `{topic}` was made again, and is read from its beginning"))),
            None => Ok(()),
        }
    }

    async fn persistently(&self, sql: &'static str, partitions: &[(Uuid, Partition)]) -> Vec<Partition> {
        let (ids, topics, indexes): (Vec<Uuid>, Vec<&str>, Vec<i32>) =
            partitions.iter().map(|(id, (topic, index))| (*id, &**topic, *index)).collect();
        loop {
            let query = sqlx::query_as(sql).bind(self.service).bind(&ids).bind(&topics).bind(&indexes);
            match self.database.fetch_all(query).await {
                Ok(rows) => return rows,
                Err(error) => self.kafka.fail(&format!("cannot check the consumer's offsets: {error}")),
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

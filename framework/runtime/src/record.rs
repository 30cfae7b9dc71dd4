//! Records, and the ids by which the inbox and the queue know them.
//!
//! A handler's records of one topic and key form a *key queue*. If any of them has to be stored, the key queue is one task.

use std::sync::Arc;

use amends_core::{
    Timestamp,
    wire::{Identity, Record},
};
use uuid::Uuid;

use crate::digest::{derived_id, digest};

/// A record, and where in Kafka it was.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Received {
    pub(crate) topic: String,
    pub(crate) partition: i32,
    pub(crate) offset: i64,
    pub(crate) record: Record,
}

/// A record bound for one worker.
pub(crate) struct Routed {
    pub(crate) worker: String,
    pub(crate) received: Arc<Received>,
    /// What its copies share, and its row in the inbox.
    pub(crate) dedup_key: [u8; 32],
    pub(crate) key_queue: Uuid,
    /// When it was published, which every copy of it says alike.
    pub(crate) event_time: Option<Timestamp>,
}

impl Routed {
    /// Knows a CloudEvent by its source and id, and gives it a key queue of its own.
    pub(crate) fn unordered(worker: String, received: &Arc<Received>) -> Self {
        let envelope = received.record.envelope();
        let Ok((source, id)) = envelope.identity() else { return Self::by_offset(worker, received) };
        let dedup_key = digest::<[u8]>(&[worker.as_bytes(), source, id]);
        Self { event_time: envelope.time(), ..Self::new(worker, received, dedup_key) }
    }

    /// As [`unordered`](Self::unordered), for a record that is no CloudEvent.
    pub(crate) fn by_identity(worker: String, received: &Arc<Received>, identity: &Identity) -> Self {
        let Ok(Some(id)) = identity.of(&received.record) else { return Self::by_offset(worker, received) };
        let dedup_key = digest::<[u8]>(&[worker.as_bytes(), b"plain", received.topic.as_bytes(), &id]);
        Self::new(worker, received, dedup_key)
    }

    /// Knows the record by its offset. Its content tells it from a record at that offset in a topic made anew.
    pub(crate) fn by_offset(worker: String, received: &Arc<Received>) -> Self {
        let Received { topic, partition, offset, record } = &**received;
        let content = serde_json::to_vec(record).expect("bytes always encode");
        let (partition, offset) = (partition.to_be_bytes(), offset.to_be_bytes());
        let dedup_key = digest::<[u8]>(&[worker.as_bytes(), topic.as_bytes(), &partition, &offset, &content]);
        Self::new(worker, received, dedup_key)
    }

    /// Puts the record behind the others of its key.
    pub(crate) fn in_order(self) -> Self {
        let Received { topic, record, .. } = &*self.received;
        let of_key =
            record.key.as_ref().map(|key| derived_id::<[u8]>(&[self.worker.as_bytes(), topic.as_bytes(), key]));
        Self { key_queue: of_key.unwrap_or(self.key_queue), ..self }
    }

    /// The key queue in which it waits for nothing, and holds nothing back.
    pub(crate) fn own_queue(&self) -> Uuid {
        derived_id(&[&self.dedup_key])
    }

    /// What its inbox row shares a horizon with.
    pub(crate) fn stream(&self) -> String {
        format!("{} {}", self.worker, self.received.topic)
    }

    fn new(worker: String, received: &Arc<Received>, dedup_key: [u8; 32]) -> Self {
        Self {
            worker,
            received: Arc::clone(received),
            dedup_key,
            key_queue: derived_id(&[&dedup_key]),
            event_time: None,
        }
    }
}

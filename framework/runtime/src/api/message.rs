//! What a service leaves for itself in its own database. It is queued as a record from Kafka is, so
//! it waits for an instance that has its flow's version, and becomes a case if it cannot be taken.

use amends_core::{
    Evidence, Json, Key, SagaId,
    rules::Obstacle,
    wire::{Header, Record},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::event::Event;
use crate::{
    record::Received,
    store::{QueueRow, to_json},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum InternalMessage {
    Answer {
        key: Key,
        #[serde(rename = "word")]
        outcome: AsyncOutcome,
    },
    /// The saga that this one waits for has ended.
    Release { flow: String, saga: SagaId, by: SagaId },
    /// Republish the open sagas, from beyond this id.
    AnnounceSagas { flow: String, version: u32, after: String },
    /// Republish the dead letters, from this case on.
    AnnounceRecords { from: Uuid },
}

/// The final outcome of work that was answered later.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AsyncOutcome {
    Succeeded { output: Json, evidence: Evidence },
    Rejected { reason: String, rejection: Json },
    Obstructed(Obstacle),
}

impl Event for InternalMessage {
    const TOPIC: &str = "amends.mail";
    const TYPE: &str = "amends.mail";

    fn key(&self) -> Option<String> {
        None
    }
}

impl InternalMessage {
    /// Its row in a key queue of its own. It cannot come twice, so it needs none in the inbox.
    pub(crate) fn queued_for(&self, worker: &str) -> QueueRow {
        let id = Uuid::new_v4().to_string();
        let headers = [("ce_type", Self::TYPE), ("ce_source", "amends"), ("ce_id", &id)];
        let headers =
            headers.map(|(name, value)| Header { name: name.as_bytes().into(), value: Some(value.as_bytes().into()) });
        let record = Record { key: None, headers: headers.into(), payload: Some(to_json(self).as_bytes().into()) };
        let received = Received { topic: Self::TOPIC.to_owned(), partition: 0, offset: 0, record }.into();
        let key_queue = crate::record::Routed::unordered(worker.to_owned(), &received).key_queue;
        QueueRow::new(key_queue, worker, &received, false)
    }
}

/// The stored name of the worker that takes the framework's messages about one version of a flow.
pub(crate) fn message_worker(service: &str, flow: &str, version: u32) -> String {
    format!("{service}/{flow}@{version}.news")
}

//! What a service leaves for itself in its own database. It is queued as a record from Kafka is, so
//! it waits for an instance that has its flow's version, and becomes a case if it cannot be taken.

use amends_core::{
    Evidence, Json, Key, Link, Phase, SagaId,
    rules::{Obstacle, Outcome},
    wire::{Header, Record},
};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{Book, Counted, ledger};
use crate::{
    Event, Failure, cases,
    events::queue::{self, Received},
    registry::Registry,
};

/// How many sagas are announced again in one transaction.
const PAGE: i64 = 50;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mail {
    Answer {
        key: Key,
        word: Word,
    },
    /// The saga that this one waits for has ended.
    Release {
        flow: String,
        saga: SagaId,
        by: SagaId,
    },
    /// Tell of the open sagas again, from beyond this id.
    AnnounceSagas {
        flow: String,
        version: u32,
        after: String,
    },
    /// Tell of the dead records again, from this case on.
    AnnounceRecords {
        from: Uuid,
    },
}

/// A final [`Outcome`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Word {
    Succeeded { output: Json, evidence: Evidence },
    Rejected { reason: String, rejection: Json },
    Obstructed(Obstacle),
}

impl Event for Mail {
    const TOPIC: &str = "amends.mail";
    const TYPE: &str = "amends.mail";

    fn key(&self) -> Option<String> {
        None
    }
}

pub(crate) async fn post(tx: &mut PgConnection, worker: &str, mail: &Mail) -> sqlx::Result<()> {
    let id = Uuid::new_v4().to_string();
    let headers = [("ce_type", Mail::TYPE), ("ce_source", "amends"), ("ce_id", &id)];
    let headers =
        headers.map(|(name, value)| Header { name: name.as_bytes().into(), value: Some(value.as_bytes().into()) });
    let payload = serde_json::to_vec(mail).expect("mail always encodes");
    let record = Record { key: None, headers: headers.into(), payload: Some(payload.as_slice().into()) };
    queue::post(tx, worker, Received { topic: Mail::TOPIC.to_owned(), partition: 0, offset: 0, record }).await
}

pub(crate) async fn open(tx: &mut PgConnection, registry: &Registry, mail: Mail) -> Result<Vec<Counted>, Failure> {
    let book = match mail {
        Mail::Answer { key, word } => {
            let mut book = Book::open(tx, registry, vec![(&key.flow, key.saga.as_str())]).await?;
            let page = book.page(&key.flow, key.saga.as_str());
            let page = page
                .ok_or_else(|| Failure::permanent(format!("the saga of the answer for {key} has been cleaned up")))?;
            let outcome = match word {
                Word::Succeeded { output, evidence } => {
                    if let (Phase::Forward, Some(code)) = (key.phase, registry.code(page.flow, &key.step)) {
                        (code.check_output)(&output)?;
                    }
                    Outcome::Succeeded { output, evidence }
                }
                Word::Rejected { reason, rejection } => Outcome::Rejected { reason, rejection },
                Word::Obstructed(obstacle) => Outcome::Obstructed(obstacle),
            };
            page.conclude((&key.step, key.phase), outcome, None);
            book
        }
        Mail::Release { flow, saga, by } => {
            let mut book = Book::open(tx, registry, vec![(&flow, saga.as_str())]).await?;
            if let Some(page) = book.page(&flow, saga.as_str()) {
                page.saga.link(Link::ReleasedBy(by))?;
                page.announce();
            }
            book
        }
        Mail::AnnounceSagas { flow, version, after } => {
            let ids = ledger::open_sagas(tx, &registry.service, (&flow, version), &after, PAGE).await?;
            let mut book = Book::open(tx, registry, ids.iter().map(|id| (&*flow, &**id)).collect()).await?;
            book.pages().for_each(|page| page.retell(true));
            if let Some(after) = ids.last().cloned() {
                let worker = registry.news_worker(&flow, version);
                post(tx, &worker, &Mail::AnnounceSagas { flow, version, after }).await?;
            }
            book
        }
        Mail::AnnounceRecords { from } => return Ok(cases::announce(tx, registry, from).await.map(|()| Vec::new())?),
    };
    Ok(book.close(tx).await?.counted)
}

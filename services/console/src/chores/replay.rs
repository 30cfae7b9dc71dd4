//! Writing a watched record to its original topic again.
//!
//! It does not go by the outbox, which could carry neither its headers nor its id as they are. Its case
//! closes on Kafka's acknowledgement, so a console that dies just before that writes it a second time.

use amends_base::{KafkaSettings, SettingError};
use amends_core::wire::{Bytes, CaseClosed, CommandAnswered, ForeignRecord, Record, Resolution, Subject};
use futures_util::future::join_all;
use rdkafka::{
    error::{KafkaError, RDKafkaErrorCode as Code},
    message::{Header, OwnedHeaders},
    producer::{FutureProducer, FutureRecord},
};
use uuid::Uuid;

use crate::{Console, desk, follow::cases, json};

pub(super) struct Replayer(pub(super) FutureProducer);

impl Replayer {
    pub(super) fn new(kafka: &KafkaSettings) -> Result<Self, SettingError> {
        let settings = [
            ("client.id", crate::SERVICE),
            ("acks", "all"),
            ("enable.idempotence", "true"),
            ("partitioner", "murmur2_random"),
            ("message.timeout.ms", "10000"),
            ("message.max.bytes", "100000000"),
            ("topic.metadata.propagation.max.ms", "2000"),
            ("allow.auto.create.topics", "false"),
        ];
        kafka.client(&settings).create().map(Self).map_err(KafkaSettings::refusal)
    }

    /// Replays some records, in the order asked, and returns whether there were any.
    pub(super) async fn replay_due(&self, console: &Console) -> sqlx::Result<bool> {
        // Until Kafka has answered, a replay is put off for longer than that can take.
        let claim = "
            WITH due AS (SELECT id, replay_at FROM console.requests WHERE replay_at <= now() ORDER BY replay_at LIMIT 20 FOR UPDATE SKIP LOCKED),
            claimed AS (UPDATE console.requests r SET replay_at = now() + interval '15 s' FROM due WHERE r.id = due.id RETURNING r.*)
            SELECT id, case_id, (SELECT subject FROM console.cases WHERE id = case_id), payload FROM claimed JOIN due USING (id) ORDER BY due.replay_at";
        let due: Vec<(Uuid, Uuid, String, Option<String>)> = console.database.fetch_all(sqlx::query_as(claim)).await?;
        // Nothing is written until all are loaded, and nothing after that keeps one from being settled.
        let load = async {
            let (mut tx, mut loaded) = (console.read().await?, Vec::new());
            for (_, case, subject, edited) in &due {
                let mut record =
                    desk::record_of(&mut tx, *case).await.map_err(|refusal| sqlx::Error::Protocol(refusal.error))?;
                if let Some(edited) = edited {
                    record.payload = Some(Bytes(json::read::<String>(edited)?.into_bytes()));
                }
                loaded.push((json::read(subject)?, ForeignRecord::replay(record, *case)));
            }
            tx.commit().await.map(|()| loaded)
        };
        let loaded = if due.is_empty() { Vec::new() } else { console.database.bounded(load).await? };
        let replays: Vec<_> = loaded.into_iter().map(|(subject, record)| self.write(subject, record)).collect();
        for ((command, case, _, edited), written) in due.iter().zip(join_all(replays).await) {
            let settle = async || {
                let (mut tx, refusal) = (console.database.begin().await?, written.clone().err());
                let resolution = if edited.is_some() { Resolution::Replaced } else { Resolution::Resolved };
                if refusal.is_none() {
                    cases::close(&mut tx, &CaseClosed { case: *case, resolution }).await?;
                }
                cases::note_answer(&mut tx, &CommandAnswered { command: *command, case: Some(*case), refusal }).await?;
                tx.commit().await
            };
            while let Err(error) = console.database.bounded(settle()).await {
                tracing::warn!(%error, "cannot record what became of a replay yet");
                tokio::time::sleep(super::SECOND).await;
            }
        }
        Ok(!due.is_empty())
    }

    /// Hands the record over at once, and resolves to Kafka's answer.
    fn write(&self, subject: Subject, record: Record) -> impl Future<Output = Result<(), String>> + use<> {
        let handed_over = match subject {
            Subject::Foreign(foreign) if foreign.no_replay.is_none() => {
                let add = |headers: OwnedHeaders, header: &amends_core::wire::Header| {
                    headers
                        .insert(Header { key: &String::from_utf8_lossy(&header.name), value: header.value.as_deref() })
                };
                let topic = foreign.original_topic.unwrap_or_default();
                let mut replay = FutureRecord::<[u8], [u8]>::to(&topic)
                    .headers(record.headers.iter().fold(OwnedHeaders::new(), add));
                (replay.key, replay.payload, replay.partition) =
                    (record.key.as_deref(), record.payload.as_deref(), foreign.original_partition);
                let place = match foreign.original_partition {
                    Some(partition) => format!("partition {partition} of `{topic}`"),
                    None => format!("`{topic}`"),
                };
                Some((self.0.send_result(replay).map_err(|(error, _)| error), place))
            }
            _ => None,
        };
        async move {
            let (delivery, place) = handed_over.ok_or("it has nowhere to go")?;
            let delivered = async { delivery?.await.map_err(|_| KafkaError::Canceled)?.map_err(|(error, _)| error) };
            delivered.await.map(drop).map_err(|error| {
                let is_certain = matches!(
                    error.rdkafka_error_code(),
                    Some(
                        Code::UnknownPartition
                            | Code::UnknownTopic
                            | Code::UnknownTopicOrPartition
                            | Code::TopicAuthorizationFailed
                    )
                );
                let doubt = if is_certain { "" } else { ", which may still have been written" };
                format!("Kafka did not acknowledge the replay to {place}{doubt}: {error}")
            })
        }
    }
}

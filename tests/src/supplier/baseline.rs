//! The consumer that `bench handler` compares a handler with: rdkafka and sqlx, as one would write it by hand.

use std::collections::HashSet;

use amends::{Event, Settings};
use anyhow::Context;
use futures_util::StreamExt;
use rdkafka::{
    Message,
    consumer::{Consumer, StreamConsumer},
    message::{BorrowedMessage, Headers},
};
use sqlx::{Connection, Executor, PgConnection};

use super::{BASELINE, Fare};

const MAX_BATCH: usize = 500;
const INBOX: &str = "CREATE TABLE IF NOT EXISTS inbox (source text, id text, PRIMARY KEY (source, id))";
const MARK_AS_HANDLED: &str =
    "INSERT INTO inbox SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT DO NOTHING RETURNING source, id";

/// Stores each fare once, in order, over one connection. A batch is the records that have arrived, up to 500.
///
/// For each batch it sends Postgres three statements: `BEGIN`, one `INSERT` of all the events' ids into the inbox, which
/// returns those that are new, and a durable `COMMIT`. For each new event it sends one, the handler's own prepared
/// `INSERT`. It then stores the offsets, which librdkafka commits in the background.
///
/// It has no savepoints, retries, dead letters, timeouts, metrics or traces: any error ends the process.
pub(super) async fn consume() -> anyhow::Result<()> {
    let Settings { database, kafka, .. } = Settings::from_env()?;
    let mut connection = PgConnection::connect_with(database.options()).await?;
    connection.execute(INBOX).await?;
    let group = kafka.on_broker(BASELINE);
    let settings = [
        ("group.id", group.as_str()),
        ("auto.offset.reset", "earliest"),
        ("enable.auto.offset.store", "false"),
        ("fetch.queue.backoff.ms", "10"),
    ];
    let consumer: StreamConsumer = kafka.client(&settings).create()?;
    consumer.subscribe(&[&kafka.on_broker(Fare::TOPIC)])?;

    // Unconstrained, or Tokio's budget could cut a batch short.
    let mut batches = consumer.stream().ready_chunks(MAX_BATCH);
    while let Some(batch) = tokio::task::unconstrained(batches.next()).await {
        let batch = batch.into_iter().collect::<Result<Vec<_>, _>>()?;
        store(&mut connection, &batch).await?;
        for run in batch.chunk_by(|one, next| one.partition() == next.partition()) {
            consumer.store_offset_from_message(&run[run.len() - 1])?;
        }
    }
    Ok(())
}

async fn store(connection: &mut PgConnection, batch: &[BorrowedMessage<'_>]) -> anyhow::Result<()> {
    let column = |name| batch.iter().map(|message| header(message, name)).collect::<anyhow::Result<Vec<_>>>();
    let (sources, ids) = (column("ce_source")?, column("ce_id")?);
    let mut tx = connection.begin().await?;
    let new: Vec<(String, String)> =
        sqlx::query_as(MARK_AS_HANDLED).bind(&sources).bind(&ids).fetch_all(&mut *tx).await?;
    let mut new: HashSet<_> = new.iter().map(|(source, id)| (source.as_str(), id.as_str())).collect();
    for (message, identity) in batch.iter().zip(sources.into_iter().zip(ids)) {
        if new.remove(&identity) {
            serde_json::from_slice::<Fare>(message.payload().unwrap_or_default())?.store(&mut tx).await?;
        }
    }
    Ok(tx.commit().await?)
}

fn header<'a>(message: &'a BorrowedMessage<'_>, name: &str) -> anyhow::Result<&'a str> {
    let value = message.headers().and_then(|headers| headers.iter().find(|header| header.key == name)?.value);
    Ok(str::from_utf8(value.with_context(|| format!("a record has no {name}"))?)?)
}

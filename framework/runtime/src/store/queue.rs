//! The records that were taken from Kafka and have yet to be handled.

use std::sync::Arc;

use amends_base::Database;
use amends_core::wire::{Bytes, Record};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use crate::record::Received;

/// A record in a key queue.
pub(crate) struct QueuedRecord {
    /// Its place in the table, or 0 if it is not stored.
    pub(crate) place: i64,
    /// Whether it is so old that its inbox row may have been cleaned up.
    pub(crate) is_behind_horizon: bool,
    /// The case of the record that it is an edited copy of.
    pub(crate) copy_of: Option<Uuid>,
    pub(crate) received: Arc<Received>,
}

impl FromRow<'_, PgRow> for QueuedRecord {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let bytes = |column| row.try_get::<Option<Vec<u8>>, _>(column).map(|bytes| bytes.map(Bytes));
        let headers = serde_json::from_str(row.try_get("headers")?)
            .map_err(|error| sqlx::Error::ColumnDecode { index: "headers".to_owned(), source: error.into() })?;
        let received = Received {
            topic: row.try_get("topic")?,
            partition: row.try_get("partition")?,
            offset: row.try_get("offset")?,
            record: Record { key: bytes("key")?, headers, payload: bytes("payload")? },
        };
        Ok(Self {
            place: row.try_get("place")?,
            is_behind_horizon: row.try_get("is_behind_horizon")?,
            copy_of: row.try_get("copy_of")?,
            received: received.into(),
        })
    }
}

/// What a stored record is taken to need beside its key, headers and payload, for its row, its task and their indexes.
pub(super) const OVERHEAD: usize = 256;

/// The size of all the records that wait for `worker`.
pub(crate) async fn bytes(database: &Database, worker: &str) -> sqlx::Result<u64> {
    let sum = "
        SELECT coalesce(sum((
            SELECT sum($2 + coalesce(octet_length(key), 0) + octet_length(headers) + coalesce(octet_length(payload), 0))
            FROM amends.queue WHERE task = t.id AND place >= t.next_place
        )), 0)::bigint
        FROM amends.tasks t WHERE worker = $1 AND (due_at IS NOT NULL OR case_id IS NOT NULL)";
    let (bytes,): (i64,) = database.fetch_one(sqlx::query_as(sum).bind(worker).bind(OVERHEAD as i32)).await?;
    Ok(bytes.unsigned_abs())
}

/// The first record of a key queue.
pub(crate) async fn head(tx: &mut PgConnection, key_queue: Uuid) -> sqlx::Result<Option<QueuedRecord>> {
    let head = r#"
        SELECT place, topic, partition, "offset", key, headers, payload, is_behind_horizon, copy_of FROM amends.queue
        WHERE task = $1 ORDER BY place LIMIT 1"#;
    sqlx::query_as(head).bind(key_queue).fetch_optional(tx).await
}

/// Puts an edited copy in the place of the record of `case`.
pub(crate) async fn replace(
    tx: &mut PgConnection,
    (key_queue, place): (Uuid, i64),
    payload: &[u8],
    case: Uuid,
) -> sqlx::Result<()> {
    let replace = sqlx::query("UPDATE amends.queue SET payload = $3, copy_of = $4 WHERE task = $1 AND place = $2");
    replace.bind(key_queue).bind(place).bind(payload).bind(case).execute(tx).await.map(drop)
}

/// Up to `most` key queues whose ids follow `after`, each with whether its task is missing.
pub(crate) async fn key_queues(database: &Database, after: Uuid, most: i32) -> sqlx::Result<Vec<(Uuid, bool)>> {
    let list = "
        WITH RECURSIVE queues (queue, n) AS (
            SELECT $1::uuid, 0
            UNION ALL
            SELECT (SELECT task FROM amends.queue WHERE task > queues.queue ORDER BY task LIMIT 1), n + 1
            FROM queues WHERE queue IS NOT NULL AND n < $2
        )
        SELECT queue, (SELECT true FROM amends.tasks WHERE id = queue) IS NULL FROM queues WHERE n > 0 AND queue IS NOT NULL";
    database.fetch_all(sqlx::query_as(list).bind(after).bind(most)).await
}

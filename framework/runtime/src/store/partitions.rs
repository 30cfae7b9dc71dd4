//! Which incarnation of a topic each of a service's committed offsets belongs to.

use std::collections::HashMap;

use amends_base::Database;
use uuid::Uuid;

/// A topic, and one of its partitions.
pub(crate) type Partition = (String, i32);

/// The stored topic ids of `partitions`.
pub(crate) async fn topic_ids(
    database: &Database,
    service: &str,
    partitions: &[(Uuid, Partition)],
) -> sqlx::Result<HashMap<Partition, Uuid>> {
    let read = "
        SELECT topic, partition, known.topic_id
        FROM unnest($2::uuid[], $3::text[], $4::int[]) now (topic_id, topic, partition)
        JOIN amends.partitions known USING (topic, partition) WHERE known.service = $1";
    run(database, read, service, partitions).await
}

pub(crate) async fn save(database: &Database, service: &str, partitions: &[(Uuid, Partition)]) -> sqlx::Result<()> {
    let save = "
        INSERT INTO amends.partitions (service, topic_id, topic, partition)
        SELECT $1, * FROM unnest($2::uuid[], $3::text[], $4::int[])
        ON CONFLICT (service, topic, partition) DO UPDATE SET topic_id = excluded.topic_id";
    run(database, save, service, partitions).await.map(drop)
}

async fn run(
    database: &Database,
    sql: &'static str,
    service: &str,
    partitions: &[(Uuid, Partition)],
) -> sqlx::Result<HashMap<Partition, Uuid>> {
    let (ids, topics, indexes): (Vec<Uuid>, Vec<&str>, Vec<i32>) =
        partitions.iter().map(|(id, (topic, index))| (*id, &**topic, *index)).collect();
    let rows = database.fetch_all(sqlx::query_as(sql).bind(service).bind(ids).bind(topics).bind(indexes)).await?;
    Ok(rows.into_iter().map(|(topic, index, id)| ((topic, index), id)).collect())
}

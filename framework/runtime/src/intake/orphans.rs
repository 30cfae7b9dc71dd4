//! Finds queued records whose row in `amends.tasks` someone has deleted, and gives them a task again.
//!
//! Nothing else would run them or show them, and the inbox drops any copy that comes later.

use amends_base::Database;
use uuid::Uuid;

use super::route::Batch;
use crate::{
    events::queue::{self, Received, Routed},
    registry::Registry,
};

/// How many lanes one call looks at.
const PAGE: i32 = 2000;

/// Looks at the lanes whose ids follow `after`, and returns where to go on next time.
pub(crate) async fn restore(database: &Database, registry: &Registry, after: Uuid) -> sqlx::Result<Uuid> {
    let lanes = "
        WITH RECURSIVE lanes (lane, n) AS (
            SELECT $1::uuid, 0
            UNION ALL
            SELECT (SELECT task FROM amends.queue WHERE task > lane ORDER BY task LIMIT 1), n + 1
            FROM lanes WHERE lane IS NOT NULL AND n < $2
        )
        SELECT lane, (SELECT true FROM amends.tasks WHERE id = lane) IS NULL FROM lanes WHERE n > 0 AND lane IS NOT NULL";
    let lanes: Vec<(Uuid, bool)> = database.fetch_all(sqlx::query_as(lanes).bind(after).bind(PAGE)).await?;
    for &(lane, _) in lanes.iter().filter(|(_, is_orphan)| *is_orphan) {
        database.bounded(restore_one(database, registry, lane)).await?;
    }
    Ok(lanes.get(PAGE as usize - 1).map_or(Uuid::nil(), |(last, _)| *last))
}

async fn restore_one(database: &Database, registry: &Registry, lane: Uuid) -> sqlx::Result<()> {
    let mut tx = database.begin().await?;
    let head = queue::heads(&mut tx, &[lane]).await?.pop();
    if let Some(worker) = head.and_then(|(_, head)| worker_of(registry, lane, head.received)) {
        let restore = "INSERT INTO amends.tasks (id, worker) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        sqlx::query(restore).bind(lane).bind(&worker).execute(&mut *tx).await?;
        tracing::warn!(task = %lane, worker, "restoring a task that was deleted while it had events in amends.queue");
    }
    tx.commit().await
}

/// A lane's id is derived from its worker, so routing its first record again shows whose it is.
/// It may be that of another service in the same database.
fn worker_of(registry: &Registry, lane: Uuid, received: Received) -> Option<String> {
    let mut batch = Batch::default();
    batch.add(registry, received.clone());
    let received = received.into();
    let posted = registry.workers().map(|worker| Routed::unordered(worker.name.clone(), &received));
    batch.queued.into_iter().chain(posted).find_map(|routed| routed.into_worker_of(lane))
}

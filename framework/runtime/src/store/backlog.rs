//! How much work waits in Postgres.

use amends_base::Database;

/// A service's work that waits. It includes work that this instance has no worker for: nobody may have.
pub(crate) struct Stored {
    pub(crate) queued: Vec<QueuedEvents>,
    /// The steps, undos, timers and retries that are due.
    pub(crate) due_tasks: i64,
    pub(crate) oldest_due_seconds: f64,
    pub(crate) cases: i64,
}

/// One worker's queued events, of the keys that are in one state.
#[derive(sqlx::FromRow)]
pub(crate) struct QueuedEvents {
    pub(crate) worker: String,
    /// `ready`, `retrying` if the key's first event has failed, or `blocked` if that is a case.
    pub(crate) state: String,
    pub(crate) events: i64,
    pub(crate) oldest_seconds: f64,
    /// The headers of the oldest, as JSON.
    pub(crate) oldest_headers: String,
}

impl QueuedEvents {
    /// Whether they wait only for a worker.
    pub(crate) fn is_ready(&self) -> bool {
        self.state == "ready"
    }
}

pub(crate) async fn read(database: &Database, service: &str) -> sqlx::Result<Stored> {
    // It counts in the queue's index, and looks up each key's task. Past 20,000 keys it looks up only the long queues
    // and a sample of the rest. Ids are hashes, so the lowest are a fair sample, and the last tells what part they are.
    // Version 0.1.0 has no `queued_at`.
    let queued = "
        WITH sample AS MATERIALIZED (
            SELECT last, 2 ^ 32 / (('x' || left(last::text, 8))::bit(32)::bigint + 1) AS weight FROM coalesce(
                (SELECT task FROM amends.queue GROUP BY task ORDER BY task OFFSET 20000 LIMIT 1), 'ffffffff-ffff-ffff-ffff-ffffffffffff'
            ) last
        ), keys AS MATERIALIZED (
            SELECT q.*, t.* FROM (
                SELECT task, min(place) AS head, count(*) * CASE WHEN count(*) < 50 THEN (SELECT weight FROM sample) ELSE 1 END AS events
                FROM amends.queue GROUP BY task HAVING count(*) >= 50 OR task <= (SELECT last FROM sample)
            ) q, LATERAL (
                SELECT worker, tried_at, CASE WHEN due_at IS NULL THEN 'blocked' WHEN last_error IS NOT NULL THEN 'retrying' ELSE 'ready' END AS state
                FROM amends.tasks WHERE id = q.task OFFSET 0
            ) t WHERE starts_with(worker, $1 || '/')
        )
        SELECT worker, state, events, oldest.*
        FROM (SELECT worker, state, sum(events)::bigint AS events, min(head) AS head FROM keys GROUP BY worker, state) g, LATERAL (
            SELECT date_part('epoch', now() - coalesce(queued_at, tried_at)) AS oldest_seconds, headers AS oldest_headers
            FROM keys k, LATERAL (SELECT queued_at, headers FROM amends.queue WHERE task = k.task AND place = k.head OFFSET 0) q
            WHERE k.head = g.head LIMIT 1
        ) oldest";
    let tasks = "
        SELECT count(*) FILTER (WHERE saga IS NOT NULL OR last_error IS NOT NULL), coalesce(date_part('epoch', now() - min(due_at)), 0),
               (SELECT count(*) FROM amends.tasks WHERE case_id IS NOT NULL AND due_at IS NULL AND starts_with(worker, $1 || '/'))
        FROM amends.tasks WHERE worker > $1 || '/' AND worker < $1 || '0' AND due_at <= now()";
    let read = async {
        let mut tx = database.begin().await?;
        let queued = sqlx::query_as(queued).bind(service).fetch_all(&mut *tx).await?;
        let (due_tasks, oldest_due_seconds, cases) = sqlx::query_as(tasks).bind(service).fetch_one(&mut *tx).await?;
        tx.commit().await.map(|()| Stored { queued, due_tasks, oldest_due_seconds, cases })
    };
    database.bounded(read).await
}

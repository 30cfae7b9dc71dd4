//! The table of things to do, and the leases under which they are done.

use std::time::Duration;

use amends_base::Database;
use amends_core::{Phase, Timestamp, rules::Tally};
use sqlx::PgConnection;
use uuid::Uuid;

use super::sagas::SagaKey;

/// How long the work of a dead process waits for another.
pub(crate) const LEASE: Duration = Duration::from_secs(6);
/// The highest `batch_size`, and that of a new task.
pub(crate) const MOST_RECORDS: i16 = 512;

/// A key queue, a phase of a step, or a saga's timer. One that is not stored has no lease.
#[derive(Debug, Clone, Default, sqlx::FromRow)]
pub(crate) struct Task {
    pub(crate) id: Uuid,
    pub(crate) worker: String,
    pub(crate) lease: Option<Uuid>,
    /// Its last lease ran out, with no word of what became of the attempt.
    pub(crate) crashed: bool,
    #[sqlx(try_from = "i32")]
    pub(crate) attempts: u32,
    pub(crate) suspect: bool,
    /// The most records that one lease covers. At 1 it also gets a transaction of its own.
    pub(crate) batch_size: i16,
    /// When its attempt began. After a crash, when the attempt did that was cut short.
    pub(crate) tried_at: Timestamp,
    /// The database's clock when it was read.
    pub(crate) now: Timestamp,
    pub(crate) last_error: Option<String>,
    pub(crate) case_id: Option<Uuid>,
    #[sqlx(try_from = "i32")]
    pub(crate) case_version: u32,
    pub(crate) flow: Option<String>,
    pub(crate) saga: Option<String>,
    pub(crate) step: Option<String>,
    pub(crate) phase: Option<String>,
}

impl Task {
    /// One that has not been tried, and is not stored.
    pub(crate) fn new(id: Uuid, worker: String, now: Timestamp) -> Self {
        Self { id, worker, batch_size: MOST_RECORDS, tried_at: now, now, ..Self::default() }
    }

    pub(crate) fn tally(&self) -> Tally {
        Tally { attempts: self.attempts, suspect: self.suspect }
    }

    pub(crate) fn saga_key(&self) -> Option<SagaKey> {
        Some(SagaKey { flow: self.flow.clone()?, id: self.saga.clone()? })
    }

    /// The step and the phase that it is for.
    pub(crate) fn step(&self) -> Option<(&str, Phase)> {
        let phase = Phase::ALL.into_iter().find(|phase| Some(phase.noun()) == self.phase.as_deref());
        self.step.as_deref().zip(phase)
    }
}

/// Extends leases, given as (task, lease), and returns whether it got to all. It passes over one
/// that is locked, as while its result is recorded.
pub(crate) async fn renew(database: &Database, held: &[(Uuid, Uuid)]) -> sqlx::Result<bool> {
    let renew = "
        UPDATE amends.tasks SET due_at = now() + $3 WHERE id = ANY (ARRAY(
            SELECT id FROM amends.tasks WHERE id = ANY ($1) AND lease = ANY ($2) FOR UPDATE SKIP LOCKED
        ))";
    let (ids, leases): (Vec<Uuid>, Vec<Uuid>) = held.iter().copied().unzip();
    Ok(database.execute(sqlx::query(renew).bind(ids).bind(leases).bind(LEASE)).await? == held.len() as u64)
}

/// Locks those of the tasks that nobody has, so that nobody can lease them, and returns their ids.
pub(crate) async fn lock_idle(tx: &mut PgConnection, ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    let lock = "SELECT id FROM amends.tasks WHERE id = ANY ($1) AND lease IS NULL FOR UPDATE SKIP LOCKED";
    sqlx::query_scalar(lock).bind(ids).fetch_all(tx).await
}

/// Locks some of a service's key queues that wait for a person, in the order of their cases and from the case `from` on.
pub(crate) async fn dead_letters(
    tx: &mut PgConnection,
    service: &str,
    from: Uuid,
    most: i64,
) -> sqlx::Result<Vec<Task>> {
    let find = "
        SELECT id, worker, lease, false AS crashed, attempts, suspect, batch_size, tried_at, now(), last_error, case_id,
               case_version, flow, saga, step, phase
        FROM amends.tasks
        WHERE case_id >= $2 AND due_at IS NULL AND saga IS NULL AND starts_with(worker, $1 || '/')
        ORDER BY case_id LIMIT $3 FOR UPDATE";
    sqlx::query_as(find).bind(service).bind(from).bind(most).fetch_all(tx).await
}

/// Commits the fingerprint of a task's request, unless it must `keep` an earlier one, and returns the
/// one that stands. It returns none if the lease is lost.
pub(crate) async fn bind(
    database: &Database,
    task: &Task,
    fingerprint: &str,
    keep: bool,
) -> sqlx::Result<Option<String>> {
    let bind = "
        UPDATE amends.tasks SET fingerprint = coalesce(CASE WHEN $4 THEN fingerprint END, $3)
        WHERE id = $1 AND lease = $2 RETURNING fingerprint";
    let bind = sqlx::query_as(bind).bind(task.id).bind(task.lease).bind(fingerprint).bind(keep);
    Ok(database.fetch_all(bind).await?.pop().map(|(stands,)| stands))
}

/// Makes the task of a key queue that has none.
pub(crate) async fn restore(database: &Database, key_queue: Uuid, worker: &str) -> sqlx::Result<()> {
    let restore = "INSERT INTO amends.tasks (id, worker) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    database.execute(sqlx::query(restore).bind(key_queue).bind(worker)).await.map(drop)
}

//! The one statement that writes what a transaction has decided. The rows are described with their types, in the migration.

use amends_core::Timestamp;
use sqlx::{FromRow, PgConnection, Row};
use uuid::Uuid;

use super::{
    queue::{OVERHEAD, QueuedRecord},
    sagas::SagaRow,
    tasks::{LEASE, MOST_RECORDS, Task},
    to_json,
};
use crate::record::Received;

#[derive(Default)]
pub(crate) struct Writes {
    pub(crate) sagas: Vec<SagaRow>,
    pub(crate) ledger: Vec<LedgerRow>,
    /// They go straight into the outbox, since they are made to fit and nothing is scheduled on their topics.
    pub(crate) events: Vec<OutboxRow>,
    pub(crate) planned_tasks: Vec<TaskRow>,
    /// Those of the planned tasks whose leases end.
    pub(crate) released_tasks: Vec<Uuid>,
    /// They go whoever has them. An attempt in flight then finds its lease lost.
    pub(crate) finished_tasks: Vec<Uuid>,
    pub(crate) queued: Vec<QueueRow>,
    pub(crate) key_queues: Vec<KeyQueueRow>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.ledger_row")]
pub(crate) struct LedgerRow {
    pub(crate) flow: String,
    pub(crate) saga: String,
    pub(crate) step: String,
    pub(crate) version: i64,
    pub(crate) happening: String,
    pub(crate) state: String,
    pub(crate) key: Option<String>,
    pub(crate) reference: Option<String>,
    pub(crate) entry: String,
    pub(crate) receipt: Option<String>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.outbox_row")]
pub(crate) struct OutboxRow {
    pub(crate) event_id: Uuid,
    pub(crate) topic: String,
    pub(crate) key: Option<Vec<u8>>,
    pub(crate) kind: String,
    pub(crate) payload: Vec<u8>,
    pub(crate) headers: String,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.task_row")]
pub(crate) struct TaskRow {
    pub(crate) id: Uuid,
    pub(crate) worker: String,
    pub(crate) flow: String,
    pub(crate) saga: String,
    pub(crate) step: Option<String>,
    pub(crate) phase: Option<String>,
    /// With none, it waits for an answer or a person.
    pub(crate) due_at: Option<Timestamp>,
    pub(crate) attempts: i64,
    pub(crate) case_id: Option<Uuid>,
    pub(crate) suspect: bool,
    pub(crate) batch_size: i16,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.queue_row")]
pub(crate) struct QueueRow {
    task: Uuid,
    pub(crate) worker: String,
    topic: String,
    partition: i32,
    offset: i64,
    key: Option<Vec<u8>>,
    headers: String,
    payload: Option<Vec<u8>>,
    is_behind_horizon: bool,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.key_queue_row")]
pub(crate) struct KeyQueueRow {
    pub(crate) id: Uuid,
    pub(crate) first_place: i64,
    pub(crate) next_place: i64,
    /// In seconds. With none, it waits for a person.
    pub(crate) pause: Option<f64>,
    pub(crate) attempts: i64,
    pub(crate) suspect: bool,
    pub(crate) last_error: Option<String>,
    pub(crate) case_id: Option<Uuid>,
    pub(crate) case_version: i64,
    pub(crate) batch_size: i16,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.demand_row")]
pub(crate) struct DemandRow {
    pub(crate) worker: String,
    pub(crate) room: i32,
    pub(crate) records: i32,
    pub(crate) is_local: bool,
    pub(crate) flow: Option<String>,
    pub(crate) step: Option<String>,
}

/// Which due tasks to lease.
pub(crate) struct Claim {
    pub(crate) demands: Vec<DemandRow>,
    /// Leases that are alive, though they may have run out.
    pub(crate) held: Vec<Uuid>,
    pub(crate) takes_suspect: bool,
}

/// A task that has just been leased, with what its attempts need.
pub(crate) struct Claimed {
    pub(crate) task: Task,
    pub(crate) saga: Option<ClaimedSaga>,
    pub(crate) records: Vec<QueuedRecord>,
}

#[derive(FromRow)]
pub(crate) struct ClaimedSaga {
    pub(crate) view: String,
    pub(crate) input: Option<String>,
    pub(crate) traceparent: String,
    pub(crate) receipt: Option<String>,
}

impl Writes {
    /// Writes in a transaction that is not the engine's.
    pub(crate) async fn run(self, tx: &mut PgConnection, service: &str) -> sqlx::Result<()> {
        self.run_and_claim(tx, service, None, false).await.map(drop)
    }

    /// It fails with a unique violation if a new saga has appeared meanwhile.
    pub(super) async fn run_and_claim(
        mut self,
        tx: &mut PgConnection,
        service: &str,
        claim: Option<&Claim>,
        ends_user_code: bool,
    ) -> sqlx::Result<Vec<Claimed>> {
        macro_rules! write_batch {
            ($last:literal) => {
                concat!(
                    "SELECT * FROM amends.write_batch($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, ",
                    $last,
                    ")"
                )
            };
        }
        self.sagas.sort_by_key(|saga| saga.tid.is_some());
        let rows =
            sqlx::query(if ends_user_code { write_batch!("amends.end_user_code()") } else { write_batch!("false") })
                .bind(service)
                .bind(self.sagas)
                .bind(self.ledger)
                .bind(self.events)
                .bind(self.planned_tasks)
                .bind(self.released_tasks)
                .bind(self.finished_tasks)
                .bind(self.queued)
                .bind(self.key_queues)
                .bind(claim.map_or(&[][..], |claim| &claim.demands))
                .bind(claim.map_or(&[][..], |claim| &claim.held))
                .bind(claim.is_some_and(|claim| claim.takes_suspect))
                .bind(LEASE)
                .fetch_all(tx)
                .await?;

        // A task's rows come together, in the order of its records.
        let mut claimed = Vec::<Claimed>::new();
        for row in &rows {
            let id = row.try_get::<Uuid, _>("id")?;
            if claimed.last().is_none_or(|last| last.task.id != id) {
                let saga = row.try_get::<Option<&str>, _>("view")?.map(|_| ClaimedSaga::from_row(row)).transpose()?;
                claimed.push(Claimed { task: Task::from_row(row)?, saga, records: Vec::new() });
            }
            if let (Some(_), Some(last)) = (row.try_get::<Option<i64>, _>("place")?, claimed.last_mut()) {
                last.records.push(QueuedRecord::from_row(row)?);
            }
        }
        Ok(claimed)
    }
}

impl QueueRow {
    pub(crate) fn new(key_queue: Uuid, worker: &str, received: &Received, is_behind_horizon: bool) -> Self {
        let Received { topic, partition, offset, record } = received;
        Self {
            task: key_queue,
            worker: worker.to_owned(),
            topic: topic.clone(),
            partition: *partition,
            offset: *offset,
            key: record.key.as_deref().map(Vec::from),
            headers: to_json(&record.headers),
            payload: record.payload.as_deref().map(Vec::from),
            is_behind_horizon,
        }
    }

    /// As [`queue::bytes`](super::queue::bytes) counts it.
    pub(crate) fn bytes(&self) -> u64 {
        let optional = [&self.key, &self.payload].into_iter().flatten().map(Vec::len);
        (OVERHEAD + self.headers.len() + optional.sum::<usize>()) as u64
    }
}

impl KeyQueueRow {
    /// Ends the lease of `task`, whose first record is at `place`, and leaves it due with all else as it was.
    pub(crate) fn unchanged(task: &Task, place: i64) -> Self {
        Self {
            id: task.id,
            first_place: place,
            next_place: place,
            pause: Some(0.0),
            attempts: task.attempts.into(),
            suspect: task.suspect,
            last_error: task.last_error.clone(),
            case_id: task.case_id,
            case_version: task.case_version.into(),
            batch_size: task.batch_size,
        }
    }

    /// Starts afresh on the record at `place` or after it, and removes those before.
    pub(crate) fn advance_to(&mut self, place: i64) {
        (self.next_place, self.attempts, self.suspect) = (place, 0, false);
        (self.last_error, self.case_id, self.case_version) = (None, None, 0);
        self.batch_size = self.batch_size.saturating_add(1).min(MOST_RECORDS);
    }
}

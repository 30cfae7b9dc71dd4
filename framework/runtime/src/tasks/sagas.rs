//! The tasks of sagas: one for each phase of a step that is open, and one for a saga's next timer.
//! Whoever changes them has the saga locked.

use amends_base::Database;
use amends_core::{Phase, Timestamp, later};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{LEASE, Task};
use crate::sql::{Bundle, column};

/// How a task is to stand.
pub(crate) struct Planned<'a> {
    pub(crate) id: Uuid,
    pub(crate) worker: String,
    pub(crate) flow: &'a str,
    pub(crate) saga: &'a str,
    pub(crate) step: Option<(&'a str, Phase)>,
    /// With none, it waits for an answer or a person.
    pub(crate) due_at: Option<Timestamp>,
    pub(crate) attempts: u32,
    pub(crate) case: Option<Uuid>,
    /// If its lease ends now, whether it is a suspect.
    pub(crate) released: Option<bool>,
    /// Whether it is the first attempt of a phase, which is due at once.
    pub(crate) is_first: bool,
    /// The lease that such a task begins under, if a worker has taken it already.
    pub(crate) lease: Option<Uuid>,
}

impl Planned<'_> {
    /// What a claim at `now` would make of a first attempt.
    pub(crate) fn claimed(&self, lease: Uuid, now: Timestamp) -> Task {
        Task {
            id: self.id,
            worker: self.worker.clone(),
            lease: Some(lease),
            tried_at: now,
            now,
            flow: Some(self.flow.to_owned()),
            saga: Some(self.saga.to_owned()),
            step: self.step.map(|(step, _)| step.to_owned()),
            phase: self.step.map(|(_, phase)| phase.noun().to_owned()),
            ..Task::default()
        }
    }
}

/// Adds or changes tasks. One whose lease goes on is left alone, and is planned anew when that ends.
pub(crate) fn plan(writes: &mut Bundle, tasks: &[Planned<'_>]) {
    macro_rules! insert {
        () => {
            "INSERT INTO amends.tasks AS t (id, worker, flow, saga, step, phase, due_at, attempts, case_id, suspect, lease)
             SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::timestamptz[],
                                  $8::bigint[], $9::uuid[], $10::bool[], $11::uuid[])"
        };
    }
    let upsert = concat!(
        insert!(),
        " ON CONFLICT (id) DO UPDATE
          SET due_at = excluded.due_at, attempts = excluded.attempts, case_id = excluded.case_id, lease = NULL,
              suspect = CASE WHEN t.lease IS NULL THEN t.suspect ELSE excluded.suspect END
          WHERE t.lease IS NULL OR t.id = ANY ($12)"
    );
    // One that a worker has taken must be new, or two would hold it.
    let (taken, others): (Vec<_>, Vec<_>) = tasks.iter().partition(|task| task.lease.is_some());
    if !taken.is_empty() {
        bind_columns(writes.add(insert!()), &taken);
    }
    if !others.is_empty() {
        let released = others.iter().filter(|task| task.released.is_some()).map(|task| task.id);
        bind_columns(writes.add(upsert), &others).bind(released.collect::<Vec<_>>());
    }
}

fn bind_columns<'a>(writes: &'a mut Bundle, tasks: &[&Planned<'_>]) -> &'a mut Bundle {
    writes
        .bind(column(tasks, |task| task.id))
        .bind(column(tasks, |task| &*task.worker))
        .bind(column(tasks, |task| task.flow))
        .bind(column(tasks, |task| task.saga))
        .bind(column(tasks, |task| task.step.map(|(step, _)| step)))
        .bind(column(tasks, |task| task.step.map(|(_, phase)| phase.noun())))
        .bind(column(tasks, |task| task.due_at.map(|due| if task.lease.is_some() { later(due, LEASE) } else { due })))
        .bind(column(tasks, |task| i64::from(task.attempts)))
        .bind(column(tasks, |task| task.case))
        .bind(column(tasks, |task| task.released == Some(true)))
        .bind(column(tasks, |task| task.lease))
}

/// Removes tasks, whoever has them. An attempt in flight then fails its fence.
pub(crate) fn remove(writes: &mut Bundle, ids: &[Uuid]) {
    if !ids.is_empty() {
        writes.add("DELETE FROM amends.tasks WHERE id = ANY ($1)").bind(ids);
    }
}

/// Locks those of the tasks that nobody has, so that nobody can claim them, and returns their ids.
pub(crate) async fn lock_idle(tx: &mut PgConnection, ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    let lock = "SELECT id FROM amends.tasks WHERE id = ANY ($1) AND lease IS NULL FOR UPDATE SKIP LOCKED";
    sqlx::query_scalar(lock).bind(ids).fetch_all(tx).await
}

/// Commits the fingerprint of a task's request, unless it must `keep` an earlier one, and returns the
/// one that stands. It returns none if the lease, given as (task, lease), is lost.
pub(crate) async fn bind(
    database: &Database,
    (task, lease): (Uuid, Option<Uuid>),
    fingerprint: &str,
    keep: bool,
) -> sqlx::Result<Option<String>> {
    let bind = "
        UPDATE amends.tasks SET fingerprint = coalesce(CASE WHEN $4 THEN fingerprint END, $3)
        WHERE id = $1 AND lease = $2 RETURNING fingerprint";
    let bind = sqlx::query_as(bind).bind(task).bind(lease).bind(fingerprint).bind(keep);
    Ok(database.fetch_all(bind).await?.pop().map(|(stands,)| stands))
}

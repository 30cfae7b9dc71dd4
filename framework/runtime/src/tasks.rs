//! The table of things to do, and the leases under which they are done.

mod sagas;

use std::time::Duration;

use amends_base::Database;
use amends_core::{Phase, Timestamp, rules::Tally};
pub(crate) use sagas::{Planned, bind, lock_idle, plan, remove};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{flow::pauses::Gate, sql::column};

/// How long the work of a dead process waits for another.
pub(crate) const LEASE: Duration = Duration::from_secs(6);

/// A task that this process has claimed, or has locked for a command.
#[derive(Debug, Default, sqlx::FromRow)]
pub(crate) struct Task {
    pub(crate) id: Uuid,
    pub(crate) worker: String,
    pub(crate) lease: Option<Uuid>,
    /// Its last lease ran out, with no word of what became of the attempt.
    pub(crate) crashed: bool,
    #[sqlx(try_from = "i32")]
    pub(crate) attempts: u32,
    pub(crate) suspect: bool,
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
    step: Option<String>,
    phase: Option<String>,
}

/// SQL: the columns of a [`Task`] in the row `t`, except `crashed`.
macro_rules! columns {
    () => {
        "t.id, t.worker, t.lease, t.attempts, t.suspect, t.last_error, t.case_id, t.case_version, t.flow, t.saga,
         t.step, t.phase, t.tried_at, now()"
    };
}

/// How many tasks one worker has room for.
pub(crate) struct Demand<'a> {
    pub(crate) worker: &'a str,
    pub(crate) room: usize,
    /// Whether its suspects must take turns with all other such suspects.
    pub(crate) isolates_suspects: bool,
    /// The step whose pause leaves it no room.
    pub(crate) gate: Option<Gate<'a>>,
}

/// A task whose attempt settled nothing.
pub(crate) struct Postponed {
    pub(crate) id: Uuid,
    pub(crate) tally: Tally,
    pub(crate) error: String,
    /// The pause before the next attempt. With none, it waits for a person.
    pub(crate) pause: Option<Duration>,
    pub(crate) case: Option<(Uuid, u32)>,
}

impl Task {
    pub(crate) fn tally(&self) -> Tally {
        Tally { attempts: self.attempts, suspect: self.suspect }
    }

    pub(crate) fn is_under(&self, leases: &[Uuid]) -> bool {
        self.lease.is_some_and(|lease| leases.contains(&lease))
    }

    /// The step and the phase that it is for.
    pub(crate) fn step(&self) -> Option<(&str, Phase)> {
        let phase = Phase::ALL.into_iter().find(|phase| Some(phase.noun()) == self.phase.as_deref());
        self.step.as_deref().zip(phase)
    }
}

/// Leases the tasks that are due, the longest overdue first.
///
/// It leaves alone the leases in `held`, which are alive even if an outage kept them from being
/// renewed. Of the suspects that take turns it claims one, and only if `suspect_is_welcome`.
/// The other suspects wait until there is none of those.
pub(crate) async fn claim(
    tx: &mut PgConnection,
    demands: &[Demand<'_>],
    held: &[Uuid],
    suspect_is_welcome: bool,
) -> sqlx::Result<Vec<Task>> {
    let claim = concat!(
        "WITH demand AS (
             SELECT * FROM unnest($1::text[], $2::int[], $3::bool[], $7::text[], $8::text[]) d (worker, room, isolates, flow, step)
             WHERE NOT EXISTS (
                 SELECT FROM amends.pauses p
                 WHERE (p.service, p.flow, p.step) = (split_part(d.worker, '/', 1), d.flow, d.step) AND p.since IS NOT NULL
             )
         ),
         one_suspect AS (
             SELECT id FROM amends.tasks
             WHERE $5 AND suspect AND due_at <= now() AND lease IS NULL
               AND worker || '' IN (SELECT worker FROM demand WHERE isolates)
             ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
         ),
         due AS (
             SELECT t.* FROM demand d, LATERAL (
                 SELECT id, lease FROM amends.tasks
                 WHERE worker = d.worker AND due_at <= now() AND CASE
                     WHEN lease IS NOT NULL THEN lease <> ALL ($4)
                     WHEN suspect THEN NOT d.isolates AND $5 AND NOT EXISTS (TABLE one_suspect)
                     ELSE true
                 END
                 ORDER BY due_at LIMIT d.room FOR UPDATE SKIP LOCKED
             ) t
         )
         UPDATE amends.tasks t
         SET lease = gen_random_uuid(), due_at = now() + $6, tried_at = CASE WHEN lease IS NULL THEN now() ELSE tried_at END
         WHERE id = ANY (ARRAY(SELECT id FROM due UNION ALL SELECT id FROM one_suspect))
         RETURNING id = ANY (ARRAY(SELECT id FROM due WHERE lease IS NOT NULL)) AS crashed, ",
        columns!()
    );
    let (workers, rooms, isolates): (Vec<&str>, Vec<i32>, Vec<bool>) =
        demands.iter().map(|demand| (demand.worker, demand.room as i32, demand.isolates_suspects)).collect();
    let claim = sqlx::query_as(claim).bind(workers).bind(rooms).bind(isolates);
    let (flows, steps): (Vec<_>, Vec<_>) = demands.iter().map(|demand| demand.gate.unzip()).unzip();
    claim.bind(held).bind(suspect_is_welcome).bind(LEASE).bind(flows).bind(steps).fetch_all(tx).await
}

/// SQL: locks the tasks `$1` that are still under the leases `$2`, in an order that all agree on.
macro_rules! lock_held {
    ($column:literal) => {
        concat!(
            "SELECT ",
            $column,
            " FROM amends.tasks WHERE id = ANY ($1) AND lease = ANY ($2) ORDER BY id FOR UPDATE"
        )
    };
}

/// Extends leases, given as (task, lease), and returns whether it got to all. It passes over one
/// that is locked, as while it is settled or while the intake adds to its lane.
pub(crate) async fn renew(database: &Database, held: &[(Uuid, Uuid)]) -> sqlx::Result<bool> {
    let renew = concat!(
        "UPDATE amends.tasks SET due_at = now() + $3 WHERE id = ANY (ARRAY(",
        lock_held!("id"),
        " SKIP LOCKED))"
    );
    let (ids, leases): (Vec<Uuid>, Vec<Uuid>) = held.iter().copied().unzip();
    Ok(database.execute(sqlx::query(renew).bind(ids).bind(leases).bind(LEASE)).await? == held.len() as u64)
}

/// Locks those of `tasks` whose leases are still ours, and returns those leases.
pub(crate) async fn fence(tx: &mut PgConnection, tasks: impl Iterator<Item = &Task>) -> sqlx::Result<Vec<Uuid>> {
    let (ids, leases): (Vec<_>, Vec<_>) = tasks.map(|task| (task.id, task.lease)).unzip();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    sqlx::query_scalar(lock_held!("lease")).bind(ids).bind(leases).fetch_all(tx).await
}

/// Ends locked tasks. A lane with more records starts afresh on the next.
pub(crate) async fn finish(tx: &mut PgConnection, ids: &[Uuid]) -> sqlx::Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let finish = "
        WITH found AS MATERIALIZED (
            SELECT id, (SELECT min(place) FROM amends.queue WHERE task = id) IS NOT NULL AS has_more
            FROM unnest($1::uuid[]) id
        ),
        ended AS (DELETE FROM amends.tasks WHERE id = ANY (ARRAY(SELECT id FROM found WHERE NOT has_more)))
        UPDATE amends.tasks t
        SET due_at = now(), lease = NULL, attempts = 0, suspect = false, last_error = NULL,
            case_id = NULL, case_version = 0
        WHERE id = ANY (ARRAY(SELECT id FROM found WHERE has_more))";
    sqlx::query(finish).bind(ids).execute(tx).await.map(drop)
}

/// Gives locked tasks up, until their next attempt or a person.
pub(crate) async fn postpone(tx: &mut PgConnection, tasks: &[Postponed]) -> sqlx::Result<()> {
    if tasks.is_empty() {
        return Ok(());
    }
    let postpone = "
        UPDATE amends.tasks t
        SET lease = NULL, attempts = p.attempts, suspect = p.suspect, last_error = p.error,
            due_at = clock_timestamp() + make_interval(secs => p.pause),
            case_id = coalesce(p.case_id, t.case_id), case_version = coalesce(p.case_version, t.case_version)
        FROM unnest($1::uuid[], $2::bigint[], $3::bool[], $4::text[], $5::float8[], $6::uuid[], $7::bigint[])
             p (id, attempts, suspect, error, pause, case_id, case_version)
        WHERE t.id = ANY ($1) AND t.id = p.id";
    sqlx::query(postpone)
        .bind(column(tasks, |task| task.id))
        .bind(column(tasks, |task| i64::from(task.tally.attempts)))
        .bind(column(tasks, |task| task.tally.suspect))
        .bind(column(tasks, |task| &*task.error))
        .bind(column(tasks, |task| task.pause.as_ref().map(Duration::as_secs_f64)))
        .bind(column(tasks, |task| task.case.map(|(case, _)| case)))
        .bind(column(tasks, |task| task.case.map(|(_, version)| i64::from(version))))
        .execute(tx)
        .await
        .map(drop)
}

/// Locks some of a service's lanes that wait for a person, in the order of their cases and from the case `from` on.
pub(crate) async fn dead_records(
    tx: &mut PgConnection,
    service: &str,
    from: Uuid,
    most: i64,
) -> sqlx::Result<Vec<Task>> {
    let find = concat!(
        "SELECT false AS crashed, ",
        columns!(),
        " FROM amends.tasks t WHERE case_id >= $2 AND due_at IS NULL AND saga IS NULL AND starts_with(worker, $1 || '/')
          ORDER BY case_id LIMIT $3 FOR UPDATE"
    );
    sqlx::query_as(find).bind(service).bind(from).bind(most).fetch_all(tx).await
}

/// Takes a locked task back from a person, with a fresh allowance. Its case stays until it ends.
pub(crate) async fn resume(tx: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let resume = "UPDATE amends.tasks SET due_at = now(), attempts = 0 WHERE id = $1";
    sqlx::query(resume).bind(id).execute(tx).await.map(drop)
}

//! Reading and writing `console.sagas` and `console.entries`.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use amends_core::{
    Flow, Phase, Saga, StepRecord, StepState, Timestamp, later,
    rules::{self, Status},
    text::one_line,
    wire::Entry,
};
use sqlx::{PgConnection, Row as _};
use uuid::Uuid;

use super::merge::{LockedSaga, Stored};
use crate::{batch::column, json};

/// How long after it was due an event counts as overdue.
const GRACE: Duration = Duration::from_secs(60);
/// How much longer it may take to. `expected_at` is indexed, and this lets most events leave it as it is.
const SLACK: Duration = Duration::from_secs(5);

/// A saga that has changed, with the columns that lists and the overview read. A list of names has one on each line.
pub(super) struct Row<'a> {
    pub(super) flow: &'a Flow,
    pub(super) saga: &'a Saga,
    stored: Option<&'a Stored>,
    status: Status,
    deadline: Option<Timestamp>,
    awaited: String,
    expected_at: Option<Timestamp>,
    undone: String,
    undoing_since: Option<Timestamp>,
    unconfirmed: String,
    unconfirmed_since: Option<Timestamp>,
}

/// Locks and reads the sagas that `views` are of. Returns each saga once, and for each view its saga's place.
pub(super) async fn lock<'a>(
    tx: &mut PgConnection,
    views: &[&Saga],
) -> sqlx::Result<(Vec<LockedSaga<'a>>, Vec<usize>)> {
    // With `flow = k.flow`, a plan made for a small table could walk the index of all the flow's sagas.
    let lock = "
        SELECT k.n, s.* FROM unnest($1::text[], $2::text[]) WITH ORDINALITY k (id, flow, n), LATERAL (
            SELECT view, ctid::text, ended_at IS NOT NULL, overdue_case, expected_at FROM console.sagas
            WHERE id = k.id AND flow IS NOT DISTINCT FROM k.flow FOR NO KEY UPDATE
        ) s";
    let (mut keys, mut known) = (Vec::new(), HashMap::new());
    let places = column(views, |view| {
        let key = (view.id.as_str(), &*view.flow);
        *known.entry(key).or_insert_with(|| {
            keys.push(key);
            keys.len() - 1
        })
    });
    let mut sagas = column(&keys, |_| LockedSaga::default());
    let (ids, flows): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
    for row in sqlx::query(lock).bind(ids).bind(flows).fetch_all(tx).await? {
        let saga = &mut sagas[row.try_get::<i64, _>(0)? as usize - 1];
        saga.view = Some(json::read(row.try_get(1)?)?);
        saga.stored = Some(Stored {
            ctid: row.try_get(2)?,
            has_ended: row.try_get(3)?,
            overdue_case: row.try_get(4)?,
            expected_at: row.try_get(5)?,
        });
    }
    Ok((sagas, places))
}

impl<'a> Row<'a> {
    /// The row to write, unless the stored one is up to date.
    pub(super) fn of(locked: &'a LockedSaga<'a>, now: Timestamp) -> Option<Self> {
        let (flow, saga, stored) = (locked.changed?, locked.view.as_ref()?, locked.stored.as_ref());
        let (status, mut awaited) = (rules::status(flow, saga), rules::awaited(flow, saga));
        // Nothing is due from a step that waits for a person, or for another saga.
        awaited.retain(|one| one.until.is_some() || one.waits_for.is_none());
        let overdue_at = awaited.iter().map(|one| later(one.until.map_or(now, |until| until.max(now)), GRACE)).min();
        let expected_at = overdue_at.map(|earliest| {
            let (kept, latest) = (stored.and_then(|stored| stored.expected_at), later(earliest, SLACK));
            kept.filter(|kept| (earliest..=latest).contains(kept)).unwrap_or(latest)
        });
        let awaited =
            awaited.iter().filter_map(|one| Some(format!("{} {}", one.service, flow.step(&one.step)?.name())));
        let doubt_since =
            |record: &StepRecord| record.progress.doubt_since.filter(|_| record.state != StepState::Residual);
        let steps = |test: &dyn Fn(&StepRecord) -> bool| {
            Vec::from_iter(saga.steps.iter().filter(|(_, record)| test(record)).map(|(name, _)| &**name)).join("\n")
        };
        Some(Self {
            flow,
            saga,
            stored,
            status,
            deadline: rules::due(flow, saga).filter(|_| status != Status::InterventionRequired),
            awaited: Vec::from_iter(awaited).join("\n"),
            expected_at,
            undone: steps(&|record| record.state.is_under_way_in(Phase::Compensation)),
            undoing_since: rules::undoing_since(flow, saga),
            unconfirmed: steps(&|record| doubt_since(record).is_some()),
            unconfirmed_since: saga.steps.values().filter_map(|record| doubt_since(record)).min(),
        })
    }

    /// The case that the saga got for being overdue, if it has now ended.
    pub(super) fn case_to_close(&self) -> Option<Uuid> {
        self.stored?.overdue_case.filter(|_| self.status.has_ended())
    }
}

pub(super) async fn write(tx: &mut PgConnection, rows: &[Row<'_>]) -> sqlx::Result<()> {
    let write = r"
        WITH given AS (
            SELECT place::tid, id, flow, version, status, CASE WHEN has_ended THEN now() END AS ended_at, view, customer, started_at,
                   deadline, string_to_array(awaited, E'\n') AS awaited, expected_at, string_to_array(undone, E'\n') AS undone,
                   undoing_since, string_to_array(unconfirmed, E'\n') AS unconfirmed, unconfirmed_since
            FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::bool[], $7::text[], $8::text[], $9::timestamptz[],
                        $10::timestamptz[], $11::text[], $12::timestamptz[], $13::text[], $14::timestamptz[], $15::text[], $16::timestamptz[])
                 r (place, id, flow, version, status, has_ended, view, customer, started_at,
                    deadline, awaited, expected_at, undone, undoing_since, unconfirmed, unconfirmed_since)
        ), inserted AS (
            INSERT INTO console.sagas (id, flow, version, status, ended_at, view, customer, started_at,
                                       deadline, awaited, expected_at, undone, undoing_since, unconfirmed, unconfirmed_since)
            SELECT id, flow, version, status, ended_at, view, customer, started_at,
                   deadline, awaited, expected_at, undone, undoing_since, unconfirmed, unconfirmed_since
            FROM given WHERE place IS NULL
        )
        UPDATE console.sagas s
        SET status = CASE WHEN overdue_case IS NULL OR g.ended_at IS NOT NULL THEN g.status ELSE 'intervention_required' END,
            overdue_case = CASE WHEN g.ended_at IS NULL THEN overdue_case END, heard_at = now(),
            version = g.version, ended_at = g.ended_at, view = g.view, customer = g.customer, started_at = g.started_at,
            deadline = g.deadline, awaited = g.awaited, expected_at = g.expected_at, undone = g.undone,
            undoing_since = g.undoing_since, unconfirmed = g.unconfirmed, unconfirmed_since = g.unconfirmed_since
        FROM given g WHERE s.ctid = g.place";
    if rows.is_empty() {
        return Ok(());
    }
    let write = sqlx::query(write)
        .bind(column(rows, |row| row.stored.map(|stored| &*stored.ctid)))
        .bind(column(rows, |row| row.saga.id.as_str()))
        .bind(column(rows, |row| &*row.saga.flow))
        .bind(column(rows, |row| i64::from(row.saga.version)))
        .bind(column(rows, |row| row.status.to_string()))
        .bind(column(rows, |row| row.status.has_ended()))
        .bind(rows.iter().map(|row| json::write(row.saga)).collect::<sqlx::Result<Vec<_>>>()?)
        .bind(column(rows, |row| row.saga.customer.as_deref().map(|id| one_line(id, 128))))
        .bind(column(rows, |row| row.saga.started_at))
        .bind(column(rows, |row| row.deadline))
        .bind(column(rows, |row| &*row.awaited))
        .bind(column(rows, |row| row.expected_at))
        .bind(column(rows, |row| &*row.undone))
        .bind(column(rows, |row| row.undoing_since))
        .bind(column(rows, |row| &*row.unconfirmed))
        .bind(column(rows, |row| row.unconfirmed_since));
    write.execute(tx).await.map(drop)
}

/// Adds the sagas' entries to their timelines, and returns those that are new.
pub(super) async fn add_entries<'a>(
    tx: &mut PgConnection,
    sagas: &'a [LockedSaga<'a>],
) -> sqlx::Result<Vec<&'a Entry>> {
    let mut entries = Vec::new();
    for locked in sagas {
        let Some(saga) = &locked.view else { continue };
        if locked.is_replaced {
            let delete = sqlx::query("DELETE FROM console.entries WHERE saga = $1 AND flow = $2");
            delete.bind(saga.id.as_str()).bind(&saga.flow).execute(&mut *tx).await?;
        }
        for entry in &locked.entries {
            entries.push(((saga.id.as_str(), &*saga.flow, &*entry.step, i64::from(entry.version)), entry));
        }
    }
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let insert = "
        INSERT INTO console.entries SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[])
        ON CONFLICT DO NOTHING RETURNING saga, flow, step, version";
    let (ids, flows, steps, versions): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = entries.iter().map(|(key, _)| *key).collect();
    let references = column(&entries, |(_, entry)| entry.evidence.reference.as_deref().map(|name| one_line(name, 256)));
    let texts = entries.iter().map(|(_, entry)| json::write(entry)).collect::<sqlx::Result<Vec<_>>>()?;
    let insert = sqlx::query(insert).bind(ids).bind(flows).bind(steps).bind(versions).bind(references).bind(texts);
    let added = insert.fetch_all(tx).await?;
    if added.len() < entries.len() {
        let mut added =
            added.iter().map(sqlx::FromRow::from_row).collect::<sqlx::Result<HashSet<(&str, &str, &str, i64)>>>()?;
        entries.retain(|(key, _)| added.remove(key));
    }
    Ok(entries.into_iter().map(|(_, entry)| entry).collect())
}

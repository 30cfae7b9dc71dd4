//! The tables of flows: each saga's view, and the history of this database's steps.

use amends_base::Database;
use amends_core::{Json, Key, Saga, SagaError, Timestamp, rules::Status, wire::Entry};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{FromRow, PgConnection, postgres::PgRow};

use super::{End, encoded::Encoded};
use crate::{
    Outgoing,
    sql::{Bundle, column},
};

/// A view as it was stored.
pub(super) struct Stored {
    pub(super) saga: Saga,
    pub(super) traceparent: String,
    pub(super) heard_at: Timestamp,
    pub(super) review_at: Option<Timestamp>,
    pub(super) has_ended: bool,
}

/// A view to store, with the history that goes with the change.
pub(super) struct View<'a> {
    pub(super) encoded: Encoded<'a>,
    pub(super) status: Status,
    pub(super) heard_at: Timestamp,
    pub(super) review_at: Option<Timestamp>,
    pub(super) is_stored: bool,
    pub(super) lines: &'a [Line],
}

/// An entry, with what only its owner keeps.
pub(super) struct Line {
    pub(super) entry: Entry,
    pub(super) receipt: Option<Json>,
}

/// Views, and how things stood when they were locked.
pub(super) struct Locked {
    pub(super) views: Vec<Stored>,
    pub(super) now: Timestamp,
    /// Whether any of the service's steps is paused.
    pub(super) has_pauses: bool,
    /// Nothing newer than this has been cleaned up.
    pub(super) horizon: Option<Timestamp>,
}

/// Locks and reads the views of sagas, given as (flow, id).
pub(super) async fn lock(tx: &mut PgConnection, service: &str, mut sagas: Vec<(&str, &str)>) -> sqlx::Result<Locked> {
    // Everyone locks in one order.
    sagas.sort_unstable();
    sagas.dedup();
    // A row for each view, and a last one with none that says how things stand. Its clock is read once all are locked.
    let lock = "
        SELECT s.view, s.traceparent, s.heard_at, s.review_at, s.ended_at IS NOT NULL
        FROM unnest($2::text[], $3::text[]) wanted (flow, id), LATERAL (
            SELECT * FROM amends.sagas WHERE id = wanted.id AND flow = wanted.flow AND service = $1 FOR UPDATE
        ) s
        UNION ALL
        SELECT NULL, NULL, clock_timestamp(), (SELECT max(horizon) FROM amends.horizons),
               EXISTS (SELECT FROM amends.pauses WHERE service = $1 AND since IS NOT NULL)";
    let (flows, ids): (Vec<_>, Vec<_>) = sagas.into_iter().unzip();
    let mut rows = sqlx::query(lock).bind(service).bind(flows).bind(ids).fetch_all(tx).await?;
    let last = rows.pop().ok_or(sqlx::Error::RowNotFound)?;
    let (None, _, now, horizon, has_pauses): (Option<&str>, Option<&str>, _, _, _) = FromRow::from_row(&last)? else {
        return Err(sqlx::Error::RowNotFound);
    };
    let stored = |row: &PgRow| {
        let (view, traceparent, heard_at, review_at, has_ended) = FromRow::from_row(row)?;
        Ok(Stored { saga: parse(view)?, traceparent, heard_at, review_at, has_ended })
    };
    let views = rows.iter().map(stored).collect::<sqlx::Result<_>>()?;
    Ok(Locked { views, now, has_pauses, horizon })
}

/// Reads one view without locking it.
pub(super) async fn read(
    connection: &mut PgConnection,
    service: &str,
    flow: &str,
    id: &str,
) -> sqlx::Result<Option<Saga>> {
    let read = sqlx::query_scalar("SELECT view FROM amends.sagas WHERE id = $1 AND flow = $2 AND service = $3");
    let view: Option<String> = read.bind(id).bind(flow).bind(service).fetch_optional(connection).await?;
    view.as_deref().map(parse).transpose()
}

/// The database's clock, and whether each of the sagas, given as (flow, id), is unknown.
pub(super) async fn are_new(
    tx: &mut PgConnection,
    service: &str,
    sagas: Vec<(&str, &str)>,
) -> sqlx::Result<(Timestamp, Vec<bool>)> {
    let check = "
        SELECT clock_timestamp(), ARRAY(
            SELECT (SELECT 1 FROM amends.sagas WHERE id = wanted.id AND flow = wanted.flow AND service = $1) IS NULL
            FROM unnest($2::text[], $3::text[]) wanted (flow, id)
        )";
    let (flows, ids): (Vec<_>, Vec<_>) = sagas.into_iter().unzip();
    sqlx::query_as(check).bind(service).bind(flows).bind(ids).fetch_one(tx).await
}

/// Those of the sagas, given as (flow, id), that have ended.
pub(super) async fn ended(database: &Database, service: &str, sagas: Vec<(&str, &str)>) -> sqlx::Result<Vec<End>> {
    if sagas.is_empty() {
        return Ok(Vec::new());
    }
    let read = "
        SELECT s.view, now() FROM unnest($2::text[], $3::text[]) wanted (flow, id), LATERAL (
            SELECT view, ended_at FROM amends.sagas WHERE id = wanted.id AND flow = wanted.flow AND service = $1 OFFSET 0
        ) s WHERE s.ended_at IS NOT NULL";
    let (flows, ids): (Vec<_>, Vec<_>) = sagas.into_iter().unzip();
    let rows: Vec<(String, _)> = database.fetch_all(sqlx::query_as(read).bind(service).bind(flows).bind(ids)).await?;
    rows.into_iter().map(|(view, now)| Ok((parse(&view)?, now))).collect()
}

/// The ids of some sagas of one version of a flow that are open, in order and beyond `after`.
pub(super) async fn open_sagas(
    tx: &mut PgConnection,
    service: &str,
    (flow, version): (&str, u32),
    after: &str,
    most: i64,
) -> sqlx::Result<Vec<String>> {
    let list = "
        SELECT id FROM amends.sagas WHERE service = $1 AND flow = $2 AND version = $3::int AND id > $4
            AND (ended_at IS NULL OR review_at IS NOT NULL)
        ORDER BY id LIMIT $5";
    sqlx::query_scalar(list)
        .bind(service)
        .bind(flow)
        .bind(i64::from(version))
        .bind(after)
        .bind(most)
        .fetch_all(tx)
        .await
}

/// All that `service` has entered for a saga.
pub(super) async fn history(tx: &mut PgConnection, service: &str, saga: &Saga) -> sqlx::Result<Vec<Entry>> {
    let read = "SELECT entry FROM amends.ledger WHERE saga = $1 AND flow = $2 AND service = $3 ORDER BY step, version";
    let read = sqlx::query_scalar::<_, String>(read).bind(saga.id.as_str()).bind(&saga.flow).bind(service);
    read.fetch_all(tx).await?.iter().map(|entry| parse(entry)).collect()
}

/// The keys under which work has begun on the step that `key` names, each with its service.
pub(super) async fn begun(tx: &mut PgConnection, key: &Key) -> sqlx::Result<Vec<(String, Key)>> {
    let find = "SELECT DISTINCT service, key FROM amends.ledger WHERE saga = $1 AND flow = $2 AND step = $3 AND key IS NOT NULL";
    let find = sqlx::query_as::<_, (String, String)>(find).bind(key.saga.as_str()).bind(&key.flow).bind(&key.step);
    find.fetch_all(tx)
        .await?
        .into_iter()
        .map(|(service, key)| Ok((service, key.parse().map_err(sqlx::Error::decode)?)))
        .collect()
}

/// Whether a saga is unknown, and so old that it may have been cleaned up.
pub(super) async fn is_behind_horizon(tx: &mut PgConnection, service: &str, saga: &Saga) -> sqlx::Result<bool> {
    let check = "
        SELECT EXISTS (SELECT FROM amends.horizons WHERE stream = $1 || '/' || $2 AND horizon >= $4)
               AND NOT EXISTS (SELECT FROM amends.sagas WHERE id = $3 AND flow = $2 AND service = $1)";
    sqlx::query_scalar(check)
        .bind(service)
        .bind(&saga.flow)
        .bind(saga.id.as_str())
        .bind(saga.started_at)
        .fetch_one(tx)
        .await
}

/// Stores the first view of a saga and publishes its `announcement`, unless there is a view. Returns whether it did.
///
/// It is one statement, so the two commit together even where the caller has no transaction.
pub(super) async fn begin(
    tx: &mut PgConnection,
    service: &str,
    Encoded { saga, json, traceparent }: &Encoded<'_>,
    announcement: Outgoing,
) -> sqlx::Result<bool> {
    let begin = "
        WITH begun AS (
            INSERT INTO amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at)
            VALUES ($6, $7, $8, $9, $10, $11, $12, $13, $13) ON CONFLICT DO NOTHING RETURNING id
        )
        SELECT amends.publish($1, $2, $3, $4, $5) FROM begun";
    let begin = announcement.call(begin).bind(service);
    let begin = begin.bind(&saga.flow).bind(i64::from(saga.version)).bind(saga.id.as_str());
    let begin = begin.bind(Status::Running.to_string()).bind(json.as_str()).bind(traceparent).bind(saga.started_at);
    Ok(!begin.fetch_all(tx).await?.is_empty())
}

/// Adds to `writes` the views, which were locked or were not there, and runs it. If one has appeared
/// meanwhile, it fails with a unique violation, and the caller starts over.
pub(super) async fn write(
    tx: &mut PgConnection,
    service: &str,
    views: &[View<'_>],
    mut writes: Bundle,
) -> sqlx::Result<()> {
    macro_rules! insert {
        () => {
            "INSERT INTO amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, review_at, ended_at)
             SELECT $1, unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[]), unnest($5::text[]), unnest($6::text[]),
                    unnest($7::text[]), unnest($8::timestamptz[]), unnest($9::timestamptz[]), unnest($10::timestamptz[]),
                    unnest($11::timestamptz[])"
        };
    }
    // Unlike an update, it has no plan to get wrong.
    let upsert = concat!(
        insert!(),
        " ON CONFLICT (id, flow, service) DO UPDATE
          SET status = excluded.status, view = excluded.view, heard_at = excluded.heard_at,
              review_at = excluded.review_at, ended_at = excluded.ended_at"
    );
    let (stored, new): (Vec<_>, Vec<_>) = views.iter().partition(|view| view.is_stored);
    for (sql, views) in [(upsert, &stored), (insert!(), &new)].into_iter().filter(|(_, views)| !views.is_empty()) {
        writes
            .add(sql)
            .bind(service)
            .bind(column(views, |view| &*view.encoded.saga.flow))
            .bind(column(views, |view| i64::from(view.encoded.saga.version)))
            .bind(column(views, |view| view.encoded.saga.id.as_str()))
            .bind(column(views, |view| view.status.to_string()))
            .bind(column(views, |view| view.encoded.json.as_str()))
            .bind(column(views, |view| view.encoded.traceparent))
            .bind(column(views, |view| view.encoded.saga.started_at))
            .bind(column(views, |view| view.heard_at))
            .bind(column(views, |view| view.review_at))
            .bind(column(views, |view| view.status.has_ended().then_some(view.heard_at)));
    }
    append(&mut writes, service, views);
    // Of the new sagas of a flow, only the oldest need be held against its horizon.
    let mut oldest: Vec<_> = new.iter().map(|view| view.encoded.saga).collect();
    oldest.sort_unstable_by_key(|saga| (&saga.flow, saga.started_at));
    oldest.dedup_by_key(|saga| &saga.flow);
    if !oldest.is_empty() {
        // The horizon is read by a later statement than the lock, so that it shows a clean-up which that waited for.
        let too_old = "
            SELECT flow FROM unnest($2::text[], $3::timestamptz[]) new (flow, started_at)
            WHERE started_at <= (SELECT horizon FROM amends.horizons WHERE stream = $1 || '/' || flow) LIMIT 1";
        writes
            .ask(too_old)
            .bind(service)
            .bind(column(&oldest, |saga| &*saga.flow))
            .bind(column(&oldest, |saga| saga.started_at));
    }
    let too_old = writes.run(tx).await?;
    match oldest.iter().find(|saga| too_old.as_ref() == Some(&saga.flow)) {
        Some(saga) => Err(sqlx::Error::decode(SagaError::BehindHorizon(saga.id.clone()))),
        None => Ok(()),
    }
}

fn append(writes: &mut Bundle, service: &str, views: &[View<'_>]) {
    let lines: Vec<_> = views.iter().flat_map(|view| view.lines.iter().map(|line| (view.encoded.saga, line))).collect();
    if lines.is_empty() {
        return;
    }
    let append = "
        INSERT INTO amends.ledger (service, flow, saga, step, version, happening, state, key, reference, entry, receipt)
        SELECT $1, unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::bigint[]), unnest($6::text[]),
               unnest($7::text[]), unnest($8::text[]), unnest($9::text[]), unnest($10::text[]), unnest($11::text[])";
    writes
        .add(append)
        .bind(service)
        .bind(column(&lines, |(saga, _)| &*saga.flow))
        .bind(column(&lines, |(saga, _)| saga.id.as_str()))
        .bind(column(&lines, |(_, line)| &*line.entry.step))
        .bind(column(&lines, |(_, line)| i64::from(line.entry.version)))
        .bind(column(&lines, |(_, line)| line.entry.happening.to_string()))
        .bind(column(&lines, |(_, line)| line.entry.state.to_string()))
        .bind(column(&lines, |(_, line)| line.entry.key.as_deref()))
        .bind(column(&lines, |(_, line)| line.entry.evidence.reference.as_deref()))
        .bind(column(&lines, |(_, line)| print(&line.entry)))
        .bind(column(&lines, |(_, line)| line.receipt.as_ref().map(Json::as_str)));
}

pub(super) fn parse<T: DeserializeOwned>(json: &str) -> sqlx::Result<T> {
    serde_json::from_str(json).map_err(sqlx::Error::decode)
}

pub(super) fn print(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the framework's own data always encodes")
}

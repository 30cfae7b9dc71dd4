//! The tables of flows: each saga's view, and the history of this database's steps.

use amends_core::{Json, Saga, Timestamp, rules::Status, wire::Entry};
use sqlx::PgConnection;

use crate::sql::column;

/// A view as it was stored.
pub(super) struct Stored {
    pub(super) saga: Saga,
    pub(super) traceparent: String,
    pub(super) heard_at: Timestamp,
}

/// A view to store, with the history that goes with the change.
pub(super) struct View<'a> {
    pub(super) saga: &'a Saga,
    pub(super) status: Status,
    pub(super) traceparent: &'a str,
    pub(super) is_stored: bool,
    pub(super) lines: &'a [Line],
}

/// An entry, with what only its owner keeps.
pub(super) struct Line {
    pub(super) entry: Entry,
    pub(super) intent: Option<String>,
    pub(super) receipt: Option<Json>,
}

/// Locks and reads the views of sagas, given as (flow, id). It also returns the database's clock.
pub(super) async fn lock(
    tx: &mut PgConnection,
    service: &str,
    mut sagas: Vec<(&str, &str)>,
) -> sqlx::Result<(Timestamp, Vec<Stored>)> {
    // Everyone locks in one order.
    sagas.sort_unstable();
    sagas.dedup();
    let lock = "
        SELECT clock_timestamp(), s.view, s.traceparent, s.heard_at
        FROM unnest($2::text[], $3::text[]) wanted (flow, id) LEFT JOIN LATERAL (
            SELECT * FROM amends.sagas WHERE id = wanted.id AND flow = wanted.flow AND service = $1 FOR UPDATE
        ) s ON true";
    type Row = (Timestamp, Option<String>, Option<String>, Option<Timestamp>);
    let (flows, ids): (Vec<_>, Vec<_>) = sagas.into_iter().unzip();
    let rows: Vec<Row> = sqlx::query_as(lock).bind(service).bind(flows).bind(ids).fetch_all(tx).await?;
    let now = rows.last().ok_or(sqlx::Error::RowNotFound)?.0;
    let stored = rows.into_iter().filter_map(|(_, view, traceparent, heard_at)| Some((view?, traceparent?, heard_at?)));
    let stored = stored.map(|(view, traceparent, heard_at)| Ok(Stored { saga: parse(&view)?, traceparent, heard_at }));
    Ok((now, stored.collect::<sqlx::Result<_>>()?))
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

/// Stores the first view of a saga, unless there is one. Returns whether it did.
pub(super) async fn begin(tx: &mut PgConnection, service: &str, saga: &Saga, traceparent: &str) -> sqlx::Result<bool> {
    let begin = "
        INSERT INTO amends.sagas (service, flow, id, status, view, traceparent) VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT DO NOTHING";
    let begin =
        sqlx::query(begin).bind(service).bind(&saga.flow).bind(saga.id.as_str()).bind(Status::Running.to_string());
    Ok(begin.bind(print(saga)).bind(traceparent).execute(tx).await?.rows_affected() == 1)
}

/// Stores views that were locked or were not there. If one has appeared meanwhile, it fails with a
/// unique violation, and the caller starts over.
pub(super) async fn write(tx: &mut PgConnection, service: &str, views: &[View<'_>]) -> sqlx::Result<()> {
    if views.is_empty() {
        return Ok(());
    }
    let write = "
        WITH views AS (
            SELECT * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bool[])
                          v (flow, id, status, view, traceparent, is_stored)
        ), updated AS (
            UPDATE amends.sagas s SET status = v.status, view = v.view, heard_at = clock_timestamp()
            FROM views v WHERE v.is_stored AND s.id = v.id AND s.flow = v.flow AND s.service = $1
        )
        INSERT INTO amends.sagas (service, flow, id, status, view, traceparent)
        SELECT $1, flow, id, status, view, traceparent FROM views WHERE NOT is_stored";
    sqlx::query(write)
        .bind(service)
        .bind(column(views, |view| &*view.saga.flow))
        .bind(column(views, |view| view.saga.id.as_str()))
        .bind(column(views, |view| view.status.to_string()))
        .bind(column(views, |view| print(view.saga)))
        .bind(column(views, |view| view.traceparent))
        .bind(column(views, |view| view.is_stored))
        .execute(&mut *tx)
        .await?;

    let lines: Vec<_> = views.iter().flat_map(|view| view.lines.iter().map(|line| (view.saga, line))).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let append = "
        INSERT INTO amends.ledger
            (flow, saga, step, version, state, at, attempts, key, reference, note, reason, intent, receipt)
        SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::timestamptz[], $7::bigint[],
                             $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[])";
    sqlx::query(append)
        .bind(column(&lines, |(saga, _)| &*saga.flow))
        .bind(column(&lines, |(saga, _)| saga.id.as_str()))
        .bind(column(&lines, |(_, line)| &*line.entry.step))
        .bind(column(&lines, |(_, line)| i64::from(line.entry.version)))
        .bind(column(&lines, |(_, line)| line.entry.state.to_string()))
        .bind(column(&lines, |(_, line)| line.entry.at))
        .bind(column(&lines, |(_, line)| i64::from(line.entry.attempts)))
        .bind(column(&lines, |(_, line)| line.entry.key.as_deref()))
        .bind(column(&lines, |(_, line)| line.entry.evidence.reference.as_deref()))
        .bind(column(&lines, |(_, line)| line.entry.evidence.note.as_deref()))
        .bind(column(&lines, |(_, line)| line.entry.reason.as_deref()))
        .bind(column(&lines, |(_, line)| line.intent.as_deref()))
        .bind(column(&lines, |(_, line)| line.receipt.as_ref().map(Json::as_str)))
        .execute(tx)
        .await
        .map(drop)
}

fn parse(view: &str) -> sqlx::Result<Saga> {
    serde_json::from_str(view).map_err(sqlx::Error::decode)
}

fn print(saga: &Saga) -> String {
    serde_json::to_string(saga).expect("a view always encodes")
}

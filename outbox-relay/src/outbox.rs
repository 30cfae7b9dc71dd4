//! Reading the outbox: the rows that one snapshot sees and the one before did not, in order of id.
//!
//! A cursor on the id would lose rows that commit late, and waiting for the oldest transaction
//! would stall behind any open one. This does neither.

use std::{collections::VecDeque, ops::RangeInclusive};

use amends_base::Database;
use amends_core::Timestamp;
use sqlx::{FromRow, PgConnection, postgres::PgRow};
use uuid::Uuid;

use crate::{cursor::Cursor, lease::TermError};

/// The most rows of one page.
pub(crate) const PAGE_ROWS: i64 = 4096;
/// A page ends with the row that takes it past this many bytes.
pub(crate) const PAGE_BYTES: i64 = 2 * 1024 * 1024;

/// SQL: one page of [`Event`]s from the rows `o` of `$rows`, which is a `FROM` list and its
/// conditions. `$1` and `$2` are [`PAGE_ROWS`] and [`PAGE_BYTES`].
macro_rules! page_of {
    ($($rows:expr),+) => {
        concat!(
            "SELECT id, created_at, event_id, topic, key, type, payload, headers FROM (
                 SELECT *, sum(size) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM (
                     SELECT o.id, o.created_at, o.event_id, o.topic, o.key, o.type, o.payload, o.headers::text,
                            coalesce(octet_length(o.payload), 0) + coalesce(octet_length(o.headers::text), 0)
                            + coalesce(octet_length(o.key), 0) + octet_length(o.type) AS size
                     FROM ", $($rows,)+ " ORDER BY o.id LIMIT $1
                 ) sized
             ) summed WHERE bytes_before < $2 ORDER BY id"
        )
    };
}

pub(crate) use page_of;

/// A row of the outbox.
pub(crate) struct Event {
    pub(crate) id: i64,
    pub(crate) created_at: Timestamp,
    pub(crate) event_id: Uuid,
    pub(crate) topic: String,
    pub(crate) key: Option<Vec<u8>>,
    pub(crate) kind: String,
    pub(crate) payload: Option<Vec<u8>>,
    /// A JSON object.
    pub(crate) headers: Option<String>,
}

/// What a look at the outbox found.
pub(crate) struct Survey {
    /// The snapshot that was looked at.
    pub(crate) snapshot: String,
    /// Where its new rows lie, in order. None spans more than a page's worth of ids.
    pub(crate) ranges: VecDeque<RangeInclusive<i64>>,
    pub(crate) scheduled_are_due: bool,
    /// The database's clock.
    pub(crate) now: Timestamp,
}

impl Event {
    /// What must stay in order with this event. One with no key has nothing to keep order with.
    pub(crate) fn lane(&self) -> Option<(&str, &[u8])> {
        Some((&self.topic, self.key.as_deref()?))
    }
}

impl FromRow<'_, PgRow> for Event {
    // By place, to spare each row eight lookups by name.
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let (id, created_at, event_id, topic, key, kind, payload, headers) = FromRow::from_row(row)?;
        Ok(Self { id, created_at, event_id, topic, key, kind, payload, headers })
    }
}

/// Finds the rows that the cursor has not passed: the rest of its batch if it is in one, or else
/// all that are committed now.
pub(crate) async fn survey(database: &Database, cursor: &Cursor) -> Result<Survey, TermError> {
    let survey = "
        WITH upto AS MATERIALIZED (SELECT coalesce($2::text::pg_snapshot, pg_current_snapshot()) AS snapshot),
        ranges AS (
            SELECT min(id) AS first, max(id) AS last FROM amends.outbox
            WHERE (xid >= pg_snapshot_xmax($1::text::pg_snapshot)
                   OR xid = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot))))
              AND id + 0 > $3 AND pg_visible_in_snapshot(xid, (SELECT snapshot FROM upto))
            GROUP BY id / $4
        )
        SELECT (SELECT snapshot::text FROM upto),
               coalesce(array_agg(first ORDER BY first), '{}'), coalesce(array_agg(last ORDER BY last), '{}'),
               EXISTS (SELECT FROM amends.scheduled WHERE due_at <= now()),
               clock_timestamp(), pg_postmaster_start_time()
        FROM ranges";
    // No deadline suits a backlog of any size. A lost server shows in the lease's renewal.
    let mut tx = database.bounded(database.begin()).await?;
    let (snapshot, firsts, lasts, scheduled_are_due, now, server_started): (_, Vec<i64>, Vec<i64>, _, _, Timestamp) =
        sqlx::query_as(survey)
            .bind(&cursor.sent)
            .bind((cursor.through_id > 0).then_some(&cursor.sending))
            .bind(cursor.through_id)
            .bind(PAGE_ROWS)
            .fetch_one(&mut *tx)
            .await?;
    database.bounded(tx.commit()).await?;
    // A pooler can hide a failover, after which the transaction ids that we remember may be issued again.
    if server_started != cursor.server_started {
        return Err(TermError::Restarted);
    }
    let ranges = firsts.into_iter().zip(lasts).map(|(first, last)| first..=last).collect();
    Ok(Survey { snapshot, ranges, scheduled_are_due, now })
}

/// Reads the next page of the cursor's batch, and takes it off the front of `ranges`. An empty page
/// is the end.
pub(crate) async fn next_page(
    database: &Database,
    batch: &Cursor,
    ranges: &mut VecDeque<RangeInclusive<i64>>,
) -> sqlx::Result<Vec<Event>> {
    let page = page_of!(
        "amends.outbox o WHERE o.id BETWEEN $3 AND $4
         AND NOT pg_visible_in_snapshot(o.xid, (SELECT $5::text::pg_snapshot))
         AND pg_visible_in_snapshot(o.xid, (SELECT $6::text::pg_snapshot))"
    );
    while let Some(range) = ranges.pop_front() {
        let page = sqlx::query_as(page).bind(PAGE_ROWS).bind(PAGE_BYTES).bind(range.start()).bind(range.end());
        let events: Vec<Event> = database.fetch_all(page.bind(&batch.sent).bind(&batch.sending)).await?;
        if let Some(last) = events.last() {
            if last.id < *range.end() {
                ranges.push_front(last.id + 1..=*range.end());
            }
            return Ok(events);
        }
    }
    Ok(Vec::new())
}

/// Moves scheduled events that are due into the outbox, the earliest first.
///
/// A row that is locked is being moved by a publisher, or withdrawn, and either may yet roll back.
/// The later rows of its key wait for that, and no others do.
pub(crate) async fn release_scheduled(tx: &mut PgConnection) -> sqlx::Result<()> {
    let release = "
        WITH free AS MATERIALIZED (
            SELECT event_id, topic, key, due_at, place FROM amends.scheduled WHERE due_at <= now()
            ORDER BY due_at, place LIMIT 256 FOR UPDATE SKIP LOCKED
        ), due AS (
            DELETE FROM amends.scheduled s USING free f WHERE s.event_id = f.event_id AND NOT EXISTS (
                SELECT FROM amends.scheduled e
                WHERE e.key = f.key AND e.topic = f.topic AND (e.due_at, e.place) < (f.due_at, f.place)
                  AND e.event_id NOT IN (SELECT event_id FROM free)
            )
            RETURNING s.*
        )
        INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
        SELECT event_id, topic, key, type, payload, headers FROM due ORDER BY due_at, place";
    sqlx::query(release).execute(tx).await.map(drop)
}

/// The CloudEvents source of events that name none.
pub(crate) async fn source(database: &Database) -> sqlx::Result<String> {
    let (source,) = database.fetch_one(sqlx::query_as("SELECT source FROM amends.installation")).await?;
    Ok(source)
}

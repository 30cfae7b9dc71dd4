//! Reading the outbox: the rows that one snapshot sees and the one before did not, in order of id.
//!
//! A cursor on the id would lose rows that commit late, and waiting for the oldest transaction
//! would stall behind any open one. This does neither.

use std::{collections::VecDeque, ops::RangeInclusive};

use amends_base::Database;
use amends_core::Timestamp;
use sqlx::{FromRow, postgres::PgRow};
use uuid::Uuid;

use crate::{
    cursor::Cursor,
    term::{Term, TermError},
};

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
pub(crate) async fn survey(term: &Term<'_>, cursor: &Cursor) -> Result<Survey, TermError> {
    let survey = "
        WITH upto AS MATERIALIZED (SELECT coalesce($2::text::pg_snapshot, pg_current_snapshot()) AS snapshot),
        ranges AS (
            SELECT min(id) AS first, max(id) AS last FROM amends.outbox
            WHERE (xid >= pg_snapshot_xmax($1::text::pg_snapshot) AND xid < (SELECT pg_snapshot_xmax(snapshot) FROM upto)
                   OR xid = ANY (ARRAY(SELECT was_open FROM pg_snapshot_xip($1::text::pg_snapshot) was_open, upto
                                       WHERE pg_visible_in_snapshot(was_open, snapshot))))
              AND id + 0 > $3 AND pg_visible_in_snapshot(xid, (SELECT snapshot FROM upto))
            GROUP BY id / $4
        )
        SELECT (SELECT snapshot::text FROM upto),
               coalesce(array_agg(first ORDER BY first), '{}'), coalesce(array_agg(last ORDER BY last), '{}'),
               EXISTS (SELECT FROM amends.scheduled WHERE due_at <= now()),
               clock_timestamp(), pg_postmaster_start_time()
        FROM ranges";
    let mut tx = term.begin().await?;
    let (snapshot, firsts, lasts, scheduled_are_due, now, server_started): (_, Vec<i64>, Vec<i64>, _, _, Timestamp) =
        sqlx::query_as(survey)
            .bind(&cursor.sent)
            .bind((cursor.through_id > 0).then_some(&cursor.sending))
            .bind(cursor.through_id)
            .bind(PAGE_ROWS)
            .fetch_one(&mut *tx)
            .await?;
    tx.commit().await?;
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

/// The CloudEvents source of events that name none.
pub(crate) async fn source(database: &Database) -> sqlx::Result<String> {
    let (source,) = database.fetch_one(sqlx::query_as("SELECT source FROM amends.installation")).await?;
    Ok(source)
}

#[cfg(test)]
mod tests {
    use amends_base::{DatabaseSettings, database::DEADLINE, schema};
    use amends_test::ScratchDatabase;

    use super::*;
    use crate::lease::Lease;

    /// The relay holds the page that it is sending and the next, so this is what bounds its memory.
    #[tokio::test]
    async fn a_backlog_comes_in_pages_bounded_in_rows_and_bytes() -> anyhow::Result<()> {
        let scratch = ScratchDatabase::create(&std::env::var("DATABASE_URL")?, "pages").await?;
        let database = Database::connect(&DatabaseSettings::new(scratch.url())?).await?;
        schema::AMENDS.migrate(&database).await?;
        let backlog = "
            SELECT count(amends.publish('topic', 'k', 'test', repeat('x', CASE WHEN n > 20000 THEN 900000 ELSE 1 END)))
            FROM generate_series(1, 20030) n";
        sqlx::query(backlog).execute(scratch.pool()).await?;

        let lease = Lease::acquire(&database, "test").await?.expect("nobody else has it");
        let term = Term { database: &database, lease: &lease, patience: DEADLINE };
        let mut cursor = Cursor::load(&term).await?;
        let Survey { snapshot, mut ranges, .. } = survey(&term, &cursor).await?;
        cursor.sending = snapshot;
        let mut ids = Vec::new();
        while let page @ [_, ..] = &next_page(&database, &cursor, &mut ranges).await?[..] {
            let bytes: usize = page.iter().filter_map(|event| event.payload.as_ref()).map(Vec::len).sum();
            assert!(page.len() <= 4096 && bytes <= 3_000_000, "a page of {} rows and {bytes} bytes", page.len());
            ids.extend(page.iter().map(|event| event.id));
        }
        assert!(ids.into_iter().eq(1..=20_030));
        Ok(())
    }
}

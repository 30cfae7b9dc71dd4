//! Reading the outbox: the rows that one snapshot sees and the one before did not, in order of id.
//!
//! A cursor on the id would lose rows that commit late, and waiting for the oldest transaction
//! would stall behind any open one. This does neither.

use std::{collections::VecDeque, sync::Arc};

use amends_base::Database;
use amends_core::Timestamp;
use sqlx::{FromRow, Row, postgres::PgRow};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use crate::{
    bypass::Blocked,
    cursor::Cursor,
    epoch::{LeaderEpoch, LeaderError},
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
                            octet_length(o.type) + coalesce(octet_length(o.key), 0)
                            + coalesce(octet_length(o.payload), 0) + coalesce(octet_length(o.headers::text), 0) AS size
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

/// What a poll of the outbox found.
pub(crate) struct PollResult {
    /// The snapshot that was read.
    pub(crate) snapshot: String,
    /// Where its new rows lie, in order.
    pub(crate) ranges: VecDeque<IdRange>,
    pub(crate) scheduled_are_due: bool,
    /// The database's clock.
    pub(crate) now: Timestamp,
}

/// Ids that hold new rows.
#[derive(FromRow)]
pub(crate) struct IdRange {
    first: i64,
    last: i64,
    /// Their size, if they were measured. Then there are no more of them than a page has.
    bytes: Option<i64>,
    /// The rows themselves, if they were so few that they came with the poll.
    #[sqlx(skip)]
    events: Vec<Event>,
}

impl Event {
    /// What must stay in order with this event. One with no key has nothing to keep order with.
    pub(crate) fn ordering_key(&self) -> Option<(&str, &[u8])> {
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
/// all that the snapshot `upto` sees, which by default is the present one.
pub(crate) async fn poll(
    epoch: &LeaderEpoch<'_>,
    cursor: &Cursor,
    upto: Option<&str>,
) -> Result<PollResult, LeaderError> {
    let Cursor { sent, sending, through_id, highest_id, .. } = cursor;
    macro_rules! poll {
        ($arguments:literal) => {
            concat!(
                "SELECT (event).id, (event).created_at, (event).event_id, (event).topic, (event).key, (event).type,
                        (event).payload, (event).headers::text, first, last, bytes, snapshot, scheduled_are_due,
                        clock_timestamp() AS now, (SELECT amends.current_epoch()) AS server_epoch
                 FROM amends.survey(",
                $arguments,
                ")"
            )
        };
    }
    let upto = if *through_id > 0 { Some(sending.as_str()) } else { upto };
    let rows = if epoch.database.is_direct() {
        let poll = poll!("$1::text::pg_snapshot, coalesce($2::text::pg_snapshot, pg_current_snapshot()), $3, $4, $5");
        epoch
            .database
            .query(sqlx::query(poll).bind(sent).bind(upto).bind(through_id).bind(highest_id).bind(PAGE_ROWS))
            .await?
    } else {
        // Postgres printed the snapshots, so they hold only digits and punctuation.
        let upto = upto.map_or("pg_current_snapshot()".to_owned(), |upto| format!("'{upto}'"));
        let poll = format!(poll!("'{}', {}, {}, {}, {}"), sent, upto, through_id, highest_id, PAGE_ROWS);
        epoch.database.simple_query(&poll).await?
    };

    let Some(row) = rows.last() else { return Err(sqlx::Error::RowNotFound.into()) };
    let ranges = if row.try_get::<Option<i64>, _>("id")?.is_some() {
        let events = rows.iter().map(Event::from_row).collect::<sqlx::Result<_>>()?;
        VecDeque::from([IdRange { events, ..IdRange::from_row(row)? }])
    } else if row.try_get::<Option<i64>, _>("first")?.is_some() {
        rows.iter().map(IdRange::from_row).collect::<sqlx::Result<_>>()?
    } else {
        VecDeque::new()
    };
    if row.try_get::<Option<&str>, _>("server_epoch")? != Some(&cursor.server_epoch) {
        return Err(LeaderError::Restarted);
    }
    let (snapshot, scheduled_are_due) = (row.try_get("snapshot")?, row.try_get("scheduled_are_due")?);
    Ok(PollResult { snapshot, ranges, scheduled_are_due, now: row.try_get("now")? })
}

/// Where pages that did not come with their poll are read, while the leader sends the page before.
#[derive(Clone)]
pub(crate) struct Prefetcher {
    /// A pool of its own, since a connection is served by the runtime that opened it.
    pub(crate) database: Database,
    runtime: Handle,
}

/// The pages of one batch, read one ahead of the caller.
pub(crate) struct Pages {
    next: Option<Next>,
}

/// Which rows of a batch are wanted. This only spares Postgres from sending the others: some may come.
#[derive(Clone, Default)]
pub(crate) struct Filter {
    pub(crate) blocked: Arc<Blocked>,
    /// No row up to this id counts as blocked.
    pub(crate) beyond_id: i64,
    pub(crate) wants_blocked: bool,
}

enum Next {
    /// The only page, which came with the poll.
    Here(Vec<Event>),
    Reading(AbortOnDropHandle<Read>),
}

/// A page, and the reader of those after it.
type Read = sqlx::Result<(Vec<Event>, Reader)>;

struct Reader {
    prefetcher: Prefetcher,
    batch: Cursor,
    ranges: VecDeque<IdRange>,
}

impl Prefetcher {
    pub(crate) fn new(database: &Database, runtime: Handle) -> Self {
        // One for the leader's cursor, and one for the trailing cursor.
        Self { database: database.with_own_pool(2), runtime }
    }
}

impl Pages {
    /// Begins to read the rows of `batch` that lie in `ranges`.
    pub(crate) fn new(prefetcher: &Prefetcher, batch: &Cursor, ranges: VecDeque<IdRange>, filter: Filter) -> Self {
        Self::ahead(Reader { prefetcher: prefetcher.clone(), batch: batch.clone(), ranges }, filter)
    }

    /// The next page, which may be empty. `filter` is for the one after it.
    pub(crate) async fn next(&mut self, filter: Filter) -> sqlx::Result<Option<Vec<Event>>> {
        let (page, reader) = match self.next.take() {
            None => return Ok(None),
            Some(Next::Here(page)) => return Ok(Some(page)),
            Some(Next::Reading(reading)) => reading.await.map_err(std::io::Error::from)??,
        };
        *self = Self::ahead(reader, filter);
        Ok(Some(page))
    }

    pub(crate) fn has_more(&self) -> bool {
        self.next.is_some()
    }

    fn ahead(mut reader: Reader, filter: Filter) -> Self {
        let next = reader.ranges.pop_front().map(|range| match range.events.is_empty() {
            true => Next::Reading(AbortOnDropHandle::new(
                reader.prefetcher.runtime.clone().spawn(reader.read(range, filter)),
            )),
            false => Next::Here(range.events),
        });
        Self { next }
    }
}

impl Reader {
    async fn read(mut self, range: IdRange, filter: Filter) -> Read {
        macro_rules! rows {
            () => {
                "amends.outbox o WHERE o.id BETWEEN $3 AND $4
                 AND NOT pg_visible_in_snapshot(o.xid, (SELECT $5::text::pg_snapshot))
                 AND pg_visible_in_snapshot(o.xid, (SELECT $6::text::pg_snapshot))
                 AND $7 = (o.id + 0 > $11 AND (o.topic IN (SELECT unnest($8::text[]))
                           OR o.key IS NOT NULL AND (o.topic, o.key) IN (SELECT unnest($9::text[]), unnest($10::bytea[]))))"
            };
        }
        let whole = concat!(
            "SELECT id, created_at, event_id, topic, key, type, payload, headers::text FROM ",
            rows!(),
            " ORDER BY id"
        );
        let fits = range.bytes.is_some_and(|bytes| bytes <= PAGE_BYTES);
        let page = sqlx::query_as(if fits { whole } else { page_of!(rows!()) });
        // However many rows of other batches lie in a backlog's range, one read passes over only so many.
        let end = range.last.min(range.first.saturating_add(16 * PAGE_ROWS));
        let page = page.bind(PAGE_ROWS).bind(PAGE_BYTES).bind(range.first).bind(end);
        let page = page.bind(&self.batch.sent).bind(&self.batch.sending).bind(filter.wants_blocked);
        let (topics, (key_topics, keys)) = (filter.blocked.topics(), filter.blocked.keys());
        let page = page.bind(topics).bind(key_topics).bind(keys).bind(filter.beyond_id);
        let events: Vec<Event> = self.prefetcher.database.fetch_all(page).await?;
        let next = match events.last() {
            _ if fits => None,
            Some(last) => Some(last.id + 1),
            None => {
                let next = sqlx::query_as("SELECT min(id) FROM amends.outbox WHERE id > $1").bind(end);
                self.prefetcher.database.fetch_one::<(Option<i64>,)>(next).await?.0
            }
        };
        if let Some(first) = next.filter(|&next| next <= range.last) {
            self.ranges.push_front(IdRange { first, ..range });
        }
        Ok((events, self))
    }
}

/// Whether the outbox has the index that a poll needs, which a restore creates last.
pub(crate) async fn is_indexed(database: &Database) -> sqlx::Result<bool> {
    Ok(database.fetch_one::<(_,)>(sqlx::query_as("SELECT to_regclass('amends.outbox_xid') IS NOT NULL")).await?.0)
}

/// The CloudEvents source of events that name none.
pub(crate) async fn source(database: &Database) -> sqlx::Result<String> {
    let (source,) = database.fetch_one(sqlx::query_as("SELECT source FROM amends.installation")).await?;
    Ok(source)
}

#[cfg(test)]
mod tests {
    use amends_base::{DatabaseSettings, database::DEADLINE, schema, scratch::ScratchDatabase};
    use sqlx::{Executor, Postgres, postgres::PgArguments, query::Query};

    use super::*;
    use crate::lease::Lease;

    /// A new database with the schema, and the relay's connections to it.
    async fn installed(label: &str) -> anyhow::Result<(ScratchDatabase, Database)> {
        let scratch = ScratchDatabase::create(&std::env::var("DATABASE_URL")?, label).await?;
        let database = Database::connect(&DatabaseSettings::new(scratch.url())?).await?;
        schema::AMENDS.migrate(&database).await?;
        Ok((scratch, database))
    }

    fn publish(count: i64) -> Query<'static, Postgres, PgArguments> {
        sqlx::query("SELECT count(amends.publish('topic', 'k', 'test', '')) FROM generate_series(1, $1)").bind(count)
    }

    async fn next_pages(epoch: &LeaderEpoch<'_>, cursor: &mut Cursor) -> anyhow::Result<Pages> {
        let PollResult { snapshot, ranges, .. } = poll(epoch, cursor, None).await?;
        cursor.sending = snapshot;
        Ok(Pages::new(epoch.prefetcher, cursor, ranges, Filter::default()))
    }

    /// Passes the next batch, and returns its ids.
    async fn batch(epoch: &LeaderEpoch<'_>, cursor: &mut Cursor) -> anyhow::Result<Vec<i64>> {
        let (mut pages, mut ids) = (next_pages(epoch, cursor).await?, Vec::new());
        while let Some(page) = pages.next(Filter::default()).await? {
            ids.extend(page.iter().map(|event| event.id));
        }
        ids.iter().for_each(|&id| cursor.pass(id));
        cursor.finish_batch();
        Ok(ids)
    }

    /// A poll brings up to 256 rows itself. What it has only sampled must not pass for the whole batch.
    #[tokio::test]
    async fn a_batch_is_whole_whether_or_not_it_comes_with_its_poll() -> anyhow::Result<()> {
        let (scratch, database) = installed("few").await?;
        let lease = Lease::acquire(&database, "test").await?.expect("nobody else has it");
        let prefetcher = Prefetcher::new(&database, Handle::current());
        let epoch = LeaderEpoch { database: &database, prefetcher: &prefetcher, lease: &lease, time_limit: DEADLINE };
        let (mut cursor, mut last) = (Cursor::load(&epoch).await?, 0);

        for count in [1, 255, 256, 257, 258, 600] {
            let mut late = scratch.pool().begin().await?;
            publish(1).execute(scratch.pool()).await?;
            publish(1).execute(&mut *late).await?;
            publish(count - 1).execute(scratch.pool()).await?;
            let committed = (last + 1..=last + count + 1).filter(|&id| id != last + 2);
            assert_eq!(batch(&epoch, &mut cursor).await?, Vec::from_iter(committed));
            late.commit().await?;
            assert_eq!(batch(&epoch, &mut cursor).await?, [last + 2]);
            last += count + 1;
        }
        Ok(())
    }

    /// The relay holds the page that it is sending and the next, so this is what bounds its memory.
    #[tokio::test]
    async fn a_backlog_comes_in_pages_bounded_in_rows_and_bytes() -> anyhow::Result<()> {
        let (scratch, database) = installed("pages").await?;
        let backlog = "
            SELECT count(amends.publish('topic', 'k', 'test', repeat('x', CASE WHEN n > 20000 THEN 900000 ELSE 1 END)))
            FROM generate_series(1, 20030) n";
        sqlx::query(backlog).execute(scratch.pool()).await?;

        let lease = Lease::acquire(&database, "test").await?.expect("nobody else has it");
        let prefetcher = Prefetcher::new(&database, Handle::current());
        let epoch = LeaderEpoch { database: &database, prefetcher: &prefetcher, lease: &lease, time_limit: DEADLINE };
        let mut cursor = Cursor::load(&epoch).await?;
        let (mut pages, mut ids) = (next_pages(&epoch, &mut cursor).await?, Vec::new());
        while let Some(page) = pages.next(Filter::default()).await? {
            let bytes: usize = page.iter().filter_map(|event| event.payload.as_ref()).map(Vec::len).sum();
            assert!(page.len() <= 4096 && bytes <= 3_000_000, "a page of {} rows and {bytes} bytes", page.len());
            ids.extend(page.iter().map(|event| event.id));
        }
        assert!(ids.into_iter().eq(1..=20_030));
        Ok(())
    }

    #[tokio::test]
    async fn a_backlog_has_the_rows_that_committed_late_and_crosses_any_gap_in_the_ids() -> anyhow::Result<()> {
        let (scratch, database) = installed("late").await?;
        let lease = Lease::acquire(&database, "test").await?.expect("nobody else has it");
        let prefetcher = Prefetcher::new(&database, Handle::current());
        let epoch = LeaderEpoch { database: &database, prefetcher: &prefetcher, lease: &lease, time_limit: DEADLINE };
        let mut cursor = Cursor::load(&epoch).await?;
        let mut late = scratch.pool().begin().await?;
        publish(1).execute(&mut *late).await?;
        publish(2).execute(scratch.pool()).await?;
        assert_eq!(batch(&epoch, &mut cursor).await?, [2, 3]);
        late.commit().await?;
        scratch.pool().execute("SELECT setval(pg_get_serial_sequence('amends.outbox', 'id'), 9000000000000)").await?;
        publish(20_000).execute(scratch.pool()).await?;
        assert!(
            batch(&epoch, &mut cursor)
                .await?
                .into_iter()
                .eq(std::iter::once(1).chain(9_000_000_000_001..=9_000_000_020_000))
        );
        Ok(())
    }
}

//! Moving scheduled events into the outbox when they are due.
//!
//! An event may move only with, or after, every earlier one of its key. Reading from the earliest due time
//! shows that with no search for each row, so the work stays linear whatever the keys and times are.

use std::time::Duration;

use amends_core::Timestamp;
use foldhash::HashSet;
use sqlx::{Executor, PgConnection};
use tokio::time::Instant;
use uuid::Uuid;

use crate::epoch::{LeaderEpoch, LeaderError};

const PAGE_ROWS: usize = 4096;
const PAGE_BYTES: i64 = 16 * 1024 * 1024;
/// How many of the latest due events go ahead of a backlog, for each page of it.
const LATEST_ROWS: i64 = 512;
/// How long to leave the due events alone when none of them can move.
const PAUSE: Duration = Duration::from_millis(100);

type Key = (String, Vec<u8>);

#[derive(Default)]
pub(crate) struct Releaser {
    /// Keys that fill a page and cannot move. They are passed over until the other keys are done.
    stuck: HashSet<Key>,
    paused_until: Option<Instant>,
}

/// A scheduled event that is due.
#[derive(sqlx::FromRow)]
struct Due {
    event_id: Uuid,
    due_at: Timestamp,
    topic: String,
    key: Option<Vec<u8>>,
    bytes: i32,
    /// If not, someone is withdrawing it, and may yet roll back.
    is_ours: bool,
}

impl Releaser {
    /// Moves a page of due events, and returns whether to call again without a pause.
    pub(crate) async fn release(&mut self, epoch: &LeaderEpoch<'_>) -> Result<bool, LeaderError> {
        let began = Instant::now();
        if self.paused_until.is_some_and(|until| until > began) {
            return Ok(false);
        }
        let release = async {
            let mut tx = epoch.begin_fenced().await?;
            let has_more = self.release_in(&mut tx).await?;
            Ok(tx.commit().await.map(|()| has_more)?)
        };
        let has_more = epoch.bounded(release).await?;
        self.paused_until = (!has_more).then(|| Instant::now() + PAUSE);
        Ok(has_more)
    }

    async fn release_in(&mut self, tx: &mut PgConnection) -> sqlx::Result<bool> {
        // A bitmap scan would read and sort all that is due, for each page.
        tx.execute("SET LOCAL enable_bitmapscan = off").await?;
        let earliest = lock_due(tx, None, &self.stuck).await?;
        let (movable, stuck) = choose(&earliest, HashSet::default());
        move_to_outbox(tx, &movable).await?;
        let Some(last) = earliest.get(PAGE_ROWS - 1) else {
            self.stuck.clear();
            return Ok(!movable.is_empty());
        };
        let has_more = !movable.is_empty() || !stuck.is_empty();
        self.stuck.extend(stuck);
        release_latest(tx, last.due_at).await?;
        Ok(has_more)
    }
}

/// Lets the events that have only just fallen due pass a backlog of other keys, which reaches at least to `backlog_at`.
async fn release_latest(tx: &mut PgConnection, backlog_at: Timestamp) -> sqlx::Result<()> {
    let since = "
        SELECT greatest($1, (SELECT due_at FROM amends.scheduled WHERE due_at <= now() ORDER BY due_at DESC OFFSET $2 LIMIT 1))";
    let since = sqlx::query_scalar(since).bind(backlog_at).bind(LATEST_ROWS).fetch_one(&mut *tx).await?;
    let latest = lock_due(tx, Some(since), &HashSet::default()).await?;

    let keys: HashSet<_> = latest.iter().filter_map(Due::key).collect();
    let (topics, keys): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
    let in_backlog = "
        SELECT k.topic, k.key FROM unnest($1::text[], $2::bytea[]) k (topic, key), amends.first_due(k.topic, k.key) first
        WHERE first.due_at <= $3";
    let in_backlog = sqlx::query_as(in_backlog).bind(topics).bind(keys).bind(since).fetch_all(&mut *tx).await?;
    move_to_outbox(tx, &choose(&latest, in_backlog.into_iter().collect()).0).await
}

/// The first page of events that fell due after `since`, in order, and without those of the keys `except`.
/// It locks those that nobody else has.
async fn lock_due(tx: &mut PgConnection, since: Option<Timestamp>, except: &HashSet<Key>) -> sqlx::Result<Vec<Due>> {
    let due = "
         SELECT event_id, due_at, topic, key, bytes,
                EXISTS (SELECT FROM amends.scheduled l WHERE l.ctid = s.ctid FOR UPDATE SKIP LOCKED) AS is_ours
         FROM (
             SELECT ctid, event_id, due_at, place, topic, key,
                    coalesce(octet_length(payload), 0) + coalesce(pg_column_size(headers), 0) AS bytes
             FROM amends.scheduled
             WHERE due_at > coalesce($1, '-infinity'::timestamptz) AND due_at <= now()
               AND (key IS NULL OR (topic, key) NOT IN (SELECT unnest($2::text[]), unnest($3::bytea[])))
             ORDER BY due_at, place LIMIT $4
         ) s
         ORDER BY due_at, place";
    let (topics, keys): (Vec<_>, Vec<_>) = except.iter().map(|(topic, key)| (&**topic, &**key)).unzip();
    sqlx::query_as(due).bind(since).bind(topics).bind(keys).bind(PAGE_ROWS as i64).fetch_all(tx).await
}

async fn move_to_outbox(tx: &mut PgConnection, events: &[Uuid]) -> sqlx::Result<()> {
    let release = "
        WITH due AS (DELETE FROM amends.scheduled WHERE event_id = ANY ($1) RETURNING *)
        INSERT INTO amends.outbox (created_at, event_id, topic, key, type, payload, headers)
        SELECT coalesce(published_at, clock_timestamp()), event_id, topic, key, type, payload, headers
        FROM due ORDER BY due_at, place";
    sqlx::query(release).bind(events).execute(tx).await.map(drop)
}

/// The events of `page` that can move now, and the keys that are stuck: those given, and those that someone
/// else has an event of.
fn choose(page: &[Due], mut stuck: HashSet<Key>) -> (Vec<Uuid>, HashSet<Key>) {
    let (mut movable, mut bytes) = (Vec::new(), 0);
    for due in page {
        if !due.is_ours {
            stuck.extend(due.key());
        } else if bytes < PAGE_BYTES && (stuck.is_empty() || due.key().is_none_or(|key| !stuck.contains(&key))) {
            movable.push(due.event_id);
            bytes += i64::from(due.bytes);
        }
    }
    (movable, stuck)
}

impl Due {
    fn key(&self) -> Option<Key> {
        Some((self.topic.clone(), self.key.clone()?))
    }
}

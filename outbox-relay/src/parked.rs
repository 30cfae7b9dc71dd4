//! Events that the cursor has passed but Kafka has not taken.
//!
//! Within a key they leave in order of id. The key begins with one `refused` event, or with at most a
//! page of `waiting` ones, and the rest are `behind`. So no change touches more than a page of rows,
//! however long the queue. Every writer holds the lease's row, which keeps that true.

use std::{collections::HashSet, time::Duration};

use amends_base::{Database, database::has_state};
use amends_core::{
    Timestamp,
    wire::{CaseClosed, CaseOpened, DEAD_LETTERS_TOPIC, Message, Resolution, Subject},
};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    epoch::LeaderError,
    kafka::SendResult,
    outbox::{Event, PAGE_BYTES, PAGE_ROWS, page_of},
};

/// How many refused events are tried at a time. Each costs a request of its own.
const RETRIES_AT_ONCE: i64 = 256;

pub(crate) async fn any(database: &Database) -> sqlx::Result<bool> {
    let (any,) = database.fetch_one(sqlx::query_as("SELECT (SELECT min(id) FROM amends.parked) IS NOT NULL")).await?;
    Ok(any)
}

/// The ids of those `events` whose key has a parked event.
pub(crate) async fn holding_back(database: &Database, events: &[Event]) -> sqlx::Result<Vec<i64>> {
    let held = "
        SELECT ARRAY(
            SELECT o.id FROM amends.outbox o, LATERAL (
                SELECT FROM amends.parked p WHERE p.topic = o.topic AND p.key_hash = sha256(o.key) LIMIT 1
            ) held
            WHERE o.id = ANY ($1) ORDER BY o.id
        )";
    let ids: Vec<_> = events.iter().map(|event| event.id).collect();
    Ok(database.fetch_one::<(_,)>(sqlx::query_as(held).bind(ids)).await?.0)
}

/// Refused events whose next try is due. No two have the same key.
pub(crate) async fn due_for_retry(database: &Database) -> sqlx::Result<Vec<Event>> {
    // The longest overdue come first, also where their size leaves no room for all.
    let due = page_of!(
        "(SELECT *, sum(octet_length(payload)) OVER (ORDER BY retry_at ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS ahead
          FROM amends.parked WHERE state = 'refused' AND retry_at <= now() ORDER BY retry_at LIMIT $1) o
         WHERE coalesce(o.ahead, 0) < $2 / 2"
    );
    database.fetch_all(sqlx::query_as(due).bind(RETRIES_AT_ONCE).bind(PAGE_BYTES)).await
}

/// The first topic with waiting events, or the first beyond `after`.
pub(crate) async fn next_waiting_topic(database: &Database, after: Option<String>) -> sqlx::Result<Option<String>> {
    let next = "SELECT min(topic) FROM amends.parked WHERE state = 'waiting' AND topic >= coalesce($1, '') AND topic IS DISTINCT FROM $1";
    Ok(database.fetch_one::<(_,)>(sqlx::query_as(next).bind(after)).await?.0)
}

/// Those of `topics` that have waiting events.
pub(crate) async fn waiting_among(database: &Database, topics: &[String]) -> sqlx::Result<Vec<String>> {
    let among = "
        SELECT ARRAY(
            SELECT name FROM unnest($1::text[]) name, LATERAL (
                SELECT FROM amends.parked WHERE state = 'waiting' AND topic >= name AND topic <= name ORDER BY topic, id LIMIT 1
            ) waiting
        )";
    Ok(database.fetch_one::<(_,)>(sqlx::query_as(among).bind(topics)).await?.0)
}

/// The first `rows` events that wait for `topic`.
pub(crate) async fn waiting(database: &Database, topic: &str, rows: i64) -> sqlx::Result<Vec<Event>> {
    let waiting = page_of!("amends.parked o WHERE o.state = 'waiting' AND o.topic = $3");
    database.fetch_all(sqlx::query_as(waiting).bind(rows).bind(PAGE_BYTES).bind(topic)).await
}

/// Parks those of the outbox's `events` that were not sent.
pub(crate) async fn park(tx: &mut PgConnection, events: &[Event], results: &[SendResult]) -> Result<(), LeaderError> {
    let unsent = ids(events, results, |result| *result != SendResult::Sent);
    if unsent.is_empty() {
        return Ok(());
    }
    // An event may be parked already. Another event under its id must not be passed over, and fails on the NULL.
    let park = "
        INSERT INTO amends.parked AS known (id, created_at, event_id, topic, key, type, payload, headers, state)
        SELECT o.id, o.created_at, o.event_id, o.topic, o.key, o.type, o.payload, o.headers,
               coalesce((SELECT 'behind' FROM amends.parked p
                         WHERE p.topic = o.topic AND p.key_hash = sha256(o.key) LIMIT 1), 'waiting')
        FROM amends.outbox o WHERE o.id = ANY ($1)
        ON CONFLICT (id) DO UPDATE SET event_id = NULL WHERE known.event_id <> excluded.event_id";
    const NOT_NULL_VIOLATION: &str = "23502";
    let explain = |error| if has_state(&error, &[NOT_NULL_VIOLATION]) { LeaderError::IdsReused } else { error.into() };
    sqlx::query(park).bind(unsent).execute(&mut *tx).await.map_err(explain)?;
    Ok(note_refusals(tx, events, results).await?)
}

/// Records what became of parked `events` that were tried again.
pub(crate) async fn settle(tx: &mut PgConnection, events: &[Event], results: &[SendResult]) -> sqlx::Result<()> {
    remove(tx, &ids(events, results, |result| *result == SendResult::Sent), Resolution::Resolved).await?;
    note_refusals(tx, events, results).await?;
    let closed = events.iter().zip(results).filter_map(|(event, result)| match result {
        SendResult::TopicClosed(error) => Some((event, storable(error))),
        _ => None,
    });
    let mut topics = HashSet::new();
    let (ids, errors, firsts): (Vec<_>, Vec<_>, Vec<_>) =
        closed.map(|(event, error)| (event.id, error, topics.insert(&event.topic))).collect();
    let note = "
        UPDATE amends.parked p
        SET error = c.error, refused_at = coalesce(p.refused_at, now()), retry_at = now() + interval '5 s'
        FROM unnest($1::bigint[], $2::text[], $3::bool[]) c (id, error, is_first)
        WHERE p.id = ANY ($1) AND p.id = c.id AND (p.state = 'refused' OR c.is_first AND p.error IS DISTINCT FROM c.error)";
    sqlx::query(note).bind(ids).bind(errors).bind(firsts).execute(tx).await.map(drop)
}

/// Takes events out, lets those behind them go, and closes their cases.
pub(crate) async fn remove(tx: &mut PgConnection, ids: &[i64], resolution: Resolution) -> sqlx::Result<()> {
    let remove = "DELETE FROM amends.parked WHERE id = ANY ($1) RETURNING topic, key_hash, case_id";
    let gone: Vec<(String, Option<Vec<u8>>, Option<Uuid>)> =
        sqlx::query_as(remove).bind(ids).fetch_all(&mut *tx).await?;
    for case in gone.iter().filter_map(|(.., case)| *case) {
        publish(tx, &CaseClosed { case, resolution }).await?;
    }
    move_up(tx, gone.iter().filter_map(|(topic, key, _)| Some((&**topic, key.as_deref()?))).collect()).await
}

/// Frees events that are behind nothing, because someone deleted the row ahead of them. It looks at a few
/// rows beyond the id `after`, and returns where to go on from.
pub(crate) async fn free_orphans(tx: &mut PgConnection, after: i64) -> sqlx::Result<i64> {
    let next = "SELECT id, topic, key_hash FROM amends.parked WHERE id > $1 ORDER BY id LIMIT 256";
    let rows: Vec<(i64, String, Option<Vec<u8>>)> = sqlx::query_as(next).bind(after).fetch_all(&mut *tx).await?;
    move_up(tx, rows.iter().filter_map(|(_, topic, key)| Some((&**topic, key.as_deref()?))).collect()).await?;
    Ok(rows.last().map_or(i64::MIN, |(id, ..)| *id))
}

/// Gives their turn to the next events of each topic and key hash that has only events that are behind.
async fn move_up(tx: &mut PgConnection, keys: HashSet<(&str, &[u8])>) -> sqlx::Result<()> {
    let each = (PAGE_ROWS / keys.len().max(1) as i64).max(1);
    let (topics, keys): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
    // The range on `state` keeps the planner from reading the whole table in order of id, as it would for a hot key.
    let move_up = "
        UPDATE amends.parked SET state = 'waiting' WHERE id = ANY (ARRAY(
            SELECT next.id FROM unnest($1::text[], $2::bytea[]) k (topic, hash), LATERAL (
                SELECT id FROM amends.parked WHERE topic = k.topic AND key_hash = k.hash AND state BETWEEN 'behind' AND 'behind' AND NOT EXISTS (
                    SELECT FROM amends.parked WHERE topic = k.topic AND key_hash = k.hash AND state IN ('refused', 'waiting')
                )
                ORDER BY state, id LIMIT $3
            ) next
        ))";
    sqlx::query(move_up).bind(topics).bind(keys).bind(each).execute(tx).await.map(drop)
}

/// The ids of events that have been refused for `case_after` and have no case.
pub(crate) async fn needing_cases(database: &Database, case_after: Duration) -> sqlx::Result<Vec<i64>> {
    let overdue = "
        SELECT ARRAY(
            SELECT id FROM amends.parked
            WHERE case_id IS NULL AND refused_at <= now() - make_interval(secs => $1) AND topic <> $2 LIMIT 256
        )";
    let overdue = sqlx::query_as(overdue).bind(case_after.as_secs_f64()).bind(DEAD_LETTERS_TOPIC);
    Ok(database.fetch_one::<(_,)>(overdue).await?.0)
}

pub(crate) async fn open_cases(tx: &mut PgConnection, ids: &[i64], source: &str) -> sqlx::Result<()> {
    let open = "
        UPDATE amends.parked SET case_id = gen_random_uuid() WHERE id = ANY ($1)
        RETURNING case_id, event_id, topic, error, now()";
    let opened: Vec<(Uuid, Uuid, String, String, Timestamp)> =
        sqlx::query_as(open).bind(ids).fetch_all(&mut *tx).await?;
    for (case, event, mut topic, error, at) in opened {
        // In a SQL_ASCII database, `left` would cut a character in two.
        topic.truncate(topic.floor_char_boundary(249));
        let subject = Subject::Unsent { event, topic };
        let opened =
            CaseOpened { case, version: 1, service: source.to_owned(), at, attempts: 1, error, subject, again: false };
        publish(tx, &opened).await?;
    }
    Ok(())
}

/// Marks what Kafka refused, and puts the rest of each such key behind it. The wait before the next
/// try is a tenth of the time since the first refusal, from one second to half a minute.
async fn note_refusals(tx: &mut PgConnection, events: &[Event], results: &[SendResult]) -> sqlx::Result<()> {
    let refused = events.iter().zip(results).filter_map(|(event, result)| match result {
        SendResult::Refused(error) => Some((event.id, &**error)),
        _ => None,
    });
    let (ids, errors): (Vec<_>, Vec<_>) = refused.unzip();
    let refuse = "
        WITH refused AS (
            UPDATE amends.parked p
            SET state = 'refused', error = r.error, refused_at = coalesce(p.refused_at, now()),
                retry_at = now() + least(greatest((now() - p.refused_at) / 10, interval '1 s'), interval '30 s')
            FROM unnest($1::bigint[], $2::text[]) r (id, error) WHERE p.id = ANY ($1) AND p.id = r.id
            RETURNING p.id, p.topic, p.key_hash
        )
        UPDATE amends.parked p SET state = 'behind' FROM refused r
        WHERE p.topic = r.topic AND p.key_hash = r.key_hash AND p.state = 'waiting' AND p.id <> r.id";
    sqlx::query(refuse).bind(ids).bind(errors).execute(tx).await.map(drop)
}

async fn publish<M: Message>(tx: &mut PgConnection, message: &M) -> sqlx::Result<()> {
    let publish = r#"
        INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
        VALUES (gen_random_uuid(), $1, $2, $3, $4, '{"content-type": "application/json"}')"#;
    let payload = serde_json::to_vec(message).map_err(|error| sqlx::Error::Encode(error.into()))?;
    let publish = sqlx::query(publish).bind(M::TOPIC).bind(message.key().into_bytes()).bind(M::TYPE).bind(payload);
    publish.execute(tx).await.map(drop)
}

fn ids(events: &[Event], results: &[SendResult], wanted: impl Fn(&SendResult) -> bool) -> Vec<i64> {
    events.iter().zip(results).filter(|(_, result)| wanted(result)).map(|(event, _)| event.id).collect()
}

/// A shortened error ends in an ellipsis, which the database's encoding may not have.
fn storable(error: &str) -> String {
    error.replace('…', "...")
}

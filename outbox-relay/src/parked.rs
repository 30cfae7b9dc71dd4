//! Events that the cursor has passed but Kafka has not taken.
//!
//! Within a key they leave in order of id. Either the key's first is `refused` and the rest are
//! `behind` it, or all are `waiting`. Every writer holds the lease's row, so that stays true.

use std::{collections::HashSet, time::Duration};

use amends_base::Database;
use amends_core::{
    Timestamp,
    wire::{CaseClosed, CaseOpened, DEAD_LETTERS_TOPIC, Message, Resolution, Subject},
};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    kafka::Fate,
    outbox::{Event, PAGE_BYTES, page_of},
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
    let due = page_of!(
        "(SELECT * FROM amends.parked WHERE state = 'refused' AND retry_at <= now() ORDER BY retry_at LIMIT $1) o"
    );
    database.fetch_all(sqlx::query_as(due).bind(RETRIES_AT_ONCE).bind(PAGE_BYTES)).await
}

pub(crate) async fn waiting_topics(database: &Database) -> sqlx::Result<Vec<String>> {
    // It steps through the index from topic to topic, where DISTINCT would read every row.
    let topics = "
        WITH RECURSIVE topics (topic) AS (
            SELECT min(topic) FROM amends.parked WHERE state = 'waiting'
            UNION ALL
            SELECT (SELECT min(p.topic) FROM amends.parked p WHERE p.state = 'waiting' AND p.topic > t.topic)
            FROM topics t WHERE t.topic IS NOT NULL
        )
        SELECT ARRAY(SELECT topic FROM topics WHERE topic IS NOT NULL)";
    Ok(database.fetch_one::<(_,)>(sqlx::query_as(topics)).await?.0)
}

/// The first `rows` events that wait for `topic`.
pub(crate) async fn waiting(database: &Database, topic: &str, rows: i64) -> sqlx::Result<Vec<Event>> {
    let waiting = page_of!("amends.parked o WHERE o.state = 'waiting' AND o.topic = $3");
    database.fetch_all(sqlx::query_as(waiting).bind(rows).bind(PAGE_BYTES).bind(topic)).await
}

/// Parks those of the outbox's `events` that were not sent.
pub(crate) async fn park(tx: &mut PgConnection, events: &[Event], fates: &[Fate]) -> sqlx::Result<()> {
    let unsent = ids(events, fates, |fate| *fate != Fate::Sent);
    if unsent.is_empty() {
        return Ok(());
    }
    let park = "
        INSERT INTO amends.parked (id, created_at, event_id, topic, key, type, payload, headers, state)
        SELECT o.id, o.created_at, o.event_id, o.topic, o.key, o.type, o.payload, o.headers,
               coalesce((SELECT 'behind' FROM amends.parked p
                         WHERE p.topic = o.topic AND p.key_hash = sha256(o.key) AND p.state = 'refused' LIMIT 1), 'waiting')
        FROM amends.outbox o WHERE o.id = ANY ($1)
        ON CONFLICT (id) DO NOTHING";
    sqlx::query(park).bind(unsent).execute(&mut *tx).await?;
    note_refusals(tx, events, fates).await
}

/// Records what became of parked `events` that were tried again.
pub(crate) async fn settle(tx: &mut PgConnection, events: &[Event], fates: &[Fate]) -> sqlx::Result<()> {
    remove(tx, &ids(events, fates, |fate| *fate == Fate::Sent), Resolution::Resolved).await?;
    note_refusals(tx, events, fates).await?;
    let closed = events.iter().zip(fates).filter_map(|(event, fate)| match fate {
        Fate::TopicClosed(error) => Some((event, &**error)),
        _ => None,
    });
    let mut topics = HashSet::new();
    let firsts = closed.filter(|(event, _)| topics.insert(&event.topic));
    let (ids, errors): (Vec<_>, Vec<_>) = firsts.map(|(event, error)| (event.id, error)).unzip();
    let note = "
        UPDATE amends.parked p
        SET error = c.error, refused_at = coalesce(p.refused_at, now()), retry_at = now() + interval '5 s'
        FROM unnest($1::bigint[], $2::text[]) c (id, error)
        WHERE p.id = c.id AND (p.state = 'refused' OR p.error IS DISTINCT FROM c.error)";
    sqlx::query(note).bind(ids).bind(errors).execute(tx).await.map(drop)
}

/// Takes events out, lets those behind them go, and closes their cases.
pub(crate) async fn remove(tx: &mut PgConnection, ids: &[i64], resolution: Resolution) -> sqlx::Result<()> {
    let remove = "
        WITH gone AS (DELETE FROM amends.parked WHERE id = ANY ($1) RETURNING topic, key_hash, state, case_id),
        freed AS (
            UPDATE amends.parked p SET state = 'waiting' FROM gone g
            WHERE g.state = 'refused' AND p.topic = g.topic AND p.key_hash = g.key_hash AND p.state = 'behind'
              AND p.id <> ALL ($1)
        )
        SELECT case_id FROM gone WHERE case_id IS NOT NULL";
    for case in sqlx::query_scalar(remove).bind(ids).fetch_all(&mut *tx).await? {
        publish(tx, &CaseClosed { case, resolution }).await?;
    }
    Ok(())
}

/// The ids of events that have been refused for `patience` and have no case.
pub(crate) async fn needing_cases(database: &Database, patience: Duration) -> sqlx::Result<Vec<i64>> {
    let overdue = "
        SELECT ARRAY(
            SELECT id FROM amends.parked
            WHERE case_id IS NULL AND refused_at <= now() - make_interval(secs => $1) AND topic <> $2 LIMIT 256
        )";
    let overdue = sqlx::query_as(overdue).bind(patience.as_secs_f64()).bind(DEAD_LETTERS_TOPIC);
    Ok(database.fetch_one::<(_,)>(overdue).await?.0)
}

pub(crate) async fn open_cases(tx: &mut PgConnection, ids: &[i64], source: &str) -> sqlx::Result<()> {
    let open = "
        UPDATE amends.parked SET case_id = gen_random_uuid() WHERE id = ANY ($1)
        RETURNING case_id, event_id, left(topic, 249), error, now()";
    let opened: Vec<(Uuid, Uuid, String, String, Timestamp)> =
        sqlx::query_as(open).bind(ids).fetch_all(&mut *tx).await?;
    for (case, event, topic, error, at) in opened {
        let subject = Subject::Unsent { event, topic };
        publish(tx, &CaseOpened { case, version: 1, service: source.to_owned(), at, attempts: 1, error, subject })
            .await?;
    }
    Ok(())
}

/// Marks what Kafka refused, and puts the rest of each such key behind it. The wait before the next
/// try is a tenth of the time since the first refusal, from one second to half a minute.
async fn note_refusals(tx: &mut PgConnection, events: &[Event], fates: &[Fate]) -> sqlx::Result<()> {
    let refused = events.iter().zip(fates).filter_map(|(event, fate)| match fate {
        Fate::Refused(error) => Some((event.id, &**error)),
        _ => None,
    });
    let (ids, errors): (Vec<_>, Vec<_>) = refused.unzip();
    let refuse = "
        WITH refused AS (
            UPDATE amends.parked p
            SET state = 'refused', error = r.error, refused_at = coalesce(p.refused_at, now()),
                retry_at = now() + least(greatest((now() - p.refused_at) / 10, interval '1 s'), interval '30 s')
            FROM unnest($1::bigint[], $2::text[]) r (id, error) WHERE p.id = r.id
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

fn ids(events: &[Event], fates: &[Fate], wanted: impl Fn(&Fate) -> bool) -> Vec<i64> {
    events.iter().zip(fates).filter(|(_, fate)| wanted(fate)).map(|(event, _)| event.id).collect()
}

//! Writing a watched record to its original topic again.
//!
//! It does not go by the outbox, which could carry neither its headers nor its id as they are. Its readers have no
//! inbox either, so a request is sent at most once: it is claimed, sent, and settled by Kafka's answer. If that answer
//! is lost, the case opens again as in doubt, and a person decides.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use amends_core::wire::{Bytes, CaseClosed, CommandAnswered, ForeignRecord, Record, Resolution, Subject};
use futures_util::future::join_all;
use sqlx::PgConnection;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::producer::{Failure, Producer};
use crate::{Console, SERVICE, json, operations, projections::cases};

/// The condition for a request that no console has tried to send. Version 0.1.0 claims one by putting it off for 15 s.
macro_rules! unclaimed {
    () => {
        "replay_at <= now() AND replay_at < at + interval '15 s'"
    };
}

/// A claim lasts 15 s and a delivery up to 10. After a longer pause than this, another console could put a replay
/// in doubt, and a person retry it, while it is still on its way.
const LATEST_SEND: Duration = Duration::from_secs(4);

struct Replay {
    request: Uuid,
    case: Uuid,
    resolution: Resolution,
    outgoing: Result<Outgoing, Failure>,
}

struct Outgoing {
    topic: String,
    partition: Option<i32>,
    record: Record,
}

/// Replays some records, in the order asked, and returns whether there were any. Once they are claimed it
/// sees them through, whatever `stop` says.
pub(super) async fn replay_due(console: &Console, producer: &Producer, stop: &CancellationToken) -> sqlx::Result<bool> {
    let prepare = async { Ok::<_, sqlx::Error>(route(producer, console.database.bounded(load(console)).await?).await) };
    let mut replays = stop.run_until_cancelled(prepare).await.transpose()?.unwrap_or_default();
    if replays.is_empty() {
        return Ok(false);
    }
    // The claim comes last, so that a crash leaves as little as possible in doubt. It outlasts the delivery timeout.
    let claim = concat!(
        "UPDATE console.requests SET replay_at = 'infinity', claimed_until = now() + interval '15 s'
         WHERE id = ANY (ARRAY(SELECT id FROM console.requests WHERE id = ANY ($1) AND ",
        unclaimed!(),
        " FOR NO KEY UPDATE SKIP LOCKED)) RETURNING id"
    );
    let requests: Vec<_> = replays.iter().map(|replay| replay.request).collect();
    let claimed_at = Instant::now();
    let claimed: Vec<(Uuid,)> = console.database.fetch_all(sqlx::query_as(claim).bind(requests)).await?;
    replays.retain(|replay| claimed.contains(&(replay.request,)));
    if claimed_at.elapsed() > LATEST_SEND {
        let too_late = Failure::NotWritten("the console was held up just as it was to send it".to_owned());
        replays.iter_mut().for_each(|replay| replay.outgoing = Err(too_late.clone()));
    }

    let send = |replay: &Replay| {
        let sent = replay.outgoing.as_ref().map(|to| producer.send(&to.topic, to.partition, &to.record));
        let sent = sent.map_err(Failure::clone);
        async { sent?.await }
    };
    let outcomes = join_all(replays.iter().map(send)).await;
    if replays.iter().zip(&outcomes).any(|(replay, outcome)| replay.outgoing.is_ok() && outcome.is_err()) {
        producer.rebuild();
    }
    while let Err(error) = console.database.bounded(settle(console, &replays, &outcomes)).await {
        tracing::warn!(%error, "cannot record what became of some replays yet");
        tokio::time::sleep(super::SECOND).await;
    }
    Ok(!replays.is_empty())
}

/// Puts in doubt the replays that a console claimed and never settled, and returns whether there were any.
pub(super) async fn expire_claims(console: &Console) -> sqlx::Result<bool> {
    let expired = concat!(
        "SELECT id, case_id FROM console.requests
         WHERE replay_at IS NOT NULL AND coalesce(claimed_until, replay_at) <= now() AND NOT (",
        unclaimed!(),
        ") LIMIT 20 FOR NO KEY UPDATE SKIP LOCKED"
    );
    let mut tx = console.database.begin().await?;
    let expired: Vec<(Uuid, Uuid)> = sqlx::query_as(expired).fetch_all(&mut *tx).await?;
    let failure = Failure::InDoubt("the console stopped before it had recorded Kafka's answer".to_owned());
    for &(request, case) in &expired {
        answer(&mut tx, request, case, Some(&failure)).await?;
    }
    tx.commit().await.map(|()| !expired.is_empty())
}

async fn load(console: &Console) -> sqlx::Result<Vec<Replay>> {
    let due = concat!(
        "SELECT r.id, case_id, payload, subject, closed_at IS NOT NULL
         FROM (SELECT * FROM console.requests WHERE ",
        unclaimed!(),
        " ORDER BY replay_at LIMIT 20) r JOIN console.cases c ON c.id = case_id ORDER BY replay_at"
    );
    let (mut tx, mut replays) = (console.read().await?, Vec::new());
    let due: Vec<(Uuid, Uuid, Option<String>, String, bool)> = sqlx::query_as(due).fetch_all(&mut *tx).await?;
    for (request, case, edited, subject, is_closed) in due {
        let outgoing = match (json::read(&subject)?, operations::record_of(&mut tx, case).await) {
            (_, Err(refusal)) if refusal.status.is_server_error() => return Err(sqlx::Error::Protocol(refusal.error)),
            (_, Err(refusal)) => Err(refusal.error),
            // The acknowledgement of an earlier replay, which was in doubt, has come after all.
            _ if is_closed => Err("its case has closed meanwhile".to_owned()),
            (Subject::Foreign(foreign), Ok(mut record)) if foreign.no_replay.is_none() => {
                if let Some(edited) = &edited {
                    record.payload = Some(Bytes(json::read::<String>(edited)?.into_bytes()));
                }
                let (topic, partition) = (foreign.original_topic.unwrap_or_default(), foreign.original_partition);
                Ok(Outgoing { topic, partition, record: ForeignRecord::replay(record, case) })
            }
            _ => Err("it has nowhere to go".to_owned()),
        };
        let resolution = if edited.is_some() { Resolution::Replaced } else { Resolution::Resolved };
        replays.push(Replay { request, case, resolution, outgoing: outgoing.map_err(Failure::NotWritten) });
    }
    tx.commit().await.map(|()| replays)
}

/// Checks each replay against its topic as it is now. One that fails here, as in an outage, is not in doubt.
async fn route(producer: &Producer, mut replays: Vec<Replay>) -> Vec<Replay> {
    if !replays.is_empty() && producer.has_failed() {
        producer.rebuild();
    }
    let topics: BTreeSet<_> = replays.iter().flat_map(|replay| &replay.outgoing).map(|to| to.topic.clone()).collect();
    let counts = join_all(topics.iter().map(|topic| producer.partitions(topic))).await;
    let counts: HashMap<_, _> = topics.into_iter().zip(counts).collect();
    for replay in &mut replays {
        let Ok(to) = &mut replay.outgoing else { continue };
        match counts[&to.topic] {
            // A topic that was made again can have fewer partitions.
            Ok(count) => to.partition = to.partition.filter(|&partition| partition < count),
            Err(code) => replay.outgoing = Err(Failure::refused(&to.topic, code)),
        }
    }
    replays
}

async fn settle(console: &Console, replays: &[Replay], outcomes: &[Result<(), Failure>]) -> sqlx::Result<()> {
    let mut tx = console.database.begin().await?;
    for (replay, outcome) in replays.iter().zip(outcomes) {
        let is_answered = sqlx::query_scalar("SELECT answered FROM console.requests WHERE id = $1 FOR NO KEY UPDATE");
        let is_answered = is_answered.bind(replay.request).fetch_optional(&mut *tx).await?.unwrap_or(true);
        // After the claim has expired, only an acknowledgement changes anything.
        if !is_answered || outcome.is_ok() {
            answer(&mut tx, replay.request, replay.case, outcome.as_ref().err()).await?;
        }
        if is_answered && outcome.is_ok() {
            operations::audit::append(&mut tx, SERVICE, "replay (acknowledged late)", &replay.case.to_string(), None)
                .await?;
        }
        if outcome.is_ok() {
            cases::close(&mut tx, &[CaseClosed { case: replay.case, resolution: replay.resolution }]).await?;
        }
    }
    tx.commit().await
}

async fn answer(tx: &mut PgConnection, request: Uuid, case: Uuid, failure: Option<&Failure>) -> sqlx::Result<()> {
    let refusal = failure.map(Failure::describe);
    cases::answer(tx, &[CommandAnswered { command: request, case: Some(case), refusal }]).await?;
    let Some(Failure::InDoubt(cause)) = failure else { return Ok(()) };
    tracing::warn!(%case, cause, "a replay is in doubt, and its case is open again");

    let find = sqlx::query_as("SELECT subject, service FROM console.cases WHERE id = $1 FOR NO KEY UPDATE");
    let (subject, service): (String, String) = find.bind(case).fetch_one(&mut *tx).await?;
    let mut subject = json::read(&subject)?;
    if let Subject::Foreign(foreign) = &mut subject {
        foreign.in_doubt = true;
    }
    let mark = "
        WITH marked AS (
            UPDATE console.cases SET subject = $2, cause = $3, words = words || setweight(to_tsvector('simple', $4), 'A')
            WHERE id = $1 AND closed_at IS NULL RETURNING id
        )
        INSERT INTO console.alerts (case_id, is_escalation) SELECT id, false FROM marked";
    let cause = subject.cause(&service);
    sqlx::query(mark)
        .bind(case)
        .bind(json::write(&subject)?)
        .bind(&cause)
        .bind(operations::words(&cause))
        .execute(tx)
        .await
        .map(drop)
}

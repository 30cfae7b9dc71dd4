//! The inbox, which keeps an event from being taken twice, and the queue of those not yet handled.
//!
//! A handler's events of one topic and key form a *lane*: one task, with its records in order.

use std::{collections::HashSet, sync::Arc};

use amends_core::{
    Timestamp,
    wire::{Bytes, Identity, Record},
};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    digest::{derived_id, digest},
    sql::column,
};

/// A record, and where in Kafka it was.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Received {
    pub(crate) topic: String,
    pub(crate) partition: i32,
    pub(crate) offset: i64,
    pub(crate) record: Record,
}

/// A record bound for one worker.
pub(crate) struct Routed {
    worker: String,
    received: Arc<Received>,
    mark: [u8; 32],
    lane: Uuid,
    /// When it was published, which every copy of it says alike.
    event_time: Option<Timestamp>,
}

/// The first record of a lane.
pub(crate) struct Head {
    pub(crate) place: i64,
    /// Whether it is so old that its mark may have been cleaned up.
    pub(crate) is_behind_horizon: bool,
    /// The case of the record that it is an edited copy of.
    pub(crate) copy_of: Option<Uuid>,
    pub(crate) received: Received,
}

impl Routed {
    /// Puts the record behind the others of its key.
    pub(crate) fn in_order(self) -> Self {
        let Received { topic, record, .. } = &*self.received;
        let lane = record.key.as_ref().map(|key| derived_id::<[u8]>(&[self.worker.as_bytes(), topic.as_bytes(), key]));
        Self { lane: lane.unwrap_or(self.lane), ..self }
    }

    /// Knows a record that is no CloudEvent by `identity`, and gives it a lane of its own.
    pub(crate) fn by_identity(worker: String, received: &Arc<Received>, identity: &Identity) -> Self {
        let Ok(Some(id)) = identity.of(&received.record) else { return Self::by_place(worker, received) };
        let mark = digest::<[u8]>(&[worker.as_bytes(), b"plain", received.topic.as_bytes(), &id]);
        Self { worker, received: Arc::clone(received), mark, lane: derived_id(&[&mark]), event_time: None }
    }

    /// Gives the record a lane of its own.
    pub(crate) fn unordered(worker: String, received: &Arc<Received>) -> Self {
        let envelope = received.record.envelope();
        let Ok((source, id)) = envelope.identity() else { return Self::by_place(worker, received) };
        let mark = digest::<[u8]>(&[worker.as_bytes(), source, id]);
        Self { worker, received: Arc::clone(received), mark, lane: derived_id(&[&mark]), event_time: envelope.time() }
    }

    /// Knows the record by where it lies, and gives it a lane of its own. Its content tells it from a
    /// record at that place in a topic made anew.
    pub(crate) fn by_place(worker: String, received: &Arc<Received>) -> Self {
        let Received { topic, partition, offset, record } = &**received;
        let content = serde_json::to_vec(record).expect("bytes always encode");
        let mark = digest::<[u8]>(&[
            worker.as_bytes(),
            topic.as_bytes(),
            &partition.to_be_bytes(),
            &offset.to_be_bytes(),
            &content,
        ]);
        Self { worker, received: Arc::clone(received), mark, lane: derived_id(&[&mark]), event_time: None }
    }

    /// Its worker, if `lane` is one that it could have been queued in.
    pub(crate) fn into_worker_of(self, lane: Uuid) -> Option<String> {
        [self.lane, derived_id(&[&self.mark])].contains(&lane).then_some(self.worker)
    }

    /// What its mark shares a horizon with.
    fn stream(&self) -> String {
        format!("{} {}", self.worker, self.received.topic)
    }
}

/// Queues those of `records` that their workers have not had before, and returns whether any was new.
pub(crate) async fn take_in(tx: &mut PgConnection, records: &[Routed]) -> sqlx::Result<bool> {
    if records.is_empty() {
        return Ok(false);
    }
    let mark = "
        INSERT INTO amends.inbox (mark, stream, event_time, kept_from)
        SELECT *, CASE WHEN event_time IS NOT NULL THEN greatest(event_time, now()) END
        FROM unnest($1::bytea[], $2::text[], $3::timestamptz[]) m (mark, stream, event_time) ORDER BY mark
        ON CONFLICT DO NOTHING RETURNING mark";
    let mark = sqlx::query_scalar(mark).bind(column(records, |routed| &routed.mark[..]));
    let mark = mark.bind(column(records, Routed::stream)).bind(column(records, |routed| routed.event_time));
    let fresh: Vec<[u8; 32]> = mark.fetch_all(&mut *tx).await?;
    let mut fresh = HashSet::<_>::from_iter(fresh);
    let records: Vec<_> = records.iter().filter(|routed| fresh.remove(&routed.mark)).collect();
    if records.is_empty() {
        return Ok(false);
    }

    // It is a statement of its own, so that it sees a clean-up that the marks have waited for.
    let too_old = "
        SELECT mark FROM unnest($1::bytea[], $2::text[], $3::timestamptz[]) m (mark, stream, event_time)
        JOIN amends.horizons USING (stream) WHERE event_time <= horizon";
    let too_old = sqlx::query_scalar(too_old).bind(column(&records, |routed| &routed.mark[..]));
    let too_old =
        too_old.bind(column(&records, |routed| routed.stream())).bind(column(&records, |routed| routed.event_time));
    let too_old = HashSet::<[u8; 32]>::from_iter(too_old.fetch_all(&mut *tx).await?);
    enqueue(tx, &records, &too_old).await.map(|()| true)
}

/// Queues a record that has not come through Kafka, and so cannot come twice.
pub(crate) async fn post(tx: &mut PgConnection, worker: &str, received: Received) -> sqlx::Result<()> {
    enqueue(tx, &[&Routed::unordered(worker.to_owned(), &received.into())], &HashSet::new()).await
}

/// Those that are `too_old` never run, so each gets a lane of its own and holds nothing back.
async fn enqueue(tx: &mut PgConnection, records: &[&Routed], too_old: &HashSet<[u8; 32]>) -> sqlx::Result<()> {
    let is_too_old = |routed: &&Routed| too_old.contains(&routed.mark);
    let lanes = column(records, |routed| if is_too_old(routed) { derived_id(&[&routed.mark]) } else { routed.lane });
    // The update changes nothing but locks the lane, so that it cannot be closed as empty meanwhile.
    let open_lanes = "
        INSERT INTO amends.tasks (id, worker) SELECT DISTINCT * FROM unnest($1::uuid[], $2::text[]) ORDER BY 1
        ON CONFLICT (id) DO UPDATE SET worker = excluded.worker WHERE false";
    let workers = column(records, |routed| &*routed.worker);
    sqlx::query(open_lanes).bind(&lanes).bind(workers).execute(&mut *tx).await?;

    let enqueue = r#"
        INSERT INTO amends.queue (task, topic, partition, "offset", key, headers, payload, is_behind_horizon)
        SELECT * FROM unnest($1::uuid[], $2::text[], $3::int[], $4::bigint[], $5::bytea[], $6::text[], $7::bytea[], $8::bool[])"#;
    let (are_too_old, records) = (column(records, is_too_old), column(records, |routed| &*routed.received));
    sqlx::query(enqueue)
        .bind(lanes)
        .bind(column(&records, |received| &*received.topic))
        .bind(column(&records, |received| received.partition))
        .bind(column(&records, |received| received.offset))
        .bind(column(&records, |received| received.record.key.as_deref()))
        .bind(column(&records, |received| {
            serde_json::to_string(&received.record.headers).expect("bytes always encode")
        }))
        .bind(column(&records, |received| received.record.payload.as_deref()))
        .bind(are_too_old)
        .execute(tx)
        .await
        .map(drop)
}

/// The first record of each of `lanes`.
pub(crate) async fn heads(tx: &mut PgConnection, lanes: &[Uuid]) -> sqlx::Result<Vec<(Uuid, Head)>> {
    type Row = (Uuid, i64, String, i32, i64, Option<Vec<u8>>, String, Option<Vec<u8>>, bool, Option<Uuid>);
    if lanes.is_empty() {
        return Ok(Vec::new());
    }
    let heads = r#"
        SELECT q.* FROM unnest($1::uuid[]) lane, LATERAL (
            SELECT task, place, topic, partition, "offset", key, headers, payload, is_behind_horizon, copy_of FROM amends.queue
            WHERE task = lane ORDER BY place LIMIT 1
        ) q"#;
    let rows: Vec<Row> = sqlx::query_as(heads).bind(lanes).fetch_all(tx).await?;
    let head = |(lane, place, topic, partition, offset, key, headers, payload, is_behind_horizon, copy_of): Row| {
        let headers = serde_json::from_str(&headers).map_err(sqlx::Error::decode)?;
        let record = Record { key: key.map(Bytes), headers, payload: payload.map(Bytes) };
        Ok((lane, Head { place, is_behind_horizon, copy_of, received: Received { topic, partition, offset, record } }))
    };
    rows.into_iter().map(head).collect()
}

/// Puts an edited copy in the place of the record of `case`.
pub(crate) async fn replace(
    tx: &mut PgConnection,
    (lane, place): (Uuid, i64),
    payload: &[u8],
    case: Uuid,
) -> sqlx::Result<()> {
    let replace = sqlx::query("UPDATE amends.queue SET payload = $3, copy_of = $4 WHERE task = $1 AND place = $2");
    replace.bind(lane).bind(place).bind(payload).bind(case).execute(tx).await.map(drop)
}

/// Takes records out of their locked lanes, for good.
pub(crate) async fn remove(tx: &mut PgConnection, records: &[(Uuid, i64)]) -> sqlx::Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let (lanes, places): (Vec<Uuid>, Vec<i64>) = records.iter().copied().unzip();
    let remove = "
        DELETE FROM amends.queue WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM amends.queue WHERE task = gone.task AND place = gone.place)
            FROM unnest($1::uuid[], $2::bigint[]) gone (task, place)
        ))";
    sqlx::query(remove).bind(lanes).bind(places).execute(tx).await.map(drop)
}

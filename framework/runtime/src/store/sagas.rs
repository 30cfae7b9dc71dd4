//! Each saga's view, and the ledger of this database's steps.

use std::sync::LazyLock;

use amends_base::Database;
use amends_core::{Json, Key, Saga, Timestamp, rules::Status, wire::Entry};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{column, outbox::Event, to_json};
use crate::{digest::derived_id, error::Error};

/// Its notifications have the id of the instance that sends them, and then the [ids](SagaKey::hash) of sagas that have ended.
pub(crate) const ENDED_CHANNEL: &str = "amends_ended";
/// An input over this size is stored beside its view, so that it is written only once.
const LARGE_INPUT: usize = 8 * 1024;

/// What names a saga within a service.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SagaKey {
    pub(crate) flow: String,
    pub(crate) id: String,
}

/// A row that has been locked.
#[derive(sqlx::FromRow)]
pub(crate) struct StoredSaga {
    pub(super) tid: String,
    pub(super) view: String,
    pub(super) input: Option<String>,
    pub(crate) traceparent: String,
    /// When the view last changed.
    pub(crate) heard_at: Timestamp,
    /// The service's next timer for it.
    pub(crate) review_at: Option<Timestamp>,
    pub(crate) has_ended: bool,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "amends.saga_row")]
pub(crate) struct SagaRow {
    pub(super) tid: Option<String>,
    flow: String,
    version: i64,
    id: String,
    status: String,
    view: String,
    input: Option<String>,
    traceparent: String,
    started_at: Timestamp,
    heard_at: Timestamp,
    review_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
}

/// A view on its way out: encoded once, both to be stored and to be announced.
pub(crate) struct Encoded<'a> {
    pub(crate) saga: &'a Saga,
    pub(crate) json: Json,
    pub(crate) traceparent: &'a str,
}

impl SagaKey {
    pub(crate) fn new(flow: &str, id: &str) -> Self {
        Self { flow: flow.to_owned(), id: id.to_owned() }
    }

    pub(crate) fn of(saga: &Saga) -> Self {
        Self::new(&saga.flow, saga.id.as_str())
    }

    /// The same in every process.
    pub(crate) fn hash(&self) -> Uuid {
        derived_id::<str>(&[&self.flow, &self.id])
    }
}

impl StoredSaga {
    pub(crate) fn decode(&self) -> serde_json::Result<Saga> {
        decode(&self.view, self.input.as_deref())
    }
}

impl<'a> Encoded<'a> {
    pub(crate) fn of(saga: &'a Saga, traceparent: &'a str) -> Self {
        Self { saga, json: Json::of(saga).expect("a view always encodes"), traceparent }
    }

    /// The row to put in the place of `before`, or to add.
    pub(crate) fn row(
        &self,
        before: Option<&StoredSaga>,
        status: Status,
        heard_at: Timestamp,
        review_at: Option<Timestamp>,
    ) -> SagaRow {
        static NULL: LazyLock<Json> = LazyLock::new(Json::null);
        let Self { saga, json, traceparent } = self;
        let (view, input) = if saga.input.as_str().len() > LARGE_INPUT {
            let mut rest = Saga::clone(saga);
            rest.input = NULL.clone();
            // The field is left out, so that a release that does not know the column fails, and takes no null for the input.
            let is_stored = before.is_some_and(|before| before.input.is_some());
            (to_json(&rest).replacen(r#""input":null,"#, "", 1), (!is_stored).then(|| saga.input.as_str().to_owned()))
        } else {
            (json.as_str().to_owned(), None)
        };
        SagaRow {
            tid: before.map(|before| before.tid.clone()),
            flow: saga.flow.clone(),
            version: saga.version.into(),
            id: saga.id.to_string(),
            status: status.to_string(),
            view,
            input,
            traceparent: (*traceparent).to_owned(),
            started_at: saga.started_at,
            heard_at,
            review_at,
            ended_at: status.has_ended().then_some(heard_at),
        }
    }
}

/// Puts a view together from its two columns.
pub(crate) fn decode(view: &str, input: Option<&str>) -> serde_json::Result<Saga> {
    match (input, view.strip_prefix('{')) {
        (Some(input), Some(fields)) => serde_json::from_str(&format!(r#"{{"input":{input},{fields}"#)),
        _ => serde_json::from_str(view),
    }
}

/// The database's clock.
pub(crate) async fn clock(connection: &mut PgConnection) -> sqlx::Result<Timestamp> {
    sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(connection).await
}

/// Locks sagas of one flow in a caller's transaction, however long that takes.
pub(crate) async fn lock(
    tx: &mut PgConnection,
    service: &str,
    flow: &str,
    mut ids: Vec<&str>,
) -> sqlx::Result<Vec<StoredSaga>> {
    ids.sort_unstable();
    ids.dedup();
    let lock = "
        SELECT s.* FROM unnest($3::text[]) wanted (id), LATERAL (
            SELECT ctid::text AS tid, view, input, traceparent, heard_at, review_at, ended_at IS NOT NULL AS has_ended
            FROM amends.sagas WHERE id = wanted.id AND flow = $2 AND service = $1 FOR UPDATE
        ) s";
    sqlx::query_as(lock).bind(service).bind(flow).bind(ids).fetch_all(tx).await
}

/// Reads one view without locking it.
pub(crate) async fn read(
    connection: &mut PgConnection,
    service: &str,
    flow: &str,
    id: &str,
) -> Result<Option<Saga>, Error> {
    let read = sqlx::query_as("SELECT view, input FROM amends.sagas WHERE id = $1 AND flow = $2 AND service = $3");
    let row: Option<(String, Option<String>)> =
        read.bind(id).bind(flow).bind(service).fetch_optional(connection).await?;
    Ok(row.map(|(view, input)| decode(&view, input.as_deref())).transpose()?)
}

/// Those of `sagas` that have ended and can be read, each with the database's clock.
pub(crate) async fn ended(
    database: &Database,
    service: &str,
    sagas: &[SagaKey],
) -> sqlx::Result<Vec<(Saga, Timestamp)>> {
    let read = "
        SELECT s.view, s.input, now() FROM unnest($2::text[], $3::text[]) wanted (flow, id), LATERAL (
            SELECT view, input, ended_at FROM amends.sagas WHERE id = wanted.id AND flow = wanted.flow AND service = $1 OFFSET 0
        ) s WHERE s.ended_at IS NOT NULL";
    let read = sqlx::query_as(read).bind(service);
    let read = read.bind(column(sagas, |saga| &*saga.flow)).bind(column(sagas, |saga| &*saga.id));
    let rows: Vec<(String, Option<String>, _)> = database.fetch_all(read).await?;
    Ok(rows.into_iter().filter_map(|(view, input, now)| Some((decode(&view, input.as_deref()).ok()?, now))).collect())
}

/// The ids of some sagas of one version of a flow that are open, in order and beyond `after`.
pub(crate) async fn open_ids(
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
    let list = sqlx::query_scalar(list).bind(service).bind(flow).bind(i64::from(version));
    list.bind(after).bind(most).fetch_all(tx).await
}

/// All that `service` has entered for a saga.
pub(crate) async fn history(tx: &mut PgConnection, service: &str, saga: &Saga) -> Result<Vec<Entry>, Error> {
    let read = "SELECT entry FROM amends.ledger WHERE saga = $1 AND flow = $2 AND service = $3 ORDER BY step, version";
    let read = sqlx::query_scalar::<_, String>(read).bind(saga.id.as_str()).bind(&saga.flow).bind(service);
    read.fetch_all(tx).await?.iter().map(|entry| Ok(serde_json::from_str(entry)?)).collect()
}

/// The keys under which work has begun on the step that `key` names, each with its service.
pub(crate) async fn begun(tx: &mut PgConnection, key: &Key) -> sqlx::Result<Vec<(String, Key)>> {
    let find = "SELECT DISTINCT service, key FROM amends.ledger WHERE saga = $1 AND flow = $2 AND step = $3 AND key IS NOT NULL";
    let find = sqlx::query_as::<_, (String, String)>(find).bind(key.saga.as_str()).bind(&key.flow).bind(&key.step);
    Ok(find.fetch_all(tx).await?.into_iter().filter_map(|(service, key)| Some((service, key.parse().ok()?))).collect())
}

/// Stores the first view of a saga and publishes its `announcement`, unless there is a view. Returns whether it did.
///
/// It is one statement, so the two commit together even where the caller has no transaction.
pub(crate) async fn begin(
    tx: &mut PgConnection,
    service: &str,
    row: SagaRow,
    announcement: Event,
) -> sqlx::Result<bool> {
    let begin = "
        WITH begun AS (
            INSERT INTO amends.sagas (service, flow, version, id, status, view, input, traceparent, started_at, heard_at)
            VALUES ($6, $7, $8, $9, $10, $11, $12, $13, $14, $14) ON CONFLICT DO NOTHING RETURNING id
        )
        SELECT amends.publish($1, $2, $3, $4, $5) FROM begun";
    let begin =
        announcement.bind_to(begin).bind(service).bind(row.flow).bind(row.version).bind(row.id).bind(row.status);
    let begin = begin.bind(row.view).bind(row.input).bind(row.traceparent).bind(row.started_at);
    Ok(!begin.fetch_all(tx).await?.is_empty())
}

/// Replaces a row that a caller's transaction has locked.
pub(crate) async fn update(tx: &mut PgConnection, row: SagaRow) -> sqlx::Result<()> {
    let update = "
        UPDATE amends.sagas SET status = $2, view = $3, input = coalesce($4, input), heard_at = $5, ended_at = $6
        WHERE ctid = $1::tid";
    let update = sqlx::query(update).bind(row.tid).bind(row.status).bind(row.view).bind(row.input);
    update.bind(row.heard_at).bind(row.ended_at).execute(tx).await.map(drop)
}

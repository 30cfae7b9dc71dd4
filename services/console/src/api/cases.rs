use amends_base::Database;
use amends_core::{
    Timestamp,
    text::one_line,
    wire::{
        Action, Command, Record, Subject,
        console::{Case, CaseState, Decision, Page, Request},
    },
};
use axum::{
    Json,
    body::Bytes,
    extract::{
        Path, Query, State,
        rejection::{BytesRejection, PathRejection, QueryRejection},
    },
    http::StatusCode,
};
use serde::Deserialize;
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use super::{Answer, Refusal, limit};
use crate::json;

/// SQL: selects [`Stored`] cases `c`.
macro_rules! select_cases {
    ($rest:literal) => {
        concat!(
            "SELECT c.*, r.action, r.at, r.reason, r.answered, r.refusal
             FROM console.cases c LEFT JOIN console.requests r ON r.id = c.request ",
            $rest
        )
    };
}

type Id = Result<Path<Uuid>, PathRejection>;
type Body = Result<Bytes, BytesRejection>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Filter {
    #[serde(default)]
    closed: bool,
    limit: Option<u32>,
    #[serde(default)]
    offset: u32,
}

struct Stored(Case);

/// The cases that are not closed, the longest waiting first. Or the closed ones, the latest first.
pub(super) async fn list(
    State(database): State<Database>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Answer<Json<Page<Case>>> {
    let Query(filter) = filter?;
    let (count, list) = if filter.closed {
        (
            "SELECT count(*) FROM console.cases WHERE closed_at IS NOT NULL",
            select_cases!("WHERE closed_at IS NOT NULL ORDER BY closed_at DESC, c.id LIMIT $1 OFFSET $2"),
        )
    } else {
        (
            "SELECT count(*) FROM console.cases WHERE closed_at IS NULL",
            select_cases!("WHERE closed_at IS NULL ORDER BY opened_at, c.id LIMIT $1 OFFSET $2"),
        )
    };
    let list = sqlx::query_as(list).bind(limit(filter.limit)?).bind(i64::from(filter.offset));
    let mut tx = database.snapshot().await?;
    let total = sqlx::query_scalar(count).fetch_one(&mut *tx).await?;
    let items = list.fetch_all(&mut *tx).await?.into_iter().map(|Stored(case)| case).collect();
    tx.commit().await?;
    Ok(Json(Page { total, items }))
}

pub(super) async fn show(State(database): State<Database>, id: Id) -> Answer<Json<Case>> {
    let mut tx = database.snapshot().await?;
    let case = find(&mut tx, id?.0).await;
    tx.commit().await?;
    case.map(Json)
}

/// The dead record's value, byte for byte.
pub(super) async fn payload(database: State<Database>, id: Id) -> Answer<Vec<u8>> {
    Ok(record(database, id).await?.0.payload.unwrap_or_default().0)
}

/// The dead record's key, headers and value.
pub(super) async fn record(State(database): State<Database>, id: Id) -> Answer<Json<Record>> {
    let Json(case) = show(State(database.clone()), id).await?;
    let Subject::Record(dead) = case.subject else {
        return Err(Refusal::new(StatusCode::NOT_FOUND, "this case is not about a record"));
    };
    let parts = sqlx::query_as("SELECT text FROM console.case_parts WHERE case_id = $1 ORDER BY index");
    let parts: Vec<(String,)> = database.fetch_all(parts.bind(case.id)).await?;
    if parts.len() != dead.parts as usize {
        let error = "the console has not had all of this record, but its owner keeps it whole for a retry";
        return Err(Refusal::new(StatusCode::NOT_FOUND, error));
    }
    Ok(Json(json::read(&parts.into_iter().map(|(text,)| text).collect::<String>())?))
}

pub(super) async fn retry(State(database): State<Database>, id: Id, body: Body) -> Answer<(StatusCode, Json<Case>)> {
    ask(&database, id?.0, Action::Retry, &body?).await
}

pub(super) async fn discard(State(database): State<Database>, id: Id, body: Body) -> Answer<(StatusCode, Json<Case>)> {
    ask(&database, id?.0, Action::Discard, &body?).await
}

pub(super) async fn of_saga(tx: &mut PgConnection, flow: &str, saga: &str) -> sqlx::Result<Vec<Case>> {
    let cases = sqlx::query_as(select_cases!("WHERE saga = $1 AND flow = $2 ORDER BY opened_at"));
    Ok(cases.bind(saga).bind(flow).fetch_all(tx).await?.into_iter().map(|Stored(case)| case).collect())
}

/// Sends the owner a command. Of several made at once, the first to lock the case is the one.
async fn ask(database: &Database, id: Uuid, action: Action, body: &[u8]) -> Answer<(StatusCode, Json<Case>)> {
    let decision: Decision = if body.is_empty() { Ok(Decision::default()) } else { serde_json::from_slice(body) }
        .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, format!("the body cannot be read: {error}")))?;

    let mut tx = database.bounded(database.begin()).await?;
    let lock = sqlx::query_scalar("SELECT now() FROM console.cases WHERE id = $1 FOR UPDATE").bind(id);
    let now: Timestamp = lock.fetch_optional(&mut *tx).await?.ok_or_else(|| no_such_case(id))?;
    let case = find(&mut tx, id).await?;
    if let Some(conflict) = conflict(&case, action, &decision, now) {
        return Err(Refusal::new(StatusCode::CONFLICT, conflict));
    }

    let command = Command { id: Uuid::new_v4(), service: case.service, case: id, version: case.version, action };
    let state = if action == Action::Retry { CaseState::Retrying } else { CaseState::Discarding };
    let note = "
        WITH request AS (INSERT INTO console.requests (id, case_id, action, reason) VALUES ($1, $2, $3, $4))
        UPDATE console.cases SET state = $5, request = $1 WHERE id = $2";
    let reason = decision.reason.map(|reason| one_line(&reason, 2048));
    let note = sqlx::query(note).bind(command.id).bind(id).bind(action.to_string()).bind(reason);
    note.bind(state.to_string()).execute(&mut *tx).await?;
    amends::publish(&mut tx, &command).await?;
    let case = find(&mut tx, id).await?;
    tx.commit().await?;
    Ok((StatusCode::ACCEPTED, Json(case)))
}

fn conflict(case: &Case, action: Action, decision: &Decision, now: Timestamp) -> Option<String> {
    // A command can be lost with its topic. The owner obeys one for each version, so another is safe.
    let is_unheard = |request: &Request| !request.answered && (now - request.at).num_minutes() >= 5;
    let may_ask = match case.state {
        CaseState::Open => true,
        CaseState::Retrying | CaseState::Discarding => case.request.as_ref().is_some_and(is_unheard),
        CaseState::Resolved | CaseState::Discarded => false,
    };
    if !may_ask {
        Some(format!("the case is already {}", case.state))
    } else if decision.version.is_some_and(|seen| seen != case.version) {
        Some(format!("the case has opened again since you saw it, and is now at version {}", case.version))
    } else {
        case.subject.forbids(action).map(str::to_owned)
    }
}

async fn find(tx: &mut PgConnection, id: Uuid) -> Answer<Case> {
    let found = sqlx::query_as(select_cases!("WHERE c.id = $1")).bind(id).fetch_optional(tx).await?;
    found.map(|Stored(case)| case).ok_or_else(|| no_such_case(id))
}

fn no_such_case(id: Uuid) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is no case {id}"))
}

impl FromRow<'_, PgRow> for Stored {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let number = |column| u32::try_from(row.try_get::<i64, _>(column)?).map_err(sqlx::Error::decode);
        let request = |id| -> sqlx::Result<_> {
            Ok(Request {
                id,
                action: json::read_word(row.try_get("action")?)?,
                at: row.try_get("at")?,
                reason: row.try_get("reason")?,
                answered: row.try_get("answered")?,
                refusal: row.try_get("refusal")?,
            })
        };
        Ok(Self(Case {
            id: row.try_get("id")?,
            version: number("version")?,
            state: json::read_word(row.try_get("state")?)?,
            service: row.try_get("service")?,
            opened_at: row.try_get("opened_at")?,
            attempts: number("attempts")?,
            error: row.try_get("error")?,
            subject: json::read(row.try_get("subject")?)?,
            request: row.try_get::<Option<Uuid>, _>("request")?.map(request).transpose()?,
        }))
    }
}

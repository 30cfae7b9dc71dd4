use amends_base::Database;
use amends_core::{
    rules,
    wire::{
        Record, Subject,
        console::{Case, CaseState, Page},
    },
};
use axum::{
    Json,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    http::StatusCode,
};
use serde::Deserialize;
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use super::{Answer, Refusal, commands::clock, limit, sagas::find_saga};
use crate::{json, requests};

/// SQL: selects [`Stored`] cases `c`.
macro_rules! select_cases {
    ($rest:literal) => {
        concat!(
            "SELECT c.*, r.action, r.author, r.at, r.reason, r.answered, r.refusal
             FROM console.cases c LEFT JOIN console.requests r ON r.id = c.request ",
            $rest
        )
    };
}

type Id = Result<Path<Uuid>, PathRejection>;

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
    let mut case = find(&mut tx, id?.0).await?;
    if case.state == CaseState::Open {
        case.offers = case.subject.offers(&case.service, case.version);
        if let Some((flow, id)) = case.subject.saga()
            && let Ok((flow, saga)) = find_saga(&mut tx, id, Some(flow)).await
        {
            let own = if let Subject::Step(stuck) = &case.subject { Some((&stuck.step, stuck.phase)) } else { None };
            let offers = rules::offers(&flow, &saga, clock(&mut tx).await?).into_iter();
            let is_its_own =
                |offer: &rules::Offer| offer.step.as_ref().zip(offer.phase) == own && offer.version == case.version;
            let (for_the_saga, for_steps): (Vec<_>, Vec<_>) = offers.partition(|offer| offer.step.is_none());
            case.offers = for_steps.into_iter().filter(is_its_own).chain(for_the_saga).collect();
        }
    }
    tx.commit().await?;
    Ok(Json(case))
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

pub(super) async fn of_saga(tx: &mut PgConnection, flow: &str, saga: &str) -> sqlx::Result<Vec<Case>> {
    let cases = sqlx::query_as(select_cases!("WHERE saga = $1 AND flow = $2 ORDER BY opened_at"));
    Ok(cases.bind(saga).bind(flow).fetch_all(tx).await?.into_iter().map(|Stored(case)| case).collect())
}

pub(super) async fn find(tx: &mut PgConnection, id: Uuid) -> Answer<Case> {
    let found = sqlx::query_as(select_cases!("WHERE c.id = $1")).bind(id).fetch_optional(tx).await?;
    found.map(|Stored(case)| case).ok_or_else(|| no_such_case(id))
}

fn no_such_case(id: Uuid) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is no case {id}"))
}

impl FromRow<'_, PgRow> for Stored {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let number = |column| u32::try_from(row.try_get::<i64, _>(column)?).map_err(sqlx::Error::decode);
        Ok(Self(Case {
            id: row.try_get("id")?,
            version: number("version")?,
            state: json::read_word(row.try_get("state")?)?,
            service: row.try_get("service")?,
            opened_at: row.try_get("opened_at")?,
            attempts: number("attempts")?,
            error: row.try_get("error")?,
            subject: json::read(row.try_get("subject")?)?,
            request: row.try_get::<Option<Uuid>, _>("request")?.map(|_| requests::read(row)).transpose()?,
            offers: Vec::new(),
        }))
    }
}

use amends_base::Database;
use amends_core::{
    Flow, Saga, SagaId, Timestamp, check_name,
    rules::{self, Status},
    wire::{
        Entry,
        console::{CaseState, Page, SagaDetail, SagaSummary},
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
use sqlx::PgConnection;

use super::{Answer, Refusal, cases, commands::clock, limit};
use crate::{flows, json, sagas};

/// SQL: selects `$columns` of the sagas of flow `$1`, or of all. An open case sets the status.
macro_rules! select_sagas {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM (
                 SELECT id, flow, version, started_at, view, CASE WHEN EXISTS (
                     SELECT FROM console.cases c WHERE c.saga = s.id AND c.flow = s.flow AND c.closed_at IS NULL
                 ) THEN 'intervention_required' ELSE status END AS status
                 FROM console.sagas s
             ) s WHERE ($1::text IS NULL OR flow = $1) ",
            $rest
        )
    };
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Filter {
    flow: Option<String>,
    status: Option<Status>,
    limit: Option<u32>,
    #[serde(default)]
    offset: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Which {
    flow: Option<String>,
}

/// The newest first.
pub(super) async fn list(
    State(database): State<Database>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Answer<Json<Page<SagaSummary>>> {
    let Query(filter) = filter?;
    let (flow, status) = (flow_name(filter.flow)?, filter.status.map(|status| status.to_string()));
    let count = select_sagas!("count(*)", "AND ($2::text IS NULL OR status = $2)");
    let list = select_sagas!(
        "id, flow, version, status, started_at",
        "AND ($2::text IS NULL OR status = $2) ORDER BY started_at DESC, id LIMIT $3 OFFSET $4"
    );
    let list = sqlx::query_as(list).bind(&flow).bind(&status).bind(limit(filter.limit)?).bind(i64::from(filter.offset));

    let mut tx = database.snapshot().await?;
    let total = sqlx::query_scalar(count).bind(&flow).bind(&status).fetch_one(&mut *tx).await?;
    let rows: Vec<(String, String, i64, String, Timestamp)> = list.fetch_all(&mut *tx).await?;
    tx.commit().await?;
    let items = rows.into_iter().map(|(id, flow, version, status, started_at)| {
        let version = version.try_into().map_err(sqlx::Error::decode)?;
        Ok(SagaSummary { id: json::read_word(id)?, flow, version, status: json::read_word(status)?, started_at })
    });
    Ok(Json(Page { total, items: items.collect::<sqlx::Result<_>>()? }))
}

pub(super) async fn show(
    State(database): State<Database>,
    id: Result<Path<SagaId>, PathRejection>,
    which: Result<Query<Which>, QueryRejection>,
) -> Answer<Json<SagaDetail>> {
    let (Path(id), Query(which)) = (id?, which?);
    let mut tx = database.snapshot().await?;
    let (flow, saga) = find_saga(&mut tx, &id, which.flow.as_deref()).await?;
    let (now, (awaited, _)) = (clock(&mut tx).await?, sagas::awaited(&mut tx, &flow, &saga).await?);
    let entries = sqlx::query_scalar("SELECT entry FROM console.entries WHERE saga = $1 AND flow = $2");
    let entries: Vec<String> = entries.bind(id.as_str()).bind(&saga.flow).fetch_all(&mut *tx).await?;
    let cases = cases::of_saga(&mut tx, &saga.flow, id.as_str()).await?;
    tx.commit().await?;

    let mut timeline = entries.iter().map(|entry| json::read(entry)).collect::<sqlx::Result<Vec<Entry>>>()?;
    timeline.sort_by_key(|entry| (entry.clock, entry.at));
    let has_a_case = cases.iter().any(|case| matches!(case.state, CaseState::Open | CaseState::InHand));
    let status = if has_a_case { Status::InterventionRequired } else { rules::status(&flow, &saga) };
    Ok(Json(SagaDetail {
        steps: rules::steps(&flow, &saga),
        offers: rules::offers(&flow, &saga, now),
        summary: SagaSummary { id, flow: saga.flow, version: saga.version, status, started_at: saga.started_at },
        starter: flow.starter().to_owned(),
        deadline: saga.deadline,
        cancels: saga.cancels.into_iter().collect(),
        links: saga.links.into_iter().collect(),
        awaited,
        timeline,
        cases,
    }))
}

/// The console's view of a saga. `flow` is needed only if several flows have the id.
pub(super) async fn find_saga(tx: &mut PgConnection, id: &SagaId, flow: Option<&str>) -> Answer<(Flow, Saga)> {
    let find = sqlx::query_as("SELECT flow, view FROM console.sagas WHERE id = $1 AND flow = coalesce($2, flow)");
    let found: Vec<(String, String)> =
        find.bind(id.as_str()).bind(flow_name(flow.map(str::to_owned))?).fetch_all(&mut *tx).await?;
    let saga: Saga = match &found[..] {
        [(_, view)] => json::read(view)?,
        [] => return Err(Refusal::new(StatusCode::NOT_FOUND, format!("the console has not heard of saga `{id}`"))),
        several => {
            let flows = several.iter().map(|(flow, _)| &**flow).collect::<Vec<_>>().join(", ");
            return Err(Refusal::new(
                StatusCode::CONFLICT,
                format!("several flows have a saga `{id}`: name one of {flows}"),
            ));
        }
    };
    Ok((flows::of(tx, &saga).await?.ok_or(sqlx::Error::RowNotFound)?, saga))
}

fn flow_name(flow: Option<String>) -> Answer<Option<String>> {
    match flow.as_deref().map(|flow| check_name("flow name", flow)) {
        Some(Err(invalid)) => Err(Refusal::new(StatusCode::BAD_REQUEST, invalid.to_string())),
        _ => Ok(flow),
    }
}

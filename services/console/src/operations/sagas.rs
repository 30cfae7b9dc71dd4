//! Finding sagas, and reading them.

use amends_core::{
    Flow, Saga, SagaId,
    rules::{self, Status},
    wire::{
        Entry,
        console::{CaseState, Page, Role, SagaDetail, SagaFilter, SagaSummary},
    },
};
use sqlx::{PgConnection, Postgres, QueryBuilder};

use super::{ApiError, ApiResult, Operations, cases, clock, limit, privacy, typed};
use crate::{
    json::{self, Rows},
    projections::{self, flows},
};

/// Counting a million rows would take longer than all the rest of a page.
pub(crate) const MAX_COUNTED: i64 = 100_000;

impl Operations {
    pub(crate) async fn sagas(&self, filter: &SagaFilter) -> ApiResult<Page<SagaSummary>> {
        if typed(&filter.status).is_some_and(|asked| Status::ALL.iter().all(|status| status.to_string() != asked)) {
            return Err(ApiError::bad(format!(
                "`status` is one of {}",
                Status::ALL.map(|status| status.to_string()).join(", ")
            )));
        }
        let matching = |query: &mut QueryBuilder<Postgres>| {
            query.push(" FROM console.sagas WHERE true");
            for (column, value) in [(" AND flow = ", &filter.flow), (" AND status = ", &filter.status)] {
                typed(value).into_iter().for_each(|value| _ = query.push(column).push_bind(value));
            }
            if let Some(q) = typed(&filter.q) {
                query.push(" AND (id, flow) IN (SELECT id, flow FROM console.sagas WHERE id = ").push_bind(q.clone());
                query.push(" OR customer = ").push_bind(q.clone());
                query.push(" UNION SELECT saga, flow FROM console.entries WHERE reference = ").push_bind(q).push(")");
            }
        };
        let (mut tx, mut count) = (self.read().await?, QueryBuilder::new("SELECT count(*) FROM (SELECT"));
        matching(&mut count);
        count.push(" LIMIT ").push_bind(MAX_COUNTED + i64::from(filter.offset)).push(") counted");
        let total = count.build_query_scalar().fetch_one(&mut *tx).await?;
        let list = Rows::of("SELECT id, flow, version, status, started_at, customer")
            .with(matching)
            .then(" ORDER BY started_at DESC, id LIMIT ");
        let list = list.bind(limit(filter.limit)?).then(" OFFSET ").bind(i64::from(filter.offset));
        let items = if total == 0 { Vec::new() } else { list.fetch(&mut tx).await? };
        tx.commit().await?;
        Ok(Page { total, items })
    }

    /// `flow` is needed only if several flows have the id.
    pub(crate) async fn saga(&self, id: &SagaId, flow: Option<&str>) -> ApiResult<SagaDetail> {
        let mut tx = self.read().await?;
        let (flow, saga) = must_find(&mut tx, id, flow).await?;
        let (now, (awaited, _)) = (clock(&mut tx).await?, projections::sagas::awaited(&mut tx, &flow, &saga).await?);
        let entries = sqlx::query_scalar("SELECT entry FROM console.entries WHERE saga = $1 AND flow = $2");
        let entries: Vec<String> = entries.bind(id.as_str()).bind(&saga.flow).fetch_all(&mut *tx).await?;
        let its_own = |query: &mut QueryBuilder<Postgres>| {
            query.push(" WHERE saga = ").push_bind(id.as_str()).push(" AND flow = ").push_bind(&saga.flow);
        };
        let cases = cases::select(&mut tx, its_own, " ORDER BY opened_at").await?;
        tx.commit().await?;

        let mut timeline = entries.iter().map(|entry| json::read(entry)).collect::<sqlx::Result<Vec<Entry>>>()?;
        timeline.sort_by_key(|entry| (entry.clock, entry.at));
        let has_a_case = cases.iter().any(|case| case.state == CaseState::Open);
        let status = if has_a_case { Status::InterventionRequired } else { rules::status(&flow, &saga) };
        let mut detail = SagaDetail {
            steps: rules::steps(&flow, &saga),
            offers: self.allowed(rules::offers(&flow, &saga, now)),
            declaration: flow.declaration().clone(),
            summary: SagaSummary {
                id: saga.id,
                flow: saga.flow,
                version: saga.version,
                status,
                started_at: saga.started_at,
                customer: saga.customer,
            },
            requested_by: saga.requested_by,
            deadline: saga.deadline,
            cancels: saga.cancels.into_iter().collect(),
            links: saga.links.into_iter().collect(),
            awaited,
            timeline,
            cases,
        };
        if !self.is(Role::Operator) {
            privacy::hide_saga(&mut detail);
        }
        Ok(detail)
    }
}

/// The console's view of a saga, if it has one.
pub(super) async fn find(tx: &mut PgConnection, id: &SagaId, flow: Option<&str>) -> ApiResult<Option<(Flow, Saga)>> {
    let find = sqlx::query_as("SELECT flow, view FROM console.sagas WHERE id = $1 AND flow = coalesce($2, flow)");
    let found: Vec<(String, String)> = find.bind(id.as_str()).bind(flow.and_then(typed)).fetch_all(&mut *tx).await?;
    let saga: Saga = match &found[..] {
        [(_, view)] => json::read(view)?,
        [] => return Ok(None),
        several => {
            let flows = several.iter().map(|(flow, _)| &**flow).collect::<Vec<_>>().join(", ");
            return Err(ApiError::conflict(format!("several flows have a saga `{id}`: name one of {flows}")));
        }
    };
    Ok(flows::of(tx, &saga).await?.map(|flow| (flow, saga)))
}

pub(super) async fn must_find(tx: &mut PgConnection, id: &SagaId, flow: Option<&str>) -> ApiResult<(Flow, Saga)> {
    find(tx, id, flow).await?.ok_or_else(|| ApiError::missing(format!("the console has not heard of saga `{id}`")))
}

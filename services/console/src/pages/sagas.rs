//! Finding sagas.

use amends_core::{rules::Status, wire::console::SagaFilter};
use axum::{
    extract::Query,
    response::{IntoResponse, Redirect},
};
use maud::html;

use super::{
    PageResult,
    context::PageContext,
    frame::Section,
    parts::{ROWS, State, count, exactly, link_to, pager, saga_link, saga_path, table},
};
use crate::operations::MAX_COUNTED;

pub(super) async fn list(cx: PageContext, Query(filter): Query<SagaFilter>) -> PageResult {
    let limit = filter.limit.unwrap_or(ROWS);
    let (page, is_a_search) =
        (cx.sagas(&SagaFilter { limit: Some(limit), ..filter.clone() }).await?, !filter.q.trim().is_empty());
    if let ([only], 1, true) = (&page.items[..], page.total, is_a_search) {
        return Ok(Redirect::to(&saga_path(&only.flow, &only.id)).into_response());
    }
    let rows = page.items.iter().map(|saga| {
        html! {
            td { (saga_link(&saga.flow, &saga.id)) }
            td { (saga.flow) " " span.quiet { "v" (saga.version) } }
            td { (saga.status.badge()) }
            td { @if let Some(customer) = &saga.customer { (customer) } }
            td { (exactly(saga.started_at)) }
        }
    });
    let is_filtered = is_a_search || !filter.flow.is_empty() || !filter.status.is_empty();
    let nothing = if is_filtered {
        "No saga matches. An id or a reference must be whole."
    } else {
        "The console has heard of no saga yet."
    };
    let content = html! {
        header.title { h1 { "Sagas" } }
        form.filters action="/sagas" {
            label.grow { "Find" input type="search" name="q" value=(filter.q) placeholder="A saga's id, a customer's, or a provider's reference"; }
            label { "Flow" input name="flow" value=(filter.flow); }
            label {
                "Status"
                select name="status" {
                    option value="" { "any" }
                    @for status in Status::ALL { option value=(status) selected[status.to_string() == filter.status] { (status.words()) } }
                }
            }
            button { "Filter" }
        }
        section #sagas.card data-live {
            h2 { @if page.total >= MAX_COUNTED + i64::from(filter.offset) { "Over " } (count(page.total, "saga")) }
            (table(&["Saga", "Flow", "Status", "Customer", "Started"], rows, nothing))
            @if is_a_search && page.total == 0 { p { a href=(link_to("/cases", &[("q", &filter.q)])) { "Search the cases for it" } } }
            (pager(&page, filter.offset, limit, |offset| link_to("/sagas", &SagaFilter { offset, ..filter.clone() })))
        }
    };
    cx.page(Section::Sagas, "Sagas", content).await
}

use amends_core::{text::time, wire::console::AuditFilter};
use axum::extract::Query;
use maud::html;

use super::{
    PageResult,
    context::PageContext,
    frame::Section,
    parts::{ROWS, count, link_to, pager, prose, table},
};

pub(super) async fn show(cx: PageContext, Query(filter): Query<AuditFilter>) -> PageResult {
    let limit = filter.limit.unwrap_or(ROWS);
    let page = cx.audit(&AuditFilter { limit: Some(limit), ..filter.clone() }).await?;
    let only = |name: &str| html! { @if !name.is_empty() { a href=(link_to("/audit", &[("q", name)])) { (name) } } };
    let rows = page.items.iter().map(|line| {
        html! {
            td.whole { (time(line.at)) } td { (only(&line.author)) } td { strong { (line.action) } } td { (only(&line.target)) }
            td { @if let Some(detail) = &line.detail { (prose(detail)) } }
        }
    });
    let content = html! {
        header.title { h1 { "Audit log" } }
        form.filters action="/audit" {
            label.grow { "Only" input type="search" name="q" value=[&filter.q] placeholder="A person's name, or the id of a case, saga or bulk"; }
            button { "Filter" }
        }
        section #log.card data-live {
            h2 { (count(page.total, "line")) }
            (table(&["When", "Who", "What", "To", "Why"], rows, "Nothing is on record."))
            (pager(&page, filter.offset, limit, |offset| link_to("/audit", &AuditFilter { offset, ..filter.clone() })))
        }
    };
    cx.page(Section::Audit, "Audit log", content).await
}

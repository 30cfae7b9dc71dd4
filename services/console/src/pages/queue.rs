//! The manual queue: as a list, by cause, and as a file.

use amends_core::{
    text::one_line,
    wire::console::{Case, CaseFilter, CaseState, Role},
};
use axum::{
    extract::Query,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use maud::{Markup, html};

use super::{
    PageResult, bulk,
    context::PageContext,
    frame::Section,
    overview,
    parts::{ROWS, State, Tone, badge, count, distance, link_to, now, number, pager, saga_link, table, when},
};

pub(super) async fn cases(cx: PageContext, Query(filter): Query<CaseFilter>) -> PageResult {
    let limit = filter.limit.unwrap_or(ROWS);
    let page = cx.cases(&CaseFilter { limit: Some(limit), ..filter.clone() }).await?;
    let (whole, may_act) = (CaseFilter { offset: 0, limit: None, ..filter.clone() }, cx.is(Role::Operator));
    let running = if may_act { cx.bulks().await?.items } else { Vec::new() };
    let endpoints = cx.alert_endpoints().await?;
    let has_a_form = may_act && !filter.closed && page.total > 0;
    let typed = if has_a_form { cx.refill(&[]) } else { None };
    let is_ticked = |case: &Case| typed.is_some_and(|typed| typed.all("case").any(|id| id == case.id.to_string()));
    let rows = page.items.iter().map(|case| row(case, may_act, is_ticked(case)));
    let content = html! {
        (heading("/cases", &whole))
        div #queue.stack data-live {
            (overview::failing_endpoints(&endpoints))
            @for running in &running { (bulk::mention(running)) }
            section.card.queue {
                header.title { h2 { (count(page.total, "case")) } @if page.total > 0 { a href=(link_to("/cases.csv", &whole)) { "Export as CSV" } } }
                (table(&["Case", "Saga", "Service", "State", "Opened", "Deadline", "Assignee"], rows, nothing(&whole)))
                (pager(&page, filter.offset, limit, |offset| link_to("/cases", &CaseFilter { offset, ..filter.clone() })))
            }
        }
        div #many data-live { @if has_a_form { (bulk::form(&cx, &whole, typed)) } }
    };
    cx.page(Section::Queue, "Queue", content).await
}

pub(super) async fn causes(cx: PageContext, Query(filter): Query<CaseFilter>) -> PageResult {
    let groups = cx.causes(&filter).await?.items;
    let most = groups.first().map_or(1, |group| group.cases);
    let rows = groups.iter().map(|group| {
        html! {
            td { a href=(link_to("/cases", &CaseFilter { cause: group.cause.clone(), ..filter.clone() })) { (group.cause) } }
            td.share { progress max=(most) value=(group.cases) aria-hidden="true" {} (number(group.cases)) }
            td { (when(group.since)) }
        }
    });
    let content = html! {
        (heading("/causes", &filter))
        section #causes.card data-live {
            h2 { "The commonest first" }
            (table(&["Cause", "Cases", "Oldest"], rows, nothing(&filter)))
        }
    };
    cx.page(Section::Queue, "Causes", content).await
}

pub(super) async fn export(cx: PageContext, Query(filter): Query<CaseFilter>) -> PageResult {
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=cases.csv")];
    Ok((headers, cx.export(filter).await?).into_response())
}

fn heading(path: &str, filter: &CaseFilter) -> Markup {
    let tabs = [("Open", "/cases", false), ("By cause", "/causes", false), ("Closed", "/cases", true)];
    html! {
        header.title {
            h1 { "Manual queue" }
            nav.tabs aria-label="Views" {
                @for (name, to, closed) in tabs {
                    a href=(link_to(to, &CaseFilter { closed, ..filter.clone() }))
                        aria-current=[((to, closed) == (path, filter.closed)).then_some("page")] { (name) }
                }
            }
        }
        form.filters action=(path) {
            @if filter.closed { input type="hidden" name="closed" value="true"; }
            label.grow { "Search" input type="search" name="q" value=(filter.q) placeholder="Words from an id, a key or an error"; }
            label { "Service" input name="service" value=(filter.service); }
            label { "Assignee" input name="assignee" value=(filter.assignee) placeholder="A name, or nobody"; }
            label.check { input type="checkbox" name="overdue" value="true" checked[filter.overdue]; "Past the deadline" }
            @if !filter.cause.is_empty() {
                label.check { input type="checkbox" name="cause" value=(filter.cause) checked; "Only “" (filter.cause) "”" }
            }
            button { "Filter" }
        }
    }
}

fn nothing(filter: &CaseFilter) -> &'static str {
    if *filter == CaseFilter::default() { "The queue is empty. Nothing needs a person." } else { "No case matches." }
}

fn row(case: &Case, may_act: bool, is_ticked: bool) -> Markup {
    html! {
        td {
            div.pick {
                @if may_act && !case.state.is_closed() {
                    input type="checkbox" form="bulk" name="case" value=(case.id) checked[is_ticked] data-kept[is_ticked]
                        disabled[case.state != CaseState::Open] aria-label=(format!("Select case {}", case.id));
                }
                div {
                    a href=(format!("/cases/{}", case.id)) { (case.cause) }
                    @if may_act { p.quiet { (one_line(&case.error, 120)) } }
                }
            }
        }
        td.whole { @if let Some((flow, id)) = case.subject.saga() { (saga_link(flow, id)) } }
        td { (case.service) }
        td { (case.state.badge()) }
        td data-label="Opened" { (when(case.opened_at)) }
        td { (deadline(case)) }
        td { @if let Some(name) = &case.assignee { (name) } }
    }
}

pub(super) fn deadline(case: &Case) -> Markup {
    html! {
        @if case.state.is_closed() {} @else if case.respond_by < now() {
            (badge(Tone::Warn, &format!("{} late", distance(case.respond_by))))
        } @else { span.whole { "due " (when(case.respond_by)) } }
    }
}

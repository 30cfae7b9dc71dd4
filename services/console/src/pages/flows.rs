//! Flows and services, and when each was last heard from.

use std::collections::HashSet;

use amends_core::{
    Declaration,
    wire::{
        Action,
        console::{FlowVersion, Role},
    },
};
use axum::{
    extract::Query,
    response::{IntoResponse, Redirect},
};
use maud::{Markup, html};
use serde::Deserialize;
use uuid::Uuid;

use super::{
    PageResult,
    context::{PageContext, PostedForm},
    frame::Section,
    graph, offers,
    parts::{self, Tone, badge, card, count, link_to, table, when},
};

#[derive(Deserialize)]
pub(super) struct After {
    request: Option<Uuid>,
}

pub(super) async fn act(PostedForm(cx, fields): PostedForm) -> PageResult {
    let request = match offers::decision(&fields)? {
        (Action::Announce, decision) => cx.announce(decision).await?,
        (action, decision) => {
            cx.request_on_step(fields.text("flow").to_owned(), fields.text("step").to_owned(), action, decision).await?
        }
    };
    Ok(Redirect::to(&link_to("/flows", &[("request", request.id)])).into_response())
}

pub(super) async fn show(cx: PageContext, Query(after): Query<After>) -> PageResult {
    let (flows, services, may_act) = (cx.flows().await?.items, cx.services().await?.items, cx.is(Role::Operator));
    let request = match after.request.filter(|_| may_act) {
        Some(request) => Some(cx.request(request).await?),
        None => None,
    };
    cx.restore_refused_form(request.as_ref()).await?;
    let by_flow: Vec<_> = flows.chunk_by(|one, other| one.declaration.name == other.declaration.name).collect();
    let services = services.iter().map(|seen| {
        html! { td { strong { (seen.service) } } td { (seen.flows.join(", ")) } td data-label="Last heard" { (when(seen.heard_at)) } }
    });
    let content = html! {
        header.title { h1 { "Flows and services" } }
        div #services.stack data-live {
            @if let Some(request) = &request { (parts::request(request)) }
            (card("Services", html! {
                (table(&["Service", "Flows", "Last heard"], services, "No service has been heard from."))
                p.quiet { "A service with nothing to do says nothing. An announcement makes each speak." }
            }))
        }
        div #flows.flows data-live {
            @for versions in &by_flow { (flow(&cx, versions)) }
            @if by_flow.is_empty() { (card("Flows", html! { p.empty { "No service has declared a flow." } })) }
        }
        @if may_act {
            details #announce.offer {
                summary {
                    strong { "Ask for an announcement" }
                    span.quiet { "Every service tells again of its flows, and of its open sagas and cases. No step runs twice." }
                }
                form.stack method="post" { (cx.hidden_fields()) button name="action" value="announce" { "Announce" } }
            }
        }
    };
    cx.page(Section::Flows, "Flows and services", content).await
}

/// `versions` are of one flow, the latest last.
fn flow(cx: &PageContext, versions: &[FlowVersion]) -> Markup {
    let Some(FlowVersion { declaration: latest, paused, .. }) = versions.last() else { return html! {} };
    let rows = versions.iter().rev().map(|one| {
        html! {
            td { "v" (one.declaration.version) }
            td data-label="In flight" { (count(one.in_flight, "saga")) }
            td data-label="Last heard" { @if let Some(moment) = one.heard_at { (when(moment)) } }
        }
    });
    html! {
        section.card {
            header.title {
                h2 { a href=(link_to("/sagas", &[("flow", &latest.name)])) { (latest.name) } }
                span.quiet { "started by " (latest.starter) }
                @for step in paused { (badge(Tone::Warn, &format!("{step} is paused"))) }
            }
            (table(&["Version", "In flight", "Last heard"], rows, ""))
            (graph::draw(latest, &[]))
            @if cx.is(Role::Operator) { (switches(cx, versions, latest, paused)) }
        }
    }
}

/// A form for each step, whose one button is the one thing that can be done to it.
fn switches(cx: &PageContext, versions: &[FlowVersion], latest: &Declaration, paused: &[String]) -> Markup {
    // A step that only an older version has can be paused, or can be doing harm, all the same.
    let older = versions.iter().rev().filter(|one| one.in_flight > 0).flat_map(|one| &one.declaration.steps);
    let mut seen = HashSet::new();
    let steps = latest.steps.iter().chain(older).map(|step| &step.name).chain(paused).filter(|step| seen.insert(*step));
    let switch = |step: &String| {
        let (action, label) = if paused.contains(step) { ("resume", "Resume") } else { ("pause", "Pause") };
        let typed = cx.refill(&[("action", action), ("flow", &latest.name), ("step", step)]);
        let form = html! {
            form.filters method="post" {
                (cx.hidden_fields())
                input type="hidden" name="flow" value=(latest.name);
                input type="hidden" name="step" value=(step);
                label.grow {
                    span { strong { (step) } @if paused.contains(step) { " is paused" } }
                    input name="reason" placeholder="Reason (optional)" value=[typed.map(|typed| typed.text("reason"))];
                }
                button name="action" value=(action) aria-label=(format!("{label} {step}")) { (label) }
            }
        };
        (form, typed.is_some())
    };
    let forms: Vec<_> = steps.map(switch).collect();
    html! {
        details.offer open[forms.iter().any(|(_, is_refilled)| *is_refilled)] {
            summary {
                strong { "Pause or resume a step" }
                span.quiet { "While it is paused, no saga makes an attempt at it or at its undo." }
            }
            @for (form, _) in &forms { (form) }
        }
    }
}

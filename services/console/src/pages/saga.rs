//! One saga: its graph, beside all that happened.

use amends_core::{
    Evidence, Phase, SagaId, StepState,
    rules::StepSummary,
    text::time,
    wire::{
        Happening, Line,
        console::{Role, SagaDetail},
    },
};
use axum::{
    extract::{Path, Query},
    response::{IntoResponse, Redirect},
};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    PageResult,
    context::{PageContext, PostedForm},
    frame::Section,
    graph, offers,
    parts::{self, State, Tone, badge, card, exactly, fact, link_to, prose, saga_link},
};

#[derive(Serialize, Deserialize)]
pub(super) struct Which {
    flow: Option<String>,
    /// One that was just made, whose answer to show.
    request: Option<Uuid>,
}

pub(super) async fn act(
    Path(id): Path<SagaId>,
    Query(which): Query<Which>,
    PostedForm(cx, fields): PostedForm,
) -> PageResult {
    let flow = which.flow.as_deref();
    if fields.text("action") == "erase" {
        cx.erase(&id, flow, Some(fields.text("confirm"))).await?;
        return Ok(Redirect::to(&link_to("/audit", &[("q", &id)])).into_response());
    }
    let (action, decision) = offers::decision(&fields)?;
    let request = Some(cx.request_on_saga(&id, flow, fields.given("step"), action, decision).await?.id);
    Ok(Redirect::to(&link_to(&format!("/sagas/{id}"), &Which { request, ..which })).into_response())
}

pub(super) async fn show(cx: PageContext, Path(id): Path<SagaId>, Query(which): Query<Which>) -> PageResult {
    let (cx, id) = (&cx, &id);
    let mut saga = cx.saga(id, which.flow.as_deref()).await?;
    saga.offers.retain(|offer| offer.phase.is_none());
    let request = match which.request.filter(|_| cx.is(Role::Operator)) {
        Some(request) => cx.request_of(id, request).await?,
        None => None,
    };
    cx.restore_refused_form(request.as_ref()).await?;
    let (summary, may_erase) = (&saga.summary, cx.is(Role::Admin) && saga.summary.status.has_ended());
    let content = html! {
        div #summary.stack data-live {
            header.title { h1 { (id) " " span.quiet { (summary.flow) " v" (summary.version) } } (summary.status.badge()) }
            @if let Some(request) = &request { (parts::request(request)) }
            section.card { (facts(&saga)) }
        }
        div #offers data-live {
            @if !saga.offers.is_empty() { (card("What is safe to do", offers::forms(cx, &saga.offers, ""))) }
        }
        div #history.beside data-live {
            (card("The flow", graph::draw(&saga.declaration, &saga.steps)))
            (card("Timeline", timeline(&saga, |_| true)))
        }
        @if may_erase {
            @let typed = cx.refill(&[("action", "erase")]);
            details #erase.offer open[typed.is_some()] {
                summary {
                    strong { "Erase this saga" }
                    span.quiet { "The console forgets its history, cases, payloads and notes for good. The services and Kafka keep their own copies." }
                }
                form.stack method="post" {
                    (cx.hidden_fields())
                    label { "Type its id" input name="confirm" value=[typed.map(|typed| typed.text("confirm"))] required autocomplete="off"; }
                    button name="action" value="erase" { "Erase" }
                }
            }
        }
    };
    cx.page(Section::Sagas, id.as_str(), content).await
}

fn facts(saga: &SagaDetail) -> Markup {
    let summary = &saga.summary;
    let remaining = saga.steps.iter().filter(|step| {
        step.in_doubt || step.is_disputed || matches!(step.state, StepState::Residual | StepState::Omitted)
    });
    html! {
        dl.facts {
            (fact("Customer", summary.customer.as_ref().map(|id| html! { a href=(link_to("/sagas", &[("q", id)])) { (prose(id)) } })))
            (fact("Started", Some(exactly(summary.started_at))))
            (fact("Deadline", (!summary.status.has_ended()).then(|| exactly(saga.deadline))))
            @for link in &saga.links { @let (relation, other) = link.parts(); (fact("It", Some(html! { (relation) " " (saga_link(&summary.flow, other)) }))) }
            @for awaited in &saga.awaited { (fact("Waits for", Some(prose(&awaited.to_string())))) }
            @for step in remaining { (fact(&step.step, Some(out_there(step)))) }
            @for case in &saga.cases {
                (fact("Case", Some(html! { a href=(format!("/cases/{}", case.id)) { (case.cause) } " " (case.state.badge()) })))
            }
        }
    }
}

/// What a step has left in the world.
pub(super) fn out_there(step: &StepSummary) -> Markup {
    let named = |evidence: &Evidence, otherwise: &str| {
        Some(evidence.to_string()).filter(|name| !name.is_empty()).unwrap_or(otherwise.to_owned())
    };
    let effect = named(&step.effect, "What it did");
    let words = match (step.state, &step.residual) {
        (_, Some(left)) => {
            let option = left.option.as_ref().map(|option| format!(" as `{option}`")).unwrap_or_default();
            let review =
                left.review_at.map(|moment| format!(" It is reviewed at {}.", time(moment))).unwrap_or_default();
            format!("Left unfinished, and accepted{option} by {}: {}.{review}", left.author, left.reason)
        }
        _ if step.is_disputed => "Unknown: a late answer contradicts the record.".to_owned(),
        (StepState::Compensated, _) => {
            format!("{effect} was counteracted by {}.", named(&step.compensation, "its undo"))
        }
        (StepState::Corrected, _) => {
            format!("{effect} stays, and was followed by {}.", named(&step.compensation, "a correction"))
        }
        (StepState::Lapsed, _) => "Nothing: the hold has lapsed.".to_owned(),
        (StepState::Failed | StepState::Omitted, _) => {
            format!("Nothing: {}.", step.rejection.as_deref().unwrap_or("it did not happen"))
        }
        (state, _) if state.is_under_way_in(Phase::Forward) && step.in_doubt => {
            "Unknown: a call may have taken effect.".to_owned()
        }
        (state, _) if state.is_under_way_in(Phase::Forward) => "Nothing confirmed so far.".to_owned(),
        _ if step.in_doubt => format!("{effect} may still be in effect: what became of the last call is unknown."),
        _ => step.lapses_at.map_or_else(
            || format!("{effect} is in effect."),
            |moment| format!("{effect} is held until {}.", time(moment)),
        ),
    };
    let limits = step.known_limits.as_ref().filter(|_| step.state.phase() == Some(Phase::Compensation));
    html! { (prose(&words)) @if let Some(limits) = limits { " " span.quiet { "Known limits: " (limits) "." } } }
}

/// The lines of the saga's story that are `wanted`.
pub(super) fn timeline(saga: &SagaDetail, wanted: impl Fn(&Line<'_>) -> bool) -> Markup {
    html! {
        ol.timeline {
            @for line in saga.story().into_iter().filter(wanted) {
                @let (tone, words) = match line.entry {
                    Some(entry) if entry.happening == Happening::Evidence => (Tone::Warn, "late evidence".to_owned()),
                    Some(entry) => (entry.state.tone(), entry.state.words()),
                    None => (Tone::Idle, line.state.clone()),
                };
                li.(tone.class()) {
                    time.quiet datetime=(line.at.to_rfc3339()) title=(time(line.at)) {
                        (line.at.format(if line.at.date_naive() == parts::now().date_naive() { "%T" } else { "%b %e %T" }))
                    }
                    div {
                        p {
                            @if line.entry.is_some() { strong { (line.step) } " " }
                            (badge(tone, &words)) " " span.quiet { "in " (line.service) }
                        }
                        p.detail { @for (place, detail) in line.details.iter().enumerate() { @if place > 0 { " · " } (prose(detail)) } }
                    }
                }
            }
        }
        p.quiet { "Times are UTC, by each service's own clock. Causes come before their effects." }
    }
}

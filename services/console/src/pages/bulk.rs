//! Retrying or discarding many cases: the form, its dry run, and its progress.

use amends_core::wire::{
    Action,
    console::{Bulk, BulkPlan, BulkState, CaseFilter},
};
use axum::{
    extract::{Path, Query},
    response::{IntoResponse, Redirect},
};
use maud::{Markup, html};
use uuid::Uuid;

use super::{
    PageResult,
    context::{Fields, PageContext, PostedForm},
    frame::Section,
    parts::{State, Tone, badge, card, count, exactly, fact, link_to, notice, number, prose, table},
};
use crate::operations::ApiError;

impl State for BulkState {
    fn tone(self) -> Tone {
        match self {
            Self::DryRun => Tone::Idle,
            Self::Running => Tone::Busy,
            Self::Stopped => Tone::Refused,
            Self::Finished => Tone::Good,
        }
    }
}

/// `typed` is what the form held when it was refused.
pub(super) fn form(cx: &PageContext, filter: &CaseFilter, typed: Option<&Fields>) -> Markup {
    let (is_kept, untouched) = (typed.is_some(), Fields::default());
    let typed = typed.unwrap_or(&untouched);
    let (is_for_all, per_second) = (typed.text("scope") == "all", typed.given("per_second"));
    html! {
        form #bulk.card method="post" action=(link_to("/bulks", filter)) data-kept[is_kept] {
            h2 { "Many at once" }
            p.quiet { "Ticks do not carry over to another page of the list. A dry run changes nothing." }
            fieldset {
                legend { "Which cases" }
                label.check { input type="radio" name="scope" value="ticked" checked[!is_for_all]; "Those ticked on this page" }
                label.check { input type="radio" name="scope" value="all" checked[is_for_all]; "All that match, on every page" }
            }
            div.filters {
                (cx.hidden_fields())
                label {
                    "Action"
                    select name="action" {
                        option value="retry" { "Retry" }
                        option value="discard" selected[typed.text("action") == "discard"] { "Discard" }
                    }
                }
                label.grow { "Reason" input name="reason" value=(typed.text("reason")) placeholder="A discard needs one"; }
                label { "Cases a second" input type="number" name="per_second" value=(per_second.as_deref().unwrap_or("10")) min="1" max="1000"; }
                button { "Dry run" }
            }
        }
    }
}

/// A line for the queue, about a bulk that is running.
pub(super) fn mention(bulk: &Bulk) -> Markup {
    html! {
        p.notice.busy {
            a href=(format!("/bulks/{}", bulk.id)) { "A bulk " (bulk.action) " by " (bulk.author) }
            " has " (count(bulk.waiting, "case")) " to go."
        }
    }
}

pub(super) async fn plan(Query(filter): Query<CaseFilter>, PostedForm(cx, fields): PostedForm) -> PageResult {
    let cases: Vec<_> = fields.all("case").map(str::parse).collect::<Result<_, _>>().map_err(ApiError::bad)?;
    let all = fields.text("scope") == "all";
    if all && !cases.is_empty() {
        return Err(ApiError::bad("you ticked some cases and also chose all: choose one or the other"));
    }
    let plan = BulkPlan {
        action: fields.choice("action", Action::ALL)?,
        // With a filter, a plan that names no case would take all that match.
        filter: if all { filter } else { CaseFilter::default() },
        cases,
        all,
        reason: fields.given("reason"),
        per_second: fields.parsed("per_second")?,
    };
    Ok(Redirect::to(&format!("/bulks/{}", cx.plan_bulk(plan).await?.id)).into_response())
}

pub(super) async fn switch(Path(id): Path<Uuid>, PostedForm(cx, fields): PostedForm) -> PageResult {
    match fields.choice("action", ["start", "stop"])? {
        "start" => cx.start_bulk(id).await?,
        _ => cx.stop_bulk(id).await?,
    };
    Ok(Redirect::to(&format!("/bulks/{id}")).into_response())
}

pub(super) async fn show(cx: PageContext, Path(id): Path<Uuid>) -> PageResult {
    let bulk = cx.bulk(id).await?;
    let (title, cases) = (format!("Bulk {}", bulk.action), count(bulk.cases, "case"));
    let plan = html! {
        ul.preview { @for sentence in &bulk.preview { li { (prose(sentence)) } } }
        dl.facts {
            (fact("Rate", Some(format!("{} a second", bulk.per_second))))
            (fact("Reason", bulk.reason.as_ref()))
            (fact("By", Some(&bulk.author)))
            (fact("Planned", Some(exactly(bulk.at))))
        }
    };
    let figures = [
        ("Not asked yet", bulk.waiting),
        ("In hand", bulk.in_hand),
        ("Closed", bulk.closed),
        ("Passed over", bulk.passed_over),
        ("Failed", bulk.failed),
        ("In doubt", bulk.in_doubt),
    ];
    let reasons = bulk.reasons.iter().map(|group| {
        html! { td.whole { (group.outcome) } td data-label="Cases" { (number(group.cases)) } td { (prose(&group.reason)) } }
    });
    let content = html! {
        div #progress.stack data-live {
            header.title { h1 { (title) } (status_badge(&bulk)) }
            @if bulk.state != BulkState::DryRun {
                progress.wide max=(bulk.cases) value=(bulk.cases - bulk.waiting - bulk.in_hand) aria-label="Cases that have an outcome" {}
                dl.tiles { @for (name, figure) in figures { div.card.tile { dt { (name) } dd.figure { (number(figure)) } } } }
                @if !bulk.reasons.is_empty() { (card("What it did not close", table(&["Outcome", "Cases", "Why"], reasons, ""))) }
            } @else if bulk.cases == 0 {
                (notice(Tone::Idle, "None of these cases takes that action now."))
            } @else {
                (notice(Tone::Idle, "Nothing has been done yet. A case that changes before its turn is left as it is."))
            }
            (card("The plan", plan))
        }
        form #switch.filters method="post" data-live {
            (cx.hidden_fields())
            @match bulk.state {
                BulkState::DryRun if bulk.cases > 0 => button.primary name="action" value="start" { "Start: " (bulk.action) " " (cases) },
                BulkState::Running => button name="action" value="stop" { "Stop" },
                _ => {}
            }
            a.button href="/cases" { "Back to the queue" }
        }
    };
    cx.page(Section::Queue, &title, content).await
}

/// A bulk that has asked about every case is green only if it has closed them all.
fn status_badge(bulk: &Bulk) -> Markup {
    let not_closed = |tone| badge(tone, &format!("finished, {} not closed by it", number(bulk.cases - bulk.closed)));
    match bulk.state {
        BulkState::Finished if bulk.in_hand > 0 => badge(Tone::Busy, "waiting for answers"),
        BulkState::Finished if bulk.failed + bulk.in_doubt > 0 => not_closed(Tone::Bad),
        BulkState::Finished if bulk.passed_over > 0 => not_closed(Tone::Warn),
        state => state.badge(),
    }
}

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
    Shown,
    frame::Section,
    parts::{State, Tone, card, count, exactly, fact, link_to, notice, number, prose},
    visit::{Posted, Visit},
};
use crate::desk::Refusal;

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

pub(super) fn form(visit: &Visit, filter: &CaseFilter) -> Markup {
    html! {
        form #bulk.card method="post" action=(link_to("/bulks", filter)) {
            h2 { "Many at once" }
            p.quiet { "For the cases that you have ticked, or with none ticked for all that match. A dry run changes nothing." }
            div.filters {
                (visit.seal())
                label { "Action" select name="action" { option value="retry" { "Retry" } option value="discard" { "Discard" } } }
                label.grow { "Reason" input name="reason" placeholder="A discard needs one"; }
                label { "Cases a second" input type="number" name="per_second" value="10" min="1" max="1000"; }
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

pub(super) async fn plan(Query(filter): Query<CaseFilter>, Posted(visit, fields): Posted) -> Shown {
    let plan = BulkPlan {
        action: fields.choice("action", Action::ALL)?,
        filter,
        cases: fields.all("case").map(str::parse).collect::<Result<_, _>>().map_err(Refusal::bad)?,
        reason: fields.given("reason"),
        per_second: fields.parsed("per_second")?,
    };
    Ok(Redirect::to(&format!("/bulks/{}", visit.plan_bulk(plan).await?.id)).into_response())
}

pub(super) async fn switch(Path(id): Path<Uuid>, Posted(visit, fields): Posted) -> Shown {
    match fields.choice("action", ["start", "stop"])? {
        "start" => visit.start_bulk(id).await?,
        _ => visit.stop_bulk(id).await?,
    };
    Ok(Redirect::to(&format!("/bulks/{id}")).into_response())
}

pub(super) async fn show(visit: Visit, Path(id): Path<Uuid>) -> Shown {
    let bulk = visit.bulk(id).await?;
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
        ("Still open", bulk.still_open),
    ];
    let content = html! {
        div #progress.stack data-live {
            header.title { h1 { (title) } (bulk.state.badge()) }
            @if bulk.state != BulkState::DryRun {
                progress.wide max=(bulk.cases) value=(bulk.closed + bulk.still_open) aria-label="Cases that have an outcome" {}
                dl.tiles { @for (name, figure) in figures { div.card.tile { dt { (name) } dd.figure { (number(figure)) } } } }
            } @else if bulk.cases == 0 {
                (notice(Tone::Idle, "None of these cases takes that action now."))
            } @else {
                (notice(Tone::Idle, "Nothing has been done yet. A case that changes before its turn is left as it is."))
            }
            (card("What it does", plan))
        }
        form #switch.filters method="post" data-live {
            (visit.seal())
            @match bulk.state {
                BulkState::DryRun if bulk.cases > 0 => button.primary name="action" value="start" { "Start: " (bulk.action) " " (cases) },
                BulkState::Running => button name="action" value="stop" { "Stop" },
                _ => {}
            }
            a.button href="/cases" { "Back to the queue" }
        }
    };
    visit.page(Section::Queue, &title, content).await
}

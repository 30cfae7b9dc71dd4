use amends_core::wire::console::{AlertEndpoint, CauseGroup, Hour, Overview, SagaSince};
use maud::{Markup, html};

use super::{
    PageResult,
    context::PageContext,
    frame::Section,
    parts::{Tone, badge, card, count, distance, link_to, notice, number, saga_link, table, when},
};

pub(super) async fn show(cx: PageContext) -> PageResult {
    let all = cx.overview().await?;
    let cause = |group: &CauseGroup| {
        html! {
            td { a href=(link_to("/cases", &[("cause", &group.cause)])) { (group.cause) } }
            td data-label="Cases" { (number(group.cases)) } td { (when(group.since)) }
        }
    };
    let silences = all.silences.iter().map(|one| {
        html! { td { strong { (one.service) } } td { (one.step) } td data-label="Sagas" { (number(one.sagas)) } td { (when(one.since)) } }
    });
    let most = all.manual_work.first().map_or(1, |work| work.cases);
    let manual_work = all.manual_work.iter().map(|work| {
        html! { td { (work.source) } td.share { progress max=(most) value=(work.cases) aria-hidden="true" {} (number(work.cases)) } }
    });
    let content = html! {
        div #overview.stack data-live {
            header.title { h1 { "Overview" } (status_badge(&all)) }
            (failing_endpoints(&all.alert_endpoints))
            (tiles(&all))
            div.pair {
                (card("Waiting for a person", table(&["Cause", "Cases", "Oldest"], all.causes.iter().map(cause), "No case is open.")))
                (card("Overdue events", table(&["From", "Step", "Sagas", "Was due"], silences, "Every service has answered in time.")))
                (card("Compensating longest", sagas(&all.oldest_compensating, "Undoing", "Nothing is being compensated.")))
                (card("Unconfirmed longest", sagas(&all.oldest_unconfirmed, "In doubt", "Every call has a known outcome.")))
                (card("Most manual work, 7 days", table(&["Step or handler", "Cases"], manual_work, "Nothing has needed a person.")))
                (card("The last 24 hours", html! {
                    div.charts {
                        (chart("Sagas started", Tone::Busy, &all.hours, |hour| hour.started))
                        (chart("Effects", Tone::Good, &all.hours, |hour| hour.effects))
                        (chart("Counteractions", Tone::Undone, &all.hours, |hour| hour.counteractions))
                        (chart("Cases opened", Tone::Bad, &all.hours, |hour| hour.cases))
                    }
                }))
            }
        }
    };
    cx.page(Section::Overview, "Overview", content).await
}

/// A warning for each endpoint that takes no alerts.
pub(super) fn failing_endpoints(endpoints: &[AlertEndpoint]) -> Markup {
    html! { @for warning in endpoints.iter().filter_map(AlertEndpoint::warning) { (notice(Tone::Bad, &warning)) } }
}

fn status_badge(all: &Overview) -> Markup {
    match all.cases {
        0 if all.lag.is_some() => badge(Tone::Warn, "Not up to date"),
        0 if all.alert_endpoints.iter().any(|one| one.failing_since.is_some()) => {
            badge(Tone::Bad, "Alerts are failing")
        }
        0 => badge(Tone::Good, "Nothing needs a person"),
        cases => badge(Tone::Bad, &format!("{} for a person", count(cases, "case"))),
    }
}

fn tiles(all: &Overview) -> Markup {
    let oldest = |sagas: &[SagaSince]| {
        sagas.first().map_or("none now".to_owned(), |saga| format!("the oldest for {}", distance(saga.since)))
    };
    let tile = |name: &str, figure: String, note: String| html! { div.card.tile { dt { (name) } dd.figure { (figure) } dd.quiet { (note) } } };
    let failure_rate = match all.undos.max(all.undos_failed) {
        0 => "–".to_owned(),
        undos => format!("{:.1}%", 100.0 * all.undos_failed as f64 / undos as f64),
    };
    html! {
        dl.tiles {
            (tile("Open cases", number(all.cases), format!("{} past the deadline", number(all.cases_overdue))))
            (tile("Compensating", number(all.compensating), oldest(&all.oldest_compensating)))
            (tile("Unconfirmed", number(all.unconfirmed), oldest(&all.oldest_unconfirmed)))
            (tile("Undos that failed", failure_rate, format!("{} of {} in 7 days", number(all.undos_failed), number(all.undos))))
            (tile("In flight", number(all.in_flight), "sagas that have not ended".to_owned()))
        }
    }
}

fn sagas(sagas: &[SagaSince], steps: &str, otherwise: &str) -> Markup {
    let row = |saga: &SagaSince| {
        html! { td { (saga_link(&saga.flow, &saga.id)) } td { (saga.flow) } td { (saga.steps.join(", ")) } td { (when(saga.since)) } }
    };
    table(&["Saga", "Flow", steps, "Since"], sagas.iter().map(row), otherwise)
}

/// A bar for each hour, on a scale of its own.
fn chart(name: &str, tone: Tone, hours: &[Hour], value: fn(&Hour) -> i64) -> Markup {
    const HEIGHT: i64 = 48;
    let (total, peak) = (hours.iter().map(value).sum::<i64>(), hours.iter().map(value).max().unwrap_or_default());
    html! {
        figure.(tone.class()) {
            figcaption { (name) " " strong { (number(total)) } }
            svg viewBox=(format!("0 0 {} {HEIGHT}", 10 * hours.len())) preserveAspectRatio="none" role="img"
                aria-label=(format!("{name} by the hour, at most {peak}")) {
                @for (place, hour) in hours.iter().enumerate() {
                    @let height = if value(hour) == 0 { 1 } else { (HEIGHT * value(hour) / peak).max(3) };
                    rect.none[value(hour) == 0] x=(10 * place) y=(HEIGHT - height) width="8" height=(height) {
                        title { (hour.hour.format("%H:00 UTC")) ": " (number(value(hour))) }
                    }
                }
            }
            p.axis { span { "−24 h" } span { "peak " (number(peak)) "/h" } span { "now" } }
        }
    }
}

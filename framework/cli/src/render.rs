//! Cases, sagas and flows, as text for people. Whatever came from an event is shown, never obeyed.

mod queue;
mod system;

use amends_base::terminal::table;
use amends_core::{
    StepState,
    rules::Offer,
    text::time,
    wire::{
        Action, Subject,
        console::{Case, Page, SagaDetail, SagaSummary},
    },
};
pub use queue::{bulk, bulks, cases, causes};
pub use system::{audit, flows, overview, services};

/// All that is known of a case.
pub fn case(case: &Case) -> String {
    let mut fields = vec![
        ("Case", format!("{} ({})", case.id, case.state)),
        ("About", case.subject.to_string()),
        ("Service", case.service.clone()),
        ("Since", time(case.opened_at)),
    ];
    fields.extend((case.attempts > 0).then(|| ("Attempts", case.attempts.to_string())));
    fields.extend((!case.state.is_closed()).then(|| ("Respond by", time(case.respond_by))));
    fields.extend(
        case.expiry.as_ref().map(|expiry| ("If nobody does", format!("at {}, {}", time(expiry.at), expiry.outcome))),
    );
    fields.extend(case.assignee.clone().map(|name| ("Assignee", name)));
    fields.extend(case.subject.customer().map(|id| ("Customer", id.to_owned())));
    fields.push(("Why", case.error.clone()));
    match &case.subject {
        Subject::Step(stuck) => {
            fields.push(("Key", stuck.key.clone()));
            let is_open = !case.state.is_closed();
            fields.extend(
                (is_open && stuck.in_doubt).then(|| ("Outcome", "unknown: a call may have taken effect".to_owned())),
            );
            fields.extend(stuck.policy.clone().map(|policy| ("Policy", policy)));
            fields.extend(stuck.escalate_to.clone().map(|owner| ("For", owner)));

            fields.extend(listed("Steps then", stuck.steps.iter().map(ToString::to_string)));
            fields.push(("Steps now", format!("amends sagas show {}", stuck.saga)));
        }
        Subject::Record(dead) => {
            fields.push(("Record", format!("{}, partition {}, offset {}", dead.topic, dead.partition, dead.offset)));
            fields.push(("Key", dead.key.as_ref().map_or_else(|| "none".to_owned(), Clone::clone)));
            fields.push(("Bytes", format!("amends cases show {} --payload", case.id)));
        }
        Subject::Foreign(foreign) => {
            fields.push((
                "Record",
                format!("{}, partition {}, offset {}", foreign.topic, foreign.partition, foreign.offset),
            ));
            let claims = [
                ("First on", &foreign.original_topic),
                ("Written by", &foreign.written_by),
                ("Exception", &foreign.exception),
                ("Key", &foreign.key),
                ("No replay", &foreign.no_replay),
            ];
            fields.extend(claims.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))));
            fields.push(("Bytes", format!("amends cases show {} --payload", case.id)));
        }
        _ => {}
    }
    fields.extend(case.subject.copy_of().map(|original| ("A copy of", original.to_string())));
    fields.extend(listed("Its copies", case.copies.iter().map(ToString::to_string)));
    fields.extend(listed(
        "Notes",
        case.notes.iter().map(|note| format!("{} {}: {}", time(note.at), note.author, note.text)),
    ));
    if let Some(request) = &case.request {
        let reason = request.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let answer = match (&request.refusal, &request.outcome) {
            (Some(refusal), None) => format!("It was refused: {refusal}."),
            _ => crate::request::outcome(request),
        };
        fields.push((
            "Last request",
            format!("{} by {} at {}{reason}. {answer}", request.action, request.author, time(request.at)),
        ));
    }
    let command = |offer: &Offer| {
        let particulars =
            offer.digest.iter().map(|digest| format!(" --digest {digest}")).filter(|_| offer.action == Action::Approve);
        let options = (!offer.options.is_empty()).then(|| format!(" --option {}", offer.options.join("|")));
        let command = match case.subject.saga().filter(|_| offer.step.is_none()) {
            Some((_, saga)) => format!("amends sagas {} {saga}", offer.action),
            None => format!("amends cases {} {}", offer.action, case.id),
        };
        command + &particulars.chain(options).collect::<String>()
    };
    fields.extend(listed("You can", case.offers.iter().map(command)));
    record(fields)
}

/// What an action would do.
pub fn preview(offer: &Offer) -> String {
    record(listed("This means", offer.preview.iter().cloned()).collect())
}

/// A list of sagas.
pub fn sagas(page: &Page<SagaSummary>) -> String {
    let row = |saga: &SagaSummary| {
        [
            saga.id.to_string(),
            format!("{} v{}", saga.flow, saga.version),
            saga.status.to_string(),
            time(saga.started_at),
        ]
    };
    list(page, "sagas", table(["SAGA", "FLOW", "STATUS", "STARTED"], page.items.iter().map(row)))
}

/// A saga and its timeline.
pub fn saga(saga: &SagaDetail) -> String {
    let SagaSummary { id, flow, version, status, started_at, customer } = &saga.summary;
    let mut fields = vec![
        ("Saga", format!("{id} ({flow} v{version})")),
        ("Status", status.to_string()),
        ("Started", time(*started_at)),
    ];
    fields.extend(customer.clone().map(|id| ("Customer", id)));
    fields.extend(listed("Links", saga.links.iter().map(ToString::to_string)));
    fields.extend(listed("Waits for", saga.awaited.iter().map(ToString::to_string)));
    let in_state = |state| saga.steps.iter().filter(move |step| step.state == state).map(ToString::to_string);
    fields.extend(listed("Missing", in_state(StepState::Omitted)));
    fields
        .extend(listed("Residual", saga.steps.iter().filter(|step| step.residual.is_some()).map(ToString::to_string)));
    fields.extend(listed("Cases", saga.cases.iter().map(|case| format!("{} ({})", case.id, case.state))));
    let command =
        |offer: &Offer| format!("amends sagas {} {id} {}", offer.action, offer.step.as_deref().unwrap_or_default());
    fields.extend(listed("You can", saga.offers.iter().filter(|offer| offer.phase.is_none()).map(command)));
    format!("{}\n\n{}", record(fields), timeline(saga))
}

/// What happened in a saga, a line for each change.
pub fn timeline(saga: &SagaDetail) -> String {
    let rows = saga.story().into_iter().map(|line| {
        let seconds = (line.at - saga.summary.started_at).as_seconds_f64();
        [format!("{seconds:+.2}s"), line.service, line.step, line.state, line.details.join("; ")]
    });
    table(["TIME", "SERVICE", "STEP", "STATE", "DETAIL"], rows)
}

fn list<T>(page: &Page<T>, things: &str, table: String) -> String {
    match page.items.len() {
        0 if page.total == 0 => format!("No {things}."),
        shown if i64::try_from(shown) == Ok(page.total) => table,
        shown => format!("{table}\n\n{shown} of {} {things}. See the rest with --offset.", page.total),
    }
}

/// Several values under one name.
fn listed(name: &str, values: impl Iterator<Item = String>) -> impl Iterator<Item = (&str, String)> {
    values.enumerate().map(move |(index, value)| (if index == 0 { name } else { "" }, value))
}

fn record(fields: Vec<(&str, String)>) -> String {
    table(["", ""], fields.into_iter().map(|(name, value)| [name.to_owned(), value]))
}

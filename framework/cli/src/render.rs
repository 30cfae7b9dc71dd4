//! Cases, sagas and flows, as text for people. Whatever came from an event is shown, never obeyed.

use amends_base::terminal::table;
use amends_core::{
    StepState,
    rules::Offer,
    text::{one_line, time},
    wire::{
        Action, Subject,
        console::{Case, CaseState, FlowVersion, Page, SagaDetail, SagaSummary},
    },
};

/// A list of cases.
pub fn cases(page: &Page<Case>) -> String {
    let row = |case: &Case| {
        let (about, error) = (case.subject.to_string(), one_line(&case.error, 80));
        [case.id.to_string(), case.state.to_string(), time(case.opened_at), case.service.clone(), about, error]
    };
    list(page, "cases", table(["CASE", "STATE", "SINCE", "SERVICE", "ABOUT", "ERROR"], page.items.iter().map(row)))
}

/// All that is known of a case.
pub fn case(case: &Case) -> String {
    let mut fields = vec![
        ("Case", format!("{} ({})", case.id, case.state)),
        ("About", case.subject.to_string()),
        ("Service", case.service.clone()),
        ("Since", time(case.opened_at)),
    ];
    fields.extend((case.attempts > 0).then(|| ("Attempts", case.attempts.to_string())));
    fields.push(("Why", case.error.clone()));
    match &case.subject {
        Subject::Step(stuck) => {
            fields.push(("Key", stuck.key.clone()));
            let is_open = matches!(case.state, CaseState::Open | CaseState::InHand);
            fields.extend(
                (is_open && stuck.in_doubt).then(|| ("Outcome", "unknown: a call may have taken effect".to_owned())),
            );
            fields.extend(stuck.policy.clone().map(|policy| ("Policy", policy)));
            fields.extend(stuck.escalate_to.clone().map(|owner| ("For", owner)));
            fields.extend(stuck.respond_by.map(|moment| ("Respond by", time(moment))));
            fields.extend(listed("Steps then", stuck.steps.iter().map(ToString::to_string)));
            fields.push(("Steps now", format!("amends sagas show {}", stuck.saga)));
        }
        Subject::Record(dead) => {
            fields.push(("Record", format!("{}, partition {}, offset {}", dead.topic, dead.partition, dead.offset)));
            fields.push(("Key", dead.key.as_ref().map_or_else(|| "none".to_owned(), Clone::clone)));
            fields.push(("Bytes", format!("amends cases show {} --payload", case.id)));
        }
        _ => {}
    }
    if let Some(request) = &case.request {
        let reason = request.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let answer = match (&request.refusal, request.answered) {
            (Some(refusal), _) => format!("refused: {refusal}"),
            (None, true) => "accepted".to_owned(),
            (None, false) => "not answered yet".to_owned(),
        };
        fields.push((
            "Last request",
            format!("{} by {} at {}{reason}, {answer}", request.action, request.author, time(request.at)),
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
    let SagaSummary { id, flow, version, status, started_at } = &saga.summary;
    let mut fields = vec![
        ("Saga", format!("{id} ({flow} v{version})")),
        ("Status", status.to_string()),
        ("Started", time(*started_at)),
    ];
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

/// The versions of flows.
pub fn flows(page: &Page<FlowVersion>) -> String {
    let row = |FlowVersion { declaration: flow, in_flight, .. }: &FlowVersion| {
        let steps: Vec<_> = flow.steps.iter().map(|step| &*step.name).collect();
        [flow.name.clone(), flow.version.to_string(), in_flight.to_string(), flow.starter.clone(), steps.join(", ")]
    };
    list(page, "flows", table(["FLOW", "VERSION", "IN FLIGHT", "STARTER", "STEPS"], page.items.iter().map(row)))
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

//! Cases and sagas, as text for people. Whatever came from an event is shown, never obeyed.

use amends_base::terminal::table;
use amends_core::{
    Evidence, Phase, StepState, Timestamp,
    wire::{
        Entry, StepSummary, Subject,
        console::{Case, CaseState, Page, SagaDetail, SagaSummary},
    },
};

/// A list of cases.
pub fn cases(page: &Page<Case>) -> String {
    let row = |case: &Case| {
        let error = amends_core::text::one_line(&case.error, 80);
        [case.id.to_string(), case.state.to_string(), time(case.opened_at), case.service.clone(), about(case), error]
    };
    list(page, "cases", table(["CASE", "STATE", "SINCE", "SERVICE", "ABOUT", "ERROR"], page.items.iter().map(row)))
}

/// All that is known of a case.
pub fn case(case: &Case) -> String {
    let mut fields = vec![
        ("Case", format!("{} ({})", case.id, case.state)),
        ("About", about(case)),
        ("Service", case.service.clone()),
        ("Since", time(case.opened_at)),
        ("Attempts", case.attempts.to_string()),
        ("Last error", case.error.clone()),
    ];
    match &case.subject {
        Subject::Step(stuck) => {
            fields.push(("Key", stuck.key.clone()));
            let outcome =
                if stuck.in_doubt { "unknown: a call may have taken effect" } else { "no attempt took effect" };
            let is_closed = matches!(case.state, CaseState::Resolved | CaseState::Discarded);
            fields.extend((!is_closed).then(|| ("Outcome", outcome.to_owned())));
            for (index, step) in stuck.steps.iter().enumerate() {
                fields.push((if index == 0 { "Steps then" } else { "" }, standing(step)));
            }
            fields.push(("Steps now", format!("amends sagas show {}", stuck.saga)));
        }
        Subject::Record(dead) => {
            fields.push(("Record", format!("{}, partition {}, offset {}", dead.topic, dead.partition, dead.offset)));
            fields.push(("Key", dead.key.as_ref().map_or_else(|| "none".to_owned(), Clone::clone)));
            fields.push(("Bytes", format!("amends cases show {} --payload", case.id)));
        }
        Subject::Overdue { .. } | Subject::Unsent { .. } => {}
    }
    if let Some(request) = &case.request {
        let reason = request.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let answer = match (&request.refusal, request.answered) {
            (Some(refusal), _) => format!("refused: {refusal}"),
            (None, true) => "accepted".to_owned(),
            (None, false) => "not answered yet".to_owned(),
        };
        fields.push(("Last request", format!("{} at {}{reason}, {answer}", request.action, time(request.at))));
    }
    record(fields)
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
    fields.extend(saga.cancel.iter().map(|cancel| ("Cancelled", format!("{}: {}", time(cancel.at), cancel.reason))));
    fields.extend(saga.awaited.iter().map(|awaited| ("Waits for", awaited.to_string())));
    fields.extend(saga.cases.iter().map(|case| ("Case", format!("{} ({})", case.id, case.state))));
    format!("{}\n\n{}", record(fields), timeline(saga))
}

/// What happened in a saga, a line for each change.
pub fn timeline(saga: &SagaDetail) -> String {
    let row = |entry: &Entry| {
        let seconds = (entry.at - saga.summary.started_at).as_seconds_f64();
        [
            format!("{seconds:+.2}s"),
            entry.service.clone(),
            entry.step.clone(),
            entry.state.to_string(),
            happening(entry),
        ]
    };
    table(["TIME", "SERVICE", "STEP", "STATE", "DETAIL"], saga.timeline.iter().map(row))
}

fn happening(entry: &Entry) -> String {
    let unsettled = entry.state.is_active() || entry.state.is_with_a_person();
    let details = [
        (unsettled && entry.attempts > 0).then(|| format!("attempts: {}", entry.attempts)),
        entry.reason.clone(),
        evidence(&entry.evidence),
        entry.key.as_ref().filter(|_| unsettled).map(|key| format!("key {key}")),
    ];
    details.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn standing(step: &StepSummary) -> String {
    let state = match step.state {
        StepState::Done => "done, and in effect".to_owned(),
        state => state.to_string(),
    };
    let details = [
        evidence(&step.effect),
        evidence(&step.compensation).map(|undo| format!("undone by {undo}")),
        step.rejection.clone(),
    ];
    details.into_iter().flatten().fold(format!("{}: {state}", step.step), |line, detail| format!("{line}; {detail}"))
}

fn evidence(evidence: &Evidence) -> Option<String> {
    match (&evidence.reference, &evidence.note) {
        (Some(reference), Some(note)) => Some(format!("{reference} ({note})")),
        (reference, note) => reference.clone().or_else(|| note.clone()),
    }
}

fn about(case: &Case) -> String {
    match &case.subject {
        Subject::Step(stuck) => {
            let what = if stuck.phase == Phase::Compensation { "compensation of" } else { "step" };
            format!("{what} `{}` in {} {}", stuck.step, stuck.flow, stuck.saga)
        }
        Subject::Record(dead) => {
            format!("{} for handler `{}`", dead.event_type.as_deref().unwrap_or("a record with no type"), dead.handler)
        }
        Subject::Overdue { flow, saga, .. } => format!("overdue {flow} {saga}"),
        Subject::Unsent { event, topic } => format!("event {event}, unsent to `{topic}`"),
    }
}

fn list<T>(page: &Page<T>, things: &str, table: String) -> String {
    match page.items.len() {
        0 if page.total == 0 => format!("No {things}."),
        shown if i64::try_from(shown) == Ok(page.total) => table,
        shown => format!("{table}\n\n{shown} of {} {things}. See the rest with --offset.", page.total),
    }
}

fn record(fields: Vec<(&str, String)>) -> String {
    table(["", ""], fields.into_iter().map(|(name, value)| [name.to_owned(), value]))
}

fn time(time: Timestamp) -> String {
    time.format("%F %TZ").to_string()
}

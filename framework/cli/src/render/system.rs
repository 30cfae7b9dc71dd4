//! The system as a whole: the overview, flows, services and the audit log.

use amends_base::terminal::table;
use amends_core::{
    text::time,
    wire::console::{AlertEndpoint, AuditLine, FlowVersion, Hour, Overview, Page, SagaSince, ServiceSeen},
};

use super::{list, listed, record};

/// How the whole system stands.
pub fn overview(all: &Overview) -> String {
    let sagas = |total: i64, oldest: &[SagaSince]| {
        let line = |saga: &SagaSince| {
            format!("{} {} ({}) since {}", saga.flow, saga.id, saga.steps.join(", "), time(saga.since))
        };
        std::iter::once(total.to_string()).chain(oldest.iter().map(line)).collect::<Vec<_>>().into_iter()
    };
    let day = |value: fn(&Hour) -> i64| all.hours.iter().map(value).sum::<i64>();
    let warnings = all.lag.iter().cloned().chain(all.alert_endpoints.iter().filter_map(AlertEndpoint::warning));
    let mut fields: Vec<_> = warnings.map(|warning| ("Warning", warning)).collect();
    fields.push(("Open cases", format!("{}, of which {} are past the deadline", all.cases, all.cases_overdue)));
    fields.extend(listed("Causes", all.causes.iter().map(|group| format!("{} × {}", group.cases, group.cause))));
    fields.push(("In flight", all.in_flight.to_string()));
    fields.extend(listed("Compensating", sagas(all.compensating, &all.oldest_compensating)));
    fields.extend(listed("Unconfirmed", sagas(all.unconfirmed, &all.oldest_unconfirmed)));
    let silences = all
        .silences
        .iter()
        .map(|one| format!("{} × `{}` from {}, since {}", one.sagas, one.step, one.service, time(one.since)));
    fields.extend(listed("Overdue events", silences));
    fields.push(("Failed undos", format!("{} of {} in 7 days", all.undos_failed, all.undos)));
    fields
        .extend(listed("Manual work", all.manual_work.iter().map(|work| format!("{} × {}", work.cases, work.source))));
    let (started, effects) = (day(|hour| hour.started), day(|hour| hour.effects));
    let (counteractions, cases) = (day(|hour| hour.counteractions), day(|hour| hour.cases));
    fields.push((
        "24 hours",
        format!("sagas: {started}, effects: {effects}, counteractions: {counteractions}, cases: {cases}"),
    ));
    record(fields)
}

/// The versions of flows.
pub fn flows(page: &Page<FlowVersion>) -> String {
    let row = |FlowVersion { declaration: flow, in_flight, heard_at, paused }: &FlowVersion| {
        let step = |name: &String| if paused.contains(name) { format!("{name} (paused)") } else { name.clone() };
        let steps = flow.steps.iter().map(|declared| step(&declared.name)).collect::<Vec<_>>().join(", ");
        [
            flow.name.clone(),
            flow.version.to_string(),
            in_flight.to_string(),
            flow.starter.clone(),
            heard_at.map(time).unwrap_or_default(),
            steps,
        ]
    };
    list(
        page,
        "flows",
        table(["FLOW", "VERSION", "IN FLIGHT", "STARTER", "LAST HEARD", "STEPS"], page.items.iter().map(row)),
    )
}

/// The services that have been heard from.
pub fn services(page: &Page<ServiceSeen>) -> String {
    let row = |seen: &ServiceSeen| [seen.service.clone(), time(seen.heard_at), seen.flows.join(", ")];
    list(page, "services", table(["SERVICE", "LAST HEARD", "FLOWS"], page.items.iter().map(row)))
}

/// Lines of the audit log.
pub fn audit(page: &Page<AuditLine>) -> String {
    let row = |line: &AuditLine| {
        [
            time(line.at),
            line.author.clone(),
            line.action.clone(),
            line.target.clone(),
            line.detail.clone().unwrap_or_default(),
        ]
    };
    list(page, "lines", table(["WHEN", "WHO", "WHAT", "TO", "WHY"], page.items.iter().map(row)))
}

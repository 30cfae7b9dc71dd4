//! Many cases at once: lists, causes and bulks.

use amends_base::terminal::table;
use amends_core::{
    text::{one_line, time},
    wire::console::{Bulk, BulkState, Case, CauseGroup, Page},
};

use super::{list, listed, record};

/// A list of cases.
pub fn cases(page: &Page<Case>) -> String {
    let row = |case: &Case| {
        let (about, error) = (case.subject.to_string(), one_line(&case.error, 80));
        [case.id.to_string(), case.state.to_string(), time(case.opened_at), case.service.clone(), about, error]
    };
    list(page, "cases", table(["CASE", "STATE", "SINCE", "SERVICE", "ABOUT", "ERROR"], page.items.iter().map(row)))
}

/// Cases, by cause.
pub fn causes(page: &Page<CauseGroup>) -> String {
    let row = |group: &CauseGroup| [group.cases.to_string(), time(group.since), group.cause.clone()];
    list(page, "cases", table(["CASES", "SINCE", "CAUSE"], page.items.iter().map(row)))
}

/// What a bulk does, and how far it has got.
pub fn bulk(bulk: &Bulk) -> String {
    let Bulk { id, action, state, cases, per_second, waiting, in_hand, closed, passed_over, failed, in_doubt, .. } =
        bulk;
    let mut fields = vec![
        ("Bulk", format!("{id} ({state})")),
        ("Action", format!("{action}, for {cases} case(s) at {per_second} a second")),
    ];
    fields.extend(listed("The plan", bulk.preview.iter().cloned()));
    match state {
        BulkState::DryRun if *cases == 0 => {}
        BulkState::DryRun => fields.push(("To start it", format!("amends bulk start {id}"))),
        _ => fields.push((
            "Progress",
            format!(
                "{waiting} not asked yet, {in_hand} in hand, {closed} closed, {passed_over} passed over, {failed} failed, \
                 {in_doubt} in doubt"
            ),
        )),
    }
    let reasons = bulk.reasons.iter().map(|group| format!("{} {}: {}", group.cases, group.outcome, group.reason));
    fields.extend(listed("Not closed", reasons));
    record(fields)
}

/// The bulks that are running.
pub fn bulks(page: &Page<Bulk>) -> String {
    let row = |bulk: &Bulk| {
        [
            bulk.id.to_string(),
            bulk.action.to_string(),
            bulk.author.clone(),
            bulk.cases.to_string(),
            bulk.waiting.to_string(),
        ]
    };
    list(page, "bulk is running", table(["BULK", "ACTION", "BY", "CASES", "TO GO"], page.items.iter().map(row)))
}

//! What a viewer is not shown: anything that can quote a payload or a provider, and what people wrote about them.
//!
//! What comes from services is taken apart in full, so that a new field does not compile until it is hidden or shown.

use amends_core::{
    Evidence,
    rules::{Awaited, StepSummary},
    wire::{
        Entry, Signature, Subject,
        console::{Case, Request, SagaDetail},
    },
};

const HIDDEN: &str = "(hidden from viewers)";

#[rustfmt::skip]
pub(super) fn hide_case(case: &mut Case) {
    let Case {
        error, offers, notes, request, subject,
        id: _, version: _, state: _, service: _, opened_at: _, attempts: _, cause: _, assignee: _, respond_by: _, copies: _,
        expiry: _,
    } = case;
    (*error, *offers, *notes) = (HIDDEN.to_owned(), Vec::new(), Vec::new());
    let summary = if request.as_ref().is_some_and(Request::is_in_doubt) { "It is in doubt" } else { "It was refused" };
    if let Some(Request { reason, refusal, payload, outcome, id: _, action: _, author: _, at: _, answered: _ }) = request {
        outcome.iter_mut().filter(|_| refusal.is_some()).for_each(|outcome| outcome.text = format!("{summary}: {HIDDEN}."));
        [reason, refusal, payload].into_iter().for_each(hide);
    }
    match subject {
        Subject::Step(stuck) => stuck.steps.iter_mut().for_each(hide_step),
        Subject::Record(dead) => hide(&mut dead.key),
        Subject::Foreign(foreign) => hide(&mut foreign.key),
        Subject::Overdue { awaited, .. } => awaited.iter_mut().for_each(hide_awaited),
        Subject::Paused { .. } | Subject::Unsent { .. } => {}
    }
}

#[rustfmt::skip]
pub(super) fn hide_saga(saga: &mut SagaDetail) {
    let SagaDetail {
        offers, cases, steps, awaited, cancels, timeline,
        summary: _, declaration: _, requested_by: _, deadline: _, links: _,
    } = saga;
    offers.clear();
    cases.iter_mut().for_each(hide_case);
    steps.iter_mut().for_each(hide_step);
    awaited.iter_mut().for_each(hide_awaited);
    cancels.iter_mut().for_each(|cancel| HIDDEN.clone_into(&mut cancel.reason));
    timeline.iter_mut().for_each(hide_entry);
}

#[rustfmt::skip]
fn hide_entry(entry: &mut Entry) {
    let Entry {
        reason, evidence, by,
        service: _, step: _, version: _, clock: _, at: _, happening: _, state: _, attempts: _, key: _, policy: _,
        known_limits: _, authority: _, fingerprint: _,
    } = entry;
    hide(reason);
    hide_evidence(evidence);
    if let Some(Signature { reason, receipt, author: _, action: _, digest: _, option: _, review_at: _ }) = by {
        hide(reason);
        *receipt = None;
    }
}

#[rustfmt::skip]
fn hide_step(step: &mut StepSummary) {
    let StepSummary {
        rejection, effect, compensation, confirmation, residual,
        step: _, service: _, state: _, in_doubt: _, is_disputed: _, lapses_at: _, known_limits: _,
    } = step;
    hide(rejection);
    [effect, compensation, confirmation].into_iter().for_each(hide_evidence);
    residual.iter_mut().for_each(|residual| HIDDEN.clone_into(&mut residual.reason));
}

fn hide_awaited(Awaited { after_error, service: _, step: _, state: _, waits_for: _, until: _ }: &mut Awaited) {
    hide(after_error);
}

/// A reference stays, since it is what people quote to each other.
fn hide_evidence(evidence: &mut Evidence) {
    evidence.note = None;
}

fn hide(text: &mut Option<String>) {
    text.iter_mut().for_each(|text| HIDDEN.clone_into(text));
}

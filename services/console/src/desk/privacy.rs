//! What a viewer is not shown: anything that can quote a payload or a provider, and what people wrote about them.

use amends_core::{
    Evidence,
    rules::{Awaited, StepSummary},
    wire::{
        Subject,
        console::{Case, SagaDetail},
    },
};

const HIDDEN: &str = "(hidden from viewers)";

pub(super) fn hide_case(case: &mut Case) {
    (case.error, case.offers, case.notes) = (HIDDEN.to_owned(), Vec::new(), Vec::new());
    if let Some(request) = &mut case.request {
        [&mut request.reason, &mut request.refusal, &mut request.payload].into_iter().for_each(hide);
    }
    match &mut case.subject {
        Subject::Step(stuck) => stuck.steps.iter_mut().for_each(hide_step),
        Subject::Record(dead) => hide(&mut dead.key),
        Subject::Foreign(foreign) => hide(&mut foreign.key),
        Subject::Overdue { awaited, .. } => awaited.iter_mut().for_each(hide_awaited),
        Subject::Paused { .. } | Subject::Unsent { .. } => {}
    }
}

pub(super) fn hide_saga(saga: &mut SagaDetail) {
    saga.offers.clear();
    saga.cases.iter_mut().for_each(hide_case);
    saga.steps.iter_mut().for_each(hide_step);
    saga.awaited.iter_mut().for_each(hide_awaited);
    saga.cancels.iter_mut().for_each(|cancel| HIDDEN.clone_into(&mut cancel.reason));
    for entry in &mut saga.timeline {
        hide(&mut entry.reason);
        hide_evidence(&mut entry.evidence);
        if let Some(by) = &mut entry.by {
            hide(&mut by.reason);
            by.receipt = None;
        }
    }
}

fn hide_step(step: &mut StepSummary) {
    hide(&mut step.rejection);
    [&mut step.effect, &mut step.compensation, &mut step.confirmation].into_iter().for_each(hide_evidence);
    step.residual.iter_mut().for_each(|residual| HIDDEN.clone_into(&mut residual.reason));
}

fn hide_awaited(awaited: &mut Awaited) {
    hide(&mut awaited.after_error);
}

/// A reference stays, since it is what people quote to each other.
fn hide_evidence(evidence: &mut Evidence) {
    evidence.note = None;
}

fn hide(text: &mut Option<String>) {
    text.iter_mut().for_each(|text| HIDDEN.clone_into(text));
}

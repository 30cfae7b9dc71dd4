//! How much a saga update matters to a service.

use super::{
    Owner, advance,
    situation::{Run, Situation},
    status,
};
use crate::{
    Flow, Saga, StepState, Terms,
    wire::{Happening, SagaChanged},
};

/// What a service is to do with a saga update.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relevance {
    /// It can make no difference, and need not be stored.
    None,
    /// It must be stored, but leaves the service no move. A later update may well say it all again.
    Later,
    /// The same, but it tells of the end, so no later update is to be expected.
    Last,
    /// It may leave the service a move, or be the end that the starter waits for.
    Now,
}

/// What `service` is to do with `update`.
pub fn relevance(flow: &Flow, update: &SagaChanged, service: &str) -> Relevance {
    let SagaChanged { saga, entries, again, .. } = update;
    let is_starter = service == flow.starter();
    let has_only_begun = !entries.is_empty() && entries.iter().all(|entry| entry.happening == Happening::Intent);
    let later = || if status(flow, saga).has_ended() { Relevance::Last } else { Relevance::Later };

    if *again {
        return Relevance::Now;
    }
    if !saga.goes_well() {
        // What led to a beginning has had an update of its own, unless it is a cancel or a link of the starter's.
        let is_routine = has_only_begun && entries.iter().all(|entry| entry.service != flow.starter());
        let can_wait = is_routine || (!is_starter && is_out_of(flow, saga, service));
        return if can_wait { later() } else { Relevance::Now };
    }
    if is_starter && saga.steps.is_empty() {
        // It has stored its own start, and need hear of it only if that leaves it a move or a timer.
        let starter = Owner { service, terms: &|_| Terms::default(), idle: &[], heard_at: saga.started_at };
        let moves = advance(flow, &mut saga.clone(), &starter, saga.started_at);
        let is_idle = !moves.cancelled && moves.entries.is_empty() && moves.review_at.is_none();
        return if is_idle { Relevance::None } else { Relevance::Now };
    }
    // No rule tells a step that has just begun from one that has not, and its owner will speak of it again.
    if !is_starter && has_only_begun {
        return Relevance::None;
    }

    let situation = Situation::new(flow, saga);
    let open = || situation.runs.iter().filter(|run| !run.is_finished());
    let own = || open().filter(|run| run.step.owner() == service);
    let is_done = |run: &&Run<'_>| run.record.state == StepState::Done;
    // The update at such a step's end will have all that this has, and comes before any move of the service.
    let stands_between = |next: &Run<'_>| {
        !next.is_undecided
            && situation.runs.iter().filter(is_done).all(|done| next.step.ancestors.contains(done.place))
            && own().all(|own| own.step.ancestors.contains(next.place))
    };
    let can_wait = match is_starter {
        true => !situation.pivot_won && open().any(stands_between),
        false => own().next().is_none() || open().any(stands_between),
    };
    if can_wait { later() } else { Relevance::Now }
}

/// Whether each step of `service` has never happened or has been undone, as its own record says.
fn is_out_of(flow: &Flow, saga: &Saga, service: &str) -> bool {
    let is_over = |run: &Run<'_>| run.record.state.never_happened() || run.record.state == StepState::Compensated;
    Situation::new(flow, saga).runs.iter().filter(|run| run.step.owner() == service).all(is_over)
}

//! Starting, skipping and undoing: the moves that follow from the view alone.

use std::time::Duration;

use super::{
    situation::{Situation, UndoGate},
    write,
};
use crate::{Cancel, Flow, Saga, StepState, Timestamp, flow::StepSet, text::one_line, wire::Entry};

/// What [`advance`] did.
#[derive(Debug, Default)]
pub struct Advance {
    /// The changes made to the service's steps, in order.
    pub entries: Vec<Entry>,
    /// When to call [`advance`] again even if nothing is heard.
    pub review_in: Option<Duration>,
}

/// The answer to a cancel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cancelled {
    /// The request is recorded. It stops the saga unless the pivot is already on its way.
    Requested,
    /// The saga was stopping already.
    AlreadyStopping,
    /// The pivot has succeeded, and the saga goes on to its end.
    TooLate,
}

/// Makes every move that `service` can make in `saga` without running a handler.
///
/// `silence` is how long the view has gone without news.
pub fn advance(flow: &Flow, saga: &mut Saga, service: &str, silence: Duration, now: Timestamp) -> Advance {
    let mut entries = Vec::new();
    loop {
        let situation = Situation::new(flow, saga);
        let mine: StepSet = (0..flow.steps().len()).filter(|&index| flow.steps()[index].owner() == service).collect();
        let undos: Vec<_> = mine
            .iter()
            .filter_map(|index| Some((index, silence_before_undo(flow, &situation, mine, index)?)))
            .collect();

        let opening = mine.iter().find_map(|index| Some((index, situation.opening_move(index)?)));
        let undo = undos.iter().find(|(_, wait)| *wait <= silence).map(|&(index, _)| (index, StepState::Compensating));
        let Some((index, state)) = opening.or(undo) else {
            return Advance { entries, review_in: undos.iter().map(|&(_, wait)| wait - silence).min() };
        };
        let mut entry = write(saga, &flow.steps()[index], now, |record| {
            record.state = state;
            record.attempts = 0;
        });
        if matches!(state, StepState::Skipped | StepState::Compensating) {
            entry.reason = cause_of_stop(saga);
        }
        entries.push(entry);
    }
}

/// Records a request to stop. Only the starter may call it.
pub fn cancel(flow: &Flow, saga: &mut Saga, reason: &str, now: Timestamp) -> Cancelled {
    let situation = Situation::new(flow, saga);
    if situation.done.contains(flow.pivot()) {
        Cancelled::TooLate
    } else if situation.stopping {
        Cancelled::AlreadyStopping
    } else {
        saga.cancel = Some(Cancel { at: now, reason: one_line(reason, 512) });
        Cancelled::Requested
    }
}

/// How much silence lets a step's undo begin, or `None` if no amount does.
fn silence_before_undo(flow: &Flow, situation: &Situation<'_>, mine: StepSet, index: usize) -> Option<Duration> {
    match situation.undo_gate(index) {
        UndoGate::Open => Some(Duration::ZERO),
        // The steps ahead that are themselves waiting run out of patience first, and keep their turn.
        UndoGate::Behind(ahead) if !ahead.meets(mine) => {
            let waiting = ahead.iter().filter(|&other| matches!(situation.undo_gate(other), UndoGate::Behind(_)));
            Some(waiting.fold(flow.patience(), |wait, _| wait + flow.patience()))
        }
        UndoGate::Behind(_) | UndoGate::NeedsEvidence | UndoGate::NotDue => None,
    }
}

fn cause_of_stop(saga: &Saga) -> Option<String> {
    let failed = saga.steps.iter().find(|(_, record)| record.state == StepState::Failed);
    let failure = failed.map(|(name, _)| format!("`{name}` failed"));
    failure.or_else(|| saga.cancel.as_ref().map(|cancel| format!("cancelled: {}", cancel.reason)))
}

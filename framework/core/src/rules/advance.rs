//! The moves that follow from the view and the time alone.

use super::{cancel::cancel, draft::Draft, situation::Situation, turns::turns};
use crate::{Cancel, CancelMode, Flow, Saga, Terms, Timestamp, wire::Entry};

/// A service, as it comes to one of its sagas.
pub struct Owner<'a> {
    /// Its name.
    pub service: &'a str,
    /// The terms on which it starts the named step.
    pub terms: &'a dyn Fn(&str) -> Terms,
    /// Its active steps that are known to have no attempt in flight.
    pub idle: &'a [String],
    /// When its view last changed.
    pub heard_at: Timestamp,
}

/// What [`advance`] did.
#[derive(Debug, Default)]
pub struct Advance {
    /// The changes made to the service's steps, in order.
    pub entries: Vec<Entry>,
    /// Whether the saga's deadline cancelled it.
    pub cancelled: bool,
    /// Active steps that would be interrupted if they were known to be idle.
    pub held_up: Vec<String>,
    /// When to call [`advance`] again even if nothing is heard.
    pub review_at: Option<Timestamp>,
}

/// Makes every move that `owner` can make in `saga` without running a handler.
pub fn advance(flow: &Flow, saga: &mut Saga, owner: &Owner<'_>, now: Timestamp) -> Advance {
    let mut advance = Advance::default();
    if deadline_would_cancel(&Situation::new(flow, saga), owner) && saga.deadline <= now {
        let reason = "its deadline passed".to_owned();
        cancel(flow, saga, Cancel { mode: CancelMode::Undo, at: now, reason, author: None });
        advance.cancelled = true;
    }
    while let Some(draft) = next(&Situation::new(flow, saga), owner, &mut advance, now) {
        advance.entries.push(draft.enter(saga));
    }
    advance
}

/// The next move. If there is none, `advance` is left saying what is to come.
fn next(situation: &Situation<'_>, owner: &Owner<'_>, advance: &mut Advance, now: Timestamp) -> Option<Draft> {
    advance.held_up.clear();
    advance.review_at = deadline_would_cancel(situation, owner).then_some(situation.saga.deadline);
    let heard_at = if advance.entries.is_empty() { owner.heard_at } else { now };
    for run in situation.runs.iter().filter(|run| run.step.owner() == owner.service) {
        let has_just_moved = advance.entries.iter().any(|entry| entry.step == run.name);
        for (due, turn) in turns(situation, run, heard_at) {
            if due > now {
                advance.review_at = Some(advance.review_at.map_or(due, |other| other.min(due)));
            } else if run.record.state.is_active() && !has_just_moved && !owner.idle.contains(&run.name) {
                advance.held_up.push(run.name.clone());
                break;
            } else {
                let mut draft = Draft::new(situation, run, now);
                turn.take(situation, &mut draft, || (owner.terms)(run.step.name()));
                return Some(draft);
            }
        }
    }
    None
}

fn deadline_would_cancel(situation: &Situation<'_>, owner: &Owner<'_>) -> bool {
    let flow = situation.flow;
    flow.declaration().deadline_cancels
        && flow.starter() == owner.service
        && !situation.stopping
        && !situation.pivot_won
}

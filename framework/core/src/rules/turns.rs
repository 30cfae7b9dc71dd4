//! What falls due for one step, and when, if nothing more is heard.

use super::{
    draft::Draft,
    situation::{Run, Situation, UndoGate},
};
use crate::{
    Cause, Evidence, Json, Phase, Residual, StepKind, StepState, Terms, Timestamp, later,
    step::{Look, Stage},
    wire::Happening,
};

pub(super) const AT_ONCE: Timestamp = Timestamp::MIN_UTC;
pub(super) const KEY_EXPIRED: &str =
    "the outcome is unknown and the provider does not honour the key now, so another call could take effect twice";

/// A move that needs no handler.
pub(super) enum Turn {
    Start,
    /// The saga is stopping, and the step has had no effect.
    Skip,
    /// The named hold has too little time left for the pivot.
    SpareThePivot(String),
    Confirm,
    Lapse,
    LapsedPastThePivot,
    Undo,
    /// The undo needs the named step gone, and its effect is to stay.
    Block(String),
    /// No answer has come.
    Silence,
    OutOfTime,
    KeyExpired,
    ReviewResidual(Phase),
}

/// The turns of `run`. Of those that are due, the first wins. `heard_at` is when the view last changed.
pub(super) fn turns(situation: &Situation<'_>, run: &Run<'_>, heard_at: Timestamp) -> Vec<(Timestamp, Turn)> {
    let record = run.record;
    let mut turns = Vec::new();
    let is_unstarted =
        record.state == StepState::Pending || (record.state.is_under_way_in(Phase::Forward) && !record.in_doubt());
    if is_unstarted && situation.calls_off(run) {
        return vec![(AT_ONCE, Turn::Skip)];
    }
    let would_repeat =
        record.state.is_active() && record.progress.look != Look::Last && record.progress.retried_at.is_none();
    if run.step.kind() == StepKind::Pivot && (is_unstarted || would_repeat) {
        let holds = situation.runs.iter().filter_map(|hold| Some((hold.record.usable_until()?, &hold.name)));
        turns.extend(holds.min().map(|(until, hold)| (until, Turn::SpareThePivot(hold.clone()))));
    }
    if situation.undo_is_due(run) {
        turns.extend(undo(situation, run, heard_at));
    }
    turns.extend(
        record.residuals.iter().filter_map(|(&phase, left)| Some((left.review_at?, Turn::ReviewResidual(phase)))),
    );

    match (record.state, record.state.under_way()) {
        (StepState::Pending, _) if situation.is_ready(run) => turns.push((AT_ONCE, Turn::Start)),
        (StepState::Lapsed, _) if situation.pivot_won => turns.push((AT_ONCE, Turn::LapsedPastThePivot)),
        (StepState::Done, _) if run.step.kind() == StepKind::Hold => {
            turns.extend(record.lapses_at().map(|at| (at, Turn::Lapse)));
            turns.extend(situation.pivot_won.then_some((AT_ONCE, Turn::Confirm)));
        }
        (_, Some((_, Stage::Trying | Stage::Unknown))) => {
            // A lookup is how a wait ends, even one that ran to the deadline.
            let limit = situation.time_limit(run).filter(|_| record.progress.look != Look::Last);
            turns.extend(limit.map(|at| (at, Turn::OutOfTime)));
            let expiry = record.repeatable_until().filter(|_| record.terms.lookup.is_none());
            turns.extend(expiry.map(|at| (at, Turn::KeyExpired)));
        }
        (_, Some((_, Stage::Waiting))) => {
            turns.extend(record.progress.wait.as_ref().map(|wait| (wait.until, Turn::Silence)))
        }
        (_, Some((phase, Stage::Stuck))) => {
            let was_blocked = record.troubles.get(&phase).is_some_and(|trouble| trouble.cause == Cause::Needs);
            let is_free = was_blocked && matches!(situation.needs_gate(run), UndoGate::Open);
            turns.extend(is_free.then_some((AT_ONCE, Turn::Undo)));
        }
        _ => {}
    }
    turns
}

fn undo(situation: &Situation<'_>, run: &Run<'_>, heard_at: Timestamp) -> Option<(Timestamp, Turn)> {
    let turn = match situation.needs_gate(run) {
        UndoGate::Open => Turn::Undo,
        UndoGate::Blocked(accepted) => Turn::Block(accepted),
        UndoGate::NeedsEvidence | UndoGate::Behind(_) => return None,
    };
    let UndoGate::Behind(ahead) = situation.order_gate(run) else { return Some((AT_ONCE, turn)) };
    let (mut quiet_from, mut patience) = (heard_at, situation.flow.patience());
    for other in situation.among(ahead) {
        if other.step.owner() == run.step.owner() {
            return None;
        }
        // An owner that has said how long it waits is not silent until then.
        let progress = &other.record.progress;
        quiet_from = progress.wait.iter().map(|wait| wait.until).chain(progress.not_before).fold(quiet_from, Ord::max);
        // The steps ahead that are themselves waiting run out of patience first, and keep their turn.
        if situation.undo_is_due(other) && matches!(situation.order_gate(other), UndoGate::Behind(_)) {
            patience += situation.flow.patience();
        }
    }
    Some((later(quiet_from, patience), turn))
}

impl Turn {
    pub(super) fn take(self, situation: &Situation<'_>, draft: &mut Draft, terms: impl FnOnce() -> Terms) {
        let motive = || situation.stop().map(|(_, why)| why);
        let last_error = draft.record.progress.error.as_ref().map(|error| format!(". The last error: {error}"));
        let last_error = last_error.unwrap_or_default();
        match self {
            Self::Start if draft.step.closes => draft.succeed(Json::null(), Evidence::default(), draft.now),
            Self::Start => {
                draft.record.terms = terms().clipped();
                draft.begin(Phase::Forward, None);
            }
            Self::Skip => {
                draft.reason = motive();
                draft.end(StepState::Skipped, Happening::Skip);
            }
            Self::SpareThePivot(hold) if draft.record.in_doubt() => {
                draft.last_resort(
                    Cause::Unknown,
                    format!("the hold `{hold}` has too little time left for a repeat{last_error}"),
                );
            }
            Self::SpareThePivot(hold) => {
                draft.reason = Some(format!("the hold `{hold}` was about to lapse"));
                draft.record.rejection.clone_from(&draft.reason);
                draft.end(StepState::Skipped, Happening::Skip);
            }
            Self::Confirm => draft.begin(Phase::Confirmation, None),
            Self::Lapse => draft.end(StepState::Lapsed, Happening::Lapse),
            Self::LapsedPastThePivot => {
                draft.begin(Phase::Confirmation, None);
                draft.escalate(Cause::Lapsed, "the pivot has succeeded, and the hold lapsed unconfirmed".to_owned());
            }
            Self::Undo | Self::Block(_) => {
                draft.record.voided |= draft.record.state.is_under_way_in(Phase::Forward);
                draft.begin(Phase::Compensation, motive());
                if let Self::Block(accepted) = self {
                    let detail = format!("it needs `{accepted}` gone, and that effect has been accepted as residual");
                    draft.escalate(Cause::Needs, detail);
                }
            }
            Self::Silence => silence(draft),
            Self::OutOfTime => draft.run_out_of_time(&last_error),
            Self::KeyExpired => draft.escalate(Cause::Unknown, format!("{KEY_EXPIRED}{last_error}")),
            Self::ReviewResidual(phase) => review(draft, phase),
        }
    }
}

fn silence(draft: &mut Draft) {
    let whom = draft.record.progress.wait.as_ref().map_or("", |wait| &wait.whom);
    let detail = format!("no answer came from {whom} in time");
    let was_for_approval = draft.record.troubles.contains_key(&draft.phase);
    if draft.record.in_doubt() && !was_for_approval {
        draft.last_resort(Cause::Unanswered, detail);
    } else if draft.record.progress.wait.as_ref().map(|wait| wait.until) == draft.time_limit {
        draft.give_up(Cause::Unanswered, detail);
    } else {
        draft.refuse(Cause::Unanswered, detail);
    }
}

fn review(draft: &mut Draft, phase: Phase) {
    let is_unfinished = draft.record.left_in() == Some(phase);
    let Some(Residual { author, reason, .. }) = draft.record.residuals.remove(&phase) else { return };
    let detail = format!("the residual effect that {author} accepted is due for review: {reason}");
    draft.phase = phase;
    if is_unfinished {
        draft.escalate(Cause::Review, detail);
    } else {
        draft.trouble(Cause::Review, detail);
    }
}

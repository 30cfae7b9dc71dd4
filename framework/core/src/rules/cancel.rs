//! Stopping a saga, or taking it back.

use serde::{Deserialize, Serialize};

use super::situation::Situation;
use crate::{Cancel, CancelMode, Flow, Saga, StepKind, text::one_line};

/// The answer to a cancel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cancelled {
    /// The request is recorded. It stops the saga unless the pivot is already on its way.
    Requested,
    /// The saga was stopping already, and nothing has changed.
    AlreadyStopping,
    /// The pivot has succeeded, and the saga goes on to its end.
    TooLate,
    /// The flow has no such thing. Holds cannot be kept, and neither they nor a declared pivot can be taken back.
    /// Nor can a saga whose version has been dropped.
    NotPossible,
}

/// Records a request to stop. Only the starter may call it.
///
/// A request to take back a saga that has not completed is a plain cancel. It also undoes one that was stopped and kept.
pub fn cancel(flow: &Flow, saga: &mut Saga, request: Cancel) -> Cancelled {
    match mode_for(&Situation::new(flow, saga), request.mode) {
        Ok(mode) => {
            let (reason, author) = (one_line(&request.reason, 512), request.author.map(|name| one_line(&name, 64)));
            saga.cancels.insert(Cancel { mode, at: request.at, reason, author });
            Cancelled::Requested
        }
        Err(answer) => answer,
    }
}

/// What has come of the request to stop, if there was one: [`Cancelled::TooLate`] once the pivot has won.
pub fn cancellation(flow: &Flow, saga: &Saga) -> Option<Cancelled> {
    let answer = if Situation::new(flow, saga).pivot_won { Cancelled::TooLate } else { Cancelled::Requested };
    saga.cancels.last().map(|_| answer)
}

/// The mode that a request would be recorded with.
pub(super) fn mode_for(situation: &Situation<'_>, asked: CancelMode) -> Result<CancelMode, Cancelled> {
    let steps = situation.flow.steps();
    let has_holds = steps.iter().any(|step| step.kind() == StepKind::Hold);
    match asked {
        CancelMode::TakeBack if situation.pivot_won && steps[situation.flow.pivot()].closes && !has_holds => Ok(asked),
        CancelMode::TakeBack if situation.pivot_won => Err(Cancelled::NotPossible),
        _ if situation.pivot_won => Err(Cancelled::TooLate),
        CancelMode::TakeBack if situation.keeping => Ok(CancelMode::Undo),
        _ if situation.stopping => Err(Cancelled::AlreadyStopping),
        CancelMode::Keep if has_holds => Err(Cancelled::NotPossible),
        _ => Ok(asked.min(CancelMode::Undo)),
    }
}

//! How an attempt can end.

use std::time::Duration;

use amends_core::rules::{Obstacle, Pending};

use super::flow::Step;
use crate::error::{BoxError, Failure};

/// How an attempt at a step ends.
pub type StepResult<S> = Result<<S as Step>::Output, StepError<<S as Step>::Rejection>>;

/// How a batch of attempts at a step ends: with an output or a rejection for each, or with one failure.
pub type BatchResult<S> = Result<Vec<Result<<S as Step>::Output, <S as Step>::Rejection>>, Failure>;

/// How an attempt at a compensation or a confirmation ends. Rejecting it with an [`Obstacle`] opens a case.
pub type UndoResult = Result<(), StepError<Obstacle>>;

/// What a lookup of a step finds: its output, nothing, or by [`reject`] the provider's no.
pub type Found<S> = Result<Option<<S as Step>::Output>, StepError<<S as Step>::Rejection>>;

/// Why an attempt has no output.
#[derive(Debug)]
pub enum StepError<R> {
    /// A decision: it will not happen. See [`reject`].
    Rejected(R),
    /// The answer comes later. See [`accepted`] and [`ask`].
    Pending(Pending),
    /// An accident, which is what `?` makes of an error: it is tried again.
    Failed(Failure),
}

/// Says that the work will not happen, and has had no effect. The saga then compensates, unless the
/// step has another policy.
pub fn reject<T, R>(rejection: R) -> Result<T, StepError<R>> {
    Err(StepError::Rejected(rejection))
}

/// Says that `provider` has taken the work on, and that an [`Answer`](crate::Answer) will tell how it went.
///
/// The wait holds no worker. With no answer `within` the time, the outcome is unknown: it is looked
/// up if the contract allows, and then goes to a person.
pub fn accepted<T, R>(provider: &str, within: Duration) -> Result<T, StepError<R>> {
    Err(StepError::Pending(Pending { whom: provider.to_owned(), within, is_question: false }))
}

/// Says that the step has put a question to `whom`, and that an [`Answer`](crate::Answer) will bring the reply.
///
/// The wait holds no worker. Silence `within` the time is a no, and a saga that stops withdraws the
/// question. What a local step has written commits now, and nothing undoes it.
pub fn ask<T, R>(whom: &str, within: Duration) -> Result<T, StepError<R>> {
    Err(StepError::Pending(Pending { whom: whom.to_owned(), within, is_question: true }))
}

impl<R> StepError<R> {
    /// Turns a rejection into one of another type.
    pub fn map<Q>(self, convert: impl FnOnce(R) -> Q) -> StepError<Q> {
        match self {
            Self::Rejected(rejection) => StepError::Rejected(convert(rejection)),
            Self::Pending(pending) => StepError::Pending(pending),
            Self::Failed(failure) => StepError::Failed(failure),
        }
    }
}

impl<R, E: Into<BoxError>> From<E> for StepError<R> {
    fn from(error: E) -> Self {
        Self::Failed(Failure::new(error))
    }
}

impl<R> From<Failure> for StepError<R> {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

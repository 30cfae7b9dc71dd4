//! The traits that a step's code implements.

use sqlx::PgConnection;

use crate::{Context, Failure, Step, error::BoxError};

/// A local step: one that only writes to its service's database.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no code for the local step `{S}`",
    note = "add `impl Run<{S}> for {Self}`, or use `external_step` for a step that calls someone else"
)]
pub trait Run<S: Step>: Send + Sync + 'static {
    /// Does the step in `tx`. Its writes commit together with its ledger entry and its event. On a
    /// rejection or a failure they are rolled back.
    fn run(&self, tx: &mut PgConnection, cx: &Context<S>) -> impl Future<Output = StepResult<S>> + Send;
}

/// The compensation of a local step. Registering an Undoable step without one does not compile:
///
/// ```compile_fail,E0277
/// # use amends::prelude::*;
/// flow! {
///     Checkout(u64) = "checkout", version 1, started by "orders";
///     Undoable Reserve = "reserve" in "stock" -> Result<(), Never>;
/// }
///
/// struct Stock;
///
/// impl Run<Reserve> for Stock {
///     async fn run(&self, _: &mut PgConnection, _: &Context<Reserve>) -> StepResult<Reserve> {
///         Ok(())
///     }
/// }
///
/// # fn register(service: Service) -> Service {
/// service.step(Reserve, Stock) // step `Reserve` is Undoable, but `Stock` has no undo for it
/// # }
/// ```
#[diagnostic::on_unimplemented(
    message = "step `{S}` is Undoable, but `{Self}` has no undo for it",
    note = "add `impl Undo<{S}> for {Self}`, or declare the step Kept if its effect may stay"
)]
pub trait Undo<S: Step>: Run<S> {
    /// Counteracts the effect that `receipt` describes. Much may have happened since, so work from
    /// the receipt and not from how things stand now.
    fn undo(
        &self,
        tx: &mut PgConnection,
        cx: &Context<S>,
        receipt: S::Output,
    ) -> impl Future<Output = UndoResult> + Send;
}

/// An external step: one that calls someone else.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no code for the external step `{S}`",
    note = "add `impl Call<{S}> for {Self}`, or use `step` for a step that only writes to the database"
)]
pub trait Call<S: Step>: Send + Sync + 'static {
    /// Makes the call, passing [`Context::key`] as its idempotency key.
    ///
    /// Any failure leaves the outcome unknown, and the call is repeated under the same key.
    /// [`reject`] only on the provider's word that the request with this key had no effect and
    /// never will. A 403 or a 429 is no such word, since an earlier attempt may have landed.
    fn call(&self, cx: &Context<S>) -> impl Future<Output = StepResult<S>> + Send;
}

/// The compensation of an external step.
#[diagnostic::on_unimplemented(
    message = "step `{S}` is Undoable, but `{Self}` has no undo for it",
    note = "add `impl CallUndo<{S}> for {Self}`, or declare the step Kept if its effect may stay"
)]
pub trait CallUndo<S: Step>: Call<S> {
    /// Counteracts the effect that `receipt` describes. [`Context::key`] is the undo's own key.
    fn undo(&self, cx: &Context<S>, receipt: S::Output) -> impl Future<Output = UndoResult> + Send;
}

/// How an attempt at a step ends.
pub type StepResult<S> = Result<<S as Step>::Output, StepError<<S as Step>::Rejection>>;

/// How an attempt at a compensation ends. It cannot be rejected: it is done, or goes to a person.
pub type UndoResult = Result<(), Failure>;

/// Why an attempt at a step has no output.
#[derive(Debug)]
pub enum StepError<R> {
    /// A decision: the step will not happen, and the saga compensates.
    Rejected(R),
    /// An accident, which is what `?` makes of an error: the step is tried again.
    Failed(Failure),
}

/// Fails the step for good, so that the saga stops and compensates.
pub fn reject<T, R>(rejection: R) -> Result<T, StepError<R>> {
    Err(StepError::Rejected(rejection))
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

//! The traits that a step's code implements.

use amends_core::{Term, rules::Obstacle};
use sqlx::PgConnection;

use super::{
    authority::Ruling,
    context::Context,
    flow::Step,
    result::{BatchResult, Found, StepError, StepResult, UndoResult},
};
use crate::error::Failure;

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

/// A local step that can be done for many sagas in one statement. It takes the place of [`Run`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no code for batches of the local step `{S}`",
    note = "add `impl RunBatch<{S}> for {Self}`, or use `step` for one saga at a time"
)]
pub trait RunBatch<S: Step>: Send + Sync + 'static {
    /// Does the step for each of `batch` in `tx`, and returns a result for each, in order. A batch is whatever was
    /// waiting, up to 512, and may be a single saga.
    ///
    /// If any is rejected, the batch is rolled back and run again without those, so a rejection leaves no write.
    /// On an error it is rolled back and halved, until the bad one is alone. Only that one spends an attempt.
    fn run_batch(&self, tx: &mut PgConnection, batch: &[Context<S>]) -> impl Future<Output = BatchResult<S>> + Send;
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
/// service.step(Reserve, Stock) // step `Reserve` is declared with an undo, but `Stock` has none for it
/// # }
/// ```
#[diagnostic::on_unimplemented(
    message = "step `{S}` is declared with an undo, but `{Self}` has none for it",
    note = "add `impl Undo<{S}> for {Self}`, or declare the step Kept if its effect may stay"
)]
pub trait Undo<S: Step>: Send + Sync + 'static {
    /// Counteracts the effect that `receipt` describes. Much may have happened since, so work from
    /// the receipt and not from how things stand now.
    fn undo(
        &self,
        tx: &mut PgConnection,
        cx: &Context<S>,
        receipt: S::Output,
    ) -> impl Future<Output = UndoResult> + Send;
}

/// The confirmation of a local hold. Nothing runs when one lapses, so store its expiry with it.
#[diagnostic::on_unimplemented(
    message = "step `{S}` is a Hold, but `{Self}` cannot confirm it",
    note = "add `impl Confirm<{S}> for {Self}`"
)]
pub trait Confirm<S: Step>: Send + Sync + 'static {
    /// How long a hold lasts.
    fn term(&self) -> Term;

    /// Makes `hold` last, or rejects that if it has lapsed.
    fn confirm(
        &self,
        tx: &mut PgConnection,
        cx: &Context<S>,
        hold: S::Output,
    ) -> impl Future<Output = UndoResult> + Send;
}

/// An external step: one that calls someone else.
///
/// ```
/// # use amends::prelude::*;
/// # flow! {
/// #     Checkout(u64) = "checkout", version 1, started by "orders";
/// #     Undoable Charge = "charge" in "payments" -> Result<String, ()>;
/// # }
/// # struct Bank;
/// # impl Bank {
/// #     async fn charge(&self, _: &str, _: u64) -> std::io::Result<Option<String>> { Ok(None) }
/// #     async fn refund(&self, _: &str, _: &str) -> std::io::Result<()> { Ok(()) }
/// # }
/// impl Call<Charge> for Bank {
///     async fn call(&self, cx: &Context<Charge>) -> StepResult<Charge> {
///         self.charge(cx.key(), *cx.input()).await?.map_or_else(|| reject(()), Ok)
///     }
/// }
///
/// impl CallUndo<Charge> for Bank {
///     async fn undo(&self, cx: &Context<Charge>, payment: String) -> UndoResult {
///         Ok(self.refund(cx.key(), &payment).await?)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no code for the external step `{S}`",
    note = "add `impl Call<{S}> for {Self}`, or use `step` for a step that only writes to the database"
)]
pub trait Call<S: Step>: Send + Sync + 'static {
    /// Makes the call, passing [`Context::key`] as its idempotency key.
    ///
    /// Any failure leaves the outcome unknown, and the [`Contract`](crate::Contract) says what follows.
    /// [`reject`](crate::reject) only on the provider's word that the request with this key had no effect and
    /// never will. A 403 or a 429 is no such word, since an earlier attempt may have landed.
    fn call(&self, cx: &Context<S>) -> impl Future<Output = StepResult<S>> + Send;

    /// Asks what became of [`Context::key`], and causes nothing. It is used if the contract says
    /// [`with_lookup`](crate::Contract::with_lookup).
    fn look_up(&self, cx: &Context<S>) -> impl Future<Output = Found<S>> + Send {
        let _ = cx;
        async { Err(Failure::permanent("no lookup was made, because the step has no `look_up`").into()) }
    }

    /// Asks the authority, just before each call: the step's, its undo's or confirmation's, and each
    /// lookup. By default every call is allowed.
    fn authorize(&self, cx: &Context<S>) -> impl Future<Output = Result<Ruling, Failure>> + Send {
        let _ = cx;
        async { Ok(Ruling::default()) }
    }
}

/// The compensation of an external step.
#[diagnostic::on_unimplemented(
    message = "step `{S}` is declared with an undo, but `{Self}` has none for it",
    note = "add `impl CallUndo<{S}> for {Self}`, or declare the step Kept if its effect may stay"
)]
pub trait CallUndo<S: Step>: Call<S> {
    /// Counteracts the effect that `receipt` describes. [`Context::key`] is the undo's own key.
    ///
    /// Name the state that it expects, and reject with [`Obstacle::Conflict`] if the provider finds another.
    fn undo(&self, cx: &Context<S>, receipt: S::Output) -> impl Future<Output = UndoResult> + Send;

    /// Why the effect must no longer be undone, if so. It is asked before each attempt at the undo,
    /// and a reason opens a case. By default there is none. A [`void`](Self::void) has no receipt to ask about.
    fn point_of_no_return(
        &self,
        cx: &Context<S>,
        receipt: S::Output,
    ) -> impl Future<Output = Result<Option<String>, Failure>> + Send {
        let _ = (cx, receipt);
        async { Ok(None) }
    }

    /// As [`Call::look_up`], for the undo.
    fn look_up_undo(&self, cx: &Context<S>) -> impl Future<Output = Result<Option<()>, StepError<Obstacle>>> + Send {
        let _ = cx;
        async { Err(Failure::permanent("no lookup was made, because the step has no `look_up_undo`").into()) }
    }

    /// Undoes whatever [`Context::step_key`] has done, and keeps it from doing anything later. It takes
    /// the place of `undo` for a step whose outcome is unknown, if the contract says
    /// [`undo_by_key`](crate::Contract::undo_by_key).
    fn void(&self, cx: &Context<S>) -> impl Future<Output = UndoResult> + Send {
        let _ = cx;
        async { Err(Failure::permanent("the contract undoes by key, and the step has no `void`").unsent().into()) }
    }
}

/// The confirmation of an external hold.
#[diagnostic::on_unimplemented(
    message = "step `{S}` is a Hold, but `{Self}` cannot confirm it",
    note = "add `impl CallConfirm<{S}> for {Self}`"
)]
pub trait CallConfirm<S: Step>: Call<S> {
    /// How long the provider keeps a hold.
    fn term(&self) -> Term;

    /// Makes `hold` last. [`Context::key`] is the confirmation's own key.
    fn confirm(&self, cx: &Context<S>, hold: S::Output) -> impl Future<Output = UndoResult> + Send;

    /// As [`Call::look_up`], for the confirmation.
    fn look_up_confirmation(
        &self,
        cx: &Context<S>,
    ) -> impl Future<Output = Result<Option<()>, StepError<Obstacle>>> + Send {
        let _ = cx;
        async { Err(Failure::permanent("no lookup was made, because the step has no `look_up_confirmation`").into()) }
    }
}

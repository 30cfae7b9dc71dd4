//! A step's typed code, boxed once so that the runner need not know the types.

use std::{sync::Arc, time::Duration};

use amends_core::{
    Json, Phase, Term, Terms,
    rules::{Errand, Obstacle, Outcome},
};
use futures_util::future::BoxFuture;
use sqlx::PgConnection;
use tokio::time::Instant;

use super::{Brief, contract::Traffic};
use crate::{
    Call, CallConfirm, CallUndo, Confirm, Context, Contract, Failure, Run, Step, StepError, StepResult, Undo,
    UndoResult, error::decode, kind,
};

type Attempted = Result<Outcome, Failure>;
type Erased = dyn for<'a> Fn(Option<&'a mut PgConnection>, &'a Arc<Brief>) -> BoxFuture<'a, Attempted> + Send + Sync;

/// The code of every phase of one step.
pub(crate) struct Code {
    /// Makes one attempt. Only an external step does so with no transaction.
    pub(crate) attempt: Box<Erased>,
    /// Checks that JSON from a person or a webhook is an output of the step.
    pub(super) check_output: fn(&Json) -> Result<(), Failure>,
    pub(crate) terms: Terms,
    pub(crate) traffic: Traffic,
}

/// Holds for the kind of step `S` when `H` has all the code that a local step of that kind needs.
pub trait LocalStep<S: Step, H: Run<S>> {
    #[doc(hidden)]
    fn term(_: &H) -> Option<Term> {
        None
    }

    #[doc(hidden)]
    fn sequel(_: &H, _: &mut PgConnection, _: &Context<S>) -> impl Future<Output = UndoResult> + Send {
        async { Err(nothing_follows().into()) }
    }
}

/// Holds for the kind of step `S` when `H` has all the code that an external step of that kind needs.
pub trait ExternalStep<S: Step, H: Call<S>> {
    #[doc(hidden)]
    fn term(_: &H) -> Option<Term> {
        None
    }

    #[doc(hidden)]
    fn sequel(_: &H, _: &Context<S>) -> impl Future<Output = Attempted> + Send {
        async { Err(nothing_follows()) }
    }
}

macro_rules! kinds {
    (with an undo: $($undone:ident),*; with nothing to follow: $($plain:ident),*) => {
        $(
            impl<S: Step, H: Undo<S>> LocalStep<S, H> for kind::$undone {
                async fn sequel(code: &H, tx: &mut PgConnection, cx: &Context<S>) -> UndoResult {
                    let receipt = cx.receipt()?;
                    code.undo(tx, cx, receipt).await
                }
            }

            impl<S: Step, H: CallUndo<S>> ExternalStep<S, H> for kind::$undone {
                fn sequel(code: &H, cx: &Context<S>) -> impl Future<Output = Attempted> + Send {
                    call_undo(code, cx)
                }
            }
        )*
        $(
            impl<S: Step, H: Run<S>> LocalStep<S, H> for kind::$plain {}
            impl<S: Step, H: Call<S>> ExternalStep<S, H> for kind::$plain {}
        )*
    };
}

kinds!(with an undo: Undoable, Correctable; with nothing to follow: Kept, Pivot, Retried);

impl<S: Step, H: Confirm<S>> LocalStep<S, H> for kind::Hold {
    fn term(code: &H) -> Option<Term> {
        Some(code.term())
    }

    async fn sequel(code: &H, tx: &mut PgConnection, cx: &Context<S>) -> UndoResult {
        let hold = cx.receipt()?;
        code.confirm(tx, cx, hold).await
    }
}

impl<S: Step, H: CallConfirm<S>> ExternalStep<S, H> for kind::Hold {
    fn term(code: &H) -> Option<Term> {
        Some(code.term())
    }

    async fn sequel(code: &H, cx: &Context<S>) -> Attempted {
        if cx.is_lookup() {
            return sequel_found(code.look_up_confirmation(cx).await, cx);
        }
        let hold = cx.receipt()?;
        sequel_outcome(code.confirm(cx, hold).await, cx)
    }
}

impl Code {
    pub(crate) fn local<S: Step<Kind: LocalStep<S, H>>, H: Run<S>>(code: H) -> Self {
        let (terms, code) = (Terms { hold: S::Kind::term(&code), ..Terms::default() }, Arc::new(code));
        let attempt: Box<Erased> = Box::new(move |tx, brief| {
            let code = Arc::clone(&code);
            Box::pin(async move {
                let (tx, cx) = (tx.expect("a local step runs in a transaction"), Context::new(brief)?);
                match brief.phase {
                    Phase::Forward => outcome(code.run(tx, &cx).await, &cx),
                    _ => sequel_outcome(S::Kind::sequel(&code, tx, &cx).await, &cx),
                }
            })
        });
        Self { attempt, check_output: check_output::<S>, terms, traffic: Traffic::default() }
    }

    pub(crate) fn external<S: Step<Kind: ExternalStep<S, H>>, H: Call<S>>(code: H, contract: &Contract) -> Self {
        let (terms, code) = (Terms { hold: S::Kind::term(&code), ..contract.terms() }, Arc::new(code));
        let attempt: Box<Erased> = Box::new(move |_, brief| {
            let code = Arc::clone(&code);
            Box::pin(async move { call(&*code, Context::new(brief)?).await })
        });
        Self { attempt, check_output: check_output::<S>, terms, traffic: contract.traffic }
    }
}

async fn call<S: Step<Kind: ExternalStep<S, H>>, H: Call<S>>(code: &H, mut cx: Context<S>) -> Attempted {
    let asked = Instant::now();
    let ruling = code.authorize(&cx).await?;
    cx.brief.notes().authority = ruling.summary;
    if let Some(outcome) = ruling.instead {
        return Ok(outcome);
    }
    cx.brief.notes().secret = ruling.capability.as_ref().map(|(secret, _)| secret.clone());
    cx.capability = ruling.capability.map(|(secret, lasts)| (secret, asked + lasts.min(Duration::from_hours(24))));
    cx.brief.notes().called = true;
    match cx.phase() {
        Phase::Forward if cx.is_lookup() => {
            code.look_up(&cx).await.transpose().map_or(Ok(Outcome::NotFound), |found| outcome(found, &cx))
        }
        Phase::Forward => outcome(code.call(&cx).await, &cx),
        _ => S::Kind::sequel(code, &cx).await,
    }
}

async fn call_undo<S: Step, H: CallUndo<S>>(code: &H, cx: &Context<S>) -> Attempted {
    match cx.brief.errand {
        Some(Errand::LookUp) => sequel_found(code.look_up_undo(cx).await, cx),
        Some(Errand::Void) => sequel_outcome(code.void(cx).await, cx),
        _ => {
            let (checked, receipt) = (cx.receipt()?, cx.receipt()?);
            match code.point_of_no_return(cx, checked).await.map_err(Failure::unsent)? {
                Some(why) => Ok(Outcome::NoReturn(why)),
                None => sequel_outcome(code.undo(cx, receipt).await, cx),
            }
        }
    }
}

fn outcome<S: Step>(result: StepResult<S>, cx: &Context<S>) -> Attempted {
    let unwritable = |error| Failure::permanent(format!("the step's result cannot be written as JSON: {error}"));
    match result {
        Ok(output) => Ok(succeeded(Json::of(&output).map_err(unwritable)?, cx)),
        Err(StepError::Rejected(rejection)) => Ok(Outcome::Rejected {
            reason: format!("{rejection:?}"),
            rejection: Json::of(&rejection).map_err(unwritable)?,
        }),
        Err(StepError::Pending(pending)) => Ok(Outcome::Pending(pending)),
        Err(StepError::Failed(failure)) => Err(failure),
    }
}

fn sequel_outcome<S: Step>(result: UndoResult, cx: &Context<S>) -> Attempted {
    match result {
        Ok(()) => Ok(succeeded(Json::null(), cx)),
        Err(StepError::Rejected(obstacle)) => Ok(Outcome::Obstructed(obstacle)),
        Err(StepError::Pending(pending)) => Ok(Outcome::Pending(pending)),
        Err(StepError::Failed(failure)) => Err(failure),
    }
}

fn sequel_found<S: Step>(found: Result<Option<()>, StepError<Obstacle>>, cx: &Context<S>) -> Attempted {
    found.transpose().map_or(Ok(Outcome::NotFound), |found| sequel_outcome(found, cx))
}

fn succeeded<S: Step>(output: Json, cx: &Context<S>) -> Outcome {
    Outcome::Succeeded { output, evidence: cx.brief.notes().evidence.clone() }
}

fn check_output<S: Step>(output: &Json) -> Result<(), Failure> {
    decode::<S::Output>("it", output.as_str().as_bytes()).map(drop)
}

fn nothing_follows() -> Failure {
    Failure::permanent("a step of this kind has no undo and no confirmation").unsent()
}

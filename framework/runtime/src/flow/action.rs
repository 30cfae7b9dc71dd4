//! A step's typed code, boxed once so that the runner need not know the types.

use std::sync::Arc;

use amends_core::{Json, Phase, rules::Outcome};
use futures_util::future::BoxFuture;
use sqlx::PgConnection;

use super::Brief;
use crate::{Call, CallUndo, Context, Contract, Failure, Run, Step, StepError, StepResult, Undo, error::decode, kind};

type Attempt<'a> = BoxFuture<'a, Result<Outcome, Failure>>;
type LocalCode = dyn for<'a> Fn(&'a mut PgConnection, &'a Brief) -> Attempt<'a> + Send + Sync;
type ExternalCode = dyn for<'a> Fn(&'a Brief) -> Attempt<'a> + Send + Sync;

/// The code of one phase of one step.
pub(crate) enum Action {
    Local(Box<LocalCode>),
    External { code: Box<ExternalCode>, contract: Contract },
}

/// The code of a step, and of its undo if it has one.
pub struct Actions(pub(crate) Vec<(Phase, Action)>);

/// Holds for the kind of step `S` when `H` has all the code that a local step of that kind needs.
pub trait LocalStep<S, H> {
    #[doc(hidden)]
    fn actions(code: H) -> Actions;
}

/// Holds for the kind of step `S` when `H` has all the code that an external step of that kind needs.
pub trait ExternalStep<S, H> {
    #[doc(hidden)]
    fn actions(code: H, contract: Contract) -> Actions;
}

impl<S: Step, H: Undo<S>> LocalStep<S, H> for kind::Undoable {
    fn actions(code: H) -> Actions {
        let code = Arc::new(code);
        Actions(vec![(Phase::Forward, run(Arc::clone(&code))), (Phase::Compensation, undo(code))])
    }
}

impl<S: Step, H: CallUndo<S>> ExternalStep<S, H> for kind::Undoable {
    fn actions(code: H, contract: Contract) -> Actions {
        let code = Arc::new(code);
        Actions(vec![
            (Phase::Forward, call(Arc::clone(&code), contract)),
            (Phase::Compensation, call_undo(code, contract)),
        ])
    }
}

macro_rules! kinds_with_no_undo {
    ($($kind:ident),*) => {$(
        impl<S: Step, H: Run<S>> LocalStep<S, H> for kind::$kind {
            fn actions(code: H) -> Actions {
                Actions(vec![(Phase::Forward, run(Arc::new(code)))])
            }
        }

        impl<S: Step, H: Call<S>> ExternalStep<S, H> for kind::$kind {
            fn actions(code: H, contract: Contract) -> Actions {
                Actions(vec![(Phase::Forward, call(Arc::new(code), contract))])
            }
        }
    )*};
}

kinds_with_no_undo!(Kept, Pivot, Retried);

impl Action {
    pub(crate) fn run<'a>(&self, tx: Option<&'a mut PgConnection>, brief: &'a Brief) -> Attempt<'a> {
        match self {
            Self::Local(code) => code(tx.expect("a local step runs in a transaction"), brief),
            Self::External { code, .. } => code(brief),
        }
    }
}

fn run<S: Step, H: Run<S>>(code: Arc<H>) -> Action {
    Action::Local(Box::new(move |tx, brief| {
        let code = Arc::clone(&code);
        Box::pin(async move {
            let cx = Context::new(brief)?;
            outcome(code.run(tx, &cx).await, &cx)
        })
    }))
}

fn undo<S: Step, H: Undo<S>>(code: Arc<H>) -> Action {
    Action::Local(Box::new(move |tx, brief| {
        let code = Arc::clone(&code);
        Box::pin(async move {
            let (cx, receipt) = (Context::new(brief)?, receipt::<S>(brief)?);
            code.undo(tx, &cx, receipt).await.map(|()| succeeded(Json::null(), &cx))
        })
    }))
}

fn call<S: Step, H: Call<S>>(code: Arc<H>, contract: Contract) -> Action {
    let code: Box<ExternalCode> = Box::new(move |brief| {
        let code = Arc::clone(&code);
        Box::pin(async move {
            let cx = Context::new(brief)?;
            outcome(code.call(&cx).await, &cx)
        })
    });
    Action::External { code, contract }
}

fn call_undo<S: Step, H: CallUndo<S>>(code: Arc<H>, contract: Contract) -> Action {
    let code: Box<ExternalCode> = Box::new(move |brief| {
        let code = Arc::clone(&code);
        Box::pin(async move {
            let (cx, receipt) = (Context::new(brief)?, receipt::<S>(brief)?);
            code.undo(&cx, receipt).await.map(|()| succeeded(Json::null(), &cx))
        })
    });
    Action::External { code, contract }
}

fn receipt<S: Step>(brief: &Brief) -> Result<S::Output, Failure> {
    let receipt = brief.receipt.as_ref().ok_or_else(|| Failure::permanent("the ledger has no receipt of the step"));
    receipt.and_then(|receipt| decode("the step's receipt", receipt.as_bytes())).map_err(Failure::unsent)
}

fn outcome<S: Step>(result: StepResult<S>, cx: &Context<S>) -> Result<Outcome, Failure> {
    let unwritable = |error| Failure::permanent(format!("the step's result cannot be written as JSON: {error}"));
    match result {
        Ok(output) => Ok(succeeded(Json::of(&output).map_err(unwritable)?, cx)),
        Err(StepError::Rejected(rejection)) => Ok(Outcome::Rejected {
            reason: format!("{rejection:?}"),
            rejection: Json::of(&rejection).map_err(unwritable)?,
        }),
        Err(StepError::Failed(failure)) => Err(failure),
    }
}

fn succeeded<S: Step>(output: Json, cx: &Context<S>) -> Outcome {
    Outcome::Succeeded { output, evidence: cx.evidence().clone() }
}

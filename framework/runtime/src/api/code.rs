//! A step's typed code, boxed once so that the engine need not know the types.

use std::{sync::Arc, time::Duration};

use amends_core::{
    Json, Phase, Term, Terms,
    rules::{AttemptKind, Obstacle, Outcome},
};
use futures_util::future::BoxFuture;
use sqlx::PgConnection;
use tokio::time::Instant;

use super::{
    attempt::AttemptContext,
    context::Context,
    contract::{Contract, Traffic},
    flow::{Step, kind},
    result::{StepError, StepResult, UndoResult},
    step::{Call, CallConfirm, CallUndo, Confirm, Run, RunBatch, Undo},
};
use crate::error::{Failure, decode};

pub(crate) type Attempted = Result<Outcome, Failure>;

/// What came of a group: a failure that may be any member's, or a result for each. One that has none was not run.
pub(crate) type GroupResult<T = Outcome> = Result<Vec<Option<Result<T, Failure>>>, Failure>;

type Local =
    dyn for<'a> Fn(&'a mut PgConnection, Vec<&'a Arc<AttemptContext>>) -> BoxFuture<'a, GroupResult> + Send + Sync;
type External = dyn for<'a> Fn(&'a Arc<AttemptContext>) -> BoxFuture<'a, Attempted> + Send + Sync;

/// The code of every phase of one step.
pub(crate) struct Code {
    pub(crate) body: Body,
    /// Whether a group for the step itself may have more than one member. One for an undo or a confirmation never has.
    pub(crate) is_batched: bool,
    /// Checks that JSON from a person or a webhook is an output of the step.
    pub(crate) check_output: fn(&Json) -> Result<(), Failure>,
    pub(crate) terms: Terms,
    pub(crate) traffic: Traffic,
}

pub(crate) enum Body {
    /// Runs a group of attempts at one phase.
    Local(Box<Local>),
    External(Box<External>),
}

/// Runs a group of attempts at a local step itself.
trait RunGroup<S: Step, H>: 'static {
    fn run(
        code: &H,
        tx: &mut PgConnection,
        group: &[Context<S>],
    ) -> impl Future<Output = Result<Vec<StepResult<S>>, Failure>> + Send;
}

struct OneAtATime;
struct Batched;

/// Holds for the kind of step `S` when `H` has all the code that a local step of that kind needs.
pub trait LocalStep<S: Step, H> {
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
            impl<S: Step, H> LocalStep<S, H> for kind::$plain {}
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

impl<S: Step, H: Run<S>> RunGroup<S, H> for OneAtATime {
    async fn run(code: &H, tx: &mut PgConnection, group: &[Context<S>]) -> Result<Vec<StepResult<S>>, Failure> {
        let mut results = Vec::with_capacity(group.len());
        for cx in group {
            results.push(code.run(tx, cx).await);
        }
        Ok(results)
    }
}

impl<S: Step, H: RunBatch<S>> RunGroup<S, H> for Batched {
    async fn run(code: &H, tx: &mut PgConnection, group: &[Context<S>]) -> Result<Vec<StepResult<S>>, Failure> {
        let results = code.run_batch(tx, group).await?;
        if results.len() != group.len() {
            return Err(Failure::permanent(format!(
                "`run_batch` gave {} results for {} steps",
                results.len(),
                group.len()
            )));
        }
        Ok(results.into_iter().map(|result| result.map_err(StepError::Rejected)).collect())
    }
}

impl Code {
    pub(crate) fn local<S: Step<Kind: LocalStep<S, H>>, H: Run<S>>(code: H) -> Self {
        Self::in_groups::<S, H, OneAtATime>(code)
    }

    pub(crate) fn batched<S: Step<Kind: LocalStep<S, H>>, H: RunBatch<S>>(code: H) -> Self {
        Self { is_batched: true, ..Self::in_groups::<S, H, Batched>(code) }
    }

    pub(crate) fn external<S: Step<Kind: ExternalStep<S, H>>, H: Call<S>>(code: H, contract: &Contract) -> Self {
        let (terms, code) = (Terms { hold: S::Kind::term(&code), ..contract.terms() }, Arc::new(code));
        let body = Body::External(Box::new(move |attempt| {
            let code = Arc::clone(&code);
            Box::pin(async move { call(&*code, Context::new(attempt)?).await })
        }));
        Self { body, is_batched: false, check_output: check_output::<S>, terms, traffic: contract.traffic }
    }

    fn in_groups<S: Step<Kind: LocalStep<S, H>>, H: Send + Sync + 'static, R: RunGroup<S, H>>(code: H) -> Self {
        let (terms, code) = (Terms { hold: S::Kind::term(&code), ..Terms::default() }, Arc::new(code));
        let body = Body::Local(Box::new(move |tx, group| {
            let code = Arc::clone(&code);
            Box::pin(async move {
                let context =
                    |attempt: &Arc<AttemptContext>| attempt.check_still_wanted().and_then(|()| Context::new(attempt));
                let group = match all_or_culprits(group.into_iter().map(context)) {
                    Ok(group) => group,
                    Err(culprits) => return Ok(culprits),
                };
                if let [cx] = &group[..]
                    && cx.phase() != Phase::Forward
                {
                    return Ok(vec![Some(sequel_outcome(S::Kind::sequel(&code, tx, cx).await, cx))]);
                }
                let results = R::run(&code, tx, &group).await?;
                Ok(results.into_iter().zip(&group).map(|(result, cx)| Some(outcome(result, cx))).collect())
            })
        }));
        Self { body, is_batched: false, check_output: check_output::<S>, terms, traffic: Traffic::default() }
    }
}

/// What a group's code is to be given, or else the results of the members that cannot be given to it.
pub(super) fn all_or_culprits<T, U>(
    members: impl Iterator<Item = Result<T, Failure>>,
) -> Result<Vec<T>, Vec<Option<Result<U, Failure>>>> {
    let members: Vec<_> = members.collect();
    if members.iter().all(Result::is_ok) {
        return Ok(members.into_iter().flatten().collect());
    }
    Err(members.into_iter().map(|member| member.err().map(Err)).collect())
}

async fn call<S: Step<Kind: ExternalStep<S, H>>, H: Call<S>>(code: &H, mut cx: Context<S>) -> Attempted {
    let asked = Instant::now();
    let ruling = code.authorize(&cx).await?;
    cx.attempt.notes().authority = ruling.summary;
    if let Some(outcome) = ruling.instead {
        return Ok(outcome);
    }
    cx.attempt.notes().secret = ruling.capability.as_ref().map(|(secret, _)| secret.clone());
    cx.capability = ruling.capability.map(|(secret, lasts)| (secret, asked + lasts.min(Duration::from_hours(24))));
    cx.attempt.check_still_wanted()?;
    cx.attempt.notes().called = true;
    match cx.phase() {
        Phase::Forward if cx.is_lookup() => {
            code.look_up(&cx).await.transpose().map_or(Ok(Outcome::NotFound), |found| outcome(found, &cx))
        }
        Phase::Forward => outcome(code.call(&cx).await, &cx),
        _ => S::Kind::sequel(code, &cx).await,
    }
}

async fn call_undo<S: Step, H: CallUndo<S>>(code: &H, cx: &Context<S>) -> Attempted {
    match cx.attempt.attempt_kind {
        Some(AttemptKind::LookUp) => sequel_found(code.look_up_undo(cx).await, cx),
        Some(AttemptKind::Void) => sequel_outcome(code.void(cx).await, cx),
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
    Outcome::Succeeded { output, evidence: cx.attempt.notes().evidence.clone() }
}

fn check_output<S: Step>(output: &Json) -> Result<(), Failure> {
    decode::<S::Output>("it", output.as_str().as_bytes()).map(drop)
}

fn nothing_follows() -> Failure {
    Failure::permanent("a step of this kind has no undo and no confirmation").unsent()
}

//! A service that moves only when it is told to, one transaction at a time. `amends-test` is built on it.
//!
//! It has the engine's own routing, scheduler and transactions. Only the waiting is left out.

use std::{sync::Arc, time::Duration};

use amends_core::{
    Json, Phase,
    rules::{AttemptKind, FailureKind, Outcome},
    wire::Record,
};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    Engine,
    input::{Entry, Input},
    leases::Lease,
    route::route,
    scheduler::Kind,
};
use crate::{
    api::handler::matches_topic,
    error::Failure,
    exec::{self, AttemptResult, Faults, Job, Work},
    record::Received,
    registry::{Role, short_name},
};

/// The service.
pub struct Stepper {
    engine: Arc<Engine>,
}

/// A call that it has leased and not made. Dropping it is what a crash does.
pub struct Call(Arc<Job>, Lease);

/// A call that has ended, and is not recorded yet. Dropping it is what a crash does.
pub struct Ended(Call, AttemptResult);

/// The user's code that is about to run.
pub struct Site {
    /// Such as `hotel`, `hotel/undo`, `hotel/undo/look-up`, or a handler's name.
    pub name: String,
    /// Whether a final no could be true of it.
    pub may_be_rejected: bool,
    /// Whether other attempts may run in its transaction.
    pub may_share: bool,
}

/// What a test makes of an attempt.
pub enum Injected {
    /// A final no, with its reason, and the code is not run.
    Rejection(String, Json),
    /// An error, and the code is not run.
    Failure(Failure),
    /// It is put off until it can have a transaction of its own, and spends no attempt.
    Isolation,
    /// The process dies before the code runs.
    CrashBeforeRunning,
    /// The code runs, and the process dies before the commit.
    CrashBeforeCommit,
}

/// What came of a transaction.
pub struct Transacted {
    /// Whether the process died before the commit.
    pub has_crashed: bool,
    /// The calls that it has leased.
    pub calls: Vec<Call>,
    /// The local attempts whose code has returned a result, in order.
    pub attempts: Vec<Attempt>,
}

/// A local attempt that was made.
pub struct Attempt {
    /// The id of its step's task, or of its key queue.
    pub task: Uuid,
    /// The [name](Site::name) of its code.
    pub site: String,
    /// Why it has failed, if it has.
    pub error: Option<String>,
    /// Whether others may be to blame for that, so that it runs again alone.
    pub is_inconclusive: bool,
}

struct Injector<'a> {
    inject: &'a mut (dyn FnMut(&Site) -> Option<Injected> + Send),
    is_shared: bool,
    has_crashed: bool,
    attempts: Vec<Attempt>,
}

impl Site {
    /// The name of one phase of a step.
    pub fn name(step: &str, phase: Phase) -> String {
        match phase {
            Phase::Forward => step.to_owned(),
            Phase::Confirmation => format!("{step}/confirm"),
            Phase::Compensation => format!("{step}/undo"),
        }
    }

    /// There is none for the framework's own work.
    fn of(job: &Job, may_share: bool) -> Option<Self> {
        match (&job.work, &job.worker.role) {
            (Work::Record(_), Role::Handler(_)) => {
                Some(Self { name: short_name(&job.worker.name).to_owned(), may_be_rejected: false, may_share })
            }
            (Work::Step(attempt), Role::Step { flow, step, .. }) => {
                let attempt_kind = if attempt.attempt_kind == Some(AttemptKind::LookUp) { "/look-up" } else { "" };
                let is_open = attempt.phase == Phase::Forward && !attempt.record().in_doubt();
                let may_be_rejected = is_open && flow.step(step).is_some_and(|step| !step.declaration().never_rejected);
                Some(Self { name: Self::name(&attempt.step, attempt.phase) + attempt_kind, may_be_rejected, may_share })
            }
            _ => None,
        }
    }
}

impl Stepper {
    pub(crate) fn new(engine: Arc<Engine>) -> Self {
        Self { engine }
    }

    /// Whether it consumes `topic`.
    pub fn reads(&self, topic: &str) -> bool {
        self.engine.registry.topics().iter().any(|pattern| matches_topic(pattern, topic))
    }

    /// Reads a record, for a later transaction to take. Returns whether it may need any action.
    pub fn receive(&mut self, topic: &str, offset: i64, record: &Record) -> bool {
        let (registry, mut is_urgent) = (&self.engine.registry, false);
        for input in route(registry, Received { topic: topic.to_owned(), partition: 0, offset, record: record.clone() })
        {
            let entry = Entry::new(registry, input, None);
            is_urgent |= entry.is_urgent();
            self.engine.scheduler.lock().push(entry);
        }
        is_urgent
    }

    /// Has the next transaction lease what is due, and store the updates that need no action.
    pub fn tick(&mut self) {
        self.engine.scheduler.lock().tick(later());
        self.engine.leases.want_all();
    }

    /// Makes the next transaction, if there is anything to do. `inject` is asked before each local attempt.
    pub async fn transact(
        &mut self,
        dies_before_commit: bool,
        inject: &mut (dyn FnMut(&Site) -> Option<Injected> + Send),
    ) -> Result<Option<Transacted>, String> {
        let Some(batch) = self.engine.scheduler.lock().next(later(), self.engine.leases.has_due_tasks()) else {
            return Ok(None);
        };
        let is_shared = batch.kind == Kind::Shared;
        let mut injector = Injector { inject, is_shared, has_crashed: dies_before_commit, attempts: Vec::new() };
        let finished = self.engine.transact(batch, &mut injector).await;
        let trouble = finished.trouble.clone();
        let calls = self.engine.finish(finished).into_iter().map(|(job, lease)| Call(job, lease)).collect();
        let Injector { has_crashed, attempts, .. } = injector;
        trouble.map_or(Ok(Some(Transacted { has_crashed, calls, attempts })), Err)
    }

    /// Makes a call.
    pub async fn call(&self, call: Call) -> Ended {
        let result = exec::call(&call.0, &self.engine.registry.service, &self.engine.abort).await;
        Ended(call, result)
    }

    /// Leaves a call's result for the next transaction.
    pub fn record(&mut self, Ended(Call(job, lease), result): Ended) {
        self.engine.scheduler.lock().push(Entry::new(&self.engine.registry, Input::Result(job, result, lease), None));
    }

    /// Loses what it has leased. The records that it has not committed come again, as they do after any restart.
    pub fn crash(&mut self) {
        let mut scheduler = self.engine.scheduler.lock();
        for mut entry in scheduler.drain(later()).into_iter().filter(Entry::is_from_kafka) {
            entry.run_share = None;
            scheduler.push(entry);
        }
    }
}

impl Call {
    /// The code that it is to run.
    pub fn site(&self) -> Site {
        Site::of(&self.0, false).expect("a call is a step's")
    }

    /// Ends it without making it. There is no result if the process dies.
    pub fn replace(self, injected: Injected) -> Option<Ended> {
        injected.result(&self.0).map(|result| Ended(self, result))
    }
}

impl Ended {
    /// Puts a timeout in the place of whatever came back.
    pub fn unanswered(self, error: &str) -> Self {
        Self(self.0, AttemptResult::failed(FailureKind::Error, error))
    }
}

impl Injected {
    fn result(self, job: &Job) -> Option<AttemptResult> {
        match self {
            Self::Rejection(reason, rejection) => {
                Some(AttemptResult::Finished(Outcome::Rejected { reason, rejection }))
            }
            Self::Failure(failure) => Some(job.result_of(Err(failure.unsent()))),
            Self::Isolation => Some(AttemptResult::Inconclusive),
            Self::CrashBeforeRunning | Self::CrashBeforeCommit => None,
        }
    }
}

impl Faults for Injector<'_> {
    fn replace(&mut self, job: &Job) -> Option<AttemptResult> {
        if self.has_crashed {
            return Some(AttemptResult::NotMade);
        }
        let injected = (self.inject)(&Site::of(job, self.is_shared)?)?;
        self.has_crashed = matches!(injected, Injected::CrashBeforeRunning | Injected::CrashBeforeCommit);
        if matches!(injected, Injected::CrashBeforeRunning) {
            Some(AttemptResult::NotMade)
        } else {
            injected.result(job)
        }
    }

    fn observe(&mut self, job: &Job, result: &AttemptResult, is_inconclusive: bool) {
        let error = if let AttemptResult::Failed(failed) = result { Some(failed.error.clone()) } else { None };
        let attempt = |site: Site| Attempt { task: job.task.id, site: site.name, error, is_inconclusive };
        self.attempts.extend(Site::of(job, self.is_shared).map(attempt));
    }

    fn may_commit(&mut self) -> bool {
        !self.has_crashed
    }
}

/// A time by which every wait of the scheduler's is over.
fn later() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

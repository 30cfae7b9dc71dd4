//! A claimed task with all that its attempt needs, and how that attempt can end.

use std::{
    any::Any,
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use amends_base::telemetry;
use amends_core::{
    Evidence, Json,
    rules::{Mishap, Outcome, RetryAfter},
    text::{MAX_ERROR_BYTES, one_line},
    wire::{Command, DeadRecord, SagaChanged},
};
use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use sqlx::PgConnection;
use tracing::{Instrument, Span};

use super::{Pledge, Runner, leases::Hold};
use crate::{
    Delivery, Event, Failure, commands,
    events::queue::{self, Head},
    flow::{
        self, Brief, Counted,
        mail::{self, Mail},
    },
    registry::{Registry, Role, Worker},
    tasks::Task,
    trace,
};

pub(super) struct Job {
    pub(super) task: Task,
    pub(super) worker: Arc<Worker>,
    pub(super) work: Work,
    /// Whether it has been in a group that went wrong.
    pub(super) must_run_alone: bool,
    /// How many deadlocks and serialization failures it has met under this lease.
    pub(super) conflicts: u32,
    /// Whether it was let through a pause, to see if the provider is back.
    pub(super) is_probe: bool,
    /// There if neither its task nor the news that led to it is stored.
    pub(super) pledge: Option<Pledge>,
    /// What its last attempt entered in sagas.
    counted: Mutex<Vec<Counted>>,
    _hold: Hold,
}

pub(super) enum Work {
    Record(Head),
    Step(Arc<Brief>),
    /// A review, or a task whose record or step has gone from under it.
    Nothing,
}

/// How an attempt ended.
pub(crate) enum Verdict {
    /// Its code came to a result.
    Settled(Outcome),
    /// There was nothing to try.
    NoAttempt,
    Unsettled {
        mishap: Mishap,
        error: String,
        is_conflict: bool,
        is_unsent: bool,
        retry_after: Option<RetryAfter>,
    },
}

/// Reads what the attempts at `tasks` need. Each has the hold that is at its place in `holds`.
pub(super) async fn load(
    tx: &mut PgConnection,
    runner: &Runner,
    tasks: Vec<Task>,
    holds: Vec<Hold>,
) -> sqlx::Result<Vec<Job>> {
    let Runner { database, registry, .. } = runner;
    let lanes: Vec<_> = tasks.iter().filter(|task| task.saga.is_none()).map(|task| task.id).collect();
    let mut work = HashMap::new();
    work.extend(queue::heads(tx, &lanes).await?.into_iter().map(|(id, head)| (id, Work::Record(head))));
    work.extend(
        flow::briefs(tx, database, registry, &tasks)
            .await?
            .into_iter()
            .map(|(id, brief)| (id, Work::Step(brief.into()))),
    );
    let job = |(task, hold): (Task, Hold)| {
        let (worker, work) = (Arc::clone(runner.worker_of(&task)), work.remove(&task.id).unwrap_or(Work::Nothing));
        Job::new(task, worker, work, hold)
    };
    Ok(tasks.into_iter().zip(holds).map(job).collect())
}

impl Job {
    pub(super) fn new(task: Task, worker: Arc<Worker>, work: Work, hold: Hold) -> Self {
        Self {
            task,
            worker,
            work,
            must_run_alone: false,
            conflicts: 0,
            is_probe: false,
            pledge: None,
            counted: Mutex::default(),
            _hold: hold,
        }
    }

    /// The verdict, if it needs no attempt.
    pub(super) fn foregone(&self) -> Option<Verdict> {
        match &self.work {
            Work::Nothing => Some(Verdict::NoAttempt),
            Work::Record(head) if head.is_behind_horizon => {
                Some(Verdict::mishap(Mishap::Permanent, DeadRecord::BEHIND_HORIZON))
            }
            _ if self.task.crashed => {
                Some(Verdict::mishap(Mishap::Crash, "the process died, or lost its lease, during the attempt"))
            }
            Work::Step(brief) if brief.errand.is_none() => Some(Verdict::NoAttempt),
            Work::Step(_) | Work::Record(_) => None,
        }
    }

    /// Whether it may share a transaction. What has gone wrong before, or is slow, may not.
    pub(super) fn may_share(&self) -> bool {
        !self.is_set_apart() && self.worker.is_quick.load(Relaxed)
    }

    pub(super) fn is_set_apart(&self) -> bool {
        self.must_run_alone || self.worker.limits.alone || self.task.suspect || self.task.attempts > 0
    }

    pub(super) fn counted(&self) -> MutexGuard<'_, Vec<Counted>> {
        self.counted.lock()
    }

    /// Runs the worker's code once. Only an external step does so with no `tx`.
    pub(super) async fn attempt(&self, tx: Option<&mut PgConnection>, registry: &Registry) -> Verdict {
        let (parent, traced) = match &self.work {
            Work::Record(Head { received, .. }) => (
                received.record.envelope().traceparent().map(str::to_owned),
                trace::processing(&registry.service, received),
            ),
            Work::Step(brief) => (Some(brief.traceparent.clone()), trace::attempting(brief)),
            Work::Nothing => (None, Span::none()),
        };
        let span = match traced.record("worker", &self.worker.name).is_disabled() {
            true => tracing::info_span!("attempt", worker = self.worker.name, saga = self.task.saga),
            false => traced,
        };
        let attempt = trace::within(parent, self.run(tx, registry)).instrument(span.clone());
        let attempt = AssertUnwindSafe(attempt).catch_unwind().await;
        let attempt = attempt.unwrap_or_else(|panic| Err(format!("panicked: {}", panic_message(&*panic)).into()));
        match &attempt {
            Ok(Outcome::Rejected { .. } | Outcome::Obstructed(_)) => telemetry::fail(&span, "rejected"),
            Ok(_) => {}
            Err(_) => telemetry::fail(&span, "failed"),
        }
        match (attempt, &self.work) {
            (Ok(mut outcome), Work::Step(brief)) => {
                brief.redact(&mut outcome);
                Verdict::Settled(outcome)
            }
            (Err(failure), Work::Step(brief)) => Verdict::of(&failure, &brief.redacted(&failure.whole())),
            (attempt, _) => attempt.map_or_else(Verdict::from, Verdict::Settled),
        }
    }

    async fn run(&self, tx: Option<&mut PgConnection>, registry: &Registry) -> Result<Outcome, Failure> {
        let (head, tx) = match (&self.work, &self.worker.role, tx) {
            (Work::Step(brief), Role::Step { code, .. }, tx) => return (code.attempt)(tx, brief).await,
            (Work::Record(head), _, Some(tx)) => (head, tx),
            _ => unreachable!("a job's work is loaded to suit its worker"),
        };
        let delivery = Delivery::new(&head.received, self.task.attempts + 1);
        match &self.worker.role {
            Role::Own => {
                let record = &head.received.record;
                // Only the service itself posts mail, and no record from Kafka is routed here under that type.
                let counted = match str::from_utf8(delivery.kind().unwrap_or_default()) {
                    Ok(Command::TYPE) => commands::obey(tx, registry, delivery.data()?).await?,
                    Ok(SagaChanged::TYPE) => flow::hear_alone(tx, registry, delivery.data()?, record).await?,
                    Ok(Mail::TYPE) => mail::open(tx, registry, delivery.data()?).await?,
                    _ => return Err(Failure::permanent("it is none of the framework's messages")),
                };
                *self.counted() = counted;
            }
            Role::Handler(events) => {
                let event = events.iter().find(|event| event.takes(delivery.topic(), delivery.kind()));
                // During a deploy, another instance may have the type.
                (event.ok_or("this instance of the handler does not take the event's type")?.handle)(tx, delivery)
                    .await?;
            }
            Role::Unreadable | Role::Step { .. } | Role::Review => {
                return delivery.check().and(Err(Failure::permanent("no handler takes it")));
            }
        }
        Ok(Outcome::Succeeded { output: Json::null(), evidence: Evidence::default() })
    }
}

impl Verdict {
    pub(super) fn mishap(mishap: Mishap, error: impl AsRef<str>) -> Self {
        Self::Unsettled {
            mishap,
            error: one_line(error.as_ref(), MAX_ERROR_BYTES),
            is_conflict: false,
            is_unsent: false,
            retry_after: None,
        }
    }

    pub(super) fn into_conflict(mut self) -> Self {
        if let Self::Unsettled { is_conflict, .. } = &mut self {
            *is_conflict = true;
        }
        self
    }

    pub(super) fn shutdown() -> Self {
        Self::mishap(Mishap::Interruption, "the service was shut down during the attempt")
    }

    fn of(failure: &Failure, error: &str) -> Self {
        let mishap = match failure.asked_wait() {
            Some(_) => Mishap::Throttled,
            None if failure.is_permanent() => Mishap::Permanent,
            None => Mishap::Error,
        };
        Self::Unsettled {
            mishap,
            error: one_line(error, MAX_ERROR_BYTES),
            is_conflict: failure.is_conflict(),
            is_unsent: failure.is_unsent(),
            retry_after: failure.asked_wait(),
        }
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        Self::of(&failure, &failure.whole())
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref().copied()).unwrap_or("with a value that is not text")
}

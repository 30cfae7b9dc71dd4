//! A claimed task with all that its attempt needs, and how that attempt can end.

use std::{
    any::Any,
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use amends_core::{
    Evidence, Json,
    rules::{Mishap, Outcome},
    text::{MAX_ERROR_BYTES, one_line},
};
use futures_util::FutureExt;
use sqlx::PgConnection;
use tracing::Instrument;

use super::leases::{Hold, Leases};
use crate::{
    Delivery, Failure, cases,
    events::queue::{self, Head},
    flow::{self, Brief},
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
    _hold: Hold,
}

pub(super) enum Work {
    Record(Head),
    Step(Box<Brief>),
    /// A review, or a task whose record or step has gone from under it.
    Nothing,
}

/// How an attempt ended.
pub(crate) enum Verdict {
    /// It succeeded or was rejected.
    Settled(Outcome),
    Unsettled {
        mishap: Mishap,
        error: String,
        is_conflict: bool,
        is_unsent: bool,
    },
}

/// Reads what the attempts at `tasks` need.
pub(super) async fn load(
    tx: &mut PgConnection,
    registry: &Registry,
    leases: &Arc<Leases>,
    tasks: Vec<Task>,
) -> sqlx::Result<Vec<Job>> {
    let lanes: Vec<_> = tasks.iter().filter(|task| task.saga.is_none()).map(|task| task.id).collect();
    let mut work = HashMap::new();
    work.extend(queue::heads(tx, &lanes).await?.into_iter().map(|(id, head)| (id, Work::Record(head))));
    work.extend(
        flow::briefs(tx, registry, &tasks).await?.into_iter().map(|(id, brief)| (id, Work::Step(brief.into()))),
    );
    let job = |task: Task| {
        let worker = Arc::clone(registry.worker(&task.worker).expect("only registered workers' tasks are claimed"));
        let (work, hold) = (work.remove(&task.id).unwrap_or(Work::Nothing), leases.hold(&task, &worker));
        Job { task, worker, work, must_run_alone: false, conflicts: 0, _hold: hold }
    };
    Ok(tasks.into_iter().map(job).collect())
}

impl Job {
    /// The verdict, if it needs no attempt.
    pub(super) fn foregone(&self) -> Option<Verdict> {
        match &self.work {
            Work::Nothing => Some(Verdict::done()),
            _ if self.task.crashed => {
                Some(Verdict::mishap(Mishap::Crash, "the process died, or lost its lease, during the attempt"))
            }
            Work::Step(brief) if brief.key_has_expired(&self.task) => {
                let last_error = self.task.last_error.as_deref().unwrap_or_default();
                Some(Verdict::mishap(
                    Mishap::KeyExpired,
                    format!("{}. The last error: {last_error}", flow::KEY_EXPIRED),
                ))
            }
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

    /// Runs the worker's code once. Only an external step does so with no `tx`.
    pub(super) async fn attempt(&self, tx: Option<&mut PgConnection>, registry: &Registry) -> Verdict {
        let parent = match &self.work {
            Work::Record(head) => head.received.record.header("traceparent").and_then(trace::parse),
            Work::Step(brief) => Some(brief.traceparent.clone()),
            Work::Nothing => None,
        };
        let span = tracing::info_span!("attempt", worker = self.worker.name, saga = self.task.saga);
        let attempt = trace::within(parent, self.run(tx, registry)).instrument(span);
        match AssertUnwindSafe(attempt).catch_unwind().await {
            Ok(Ok(outcome)) => Verdict::Settled(outcome),
            Ok(Err(failure)) => failure.into(),
            Err(panic) => Verdict::mishap(Mishap::Error, format!("panicked: {}", panic_message(&*panic))),
        }
    }

    async fn run(&self, tx: Option<&mut PgConnection>, registry: &Registry) -> Result<Outcome, Failure> {
        let (head, tx) = match (&self.work, &self.worker.role, tx) {
            (Work::Step(brief), Role::Step { action, .. }, tx) => return action.run(tx, brief).await,
            (Work::Record(head), _, Some(tx)) => (head, tx),
            _ => unreachable!("a job's work is loaded to suit its worker"),
        };
        let delivery = Delivery::new(&head.received, self.task.attempts + 1)?;
        match &self.worker.role {
            Role::Commands => cases::obey(tx, registry, delivery.data()?).await?,
            Role::SagaNews => flow::hear_alone(tx, registry, delivery.data()?, &head.received.record).await?,
            Role::Handler(events) => {
                let event = events.iter().find(|event| event.takes(&head.received.topic, &head.received.record));
                // During a deploy, another instance may have the type.
                (event.ok_or("this instance of the handler does not take the event's type")?.handle)(tx, delivery)
                    .await?;
            }
            Role::Unreadable | Role::Step { .. } | Role::Review => {
                return Err(Failure::permanent("no handler takes it"));
            }
        }
        Ok(Verdict::success())
    }
}

impl Verdict {
    pub(super) fn mishap(mishap: Mishap, error: impl AsRef<str>) -> Self {
        Self::Unsettled {
            mishap,
            error: one_line(error.as_ref(), MAX_ERROR_BYTES),
            is_conflict: false,
            is_unsent: false,
        }
    }

    pub(super) fn shutdown() -> Self {
        Self::mishap(Mishap::Interruption, "the service was shut down during the attempt")
    }

    fn done() -> Self {
        Self::Settled(Self::success())
    }

    fn success() -> Outcome {
        Outcome::Succeeded { output: Json::null(), evidence: Evidence::default() }
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        let mishap = if failure.is_permanent() { Mishap::Permanent } else { Mishap::Error };
        Self::Unsettled {
            mishap,
            error: failure.to_string(),
            is_conflict: failure.is_conflict(),
            is_unsent: failure.is_unsent(),
        }
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref().copied()).unwrap_or("with a value that is not text")
}

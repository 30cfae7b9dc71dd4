//! A service that moves only when it is told to, one commit at a time. `amends-test` is built on it.
//!
//! Each move is made by the code that makes it in production. Only the loops around that code are left out.

use std::sync::Arc;

use amends_core::{
    Json, Phase,
    rules::{Errand, Mishap, Outcome},
    wire::Record,
};
use tokio::sync::mpsc;

use super::{
    Runner, Verdict, group,
    job::{Job, Work},
    settle,
};
use crate::{
    Failure,
    events::{matches_topic, queue::Received},
    intake::Store,
    registry::{Role, short_name},
};

/// The service.
pub struct Stepper {
    pub(crate) runner: Arc<Runner>,
    pub(crate) store: Store,
}

/// A task that it holds under a lease. Dropping it is what a crash does.
pub struct Claimed(Job);

/// An attempt that has ended, and is not recorded yet. Dropping it is what a crash does.
pub struct Ended(Job, Verdict);

/// The user's code that a task is about to run.
pub struct Site {
    /// Such as `hotel`, `hotel/undo`, `hotel/undo/look-up`, or a handler's name.
    pub name: String,
    /// Whether it calls someone else.
    pub is_external: bool,
    /// Whether a final no could be true of it.
    pub may_be_rejected: bool,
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
}

impl Stepper {
    /// Whether it consumes `topic`.
    pub fn reads(&self, topic: &str) -> bool {
        self.runner.registry.topics().iter().any(|pattern| matches_topic(pattern, topic))
    }

    /// Takes a record in, and returns whether that may have made work. It commits only if told to.
    pub async fn take_in(&self, topic: &str, offset: i64, record: &Record, commit: bool) -> sqlx::Result<bool> {
        self.store
            .keep_one(Received { topic: topic.to_owned(), partition: 0, offset, record: record.clone() }, commit)
            .await
    }

    /// Claims what is due, in an order that is the same on every run.
    pub async fn claim(&self) -> sqlx::Result<Vec<Claimed>> {
        let mut jobs = self.runner.claim(true).await?;
        jobs.sort_by_cached_key(|job| {
            let place = if let Work::Record(head) = &job.work { head.place } else { 0 };
            (
                place,
                job.task.worker.clone(),
                job.task.saga.clone(),
                job.task.step().map(|(step, phase)| (step.to_owned(), phase)),
            )
        });
        Ok(jobs.into_iter().map(Claimed).collect())
    }

    /// Makes the attempt. One that is a transaction records its own end, and any other is returned.
    pub async fn attempt(&self, Claimed(job): Claimed) -> Option<Ended> {
        let (results, mut ended) = mpsc::unbounded_channel();
        if let Some(verdict) = job.foregone() {
            return Some(Ended(job, verdict));
        } else if job.worker.is_external() {
            Arc::clone(&self.runner).call(job, results).await;
        } else {
            let mut next = Some(job);
            while let Some(job) = next {
                group::run(&self.runner, job, None, &results).await;
                next = self.runner.ready.drain().pop_front();
            }
        }
        ended.try_recv().ok().map(|(job, verdict)| Ended(job, verdict))
    }

    /// Runs a local attempt's code in a transaction that never commits.
    pub async fn fumble(&self, Claimed(job): Claimed) -> sqlx::Result<()> {
        let mut tx = self.runner.database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        job.attempt(Some(&mut tx), &self.runner.registry).await;
        tx.roll_back().await
    }

    /// Records how an attempt ended.
    pub async fn record(&self, Ended(job, verdict): Ended) -> sqlx::Result<()> {
        settle::apart(&self.runner, &[(job, verdict)]).await
    }
}

impl Claimed {
    /// There is none for the framework's own work, nor where no attempt is to be made.
    pub fn site(&self) -> Option<Site> {
        let Self(job) = self;
        let (name, may_be_rejected) = match (&job.work, &job.worker.role) {
            _ if job.foregone().is_some() => return None,
            (Work::Record(_), Role::Handler(_)) => (short_name(&job.worker.name).to_owned(), false),
            (Work::Step(brief), Role::Step { flow, step, .. }) => {
                let errand = if brief.errand == Some(Errand::LookUp) { "/look-up" } else { "" };
                let is_open = brief.phase == Phase::Forward && !brief.record().in_doubt();
                (
                    Site::name(&brief.step, brief.phase) + errand,
                    is_open && flow.step(step).is_some_and(|step| !step.declaration().never_rejected),
                )
            }
            _ => return None,
        };
        Some(Site { name, is_external: job.worker.is_external(), may_be_rejected })
    }

    /// Ends it with a final no, without running its code.
    pub fn reject(self, reason: &str, rejection: Json) -> Ended {
        Ended(self.0, Verdict::Settled(Outcome::Rejected { reason: reason.to_owned(), rejection }))
    }

    /// Ends it with an error, without running its code.
    pub fn fail(self, failure: Failure) -> Ended {
        Ended(self.0, failure.unsent().into())
    }
}

impl Ended {
    /// Puts a timeout in the place of whatever came back.
    pub fn unanswered(self, error: &str) -> Self {
        Self(self.0, Verdict::mishap(Mishap::Error, error))
    }
}

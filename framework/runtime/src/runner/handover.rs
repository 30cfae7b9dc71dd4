//! First attempts that go straight to the runner from the transaction that plans them.
//!
//! They are stored under a lease, just as a claim would have left them, and so need no claim. A quick local
//! step that is the service's first move in its saga is not stored at all: its own commit brings the view.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use amends_base::Session;
use amends_core::{Flow, Phase, Saga, SagaId};
use tokio::sync::mpsc;

use super::{
    Runner,
    job::{self, Job, Work},
    leases::Hold,
};
use crate::{
    flow::Brief,
    registry::{Role, Worker},
    tasks::Task,
};

pub(crate) struct Handover<'a> {
    runner: &'a Runner,
    /// There is none unless the dispatcher runs. While this exists, it does not end.
    dispatcher: Option<mpsc::UnboundedSender<Vec<Job>>>,
    jobs: Vec<Job>,
    /// Undos and confirmations, which have yet to read their receipts.
    sequels: (Vec<Task>, Vec<Hold>),
    pledges: Pledges,
}

/// The runner's word that it will store a saga's view. The job has one end, and the intake the other.
#[derive(Clone, Default)]
pub(crate) struct Pledge(Arc<AtomicBool>);

/// Each with its saga's flow and id.
pub(crate) type Pledges = Vec<((String, SagaId), Pledge)>;

impl<'a> Handover<'a> {
    pub(crate) fn to(runner: &'a Runner) -> Self {
        let dispatcher = runner.dispatcher.get().and_then(mpsc::WeakUnboundedSender::upgrade);
        Self { runner, dispatcher, jobs: Vec::new(), sequels: Default::default(), pledges: Vec::new() }
    }

    /// Takes `task` if its worker has room, and returns whether it did.
    pub(crate) fn take(&mut self, task: Task, saga: &Saga, traceparent: &str) -> bool {
        let Some((worker, flow)) = self.step_worker(&task) else { return false };
        let Some(hold) = self.hold(&task, worker, true) else { return false };
        match task.step() {
            Some((_, Phase::Forward)) => {
                let work = self.work(&task, flow, saga, traceparent);
                self.jobs.push(Job::new(task, Arc::clone(worker), work, hold));
            }
            _ => self.sequels.extend([(task, hold)]),
        }
        true
    }

    /// As [`take`](Self::take), for a step whose task and view are not stored. The worker must be local and quick.
    pub(crate) fn borrow(&mut self, task: Task, saga: &Saga, traceparent: &str) -> bool {
        let quick = self.step_worker(&task).filter(|(worker, _)| worker.is_quick_and_local());
        let Some((worker, flow)) = quick else { return false };
        let Some(hold) = self.hold(&task, worker, false) else { return false };
        let (work, pledge) = (self.work(&task, flow, saga, traceparent), Pledge::default());
        let mut job = Job::new(task, Arc::clone(worker), work, hold);
        job.pledge = Some(pledge.clone());
        self.jobs.push(job);
        self.pledges.push(((saga.flow.clone(), saga.id.clone()), pledge));
        true
    }

    /// The worker of `task` and its flow, if it is a step's and the dispatcher runs.
    fn step_worker(&self, task: &Task) -> Option<(&'a Arc<Worker>, &'static Flow)> {
        let worker = self.runner.registry.worker(&task.worker).filter(|_| self.dispatcher.is_some())?;
        if let Role::Step { flow, .. } = worker.role { Some((worker, flow)) } else { None }
    }

    fn hold(&self, task: &Task, worker: &Arc<Worker>, is_stored: bool) -> Option<Hold> {
        self.runner.leases.hold_if_free(task, worker, self.runner.share(worker), is_stored)
    }

    /// The work of a step itself, which needs nothing but the view.
    fn work(&self, task: &Task, flow: &'static Flow, saga: &Saga, traceparent: &str) -> Work {
        let brief = Brief::new(&self.runner.database, task, flow, saga.clone(), traceparent.to_owned(), None);
        brief.map_or(Work::Nothing, |brief| Work::Step(brief.into()))
    }

    /// Commits `tx`, and then lets the jobs begin.
    pub(crate) async fn commit(mut self, mut tx: Session) -> sqlx::Result<Pledges> {
        let (tasks, holds) = self.sequels;
        self.jobs.extend(job::load(&mut tx, self.runner, tasks, holds).await?);
        let Some(dispatcher) = self.dispatcher.filter(|_| !self.jobs.is_empty()) else {
            return tx.commit().await.map(|()| Pledges::new());
        };
        let database = self.runner.database.clone();
        // In a task of its own. Cut short by a shutdown, it would leave leases that look like a crash.
        let commit = async move { database.bounded(tx.commit()).await.map(|()| drop(dispatcher.send(self.jobs))) };
        tokio::spawn(commit).await.map_err(std::io::Error::from)?.map(|()| self.pledges)
    }
}

impl Pledge {
    /// Says that the view has been committed.
    pub(crate) fn keep(self) {
        self.0.store(true, Relaxed);
    }

    /// There is no telling while the job lasts.
    pub(crate) fn was_kept(&mut self) -> Option<bool> {
        Arc::get_mut(&mut self.0).map(|kept| *kept.get_mut())
    }
}

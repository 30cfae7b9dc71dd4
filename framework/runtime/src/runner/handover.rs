//! Steps that go straight to the runner from the transaction that plans them.
//!
//! They are stored under a lease, just as a claim would have left them, and so need no claim.

use std::sync::Arc;

use amends_base::Session;
use amends_core::Saga;
use tokio::sync::mpsc;

use super::{
    Runner,
    job::{Job, Work},
};
use crate::{flow::Brief, registry::Role, tasks::Task};

pub(crate) struct Handover<'a> {
    runner: &'a Runner,
    /// There is none unless the dispatcher runs. While this exists, it does not end.
    dispatcher: Option<mpsc::UnboundedSender<Vec<Job>>>,
    jobs: Vec<Job>,
}

impl<'a> Handover<'a> {
    pub(crate) fn to(runner: &'a Runner) -> Self {
        let dispatcher = runner.dispatcher.get().and_then(mpsc::WeakUnboundedSender::upgrade);
        Self { runner, dispatcher, jobs: Vec::new() }
    }

    /// Takes `task` if its worker has room, and returns whether it did.
    pub(crate) fn take(&mut self, task: Task, saga: &Saga, traceparent: &str) -> bool {
        let Runner { database, registry, leases, .. } = self.runner;
        let Some(worker) = registry.worker(&task.worker).filter(|_| self.dispatcher.is_some()) else { return false };
        let Role::Step { flow, .. } = worker.role else { return false };
        let Some(hold) = leases.hold_if_free(&task, worker, self.runner.share(worker)) else { return false };
        let brief = Brief::new(database, &task, flow, saga.clone(), traceparent.to_owned(), None);
        let work = brief.map_or(Work::Nothing, |brief| Work::Step(brief.into()));
        self.jobs.push(Job::new(task, Arc::clone(worker), work, hold));
        true
    }

    /// Commits `tx`, and then lets the jobs begin.
    pub(crate) async fn commit(self, tx: Session) -> sqlx::Result<()> {
        let Some(dispatcher) = self.dispatcher.filter(|_| !self.jobs.is_empty()) else { return tx.commit().await };
        let database = self.runner.database.clone();
        // In a task of its own. Cut short by a shutdown, it would leave leases that look like a crash.
        let commit = async move { database.bounded(tx.commit()).await.map(|()| drop(dispatcher.send(self.jobs))) };
        tokio::spawn(commit).await.map_err(std::io::Error::from)?
    }
}

//! Claimed jobs that wait for a transaction.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::Notify;

use super::job::Job;
use crate::registry::Worker;

pub(super) struct Ready {
    state: Mutex<State>,
    changed: Notify,
    /// The most transactions that one worker's jobs may begin.
    share: usize,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    open: HashMap<String, usize>,
}

/// Counts a transaction against a worker's share, for as long as it exists.
pub(super) struct Turn<'a> {
    ready: &'a Ready,
    worker: Arc<Worker>,
}

impl Ready {
    /// One worker never gets all of several transactions, so one that hangs does not stop the rest.
    pub(super) fn new(transactions: usize) -> Self {
        Self { state: Mutex::default(), changed: Notify::new(), share: transactions - usize::from(transactions > 2) }
    }

    pub(super) fn share(&self) -> usize {
        self.share
    }

    pub(super) fn push(&self, job: Job) {
        // A suspect is charged for any crash while it is held, so it is held as briefly as can be.
        if job.task.suspect {
            self.lock().jobs.push_front(job)
        } else {
            self.lock().jobs.push_back(job)
        }
        self.changed.notify_one();
    }

    /// Waits for a job to begin a transaction with.
    pub(super) async fn next(&self) -> (Job, Turn<'_>) {
        loop {
            if let Some(job) = self.pop() {
                let worker = Arc::clone(&job.worker);
                return (job, Turn { ready: self, worker });
            }
            self.changed.notified().await;
        }
    }

    /// A job that may share a transaction, if one is waiting.
    pub(super) fn companion(&self) -> Option<Job> {
        let jobs = &mut self.lock().jobs;
        jobs.remove(jobs.iter().position(Job::may_share)?)
    }

    pub(super) fn drain(&self) -> VecDeque<Job> {
        std::mem::take(&mut self.lock().jobs)
    }

    fn pop(&self) -> Option<Job> {
        let State { jobs, open } = &mut *self.lock();
        let has_room = |job: &Job| open.get(&job.worker.name).is_none_or(|&open| open < self.share);
        let job = jobs.remove(jobs.iter().position(has_room)?)?;
        *open.entry(job.worker.name.clone()).or_default() += 1;
        // Notifications that nobody was waiting for count as one.
        if !jobs.is_empty() {
            self.changed.notify_one();
        }
        Some(job)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    // Whoever held it asks for the next job at once, so nobody else need be woken.
    fn drop(&mut self) {
        if let Some(open) = self.ready.lock().open.get_mut(&self.worker.name) {
            *open -= 1;
        }
    }
}

//! Claimed jobs that wait for a transaction.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio::sync::Notify;

use super::job::Job;

#[derive(Default)]
pub(super) struct Ready {
    jobs: Mutex<VecDeque<Job>>,
    pushed: Notify,
}

impl Ready {
    pub(super) fn push(&self, job: Job) {
        // A suspect is charged for any crash while it is held, so it is held as briefly as can be.
        if job.task.suspect {
            self.lock().push_front(job)
        } else {
            self.lock().push_back(job)
        }
        self.pushed.notify_one();
    }

    /// Waits for any job.
    pub(super) async fn next(&self) -> Job {
        loop {
            if let Some(job) = self.pop() {
                return job;
            }
            self.pushed.notified().await;
        }
    }

    /// A job that may share a transaction, if one is waiting.
    pub(super) fn companion(&self) -> Option<Job> {
        let mut jobs = self.lock();
        let place = jobs.iter().position(Job::may_share)?;
        jobs.remove(place)
    }

    pub(super) fn drain(&self) -> VecDeque<Job> {
        std::mem::take(&mut self.lock())
    }

    fn pop(&self) -> Option<Job> {
        let mut jobs = self.lock();
        let job = jobs.pop_front();
        // Notifications that nobody was waiting for count as one.
        if !jobs.is_empty() {
            self.pushed.notify_one();
        }
        job
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Job>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

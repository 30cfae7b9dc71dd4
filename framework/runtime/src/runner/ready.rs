//! Claimed jobs that wait for a transaction.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};

use super::{group::MOST_MEMBERS, job::Job};
use crate::registry::Worker;

/// How long a job waits for its turn in a group that is under way, before it begins one of its own.
/// Otherwise a batch would be spread over every free transaction, and none would be worth its commit.
const QUEUEING: Duration = Duration::from_millis(50);

pub(super) struct Ready {
    state: Mutex<State>,
    changed: Notify,
    /// The most transactions that one worker's jobs may begin.
    share: usize,
}

#[derive(Default)]
struct State {
    /// Each with the time at which it came.
    jobs: VecDeque<(Job, Instant)>,
    open: HashMap<String, usize>,
    doors: usize,
}

/// Counts a transaction against a worker's share, for as long as it exists.
pub(super) struct Turn<'a> {
    ready: &'a Ready,
    worker: Arc<Worker>,
}

/// Says that a group will take more members, for as long as it exists.
pub(super) struct Door<'a>(&'a Ready);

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
            self.lock().jobs.push_front((job, Instant::now()))
        } else {
            self.lock().jobs.push_back((job, Instant::now()))
        }
        self.changed.notify_one();
    }

    /// Waits for a job to begin a transaction with.
    pub(super) async fn next(&self) -> (Job, Option<Door<'_>>, Turn<'_>) {
        loop {
            match self.pop() {
                Ok(begun) => return begun,
                Err(Nothing::Yet) => _ = timeout(QUEUEING / 4, self.changed.notified()).await,
                Err(Nothing::AtAll) => self.changed.notified().await,
            }
        }
    }

    /// A job that may share a transaction, if one is waiting.
    pub(super) fn companion(&self) -> Option<Job> {
        let jobs = &mut self.lock().jobs;
        jobs.remove(jobs.iter().position(|(job, _)| job.may_share())?).map(|(job, _)| job)
    }

    pub(super) fn drain(&self) -> VecDeque<Job> {
        self.lock().jobs.drain(..).map(|(job, _)| job).collect()
    }

    fn pop(&self) -> Result<(Job, Option<Door<'_>>, Turn<'_>), Nothing> {
        let (State { jobs, open, doors }, now) = (&mut *self.lock(), Instant::now());
        let has_room = |job: &Job| open.get(&job.worker.name).is_none_or(|&open| open < self.share);
        let is_room_for_all = jobs.len() < (*doors + 1) * MOST_MEMBERS;
        let queues =
            |job: &Job, since: Instant| *doors > 0 && is_room_for_all && job.may_share() && now < since + QUEUEING;
        let place = jobs.iter().position(|(job, since)| has_room(job) && !queues(job, *since));
        let Some((job, _)) = place.and_then(|place| jobs.remove(place)) else {
            return Err(if jobs.iter().any(|(job, _)| has_room(job)) { Nothing::Yet } else { Nothing::AtAll });
        };
        *open.entry(job.worker.name.clone()).or_default() += 1;
        let door = job.may_share().then(|| Door(self));
        *doors += usize::from(door.is_some());
        // Notifications that nobody was waiting for count as one.
        if !jobs.is_empty() {
            self.changed.notify_one();
        }
        let worker = Arc::clone(&job.worker);
        Ok((job, door, Turn { ready: self, worker }))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Why no transaction can begin.
enum Nothing {
    /// The jobs that could begin one are queueing for a group.
    Yet,
    AtAll,
}

impl Drop for Turn<'_> {
    // Whoever held it asks for the next job at once, so nobody else need be woken.
    fn drop(&mut self) {
        if let Some(open) = self.ready.lock().open.get_mut(&self.worker.name) {
            *open -= 1;
        }
    }
}

impl Drop for Door<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.doors -= 1;
        if !state.jobs.is_empty() {
            self.0.changed.notify_one();
        }
    }
}

//! Claimed jobs that wait for a transaction.
//!
//! A job queues for a group that is still taking members, and begins its own only if that has not got to it
//! quickly. Otherwise a batch would be spread over every free transaction, and none would be worth its commit.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};

use super::{
    group::{MOST_MEMBERS, QUICK},
    job::Job,
};
use crate::registry::Worker;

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
    /// When each [`Door`] was opened.
    doors: Vec<Instant>,
}

/// Counts a transaction against a worker's share, for as long as it exists.
pub(super) struct Turn<'a> {
    ready: &'a Ready,
    worker: Arc<Worker>,
}

/// Says that a group will take more members, for as long as it exists and the group is quick.
pub(super) struct Door<'a> {
    ready: &'a Ready,
    opened: Instant,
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
            self.state.lock().jobs.push_front((job, Instant::now()))
        } else {
            self.state.lock().jobs.push_back((job, Instant::now()))
        }
        self.changed.notify_one();
    }

    /// Waits for a job to begin a transaction with.
    pub(super) async fn next(&self) -> (Job, Option<Door<'_>>, Turn<'_>) {
        loop {
            match self.pop() {
                Ok(begun) => return begun,
                Err(Nothing::Yet) => _ = timeout(QUICK / 4, self.changed.notified()).await,
                Err(Nothing::AtAll) => self.changed.notified().await,
            }
        }
    }

    /// A job that may share a transaction, if one is waiting.
    pub(super) fn companion(&self) -> Option<Job> {
        let jobs = &mut self.state.lock().jobs;
        jobs.remove(jobs.iter().position(|(job, _)| job.may_share())?).map(|(job, _)| job)
    }

    pub(super) fn drain(&self) -> VecDeque<Job> {
        self.state.lock().jobs.drain(..).map(|(job, _)| job).collect()
    }

    fn pop(&self) -> Result<(Job, Option<Door<'_>>, Turn<'_>), Nothing> {
        let (State { jobs, open, doors }, now) = (&mut *self.state.lock(), Instant::now());
        let has_room = |job: &Job| open.get(&job.worker.name).is_none_or(|&open| open < self.share);
        let gathering = doors.iter().filter(|&&opened| now < opened + QUICK).count();
        let has_company = gathering > 0 && jobs.len() < (gathering + 1) * MOST_MEMBERS;
        let queues = |job: &Job, since: Instant| has_company && job.may_share() && now < since + QUICK;
        let place = jobs.iter().position(|(job, since)| has_room(job) && !queues(job, *since));
        let Some((job, _)) = place.and_then(|place| jobs.remove(place)) else {
            return Err(if jobs.iter().any(|(job, _)| has_room(job)) { Nothing::Yet } else { Nothing::AtAll });
        };
        *open.entry(job.worker.name.clone()).or_default() += 1;
        let door = job.may_share().then(|| Door { ready: self, opened: now });
        doors.extend(door.as_ref().map(|door| door.opened));
        // Notifications that nobody was waiting for count as one.
        if !jobs.is_empty() {
            self.changed.notify_one();
        }
        let worker = Arc::clone(&job.worker);
        Ok((job, door, Turn { ready: self, worker }))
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
        if let Some(open) = self.ready.state.lock().open.get_mut(&self.worker.name) {
            *open -= 1;
        }
    }
}

impl Drop for Door<'_> {
    fn drop(&mut self) {
        let State { jobs, doors, .. } = &mut *self.ready.state.lock();
        if let Some(place) = doors.iter().position(|&opened| opened == self.opened) {
            doors.swap_remove(place);
        }
        if !jobs.is_empty() {
            self.ready.changed.notify_one();
        }
    }
}

//! The leases that this process holds.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use amends_base::Database;
use parking_lot::Mutex;
use tokio::sync::Notify;
use uuid::Uuid;

use crate::{
    registry::Worker,
    tasks::{self, LEASE, Task},
};

pub(super) struct Leases {
    state: Mutex<State>,
    /// Told when a lease is let go that other work may be waiting for.
    released: Arc<Notify>,
}

#[derive(Default)]
struct State {
    held: HashMap<Uuid, Held>,
    /// How many each worker has.
    counts: HashMap<String, usize>,
    /// The workers for which the last claim found fewer tasks than they had room for.
    caught_up: HashSet<String>,
    /// While a claim is under way, the workers that have let a lease go since it began.
    claim: Option<HashSet<String>>,
}

struct Held {
    /// Its row, if it has one.
    task: Option<Uuid>,
    worker: Arc<Worker>,
    suspect: bool,
    is_a_lane: bool,
}

/// What is held as a claim begins.
pub(super) struct Holdings {
    pub(super) leases: Vec<Uuid>,
    pub(super) counts: HashMap<String, usize>,
    pub(super) has_a_local_suspect: bool,
}

/// Keeps one lease alive for as long as it exists.
pub(super) struct Hold {
    leases: Arc<Leases>,
    lease: Uuid,
}

impl Leases {
    pub(super) fn new(released: Arc<Notify>) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), released })
    }

    /// From now until [`end_claim`](Self::end_claim), the room that the workers have is the claim's.
    pub(super) fn begin_claim(&self) -> Holdings {
        let State { held, counts, claim, .. } = &mut *self.state.lock();
        *claim = Some(HashSet::new());
        Holdings {
            leases: held.keys().copied().collect(),
            counts: counts.clone(),
            has_a_local_suspect: held.values().any(|held| held.suspect && !held.worker.is_external()),
        }
    }

    pub(super) fn end_claim(&self, caught_up: HashSet<String>) {
        let mut state = self.state.lock();
        if state.claim.take().is_some_and(|freed| !freed.is_subset(&caught_up)) {
            self.released.notify_one();
        }
        state.caught_up = caught_up;
    }

    /// How many `worker` has.
    pub(super) fn count(&self, worker: &Worker) -> usize {
        self.state.lock().counts.get(&worker.name).copied().unwrap_or(0)
    }

    pub(super) fn hold(self: &Arc<Self>, task: &Task, worker: &Arc<Worker>) -> Hold {
        self.add(&mut self.state.lock(), task, worker, true)
    }

    /// Holds a task that has not been claimed, unless it would pass older ones or take `worker` past its `share`.
    /// A worker that is quick and local need not leave its room to a claim, since it soon works off any excess.
    pub(super) fn hold_if_free(
        self: &Arc<Self>,
        task: &Task,
        worker: &Arc<Worker>,
        share: usize,
        is_stored: bool,
    ) -> Option<Hold> {
        let mut state = self.state.lock();
        let has_room = state.counts.get(&worker.name).is_none_or(|&count| count < share)
            && (state.claim.is_none() || worker.is_quick_and_local());
        (has_room && state.caught_up.contains(&worker.name)).then(|| self.add(&mut state, task, worker, is_stored))
    }

    pub(super) async fn keep_alive(&self, database: &Database) {
        let mut seen = HashSet::new();
        loop {
            // Most are let go within moments, so a lease is renewed only once it has been seen twice.
            let all: Vec<_> =
                self.state.lock().held.iter().filter_map(|(lease, held)| Some((held.task?, *lease))).collect();
            let old: Vec<_> = all.iter().copied().filter(|lease| seen.contains(lease)).collect();
            seen = all.into_iter().collect();
            // The dispatcher reports an outage, and the fence deals with a lease that is lost.
            let all_renewed = old.is_empty() || tasks::renew(database, &old).await.unwrap_or(false);
            tokio::time::sleep(if all_renewed { LEASE / 6 } else { LEASE / 40 }).await;
        }
    }

    fn add(self: &Arc<Self>, state: &mut State, task: &Task, worker: &Arc<Worker>, is_stored: bool) -> Hold {
        let lease = task.lease.expect("a task that is held has a lease");
        let (suspect, is_a_lane) = (task.suspect, task.saga.is_none());
        state
            .held
            .insert(lease, Held { task: is_stored.then_some(task.id), worker: Arc::clone(worker), suspect, is_a_lane });
        *state.counts.entry(worker.name.clone()).or_default() += 1;
        Hold { leases: Arc::clone(self), lease }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let State { held, counts, caught_up, claim } = &mut *self.leases.state.lock();
        let Some(Held { worker, suspect, is_a_lane, .. }) = held.remove(&self.lease) else { return };
        counts.entry(worker.name.clone()).and_modify(|count| *count -= 1);
        if let Some(freed) = claim {
            freed.insert(worker.name.clone());
        }
        if suspect || is_a_lane || !caught_up.contains(&worker.name) {
            self.leases.released.notify_one();
        }
    }
}

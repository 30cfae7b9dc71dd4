//! The leases that this process holds, and which tasks it should lease next.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    convert::Infallible,
    sync::Arc,
    time::Duration,
};

use amends_base::Database;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use uuid::Uuid;

use super::scheduler::isolated_per_worker;
use crate::{
    exec::sizing,
    registry::{Registry, Role, Worker},
    store::{
        Claim, Claimed, DemandRow,
        tasks::{self, LEASE, Task},
    },
};

const RENEW_EVERY: Duration = Duration::from_secs(1);
/// The most tasks that a worker leases. A record can be a megabyte, and a saga's input far less.
const MOST_KEY_QUEUES: f32 = 64.0;
const MOST_OF_BATCHES: f32 = 256.0;
const MOST_STEPS: f32 = 512.0;

pub(super) struct Leases {
    registry: Arc<Registry>,
    concurrency: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    held: HashMap<Uuid, Held>,
    /// How many each worker holds.
    counts: HashMap<String, usize>,
    /// The workers that may have a task due.
    wanting: BTreeSet<String>,
    is_claiming: bool,
}

struct Held {
    task: Uuid,
    worker: Arc<Worker>,
    is_a_local_suspect: bool,
    since: Instant,
}

/// Keeps one lease alive for as long as it exists.
pub(crate) struct Lease {
    leases: Arc<Leases>,
    pub(super) id: Uuid,
}

/// The right to lease tasks. One transaction has it at a time, so that no worker's room is given out twice.
pub(super) struct Claiming<'a> {
    leases: &'a Leases,
    pub(super) claim: Claim,
}

impl Leases {
    pub(super) fn new(registry: Arc<Registry>, concurrency: usize) -> Arc<Self> {
        Arc::new(Self { registry, concurrency, state: Mutex::default() })
    }

    /// Notes that these workers may have tasks due, in transactions that have committed.
    pub(super) fn want(&self, workers: impl IntoIterator<Item = String>) {
        self.state.lock().wanting.extend(workers.into_iter().filter(|worker| self.registry.worker(worker).is_some()));
    }

    pub(super) fn want_all(&self) {
        self.want(self.registry.workers().map(|worker| worker.name.clone()));
    }

    /// Whether a transaction is worth beginning for its claim alone.
    pub(super) fn has_due_tasks(&self) -> bool {
        let State { counts, wanting, is_claiming, .. } = &*self.state.lock();
        let has_room = |worker: &Arc<Worker>| counts.get(&worker.name).is_none_or(|&held| held < self.room(worker).0);
        !is_claiming && wanting.iter().filter_map(|name| self.registry.worker(name)).any(has_room)
    }

    /// The claim of a transaction that makes tasks due for `with_work`, and ends the leases in `ending`.
    pub(super) fn begin_claim(&self, with_work: &BTreeSet<String>, ending: &HashSet<Uuid>) -> Option<Claiming<'_>> {
        let State { held, counts, wanting, is_claiming } = &mut *self.state.lock();
        if *is_claiming || (wanting.is_empty() && with_work.is_empty()) {
            return None;
        }
        let demand = |worker: &Arc<Worker>| {
            let freed =
                ending.iter().filter(|lease| held.get(lease).is_some_and(|held| Arc::ptr_eq(&held.worker, worker)));
            let (most, records) = self.room(worker);
            let room = (most + freed.count()).checked_sub(counts.get(&worker.name).copied().unwrap_or(0))?;
            let (flow, step) = worker.step_name().map(|(flow, step)| (flow.to_owned(), step.to_owned())).unzip();
            let (room, records, is_local) = (room as i32, records as i32, !worker.is_external());
            (room > 0).then(|| DemandRow { worker: worker.name.clone(), room, records, is_local, flow, step })
        };
        let demands: Vec<_> = wanting.union(with_work).filter_map(|name| demand(self.registry.worker(name)?)).collect();
        if demands.is_empty() {
            return None;
        }
        demands.iter().for_each(|demand| _ = wanting.remove(&demand.worker));
        *is_claiming = true;
        let claim = Claim {
            demands,
            held: held.iter().filter(|(_, held)| held.since.elapsed() > RENEW_EVERY).map(|(lease, _)| *lease).collect(),
            takes_suspect: !held.iter().any(|(lease, held)| held.is_a_local_suspect && !ending.contains(lease)),
        };
        Some(Claiming { leases: self, claim })
    }

    pub(super) fn hold(self: &Arc<Self>, task: &Task, worker: &Arc<Worker>) -> Lease {
        let (id, is_a_local_suspect) = (task.lease.unwrap_or_default(), task.suspect && !worker.is_external());
        let mut state = self.state.lock();
        state
            .held
            .insert(id, Held { task: task.id, worker: Arc::clone(worker), is_a_local_suspect, since: Instant::now() });
        *state.counts.entry(worker.name.clone()).or_default() += 1;
        Lease { leases: Arc::clone(self), id }
    }

    /// Renews the leases. `database` is for this alone, so that it never waits for a connection.
    pub(super) async fn keep_alive(&self, database: &Database) -> Infallible {
        // A connection that has silently died must be given up well within a lease. A slow one gets longer each time.
        let mut patience = RENEW_EVERY;
        loop {
            let is_old = |(_, held): &(&Uuid, &Held)| held.since.elapsed() > RENEW_EVERY / 2;
            let old: Vec<_> =
                self.state.lock().held.iter().filter(is_old).map(|(lease, held)| (held.task, *lease)).collect();
            let renewed =
                if old.is_empty() { Ok(Ok(true)) } else { timeout(patience, tasks::renew(database, &old)).await };
            patience = if renewed.is_ok() { RENEW_EVERY } else { (2 * patience).min(LEASE) };
            // The engine reports an outage, and finds a lease that is lost when it comes to record the result.
            sleep(if matches!(renewed, Ok(Ok(true))) { RENEW_EVERY } else { LEASE / 40 }).await;
        }
    }

    /// How many tasks `worker` may hold, and how many records of each. It leaves to other instances what it cannot soon begin.
    fn room(&self, worker: &Worker) -> (usize, usize) {
        let most = match &worker.role {
            Role::Step { code, .. } if code.terms.external => return (code.traffic.calls_in_flight, 1),
            Role::Review => return (MOST_OF_BATCHES as usize, 1),
            Role::Step { .. } => MOST_STEPS,
            _ if worker.is_batched() => MOST_OF_BATCHES,
            _ => MOST_KEY_QUEUES,
        };
        match sizing::share(&self.registry, worker) {
            Some(share) => ((2.0 * self.concurrency as f32 / share).min(most) as usize, share.recip().round() as usize),
            None => (isolated_per_worker(self.concurrency), 1),
        }
    }
}

impl Claiming<'_> {
    /// Lets one task of each of these paused steps, given as (flow, step), through.
    pub(super) fn probe(&mut self, steps: &[(String, String)]) {
        for demand in &mut self.claim.demands {
            if steps.iter().any(|(flow, step)| (Some(flow), Some(step)) == (demand.flow.as_ref(), demand.step.as_ref()))
            {
                (demand.room, demand.flow, demand.step) = (1, None, None);
            }
        }
    }

    /// Brings `with_work` up to date: a worker has no more tasks due if it has been left with room.
    pub(super) fn settle(&self, claimed: &[Claimed], with_work: &mut BTreeSet<String>) {
        for DemandRow { worker, room, .. } in &self.claim.demands {
            if claimed.iter().filter(|claimed| claimed.task.worker == *worker).count() < *room as usize {
                with_work.remove(worker);
            } else {
                with_work.insert(worker.clone());
            }
        }
    }
}

impl Drop for Claiming<'_> {
    fn drop(&mut self) {
        self.leases.state.lock().is_claiming = false;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let State { held, counts, .. } = &mut *self.leases.state.lock();
        if let Some(count) = held.remove(&self.id).and_then(|held| counts.get_mut(&held.worker.name)) {
            *count -= 1;
        }
    }
}

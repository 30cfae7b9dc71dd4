//! The leases that this process holds.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use amends_base::Database;
use tokio::sync::Notify;
use uuid::Uuid;

use crate::{
    registry::Worker,
    tasks::{self, LEASE, Task},
};

pub(super) struct Leases {
    held: Mutex<HashMap<Uuid, Held>>,
    /// Told when a lease is let go, since that makes room and may have made more work.
    released: Arc<Notify>,
}

#[derive(Clone)]
pub(super) struct Held {
    task: Uuid,
    pub(super) lease: Uuid,
    pub(super) worker: Arc<Worker>,
    pub(super) suspect: bool,
}

/// Keeps one lease alive for as long as it exists.
pub(super) struct Hold {
    leases: Arc<Leases>,
    lease: Uuid,
}

impl Leases {
    pub(super) fn new(released: Arc<Notify>) -> Arc<Self> {
        Arc::new(Self { held: Mutex::default(), released })
    }

    pub(super) fn hold(self: &Arc<Self>, task: &Task, worker: &Arc<Worker>) -> Hold {
        let lease = task.lease.expect("a claimed task has a lease");
        self.lock().insert(lease, Held { task: task.id, lease, worker: Arc::clone(worker), suspect: task.suspect });
        Hold { leases: Arc::clone(self), lease }
    }

    pub(super) fn held(&self) -> Vec<Held> {
        self.lock().values().cloned().collect()
    }

    pub(super) async fn keep_alive(&self, database: &Database) {
        loop {
            let held: Vec<_> = self.lock().values().map(|held| (held.task, held.lease)).collect();
            // The dispatcher reports an outage, and the fence deals with a lease that is lost.
            let all_renewed = held.is_empty() || tasks::renew(database, &held).await.unwrap_or(false);
            tokio::time::sleep(if all_renewed { LEASE / 4 } else { LEASE / 40 }).await;
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Uuid, Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.leases.lock().remove(&self.lease);
        self.leases.released.notify_one();
    }
}

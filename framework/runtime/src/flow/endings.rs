//! Waiting for sagas to end.
//!
//! An instance that records an end from news or from a step tells its own waiters at once. For any
//! other end they share a poll, which asks after a saga less often the longer it takes.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use amends_base::Database;
use amends_core::{Saga, SagaId, Timestamp};
use parking_lot::{Mutex, MutexGuard};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep},
};

use super::ledger;

const SHORTEST_POLL: Duration = Duration::from_millis(50);
const LONGEST_POLL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Endings {
    awaited: Mutex<HashMap<Name, Awaited>>,
    newcomer: Notify,
}

/// A flow's name, and a saga's id.
type Name = (String, SagaId);

/// The view of a saga that has ended, and when that was read.
pub(crate) type End = (Saga, Timestamp);

struct Awaited {
    end: watch::Sender<Option<End>>,
    since: Instant,
    ask_at: Instant,
}

/// One caller's wait. The saga is asked after for as long as one exists.
struct Wait<'a> {
    endings: &'a Endings,
    name: Name,
    end: watch::Receiver<Option<End>>,
}

impl Endings {
    /// Waits for the end of a saga.
    pub(super) async fn of(&self, flow: &str, id: SagaId) -> Option<End> {
        let name = (flow.to_owned(), id);
        let new = || Awaited { end: watch::Sender::new(None), since: Instant::now(), ask_at: Instant::now() };
        let end = self.awaited().entry(name.clone()).or_insert_with(new).end.subscribe();
        self.newcomer.notify_one();
        let mut wait = Wait { endings: self, name, end };
        wait.end.wait_for(Option::is_some).await.ok()?.clone()
    }

    /// Passes on ends that have been committed.
    pub(crate) fn tell(&self, ends: Vec<End>) {
        let awaited = self.awaited();
        for (view, now) in ends {
            if let Some(Awaited { end, .. }) = awaited.get(&(view.flow.clone(), view.id.clone())) {
                end.send_replace(Some((view, now)));
            }
        }
    }

    /// Looks for the ends that this instance has not seen recorded.
    pub(crate) async fn poll(&self, database: &Database, service: &str) -> Infallible {
        loop {
            while self.awaited().is_empty() {
                self.newcomer.notified().await;
            }
            sleep(SHORTEST_POLL).await;
            let due = self.take_due();
            let sagas = due.iter().map(|(flow, id)| (flow.as_str(), id.as_str())).collect();
            // In an outage the waits run out, and each then meets the error for itself.
            self.tell(ledger::ended(database, service, sagas).await.unwrap_or_default());
        }
    }

    fn take_due(&self) -> Vec<Name> {
        let (now, mut awaited) = (Instant::now(), self.awaited());
        let postpone = |(name, awaited): (&Name, &mut Awaited)| {
            awaited.ask_at = now + (now - awaited.since).min(LONGEST_POLL);
            name.clone()
        };
        awaited.iter_mut().filter(|(_, awaited)| awaited.ask_at <= now).map(postpone).collect()
    }

    fn awaited(&self) -> MutexGuard<'_, HashMap<Name, Awaited>> {
        self.awaited.lock()
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let mut awaited = self.endings.awaited();
        // Its receiver goes under the lock, so that of two waits that end together one knows that it is the last.
        self.end = watch::channel(None).1;
        if awaited.get(&self.name).is_some_and(|awaited| awaited.end.is_closed()) {
            awaited.remove(&self.name);
        }
    }
}

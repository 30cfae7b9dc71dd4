//! Waiting for sagas to end.
//!
//! An instance that records an end from news or from a step tells its own waiters at once. For any
//! other end they share a poll, which asks after a saga less often the longer it takes, and seldom
//! while this instance records all the ends itself.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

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
/// After this many ends in a row that the poll did not bring, it is taken to be of little use.
const STREAK: usize = 256;

#[derive(Default)]
pub(crate) struct Endings {
    awaited: Mutex<HashMap<Name, Awaited>>,
    newcomer: Notify,
    /// How many waits this instance has ended since the poll last ended one.
    streak: AtomicUsize,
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

    /// Passes on ends that this instance has committed.
    pub(crate) fn tell(&self, ends: Vec<End>) {
        self.streak.fetch_add(self.pass_on(ends), Relaxed);
    }

    /// Looks for the ends that this instance has not seen recorded.
    pub(crate) async fn poll(&self, database: &Database, service: &str) -> Infallible {
        loop {
            while self.awaited().is_empty() {
                self.newcomer.notified().await;
            }
            sleep(SHORTEST_POLL).await;
            let due = self.take_due(Instant::now());
            let sagas = due.iter().map(|(flow, id)| (flow.as_str(), id.as_str())).collect();
            // In an outage the waits run out, and each then meets the error for itself.
            if self.pass_on(ledger::ended(database, service, sagas).await.unwrap_or_default()) > 0 {
                self.streak.store(0, Relaxed);
            }
        }
    }

    /// Returns how many of `ends` were news to a waiter.
    fn pass_on(&self, ends: Vec<End>) -> usize {
        let (awaited, mut news) = (self.awaited(), 0);
        for (view, now) in ends {
            if let Some(Awaited { end, .. }) = awaited.get(&(view.flow.clone(), view.id.clone())) {
                news += usize::from(end.send_replace(Some((view, now))).is_none());
            }
        }
        news
    }

    fn take_due(&self, now: Instant) -> Vec<Name> {
        let mut awaited = self.awaited();
        let shortest = if self.streak.load(Relaxed) < STREAK { Duration::ZERO } else { LONGEST_POLL };
        let postpone = |(name, awaited): (&Name, &mut Awaited)| {
            awaited.ask_at = now + (now - awaited.since).clamp(shortest, LONGEST_POLL);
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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// How often a saga is asked after in its first 450 ms.
    fn questions(endings: &Endings) -> usize {
        let mut wait = Box::pin(endings.of("flow", "slow".parse().unwrap()));
        assert!((&mut wait).now_or_never().is_none());
        let began = endings.awaited().values().next().unwrap().since;
        (1..=9).map(|polls| endings.take_due(began + SHORTEST_POLL * polls).len()).sum()
    }

    #[test]
    fn a_saga_is_asked_after_seldom_while_the_instance_records_every_end_itself() {
        let endings = Endings::default();
        assert_eq!(questions(&endings), 4);
        endings.streak.store(STREAK, Relaxed);
        assert_eq!(questions(&endings), 1);
    }
}

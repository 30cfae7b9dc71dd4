//! Waiting for sagas to end.
//!
//! The instance that records an end tells its own waiters, and the other instances by `NOTIFY`. A waiter reads its saga
//! when it is notified, and when the end may have come unnoticed. Behind a pooler nothing is notified, so it polls.

use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
    time::Duration,
};

use amends_base::{
    Database,
    notify::{self, Notification},
};
use amends_core::{Saga, Timestamp};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, timeout_at},
};
use uuid::Uuid;

use crate::store::sagas::{self, ENDED_CHANNEL, SagaKey};

/// While ends are notified, this poll is only for a notification that was lost.
const SLOW_POLL: Duration = Duration::from_millis(500);
const FAST_POLL: Duration = Duration::from_millis(4);
/// The most sagas that are remembered as running.
const MOST_RUNNING: usize = 50_000;

/// The view of a saga that has ended, and when that was read.
pub(crate) type End = (Saga, Timestamp);

pub(crate) struct Endings {
    /// Marks this instance's own notifications.
    pub(crate) instance: Uuid,
    state: Mutex<State>,
    has_waiters: Notify,
}

/// Sagas go by their [hashes](SagaKey::hash).
#[derive(Default)]
struct State {
    waiters: HashMap<Uuid, Waiters>,
    to_read: HashSet<Uuid>,
    is_listening: bool,
    /// Started here while it was listening, and not seen to end. A wait for one needs no read.
    running: HashSet<Uuid>,
}

struct Waiters {
    saga: SagaKey,
    since: Instant,
    end: watch::Sender<Option<End>>,
}

/// One caller's wait.
pub(crate) struct Wait<'a> {
    endings: &'a Endings,
    hash: Uuid,
    end: watch::Receiver<Option<End>>,
    /// Whether this instance is known to have started the saga.
    pub(crate) was_started_here: bool,
}

impl Endings {
    pub(crate) fn new() -> Self {
        Self { instance: Uuid::new_v4(), state: Mutex::default(), has_waiters: Notify::new() }
    }

    pub(crate) fn wait_for(&self, saga: SagaKey) -> Wait<'_> {
        let (hash, mut state) = (saga.hash(), self.state.lock());
        let was_started_here = state.running.remove(&hash);
        if !was_started_here {
            state.to_read.insert(hash);
        }
        if !was_started_here || state.waiters.is_empty() {
            self.has_waiters.notify_one();
        }
        let new = || Waiters { saga, since: Instant::now(), end: watch::Sender::new(None) };
        let end = state.waiters.entry(hash).or_insert_with(new).end.subscribe();
        Wait { endings: self, hash, end, was_started_here }
    }

    /// Notes sagas whose starts are about to commit.
    pub(crate) fn expect(&self, sagas: impl Iterator<Item = Uuid>) {
        let mut state = self.state.lock();
        if state.running.len() > MOST_RUNNING {
            state.running.clear();
        }
        if state.is_listening {
            state.running.extend(sagas);
        }
    }

    /// Passes on ends that have committed.
    pub(crate) fn tell(&self, ends: impl IntoIterator<Item = (Uuid, End)>) {
        let mut state = self.state.lock();
        for (hash, end) in ends {
            state.running.remove(&hash);
            if let Some(waiters) = state.waiters.get(&hash) {
                waiters.end.send_replace(Some(end));
            }
        }
    }

    /// Looks for the ends that other instances record, from the first wait on.
    pub(crate) async fn run(&self, database: &Database, service: &str) -> Infallible {
        self.has_waiters.notified().await;
        tokio::select! {
            never = notify::listen(database, ENDED_CHANNEL, |notification| self.hear(notification)) => never,
            never = self.read(database, service) => never,
        }
    }

    fn hear(&self, notification: Notification<'_>) {
        let State { waiters, to_read, is_listening, running } = &mut *self.state.lock();
        match notification {
            Notification::Payload(ids) => {
                let mut ids = ids.split(' ').filter_map(|id| id.parse().ok());
                if ids.next() != Some(self.instance) {
                    to_read.extend(ids.inspect(|id| _ = running.remove(id)).filter(|id| waiters.contains_key(id)));
                }
            }
            Notification::Listening | Notification::Lost => {
                *is_listening = notification == Notification::Listening;
                running.clear();
                to_read.extend(waiters.keys());
            }
        }
        if !to_read.is_empty() {
            self.has_waiters.notify_one();
        }
    }

    async fn read(&self, database: &Database, service: &str) -> Infallible {
        let mut poll_at = Instant::now();
        loop {
            let began = Instant::now();
            let (due, interval) = self.take_due(began, began >= poll_at);
            if !due.is_empty() {
                // In an outage the waits run out, and each then meets the error for itself.
                let ends = sagas::ended(database, service, &due).await.unwrap_or_default();
                self.tell(ends.into_iter().map(|end| (SagaKey::of(&end.0).hash(), end)));
            }
            if began >= poll_at {
                // However many wait, polling takes at most a fifth of the time.
                poll_at = began + interval.max(5 * began.elapsed());
            }
            if self.state.lock().waiters.is_empty() {
                self.has_waiters.notified().await;
            } else {
                let _either = timeout_at(poll_at, self.has_waiters.notified()).await;
            }
        }
    }

    /// The sagas to read now, and the time between polls.
    fn take_due(&self, now: Instant, is_a_poll: bool) -> (Vec<SagaKey>, Duration) {
        let State { waiters, to_read, is_listening, .. } = &mut *self.state.lock();
        let interval = if *is_listening { SLOW_POLL } else { FAST_POLL };
        if is_a_poll {
            to_read.extend(waiters.iter().filter(|(_, waiters)| waiters.since + interval <= now).map(|(hash, _)| hash));
        }
        (to_read.drain().filter_map(|hash| Some(waiters.get(&hash)?.saga.clone())).collect(), interval)
    }
}

impl Wait<'_> {
    pub(crate) async fn end(&mut self) -> Option<End> {
        self.end.wait_for(Option::is_some).await.ok()?.clone()
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let waiters = &mut self.endings.state.lock().waiters;
        // Its receiver goes under the lock, so that of two waits that end together one knows that it is the last.
        self.end = watch::channel(None).1;
        if waiters.get(&self.hash).is_some_and(|waiters| waiters.end.is_closed()) {
            waiters.remove(&self.hash);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saga_is_read_whenever_its_end_may_have_come_unnoticed() {
        let (endings, key) = (Endings::new(), |id| SagaKey::new("flow", id));
        let due = || endings.take_due(Instant::now(), false).0;
        let notify = |from: Uuid, id| endings.hear(Notification::Payload(&format!("{from} {}", key(id).hash())));
        endings.hear(Notification::Listening);
        endings.expect(["a", "b"].map(|id| key(id).hash()).into_iter());

        let _a = endings.wait_for(key("a"));
        notify(endings.instance, "a");
        assert_eq!(due(), []);
        notify(Uuid::new_v4(), "a");
        assert_eq!(due(), [key("a")]);

        notify(Uuid::new_v4(), "b");
        drop(_a);
        let _b = endings.wait_for(key("b"));
        assert_eq!(due(), [key("b")]);
        endings.hear(Notification::Lost);
        assert_eq!(due(), [key("b")]);
    }
}

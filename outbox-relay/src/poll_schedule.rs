//! When the leader polls the outbox next.
//!
//! It never waits for a page to fill: a page is whatever was committed while the one before was being sent.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

/// For how long the relay keeps polling often after it has found events that nobody notified it of.
const ACTIVE_FOR: Duration = Duration::from_secs(2);
const IDLE_INTERVAL: Duration = Duration::from_millis(135);
/// Where no notification can arrive, as behind a pooler, every step of a saga waits for a poll.
const IDLE_INTERVAL_WITHOUT_LISTEN: Duration = Duration::from_millis(6);

pub(crate) struct PollSchedule {
    /// Whether the relay is listening. It is marked as changed at each notification.
    listener: watch::Receiver<bool>,
    /// Whether a notification came before the last poll.
    was_notified: bool,
    /// When a poll last found events that no notification had announced.
    last_unannounced: Instant,
}

impl PollSchedule {
    pub(crate) fn new(listener: watch::Receiver<bool>) -> Self {
        Self { listener, was_notified: false, last_unannounced: Instant::now() }
    }

    /// Waits for the next poll, after one that found `events`.
    pub(crate) async fn wait(&mut self, events: usize) {
        let (is_listening, is_notified) = self.take_notification();
        if is_notified {
            self.was_notified = true;
        } else if events > 0 && !self.was_notified {
            self.last_unannounced = Instant::now();
        } else {
            let interval = interval(self.last_unannounced.elapsed(), is_listening);
            self.was_notified = matches!(timeout(interval, self.listener.changed()).await, Ok(Ok(())));
        }
    }

    fn take_notification(&mut self) -> (bool, bool) {
        let listener = self.listener.borrow_and_update();
        (*listener, listener.has_changed())
    }
}

/// The longest wait for a notification, when the last unannounced event came `silence` ago.
fn interval(silence: Duration, is_listening: bool) -> Duration {
    match (silence < ACTIVE_FOR, is_listening) {
        (true, _) => (silence / 4).clamp(Duration::from_millis(1), Duration::from_millis(4)),
        (false, true) => IDLE_INTERVAL,
        (false, false) => IDLE_INTERVAL_WITHOUT_LISTEN,
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// A schedule that has had no unannounced event for a long time.
    fn idle(is_listening: bool) -> (watch::Sender<bool>, PollSchedule) {
        let (listener, receiver) = watch::channel(is_listening);
        (listener, PollSchedule { last_unannounced: Instant::now() - ACTIVE_FOR, ..PollSchedule::new(receiver) })
    }

    fn polls_at_once(schedule: &mut PollSchedule, events: usize) -> bool {
        schedule.wait(events).now_or_never().is_some()
    }

    #[tokio::test]
    async fn each_notification_causes_one_poll_at_once_however_full_the_last_page_was() {
        let (listener, mut schedule) = idle(true);
        for events in [1, 6, 40, 600] {
            listener.send_replace(true);
            assert!(polls_at_once(&mut schedule, events));
            assert!(!polls_at_once(&mut schedule, events));
        }
        assert_eq!(interval(schedule.last_unannounced.elapsed(), true), IDLE_INTERVAL);
    }

    #[tokio::test]
    async fn unannounced_events_are_followed_by_a_poll_at_once_and_then_by_frequent_ones() {
        let (_listener, mut schedule) = idle(true);
        assert!(polls_at_once(&mut schedule, 40));
        assert!(schedule.last_unannounced.elapsed() < ACTIVE_FOR);
        assert!(interval(ACTIVE_FOR / 2, true) < Duration::from_millis(5));
    }

    #[test]
    fn a_relay_that_cannot_listen_keeps_polling_after_any_silence() {
        assert!(interval(Duration::MAX, false) < Duration::from_millis(10));
    }
}

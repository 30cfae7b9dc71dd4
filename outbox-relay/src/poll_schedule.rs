//! When the leader looks at the outbox next.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

/// A look that finds this many events is under load. Postgres and the broker then spend more on each
/// request than on what is in it, so the next look waits for a fuller one.
const BRISK: usize = 32;
/// The same while a service rings. Its sagas gain more from full pages than they lose by waiting.
const BRISK_WHEN_RUNG: usize = 6;
/// A look that finds this many is behind, and waits for nothing.
const BEHIND: usize = 512;
const FILLING: Duration = Duration::from_millis(4);
const FILLING_WHEN_RUNG: Duration = Duration::from_millis(20);
/// A look that was rung for and finds this many waits twice as long.
const CROWDED: usize = 32;

pub(crate) struct Pace {
    /// Changes when a service says that it has published.
    rings: watch::Receiver<()>,
    /// Whether it did so before the last look.
    was_rung: bool,
    /// When events were last found that nobody had rung for.
    last_surprise: Instant,
}

impl Pace {
    pub(crate) fn new(rings: watch::Receiver<()>) -> Self {
        Self { rings, was_rung: false, last_surprise: Instant::now() }
    }

    /// Waits for the next look, after one that found `events`.
    pub(crate) async fn wait(&mut self, events: usize) {
        let is_rung = self.was_rung || self.rings.has_changed().unwrap_or(false);
        if events > 0 && !is_rung {
            self.last_surprise = Instant::now();
        }
        match (events, is_rung) {
            (BEHIND.., _) | (1..BRISK, false) => {}
            (BRISK.., false) => sleep(FILLING).await,
            (BRISK_WHEN_RUNG.., true) => {
                sleep(if events < CROWDED { FILLING_WHEN_RUNG } else { 2 * FILLING_WHEN_RUNG }).await;
                self.ring_within(FILLING_WHEN_RUNG).await;
            }
            _ => self.ring_within(poll_interval(self.last_surprise.elapsed())).await,
        }
        self.was_rung = self.rings.borrow_and_update().has_changed();
    }

    async fn ring_within(&mut self, limit: Duration) {
        if let Ok(Ok(())) = timeout(limit, self.rings.changed()).await {
            self.rings.mark_changed();
        }
    }
}

/// Polls often while events are likely that nobody rings for, and seldom after a silence.
fn poll_interval(silence: Duration) -> Duration {
    if silence < Duration::from_secs(2) {
        (silence / 4).clamp(Duration::from_millis(1), Duration::from_millis(4))
    } else {
        Duration::from_millis(135)
    }
}

//! When the leader looks at the outbox next.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

/// A look that finds this many events is under load. Postgres and the broker then spend more on each
/// request than on what is in it, so the next look waits for a fuller one.
const BRISK: usize = 6;
/// A look that finds this many is behind, and waits for nothing.
const BEHIND: usize = 512;
const FILLING: Duration = Duration::from_millis(4);

/// While a service rings, it is worth waiting longer: sagas gain more from full pages than they lose.
const FILLING_WHEN_RUNG: Duration = Duration::from_millis(20);
/// For this long after a ring, the next is counted on.
const RINGING: Duration = Duration::from_millis(100);

pub(crate) struct Pace {
    /// Changes when a service says that it has published.
    rings: watch::Receiver<()>,
    last_ring: Option<Instant>,
    /// When events were last found that nobody had rung for.
    last_surprise: Instant,
}

impl Pace {
    pub(crate) fn new(rings: watch::Receiver<()>) -> Self {
        Self { rings, last_ring: None, last_surprise: Instant::now() }
    }

    /// Waits for the next look, after one that found `events`.
    pub(crate) async fn wait(&mut self, events: usize) {
        let is_ringing = self.last_ring.is_some_and(|ring| ring.elapsed() < RINGING);
        if events > 0 && !is_ringing {
            self.last_surprise = Instant::now();
        }
        match (events, is_ringing) {
            (BEHIND.., _) | (1..BRISK, false) => {}
            (BRISK.., false) => sleep(FILLING).await,
            (BRISK.., true) => sleep(FILLING_WHEN_RUNG).await,
            (_, false) => self.ring_or(poll_interval(self.last_surprise.elapsed())).await,
            (_, true) => self.ring_or(FILLING_WHEN_RUNG).await,
        }
        if self.rings.borrow_and_update().has_changed() {
            self.last_ring = Some(Instant::now());
        }
    }

    async fn ring_or(&mut self, limit: Duration) {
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

//! How far the console is behind its events. A job measures it, so that no page waits for Kafka.

use std::{collections::BTreeMap, time::Duration};

use amends::Backlog;
use parking_lot::Mutex;
use tokio::time::Instant;

/// Once the last measurement is this old, the lag grows with the time.
const STALE: Duration = Duration::from_secs(3);

pub(crate) struct Lag {
    backlog: Backlog,
    /// When it was last measured, or else when the console started, and what each handler's was.
    last: Mutex<(Instant, Option<BTreeMap<String, Duration>>)>,
}

impl Lag {
    pub(crate) fn new(backlog: Backlog) -> Self {
        Self { backlog, last: Mutex::new((Instant::now(), None)) }
    }

    pub(crate) async fn measure(&self) {
        if let Some(lags) = self.backlog.lag().await {
            *self.last.lock() = (Instant::now(), Some(lags));
        }
    }

    pub(crate) fn is_known(&self) -> bool {
        self.last.lock().1.is_some()
    }

    /// The age of the oldest event that one of `handlers` has yet to try.
    pub(crate) fn of(&self, handlers: &[&str]) -> Duration {
        let (at, lags) = &*self.last.lock();
        let measured = handlers.iter().filter_map(|&handler| lags.as_ref()?.get(handler)).max();
        measured.copied().unwrap_or_default().saturating_add(at.elapsed().saturating_sub(STALE))
    }
}

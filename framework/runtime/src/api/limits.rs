use std::time::Duration;

use backoff::{ExponentialBackoffBuilder, backoff::Backoff};

/// Nothing waits longer than this, whatever it is told.
pub(crate) const LONGEST: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// How often and for how long a handler, step or compensation is tried before a person is asked.
///
/// By default there are 10 attempts of up to a minute each. The pause between them doubles from
/// 1 second to 5 minutes, and is spread by a quarter either way.
///
/// ```
/// # use std::time::Duration;
/// let limits = amends::Limits::default().attempts(3).timeout(Duration::from_secs(5));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Limits {
    pub(crate) attempts: u32,
    pub(crate) timeout: Duration,
    pub(crate) alone: bool,
    pub(crate) backlog: u64,
    first_pause: Duration,
    longest_pause: Duration,
}

impl Limits {
    /// How many attempts to make, the first included. An operator's retry grants as many again.
    pub fn attempts(self, attempts: u32) -> Self {
        Self { attempts, ..self }
    }

    /// How long one attempt may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST), ..self }
    }

    /// The pause after the first attempt, and the longest that doubling takes it to.
    pub fn backoff(self, first: Duration, longest: Duration) -> Self {
        Self { first_pause: first.min(longest).min(LONGEST), longest_pause: longest.min(LONGEST), ..self }
    }

    /// Gives each attempt a transaction of its own. Otherwise work that is waiting at the same
    /// moment shares one: it sees one `now()`, and keeps its locks until the last is done.
    pub fn alone(self) -> Self {
        Self { alone: true, ..self }
    }

    /// How many bytes of a handler's events may wait in Postgres, 128 MiB by default. Later ones wait in Kafka.
    pub fn backlog(self, bytes: u64) -> Self {
        Self { backlog: bytes, ..self }
    }

    /// The pause once `spent` attempts have failed.
    pub(crate) fn pause(&self, spent: u32, jitter: f64) -> Duration {
        let mut schedule = ExponentialBackoffBuilder::new()
            .with_initial_interval(self.first_pause)
            .with_max_interval(self.longest_pause)
            .with_multiplier(2.0)
            .with_randomization_factor(jitter)
            .with_max_elapsed_time(None)
            .build();
        // The count is stored and the schedule is not, so it is wound forward. 64 doublings reach any cap.
        (0..spent.min(64)).filter_map(|_| schedule.next_backoff()).last().unwrap_or_default()
    }
}

impl Default for Limits {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            attempts: 10,
            timeout: seconds(60),
            alone: false,
            backlog: 128 << 20,
            first_pause: seconds(1),
            longest_pause: seconds(300),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_to_a_cap_with_jitter() {
        for (spent, middle) in [(1, 1.0), (2, 2.0), (5, 16.0), (10, 300.0), (u32::MAX, 300.0)] {
            let pauses: Vec<_> = (0..50).map(|_| Limits::default().pause(spent, 0.25).as_secs_f64() / middle).collect();
            assert!(pauses.iter().all(|ratio| (0.749..1.251).contains(ratio)), "{spent}: {pauses:?}");
            assert!(pauses.iter().any(|ratio| *ratio != pauses[0]));
        }
    }
}

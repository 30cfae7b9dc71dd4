//! Saga updates that need no action, kept until the saga's next update.
//!
//! Each update carries its sender's whole view, so the next one usually says all that these do, and one write stores both.
//! No work waits here. The offsets do, so a crash loses nothing.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use amends_core::rules::Relevance;
use tokio::time::Instant;

use super::input::{Entry, Input};

const LONGEST: Duration = Duration::from_millis(800);
const MOST_BYTES: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub(super) struct Coalescer {
    /// By key, with when the first of them came.
    held: HashMap<u64, (Instant, Vec<Entry>)>,
    oldest_first: VecDeque<(Instant, u64)>,
    bytes: usize,
}

impl Coalescer {
    /// Keeps `entry` if it can wait. Otherwise it goes to `queue`, behind those of its saga that it does not replace.
    pub(super) fn pass(&mut self, mut entry: Entry, queue: &mut Vec<Entry>) {
        let (since, mut earlier) = self.take(entry.key).unwrap_or((entry.since, Vec::new()));
        if let Input::Update { update, .. } = &*entry.input {
            let is_replaced = |older: &mut Entry| matches!(&*older.input, Input::Update { update: older, .. } if update.saga.includes(&older.saga));
            entry.origins.extend(earlier.extract_if(.., is_replaced).flat_map(|older| older.origins));
        }
        if !matches!(*entry.input, Input::Update { relevance: Relevance::Later, .. }) {
            return queue.extend(earlier.into_iter().chain([entry]));
        }
        let key = entry.key;
        if since == entry.since {
            self.oldest_first.push_back((since, key));
        }
        earlier.reserve_exact(1);
        earlier.push(entry);
        self.bytes += bytes(&earlier);
        self.held.insert(key, (since, earlier));
        self.release(queue, |coalescer, _| coalescer.bytes > MOST_BYTES);
    }

    /// Moves those that have waited long enough to `queue`.
    pub(super) fn expire(&mut self, now: Instant, queue: &mut Vec<Entry>) {
        self.release(queue, |_, since| since + LONGEST <= now);
    }

    fn release(&mut self, queue: &mut Vec<Entry>, is_due: impl Fn(&Self, Instant) -> bool) {
        while let Some(&(since, key)) = self.oldest_first.front().filter(|(since, _)| is_due(self, *since)) {
            self.oldest_first.pop_front();
            if self.held.get(&key).is_some_and(|(held_since, _)| *held_since == since) {
                queue.extend(self.take(key).into_iter().flat_map(|(_, entries)| entries));
            }
        }
    }

    fn take(&mut self, key: u64) -> Option<(Instant, Vec<Entry>)> {
        self.held.remove(&key).inspect(|(_, entries)| self.bytes -= bytes(entries))
    }
}

fn bytes(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| entry.bytes).sum()
}

#[cfg(test)]
mod tests;

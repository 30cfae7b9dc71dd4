//! Waiting for fuller batches under load.
//!
//! A commit, and a request to Kafka, cost more than what a small batch has in it. A loop that has
//! just had a few things at once, or expects them, is under load and gains by letting its batch fill.
//! A loop with one or two is not, and goes straight on.

use std::time::Duration;

use tokio::time::Instant;

/// This many things at once are a sign of load.
pub(crate) const BRISK: usize = 5;
const FOR_EACH: Duration = Duration::from_millis(1);

/// Until when a batch of `size` that `began` then is worth waiting for, if at all. That is at most `longest`.
pub(crate) fn until(size: usize, began: Instant, longest: Duration) -> Option<Instant> {
    (size >= BRISK).then(|| began + FOR_EACH.saturating_mul(size.try_into().unwrap_or(u32::MAX)).min(longest))
}

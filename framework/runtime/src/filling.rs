//! Waiting for fuller batches under load.
//!
//! A commit, and a request to Kafka, cost more than what a small batch has in it. A loop that has
//! just had a few things at once is under load, and gains by letting the next batch fill. A loop
//! that has had one or two is not, and goes straight on.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

const BRISK: usize = 5;
const FOR_EACH: Duration = Duration::from_millis(1);

/// Waits after a batch of `size` that `began` then, until at most `longest` after that.
pub(crate) async fn after(size: usize, began: Instant, longest: Duration) {
    if size >= BRISK {
        sleep_until(began + FOR_EACH.saturating_mul(size.try_into().unwrap_or(u32::MAX)).min(longest)).await;
    }
}

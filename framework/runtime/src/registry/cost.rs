//! How long a worker's local attempts take.

use std::{collections::VecDeque, time::Duration};

use parking_lot::Mutex;

/// One pause of the process delays an attempt in each open transaction, and those must be fewer than half of these.
const SAMPLES: usize = 31;
/// An attempt that takes this long is slow by itself.
const SLOW: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(crate) struct Cost(Mutex<Samples>);

#[derive(Default)]
struct Samples {
    latest: VecDeque<Duration>,
    /// About the least that any of the last few hundred took. No crowd explains that much, as with a distant Postgres.
    quickest: Option<Duration>,
    estimate: Option<Duration>,
}

impl Cost {
    /// How long an attempt is likely to take. There is none until one has been timed.
    pub(crate) fn estimate(&self) -> Option<Duration> {
        self.0.lock().estimate
    }

    /// Lets the next attempt count alone.
    pub(crate) fn forget(&self) {
        self.0.lock().latest.clear();
    }

    /// Takes in how long an attempt took, while so many `transactions` were open.
    ///
    /// Those delay each other. If the estimate followed that, batches would shrink just when they should grow.
    pub(crate) fn note(&self, took: Duration, transactions: u32) {
        let Samples { latest, quickest, estimate } = &mut *self.0.lock();
        latest.truncate(SAMPLES - 1);
        latest.push_front(if took > SLOW { took } else { took / transactions });
        let mut sorted = Vec::from(latest.clone());
        *quickest = Some(quickest.map_or(took, |quickest| took.min(quickest + quickest / 512)));
        *estimate = Some(*sorted.select_nth_unstable((latest.len() - 1) / 2).1).max(*quickest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_or_a_crowd_does_not_raise_the_estimate_and_slow_code_does() {
        let (cost, millis) = (Cost::default(), Duration::from_millis);
        let after = |times, took, transactions| {
            (0..times).for_each(|_| cost.note(millis(took), transactions));
            cost.estimate().unwrap().as_millis()
        };
        let estimates = [after(40, 1, 1), after(8, 900, 8), after(40, 8, 8), after(16, 900, 8), after(2000, 8, 8)];
        assert_eq!(estimates, [1, 1, 1, 900, 8]);
    }
}

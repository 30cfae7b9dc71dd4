//! How much local work shares a transaction.

use std::time::Duration;

use crate::{
    registry::{Registry, Worker},
    store::tasks::MOST_RECORDS,
};

/// A transaction takes about this much work. Locks are held, and results held back, until the last of it is done.
pub(crate) const BUDGET: Duration = Duration::from_millis(25);
/// Postgres slows down past 64 savepoints in a transaction, and each group has one.
pub(crate) const MOST_GROUPS: usize = 60;

/// What part of a transaction one of `worker`'s attempts fills. There is none if each needs a transaction of its own,
/// as does the first that this process makes, whose cost is not known.
pub(crate) fn share(registry: &Registry, worker: &Worker) -> Option<f32> {
    if worker.limits.alone || worker.is_external() {
        return None;
    }
    let cost = if registry.is_simulated { Duration::ZERO } else { worker.cost.estimate()? };
    // Much of a batch's cost does not grow with its size, so a small one makes its members look dear. It must get to grow.
    let (budget, fewest, most) =
        if worker.is_batched() { (10 * BUDGET, 2.0, MOST_RECORDS.into()) } else { (BUDGET, 1.0, MOST_GROUPS as f32) };
    (cost <= budget).then(|| cost.div_duration_f32(budget).clamp(1.0 / most, 1.0 / fewest))
}

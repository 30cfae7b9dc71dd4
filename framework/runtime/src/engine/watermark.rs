//! How far a partition's offset may be committed.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

/// A process may have died of the first records that a partition's new owner reads. An attempt that runs straight from
/// Kafka is on no record, so each worker's first new work is stored and leased, where a crash is counted, for this long or
/// this many times. Copies do not count, however long they take to read.
const REDELIVERY_WINDOW: (Duration, usize) = (Duration::from_secs(2), 500);

/// One partition, from when it was assigned.
pub(crate) struct Watermark {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_read: Option<i64>,
    /// By offset, how many of a record's inputs have yet to commit.
    pending: BTreeMap<i64, usize>,
    /// By worker, when a record first made work, and how many have. Saga updates go by the empty name.
    new_work: BTreeMap<String, (Instant, usize)>,
}

/// Holds a partition's offset back until [`commit`](Self::commit). Dropping it holds the offset for good.
pub(crate) struct Origin {
    watermark: Arc<Watermark>,
    offset: i64,
}

impl Watermark {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { state: Mutex::default() })
    }

    /// Notes that the record at `offset` has been read, and returns an origin for each of its `inputs`.
    pub(crate) fn read(self: &Arc<Self>, offset: i64, inputs: usize) -> Vec<Origin> {
        let mut state = self.state.lock();
        state.last_read = Some(offset);
        if inputs > 0 {
            *state.pending.entry(offset).or_default() += inputs;
        }
        (0..inputs).map(|_| Origin { watermark: Arc::clone(self), offset }).collect()
    }

    /// The offset to commit: every record before it is in Postgres, or asks nothing of the service.
    pub(crate) fn offset(&self) -> Option<i64> {
        let state = self.state.lock();
        state.pending.keys().copied().take(1).chain(state.last_read.map(|last| last + 1)).min()
    }
}

impl Origin {
    pub(super) fn may_be_redelivered(&self, worker: &str) -> bool {
        let new_work = self.watermark.state.lock().new_work.get(worker).copied();
        new_work.is_none_or(|(first, count)| count < REDELIVERY_WINDOW.1 && first.elapsed() < REDELIVERY_WINDOW.0)
    }

    /// `has_made_work` has the worker, unless the record was a copy or needed no action.
    pub(super) fn commit(self, has_made_work: Option<&str>) {
        let mut state = self.watermark.state.lock();
        if let Some(worker) = has_made_work {
            match state.new_work.get_mut(worker) {
                Some((_, count)) => *count += 1,
                None => _ = state.new_work.insert(worker.to_owned(), (Instant::now(), 1)),
            }
        }
        if let Some(1) = state.pending.get(&self.offset) {
            state.pending.remove(&self.offset);
        } else {
            state.pending.entry(self.offset).and_modify(|inputs| *inputs -= 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_offset_passes_an_input_that_has_not_committed() {
        let watermark = Watermark::new();
        assert_eq!(watermark.offset(), None);
        let [mut two, none, mut one, dropped] = [(3, 2), (4, 0), (7, 1), (8, 1)].map(|(at, n)| watermark.read(at, n));
        assert!(none.is_empty());
        one.remove(0).commit(Some("mail"));
        two.remove(0).commit(Some("mail"));
        assert_eq!(watermark.offset(), Some(3));
        two.remove(0).commit(None);
        assert_eq!(watermark.offset(), Some(8));
        drop(dropped);
        watermark.read(9, 0);
        assert_eq!(watermark.offset(), Some(8));
    }

    #[test]
    fn neither_copies_nor_another_workers_records_use_up_those_that_are_stored_first() {
        let watermark = Watermark::new();
        let read = |worker, is_new: bool| {
            let origin = watermark.read(1, 1).remove(0);
            (origin.may_be_redelivered(worker), origin.commit(is_new.then_some(worker))).0
        };
        assert!((0..2000).all(|_| read("mail", false)) && watermark.state.lock().new_work.is_empty());
        assert!((0..500).all(|_| read("bills", true)) && !read("bills", true));
        assert!((0..500).all(|_| read("mail", true)) && !read("mail", true));
    }
}

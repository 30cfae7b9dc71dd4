//! How far a partition's offset may be committed.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

/// A process may have died of the first records that a partition's new owner reads. An attempt that runs straight from
/// Kafka is on no record, so work is stored and leased first, where a crash is counted, for this long or this many times.
const REDELIVERY_WINDOW: (Duration, usize) = (Duration::from_secs(2), 500);

/// One partition, from when it was assigned.
pub(crate) struct Watermark {
    first_read: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_read: Option<i64>,
    /// By offset, how many of a record's inputs have yet to commit.
    pending: BTreeMap<i64, usize>,
    /// How many records have made work.
    new_work: usize,
}

/// Holds a partition's offset back until [`commit`](Self::commit). Dropping it holds the offset for good.
pub(crate) struct Origin {
    watermark: Arc<Watermark>,
    offset: i64,
}

impl Watermark {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { first_read: Instant::now(), state: Mutex::default() })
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
    pub(super) fn may_be_redelivered(&self) -> bool {
        let Watermark { first_read, state } = &*self.watermark;
        first_read.elapsed() < REDELIVERY_WINDOW.0 && state.lock().new_work < REDELIVERY_WINDOW.1
    }

    pub(super) fn commit(self, has_made_work: bool) {
        let mut state = self.watermark.state.lock();
        state.new_work += usize::from(has_made_work);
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
        one.remove(0).commit(true);
        two.remove(0).commit(true);
        assert_eq!(watermark.offset(), Some(3));
        two.remove(0).commit(false);
        assert_eq!(watermark.offset(), Some(8));
        drop(dropped);
        watermark.read(9, 0);
        assert_eq!(watermark.offset(), Some(8));
    }

    #[test]
    fn copies_do_not_use_up_the_records_that_are_stored_first() {
        let watermark = Watermark::new();
        let read = |has_made_work| {
            let origin = watermark.read(1, 1).remove(0);
            (origin.may_be_redelivered(), origin.commit(has_made_work)).0
        };
        assert!((0..2000).all(|_| read(false)) && (0..500).all(|_| read(true)) && !read(true));
    }
}

//! Where in a partition each handler has got to, so that one with a full backlog holds back no other. It does no I/O.
//!
//! Such a handler's records are left in Kafka, and the partition's offset waits at the first of them. Once the handler
//! has room, the consumer seeks back for it. All of this is in memory: after a restart the inbox drops what the others had.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;

/// How long the consumer reads for the handlers that are behind, and then for the rest.
const TURN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Positions {
    /// The first offset that has not been read at all.
    newest: i64,
    /// The offset that the consumer fetches next.
    fetching: i64,
    /// By handler, the first offset that it has yet to get.
    behind: BTreeMap<String, i64>,
    last_seek: Option<Instant>,
    is_paused: bool,
}

/// What the consumer must do with a partition, or else stop reading.
#[derive(Debug, PartialEq)]
pub(super) enum Move {
    /// Nobody could take its records.
    Pause,
    /// Resume it if it is paused, and go to this offset.
    Seek(i64),
}

impl Positions {
    /// Notes that the record at `offset` has been read, and keeps those of its `inputs` that are due now.
    pub(super) fn read<T>(
        &mut self,
        offset: i64,
        inputs: &mut Vec<T>,
        worker_of: impl Fn(&T) -> Option<&str>,
        is_full: impl Fn(&str) -> bool,
    ) {
        if offset < self.fetching {
            // The log was truncated, and the consumer has started over.
            (self.newest, self.fetching) = (offset, offset);
            self.behind.values_mut().for_each(|next| *next = offset.min(*next));
        }
        let mut catching_up = Vec::new();
        for (worker, next) in &mut self.behind {
            if (self.fetching..=offset).contains(next) && !is_full(worker) {
                *next = offset + 1;
                catching_up.push(worker.clone());
            }
        }
        inputs.retain(|input| match worker_of(input) {
            Some(worker) if self.behind.contains_key(worker) => catching_up.iter().any(|other| other == worker),
            Some(worker) if offset >= self.newest && is_full(worker) => {
                self.behind.insert(worker.to_owned(), offset);
                false
            }
            _ => offset >= self.newest,
        });
        (self.newest, self.fetching) = (self.newest.max(offset + 1), offset + 1);
        self.behind.retain(|_, next| *next < self.newest);
    }

    /// The first offset that some handler has yet to get.
    pub(super) fn oldest(&self) -> Option<i64> {
        self.behind.values().copied().min()
    }

    /// `readers` counts all who read the topic.
    pub(super) fn next_move(
        &mut self,
        now: Instant,
        readers: impl Fn() -> usize,
        is_full: impl Fn(&str) -> bool,
    ) -> Option<Move> {
        if self.behind.is_empty() {
            return None;
        }
        let with_room = || self.behind.iter().filter(|(worker, _)| !is_full(worker)).map(|(_, next)| *next);
        let all = || with_room().chain((readers() > self.behind.len()).then_some(self.newest));
        let is_turn_over = self.last_seek.is_none_or(|at| at + TURN <= now);
        let has_a_reader = all().any(|next| next == self.fetching);
        let Some(target) = all().filter(|&next| next > self.fetching).min().or_else(|| all().min()) else {
            return (!std::mem::replace(&mut self.is_paused, true)).then_some(Move::Pause);
        };
        (self.is_paused || (target != self.fetching && (is_turn_over || !has_a_reader))).then(|| {
            (self.fetching, self.last_seek, self.is_paused) = (target, Some(now), false);
            Move::Seek(target)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_handler_gets_each_record_once_and_in_order_whoever_is_full() {
        const HANDLERS: [&str; 3] = ["a", "b", "c"];
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            // Compaction and transaction markers leave gaps.
            let log: Vec<i64> = (5..200).filter(|_| random.u8(..4) > 0).collect();
            let (mut positions, mut now, mut fetching) = (Positions::default(), Instant::now(), 0);
            let (mut got, mut full) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
            for round in 0..3000 {
                if random.u8(..20) == 0 {
                    full = HANDLERS[1..].iter().filter(|_| random.bool()).collect();
                }
                // The last is full until the others have all of theirs.
                let is_full = |worker: &str| round < 1000 && full.contains(&&worker) || round < 2000 && worker == "c";
                if let Some(&offset) = log.iter().find(|&&offset| offset >= fetching) {
                    let mut inputs = HANDLERS.to_vec();
                    positions.read(offset, &mut inputs, |worker| Some(worker), is_full);
                    assert!(inputs.iter().all(|worker| !is_full(worker)));
                    inputs.into_iter().for_each(|worker| got.entry(worker).or_default().push(offset));
                    fetching = offset + 1;
                }
                now += Duration::from_millis(random.u64(..200));
                fetching = match positions.next_move(now, || HANDLERS.len(), is_full) {
                    Some(Move::Seek(offset)) => offset,
                    Some(Move::Pause) => panic!("the first handler is never full"),
                    None => fetching,
                };
                if round == 1999 {
                    assert_eq!((&got["a"], &got["b"], positions.oldest()), (&log, &log, Some(log[0])), "seed {seed}");
                }
            }
            assert_eq!((&got["a"], &got["c"], positions.oldest()), (&log, &log, None), "seed {seed}");
        }
    }

    #[test]
    fn a_partition_is_paused_while_all_of_its_readers_are_full() {
        let mut positions = Positions::default();
        positions.read(7, &mut vec!["a"], |worker| Some(worker), |_| true);
        let moves = [true, true, false, false].map(|is_full| positions.next_move(Instant::now(), || 1, |_| is_full));
        assert_eq!(moves, [Some(Move::Pause), None, Some(Move::Seek(7)), None]);
    }

    #[test]
    fn a_log_that_was_truncated_is_read_again_by_all() {
        let mut positions = Positions::default();
        let mut read = |offset, full| {
            let mut inputs = vec!["a", "b"];
            positions.read(offset, &mut inputs, |worker| Some(worker), |worker| worker == full);
            inputs
        };
        assert_eq!([read(7, "b"), read(8, "b"), read(2, "")], [vec!["a"], vec!["a"], vec!["a", "b"]]);
    }
}

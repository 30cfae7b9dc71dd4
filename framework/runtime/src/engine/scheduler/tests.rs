use amends_core::rules::Relevance;

use super::*;
use crate::engine::samples::{Samples, offsets};

const QUICK: f32 = 0.02;
const SLOW: f32 = 0.5;

/// A scheduler on a clock that the test moves.
struct Clocked {
    scheduler: Scheduler,
    now: Instant,
    last: Option<Batch>,
}

impl Clocked {
    fn new(concurrency: usize) -> Self {
        Self { scheduler: Scheduler::new(concurrency), now: Instant::now(), last: None }
    }

    fn push(&mut self, entries: impl IntoIterator<Item = Entry>) {
        entries
            .into_iter()
            .for_each(|entry| self.scheduler.push(Entry { since: self.now, not_before: self.now, ..entry }));
    }

    /// Returns the id of the transaction that begins.
    #[track_caller]
    fn begins(&mut self, kind: Kind, expected: &[i64]) -> u64 {
        let batch = self.scheduler.next(self.now, false).expect("nothing begins");
        assert_eq!((batch.kind, &offsets(&batch.entries)[..]), (kind, expected));
        self.last.insert(batch).id
    }

    #[track_caller]
    fn waits(&mut self) {
        assert_eq!(self.scheduler.next(self.now, false).map(|batch| offsets(&batch.entries)), None);
    }

    fn commit(&mut self, id: u64) {
        self.scheduler.finish(id, Vec::new());
    }
}

#[test]
fn a_lone_input_waits_for_nothing_and_a_batch_is_what_came_during_the_last() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.waits();
    clocked.push([samples.record(1, "a", QUICK)]);
    let first = clocked.begins(Kind::Shared, &[1]);
    clocked.push([samples.record(2, "b", QUICK), samples.leased(3, "c", Some(QUICK)), samples.record(4, "b", QUICK)]);
    clocked.waits();
    clocked.commit(first);
    let second = clocked.begins(Kind::Shared, &[2, 3, 4]);
    assert!(!clocked.scheduler.is_idle());
    clocked.commit(second);
    assert!(clocked.scheduler.is_idle());
}

#[test]
fn a_slow_transaction_holds_back_only_its_own_keys() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.push([samples.record(1, "a", QUICK)]);
    let slow = clocked.begins(Kind::Shared, &[1]);
    clocked.push([samples.record(2, "a", QUICK), samples.record(3, "b", QUICK)]);
    assert_eq!(clocked.scheduler.wake_at(clocked.now), Some(clocked.now + BUDGET));
    clocked.now += BUDGET;
    clocked.begins(Kind::Shared, &[3]);
    clocked.now += BUDGET;
    clocked.waits();
    clocked.commit(slow);
    clocked.begins(Kind::Shared, &[2]);
}

#[test]
fn full_batches_begin_at_once_up_to_the_concurrency() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(2));
    clocked.push((1..=7).map(|offset| samples.record(offset, &offset.to_string(), SLOW)));
    clocked.begins(Kind::Shared, &[1, 2]);
    clocked.begins(Kind::Shared, &[3, 4]);
    clocked.waits();
}

#[test]
fn a_quick_record_waits_for_a_shared_transaction_and_one_that_must_be_stored_does_not() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(1));
    clocked.push([samples.record(1, "a", QUICK)]);
    let first = clocked.begins(Kind::Shared, &[1]);
    clocked.push([samples.record(2, "b", QUICK), Entry { run_share: None, ..samples.record(3, "c", QUICK) }]);
    clocked.now += BUDGET;
    clocked.begins(Kind::StoreOnly, &[3]);
    clocked.commit(first);
    clocked.now += BUDGET;
    clocked.begins(Kind::Shared, &[2]);
}

#[test]
fn while_isolated_work_has_every_transaction_records_are_stored_in_the_spare_ones() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(1));
    clocked.push([samples.leased(1, "slow", None)]);
    clocked.begins(Kind::Isolated, &[1]);
    for spare in 0..SPARE_TRANSACTIONS {
        clocked.now += BUDGET;
        clocked.push([samples.record(2, &spare.to_string(), QUICK)]);
        clocked.begins(Kind::StoreOnly, &[2]);
    }
    clocked.now += BUDGET;
    clocked.push([samples.record(3, "last", QUICK)]);
    clocked.waits();
}

#[test]
fn a_record_that_is_put_back_is_not_passed_by_a_later_one_of_its_key() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.push([samples.record(1, "a", QUICK)]);
    let failed = clocked.begins(Kind::Shared, &[1]);
    clocked.push([samples.record(2, "a", QUICK), samples.record(3, "b", QUICK)]);
    let (retry_at, mut again) = (clocked.now + BUDGET / 2, clocked.last.take().unwrap().entries);
    again[0].not_before = retry_at;
    clocked.scheduler.finish(failed, again);

    let other = clocked.begins(Kind::Shared, &[3]);
    clocked.commit(other);
    assert_eq!(clocked.scheduler.wake_at(clocked.now), Some(retry_at));
    clocked.now = retry_at;
    clocked.begins(Kind::Shared, &[1, 2]);
}

#[test]
fn a_new_record_waits_for_the_stored_ones_of_its_key() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.push([samples.record(2, "a", QUICK), samples.leased(1, "a", Some(QUICK))]);
    let stored = clocked.begins(Kind::Shared, &[1]);
    clocked.commit(stored);
    clocked.begins(Kind::Shared, &[2]);
}

#[test]
fn one_worker_never_gets_every_transaction_and_holds_up_no_shared_one() {
    let (samples, mut clocked, [hanging, other]) = (Samples::new(), Clocked::new(3), Samples::WORKERS);
    clocked.push((1..=3).map(|offset| samples.alone(offset, &offset.to_string(), hanging, false)));
    let first = clocked.begins(Kind::Isolated, &[1]);
    clocked.begins(Kind::Isolated, &[2]);
    clocked.waits();
    clocked.push([samples.record(4, "a", QUICK)]);
    let shared = clocked.begins(Kind::Shared, &[4]);
    clocked.commit(shared);
    clocked.push([samples.alone(5, "b", other, false)]);
    clocked.begins(Kind::Isolated, &[5]);
    clocked.commit(first);
    clocked.begins(Kind::Isolated, &[3]);
}

#[test]
fn a_suspect_goes_first() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(1));
    clocked.push([samples.record(1, "a", QUICK), samples.alone(2, "b", Samples::WORKERS[0], true)]);
    clocked.begins(Kind::Isolated, &[2]);
}

#[test]
fn an_update_that_needs_no_action_goes_with_a_transaction_that_is_made_anyway() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.push([samples.update(1, "ended", &[], Relevance::Last), samples.update(2, "open", &[], Relevance::Later)]);
    clocked.waits();
    let for_due_tasks = clocked.scheduler.next(clocked.now, true).unwrap();
    assert_eq!((for_due_tasks.kind, offsets(&for_due_tasks.entries)), (Kind::StoreOnly, vec![1]));
    assert_eq!(offsets(&clocked.scheduler.drain(clocked.now)), [2]);
}

#[test]
fn nothing_begins_during_a_pause() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.scheduler.pause(clocked.now + OVERDUE);
    clocked.push([samples.record(1, "a", QUICK)]);
    clocked.waits();
    clocked.now = clocked.scheduler.wake_at(clocked.now).unwrap();
    clocked.begins(Kind::Shared, &[1]);
}

#[test]
fn slow_work_that_keeps_kafka_from_being_read_is_stored() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(1));
    clocked.push((0..MOST_RECORDS as i64 - 1).map(|offset| samples.record(offset, &offset.to_string(), SLOW)));
    assert!(!clocked.scheduler.is_full());
    clocked.push(["x", "y", "z"].map(|key| samples.record(-1, key, SLOW)));
    let first = clocked.begins(Kind::Shared, &[0, 1]);
    clocked.commit(first);
    assert!(clocked.scheduler.is_full());

    clocked.now += OVERDUE;
    let stored = clocked.scheduler.next(clocked.now, false).unwrap();
    assert!(stored.kind == Kind::StoreOnly && stored.entries.len() > 100 && !clocked.scheduler.is_full());
}

#[test]
fn large_records_fill_a_batch_and_the_queue_by_their_bytes() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.push((1..=4).map(|offset| Entry { bytes: MOST_BYTES / 4, ..samples.record(offset, "a", QUICK) }));
    assert!(clocked.scheduler.is_full());
    clocked.begins(Kind::Shared, &[1, 2]);
}

#[test]
fn a_transaction_takes_in_latecomers_of_other_keys_while_it_has_room_and_time() {
    let (samples, mut clocked) = (Samples::new(), Clocked::new(8));
    clocked.push([samples.record(1, "a", SLOW)]);
    let id = clocked.begins(Kind::Shared, &[1]);
    clocked.push([samples.record(2, "a", QUICK), samples.record(3, "b", QUICK), samples.record(4, "c", SLOW)]);
    assert_eq!(offsets(&clocked.scheduler.latecomers(id, clocked.now + BUDGET)), [0; 0]);
    assert_eq!(offsets(&clocked.scheduler.latecomers(id, clocked.now)), [3]);
    clocked.push([samples.record(5, "b", QUICK)]);
    clocked.now += BUDGET;
    clocked.begins(Kind::Shared, &[4]);
}

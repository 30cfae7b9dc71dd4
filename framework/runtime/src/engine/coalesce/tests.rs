use amends_core::rules::Relevance::{Last, Later, Now};

use super::*;
use crate::engine::{
    Watermark,
    samples::{Samples, offsets},
};

fn pass(coalescer: &mut Coalescer, entries: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    let mut queue = Vec::new();
    entries.into_iter().for_each(|entry| coalescer.pass(entry, &mut queue));
    queue
}

fn expire(coalescer: &mut Coalescer, now: Instant) -> Vec<i64> {
    let mut queue = Vec::new();
    coalescer.expire(now, &mut queue);
    offsets(&queue)
}

#[test]
fn an_update_replaces_those_that_it_includes_and_holds_their_offsets_until_it_commits() {
    let (samples, mut coalescer, watermark) = (Samples::new(), Coalescer::default(), Watermark::new());
    let update = |offset, facts: &[&str], relevance| Entry {
        origins: watermark.read(offset, 1),
        ..samples.update(offset, "s", facts, relevance)
    };
    assert!(pass(&mut coalescer, [update(1, &[], Later), update(2, &["a"], Later)]).is_empty());
    let mut queue = pass(&mut coalescer, [update(3, &["a", "b"], Now)]);
    assert_eq!((offsets(&queue), watermark.offset(), coalescer.bytes), (vec![3], Some(1), 0));
    queue.remove(0).origins.into_iter().for_each(|origin| origin.commit(None));
    assert_eq!(watermark.offset(), Some(4));
}

#[test]
fn an_update_that_says_something_else_is_kept_and_goes_first() {
    let (samples, mut coalescer) = (Samples::new(), Coalescer::default());
    let updates = [(1, "s", "a", Later), (2, "other", "a", Later), (3, "s", "b", Later), (4, "s", "b", Last)];
    let updates = updates.map(|(offset, id, fact, relevance)| samples.update(offset, id, &[fact], relevance));
    assert_eq!(offsets(&pass(&mut coalescer, updates)), [1, 4]);
    assert_eq!(expire(&mut coalescer, Instant::now() + LONGEST), [2]);
}

#[test]
fn a_command_does_not_pass_the_updates_of_its_saga() {
    let (samples, mut coalescer) = (Samples::new(), Coalescer::default());
    let update = samples.update(1, "s", &[], Later);
    let command = Entry { key: update.key, ..samples.record(3, "", 0.1) };
    assert_eq!(offsets(&pass(&mut coalescer, [update, samples.record(2, "other", 0.1), command])), [2, 1, 3]);
}

#[test]
fn a_wait_counts_from_the_first_update_that_is_still_held() {
    let (samples, mut coalescer, start) = (Samples::new(), Coalescer::default(), Instant::now());
    let update =
        |offset, id, after, relevance| Entry { since: start + after, ..samples.update(offset, id, &[], relevance) };
    let (at_once, soon) = (Duration::ZERO, LONGEST / 2);
    pass(&mut coalescer, [update(1, "s", at_once, Later), update(2, "t", at_once, Later), update(3, "t", soon, Now)]);
    pass(&mut coalescer, [update(4, "s", soon, Later), update(5, "t", soon, Later)]);
    assert_eq!(expire(&mut coalescer, start + soon), [0; 0]);
    assert_eq!(expire(&mut coalescer, start + LONGEST), [4]);
    assert_eq!(expire(&mut coalescer, start + soon + LONGEST), [5]);
}

#[test]
fn the_oldest_leave_when_too_much_is_held() {
    let (samples, mut coalescer) = (Samples::new(), Coalescer::default());
    let large =
        |offset: i64| Entry { bytes: MOST_BYTES / 3, ..samples.update(offset, &offset.to_string(), &[], Later) };
    assert_eq!(offsets(&pass(&mut coalescer, (1..=5).map(large))), [1, 2]);
}

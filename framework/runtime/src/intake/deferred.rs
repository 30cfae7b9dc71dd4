//! News that leaves the service no move, kept in memory for a moment.
//!
//! Most of a saga's events are such news to most of its services. If they wait, they are stored with
//! the one that matters, in one write. Their offsets wait with them, so a crash loses nothing.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use amends_core::SagaId;
use tokio::time::Instant;

use super::{
    extent::Offsets,
    route::{Batch, Heard},
};
use crate::filling::BRISK;

const LONGEST: Duration = Duration::from_secs(1);
const MOST_BYTES: usize = 1024 * 1024;

#[derive(Default)]
pub(super) struct Deferred {
    waiting: HashMap<SagaId, Vec<Heard>>,
    bytes: usize,
    rounds: VecDeque<Round>,
}

/// One batch from Kafka.
struct Round {
    due: Instant,
    /// The sagas whose news began to wait with it.
    sagas: Vec<SagaId>,
    offsets: Offsets,
}

impl Deferred {
    /// When some of it must be stored.
    pub(super) fn due(&self) -> Option<Instant> {
        self.rounds.front().map(|round| round.due)
    }

    /// Takes what can wait out of `batch`, and puts in what has waited
    /// long enough or is about the same sagas. Returns the offsets that storing `batch` will have covered.
    pub(super) fn exchange(&mut self, batch: &mut Batch, now: Instant) -> Offsets {
        // Nothing will say an end again, so they wait only if they are too few to be worth a write.
        let place = if batch.ends.len() < BRISK { &mut batch.can_wait } else { &mut batch.news };
        place.append(&mut batch.ends);
        let sagas = batch.can_wait.drain(..).filter_map(|heard| self.add(heard)).collect();
        self.rounds.push_back(Round { due: now + LONGEST, sagas, offsets: batch.extent.offsets() });

        let related: Vec<_> = batch.news.iter().flat_map(|heard| self.take_beside(heard)).collect();
        batch.news.extend(related);
        batch.news.extend(batch.commanded.iter().flat_map(|saga| self.take(saga)));
        let limit = match self.due() {
            // Once one round is due, those that soon will be go with it.
            Some(due) if due <= now => now + LONGEST / 8,
            _ => now,
        };
        let mut covered = Offsets::new();
        while let Some(round) = self.rounds.pop_front_if(|round| {
            round.due <= limit || self.bytes > MOST_BYTES || !round.sagas.iter().any(|id| self.waiting.contains_key(id))
        }) {
            batch.news.extend(round.sagas.iter().flat_map(|id| self.take(id)));
            covered.extend(round.offsets);
        }
        covered
    }

    pub(super) fn into_news(self) -> impl Iterator<Item = Heard> {
        self.waiting.into_values().flatten()
    }

    /// Keeps `heard` in the place of any news that it says again. Returns its saga's id if none was waiting.
    fn add(&mut self, heard: Heard) -> Option<SagaId> {
        let id = heard.news.saga.id.clone();
        let is_first = !self.waiting.contains_key(&id);
        let mut news = self.take_beside(&heard);
        news.reserve_exact(1);
        news.push(heard);
        self.bytes += bytes(&news);
        self.waiting.insert(id.clone(), news);
        is_first.then_some(id)
    }

    /// Takes the news of the same saga, and drops what `heard` says again.
    fn take_beside(&mut self, heard: &Heard) -> Vec<Heard> {
        let mut news = self.take(&heard.news.saga.id);
        news.retain(|older| !heard.news.saga.includes(&older.news.saga));
        news
    }

    fn take(&mut self, saga: &SagaId) -> Vec<Heard> {
        let news = self.waiting.remove(saga).unwrap_or_default();
        self.bytes -= bytes(&news);
        news
    }
}

fn bytes(news: &[Heard]) -> usize {
    news.iter().map(|heard| heard.record.size()).sum()
}

#[cfg(test)]
mod tests {
    use super::{super::route::tests::batch_of, *};

    /// Passes one record of `bytes` about saga `id` through, and returns the sagas to store and the offset then covered.
    fn pass(
        deferred: &mut Deferred,
        (offset, id, bytes): (i64, &str, usize),
        can_wait: bool,
        now: Instant,
    ) -> (Vec<String>, Option<i64>) {
        let mut batch = batch_of(offset, id, bytes);
        if can_wait {
            batch.can_wait.append(&mut batch.news);
        }
        let covered = deferred.exchange(&mut batch, now);
        (batch.news.iter().map(|heard| heard.news.saga.id.to_string()).collect(), covered.into_values().next())
    }

    #[test]
    fn no_offset_is_covered_while_news_at_or_before_it_waits() {
        let (deferred, now) = (&mut Deferred::default(), Instant::now());
        assert_eq!(pass(deferred, (1, "a", 1), true, now), (vec![], None));
        assert_eq!(pass(deferred, (2, "b", 1), false, now), (vec!["b".to_owned()], None));
        assert_eq!(pass(deferred, (3, "c", 1), true, now), (vec![], None));
        assert_eq!(pass(deferred, (4, "a", 1), false, now), (vec!["a".to_owned()], Some(2)));
        assert_eq!(pass(deferred, (5, "d", 1), true, now + LONGEST), (vec!["c".to_owned()], Some(4)));
        assert_eq!(deferred.due(), Some(now + 2 * LONGEST));
    }

    #[test]
    fn news_that_is_said_again_is_stored_once_and_no_later() {
        let (deferred, now) = (&mut Deferred::default(), Instant::now());
        assert_eq!(pass(deferred, (1, "a", 1), true, now), (vec![], None));
        assert_eq!(pass(deferred, (2, "a", 1), true, now + LONGEST / 2), (vec![], None));
        assert_eq!(pass(deferred, (3, "b", 1), true, now + LONGEST), (vec!["a".to_owned()], Some(2)));
    }

    #[test]
    fn a_command_is_stored_with_the_news_of_its_saga() {
        let (deferred, now) = (&mut Deferred::default(), Instant::now());
        assert_eq!(pass(deferred, (1, "a", 1), true, now), (vec![], None));
        let mut batch = Batch { commanded: vec!["a".parse().unwrap()], ..Batch::default() };
        deferred.exchange(&mut batch, now);
        assert_eq!((batch.news.len(), deferred.due()), (1, None));
    }

    #[test]
    fn ends_wait_only_while_they_are_few() {
        for (ends, stored) in [(BRISK - 1, 0), (BRISK, BRISK)] {
            let ends = (0..ends).flat_map(|id| batch_of(1, &id.to_string(), 1).news).collect();
            let (mut deferred, mut batch) = (Deferred::default(), Batch { ends, ..Batch::default() });
            deferred.exchange(&mut batch, Instant::now());
            assert_eq!((batch.news.len(), deferred.due().is_some()), (stored, stored == 0));
        }
    }

    #[test]
    fn the_oldest_news_goes_when_too_much_waits() {
        let (deferred, now) = (&mut Deferred::default(), Instant::now());
        assert_eq!(pass(deferred, (1, "a", MOST_BYTES / 2), true, now), (vec![], None));
        assert_eq!(pass(deferred, (2, "b", MOST_BYTES / 2), true, now), (vec!["a".to_owned()], Some(1)));
    }
}

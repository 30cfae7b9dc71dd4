//! News that leaves the service no move, kept in memory for a moment.
//!
//! Most of a saga's events are such news to most of its services. If they wait, they are stored with
//! the one that matters, in one write. Their offsets wait with them, so a crash loses nothing.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use super::route::{Batch, Heard};
use crate::events::queue::Received;

const LONGEST: Duration = Duration::from_millis(500);
const MOST_BYTES: usize = 1024 * 1024;

/// The offset of the last record of each topic and partition.
pub(super) type Offsets = HashMap<(String, i32), i64>;

#[derive(Default)]
pub(super) struct Deferred(VecDeque<Round>);

/// What is left of one batch from Kafka.
struct Round {
    due: Instant,
    news: Vec<Heard>,
    offsets: Offsets,
}

impl Deferred {
    /// When some of it must be stored.
    pub(super) fn due(&self) -> Option<Instant> {
        self.0.front().map(|round| round.due)
    }

    /// Takes what can wait out of `batch`, which is made of `records`, and puts in what has waited
    /// long enough or is about the same sagas. Returns the offsets that storing `batch` will have covered.
    pub(super) fn exchange(&mut self, batch: &mut Batch, records: &[Arc<Received>], now: Instant) -> Offsets {
        let offsets = records.iter().map(|last| ((last.topic.clone(), last.partition), last.offset)).collect();
        self.0.push_back(Round { due: now + LONGEST, news: std::mem::take(&mut batch.can_wait), offsets });

        // Once one round is due, those that soon will be go with it.
        let limit = if self.due().is_some_and(|due| due <= now) { now + LONGEST / 4 } else { now };
        let mut bytes: usize = self.0.iter().map(Round::bytes).sum();
        for round in self.0.iter_mut() {
            if round.due > limit && bytes <= MOST_BYTES {
                break;
            }
            bytes -= round.bytes();
            batch.news.append(&mut round.news);
        }
        let sagas: HashSet<_> = batch.news.iter().map(|heard| heard.news.saga.id.clone()).collect();
        for round in &mut self.0 {
            batch.news.extend(round.news.extract_if(.., |heard| sagas.contains(&heard.news.saga.id)));
        }

        let mut covered = Offsets::new();
        while let Some(round) = self.0.pop_front_if(|round| round.news.is_empty()) {
            covered.extend(round.offsets);
        }
        covered
    }

    pub(super) fn into_batch(self) -> Batch {
        Batch { news: self.0.into_iter().flat_map(|round| round.news).collect(), ..Batch::default() }
    }
}

impl Round {
    fn bytes(&self) -> usize {
        self.news.iter().filter_map(|heard| heard.received.record.payload.as_deref()).map(<[u8]>::len).sum()
    }
}

#[cfg(test)]
mod tests {
    use amends_core::{
        Declaration, Json, Saga, StepDeclaration, StepKind, Timestamp,
        wire::{Record, SagaChanged},
    };

    use super::*;
    use crate::flow::News;

    /// Passes one record of `bytes` about saga `id` through, and returns the sagas to store and the offset then covered.
    fn pass(
        deferred: &mut Deferred,
        (offset, id, bytes): (i64, &str, usize),
        can_wait: bool,
        now: Instant,
    ) -> (Vec<String>, Option<i64>) {
        let steps = vec![StepDeclaration::new(StepKind::Pivot, "step", "owner", &[])];
        let flow = Declaration { steps, ..Declaration::new("flow", 1, "starter") }.try_into().unwrap();
        let saga = Saga::start(&flow, id.parse().unwrap(), Json::null(), [].into(), Timestamp::UNIX_EPOCH).unwrap();
        let record = Record { key: None, headers: Vec::new(), payload: Some(vec![0; bytes].as_slice().into()) };
        let news = News::new(SagaChanged { saga, participants: [].into(), entries: Vec::new(), again: false }, &record);
        let received = Arc::new(Received { topic: "topic".to_owned(), partition: 0, offset, record });

        let mut batch = Batch::default();
        if can_wait { &mut batch.can_wait } else { &mut batch.news }
            .push(Heard { news, received: Arc::clone(&received) });
        let covered = deferred.exchange(&mut batch, &[received], now);
        (batch.news.iter().map(|heard| heard.news.saga.id.to_string()).collect(), covered.into_values().next())
    }

    #[test]
    fn no_offset_is_covered_while_news_at_or_before_it_waits() {
        let (deferred, now) = (&mut Deferred::default(), Instant::now());
        assert_eq!(pass(deferred, (1, "a", 1), true, now), (vec![], None));
        assert_eq!(pass(deferred, (2, "b", 1), false, now), (vec!["b".to_owned()], None));
        assert_eq!(pass(deferred, (3, "c", 1), true, now), (vec![], None));
        assert_eq!(pass(deferred, (4, "a", 1), false, now), (vec!["a".to_owned(); 2], Some(2)));
        assert_eq!(pass(deferred, (5, "d", 1), true, now + LONGEST), (vec!["c".to_owned()], Some(4)));
        assert_eq!(deferred.due(), Some(now + 2 * LONGEST));
    }

    #[test]
    fn the_oldest_news_goes_when_too_much_waits() {
        let (deferred, now) = (&mut Deferred::default(), Instant::now());
        assert_eq!(pass(deferred, (1, "a", MOST_BYTES), true, now), (vec![], None));
        assert_eq!(pass(deferred, (2, "b", 1), true, now), (vec!["a".to_owned()], Some(1)));
    }
}

//! News that is lent to the runner, to be stored in the commit of the local step that it starts.
//!
//! That saves a commit, a task and a write of the view. The news's offset waits for that commit, and
//! what the runner does not store comes back to be stored the usual way.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use super::{
    deferred::Offsets,
    route::{Batch, Heard},
};
use crate::{events::queue::Received, runner::Pledge};

/// Nothing is lent from a partition for this long after its first record. An attempt at lent news is on
/// no record, so one that kills its process must be met again the usual way, where it is counted.
const PROBATION: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// All that was heard of one saga.
pub(super) struct Loan {
    pub(super) news: Vec<Heard>,
    pub(super) pledge: Pledge,
}

#[derive(Default)]
pub(super) struct Lent {
    /// Each batch's loans, with the offsets that wait for them and for all earlier ones.
    rounds: VecDeque<(Vec<Loan>, Offsets)>,
    first_read: HashMap<(String, i32), Instant>,
}

impl Lent {
    /// When to see what has become of the loans.
    pub(super) fn due(&self) -> Option<Instant> {
        self.rounds.front().map(|_| Instant::now() + LOOK_EVERY)
    }

    /// Puts into `batch`, which is made of `records`, the news that has come back, and says whether any of it may be lent.
    pub(super) fn recall(&mut self, batch: &mut Batch, records: &[Arc<Received>], now: Instant) {
        batch.may_lend = !records.is_empty();
        for records in records.chunk_by(|one, next| (&one.topic, one.partition) == (&next.topic, next.partition)) {
            let first = self.first_read.entry((records[0].topic.clone(), records[0].partition)).or_insert(now);
            batch.may_lend &= *first + PROBATION <= now;
        }
        for (loans, _) in &mut self.rounds {
            loans.retain_mut(|Loan { news, pledge }| {
                let was_kept = pledge.was_kept();
                if was_kept == Some(false) {
                    batch.news.append(news);
                    batch.may_lend = false;
                }
                was_kept.is_none()
            });
        }
    }

    /// Notes that the batch is stored but for `loans`, and would cover `offsets`. Returns those that are covered now.
    pub(super) fn cover(&mut self, loans: Vec<Loan>, offsets: Offsets) -> Offsets {
        match self.rounds.back_mut() {
            Some((_, waiting)) if loans.is_empty() => waiting.extend(offsets),
            _ => self.rounds.push_back((loans, offsets)),
        }
        std::iter::from_fn(|| self.rounds.pop_front_if(|(loans, _)| loans.is_empty()))
            .flat_map(|round| round.1)
            .collect()
    }

    pub(super) fn into_news(self) -> impl Iterator<Item = Heard> {
        self.rounds.into_iter().flat_map(|(loans, _)| loans).flat_map(|loan| loan.news)
    }
}

#[cfg(test)]
mod tests {
    use super::{super::route::tests::heard, *};

    /// Passes one record through, lending it under `pledge`. Returns whether it might be, how much came back, and the offset covered.
    fn pass(lent: &mut Lent, offset: i64, pledge: Option<&Pledge>, now: Instant) -> (bool, usize, Option<i64>) {
        let (heard, mut batch) = (heard(offset, "saga", 1), Batch::default());
        lent.recall(&mut batch, &[Arc::clone(&heard.received)], now);
        let loans = pledge.map(|pledge| Loan { news: vec![heard], pledge: pledge.clone() });
        let covered = lent.cover(loans.into_iter().collect(), [(("topic".to_owned(), 0), offset)].into());
        (batch.may_lend, batch.news.len(), covered.into_values().next())
    }

    #[test]
    fn an_offset_waits_for_every_loan_up_to_it_and_what_is_not_stored_comes_back_for_good() {
        let (lent, start) = (&mut Lent::default(), Instant::now());
        let (now, slow, broken) = (start + PROBATION, Pledge::default(), Pledge::default());
        assert_eq!(pass(lent, 1, None, start), (false, 0, Some(1)));
        assert_eq!(pass(lent, 2, Some(&slow), now), (true, 0, None));
        assert_eq!(pass(lent, 3, Some(&broken), now), (true, 0, None));
        drop(broken);
        assert_eq!(pass(lent, 4, None, now), (false, 1, None));
        slow.keep();
        assert_eq!(pass(lent, 5, None, now), (true, 0, Some(5)));
        assert_eq!(lent.due(), None);
    }
}

//! News that is lent to the runner, to be stored in the commit of the local step that it starts.
//!
//! That saves a commit, a task and a write of the view. The news's offset waits for that commit, and
//! what the runner does not store comes back to be stored the usual way.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use amends_core::SagaId;
use tokio::time::Instant;

use super::{
    extent::{Extent, Offsets, Partition, Stretch},
    route::{Batch, Heard},
};
use crate::runner::{Pledge, Pledges};

/// Nothing is lent from a partition for this long after it is taken up. An attempt at lent news is on
/// no record, so one that kills its process must be met again the usual way, where it is counted.
const PROBATION: Duration = Duration::from_secs(2);
/// A loan is called in after this long, which voids its attempt.
const LONGEST: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// While later news waits for a loan.
const LOOK_CLOSELY: Duration = Duration::from_millis(2);

/// All that was heard of one saga.
pub(super) struct Loan {
    saga: SagaId,
    news: Vec<Heard>,
    /// What has come since. Stored now, it would start the same step again.
    later: Vec<Heard>,
    pledge: Pledge,
}

#[derive(Default)]
pub(super) struct Lent {
    rounds: VecDeque<Round>,
    /// Since when each partition has been read without a break, and its next offset.
    reading: HashMap<Partition, (Instant, i64)>,
}

/// One batch's loans, with the offsets that wait for them and for all earlier ones.
struct Round {
    began: Instant,
    loans: Vec<Loan>,
    offsets: Offsets,
}

impl Loan {
    /// Sorts `news` by the pledges that were given for it. What has none is stored already.
    pub(super) fn all(news: Vec<Heard>, pledges: Pledges) -> Vec<Self> {
        let loan = |((flow, saga), pledge): ((String, SagaId), _)| {
            ((flow, saga.clone()), Self { saga, news: Vec::new(), later: Vec::new(), pledge })
        };
        let mut loans: HashMap<_, _> = pledges.into_iter().map(loan).collect();
        for heard in news {
            if let Some(loan) = loans.get_mut(&(heard.news.saga.flow.clone(), heard.news.saga.id.clone())) {
                loan.news.push(heard);
            }
        }
        loans.into_values().collect()
    }
}

impl Lent {
    /// When to see what has become of the loans.
    pub(super) fn due(&self) -> Option<Instant> {
        let is_awaited = self.rounds.iter().flat_map(|round| &round.loans).any(|loan| !loan.later.is_empty());
        self.rounds.front().map(|_| Instant::now() + if is_awaited { LOOK_CLOSELY } else { LOOK_EVERY })
    }

    /// Puts into `batch` the news that has come back, takes out what
    /// should wait for a loan, and says whether any of it may be lent.
    pub(super) fn recall(&mut self, batch: &mut Batch, now: Instant) {
        batch.may_lend = self.is_familiar(&batch.extent, now) && batch.commanded.is_empty();
        for Round { began, loans, .. } in &mut self.rounds {
            loans.retain_mut(|Loan { saga, news, later, pledge }| {
                let is_called_in = *began + LONGEST <= now || batch.commanded.contains(saga);
                let Some(was_kept) = pledge.was_kept().or(is_called_in.then_some(false)) else { return true };
                batch.may_lend &= was_kept;
                batch.news.extend(news.drain(..).filter(|_| !was_kept).chain(later.drain(..)));
                false
            });
        }
        let open = self.rounds.iter_mut().flat_map(|round| &mut round.loans);
        let mut open: HashMap<_, _> = open.map(|Loan { saga, later, .. }| (&*saga, later)).collect();
        for heard in std::mem::take(&mut batch.news) {
            let later = open.get_mut(&heard.news.saga.id).filter(|_| heard.news.saga.goes_well());
            later.map_or(&mut batch.news, |later| later).push(heard);
        }
    }

    /// Notes that the batch is stored but for `loans`, and would cover `offsets`. Returns those that are covered now.
    pub(super) fn cover(&mut self, loans: Vec<Loan>, offsets: Offsets, now: Instant) -> Offsets {
        match self.rounds.back_mut() {
            Some(last) if loans.is_empty() => last.offsets.extend(offsets),
            _ => self.rounds.push_back(Round { began: now, loans, offsets }),
        }
        std::iter::from_fn(|| self.rounds.pop_front_if(|round| round.loans.is_empty()))
            .flat_map(|round| round.offsets)
            .collect()
    }

    pub(super) fn into_news(self) -> impl Iterator<Item = Heard> {
        self.rounds.into_iter().flat_map(|round| round.loans).flat_map(|loan| loan.news.into_iter().chain(loan.later))
    }

    fn is_familiar(&mut self, extent: &Extent, now: Instant) -> bool {
        let mut are_all = extent.records > 0;
        for Stretch { partition, first, last } in &extent.stretches {
            let (since, next) = self.reading.entry(partition.clone()).or_insert((now, *first));
            (*since, *next) = (if next == first { *since } else { now }, last + 1);
            are_all &= *since + PROBATION <= now;
        }
        are_all
    }
}

#[cfg(test)]
mod tests {
    use super::{super::route::tests::batch_of, *};

    /// Passes one record about `saga` through, lending it under `pledge`. Returns whether it might be lent,
    /// how much news is to be stored, and the offset covered.
    fn pass(
        lent: &mut Lent,
        (offset, saga): (i64, &str),
        pledge: Option<&Pledge>,
        now: Instant,
    ) -> (bool, usize, Option<i64>) {
        let mut batch = batch_of(offset, saga, 1);
        let name = (batch.news[0].news.saga.flow.clone(), batch.news[0].news.saga.id.clone());
        lent.recall(&mut batch, now);
        let (may_lend, stored) = (batch.may_lend, batch.news.len());
        let loans = Loan::all(batch.news, pledge.map(|pledge| (name, pledge.clone())).into_iter().collect());
        let covered = lent.cover(loans, batch.extent.offsets(), now);
        (may_lend, stored, covered.into_values().next())
    }

    fn after_probation() -> (Lent, Instant) {
        let (mut lent, start) = (Lent::default(), Instant::now());
        assert_eq!(pass(&mut lent, (1, "first"), None, start), (false, 1, Some(1)));
        (lent, start + PROBATION)
    }

    #[test]
    fn an_offset_waits_for_every_loan_up_to_it_and_what_is_not_stored_comes_back_for_good() {
        let ((mut lent, now), slow, broken) = (after_probation(), Pledge::default(), Pledge::default());
        assert_eq!(pass(&mut lent, (2, "slow"), Some(&slow), now), (true, 1, None));
        assert_eq!(pass(&mut lent, (3, "broken"), Some(&broken), now), (true, 1, None));
        drop(broken);
        assert_eq!(pass(&mut lent, (4, "a"), None, now), (false, 2, None));
        slow.keep();
        assert_eq!(pass(&mut lent, (5, "b"), None, now), (true, 1, Some(5)));
        assert_eq!(lent.due(), None);
    }

    #[test]
    fn later_news_of_a_saga_waits_for_its_loan_and_no_loan_lasts_long() {
        let ((mut lent, now), stuck) = (after_probation(), Pledge::default());
        assert_eq!(pass(&mut lent, (2, "stuck"), Some(&stuck), now), (true, 1, None));
        assert_eq!(pass(&mut lent, (3, "stuck"), None, now), (true, 0, None));
        assert_eq!(pass(&mut lent, (4, "other"), None, now + LONGEST), (false, 3, Some(4)));
    }

    #[test]
    fn a_partition_that_another_has_read_meanwhile_is_on_probation_again() {
        let (mut lent, now) = after_probation();
        assert_eq!(pass(&mut lent, (9, "a"), None, now), (false, 1, Some(9)));
    }
}

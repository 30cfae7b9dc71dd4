//! Which inputs make the next transaction. It does no I/O, and is told the time.
//!
//! As in Postgres's group commit, a batch is whatever has arrived during the transaction before it. So a lone input waits
//! for nothing, and batches grow with the load. Another transaction begins sooner only for a full batch, for work that must
//! run alone, or when the open one is taking long. Before a transaction writes, it takes in once more what has arrived.

use std::{collections::HashSet, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    coalesce::Coalescer,
    input::{Entry, Input},
};
use crate::{exec::sizing::BUDGET, registry::Worker};

/// With this much from Kafka waiting, no more is read.
const MOST_RECORDS: usize = 2048;
const MOST_BYTES: usize = 8 * 1024 * 1024;
/// Slow work that has kept Kafka from being read for this long is stored, so that the other workers' records get through.
const OVERDUE: Duration = Duration::from_secs(1);
/// Work counts as slow if fewer than 25 of it fill a transaction.
const SLOW_SHARE: f32 = 0.04;
/// Transactions that run no code may be open beside those that do.
pub(super) const SPARE_TRANSACTIONS: usize = 2;

pub(super) struct Scheduler {
    /// How many transactions may run code at once.
    concurrency: usize,
    queue: Vec<Entry>,
    coalescer: Coalescer,
    open: Vec<Open>,
    last_id: u64,
    paused_until: Option<Instant>,
}

pub(super) struct Batch {
    pub(super) id: u64,
    pub(super) kind: Kind,
    pub(super) entries: Vec<Entry>,
    /// How many transactions are open, with this one.
    pub(super) transactions: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// It runs no code, and stores any work that it makes.
    StoreOnly,
    /// It locks what it is about, and then runs all the quick work that it can.
    Shared,
    /// It runs one leased job, and locks only afterwards, since that may take long.
    Isolated,
}

struct Open {
    id: u64,
    kind: Kind,
    began: Instant,
    keys: Vec<u64>,
    /// How much of it is filled.
    share: f32,
    /// The worker of an isolated job.
    worker: Option<Arc<Worker>>,
}

/// What could begin now.
#[derive(Default)]
struct Candidates {
    together: Vec<usize>,
    /// How much of a transaction those fill.
    share: f32,
    alone: Option<usize>,
}

impl Scheduler {
    pub(super) fn new(concurrency: usize) -> Self {
        let (queue, coalescer, open) = Default::default();
        Self { concurrency, queue, coalescer, open, last_id: 0, paused_until: None }
    }

    pub(super) fn push(&mut self, entry: Entry) {
        // A suspect is charged for any crash while it is leased, so it waits as briefly as can be.
        if entry.job().is_some_and(|job| job.task.suspect) {
            self.queue.insert(0, entry);
        } else {
            self.coalescer.pass(entry, &mut self.queue);
        }
    }

    /// Lets the updates that have waited long enough go with the next transaction.
    pub(super) fn tick(&mut self, now: Instant) {
        self.coalescer.expire(now, &mut self.queue);
    }

    /// Ends a transaction. Those of its entries that must be tried again keep their place ahead of later ones.
    pub(super) fn finish(&mut self, id: u64, again: Vec<Entry>) {
        self.open.retain(|open| open.id != id);
        self.queue.splice(..0, again);
    }

    /// Begins nothing until then.
    pub(super) fn pause(&mut self, until: Instant) {
        self.paused_until = Some(until);
    }

    /// Takes out all that waits.
    pub(super) fn drain(&mut self, now: Instant) -> Vec<Entry> {
        self.tick(now + Duration::from_secs(60));
        std::mem::take(&mut self.queue)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.open.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        let sizes = || self.queue.iter().map(|entry| entry.bytes).filter(|&bytes| bytes > 0);
        sizes().count() >= MOST_RECORDS || sizes().sum::<usize>() >= MOST_BYTES
    }

    /// When [`next`](Self::next) may have another answer, though nothing has happened.
    pub(super) fn wake_at(&self, now: Instant) -> Option<Instant> {
        let aging = self.open.iter().map(|open| open.began + BUDGET).filter(|_| !self.queue.is_empty());
        let retries = self.queue.iter().map(|entry| entry.not_before);
        aging.chain(retries).chain(self.paused_until).filter(|&at| at > now).min()
    }

    /// The next transaction to begin, if any. If `has_due_tasks`, one is begun to lease them even with no input.
    pub(super) fn next(&mut self, now: Instant, has_due_tasks: bool) -> Option<Batch> {
        if self.open.len() >= self.concurrency + SPARE_TRANSACTIONS
            || self.paused_until.is_some_and(|until| now < until)
        {
            return None;
        }
        let may_run = self.open.iter().filter(|open| open.kind != Kind::StoreOnly).count() < self.concurrency;
        let is_awaited = |open: &Open| now < open.began + BUDGET && (open.kind != Kind::Isolated || !may_run);
        let must_wait = self.open.iter().any(is_awaited);

        let Candidates { together, share, alone } = self.candidates(now, may_run, 0.0);
        let is_full = share >= 0.999;
        let is_wanted = has_due_tasks || is_full || together.iter().any(|&index| self.queue[index].is_urgent());
        let may_begin = is_wanted && (!must_wait || (is_full && may_run));
        let (chosen, share) = match alone {
            Some(alone) if !may_begin || together.first().is_none_or(|&first| alone < first) => (vec![alone], 1.0),
            _ if may_begin => (together, share),
            _ => return None,
        };

        let entries = self.take(chosen);
        let isolated = entries.first().filter(|entry| entry.is_alone).and_then(Entry::job);
        let kind = match isolated {
            Some(_) => Kind::Isolated,
            None if may_run && entries.iter().any(|entry| entry.run_share.is_some()) => Kind::Shared,
            None => Kind::StoreOnly,
        };
        let keys = entries.iter().map(|entry| entry.key).filter(|_| kind != Kind::Isolated).collect();
        self.last_id += 1;
        self.open.push(Open {
            id: self.last_id,
            kind,
            began: now,
            keys,
            share,
            worker: isolated.map(|job| Arc::clone(&job.worker)),
        });
        Some(Batch { id: self.last_id, kind, entries, transactions: self.open.len() as u32 })
    }

    /// What has arrived since the transaction `id` began, if it can still share its commit.
    ///
    /// Without this, a batch that is just behind another would stay apart from it through every later service.
    pub(super) fn latecomers(&mut self, id: u64, now: Instant) -> Vec<Entry> {
        let may_grow = |open: &Open| open.kind != Kind::Isolated && now < open.began + BUDGET;
        let Some(place) = self.open.iter().position(|open| open.id == id && may_grow(open)) else {
            return Vec::new();
        };
        let Open { kind, share, .. } = self.open[place];
        let Candidates { together, alone, .. } = self.candidates(now, true, share);
        let any = |is: fn(&Entry) -> bool| together.iter().any(|&index| is(&self.queue[index]));
        if alone.is_some() || !any(Entry::is_urgent) || (kind != Kind::Shared && any(|entry| entry.run_share.is_some()))
        {
            return Vec::new();
        }
        let entries = self.take(together);
        self.open[place].keys.extend(entries.iter().map(|entry| entry.key));
        entries
    }

    fn take(&mut self, chosen: Vec<usize>) -> Vec<Entry> {
        let (mut chosen, mut index) = (chosen.into_iter().peekable(), 0..);
        self.queue.extract_if(.., |_| chosen.next_if_eq(&index.next().unwrap_or(0)).is_some()).collect()
    }

    /// What fits into a transaction of which `filled` is taken.
    fn candidates(&mut self, now: Instant, may_run: bool, filled: f32) -> Candidates {
        let mut found = Candidates { share: filled, ..Candidates::default() };
        if self.queue.is_empty() {
            return found;
        }
        let is_full = self.is_full();
        let busy: HashSet<_> = self.open.iter().flat_map(|open| &open.keys).collect();
        // New records of a key queue that is being worked off wait for that, and are then run without being stored.
        let leased = self.queue.iter().filter(|entry| entry.job().is_some() && !entry.is_alone);
        let (leased, mut passed): (HashSet<_>, HashSet<_>) = (leased.map(|entry| entry.key).collect(), HashSet::new());
        // So does quick work for a shared transaction that is in their way. Storing it costs more than running it.
        let is_awaiting_room = !may_run && self.open.iter().any(|open| open.kind == Kind::Shared);
        let most_of_one = isolated_per_worker(self.concurrency);
        let open_of = |worker: &Arc<Worker>| {
            self.open.iter().flat_map(|open| &open.worker).filter(|open| Arc::ptr_eq(open, worker)).count()
        };

        for (index, entry) in self.queue.iter_mut().enumerate() {
            let is_record = matches!(*entry.input, Input::Record { .. });
            let mut is_behind = is_record && leased.contains(&entry.key);
            if is_full
                && entry.is_from_kafka()
                && entry.since + OVERDUE <= now
                && (is_behind || entry.run_share > Some(SLOW_SHARE))
            {
                (entry.run_share, is_behind) = (None, false);
            }
            is_behind |= entry.is_from_kafka() && is_awaiting_room && entry.run_share.is_some();
            let is_free = entry.not_before <= now
                && match entry.job() {
                    Some(job) if entry.is_alone => may_run && open_of(&job.worker) < most_of_one,
                    Some(_) => may_run && !busy.contains(&entry.key),
                    None => !is_behind && !busy.contains(&entry.key) && !passed.contains(&entry.key),
                };
            let share = entry.share(may_run);
            if is_free && !entry.is_alone {
                if found.share + share > 1.001 && found.share > 0.0 {
                    found.share = 1.0;
                    break;
                }
                found.together.push(index);
                found.share += share;
                continue;
            } else if is_free {
                found.alone.get_or_insert(index);
            }
            if entry.is_from_kafka() {
                passed.insert(entry.key);
            }
        }
        found
    }
}

/// One worker never gets all of several transactions, so one that hangs does not stop the rest.
pub(super) fn isolated_per_worker(concurrency: usize) -> usize {
    concurrency - usize::from(concurrency > 2)
}

#[cfg(test)]
mod tests;

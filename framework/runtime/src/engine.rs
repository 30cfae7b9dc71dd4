//! The loop that does all of a service's work.
//!
//! Its inputs are records from Kafka, the results of calls, and the tasks that it has leased. The [`scheduler`] makes
//! batches of them, and each batch is one [`transaction`]. Only a commit moves a partition's [`watermark`].

mod breaker;
mod changes;
mod claim;
mod coalesce;
mod housekeeping;
mod input;
mod leases;
mod recovery;
mod results;
mod route;
#[cfg(test)]
mod samples;
mod scheduler;
#[cfg(feature = "stepping")]
pub(crate) mod stepping;
mod transaction;
mod watermark;

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use amends_base::{Check, Database, Health, database::SessionSettings};
pub(crate) use housekeeping::keep_house;
pub(crate) use input::{Entry, Input};
use parking_lot::Mutex;
pub(crate) use route::route;
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;
pub(crate) use watermark::Watermark;

use self::{
    changes::Fate,
    claim::Leased,
    leases::{Lease, Leases},
    recovery::Aborted,
    scheduler::{Batch, Kind, SPARE_TRANSACTIONS, Scheduler},
    transaction::Done,
};
use crate::{
    api::endings::Endings,
    exec::{self, AttemptResult, Faults, Job, NoFaults, Runner},
    metrics::Metrics,
    registry::Registry,
};

/// How often to look for retries, timers, and the work of dead instances.
const TICK: Duration = Duration::from_millis(200);
/// How often to look for paused steps that are due a probe.
const PROBE_POLL: Duration = Duration::from_secs(1);

pub(crate) struct Engine {
    registry: Arc<Registry>,
    scheduler: Mutex<Scheduler>,
    /// For single statements.
    database: Database,
    /// A connection for each transaction that may be open.
    transactions: Database,
    session_settings: SessionSettings,
    /// Set once a handler has left settings under which the engine's last statement cannot begin.
    must_reset_before_writing: AtomicBool,
    leases: Arc<Leases>,
    next_probe: Mutex<Instant>,
    endings: Arc<Endings>,
    metrics: Metrics,
    /// Whether the last transaction of each kind has worked: one with records from Kafka, one with results, and any.
    checks: [Check; 3],
    /// Cancelled at the order to stop.
    stop: CancellationToken,
    /// Cancelled when the grace is over.
    abort: CancellationToken,
}

/// What a transaction leaves for the loop.
struct Finished {
    id: u64,
    again: Vec<Entry>,
    leased: Leased,
    /// An error that the next transaction may well meet too.
    trouble: Option<String>,
}

impl Engine {
    pub(crate) fn new(
        registry: Arc<Registry>,
        database: &Database,
        session_settings: SessionSettings,
        concurrency: usize,
        endings: Arc<Endings>,
        health: &Health,
    ) -> Arc<Self> {
        let checks = ["inbox", "results", "tasks"].map(|name| health.check(name));
        checks[..2].iter().for_each(Check::pass);
        Arc::new(Self {
            leases: Leases::new(Arc::clone(&registry), concurrency),
            registry,
            scheduler: Scheduler::new(concurrency).into(),
            database: database.clone(),
            transactions: database.with_own_pool(concurrency + SPARE_TRANSACTIONS),
            session_settings,
            must_reset_before_writing: AtomicBool::new(false),
            next_probe: Instant::now().into(),
            endings,
            metrics: Metrics::register(health),
            checks,
            stop: CancellationToken::new(),
            abort: CancellationToken::new(),
        })
    }

    /// Runs until `stop`, and then until all that it has leased is finished, or is handed back after `grace`.
    pub(crate) async fn run(
        self: Arc<Self>,
        records: mpsc::Receiver<Vec<Entry>>,
        stop: CancellationToken,
        grace: Duration,
    ) {
        // In a task of its own, so that a busy handler does not delay it.
        let (this, mut background) = (Arc::clone(&self), JoinSet::new());
        background.spawn(async move {
            let stop_in_time = async {
                stop.cancelled().await;
                this.stop.cancel();
                sleep(grace).await;
                this.abort.cancel();
            };
            let for_leases = this.database.with_own_pool(1);
            tokio::join!(this.leases.keep_alive(&for_leases), stop_in_time);
        });
        self.run_loop(records).await;
    }

    async fn run_loop(self: Arc<Self>, mut records: mpsc::Receiver<Vec<Entry>>) {
        let (mut transactions, mut calls, mut next_tick) = (JoinSet::new(), JoinSet::new(), Instant::now());
        loop {
            let (now, is_stopping) = (Instant::now(), self.stop.is_cancelled());
            let (wake_at, may_read) = {
                let mut scheduler = self.scheduler.lock();
                // All else that has arrived goes into the same batch.
                std::iter::from_fn(|| calls.try_join_next()).flatten().for_each(|result| scheduler.push(result));
                while !scheduler.is_full()
                    && let Ok(entries) = records.try_recv()
                {
                    entries.into_iter().for_each(|entry| scheduler.push(entry));
                }
                if now >= next_tick {
                    next_tick = now + TICK;
                    scheduler.tick(now);
                    self.leases.want_all();
                }
                if is_stopping {
                    // What has come from Kafka will come again.
                    for leased in scheduler.drain(now).into_iter().filter(|entry| !entry.is_from_kafka()) {
                        scheduler.push(leased.into_result(&self.registry, AttemptResult::NotMade));
                    }
                    if scheduler.is_idle() && calls.is_empty() {
                        return;
                    }
                }
                while let Some(batch) = scheduler.next(Instant::now(), !is_stopping && self.leases.has_due_tasks()) {
                    let this = Arc::clone(&self);
                    transactions.spawn(async move { this.transact(batch, &mut NoFaults).await });
                }
                (scheduler.wake_at(now).map_or(next_tick, |at| at.min(next_tick)), !is_stopping && !scheduler.is_full())
            };

            tokio::select! {
                Some(finished) = transactions.join_next() => {
                    let finished = finished.unwrap_or_else(|bug| std::panic::resume_unwind(bug.into_panic()));
                    for (job, lease) in self.finish(finished) {
                        let this = Arc::clone(&self);
                        calls.spawn(async move { this.call(job, lease).await });
                    }
                }
                Some(Ok(result)) = calls.join_next() => self.scheduler.lock().push(result),
                Some(entries) = records.recv(), if may_read => {
                    let mut scheduler = self.scheduler.lock();
                    entries.into_iter().for_each(|entry| scheduler.push(entry));
                }
                () = sleep_until(wake_at) => {}
                () = self.stop.cancelled(), if !is_stopping => {}
            }
        }
    }

    async fn transact(&self, mut batch: Batch, faults: &mut dyn Faults) -> Finished {
        let (registry, metrics, abort, is_isolated) =
            (&*self.registry, &self.metrics, &self.abort, batch.kind == Kind::Isolated);
        let (mut runner, mut tx) = (
            Runner {
                registry,
                metrics,
                abort,
                faults,
                is_isolated,
                transactions: batch.transactions,
                began: None,
                kept: 0,
            },
            None,
        );
        let result = Box::pin(transaction::transact(self, &mut batch, &mut runner, &mut tx)).await;
        let has = |is: fn(&Entry) -> bool| batch.entries.iter().any(is);
        let applies = [has(Entry::is_from_kafka), has(|entry| matches!(*entry.input, Input::Result(..))), true];
        let checks = self.checks.iter().zip(applies).filter_map(|(check, applies)| applies.then_some(check));
        let id = batch.id;
        match result {
            Ok(done) => {
                checks.for_each(Check::pass);
                let (again, leased) = self.after_commit(batch, done);
                Finished { id, again, leased, trouble: None }
            }
            Err(cause) => {
                let aborted = Aborted { cause, tx, ran_code: runner.began };
                let (again, trouble) = Box::pin(recovery::recover(self, batch, aborted)).await;
                if let Some(error) = &trouble {
                    checks.take(1).for_each(|check| check.fail(error));
                }
                Finished { id, again, leased: Leased::default(), trouble }
            }
        }
    }

    /// Tells whom it concerns, and returns the entries that have to be tried again.
    fn after_commit(&self, batch: Batch, Done { fates, leased, notes, committed }: Done) -> (Vec<Entry>, Leased) {
        self.endings.tell(committed.ends);
        self.leases.want(committed.with_work);
        committed.queued.iter().for_each(|(handler, bytes)| handler.quota.add(*bytes));
        self.metrics.count_history(&committed.counted);
        self.metrics.tasks_leased.inc_by(leased.len() as u64);
        notes.into_iter().for_each(|note| note.publish(&self.metrics));
        let mut again = Vec::new();
        for (mut entry, fate) in batch.entries.into_iter().zip(fates) {
            match fate {
                Fate::Done | Fate::MadeWork => {
                    let has_made_work = (fate == Fate::MadeWork).then(|| entry.input.worker().unwrap_or_default());
                    entry.origins.into_iter().for_each(|origin| origin.commit(has_made_work));
                }
                Fate::Unusable => again.push(recovery::queue_update(self, entry)),
                Fate::Busy => {
                    // A quarter of the time that it has waited, so that a short lock costs little delay and a long one little work.
                    entry.not_before =
                        Instant::now() + (entry.since.elapsed() / 4).clamp(Duration::from_millis(1), TICK);
                    again.push(entry);
                }
            }
        }
        (again, leased)
    }

    /// Hands what a transaction has left to the scheduler, and returns the calls to make.
    fn finish(&self, Finished { id, again, leased, trouble }: Finished) -> Vec<(Arc<Job>, Lease)> {
        let mut scheduler = self.scheduler.lock();
        scheduler.finish(id, again);
        if trouble.is_some() {
            scheduler.pause(Instant::now() + TICK);
        }
        leased.entries.into_iter().for_each(|entry| scheduler.push(entry));
        leased.calls
    }

    async fn call(&self, job: Arc<Job>, lease: Lease) -> Entry {
        let result = match self.stop.is_cancelled() {
            true => AttemptResult::NotMade,
            false => exec::call(&job, &self.registry.service, &self.abort).await,
        };
        Entry::new(&self.registry, Input::Result(job, result, lease), None)
    }

    /// The time, unless a test moves the database's clock.
    fn instant(&self) -> Option<Instant> {
        (!self.registry.is_simulated).then(Instant::now)
    }

    fn is_time_to_probe(&self) -> bool {
        let (mut next_probe, now) = (self.next_probe.lock(), Instant::now());
        let is_time = self.registry.is_simulated || *next_probe <= now;
        if !is_time || !self.registry.workers().any(|worker| worker.is_external()) {
            return false;
        }
        *next_probe = now + PROBE_POLL;
        self.leases.want_all();
        true
    }
}

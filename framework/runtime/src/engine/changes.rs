//! What one transaction makes of its inputs, between locking and writing. It does no I/O.

use std::{collections::HashSet, sync::Arc};

use amends_base::Database;
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    input::{Entry, Input},
    results::{self, KeyQueues, Note},
    scheduler::Kind,
    watermark::Origin,
};
use crate::{
    api::attempt::AttemptContext,
    exec::{AttemptResult, Job, Work, sizing},
    record::Routed,
    registry::Registry,
    saga::{Output, SagaBatch, SagaFault},
    store::{Locked, QueueRow, Wanted, pauses::StepName, queue::QueuedRecord, sagas::SagaKey, tasks::Task},
};

pub(super) struct Changes<'a> {
    registry: &'a Registry,
    locked: Locked,
    /// No later than the moment at which the database's clock was read.
    read_at: Option<Instant>,
    may_run: bool,
    pub(super) sagas: SagaBatch<'a>,
    pub(super) key_queues: KeyQueues,
    pub(super) output: Output,
    pub(super) notes: Vec<Note>,
    /// One for each entry.
    pub(super) fates: Vec<Fate>,
    /// Leased jobs, and then new records, that have yet to be run.
    jobs: Vec<Arc<Job>>,
    /// The sagas whose steps are stored and not run.
    store_only: HashSet<&'a SagaKey>,
}

/// What becomes of an entry if the transaction commits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Done,
    /// The same, and it was no copy of something earlier.
    MadeWork,
    /// Another transaction has its saga.
    Busy,
    /// It is an update that cannot be merged.
    Unusable,
}

/// What `entries` are about. `sagas` has the saga of each one's task.
pub(super) fn wanted<'a>(
    registry: &Registry,
    entries: &'a [Entry],
    sagas: &'a [Option<SagaKey>],
    waits: bool,
) -> Wanted<'a> {
    let mut wanted = Wanted { waits, ..Wanted::default() };
    for (entry, saga) in entries.iter().zip(sagas) {
        match &*entry.input {
            Input::Update { update, .. } => {
                let has_holds = || {
                    registry
                        .step_workers(&update.saga)
                        .any(|worker| worker.code().is_some_and(|code| code.terms.hold.is_some()))
                };
                let may_need_receipts = entry.run_share.is_some() && (!update.saga.goes_well() || has_holds());
                *wanted.sagas.entry(&update.key).or_default() |= may_need_receipts;
            }
            Input::Record { routed, .. } => wanted.records.push(routed),
            Input::Jobs(jobs, lease) => wanted.leases.push((jobs[0].task.id, lease.id)),
            Input::Result(job, _, lease) => wanted.leases.push((job.task.id, lease.id)),
        }
        saga.iter().for_each(|saga| _ = wanted.sagas.entry(saga).or_default());
    }
    wanted
}

impl<'a> Changes<'a> {
    /// Merges the batch's updates, and sets aside its jobs and its records to be run.
    pub(super) fn new(
        registry: &'a Registry,
        (kind, entries): (Kind, &'a [Entry]),
        (wanted, mut locked): (&Wanted<'_>, Locked),
        read_at: Option<Instant>,
        output: Output,
    ) -> Self {
        let sagas = SagaBatch::new(registry, wanted, &mut locked);
        let (key_queues, notes, fates, jobs, store_only) = Default::default();
        let may_run = kind == Kind::Shared;
        let mut changes =
            Self { registry, locked, read_at, may_run, sagas, key_queues, output, notes, fates, jobs, store_only };
        let mut records = Vec::new();
        for entry in entries {
            let may_be_redelivered =
                |origin: &Origin| origin.may_be_redelivered(entry.input.worker().unwrap_or_default());
            let may_run = may_run && entry.run_share.is_some() && !entry.origins.iter().any(may_be_redelivered);
            let fate = match &*entry.input {
                Input::Update { update, .. } => {
                    changes.store_only.extend((!may_run && entry.is_urgent()).then_some(&update.key));
                    match changes.sagas.merge(update) {
                        Ok(true) if entry.is_urgent() => Fate::MadeWork,
                        Ok(_) => Fate::Done,
                        Err(SagaFault::Busy) => Fate::Busy,
                        Err(_) => Fate::Unusable,
                    }
                }
                Input::Record { routed, .. } if changes.locked.fresh.remove(&routed.dedup_key) => {
                    records.extend(changes.admit(routed, may_run));
                    Fate::MadeWork
                }
                Input::Record { .. } => Fate::Done,
                Input::Jobs(jobs, _) if changes.is_busy(&jobs[0]) => Fate::Busy,
                Input::Jobs(jobs, _) => {
                    let may_run = may_run && changes.holds(&jobs[0].task);
                    changes.jobs.extend(jobs.iter().filter(|_| may_run).cloned());
                    Fate::Done
                }
                Input::Result(job, ..) if changes.is_busy(job) => Fate::Busy,
                Input::Result(..) => Fate::Done,
            };
            changes.fates.push(fate);
        }
        changes.jobs.extend(records);
        changes
    }

    /// Whether nobody else has taken the task over.
    pub(super) fn holds(&self, task: &Task) -> bool {
        task.lease.is_none_or(|lease| self.locked.leases.contains(&lease))
    }

    /// The jobs that are ready, and have not been returned before. The result of one step can make the next ready.
    pub(super) fn take_jobs(&mut self, database: &Database) -> Vec<Arc<Job>> {
        let mut jobs = std::mem::take(&mut self.jobs);
        for (_, saga) in self.sagas.iter_mut().filter(|(key, _)| self.may_run && !self.store_only.contains(key)) {
            for (task, snapshot) in saga.take_ready(self.read_at) {
                let Some(worker) = self.registry.worker(&task.worker) else { continue };
                let is_paused = |(flow, step)| {
                    self.locked.paused_steps.iter().any(|paused| paused.split_once('/') == Some((flow, step)))
                };
                if sizing::share(self.registry, worker).is_some() && !worker.step_name().is_some_and(is_paused) {
                    let task = Arc::new(task);
                    let attempt = AttemptContext::new(database, &task, snapshot);
                    jobs.extend(attempt.map(|attempt| Arc::new(Job::new(task, worker, Work::Step(attempt.into())))));
                }
            }
        }
        jobs
    }

    /// Records how an attempt has ended. The failures of `paused` steps spend no attempt.
    ///
    /// A result whose lease is lost is left out, except a provider's answer: that is true whoever
    /// heard it, and may be the only receipt there will be.
    pub(super) fn record(
        &mut self,
        job: &Job,
        result: &AttemptResult,
        paused: &[StepName<'_>],
    ) -> Result<(), SagaFault> {
        let is_held = self.holds(&job.task);
        let is_an_answer =
            job.worker.is_external() && matches!(result, AttemptResult::Finished(outcome) if outcome.is_final());
        if !is_held && !is_an_answer {
            return Ok(());
        }
        let next = match job.task.saga_key().map(|key| self.sagas.get(&key)).transpose()? {
            None => self.key_queues.record(self.registry, job, result, &mut self.output),
            Some(Some(saga)) => {
                let is_excused = job.worker.step_name().is_some_and(|step| paused.contains(&step));
                results::record_step(self.registry, saga, (job, result), is_held, is_excused)
            }
            Some(None) => {
                self.output.writes.finished_tasks.push(job.task.id);
                None
            }
        };
        self.notes.extend(next.map(|next| Note::new(job, result, next)));
        Ok(())
    }

    /// The job of a record that is not a copy. There is none if this instance lacks its worker, and then it is stored.
    fn admit(&mut self, routed: &Routed, may_run: bool) -> Option<Arc<Job>> {
        let horizon = (!self.locked.horizons.is_empty()).then(|| self.locked.horizons.get(&routed.stream())).flatten();
        let is_behind_horizon = routed
            .event_time
            .zip(horizon)
            .is_some_and(|(time, horizon)| time.timestamp_micros() <= horizon.timestamp_micros());
        // Such a record never runs, so it holds nothing back.
        let key_queue: Uuid = if is_behind_horizon { routed.own_queue() } else { routed.key_queue };
        let Some(worker) = self.registry.worker(&routed.worker) else {
            self.output.writes.queued.push(QueueRow::new(
                key_queue,
                &routed.worker,
                &routed.received,
                is_behind_horizon,
            ));
            return None;
        };
        let record =
            QueuedRecord { place: 0, is_behind_horizon, copy_of: None, received: Arc::clone(&routed.received) };
        let task = Task::new(key_queue, routed.worker.clone(), self.locked.now);
        let may_run =
            may_run && !self.locked.queued.contains(&key_queue) && sizing::share(self.registry, worker).is_some();
        Some(Arc::new(Job { may_run, ..Job::new(task.into(), worker, Work::Record(record)) }))
    }

    fn is_busy(&mut self, job: &Job) -> bool {
        job.task.saga_key().is_some_and(|key| matches!(self.sagas.get(&key), Err(SagaFault::Busy)))
    }
}

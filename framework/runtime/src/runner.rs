//! Claims the tasks that are due, and sees each through to a recorded result.

mod group;
mod handover;
mod job;
mod leases;
mod outage;
mod ready;
mod settle;
#[cfg(feature = "stepping")]
pub(crate) mod stepping;

use std::{
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
    time::Duration,
};

use amends_base::{
    Check, Database, Health, OutboxNotifier,
    database::{is_blocked, is_conflict, is_outage},
};
use amends_core::{rules::Mishap, text::error_chain};
use tokio::{
    sync::{Notify, mpsc},
    task::JoinSet,
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_util::sync::CancellationToken;

pub(crate) use self::{
    handover::{Handover, Pledge, Pledges},
    job::Verdict,
};
use self::{
    job::Job,
    leases::{Holdings, Leases},
    ready::Ready,
};
use crate::{
    Sagas, filling,
    flow::{Closed, Endings, pauses},
    metrics::Metrics,
    registry::{Registry, Role, Worker},
    tasks::{self, Demand, Task},
};

/// How often to look for retries, timers, and the work of dead instances.
const POLL: Duration = Duration::from_millis(200);
/// How often to look for paused steps that are due a probe.
const PROBE_POLL: Duration = Duration::from_secs(1);
/// The longest that results are left to gather. A call keeps its place until it is recorded, so this is short.
const FILLING: Duration = Duration::from_millis(20);
/// They stop gathering once none has come for this long, since a call that is still out may be hung.
const LULL: Duration = Duration::from_millis(3);
/// The most tasks that a quick worker holds. A record can be a megabyte, and a saga's input far less.
const RECORDS_PER_WORKER: usize = 64;
const STEPS_PER_WORKER: usize = 512;

pub(crate) struct Runner {
    database: Database,
    registry: Arc<Registry>,
    concurrency: usize,
    metrics: Metrics,
    bell: OutboxNotifier,
    endings: Arc<Endings>,
    postgres: Check,
    /// Claiming writes nothing while no task is due, so it can pass while this fails, as on a full disk.
    recording: Check,
    wake: Arc<Notify>,
    leases: Arc<Leases>,
    /// Takes the jobs that need no claim.
    dispatcher: OnceLock<mpsc::WeakUnboundedSender<Vec<Job>>>,
    /// Jobs that wait for a transaction.
    ready: Ready,
    /// Cancelled when the grace is over.
    abort: CancellationToken,
}

/// Takes the results that are not recorded in the transaction of their own work.
type Results = mpsc::UnboundedSender<(Job, Verdict)>;

impl Runner {
    pub(crate) fn new(
        database: Database,
        registry: Arc<Registry>,
        concurrency: usize,
        metrics: Metrics,
        sagas: &Sagas,
        health: &Health,
    ) -> Arc<Self> {
        let (wake, recording) = (Arc::new(Notify::new()), health.check("results"));
        recording.pass();
        Arc::new(Self {
            database,
            registry,
            concurrency,
            metrics,
            bell: sagas.bell.clone(),
            endings: Arc::clone(&sagas.endings),
            postgres: health.check("tasks"),
            recording,
            leases: Leases::new(Arc::clone(&wake)),
            wake,
            dispatcher: OnceLock::new(),
            ready: Ready::new(concurrency),
            abort: CancellationToken::new(),
        })
    }

    /// Tells those whom it concerns of what a transaction has committed.
    pub(crate) fn follow_up(&self, Closed { has_work, has_published, counted, ends }: Closed) {
        if has_work {
            self.wake.notify_one();
        }
        if has_published {
            self.bell.notify();
        }
        self.endings.tell(ends);
        self.metrics.count_history(&counted);
    }

    /// Runs until `stop`, and then until every job is finished, or is handed back after `grace`.
    pub(crate) async fn run(self: Arc<Self>, stop: CancellationToken, grace: Duration) {
        let (results, to_record) = mpsc::unbounded_channel();
        let (this, stopped) = (Arc::clone(&self), stop.clone());
        // In tasks of their own, so that a busy handler delays neither.
        let mut background = JoinSet::new();
        background.spawn(async move {
            let end_grace = async {
                stopped.cancelled().await;
                sleep(grace).await;
                this.abort.cancel();
            };
            tokio::join!(this.leases.keep_alive(&this.database), this.bell.run(&this.database), end_grace);
        });
        let mut parts = JoinSet::new();
        parts.spawn(Arc::clone(&self).record(to_record));
        for _ in 0..self.concurrency {
            parts.spawn(Arc::clone(&self).work(results.clone(), stop.clone()));
        }
        parts.spawn(Arc::clone(&self).dispatch(results, stop));
        parts.join_all().await;
    }

    async fn dispatch(self: Arc<Self>, results: Results, stop: CancellationToken) {
        let (mut calls, mut last_probe) = (JoinSet::new(), Instant::now());
        let makes_calls = self.registry.workers().any(|worker| worker.is_external());
        let (handovers, mut handed_over) = mpsc::unbounded_channel();
        self.dispatcher.get_or_init(|| handovers.downgrade());
        let mut poll_at = Instant::now();
        loop {
            let jobs = tokio::select! {
                biased;
                () = stop.cancelled() => break,
                Some(jobs) = handed_over.recv() => jobs,
                _ = timeout_at(poll_at, self.wake.notified()) => {
                    let may_probe = makes_calls && last_probe.elapsed() >= PROBE_POLL;
                    if may_probe {
                        last_probe = Instant::now();
                    }
                    let claimed = self.postgres.note(self.database.bounded(self.claim(may_probe)).await);
                    poll_at = Instant::now() + POLL;
                    claimed.unwrap_or_default()
                }
            };
            for job in jobs {
                if let Some(verdict) = job.foregone() {
                    let _recorder_is_gone = results.send((job, verdict));
                } else if job.worker.is_external() {
                    calls.spawn(Arc::clone(&self).call(job, results.clone()));
                } else {
                    self.ready.push(job);
                }
            }
            while calls.try_join_next().is_some() {}
        }
        drop(handovers);
        while let Some(jobs) = handed_over.recv().await {
            hand_back(jobs, &results);
        }
        hand_back(self.ready.drain(), &results);
        calls.join_all().await;
    }

    async fn claim(&self, may_probe: bool) -> sqlx::Result<Vec<Job>> {
        let mut tx = self.database.begin().await?;
        let probes = if may_probe { pauses::claim_probes(&mut tx, &self.registry).await? } else { Vec::new() };
        let is_probed = |worker: &Worker| probes.iter().any(|(flow, step)| worker.gate() == Some((flow, step)));

        let Holdings { leases, counts, has_a_local_suspect } = self.leases.begin_claim();
        let demands: Vec<_> = (self.registry.workers())
            .map(|worker| {
                let room = self.share(worker).saturating_sub(counts.get(&worker.name).copied().unwrap_or(0));
                let (room, gate) = if is_probed(worker) { (room.min(1), None) } else { (room, worker.gate()) };
                Demand { worker: &worker.name, room, gate, isolates_suspects: !worker.is_external() }
            })
            .collect();

        let tasks = tasks::claim(&mut tx, &demands, &leases, !has_a_local_suspect).await?;
        let is_unmet =
            |demand: &&Demand<'_>| tasks.iter().filter(|task| task.worker == demand.worker).count() < demand.room;
        let caught_up = demands.iter().filter(is_unmet).map(|demand| demand.worker.to_owned()).collect();
        let holds = tasks.iter().map(|task| self.leases.hold(task, self.worker_of(task))).collect();
        let mut jobs = job::load(&mut tx, self, tasks, holds).await?;
        self.leases.end_claim(caught_up);
        jobs.iter_mut().for_each(|job| job.is_probe = is_probed(&job.worker));
        tx.commit().await.map(|()| jobs)
    }

    fn worker_of(&self, task: &Task) -> &Arc<Worker> {
        self.registry.worker(&task.worker).expect("only registered workers' tasks are held")
    }

    /// How many tasks `worker` may hold. A slow one leaves to other instances what it cannot begin.
    fn share(&self, worker: &Worker) -> usize {
        match &worker.role {
            Role::Step { code, .. } if code.terms.external => code.traffic.calls_in_flight,
            Role::Review => RECORDS_PER_WORKER,
            _ if !worker.is_quick.load(Relaxed) => self.ready.share(),
            Role::Step { .. } => STEPS_PER_WORKER,
            _ => RECORDS_PER_WORKER,
        }
    }

    async fn work(self: Arc<Self>, results: Results, stop: CancellationToken) {
        while let Some((first, door, _turn)) = stop.run_until_cancelled(self.ready.next()).await {
            group::run(&self, first, door, &results).await;
        }
        hand_back(self.ready.drain(), &results);
    }

    async fn call(self: Arc<Self>, job: Job, results: Results) {
        let limit = job.worker.limits.timeout;
        let verdict = match self.abort.run_until_cancelled(timeout(limit, job.attempt(None, &self.registry))).await {
            Some(Ok(verdict)) => verdict,
            Some(Err(_)) => Verdict::mishap(Mishap::Error, format!("no answer within {limit:?}")),
            None => Verdict::shutdown(),
        };
        let _recorder_is_gone = results.send((job, verdict));
    }

    /// Records results, many to a transaction.
    async fn record(self: Arc<Self>, mut results: mpsc::UnboundedReceiver<(Job, Verdict)>) {
        let (mut batch, mut blocked) = (Vec::new(), JoinSet::new());
        while results.recv_many(&mut batch, STEPS_PER_WORKER).await > 0 {
            self.gather(&mut batch, &mut results).await;
            if self.record_through_outages(&batch).await.is_ok() {
                batch.clear();
            }
            // One of them is at fault, or waits for a lock. The others must not wait with it.
            for result in batch.drain(..).map(|result| [result]) {
                if !self.record_alone(&result).await {
                    let this = Arc::clone(&self);
                    blocked.spawn(async move { while !this.record_alone(&result).await {} });
                }
            }
            while blocked.try_join_next().is_some() {}
        }
        blocked.join_all().await;
    }

    /// Calls that began together tend to end together, so the first result gives the rest a moment.
    async fn gather(&self, batch: &mut Vec<(Job, Verdict)>, results: &mut mpsc::UnboundedReceiver<(Job, Verdict)>) {
        let expected = batch.first().map_or(0, |(job, _)| self.leases.count(&job.worker)).min(STEPS_PER_WORKER);
        let Some(until) = filling::until(expected, Instant::now(), FILLING) else { return };
        let fill = async {
            while let room @ 1.. = expected.saturating_sub(batch.len())
                && let Ok(1..) = timeout(LULL, results.recv_many(batch, room)).await
            {}
        };
        let _whatever_came = timeout_at(until, fill).await;
    }

    /// Returns `false` if the result waits for a lock, and is worth trying again.
    async fn record_alone(&self, result: &[(Job, Verdict); 1]) -> bool {
        let Err(error) = self.record_through_outages(result).await else { return true };
        let (worker, saga) = (&result[0].0.worker.name, &result[0].0.task.saga);
        if is_blocked(&error) {
            tracing::warn!(worker, saga, "a result waits for a transaction that has its saga or its task locked");
        } else {
            tracing::error!(
                worker,
                saga,
                error = error_chain(&error),
                "cannot record a result, so the task waits for its lease to end"
            );
        }
        !is_blocked(&error)
    }

    /// A receipt may exist nowhere else, so this outlasts any outage.
    async fn record_through_outages(&self, results: &[(Job, Verdict)]) -> sqlx::Result<()> {
        loop {
            match self.database.bounded(settle::apart(self, results)).await {
                Err(error) if is_outage(&error) => {
                    self.recording.fail(&format!("cannot record results: {}", error_chain(&error)));
                }
                Err(error) if is_conflict(&error) => {}
                recorded => {
                    self.recording.pass();
                    return recorded;
                }
            }
            sleep(POLL).await;
        }
    }
}

fn hand_back(jobs: impl IntoIterator<Item = Job>, results: &Results) {
    for job in jobs {
        let _recorder_is_gone = results.send((job, Verdict::shutdown()));
    }
}

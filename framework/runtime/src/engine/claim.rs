//! Turning the tasks that a transaction has leased into work.

use std::sync::Arc;

use tokio::time::Instant;

use super::{
    Engine,
    input::{Entry, Input},
    leases::Lease,
};
use crate::{
    api::attempt::{AttemptContext, SagaSnapshot},
    exec::{Job, Work},
    registry::{Role, Worker},
    store::{Claimed, ClaimedSaga, sagas, tasks::Task},
};

#[derive(Default)]
pub(super) struct Leased {
    /// For later transactions.
    pub(super) entries: Vec<Entry>,
    /// To be made outside any.
    pub(super) calls: Vec<(Arc<Job>, Lease)>,
}

impl Leased {
    /// `probes` are the paused steps, as (flow, step), whose tasks were let through.
    pub(super) fn new(
        engine: &Engine,
        mut claimed: Vec<Claimed>,
        probes: &[(String, String)],
        read_at: Option<Instant>,
    ) -> Self {
        // The order in which they were queued, and one that a test can repeat.
        claimed.sort_by(|one, other| order(one).cmp(&order(other)));
        let mut leased = Self::default();
        for Claimed { task, saga, records } in claimed {
            let (task, registry) = (Arc::new(task), &engine.registry);
            let Some(worker) = registry.worker(&task.worker) else { continue };
            let is_probe = probes.iter().any(|(flow, step)| worker.step_name() == Some((flow, step)));
            let mut work: Vec<_> = records.into_iter().map(Work::Record).collect();
            match saga.map(|saga| step(engine, &task, worker, saga, read_at)).transpose() {
                Ok(step) => work.extend(step.flatten()),
                Err(error) => {
                    tracing::error!(worker = worker.name, saga = task.saga, %error, "cannot read a saga's stored view, so its task waits");
                    continue;
                }
            }
            if work.is_empty() {
                work.push(Work::Nothing);
            }
            let later = || Arc::new(Task { lease: task.lease, ..Task::new(task.id, task.worker.clone(), task.now) });
            let tasks = std::iter::once(Arc::clone(&task)).chain(std::iter::repeat_with(later));
            let mut jobs: Vec<_> = work
                .into_iter()
                .zip(tasks)
                .map(|(work, task)| Arc::new(Job { is_probe, ..Job::new(task, worker, work) }))
                .collect();

            let lease = engine.leases.hold(&task, worker);
            match jobs[0].foregone() {
                Some(result) => {
                    leased.entries.push(Entry::new(registry, Input::Result(jobs.remove(0), result, lease), None))
                }
                None if worker.is_external() => leased.calls.push((jobs.remove(0), lease)),
                None => leased.entries.push(Entry::new(registry, Input::Jobs(jobs, lease), None)),
            }
        }
        leased
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len() + self.calls.len()
    }
}

fn order(Claimed { task, records, .. }: &Claimed) -> impl Ord {
    (records.first().map(|record| record.place), &task.worker, &task.saga, task.step())
}

fn step(
    engine: &Engine,
    task: &Arc<Task>,
    worker: &Worker,
    ClaimedSaga { view, input, traceparent, receipt }: ClaimedSaga,
    read_at: Option<Instant>,
) -> serde_json::Result<Option<Work>> {
    let Role::Step { flow, .. } = worker.role else { return Ok(None) };
    let snapshot = SagaSnapshot { flow, saga: sagas::decode(&view, input.as_deref())?, traceparent, receipt, read_at };
    Ok(AttemptContext::new(&engine.database, task, snapshot).map(|attempt| Work::Step(attempt.into())))
}

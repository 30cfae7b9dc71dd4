//! What a transaction takes in.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use amends_core::rules::Relevance;
use tokio::time::Instant;

use super::{leases::Lease, watermark::Origin};
use crate::{
    exec::{AttemptResult, Job, sizing},
    record::{Received, Routed},
    registry::Registry,
    saga::SagaUpdate,
    store::sagas::SagaKey,
};

/// What part of a transaction an input fills if it runs no code. A saga can take one of Postgres's shared locks.
const SAGA_SHARE: f32 = 1.0 / 128.0;
const RECORD_SHARE: f32 = 1.0 / 512.0;
const MOST_BYTES: f32 = 4.0 * 1024.0 * 1024.0;

pub(crate) enum Input {
    /// Merging is the same done once or twice, so it needs no row in the inbox.
    Update { update: SagaUpdate, received: Arc<Received>, relevance: Relevance },
    /// A command is `about` a saga, whose updates it must not pass: the operator has seen them.
    Record { routed: Routed, about: Option<SagaKey> },
    /// A local task that has been leased: a job for its step, or one for each of its records.
    Jobs(Vec<Arc<Job>>, Lease),
    /// How a leased task's attempt has ended, if that was not in the transaction that is to record it.
    Result(Arc<Job>, AttemptResult, Lease),
}

impl Input {
    /// The worker that it is for, if it is a record.
    pub(crate) fn worker(&self) -> Option<&str> {
        if let Self::Record { routed, .. } = self { Some(&routed.worker) } else { None }
    }
}

/// An input that waits for a transaction, or is in one.
pub(crate) struct Entry {
    pub(super) input: Box<Input>,
    /// The records that are dealt with once it has committed.
    pub(super) origins: Vec<Origin>,
    /// Two shared transactions never have the same key, and a key's records keep their order.
    pub(super) key: u64,
    /// The size of its record, if it comes from Kafka.
    pub(super) bytes: usize,
    /// What part of a transaction it fills if its work is run. There is none if that work is to be stored.
    pub(super) run_share: Option<f32>,
    pub(super) since: Instant,
    pub(super) not_before: Instant,
    /// How often its code has met a deadlock or a serialization failure.
    pub(super) conflicts: u32,
    /// How often the framework's statements have failed with it in their batch.
    pub(super) collisions: u32,
    /// Whether it needs a transaction of its own.
    pub(super) is_alone: bool,
}

impl Entry {
    pub(crate) fn new(registry: &Registry, input: Input, origin: Option<Origin>) -> Self {
        let size = |received: &Received| 512 + received.record.payload.as_ref().map_or(0, |payload| payload.len());
        let (bytes, run_share) = match &input {
            Input::Update { update, received, relevance } => {
                let workers = registry.step_workers(&update.saga).filter(|_| *relevance == Relevance::Now);
                (size(received), workers.filter_map(|worker| sizing::share(registry, worker)).reduce(f32::max))
            }
            Input::Record { routed, .. } => (
                size(&routed.received),
                registry.worker(&routed.worker).and_then(|worker| sizing::share(registry, worker)),
            ),
            Input::Jobs(jobs, _) => (0, jobs[0].share(registry).map(|share| share * jobs.len() as f32)),
            Input::Result(..) => (0, None),
        };
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let key = match &input {
            Input::Update { update: SagaUpdate { key, .. }, .. } | Input::Record { about: Some(key), .. } => {
                hasher.hash_one(key)
            }
            Input::Record { routed, .. } => hasher.hash_one(routed.key_queue),
            Input::Jobs(jobs, _) => key_of(&jobs[0], &hasher),
            Input::Result(job, ..) => key_of(job, &hasher),
        };
        let (now, is_alone) = (Instant::now(), matches!(input, Input::Jobs(..)) && run_share.is_none());
        let origins = origin.into_iter().collect();
        Self {
            input: input.into(),
            origins,
            key,
            bytes,
            run_share,
            since: now,
            not_before: now,
            conflicts: 0,
            collisions: 0,
            is_alone,
        }
    }

    /// What part of a transaction it fills, where that may run code or not.
    pub(super) fn share(&self, may_run: bool) -> f32 {
        let least = if self.is_about_a_saga() { SAGA_SHARE } else { RECORD_SHARE };
        self.run_share.filter(|_| may_run).unwrap_or(least).max(least).max(self.bytes as f32 / MOST_BYTES)
    }

    /// The first of its jobs, if it is a leased task that has yet to run.
    pub(super) fn job(&self) -> Option<&Arc<Job>> {
        if let Input::Jobs(jobs, _) = &*self.input { jobs.first() } else { None }
    }

    /// Its first job and its lease, if it is a task.
    pub(super) fn leased(&self) -> Option<(&Job, &Lease)> {
        match &*self.input {
            Input::Jobs(jobs, lease) => Some((&jobs[0], lease)),
            Input::Result(job, _, lease) => Some((job, lease)),
            Input::Update { .. } | Input::Record { .. } => None,
        }
    }

    pub(super) fn is_from_kafka(&self) -> bool {
        matches!(*self.input, Input::Update { .. } | Input::Record { .. })
    }

    /// Whether it is worth a transaction. An update that needs no action waits for one that is made anyway.
    pub(super) fn is_urgent(&self) -> bool {
        !matches!(*self.input, Input::Update { relevance: Relevance::Later | Relevance::Last, .. })
    }

    /// Ends a leased task that has yet to run with `result`.
    pub(super) fn into_result(self, registry: &Registry, result: AttemptResult) -> Self {
        match *self.input {
            Input::Jobs(mut jobs, lease) => {
                Self::new(registry, Input::Result(jobs.swap_remove(0), result, lease), None)
            }
            _ => self,
        }
    }

    fn is_about_a_saga(&self) -> bool {
        matches!(*self.input, Input::Update { .. }) || self.leased().is_some_and(|(job, _)| job.task.saga.is_some())
    }
}

fn key_of(job: &Job, hasher: &impl BuildHasher) -> u64 {
    job.task.saga_key().map_or_else(|| hasher.hash_one(job.task.id), |saga| hasher.hash_one(saga))
}

//! Entries for the tests of the scheduler and the coalescer. Each is known by its record's offset.

use std::{collections::BTreeMap, sync::Arc};

use amends_core::{
    Json, Link, Saga, SagaId, Timestamp,
    rules::Relevance,
    wire::{Bytes, Record, SagaChanged},
};

use super::{
    input::{Entry, Input},
    leases::Leases,
};
use crate::{
    api::flow::checked,
    exec::{Job, Work},
    record::{Received, Routed},
    registry::{self, Registry},
    saga::SagaUpdate,
    store::{queue::QueuedRecord, tasks::Task},
};

crate::flow! {
    Sample(()) = "sample", version 1, started by "shop";
    #[allow(dead_code)]
    Pivot Ship = "ship" in "shop" -> Result<(), ()>;
}

pub(super) struct Samples(Arc<Registry>);

impl Samples {
    /// Two workers, whose code is never run.
    pub(super) const WORKERS: [&str; 2] = [registry::COMMANDS, registry::UNREADABLE];

    pub(super) fn new() -> Self {
        Self(Registry::new("shop").unwrap().into())
    }

    /// A record from Kafka, whose work fills `share` of a transaction.
    pub(super) fn record(&self, offset: i64, key: &str, share: f32) -> Entry {
        let input = Input::Record { routed: self.routed(Self::WORKERS[0], offset, key), about: None };
        Entry { run_share: Some(share), ..Entry::new(&self.0, input, None) }
    }

    /// A stored record that has been leased. With no `share` it needs a transaction of its own.
    pub(super) fn leased(&self, offset: i64, key: &str, share: Option<f32>) -> Entry {
        Entry { run_share: share, is_alone: share.is_none(), ..self.alone(offset, key, Self::WORKERS[0], false) }
    }

    pub(super) fn alone(&self, offset: i64, key: &str, worker: &str, suspect: bool) -> Entry {
        let Routed { worker, key_queue, received, .. } = self.routed(worker, offset, key);
        let task = Task { suspect, ..Task::new(key_queue, worker, Timestamp::UNIX_EPOCH) };
        let worker = self.0.worker(&task.worker).unwrap();
        let lease = Leases::new(Arc::clone(&self.0), 1).hold(&task, worker);
        let record = QueuedRecord { place: 1, is_behind_horizon: false, copy_of: None, received };
        Entry::new(&self.0, Input::Jobs(vec![Job::new(task.into(), worker, Work::Record(record)).into()], lease), None)
    }

    /// An update of saga `id`. It says all that another does if it has all of the other's `facts`.
    pub(super) fn update(&self, offset: i64, id: &str, facts: &[&str], relevance: Relevance) -> Entry {
        let (flow, saga_id) = (checked::<Sample>().unwrap(), |id: &str| SagaId::try_from(id.to_owned()).unwrap());
        let mut saga = Saga::start(flow, saga_id(id), Json::null(), BTreeMap::new(), Timestamp::UNIX_EPOCH).unwrap();
        facts.iter().for_each(|fact| saga.link(Link::AwaitedBy(saga_id(fact))).unwrap());
        let event = SagaChanged { saga, participants: Default::default(), entries: Vec::new(), again: false };
        let received = received(offset, id);
        let update = SagaUpdate::new(event, &received.record);
        Entry::new(&self.0, Input::Update { update, received, relevance }, None)
    }

    fn routed(&self, worker: &str, offset: i64, key: &str) -> Routed {
        Routed::unordered(self.0.name(worker), &received(offset, key)).in_order()
    }
}

pub(super) fn offsets(entries: &[Entry]) -> Vec<i64> {
    let offset = |entry: &Entry| match &*entry.input {
        Input::Update { received, .. } | Input::Record { routed: Routed { received, .. }, .. } => received.offset,
        _ => match entry.leased().map(|(job, _)| &job.work) {
            Some(Work::Record(record)) => record.received.offset,
            _ => unreachable!("every sample has a record"),
        },
    };
    entries.iter().map(offset).collect()
}

fn received(offset: i64, key: &str) -> Arc<Received> {
    let record = Record { key: Some(Bytes(key.into())), headers: Vec::new(), payload: None };
    Arc::new(Received { topic: "topic".to_owned(), partition: 0, offset, record })
}

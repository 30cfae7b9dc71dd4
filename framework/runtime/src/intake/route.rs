//! Which of a service's workers each record is for.

use std::sync::Arc;

use amends_core::{
    SagaId, check_name,
    rules::{self, Concern},
    wire::{COMMANDS_TOPIC, Command, STEP_TOPICS, SagaChanged, Target},
};

use super::{extent::Extent, packed::Packed};
use crate::{
    Delivery, Event,
    events::{
        Takes, matches_topic,
        queue::{Received, Routed},
    },
    flow::News,
    registry::{self, Registry},
};

/// Records, sorted by what is to be done with them. Those that ask nothing of the service are left out.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) extent: Extent,
    pub(super) queued: Vec<Routed>,
    /// Merging is the same done once or twice, so these need no place in the inbox.
    pub(super) news: Vec<Heard>,
    /// News that leaves the service no move.
    pub(super) can_wait: Vec<Heard>,
    /// The same, of sagas that have ended.
    pub(super) ends: Vec<Heard>,
    /// The sagas that commands are about. An operator has seen news of each, and must not be judged by an older view.
    pub(super) commanded: Vec<SagaId>,
    /// Whether news that starts a local step may be left for that step's commit to store.
    pub(super) may_lend: bool,
}

pub(super) struct Heard {
    pub(super) news: News,
    pub(super) record: Packed,
}

impl Batch {
    pub(super) fn add(&mut self, registry: &Registry, received: Received) {
        self.extent.add(&received);
        self.route(registry, &received.into());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.queued.is_empty() && self.news.is_empty()
    }

    /// Sends the news the slow way, where each is merged alone and one that cannot be becomes a
    /// case. Returns whether there was any.
    pub(super) fn queue_news(&mut self, registry: &Registry) -> bool {
        let any = !self.news.is_empty();
        self.queued.extend(self.news.drain(..).map(|Heard { news, record }| {
            Routed::unordered(registry.news_worker(&news.saga.flow, news.saga.version), &record.unpack().into())
        }));
        any
    }

    fn route(&mut self, registry: &Registry, received: &Arc<Received>) {
        let Received { topic, record, .. } = &**received;
        let (envelope, before) = (record.envelope(), self.queued.len());
        for (worker, events) in registry.handlers() {
            let event = events.iter().find(|event| event.takes(topic, envelope.kind()));
            self.queued.extend(event.map(|event| match &event.takes {
                Takes::Type(_) => Routed::unordered(worker.name.clone(), received).in_order(),
                Takes::Json(identity) => Routed::by_identity(worker.name.clone(), received, identity).in_order(),
                Takes::Everything => Routed::by_place(worker.name.clone(), received),
            }));
        }
        let Some(kind) = envelope.kind() else {
            let is_taken = self.queued.len() > before;
            return self
                .queued
                .extend((!is_taken).then(|| Routed::unordered(registry.name(registry::UNREADABLE), received)));
        };
        if topic == COMMANDS_TOPIC && kind == Command::TYPE.as_bytes() {
            self.add_command(registry, received);
        } else if matches_topic(STEP_TOPICS, topic) && kind == SagaChanged::TYPE.as_bytes() {
            self.add_news(registry, received);
        }
    }

    fn add_command(&mut self, registry: &Registry, received: &Arc<Received>) {
        let worker = match read(received) {
            Some(Command { service: Some(service), .. }) if service != registry.service => return,
            Some(Command { target: Target::Saga { flow, version, saga, .. }, .. })
                if check_name("flow name", &flow).is_ok() =>
            {
                self.commanded.push(saga);
                registry.news_worker(&flow, version)
            }
            _ => registry.name(registry::COMMANDS),
        };
        self.queued.push(Routed::unordered(worker, received));
    }

    fn add_news(&mut self, registry: &Registry, received: &Arc<Received>) {
        if registry.flows().is_empty() {
            return;
        }
        let Some(event) = read::<SagaChanged>(received) else {
            return self.queued.push(Routed::unordered(registry.name(registry::SAGA_NEWS), received));
        };
        let SagaChanged { saga, participants, entries, .. } = &event;
        let is_an_echo = entries.first().is_some_and(|entry| entry.service == registry.service);
        if is_an_echo || !participants.contains(&registry.service) {
            return;
        }
        match registry.flow(&saga.flow, saga.version) {
            Some(flow) if saga.check(flow).is_ok() => {
                let list = match rules::concern(flow, &event, &registry.service) {
                    Concern::None => return,
                    Concern::Later => &mut self.can_wait,
                    Concern::Last => &mut self.ends,
                    Concern::Now => &mut self.news,
                };
                list.push(Heard { news: News::new(event, &received.record), record: Packed::of(received) });
            }
            _ if check_name("flow name", &saga.flow).is_err() => {
                self.queued.push(Routed::unordered(registry.name(registry::SAGA_NEWS), received));
            }
            _ => self.queued.push(Routed::unordered(registry.news_worker(&saga.flow, saga.version), received)),
        }
    }
}

fn read<E: Event>(received: &Received) -> Option<E> {
    Delivery::new(received, 1).data().ok()
}

#[cfg(test)]
pub(super) mod tests {
    use amends_core::{Declaration, Json, Saga, StepDeclaration, StepKind, Timestamp, wire::Record};

    use super::*;

    /// A batch of one piece of news: the start of saga `id`, with a payload of `bytes`.
    pub(in crate::intake) fn batch_of(offset: i64, id: &str, bytes: usize) -> Batch {
        let steps = vec![StepDeclaration::new(StepKind::Pivot, "step", "owner", &[])];
        let flow = Declaration { steps, ..Declaration::new("flow", 1, "starter") }.try_into().unwrap();
        let saga = Saga::start(&flow, id.parse().unwrap(), Json::null(), [].into(), Timestamp::UNIX_EPOCH).unwrap();
        let record = Record { key: None, headers: Vec::new(), payload: Some(vec![0; bytes].as_slice().into()) };
        let news = News::new(SagaChanged { saga, participants: [].into(), entries: Vec::new(), again: false }, &record);
        let received = Received { topic: "topic".to_owned(), partition: 0, offset, record };
        let mut batch = Batch { news: vec![Heard { news, record: Packed::of(&received) }], ..Batch::default() };
        batch.extent.add(&received);
        batch
    }
}

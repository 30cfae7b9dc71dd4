//! What each record asks of a service.

use std::sync::Arc;

use amends_core::{
    check_name,
    rules::{self, Relevance},
    wire::{COMMANDS_TOPIC, Command, STEP_TOPICS, SagaChanged, Target},
};

use super::input::Input;
use crate::{
    api::{
        delivery::Delivery,
        event::Event,
        handler::{Takes, matches_topic},
    },
    record::{Received, Routed},
    registry::{self, Registry},
    saga::SagaUpdate,
    store::sagas::SagaKey,
};

/// An input for each worker that takes the record. Most records of other services' topics make none.
pub(crate) fn route(registry: &Registry, received: Received) -> Vec<Input> {
    let received = Arc::new(received);
    let (topic, envelope) = (&received.topic, received.record.envelope());
    let mut inputs = Vec::new();
    for (worker, subscriptions) in registry.handlers() {
        let Some(subscription) = subscriptions.iter().find(|one| one.takes(topic, envelope.kind())) else { continue };
        let routed = match &subscription.takes {
            Takes::Type(_) => Routed::unordered(worker.name.clone(), &received).in_order(),
            Takes::Json(identity) => Routed::by_identity(worker.name.clone(), &received, identity).in_order(),
            Takes::Everything => Routed::by_offset(worker.name.clone(), &received),
        };
        inputs.push(Input::Record { routed, about: None });
    }
    let own = match envelope.kind() {
        None if inputs.is_empty() => Some(queued(registry.name(registry::UNREADABLE), &received)),
        Some(kind) if topic == COMMANDS_TOPIC && kind == Command::TYPE.as_bytes() => command(registry, &received),
        Some(kind) if matches_topic(STEP_TOPICS, topic) && kind == SagaChanged::TYPE.as_bytes() => {
            update(registry, &received)
        }
        _ => None,
    };
    inputs.extend(own);
    inputs
}

/// An update as a record for the queue, where it is merged alone, and becomes a case if it cannot be.
pub(super) fn queued_update(
    registry: &Registry,
    SagaUpdate { saga, .. }: &SagaUpdate,
    received: &Arc<Received>,
) -> Input {
    match check_name("flow name", &saga.flow) {
        Ok(()) => queued(registry.message_worker(&saga.flow, saga.version), received),
        Err(_) => queued(registry.name(registry::SAGA_UPDATES), received),
    }
}

fn command(registry: &Registry, received: &Arc<Received>) -> Option<Input> {
    match read(received) {
        Some(Command { service: Some(service), .. }) if service != registry.service => None,
        Some(Command { target: Target::Saga { flow, version, saga, .. }, .. })
            if check_name("flow name", &flow).is_ok() =>
        {
            let routed = Routed::unordered(registry.message_worker(&flow, version), received);
            Some(Input::Record { routed, about: Some(SagaKey::new(&flow, saga.as_str())) })
        }
        _ => Some(queued(registry.name(registry::COMMANDS), received)),
    }
}

fn update(registry: &Registry, received: &Arc<Received>) -> Option<Input> {
    if registry.flows().is_empty() {
        return None;
    }
    let Some(event) = read::<SagaChanged>(received) else {
        return Some(queued(registry.name(registry::SAGA_UPDATES), received));
    };
    let SagaChanged { saga, participants, entries, .. } = &event;
    let is_an_echo = entries.first().is_some_and(|entry| entry.service == registry.service);
    if is_an_echo || !participants.contains(&registry.service) {
        return None;
    }
    let flow = registry.flow(&saga.flow, saga.version).filter(|flow| saga.check(flow).is_ok());
    let relevance = flow.map(|flow| rules::relevance(flow, &event, &registry.service));
    let update = || SagaUpdate::new(event, &received.record);
    match relevance {
        Some(Relevance::None) => None,
        Some(relevance) => Some(Input::Update { update: update(), received: Arc::clone(received), relevance }),
        None => Some(queued_update(registry, &update(), received)),
    }
}

fn queued(worker: String, received: &Arc<Received>) -> Input {
    Input::Record { routed: Routed::unordered(worker, received), about: None }
}

fn read<E: Event>(received: &Received) -> Option<E> {
    Delivery::new(received, 1).data().ok()
}

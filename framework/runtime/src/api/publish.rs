//! Publishing. An event is a row in the caller's transaction, and leaves only if that commits.

use std::{collections::BTreeMap, fmt, time::Duration};

use amends_core::{
    Flow,
    wire::{Entry, SagaChanged, step_topic},
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::event::Event;
use crate::{
    error::Error,
    store::{outbox, sagas::Encoded},
    trace,
};

/// Publishes `event` if `tx` commits, and returns the event's id.
pub async fn publish<E: Event>(tx: &mut PgConnection, event: &E) -> Result<Uuid, Error> {
    Outgoing::new(event)?.publish(tx).await
}

/// Publishes `event` once `delay` has passed on the database's clock, if `tx` commits.
pub async fn schedule<E: Event>(tx: &mut PgConnection, event: &E, delay: Duration) -> Result<Uuid, Error> {
    Outgoing::new(event)?.schedule(tx, delay).await
}

/// Withdraws a scheduled event. Returns `false` if it has already been published.
pub async fn unschedule(tx: &mut PgConnection, event: Uuid) -> Result<bool, Error> {
    Ok(outbox::unschedule(tx, event).await?)
}

/// An event on its way out, for when it needs headers or another topic.
#[derive(Clone)]
#[must_use = "nothing is published until `publish` or `schedule` is awaited"]
pub struct Outgoing(outbox::Event);

impl Outgoing {
    /// Encodes `event`. Inside a handler or step it joins the trace of what caused it.
    pub fn new<E: Event>(event: &E) -> Result<Self, Error> {
        Ok(Self::encoded::<E>(event.key(), serde_json::to_vec(event)?, trace::creating(E::TOPIC)))
    }

    /// Sends it to `topic`, not to the topic of its type.
    pub fn to(mut self, topic: impl Into<String>) -> Self {
        self.0.topic = topic.into();
        self
    }

    /// Sets a Kafka header, such as `ce_source`, `ce_subject` or `traceparent`.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.headers.insert(name.into(), value.into());
        self
    }

    /// As [`publish`].
    pub async fn publish(self, tx: &mut PgConnection) -> Result<Uuid, Error> {
        Ok(self.0.publish(tx).await?)
    }

    /// As [`schedule`].
    pub async fn schedule(self, tx: &mut PgConnection, delay: Duration) -> Result<Uuid, Error> {
        Ok(self.0.schedule(tx, delay).await?)
    }

    fn encoded<E: Event>(key: Option<String>, payload: Vec<u8>, traceparent: String) -> Self {
        Self(outbox::Event { topic: E::TOPIC.to_owned(), key, kind: E::TYPE, payload, headers: BTreeMap::new() })
            .header("content-type", "application/json")
            .header("traceparent", traceparent)
    }
}

impl fmt::Debug for Outgoing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outgoing").field("topic", &self.0.topic).field("type", &self.0.kind).finish_non_exhaustive()
    }
}

/// One of the framework's own messages, from `service`.
pub(crate) fn own_event<E: Event + amends_core::wire::Message>(service: &str, message: &E) -> outbox::Event {
    Outgoing::new(message).expect("the framework's messages always encode").header("ce_source", service).0
}

/// The event in which `service` tells the others of `view`, and of `entries`.
pub(crate) fn saga_event(
    service: &str,
    flow: &Flow,
    view: &Encoded<'_>,
    entries: &[Entry],
    again: bool,
) -> outbox::Event {
    let (key, payload) = (view.saga.id.to_string(), SagaChanged::encode(flow, &view.json, entries, again));
    let event = Outgoing::encoded::<SagaChanged>(Some(key), payload, view.traceparent.to_owned());
    event.to(step_topic(service)).header("ce_source", service).0
}

//! A view on its way out: encoded once, both to be stored and to be announced.

use amends_core::{
    Flow, Json, Saga,
    wire::{Entry, SagaChanged, step_topic},
};

use crate::Outgoing;

#[derive(Clone)]
pub(super) struct Encoded<'a> {
    pub(super) saga: &'a Saga,
    pub(super) json: Json,
    pub(super) traceparent: &'a str,
}

impl<'a> Encoded<'a> {
    pub(super) fn of(saga: &'a Saga, traceparent: &'a str) -> Self {
        Self { saga, json: Json::of(saga).expect("a view always encodes"), traceparent }
    }

    /// The event in which the starter tells the others of a change that is no step's.
    pub(super) fn announcement(&self, flow: &Flow) -> Outgoing {
        self.event(flow, flow.starter(), &[], false)
    }

    /// The events in which `service` tells the others of this view, and of `entries`.
    pub(super) fn announcements(&self, flow: &Flow, service: &str, entries: &[Entry], again: bool) -> Vec<Outgoing> {
        let chunks = entries.chunks(SagaChanged::MAX_ENTRIES).chain(entries.is_empty().then_some(entries));
        chunks.enumerate().map(|(place, entries)| self.event(flow, service, entries, again && place == 0)).collect()
    }

    fn event(&self, flow: &Flow, service: &str, entries: &[Entry], again: bool) -> Outgoing {
        let (key, payload) = (self.saga.id.to_string(), SagaChanged::encode(flow, &self.json, entries, again));
        Outgoing::encoded::<SagaChanged>(Some(key), payload, self.traceparent.to_owned()).to(step_topic(service))
    }
}

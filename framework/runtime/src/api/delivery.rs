use std::fmt;

use amends_core::wire::{Envelope, Identity, Record};
use serde::de::DeserializeOwned;

use crate::{
    error::{Failure, decode},
    record::Received,
};

/// What is known of an event besides its data.
pub struct Delivery<'a> {
    received: &'a Received,
    envelope: Envelope<'a>,
    /// The id of a record that is no CloudEvent.
    plain_id: Option<Vec<u8>>,
    attempt: u32,
}

impl<'a> Delivery<'a> {
    /// The event's id, which is unique within its source. For plain JSON, its [`Identity`].
    pub fn id(&self) -> &[u8] {
        self.plain_id.as_deref().unwrap_or_else(|| self.envelope.identity().unwrap_or_default().1)
    }

    /// The event's CloudEvents source.
    pub fn source(&self) -> &[u8] {
        self.envelope.identity().unwrap_or_default().0
    }

    /// The topic that it came from.
    pub fn topic(&self) -> &'a str {
        &self.received.topic
    }

    /// Its partition.
    pub fn partition(&self) -> i32 {
        self.received.partition
    }

    /// Its offset.
    pub fn offset(&self) -> i64 {
        self.received.offset
    }

    /// Its key, headers and value, byte for byte.
    pub fn record(&self) -> &'a Record {
        &self.received.record
    }

    /// Its Kafka key.
    pub fn key(&self) -> Option<&'a [u8]> {
        self.received.record.key.as_deref()
    }

    /// The value of a Kafka header.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        self.received.record.header(name)
    }

    /// Which attempt this is, from 1. An operator's retry starts the count again.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    pub(crate) fn new(received: &'a Received, attempt: u32) -> Self {
        Self { received, envelope: received.record.envelope(), plain_id: None, attempt }
    }

    pub(crate) fn kind(&self) -> Option<&[u8]> {
        self.envelope.kind()
    }

    /// Fails for a record with no identity, since a second copy of it could not be told from a new event.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let missing = |what| Failure::permanent(format!("the record has no {what}, so it is not a CloudEvent"));
        self.envelope.identity().map(drop).map_err(missing)
    }

    pub(crate) fn data<E: DeserializeOwned>(&self) -> Result<E, Failure> {
        self.check()?;
        let unreadable = |error| Failure::permanent(format!("`data_base64` cannot be read: {error}"));
        decode("the payload", &self.envelope.data().map_err(unreadable)?)
    }

    /// The data of a record that is no CloudEvent. From now on its id is what `identity` says.
    pub(super) fn plain_data<T: DeserializeOwned>(&mut self, identity: &Identity) -> Result<T, Failure> {
        let unknown =
            |what| Failure::permanent(format!("the record has no {what}, so a copy of it could not be told from news"));
        self.plain_id = identity.of(self.record()).map_err(unknown)?;
        decode("the payload", self.record().payload.as_deref().unwrap_or(b"null"))
    }
}

impl fmt::Debug for Delivery<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = String::from_utf8_lossy(self.id());
        f.debug_struct("Delivery").field("id", &id).field("topic", &self.topic()).finish_non_exhaustive()
    }
}

//! Typed handlers.

use std::{fmt, sync::Arc};

use amends_core::wire::{Envelope, Identity, Record};
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use sqlx::PgConnection;

use super::queue::Received;
use crate::{Event, Failure, Limits, error::decode};

/// Handles events of type `E`.
#[diagnostic::on_unimplemented(message = "`{Self}` does not handle `{E}`", note = "add `impl Handle<{E}> for {Self}`")]
pub trait Handle<E>: Send + Sync + 'static {
    /// Does the event's work in `tx`. Its writes, and the events that it publishes, commit together
    /// with the fact that the event was handled. On an error none of them does.
    ///
    /// It may run more than once, so an effect outside `tx` belongs in an external step.
    fn handle(
        &self,
        tx: &mut PgConnection,
        event: E,
        delivery: &Delivery<'_>,
    ) -> impl Future<Output = Result<(), Failure>> + Send;
}

/// Handles every record of a topic as it is, whoever wrote it.
pub trait HandleRecord: Send + Sync + 'static {
    /// As [`Handle::handle`]. A record is known by its place in the topic, so two copies of one event are
    /// two records, and they come in no order.
    fn handle(
        &self,
        tx: &mut PgConnection,
        delivery: &Delivery<'_>,
    ) -> impl Future<Output = Result<(), Failure>> + Send;
}

/// A named handler, and the event types that it takes.
///
/// Events of one topic and key reach it in order, whatever their types. The name marks what it has
/// handled, so keep it when the code is renamed.
///
/// ```
/// # use amends::prelude::*;
/// # #[derive(serde::Serialize, serde::Deserialize)]
/// # struct OrderPlaced { order: i64 }
/// # impl Event for OrderPlaced {
/// #     const TOPIC: &str = "orders";
/// #     const TYPE: &str = "shop.order.placed";
/// #     fn key(&self) -> Option<String> { None }
/// # }
/// struct Invoices;
///
/// impl Handle<OrderPlaced> for Invoices {
///     async fn handle(&self, tx: &mut PgConnection, event: OrderPlaced, _: &Delivery<'_>) -> Result<(), Failure> {
///         sqlx::query("INSERT INTO invoices VALUES ($1)").bind(event.order).execute(tx).await?;
///         Ok(())
///     }
/// }
///
/// let handler = Handler::new("invoices", Invoices).on::<OrderPlaced>();
/// ```
#[must_use]
pub struct Handler<H> {
    pub(crate) name: String,
    pub(crate) limits: Limits,
    pub(crate) subscriptions: Vec<Subscription>,
    code: Arc<H>,
}

/// What is known of an event besides its data.
pub struct Delivery<'a> {
    received: &'a Received,
    envelope: Envelope<'a>,
    /// The id of a record that is no CloudEvent.
    plain_id: Option<Vec<u8>>,
    attempt: u32,
}

type Erased = dyn for<'a> Fn(&'a mut PgConnection, Delivery<'a>) -> BoxFuture<'a, Result<(), Failure>> + Send + Sync;

/// One event type of one handler.
pub(crate) struct Subscription {
    pub(crate) topic: String,
    pub(crate) takes: Takes,
    pub(crate) handle: Box<Erased>,
}

/// Which records of its topic a subscription is for.
pub(crate) enum Takes {
    Type(&'static str),
    /// Every one, as JSON.
    Json(Identity),
    /// Every one, as it is.
    Everything,
}

impl<H> Handler<H> {
    /// A handler that takes no event type yet.
    pub fn new(name: impl Into<String>, code: H) -> Self {
        Self { name: name.into(), limits: Limits::default(), subscriptions: Vec::new(), code: Arc::new(code) }
    }

    /// Takes CloudEvents of type `E`, in binary or in structured mode.
    pub fn on<E: Event>(mut self) -> Self
    where
        H: Handle<E>,
    {
        let code = Arc::clone(&self.code);
        let handle: Box<Erased> = Box::new(move |tx, delivery| {
            let code = Arc::clone(&code);
            Box::pin(async move { code.handle(tx, delivery.data()?, &delivery).await })
        });
        self.subscriptions.push(Subscription { topic: E::TOPIC.to_owned(), takes: Takes::Type(E::TYPE), handle });
        self
    }

    /// Takes every record of `topic` as the JSON of a `T`, with no need for it to be a CloudEvent.
    /// Records of one key come in order, and `identity` says which are copies.
    pub fn on_json<T: DeserializeOwned + Send + 'static>(mut self, topic: impl Into<String>, identity: Identity) -> Self
    where
        H: Handle<T>,
    {
        let (code, takes) = (Arc::clone(&self.code), Takes::Json(identity.clone()));
        let handle: Box<Erased> = Box::new(move |tx, mut delivery| {
            let (code, id) = (Arc::clone(&code), identity.of(delivery.record()));
            Box::pin(async move {
                let unknown = |what| {
                    Failure::permanent(format!("the record has no {what}, so a copy of it could not be told from news"))
                };
                delivery.plain_id = id.map_err(unknown)?;
                let data = decode("the payload", delivery.record().payload.as_deref().unwrap_or(b"null"))?;
                code.handle(tx, data, &delivery).await
            })
        });
        self.subscriptions.push(Subscription { topic: topic.into(), takes, handle });
        self
    }

    /// Takes every record of `topic` as it is, with no need for it to be a CloudEvent.
    pub fn on_every_record_of(mut self, topic: impl Into<String>) -> Self
    where
        H: HandleRecord,
    {
        let code = Arc::clone(&self.code);
        let handle: Box<Erased> = Box::new(move |tx, delivery| {
            let code = Arc::clone(&code);
            Box::pin(async move { HandleRecord::handle(&*code, tx, &delivery).await })
        });
        self.subscriptions.push(Subscription { topic: topic.into(), takes: Takes::Everything, handle });
        self
    }

    /// Sets its attempts, backoff and timeout.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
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

    /// Fails for a record with no identity, since a second copy of it could not be told from news.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let missing = |what| Failure::permanent(format!("the record has no {what}, so it is not a CloudEvent"));
        self.envelope.identity().map(drop).map_err(missing)
    }

    pub(crate) fn data<E: Event>(&self) -> Result<E, Failure> {
        self.check()?;
        let unreadable = |error| Failure::permanent(format!("`data_base64` cannot be read: {error}"));
        decode("the payload", &self.envelope.data().map_err(unreadable)?)
    }
}

impl fmt::Debug for Delivery<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = String::from_utf8_lossy(self.id());
        f.debug_struct("Delivery").field("id", &id).field("topic", &self.topic()).finish_non_exhaustive()
    }
}

impl Subscription {
    /// Whether it is for a record of `topic` whose CloudEvents type is `kind`.
    pub(crate) fn takes(&self, topic: &str, kind: Option<&[u8]>) -> bool {
        matches_topic(&self.topic, topic) && self.kind().is_none_or(|own| kind == Some(own.as_bytes()))
    }

    pub(crate) fn kind(&self) -> Option<&'static str> {
        if let Takes::Type(kind) = self.takes { Some(kind) } else { None }
    }
}

/// Whether `topic` is `pattern`, in which a leading `*` stands for the first part of a name.
pub(crate) fn matches_topic(pattern: &str, topic: &str) -> bool {
    match pattern.strip_prefix("*.") {
        Some(rest) => topic.split_once('.').is_some_and(|(_, tail)| tail == rest),
        None => pattern == topic,
    }
}

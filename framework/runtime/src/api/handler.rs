//! Typed handlers.

use std::sync::Arc;

use amends_core::wire::Identity;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use sqlx::PgConnection;

use super::{
    code::{GroupResult, all_or_culprits},
    delivery::Delivery,
    event::Event,
    limits::Limits,
};
use crate::error::Failure;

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

/// Handles many events of type `E` at once, for a handler that can do them in one statement.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not handle batches of `{E}`",
    note = "add `impl HandleBatch<{E}> for {Self}`"
)]
pub trait HandleBatch<E>: Send + Sync + 'static {
    /// As [`Handle::handle`], for up to 512 events. Those of one key are in order. A batch is whatever was waiting, and
    /// may be a single event.
    ///
    /// On an error the batch is rolled back and halved, until the bad event is alone. Only that one spends an attempt.
    fn handle_batch(
        &self,
        tx: &mut PgConnection,
        batch: Vec<(E, Delivery<'_>)>,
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

type Erased = dyn for<'a> Fn(&'a mut PgConnection, Vec<Delivery<'a>>) -> BoxFuture<'a, GroupResult<()>> + Send + Sync;

/// One event type of one handler.
pub(crate) struct Subscription {
    pub(crate) topic: String,
    pub(crate) takes: Takes,
    /// Whether a group for it may have more than one event.
    pub(crate) is_batched: bool,
    pub(crate) handle: Box<Erased>,
}

/// Makes a [`HandleBatch`] of code that takes one event at a time.
struct OneAtATime<H>(Arc<H>);

/// The same for a [`HandleRecord`].
struct OneRecordAtATime<H>(Arc<H>);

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
    pub fn on<E: Event>(self) -> Self
    where
        H: Handle<E>,
    {
        let code = Arc::new(OneAtATime(Arc::clone(&self.code)));
        self.subscribe::<E>(E::TOPIC.to_owned(), Takes::Type(E::TYPE), false, code, |delivery| delivery.data())
    }

    /// As [`on`](Self::on), in batches. Each has events of one type, and a key's order is kept from one to the next.
    pub fn on_batch<E: Event>(self) -> Self
    where
        H: HandleBatch<E>,
    {
        let code = Arc::clone(&self.code);
        self.subscribe::<E>(E::TOPIC.to_owned(), Takes::Type(E::TYPE), true, code, |delivery| delivery.data())
    }

    /// Takes every record of `topic` as the JSON of a `T`, with no need for it to be a CloudEvent.
    /// Records of one key come in order, and `identity` says which are copies.
    pub fn on_json<T: DeserializeOwned + Send + 'static>(self, topic: impl Into<String>, identity: Identity) -> Self
    where
        H: Handle<T>,
    {
        let (code, takes) = (Arc::new(OneAtATime(Arc::clone(&self.code))), Takes::Json(identity.clone()));
        self.subscribe::<T>(topic.into(), takes, false, code, move |delivery| delivery.plain_data(&identity))
    }

    /// As [`on_json`](Self::on_json), in batches.
    pub fn on_json_batch<T: DeserializeOwned + Send + 'static>(
        self,
        topic: impl Into<String>,
        identity: Identity,
    ) -> Self
    where
        H: HandleBatch<T>,
    {
        let (code, takes) = (Arc::clone(&self.code), Takes::Json(identity.clone()));
        self.subscribe::<T>(topic.into(), takes, true, code, move |delivery| delivery.plain_data(&identity))
    }

    /// Takes every record of `topic` as it is, with no need for it to be a CloudEvent.
    pub fn on_every_record_of(self, topic: impl Into<String>) -> Self
    where
        H: HandleRecord,
    {
        let code = Arc::new(OneRecordAtATime(Arc::clone(&self.code)));
        self.subscribe(topic.into(), Takes::Everything, false, code, |_| Ok(()))
    }

    /// As [`on_every_record_of`](Self::on_every_record_of), in batches. Each record is in its [`Delivery`].
    pub fn on_every_record_batch_of(self, topic: impl Into<String>) -> Self
    where
        H: HandleBatch<()>,
    {
        let code = Arc::clone(&self.code);
        self.subscribe(topic.into(), Takes::Everything, true, code, |_| Ok(()))
    }

    /// Sets its attempts, backoff and timeout.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    fn subscribe<E: Send + 'static>(
        mut self,
        topic: String,
        takes: Takes,
        is_batched: bool,
        code: Arc<impl HandleBatch<E>>,
        decode: impl Fn(&mut Delivery<'_>) -> Result<E, Failure> + Send + Sync + 'static,
    ) -> Self {
        let shared = Arc::new((code, decode));
        let handle: Box<Erased> = Box::new(move |tx, group| {
            let shared = Arc::clone(&shared);
            Box::pin(async move {
                let (code, decode) = &*shared;
                let decoded = group.into_iter().map(|mut delivery| Ok((decode(&mut delivery)?, delivery)));
                let batch = match all_or_culprits(decoded) {
                    Ok(batch) => batch,
                    Err(culprits) => return Ok(culprits),
                };
                let handled = batch.iter().map(|_| Some(Ok(()))).collect();
                code.handle_batch(tx, batch).await.map(|()| handled)
            })
        });
        self.subscriptions.push(Subscription { topic, takes, is_batched, handle });
        self
    }
}

impl<E: Send, H: Handle<E>> HandleBatch<E> for OneAtATime<H> {
    async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<(E, Delivery<'_>)>) -> Result<(), Failure> {
        for (event, delivery) in batch {
            self.0.handle(tx, event, &delivery).await?;
        }
        Ok(())
    }
}

impl<H: HandleRecord> HandleBatch<()> for OneRecordAtATime<H> {
    async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<((), Delivery<'_>)>) -> Result<(), Failure> {
        for ((), delivery) in batch {
            self.0.handle(tx, &delivery).await?;
        }
        Ok(())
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

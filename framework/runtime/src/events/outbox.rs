//! Publishing. An event is a row in the caller's transaction, and leaves only if that commits.

use std::{collections::BTreeMap, fmt, time::Duration};

use sqlx::{PgConnection, Postgres, postgres::PgArguments, query::QueryScalar, types::Json};
use uuid::Uuid;

use crate::{
    Error, Event,
    sql::{Bundle, column},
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
    Ok(sqlx::query_scalar("SELECT amends.unschedule($1)").bind(event).fetch_one(tx).await?)
}

/// An event on its way out, for when it needs headers or another topic.
#[derive(Clone)]
#[must_use = "nothing is published until `publish` or `schedule` is awaited"]
pub struct Outgoing {
    topic: String,
    key: Option<String>,
    kind: &'static str,
    payload: Vec<u8>,
    headers: BTreeMap<String, String>,
}

impl Outgoing {
    /// Encodes `event`. Inside a handler or step it joins the trace of what caused it.
    pub fn new<E: Event>(event: &E) -> Result<Self, Error> {
        Ok(Self::encoded::<E>(event.key(), serde_json::to_vec(event)?, trace::creating(E::TOPIC)))
    }

    /// Sends it to `topic`, not to the topic of its type.
    pub fn to(self, topic: impl Into<String>) -> Self {
        Self { topic: topic.into(), ..self }
    }

    /// Sets a Kafka header, such as `ce_source`, `ce_subject` or `traceparent`.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    /// As [`publish`].
    pub async fn publish(self, tx: &mut PgConnection) -> Result<Uuid, Error> {
        Ok(self.call("SELECT amends.publish($1, $2, $3, $4, $5)").fetch_one(tx).await?)
    }

    /// As [`schedule`].
    pub async fn schedule(self, tx: &mut PgConnection, delay: Duration) -> Result<Uuid, Error> {
        let schedule = "SELECT amends.schedule(clock_timestamp() + make_interval(secs => $6), $1, $2, $3, $4, $5)";
        Ok(self.call(schedule).bind(delay.as_secs_f64()).fetch_one(tx).await?)
    }

    /// Encodes one of the framework's own messages, which are plain data and always encode.
    pub(crate) fn own<E: Event + amends_core::wire::Message>(message: &E) -> Self {
        Self::new(message).expect("the framework's messages always encode")
    }

    pub(crate) fn encoded<E: Event>(key: Option<String>, payload: Vec<u8>, traceparent: String) -> Self {
        Self { topic: E::TOPIC.to_owned(), key, kind: E::TYPE, payload, headers: BTreeMap::new() }
            .header("content-type", "application/json")
            .header("traceparent", traceparent)
    }

    pub(crate) fn by(self, service: &str) -> Self {
        self.header("ce_source", service)
    }

    /// Binds it as `$1` to `$5` of `sql`, in the order that `amends.publish` takes.
    pub(crate) fn call(self, sql: &'static str) -> QueryScalar<'static, Postgres, Uuid, PgArguments> {
        sqlx::query_scalar(sql)
            .bind(self.topic)
            .bind(self.key)
            .bind(self.kind)
            .bind(self.payload)
            .bind(Json(self.headers))
    }
}

impl fmt::Debug for Outgoing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outgoing").field("topic", &self.topic).field("type", &self.kind).finish_non_exhaustive()
    }
}

/// Publishes the framework's own `events` in order, as `service`.
pub(crate) async fn publish_all(tx: &mut PgConnection, service: &str, events: Vec<Outgoing>) -> sqlx::Result<()> {
    let mut writes = Bundle::default();
    add_events(&mut writes, service, events);
    writes.run(tx).await.map(drop)
}

/// They go straight into the outbox, since they are made to fit and nothing is scheduled on their topics.
pub(crate) fn add_events(writes: &mut Bundle, service: &str, events: Vec<Outgoing>) {
    if events.is_empty() {
        return;
    }
    let events: Vec<_> = events.into_iter().map(|event| event.by(service)).collect();
    let publish = "
        INSERT INTO amends.outbox (event_id, topic, key, type, payload, headers)
        SELECT unnest($1::uuid[]), unnest($2::text[]), unnest($3::bytea[]), unnest($4::text[]), unnest($5::bytea[]),
               unnest($6::text[])::json";
    writes
        .add(publish)
        .bind(column(&events, |_| Uuid::new_v4()))
        .bind(column(&events, |event| &*event.topic))
        .bind(column(&events, |event| event.key.as_deref().map(str::as_bytes)))
        .bind(column(&events, |event| event.kind))
        .bind(column(&events, |event| &*event.payload))
        .bind(column(&events, |event| serde_json::to_string(&event.headers).expect("text always encodes")));
}

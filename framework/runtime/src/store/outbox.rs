//! Publishing.

use std::{collections::BTreeMap, time::Duration};

use amends_core::Timestamp;
use sqlx::{PgConnection, Postgres, postgres::PgArguments, query::QueryScalar, types::Json};
use uuid::Uuid;

use super::{OutboxRow, to_json};

/// An event as the outbox takes it.
#[derive(Clone)]
pub(crate) struct Event {
    pub(crate) topic: String,
    pub(crate) key: Option<String>,
    pub(crate) kind: &'static str,
    pub(crate) payload: Vec<u8>,
    pub(crate) headers: BTreeMap<String, String>,
}

/// A parked event that the relay has opened a case for: the case, the event, its topic, the error, when it was refused, and its source.
pub(crate) type Unsent = (Uuid, Uuid, String, String, Timestamp, String);

impl Event {
    pub(crate) async fn publish(self, tx: &mut PgConnection) -> sqlx::Result<Uuid> {
        self.bind_to("SELECT amends.publish($1, $2, $3, $4, $5)").fetch_one(tx).await
    }

    pub(crate) async fn schedule(self, tx: &mut PgConnection, delay: Duration) -> sqlx::Result<Uuid> {
        let schedule = "SELECT amends.schedule(clock_timestamp() + make_interval(secs => $6), $1, $2, $3, $4, $5)";
        self.bind_to(schedule).bind(delay.as_secs_f64()).fetch_one(tx).await
    }

    pub(crate) fn into_row(self) -> OutboxRow {
        let Self { topic, key, kind, payload, headers } = self;
        let (key, kind, headers) = (key.map(String::into_bytes), kind.to_owned(), to_json(&headers));
        OutboxRow { event_id: Uuid::new_v4(), topic, key, kind, payload, headers }
    }

    /// Binds it as `$1` to `$5` of `sql`, in the order that `amends.publish` takes.
    pub(super) fn bind_to(self, sql: &'static str) -> QueryScalar<'static, Postgres, Uuid, PgArguments> {
        let query = sqlx::query_scalar(sql).bind(self.topic).bind(self.key).bind(self.kind);
        query.bind(self.payload).bind(Json(self.headers))
    }
}

pub(crate) async fn unschedule(tx: &mut PgConnection, event: Uuid) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT amends.unschedule($1)").bind(event).fetch_one(tx).await
}

pub(crate) async fn unsent(tx: &mut PgConnection) -> sqlx::Result<Vec<Unsent>> {
    let list = "
        SELECT case_id, event_id, topic, error, refused_at, source FROM amends.parked, amends.installation
        WHERE case_id IS NOT NULL FOR SHARE OF parked";
    sqlx::query_as(list).fetch_all(tx).await
}

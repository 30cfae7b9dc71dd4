//! All of the runtime's SQL. Nothing here decides anything.
//!
//! A transaction locks sagas before it locks any task.

pub(crate) mod backlog;
pub(crate) mod erasure;
pub(crate) mod flows;
mod lock;
pub(crate) mod outbox;
pub(crate) mod partitions;
pub(crate) mod pauses;
pub(crate) mod privileges;
pub(crate) mod queue;
pub(crate) mod retention;
pub(crate) mod sagas;
pub(crate) mod tasks;
mod transaction;
mod write;

use std::time::Duration;

use amends_base::Database;
pub(crate) use lock::{Locked, SagaLock, Wanted};
use serde::Serialize;
pub(crate) use transaction::{Transaction, UserCode};
pub(crate) use write::{
    Claim, Claimed, ClaimedSaga, DemandRow, KeyQueueRow, LedgerRow, OutboxRow, QueueRow, TaskRow, Writes,
};

/// Whether the server answers, and has been running for at least `age`.
pub(crate) async fn server_is_older_than(database: &Database, age: Duration) -> sqlx::Result<bool> {
    let check = sqlx::query_as("SELECT pg_postmaster_start_time() < now() - make_interval(secs => $1)");
    database.fetch_one(check.bind(age.as_secs_f64())).await.map(|(is_older,)| is_older)
}

/// Encodes the framework's own data.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the framework's own data always encodes")
}

/// One column of `rows`, to bind as an array.
fn column<'a, R, T>(rows: &'a [R], field: impl FnMut(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}

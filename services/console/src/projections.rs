//! Turning events into rows: flows, sagas, cases, and other people's dead letters.
//!
//! Each projection takes a batch, and runs the same few statements whatever its size. Every statement reaches its rows
//! by key, in a form that leaves the planner no choice, since these tables grow faster than their statistics.

pub(crate) mod cases;
pub(crate) mod flows;
pub(crate) mod sagas;
mod stats;
pub(crate) mod tombstones;
mod watched;

use std::{sync::Arc, time::Duration};

use amends::{SettingError, prelude::*};
use amends_base::database::OWN_SETTINGS;
use amends_core::{
    Declaration, Timestamp, check_topic,
    wire::{self, CaseClosed, CaseOpened, CasePart, CommandAnswered, SagaChanged},
};
use sqlx::{AssertSqlSafe, Row};

use crate::Console;

pub(crate) const TIMELINES: &str = "timelines";
pub(crate) const WATCHED: &str = "watched";
/// The handlers whose backlog is the console's lag.
pub(crate) const HANDLERS: [&str; 3] = [TIMELINES, "cases", WATCHED];

pub(crate) struct Projector(Arc<Console>);

pub(crate) fn register(
    service: Service,
    console: &Arc<Console>,
    watched: &[String],
    knows_a_service: bool,
) -> Result<Service, SettingError> {
    let handler = |name| Handler::new(name, Projector(Arc::clone(console)));
    // A saga's event can come before its flow's declaration, which is on another topic.
    let retries = Limits::default().attempts(30).backoff(Duration::from_millis(100), Duration::from_secs(60));
    let [timelines, cases, foreign] = HANDLERS.map(handler);
    let respond_within = console.config.respond_within;
    let service = service
        .handler(handler("flows").on::<Declaration>())
        .handler(timelines.on_batch::<SagaChanged>().limits(retries))
        // One handler takes all four types, so that a case's reports keep their order.
        .handler(
            cases
                .on_batch::<CasePart>()
                .on_batch::<CaseOpened>()
                .on_batch::<CommandAnswered>()
                .on_batch::<CaseClosed>(),
        )
        .keep_cases(Box::new(move |tx, reports| Box::pin(cases::store_reports(tx, reports, respond_within))))
        // One batch is decoded while the other is written. More would only wait in `begin_batch`.
        .concurrency(2);

    let watched: std::collections::BTreeSet<_> =
        watched.iter().map(|topic| topic.trim()).filter(|topic| !topic.is_empty()).collect();
    for topic in &watched {
        check_topic(topic).map_err(|invalid| SettingError::new("--watch", format!("cannot be used: {invalid}")))?;
        if wire::is_reserved(topic) {
            return Err(SettingError::new(
                "--watch",
                format!("names `{topic}`, which is a topic of Amends and is followed anyway"),
            ));
        }
    }
    if watched.is_empty() {
        return Ok(service);
    }
    // A team that only watches has none of the framework's topics.
    let optional =
        [wire::COMMANDS_TOPIC, wire::DEAD_LETTERS_TOPIC, wire::FLOWS_TOPIC].into_iter().filter(|_| !knows_a_service);
    Ok(optional
        .fold(service, Service::optional_topic)
        .handler(watched.into_iter().fold(foreign, Handler::on_every_record_batch_of)))
}

/// Waits until no other batch is being written, by any console, and returns the time.
///
/// A saga's events and cases come by several topics, and every batch adds to the same counters. Taking turns spares
/// the batches deadlocks, and each sees all that the others wrote.
async fn begin_batch(tx: &mut PgConnection) -> sqlx::Result<Timestamp> {
    let begin = format!(
        "{OWN_SETTINGS}; SET LOCAL lock_timeout = 0;
         SELECT clock_timestamp() FROM pg_advisory_xact_lock(hashtext('amends-console'), hashtext('projections'))"
    );
    let rows = sqlx::Executor::fetch_all(tx, sqlx::raw_sql(AssertSqlSafe(begin))).await?;
    rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)
}

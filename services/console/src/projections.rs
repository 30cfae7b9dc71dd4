//! What the console takes in: flows, sagas, cases, and other people's dead letters.

pub(crate) mod cases;
pub(crate) mod flows;
pub(crate) mod sagas;
pub(crate) mod tombstones;

use std::{sync::Arc, time::Duration};

use amends::{SettingError, prelude::*};
use amends_core::{
    Declaration, Timestamp, check_topic,
    text::one_line,
    wire::{self, CaseClosed, CaseOpened, CasePart, CommandAnswered, SagaChanged},
};

use crate::Console;

pub(crate) const TIMELINES: &str = "timelines";
/// The handlers whose backlog is the console's lag.
pub(crate) const HANDLERS: [&str; 3] = [TIMELINES, "cases", "watched"];

pub(crate) struct Projector(Arc<Console>);

pub(crate) fn register(
    service: Service,
    console: &Arc<Console>,
    watched: &[String],
    knows_a_service: bool,
) -> Result<Service, SettingError> {
    let handler = |name| Handler::new(name, Projector(Arc::clone(console)));
    // A saga's news can come before its flow's declaration, which is on another topic.
    let patient = Limits::default().attempts(30).backoff(Duration::from_millis(100), Duration::from_secs(60));
    let [timelines, cases, foreign] = HANDLERS.map(handler);
    let respond_within = console.config.respond_within;
    let service = service
        .handler(handler("flows").on::<Declaration>())
        .handler(timelines.on::<SagaChanged>().limits(patient))
        // One handler takes all four types, so that a case's reports keep their order.
        .handler(cases.on::<CasePart>().on::<CaseOpened>().on::<CommandAnswered>().on::<CaseClosed>())
        .keep_cases(Box::new(move |tx, report| Box::pin(cases::record(tx, report, respond_within))))
        // A saga's news comes from several topics, and groups that ran side by side would deadlock on it.
        .concurrency(1);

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
        .handler(watched.into_iter().fold(foreign, Handler::on_every_record_of)))
}

/// Notes that the sender of `delivery` is alive, and has spoken of `flow`.
async fn note_sender(tx: &mut PgConnection, delivery: &Delivery<'_>, flow: &str) -> sqlx::Result<()> {
    let note = "
        INSERT INTO console.heard AS h VALUES ($1, $2, now())
        ON CONFLICT (service, flow) DO UPDATE SET at = now() WHERE h.at < now() - interval '1 s'";
    sqlx::query(note)
        .bind(one_line(&String::from_utf8_lossy(delivery.source()), 64))
        .bind(flow)
        .execute(tx)
        .await
        .map(drop)
}

/// Counts things that happened, each given as (when, what, source).
async fn tally(tx: &mut PgConnection, things: Vec<(Timestamp, &str, &str)>) -> sqlx::Result<()> {
    if things.is_empty() {
        return Ok(());
    }
    let count = "
        INSERT INTO console.tallies AS t
        SELECT date_trunc('hour', at, 'UTC'), what, source, count(*) FROM unnest($1::timestamptz[], $2::text[], $3::text[]) u (at, what, source)
        GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
        ON CONFLICT (hour, what, source) DO UPDATE SET n = t.n + excluded.n";
    let (times, kinds, sources): (Vec<_>, Vec<_>, Vec<_>) = things.into_iter().collect();
    sqlx::query(count).bind(times).bind(kinds).bind(sources).execute(tx).await.map(drop)
}

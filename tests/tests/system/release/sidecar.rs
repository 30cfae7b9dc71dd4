//! A database that has only the relay, and a console beside it, as a release left them. Today's relay sends all that is
//! in it, with no more than the grants of that release's manual.

mod record;

use std::{collections::BTreeMap, path::Path};

use amends_core::wire::{Action, Decision};
use amends_test::{Process, ScratchDatabase};
use amends_tests::release::Release;
use anyhow::Context;
use demo::Launch;
pub(super) use record::record;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    recording::{Payload, Recording},
    relay_manuals_sql,
    shown::{Api, Shown},
};
use crate::{
    Result,
    support::{Console, Rig, Seen, Servers, becomes, get, succeeded},
};

/// Early databases have these columns as `jsonb`, and version 1 ran on them as they were.
pub(super) const TO_JSONB: &str = "
    ALTER TABLE amends.outbox ALTER headers TYPE jsonb;
    ALTER TABLE amends.scheduled ALTER headers TYPE jsonb;
    ALTER TABLE amends.parked ALTER headers TYPE jsonb";

/// The table that is adopted.
pub(super) const ADOPTED: &str = "
    CREATE TABLE outbox (id uuid PRIMARY KEY, aggregatetype varchar(255) NOT NULL,
                         aggregateid varchar(255) NOT NULL, type varchar(255) NOT NULL, payload jsonb)";

/// The topic that did not exist, the one that refused a record, the one that the console watched, and the one that
/// its dead letters came from.
const MISSING: &str = "later";
const SMALL: &str = "small";
const WATCHED: &str = "payments.DLT";
const REPLAYED: &str = "payments";

/// The type of the `headers` columns.
#[derive(Clone, Copy)]
pub(super) enum Headers {
    Json,
    Jsonb,
}

#[derive(Serialize, Deserialize)]
struct Expected {
    /// All that was published or is due, in order.
    events: Vec<Event>,
    /// An event that is not due for a day.
    scheduled: Uuid,
    /// The relay's cases, which close when their events are sent.
    unsent: Vec<Uuid>,
    /// The open case of a dead letter from the watched topic, and its payload.
    dead_letter: (Uuid, Payload),
    shown: Shown,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Event {
    topic: String,
    key: Option<String>,
    payload: Option<Payload>,
    /// It may have more.
    headers: BTreeMap<String, String>,
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "it shifts a clock by LD_PRELOAD")]
async fn every_event_that_a_release_stored_is_sent_under_the_grants_of_its_manual() -> Result {
    open_each(Headers::Json).await
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "it shifts a clock by LD_PRELOAD")]
async fn every_event_that_a_release_stored_is_sent_where_its_headers_are_jsonb() -> Result {
    open_each(Headers::Jsonb).await
}

async fn open_each(headers: Headers) -> Result {
    for release in Release::all()? {
        open(release, headers, &release.path("stored")).await.with_context(|| release.to_string())?;
    }
    Ok(())
}

/// Upgrades the recording in `stored`, and sees everything in it through.
pub(super) async fn open(release: Release, headers: Headers, stored: &Path) -> Result {
    let recording = Recording::open(stored.join(headers.folder()))?;
    let postgres = recording.postgres().await?;
    let rig = Rig::bare(Servers::with_postgres(&postgres)?).await?;
    let (kafka, consoles) =
        (rig.topics.settings(), ScratchDatabase::create(&postgres.url("postgres"), "console").await?);
    recording.restore("shop", &rig.database, kafka)?;
    recording.restore("console", &consoles, kafka)?;
    recording.restore_topics(&rig.topics).await?;
    let Expected { mut events, scheduled, unsent, dead_letter, shown } = recording.expected(kafka)?;
    let (_console, api) = console(&rig, console_launch(&rig, &consoles).with("AMENDS_WATCH", WATCHED)).await?;
    shown.is_kept_by(&api).await?;

    rig.sql("CREATE ROLE relay LOGIN; CREATE ROLE app LOGIN; GRANT INSERT ON outbox TO app").await?;
    rig.sql(&relay_manuals_sql(release)?.0).await?;
    rig.run("outbox-relay migrate")?;
    let url_of = |role: &str| rig.database.url().replace("postgres@", &format!("{role}@"));
    let app = sqlx::PgPool::connect(&url_of("app")).await?;
    // Each of these has a key whose earlier events are still to be sent.
    events.push(Event::new(SMALL, Some("k"), Some(b"after the upgrade")).publish(&app).await?);
    events.push(Event::adopted(&app, r#"{"after": "the upgrade"}"#).await?);
    events.push(Event::new("orders", Some("new"), Some(b"scheduled after the upgrade")).schedule(&app, "0 s").await?);

    let as_relay = |line| rig.launch(line).with("DATABASE_URL", &url_of("relay"));
    let (_relay, url) = rig.serve(as_relay("outbox-relay")).await?;
    rig.topics.add(MISSING, 1, &[]).await?;
    arrive(&rig, &events).await?;
    becomes(200, async || Ok(get(&format!("{url}/readyz")).await?.0)).await?;
    for line in ["outbox-relay doctor", "outbox-relay status"] {
        succeeded(as_relay(line).to_command().output()?)?;
    }
    let withdrawn: bool = sqlx::query_scalar("SELECT amends.unschedule($1)").bind(scheduled).fetch_one(&app).await?;
    assert!(withdrawn, "the event of tomorrow is no longer scheduled");

    amends_cli::Client::new(&api.url, &api.token)?.ask(dead_letter.0, Action::Retry, &Decision::default()).await?;
    for case in unsent.iter().chain([&dead_letter.0]) {
        becomes("resolved", async || Ok(api.get(&format!("cases/{case}")).await?["state"].take())).await?;
    }
    let replays: Vec<_> = rig.read(REPLAYED)?.into_iter().map(|seen| seen.payload).collect();
    assert_eq!(replays, [Some(dead_letter.1.into())]);
    assert_eq!(api.get("cases").await?["total"], 0);
    Ok(())
}

/// Waits until just these events have arrived, whole, and those of each key in order.
async fn arrive(rig: &Rig, events: &[Event]) -> Result {
    let mut by_topic = BTreeMap::<_, Vec<_>>::new();
    events.iter().for_each(|event| by_topic.entry(&event.topic).or_default().push(event));
    for (topic, mut expected) in by_topic {
        let mut arrivals = rig.arrivals(topic, expected.len()).await?;
        arrivals.sort_by_key(|seen| seen.key.clone());
        expected.sort_by_key(|event| &event.key);
        for (seen, event) in arrivals.into_iter().zip(expected) {
            let Seen { key, payload, headers, .. } = seen;
            let headers = headers.into_iter().filter(|(name, _)| event.headers.contains_key(name)).collect();
            assert_eq!(&Event { topic: topic.clone(), key, payload: payload.map(Into::into), headers }, event);
        }
    }
    Ok(())
}

pub(super) async fn console(rig: &Rig, launch: Launch) -> Result<(Process, Api)> {
    let (process, url) = rig.serve(launch).await?;
    Ok((process, Api { url, token: Console::TOKEN.to_owned() }))
}

pub(super) fn console_launch(rig: &Rig, database: &ScratchDatabase) -> Launch {
    rig.launch("amends-console").with("DATABASE_URL", database.url()).with("AMENDS_ADMIN_TOKEN", Console::TOKEN)
}

impl Headers {
    pub(super) fn folder(self) -> &'static str {
        match self {
            Self::Json => "sidecar",
            Self::Jsonb => "sidecar-jsonb",
        }
    }
}

impl Event {
    fn new(topic: &str, key: Option<&str>, payload: Option<&[u8]>) -> Self {
        let headers = [("tenant", "Zürich \"east\""), ("content-type", "text/plain")];
        Self {
            topic: topic.to_owned(),
            key: key.map(str::to_owned),
            payload: payload.map(|bytes| bytes.to_vec().into()),
            headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        }
    }

    async fn publish(self, pool: &sqlx::PgPool) -> Result<Self> {
        self.call(pool, "amends.publish(").await
    }

    async fn schedule(self, pool: &sqlx::PgPool, interval: &str) -> Result<Self> {
        self.call(pool, &format!("amends.schedule(now() + interval '{interval}', ")).await
    }

    /// Ends the `call` with its own fields, and returns it with the id that it got.
    async fn call(mut self, pool: &sqlx::PgPool, call: &str) -> Result<Self> {
        let call = sqlx::query_scalar(sqlx::AssertSqlSafe(format!("SELECT {call}$1, $2, 'shop.test', $3, $4)::text")));
        let call = call.bind(&self.topic).bind(&self.key).bind(self.payload.clone().map(Vec::<u8>::from));
        let id = call.bind(sqlx::types::Json(&self.headers)).fetch_one(pool).await?;
        self.headers.extend([("ce_id".to_owned(), id), ("ce_type".to_owned(), "shop.test".to_owned())]);
        Ok(self)
    }

    /// Inserts a row into the adopted table. `payload` is written as `jsonb` prints it.
    async fn adopted(pool: &sqlx::PgPool, payload: &str) -> Result<Self> {
        let id = Uuid::new_v4();
        let insert = sqlx::query("INSERT INTO outbox VALUES ($1, 'order', '41', 'Placed', $2::jsonb)");
        insert.bind(id).bind(payload).execute(pool).await?;
        let headers = [("id", id.to_string()), ("ce_id", id.to_string()), ("ce_type", "Placed".to_owned())];
        let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
        Ok(Self { headers, ..Self::new("outbox.event.order", Some("41"), Some(payload.as_bytes())) })
    }
}

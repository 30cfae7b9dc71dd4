use std::fmt;

use amends_base::{Database, Session, terminal};
use amends_core::{Timestamp, text::one_line, wire::Resolution};
use anyhow::{bail, ensure};
use serde::Serialize;
use uuid::Uuid;

use super::AS_PUBLISHED;
use crate::{lease::Lease, parked};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List parked events, the oldest first
    List {
        /// Only those of this topic
        #[arg(long)]
        topic: Option<String>,
        /// How many to show
        #[arg(long, default_value_t = 50)]
        limit: u32,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Have the relay try refused events now, and not at their next turn
    Retry {
        /// The events' ids [default: all]
        events: Vec<Uuid>,
    },
    /// Delete parked events for good, and let those behind them go
    #[command(override_usage = "outbox-relay parked discard [--yes] <EVENTS>... | --topic <TOPIC>")]
    Discard {
        /// The events' ids
        #[arg(required_unless_present = "topic", conflicts_with = "topic")]
        events: Vec<Uuid>,
        /// All that are parked for this topic, as when its name was a mistake
        #[arg(long)]
        topic: Option<String>,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Serialize, sqlx::FromRow)]
struct Parked {
    id: Uuid,
    published_at: Timestamp,
    topic: String,
    key: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    bytes: i32,
    state: String,
    error: Option<String>,
    case: Option<Uuid>,
}

/// What is parked for one topic.
#[derive(Serialize, sqlx::FromRow)]
pub(super) struct ParkedTopic {
    pub(super) topic: String,
    pub(super) events: i64,
    pub(super) error: Option<String>,
}

impl Command {
    pub(super) async fn run(&self, database: &Database) -> anyhow::Result<()> {
        match self {
            Self::List { topic, limit, json } => list(database, topic.as_deref(), *limit, *json).await,
            Self::Retry { events } => {
                let mut tx = database.begin().await?;
                find(&mut tx, events).await?;
                let hurry = "
                    UPDATE amends.parked SET retry_at = now()
                    WHERE state = 'refused' AND (event_id = ANY ($1) OR cardinality($1) = 0)";
                let count = sqlx::query(hurry).bind(events).execute(&mut *tx).await?.rows_affected();
                tx.commit().await?;
                Ok(terminal::print(format!(
                    "Refused events to be tried at once: {count}. A closed topic is tried every few seconds anyway."
                ))?)
            }
            Self::Discard { events, topic, yes } => {
                let which =
                    topic.as_ref().map_or(format!("{} event(s)", events.len()), |topic| format!("all of `{topic}`"));
                terminal::confirm(*yes, &format!("Delete {which}, which Kafka has never had?"))?;
                let discarded = match topic {
                    Some(topic) => match discard_topic(database, topic).await? {
                        0 => bail!("nothing is parked for `{topic}`. {AS_PUBLISHED}"),
                        discarded => discarded,
                    },
                    None => {
                        let mut tx = database.begin().await?;
                        let ids = find(&mut tx, events).await?;
                        discard(tx, &ids).await?
                    }
                };
                Ok(terminal::print(format!("Discarded: {discarded}"))?)
            }
        }
    }
}

/// Discards what is parked for `topic` now, a page at a time so that the relay is not held up.
async fn discard_topic(database: &Database, topic: &str) -> sqlx::Result<usize> {
    let (newest,): (Option<i64>,) = database.fetch_one(sqlx::query_as("SELECT max(id) FROM amends.parked")).await?;
    let (mut discarded, mut after) = (0, i64::MIN);
    loop {
        let mut tx = database.begin().await?;
        Lease::hold_leader_off(&mut tx).await?;
        let page =
            "SELECT id FROM amends.parked WHERE id > $1 AND id <= $2 AND topic || '' = $3 ORDER BY id LIMIT 1000";
        let ids: Vec<i64> = sqlx::query_scalar(page).bind(after).bind(newest).bind(topic).fetch_all(&mut *tx).await?;
        discarded += discard(tx, &ids).await?;
        let Some(&last) = ids.last() else { return Ok(discarded) };
        after = last;
    }
}

async fn discard(mut tx: Session, ids: &[i64]) -> sqlx::Result<usize> {
    parked::remove(&mut tx, ids, Resolution::Discarded).await?;
    // Or a replay would send them after all.
    sqlx::query("DELETE FROM amends.outbox WHERE id = ANY ($1)").bind(ids).execute(&mut *tx).await?;
    tx.commit().await.map(|()| ids.len())
}

pub(super) async fn by_topic(database: &Database) -> sqlx::Result<Vec<ParkedTopic>> {
    let topics =
        "SELECT topic, count(*) AS events, max(error) AS error FROM amends.parked GROUP BY topic ORDER BY topic";
    database.fetch_all(sqlx::query_as(topics)).await
}

async fn list(database: &Database, topic: Option<&str>, limit: u32, json: bool) -> anyhow::Result<()> {
    let list = r#"
        SELECT event_id AS id, created_at AS published_at, topic, convert_from(key, 'UTF8') AS key, type AS kind,
               coalesce(octet_length(payload), 0) AS bytes, state, error, case_id AS "case"
        FROM amends.parked p WHERE $1::text IS NULL OR topic = $1 ORDER BY p.id LIMIT $2"#;
    let events: Vec<Parked> = database.fetch_all(sqlx::query_as(list).bind(topic).bind(i64::from(limit))).await?;
    if json {
        return Ok(terminal::print(serde_json::to_string(&events)?)?);
    }
    if events.is_empty() {
        return Ok(terminal::print("Nothing is parked.")?);
    }
    let rows = events.into_iter().map(|event| {
        let why = event.error.unwrap_or_else(|| match &*event.state {
            "behind" => "an earlier event of its key is parked".to_owned(),
            _ => "the oldest event of its topic goes first".to_owned(),
        });
        [event.id.to_string(), event.topic, event.key.unwrap_or_default(), event.bytes.to_string(), event.state, why]
    });
    Ok(terminal::print(terminal::table(["EVENT", "TOPIC", "KEY", "BYTES", "STATE", "WHY"], rows))?)
}

/// The rows of `events`, all of which must be parked. They stay so until `tx` ends.
async fn find(tx: &mut sqlx::PgConnection, events: &[Uuid]) -> anyhow::Result<Vec<i64>> {
    Lease::hold_leader_off(tx).await?;
    let find = sqlx::query_as::<_, (i64, Uuid)>("SELECT id, event_id FROM amends.parked WHERE event_id = ANY ($1)");
    let (ids, found): (Vec<i64>, Vec<Uuid>) = find.bind(events).fetch_all(tx).await?.into_iter().unzip();
    for event in events {
        ensure!(found.contains(event), "event {event} is not parked, so nothing was changed");
    }
    Ok(ids)
}

impl fmt::Display for ParkedTopic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = self.error.as_deref().unwrap_or("waiting for their turn");
        f.write_str(&one_line(&format!("{} for `{}`: {error}", self.events, self.topic), 1024))
    }
}

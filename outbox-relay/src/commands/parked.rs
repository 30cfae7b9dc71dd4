use std::fmt;

use amends_base::{Database, terminal};
use amends_core::{Timestamp, text::one_line, wire::Resolution};
use anyhow::ensure;
use serde::Serialize;
use uuid::Uuid;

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
    Discard {
        /// The events' ids
        #[arg(required = true)]
        events: Vec<Uuid>,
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
                Ok(terminal::print(format!("Refused events that the leading relay will try now: {count}"))?)
            }
            Self::Discard { events, yes } => {
                terminal::confirm(*yes, &format!("Delete {} event(s) that Kafka has never had?", events.len()))?;
                let mut tx = database.begin().await?;
                let ids = find(&mut tx, events).await?;
                parked::remove(&mut tx, &ids, Resolution::Discarded).await?;
                // Or a replay would send them after all.
                sqlx::query("DELETE FROM amends.outbox WHERE id = ANY ($1)").bind(&ids).execute(&mut *tx).await?;
                tx.commit().await?;
                Ok(terminal::print(format!("Discarded: {}", ids.len()))?)
            }
        }
    }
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
            "behind" => "an earlier event of its key was refused".to_owned(),
            _ => "its topic, or its turn".to_owned(),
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

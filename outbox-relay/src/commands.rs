//! The command line of `outbox-relay`.

mod adopt;
mod doctor;
mod parked;
mod replay;

use amends_base::{Database, Health, health, process, schema, settings, telemetry, terminal};
use anyhow::{Context, ensure};
use clap::{Parser, Subcommand};
use tokio_util::sync::CancellationToken;

use crate::{Options, Relay, status::Status};

const AS_PUBLISHED: &str = "A topic goes by the name that it was published to, without AMENDS_NAMESPACE";

/// Carries a Postgres outbox to Kafka. With no command, it runs until it is stopped.
#[derive(Parser)]
#[command(name = "outbox-relay", version)]
pub struct Cli {
    #[command(flatten)]
    settings: settings::Args,
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Install or upgrade the schema `amends`
    Migrate {
        /// Print the SQL for a database without the schema, and connect to nothing
        #[arg(long)]
        print: bool,
    },
    /// Show what is waiting, and which relay leads
    Status {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Work with events that Kafka has not taken
    #[command(subcommand)]
    Parked(parked::Command),
    /// Send retained events again, under their own ids
    Replay(replay::Replay),
    /// Check connections, grants, schema and topics, and say how to mend each
    Doctor(doctor::Doctor),
    /// Take over a table of Debezium's outbox router, with no change to the application
    Adopt(adopt::Adopt),
}

impl Cli {
    /// Does what was asked.
    pub async fn run(self) -> anyhow::Result<()> {
        telemetry::install("outbox-relay")?;
        let Some(command) = &self.command else { return self.relay().await };
        match command {
            Command::Migrate { print: true } => terminal::print(schema::AMENDS.script(0))?,
            Command::Migrate { print: false } => {
                let database = Database::connect(&self.settings.database.resolve()?).await?;
                let applied = schema::AMENDS.migrate(&database).await.context("cannot install the schema `amends`")?;
                let verb = if applied == 0 { "was already" } else { "is now" };
                terminal::print(format!("The schema `amends` {verb} at version {}.", schema::AMENDS.version()))?;
            }
            Command::Status { json } => print_status(&self.outbox().await?, *json).await?,
            Command::Parked(command) => command.run(&self.outbox().await?).await?,
            Command::Replay(replay) => replay.run(&self.outbox().await?, &self.settings.kafka.resolve()?).await?,
            Command::Doctor(doctor) => doctor.run(&self.settings).await?,
            Command::Adopt(adopt) => adopt.run(&self.outbox().await?).await?,
        }
        Ok(())
    }

    async fn relay(&self) -> anyhow::Result<()> {
        let settings = self.settings.resolve()?;
        let health = Health::default();
        let relay = Relay::new(Database::connect(&settings.database).await?, &settings.kafka, self.options, &health)?;
        if let Some(address) = settings.listen {
            tokio::spawn(axum::serve(health::listen(address).await?, health.routes()).into_future());
        }
        let shutdown = CancellationToken::new();
        let (signal, stop) = (process::shutdown_signal(), shutdown.clone());
        tokio::spawn(async move {
            signal.await;
            stop.cancel();
        });
        relay.run(shutdown).await;
        telemetry::flush().await;
        Ok(())
    }

    /// The database, which must have the schema.
    async fn outbox(&self) -> anyhow::Result<Database> {
        let settings = self.settings.database.resolve()?;
        let database = Database::connect(&settings).await?;
        let current = schema::AMENDS.is_current(&database).await?;
        ensure!(current, "the schema `amends` is missing or out of date in {settings}: run `outbox-relay migrate`");
        Ok(database)
    }
}

async fn print_status(database: &Database, json: bool) -> anyhow::Result<()> {
    let status = Status::read(database).await?;
    let topics = parked::by_topic(database).await?;
    let (scheduled,): (i64,) = database.fetch_one(sqlx::query_as("SELECT count(*) FROM amends.scheduled")).await?;
    if json {
        let mut object = serde_json::to_value(&status)?;
        object["scheduled"] = scheduled.into();
        object["parked_topics"] = serde_json::to_value(topics)?;
        return Ok(terminal::print(object)?);
    }
    let with_age = |count: i64, age: f64| match count {
        0 => "0".to_owned(),
        _ => format!("{count}, the oldest for {age:.1} s"),
    };
    let mut lines = vec![
        format!(
            "leader     {}",
            status.leader.as_deref().unwrap_or("none: no relay is running, or none reaches Kafka")
        ),
        format!("pending    {}", with_age(status.pending, status.oldest_pending_seconds)),
        format!("scheduled  {scheduled}"),
        format!("parked     {}", with_age(status.parked, status.oldest_parked_seconds)),
    ];
    lines.extend(topics.iter().map(|topic| format!("           {topic}")));
    Ok(terminal::print(lines.join("\n"))?)
}

//! The command line of `outbox-relay`.

mod adopt;
mod doctor;
mod migrate;
mod parked;
mod replay;

use amends_base::{Database, Health, health, process, schema, settings, telemetry, terminal};
use anyhow::ensure;
use clap::{Parser, Subcommand};
use tokio_util::sync::CancellationToken;

use crate::{Options, Relay, one_row, status::Status};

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
    Migrate(migrate::Migrate),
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
            Command::Migrate(migrate) => migrate.run(&self.settings).await?,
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
        let relay = Relay::new(
            Database::connect_in_any_encoding(&settings.database).await?,
            &settings.kafka,
            self.options,
            &health,
        )?;
        if let Some(address) = settings.listen {
            tokio::spawn(axum::serve(health::listen(address).await?, health.routes()).into_future());
        }
        let shutdown = CancellationToken::new();
        let (signal, stop) = (process::shutdown_signal(), shutdown.clone());
        tokio::spawn(async move {
            signal.await;
            stop.cancel();
        });
        let prefetch = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        relay.prefetching_on(prefetch.handle().clone()).run(shutdown).await;
        prefetch.shutdown_background();
        telemetry::flush().await;
        Ok(())
    }

    /// The database, which must have the schema.
    async fn outbox(&self) -> anyhow::Result<Database> {
        let settings = self.settings.database.resolve()?;
        let database = Database::connect_in_any_encoding(&settings).await?;
        let current = schema::AMENDS.is_current(&database).await?;
        ensure!(current, "the schema `amends` is missing or out of date in {settings}: run `outbox-relay migrate`");
        if !one_row::missing(&database).await?.is_empty() {
            one_row::restore(&database).await?;
        }
        Ok(database)
    }
}

async fn print_status(database: &Database, json: bool) -> anyhow::Result<()> {
    let status = Status::read(database).await?;
    let topics = parked::by_topic(database).await?;
    let not_yet_due = sqlx::query_as("SELECT count(*) FROM amends.scheduled WHERE due_at > now()");
    let (scheduled,): (i64,) = database.fetch_one(not_yet_due).await?;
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

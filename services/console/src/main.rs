//! The console: it follows every saga, and keeps the cases that need a person.
//!
//! It only watches and asks. It opens no service's database, and sagas end while it is down.
//!
//! `follow` takes events in. `desk` is all that a person can see and do, and `api` and `pages` are two
//! faces of it. `chores` is what happens by the clock.

mod access;
mod api;
mod chores;
mod config;
mod desk;
mod follow;
mod json;
mod pages;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode, sync::Arc};

use amends::{Health, Service};
use amends_base::{Database, KafkaSettings, process, schema::Schema, settings};
use clap::Parser;
use outbox_relay::Relay;
use tokio_util::sync::CancellationToken;

use crate::config::Config;

const SERVICE: &str = "amends-console";
const SCHEMA: Schema = Schema { name: "console", migrations: &[include_str!("../migrations/0001_console.sql")] };

/// Follows sagas and keeps the manual queue. It serves its pages and its API at 127.0.0.1:8700 unless told otherwise.
#[derive(Parser)]
#[command(name = SERVICE, version)]
struct Cli {
    #[command(flatten)]
    settings: settings::Args,
    /// Also make cases of the records on this dead-letter topic, whoever wrote them. Leave AMENDS_NAMESPACE off its name
    #[arg(long, env = "AMENDS_WATCH", value_delimiter = ',', value_name = "TOPIC")]
    watch: Vec<String>,
    /// A TOML file with the people, the alerts and the retention
    #[arg(long, env = "AMENDS_CONFIG", value_name = "FILE")]
    config: Option<String>,
    /// The token of a first person, `admin`
    #[arg(long, env = "AMENDS_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    admin_token: Option<String>,
    /// A file that holds that token
    #[arg(long, env = "AMENDS_ADMIN_TOKEN_FILE", value_name = "FILE")]
    admin_token_file: Option<PathBuf>,
    #[command(flatten)]
    relay: outbox_relay::Options,
}

/// What all of its parts share.
struct Console {
    database: Database,
    config: Config,
    kafka: KafkaSettings,
    health: Health,
    /// What the tokens in forms are made from.
    secret: String,
}

#[tokio::main]
async fn main() -> ExitCode {
    process::exit(run(Cli::parse()).await)
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    process::log_to_stderr()?;
    let mut settings = cli.settings.resolve()?;
    let listen = *settings.listen.get_or_insert(SocketAddr::from(([127, 0, 0, 1], 8700)));
    let token = cli.admin_token.as_deref().map(str::trim).filter(|token| !token.is_empty());
    let token = settings::secret("AMENDS_ADMIN_TOKEN", token, cli.admin_token_file.as_deref())?;
    let config = Config::load(cli.config.as_deref().filter(|path| !path.is_empty()), token.as_deref(), listen)?;

    let service = Service::new(SERVICE, settings.clone()).await?;
    let database = Database::connect(&settings.database).await?;
    SCHEMA.migrate(&database).await?;
    let installation = sqlx::query_as("SELECT secret, EXISTS (SELECT FROM console.heard) FROM console.installation");
    let (secret, knows_a_service) = database.fetch_one(installation).await?;
    let relay = Relay::new(database.clone(), &settings.kafka, cli.relay, service.health())?;
    let console =
        Arc::new(Console { database, config, kafka: settings.kafka, health: service.health().clone(), secret });
    let chores = chores::Chores::new(&console)?;
    let routes = access::guard(api::routes().merge(pages::routes())).with_state(Arc::clone(&console));
    let service = follow::register(service, &console, &cli.watch, knows_a_service)?.routes(routes);

    let stop = CancellationToken::new();
    let serve = async {
        let _stop_the_rest = stop.clone().drop_guard();
        service.run().await
    };
    let (served, ..) = tokio::join!(serve, relay.run(stop.clone()), stop.run_until_cancelled(chores.run()));
    Ok(served?)
}

//! The console: it follows every saga, and keeps the cases that need a person.
//!
//! It only watches and asks. It opens no service's database, and sagas end while it is down.

mod api;
mod cases;
mod flows;
mod json;
mod overdue;
mod requests;
mod sagas;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode};

use amends::{Service, SettingError};
use amends_base::{Database, process, schema::Schema, settings};
use amends_core::wire::Decision;
use clap::Parser;
use outbox_relay::Relay;
use tokio_util::sync::CancellationToken;

const SERVICE: &str = "amends-console";
const SCHEMA: Schema = Schema { name: "console", migrations: &[include_str!("../migrations/0001_console.sql")] };
const TOKEN: &str = "AMENDS_ADMIN_TOKEN";

/// Follows sagas and keeps the manual queue. It serves its API at 127.0.0.1:8700 unless told otherwise.
#[derive(Parser)]
#[command(name = SERVICE, version)]
struct Cli {
    #[command(flatten)]
    settings: settings::Args,
    /// The token that the API asks for
    #[arg(long, env = TOKEN, hide_env_values = true, value_name = "TOKEN")]
    admin_token: Option<String>,
    /// A file that holds that token
    #[arg(long, env = "AMENDS_ADMIN_TOKEN_FILE", value_name = "FILE")]
    admin_token_file: Option<PathBuf>,
    #[command(flatten)]
    relay: outbox_relay::Options,
}

#[tokio::main]
async fn main() -> ExitCode {
    process::exit(run(Cli::parse()).await)
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    process::log_to_stderr()?;
    let mut settings = cli.settings.resolve()?;
    settings.listen.get_or_insert(SocketAddr::from(([127, 0, 0, 1], 8700)));
    let token = cli.admin_token.as_deref().map(str::trim).filter(|token| !token.is_empty());
    let token = settings::secret(TOKEN, token, cli.admin_token_file.as_deref())?
        .ok_or_else(|| SettingError::new(TOKEN, "is not set: make one with `openssl rand -hex 24`"))?;

    let service = Service::new(SERVICE, settings.clone()).await?;
    let database = Database::connect(&settings.database).await?;
    SCHEMA.migrate(&database).await?;
    database.bounded(ask_if_new(&database)).await?;
    let relay = Relay::new(database.clone(), &settings.kafka, cli.relay, service.health())?;
    let service = service
        .handler(flows::handler())
        .handler(sagas::timelines())
        .handler(cases::queue())
        .keep_cases(|tx, report| Box::pin(cases::record(tx, report)))
        // A saga's news comes from several topics, and groups that ran side by side would deadlock on it.
        .concurrency(1)
        .routes(api::routes(database.clone(), &token));

    let stop = CancellationToken::new();
    let serve = async {
        let _stop_the_rest = stop.clone().drop_guard();
        service.run().await
    };
    let (served, ..) =
        tokio::join!(serve, relay.run(stop.clone()), stop.run_until_cancelled(overdue::watch(&database)));
    Ok(served?)
}

/// A console with an empty database has the services tell it of all that is open.
async fn ask_if_new(database: &Database) -> sqlx::Result<()> {
    let mut tx = database.begin().await?;
    if sqlx::query_scalar("SELECT NOT EXISTS (SELECT FROM console.requests)").fetch_one(&mut *tx).await? {
        let reason = Some("the console's database is new".to_owned());
        let command =
            requests::announcement(Decision { author: Some(SERVICE.to_owned()), reason, ..Decision::default() });
        requests::send(&mut tx, &command).await.map_err(sqlx::Error::decode)?;
    }
    tx.commit().await
}

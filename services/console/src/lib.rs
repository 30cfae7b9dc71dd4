//! The console: it follows every saga, and keeps the cases that need a person.
//!
//! It only watches and asks. It opens no service's database, and sagas end while it is down.
//!
//! `projections` turns events into rows. `operations` is all that a person can see and do, which `api` and `pages`
//! both call. `jobs` are the background loops.

mod access;
mod api;
mod batch;
mod config;
mod installation;
mod jobs;
mod json;
mod lag;
mod operations;
mod pages;
mod projections;

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use amends::{Health, RelayOptions, Service, Settings};
use amends_base::{Database, KafkaSettings, schema::Schema, settings};
use amends_core::wire::CONSOLE as SERVICE;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::{config::Config, installation::Secret, lag::Lag};

const SCHEMA: Schema = Schema {
    name: "console",
    migrations: &[
        include_str!("../migrations/0001_console.sql"),
        include_str!("../migrations/0002_replays_and_alerts.sql"),
        include_str!("../migrations/0003_forms_and_erasure.sql"),
        include_str!("../migrations/0004_batches.sql"),
    ],
};

/// What can be set about a console, besides what can about any service.
#[derive(Default, clap::Args)]
#[command(about = None, long_about = None)]
#[group(id = "console")]
pub struct Options {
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
    #[arg(long, env = "AMENDS_ADMIN_TOKEN_FILE", value_name = "FILE", value_parser = settings::file_name())]
    admin_token_file: Option<PathBuf>,
    #[command(flatten)]
    relay: RelayOptions,
}

/// What all of its parts share.
struct Console {
    database: Database,
    /// A form's claim stays open while its action uses `database`, so on one pool the claims could take every connection.
    form_claims: Database,
    config: Config,
    kafka: KafkaSettings,
    health: Health,
    lag: Lag,
    secret: Secret,
}

impl Options {
    /// The defaults, and one person, `admin`, who has `token`.
    pub fn for_one_admin(token: &str) -> Self {
        Self { admin_token: Some(token.to_owned()), ..Self::default() }
    }
}

/// Runs a console, with its own relay, until `shutdown` resolves.
pub async fn run(mut settings: Settings, options: Options, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
    let listen = *settings.listen.get_or_insert(SocketAddr::from(([127, 0, 0, 1], 8700)));

    let token =
        settings::secret("AMENDS_ADMIN_TOKEN", options.admin_token.as_deref(), options.admin_token_file.as_deref())?;
    let config = Config::load(options.config.as_deref().filter(|path| !path.is_empty()), token.as_deref(), listen)?;

    let service = Service::new(SERVICE, settings.clone()).await?.relay(options.relay);
    let database = Database::connect(&settings.database).await?;
    SCHEMA.migrate(&database).await?;
    jobs::try_endpoints_again(&database).await?;
    let secret = Secret::load(&database).await?;
    let (knows_a_service,) = database.fetch_one(sqlx::query_as("SELECT EXISTS (SELECT FROM console.heard)")).await?;
    let console = Arc::new(Console {
        form_claims: database.with_own_pool(4),
        database,
        config,
        kafka: settings.kafka,
        health: service.health().clone(),
        lag: Lag::new(service.backlog()),
        secret,
    });
    let jobs = jobs::Jobs::new(&console)?;
    let routes = access::guard(api::routes().merge(pages::routes(&console))).with_state(Arc::clone(&console));
    let service = projections::register(service, &console, &options.watch, knows_a_service)?.routes(routes);
    let stop = CancellationToken::new();
    let serve = async {
        // The jobs stop with the service, also when it fails.
        let _guard = stop.clone().drop_guard();
        service.run_until(shutdown.map(|()| stop.cancel())).await
    };
    let (served, ()) = tokio::join!(serve, Box::pin(jobs.run(&stop)));
    Ok(served?)
}

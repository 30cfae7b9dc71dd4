//! `amends dev`: all that a project's services need around them, for as long as it runs.

mod broker;
mod services;

use std::{collections::BTreeMap, net::SocketAddr};

use amends_base::{
    Database, Health, SettingError, Settings, process, schema,
    scratch::{ScratchDatabase, ScratchPostgres, eventually},
    settings::{DatabaseArgs, KafkaArgs},
    telemetry,
};
use anyhow::{Context, ensure};
pub use broker::StandIn;
use clap::Parser;
use outbox_relay::Relay;
use serde::Serialize;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use self::{
    broker::Broker,
    services::{Environment, Files},
};
use crate::{Client, Manifest, Output, manifest::ManifestArgs};

#[derive(clap::Args)]
pub(crate) struct Dev {
    #[command(flatten)]
    manifest: ManifestArgs,
    /// Where the console listens
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8700")]
    console: SocketAddr,
    /// Start each service by this command, with the service's name after it
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
    /// Make its databases on the server of DATABASE_URL, and remove them at the end
    #[arg(long)]
    own_postgres: bool,
    /// Make its topics on KAFKA_BROKERS, in a namespace of their own, and remove them at the end
    #[arg(long)]
    own_kafka: bool,
}

/// Where a person's own servers are. A shell may well name production's, so these are used only when asked for.
#[derive(Parser)]
struct OwnServers {
    #[command(flatten)]
    postgres: DatabaseArgs,
    #[command(flatten)]
    kafka: KafkaArgs,
}

#[derive(Serialize)]
struct Ready {
    /// A link that signs its one person in.
    console: String,
    /// The file that has each service's settings.
    services: BTreeMap<String, String>,
}

impl Dev {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        telemetry::install_at("amends-dev", tracing::Level::WARN)?;
        let (manifest, stop) = (self.manifest.read()?, CancellationToken::new());
        ensure!(!manifest.services.is_empty(), "the manifest lists no `services`, so there is nothing to run");
        let _only_one = services::claim_the_folder()?;
        let taken = || format!("the console cannot listen at {}: --console moves it", self.console);
        std::net::TcpListener::bind(self.console).with_context(taken)?;
        // Caught from here on, so that whatever is made is also removed.
        let (interrupted, mut hung_up, stopper) =
            (process::shutdown_signal(), signal(SignalKind::hangup())?, stop.clone());
        tokio::spawn(async move {
            let _stop = stopper.drop_guard();
            tokio::select! {
                () = interrupted => eprintln!("\nStopping everything"),
                _ = hung_up.recv() => {}
            }
        });

        let scratch;
        let own = OwnServers::try_parse_from(["amends"])?;
        let server = if self.own_postgres {
            own.postgres
                .url()?
                .ok_or_else(|| SettingError::new("DATABASE_URL", "is not set, and --own-postgres needs it"))?
        } else {
            eprintln!("Starting a throw-away Postgres");
            scratch =
                ScratchPostgres::start_apart().await.context("cannot start Postgres (--own-postgres needs none)")?;
            scratch.url().to_owned()
        };
        let broker = Broker::start(&manifest, self.own_kafka.then(|| own.kafka.resolve()).transpose()?).await?;
        let console = ScratchDatabase::create(&server, "amends_dev_console").await?;
        let mut databases = BTreeMap::new();
        for service in &manifest.services {
            databases.insert(&**service, ScratchDatabase::create(&server, &format!("amends_dev_{service:.40}")).await?);
        }
        self.serve(&manifest, &broker, (&console, &databases), &stop, output).await
    }

    async fn serve(
        &self,
        manifest: &Manifest,
        broker: &Broker,
        (console, databases): (&ScratchDatabase, &BTreeMap<&str, ScratchDatabase>),
        stop: &CancellationToken,
        output: Output,
    ) -> anyhow::Result<()> {
        let (url, token) = (format!("http://{}", self.console), uuid::Uuid::new_v4().simple().to_string());
        let (kafka, shared) = broker.settings()?;
        let for_the_cli = [("AMENDS_URL".to_owned(), url.clone()), ("AMENDS_TOKEN".to_owned(), token.clone())].into();
        let (mut relays, mut environments) = (JoinSet::new(), BTreeMap::<&str, Environment>::new());
        for service in &manifest.services {
            let url = databases[&**service].url();
            let database = Database::connect(&amends_base::DatabaseSettings::new(url)?).await?;
            schema::AMENDS.migrate(&database).await?;
            relays.spawn(Relay::new(database, &kafka, Default::default(), &Health::default())?.run(stop.clone()));
            environments
                .entry(service)
                .or_insert_with(|| shared.clone())
                .insert("DATABASE_URL".to_owned(), url.to_owned());
        }
        let mut settings = Settings::new(console.url(), kafka.brokers())?;
        (settings.kafka, settings.listen) = (kafka, Some(self.console));
        let console = amends_console::run(settings, amends_console::Options::for_one_admin(&token), stop.cancelled());

        let services = async {
            let client = Client::new(&url, &token)?;
            let answers = eventually("the console to answer", async || client.services().await);
            let Some(_) = stop.run_until_cancelled(answers).await.transpose()? else { return Ok(()) };
            let files = Files::write(&for_the_cli, &environments)?;
            output.print(
                &Ready { console: format!("{url}/login#token={token}"), services: files.of_services() },
                greeting,
            )?;
            services::run(&self.command, &environments, stop).await
        };
        tokio::try_join!(console, services)?;
        relays.join_all().await;
        Ok(())
    }
}

fn greeting(Ready { console, services }: &Ready) -> String {
    let files = services.values().map(String::as_str).collect::<Vec<_>>().join(", ");
    format!(
        "\nThe console:  {console}\n\
         For `amends`: . {}\n\
         To run a service by hand, load its settings in the same way: {files}\n\
         Ctrl-C stops everything, and deletes the data.\n",
        services::FOR_THE_CLI
    )
}

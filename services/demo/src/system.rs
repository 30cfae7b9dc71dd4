//! The processes of a running example system.

use std::{collections::BTreeMap, net::SocketAddr, path::Path, time::Duration};

use amends_cli::Client;
use amends_test::{Process, ScratchDatabase, Signal, eventually, free_address};
use anyhow::{anyhow, bail};
use tempfile::TempDir;
use uuid::Uuid;

use crate::{Broker, Example, Launch, Places, broker, people};

/// Dropping it kills the processes, then removes the databases and the topics.
pub struct System {
    /// Which it is.
    pub example: Example,
    processes: BTreeMap<String, Process>,
    plan: BTreeMap<String, Launch>,
    databases: BTreeMap<&'static str, ScratchDatabase>,
    broker: Broker,
    logs: TempDir,
    addresses: BTreeMap<String, SocketAddr>,
    token: String,
    pub(crate) http: reqwest::Client,
    console: Client,
}

impl System {
    /// Creates a database for each service on the server of `postgres_url`, starts every process with
    /// `settings` on top of its own, and waits until all are ready.
    pub async fn start(
        example: Example,
        postgres_url: &str,
        broker: Broker,
        settings: &[(&str, &str)],
    ) -> anyhow::Result<Self> {
        let mut system = Self::prepare(example, postgres_url, broker, settings).await?;
        system.start_all().await.map(|()| system)
    }

    /// As [`start`](Self::start), but it leaves the databases empty and starts no process.
    pub async fn prepare(
        example: Example,
        postgres_url: &str,
        broker: Broker,
        settings: &[(&str, &str)],
    ) -> anyhow::Result<Self> {
        let mut databases = BTreeMap::new();
        for &owner in example.services().iter().chain(&["console"]) {
            databases.insert(owner, ScratchDatabase::create(postgres_url, &format!("amends_demo_{owner}")).await?);
        }
        let names = example.services().iter().flat_map(|&service| [service.to_owned(), format!("{service}-relay")]);
        let addresses: BTreeMap<_, _> =
            names.chain(["providers".to_owned(), "console".to_owned()]).map(|name| (name, free_address())).collect();
        let secret = || Uuid::new_v4().simple().to_string();
        let token = secret();
        let plan = example.plan(&Places {
            brokers: &broker.address(),
            token: &token,
            webhook_secret: &secret(),
            database: &|owner| databases[owner].url().to_owned(),
            listen: &|name| addresses[name].to_string(),
            url: &|name| format!("http://{}", addresses[name]),
        });
        let logs = tempfile::Builder::new().prefix("amends-logs-").tempdir()?;
        let config = logs.path().join("console.toml");
        std::fs::write(&config, people::console_file(&token))?;
        let adapt = |launch: Launch| {
            let launch =
                if launch.name == "console" { launch.with("AMENDS_CONFIG", &config.to_string_lossy()) } else { launch };
            (launch.name.clone(), broker.adapt(launch).with_all(settings))
        };
        let plan = plan.into_iter().map(adapt).collect();

        let console =
            Client::new(&format!("http://{}", addresses["console"]), &people::token(&token, people::ON_CALL))?;
        let http = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(20)).build()?;
        let processes = BTreeMap::new();
        Ok(Self { example, processes, plan, databases, broker, logs, addresses, token, http, console })
    }

    /// From now on, takes every program but the providers from `folder`, which has those of an earlier release.
    pub fn use_release(&mut self, folder: &Path) {
        for launch in self.plan.values_mut().filter(|launch| launch.name != "providers") {
            *launch = launch.clone().released(folder);
        }
    }

    /// Starts each process that has yet to be started, and waits until all are ready.
    pub async fn start_all(&mut self) -> anyhow::Result<()> {
        for (name, launch) in &self.plan {
            if !self.processes.contains_key(name) {
                self.processes.insert(name.clone(), self.spawn(launch)?);
            }
        }
        for name in self.addresses.clone().into_keys() {
            self.ready(&name).await?;
        }
        Ok(())
    }

    /// Starts `launch`, after stopping the process of that name with SIGTERM if there is one.
    pub async fn replace(&mut self, launch: Launch) -> anyhow::Result<()> {
        if let Some(process) = self.processes.get_mut(&launch.name) {
            process.signal(Signal::SIGTERM)?;
            process.ended().await?;
        }
        self.processes.insert(launch.name.clone(), self.spawn(&launch)?);
        self.plan.insert(launch.name.clone(), launch);
        Ok(())
    }

    /// Stops the named process with SIGTERM, and starts it with `settings` changed.
    pub async fn redeploy(&mut self, name: &str, settings: &[(&str, &str)]) -> anyhow::Result<()> {
        self.replace(self.launch(name).clone().with_all(settings)).await?;
        self.ready(name).await
    }

    /// Starts a second instance of the named process, with `settings` changed.
    pub fn another(&self, name: &str, settings: &[(&str, &str)]) -> anyhow::Result<Process> {
        let launch = self.launch(name).clone().with("AMENDS_LISTEN", &free_address().to_string()).with_all(settings);
        self.spawn(&Launch { name: format!("another-{name}"), ..launch })
    }

    /// Kills every process but the providers, and starts them again on empty topics, with an empty console.
    pub async fn lose_kafka_and_the_console(&mut self) -> anyhow::Result<()> {
        let Broker::Real(topics) = &self.broker else { bail!("the stand-in cannot lose its topics") };
        self.processes.retain(|name, _| name == "providers");
        topics.clear().await?;
        sqlx::query("DROP SCHEMA amends, console CASCADE").execute(self.database("console").pool()).await?;
        eventually("the topics to be made anew", async || broker::create_topics(topics, self.example)).await?;
        self.start_all().await
    }

    /// How the named process is started.
    pub fn launch(&self, name: &str) -> &Launch {
        &self.plan[name]
    }

    /// The named process.
    pub fn process(&mut self, name: &str) -> &mut Process {
        self.processes.get_mut(name).expect("the plan has a process of that name")
    }

    /// The database of a service, or of the console.
    pub fn database(&self, owner: &str) -> &ScratchDatabase {
        &self.databases[owner]
    }

    /// Where the named process serves HTTP.
    pub fn url(&self, name: &str) -> String {
        format!("http://{}", self.addresses[name])
    }

    /// The token of one of the console's [`people`].
    pub fn token(&self, name: &str) -> String {
        people::token(&self.token, name)
    }

    /// A link that signs one of them in.
    pub fn sign_in_link(&self, name: &str) -> String {
        format!("{}/login#token={}", self.url("console"), self.token(name))
    }

    /// A client of the console, as `on-call`.
    pub fn console(&self) -> &Client {
        &self.console
    }

    /// The folder that has each process's log.
    pub fn logs(&self) -> &Path {
        self.logs.path()
    }

    /// Waits until the named process says that it is ready.
    pub async fn ready(&mut self, name: &str) -> anyhow::Result<()> {
        let (http, url) = (self.http.clone(), format!("{}/readyz", self.url(name)));
        let process = self.process(name);
        let what = format!("{name} to be ready");
        let ready = eventually(&what, async || {
            if let Some(status) = process.exit_status() {
                return Ok(Err(anyhow!("{name} ended with {status}")));
            }
            http.get(&url).send().await?.error_for_status()?;
            Ok(Ok(()))
        });
        ready.await.flatten().map_err(|error| anyhow!("{error:#}. Its log ends:\n{}", process.log_tail()))
    }

    fn spawn(&self, launch: &Launch) -> anyhow::Result<Process> {
        Process::start(launch.to_command(), &self.logs.path().join(format!("{}.log", launch.name)))
    }
}

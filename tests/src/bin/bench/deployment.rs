//! The processes, databases and topics of one measurement. Dropping it removes them all.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use amends::Event;
use amends_base::{DatabaseSettings, KafkaSettings};
use amends_core::wire::{COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, step_topic};
use amends_test::{Process, ScratchDatabase, ScratchTopics, Signal, free_address};
use amends_tests::supplier::{Fare, STARTER, SUPPLIERS, SupplierOptions, TABLES};
use anyhow::ensure;
use demo::Launch;
use sqlx::{AssertSqlSafe, Executor, PgPool};
use tempfile::TempDir;
use tokio::time::sleep;

pub(crate) const CONSOLE: &str = "console";
pub(crate) const RELAY_SUFFIX: &str = "-relay";
/// How long a measurement waits for work to finish, unless it has a limit of its own.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(1800);

/// The Postgres and Kafka that everything is measured on.
pub(crate) struct Servers {
    pub(crate) postgres: String,
    pub(crate) kafka: KafkaSettings,
}

pub(crate) struct Deployment {
    /// By name. A relay's name ends in [`RELAY_SUFFIX`].
    pub(crate) processes: BTreeMap<String, Process>,
    /// The PgBouncer that the processes connect through, if any, and its URL.
    pgbouncer: Option<((Process, TempDir), String)>,
    databases: BTreeMap<&'static str, ScratchDatabase>,
    pub(crate) topics: ScratchTopics,
    logs: TempDir,
    /// Where the programs are, if they are not this build's.
    programs: Option<PathBuf>,
}

impl Deployment {
    /// Creates the topics of the trip system, and a database for each of `services`. Nothing runs yet.
    pub(crate) async fn create(servers: &Servers, services: &[&'static str], partitions: u16) -> anyhow::Result<Self> {
        let topics = ScratchTopics::create(servers.kafka.clone(), "amends-bench")?;
        let step_topics = SUPPLIERS.into_iter().chain([STARTER]).map(step_topic);
        for topic in step_topics.chain([COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, Fare::TOPIC].map(Into::into)) {
            topics.add(&topic, partitions.into(), &[]).await?;
        }
        let mut databases = BTreeMap::new();
        for &service in services {
            let database = crate::durable_database(&servers.postgres, &format!("amends_bench_{service}")).await?;
            database.pool().execute(TABLES).await?;
            databases.insert(service, database);
        }
        let logs = tempfile::tempdir()?;
        Ok(Self { processes: BTreeMap::new(), pgbouncer: None, databases, topics, logs, programs: None })
    }

    /// Takes the programs from `folder` from now on.
    pub(crate) fn use_programs_in(&mut self, folder: &Path) {
        self.programs = Some(folder.to_owned());
    }

    /// Puts PgBouncer, in transaction mode, before the processes that start from now on.
    pub(crate) async fn use_pgbouncer(&mut self, servers: &Servers) -> anyhow::Result<()> {
        let limits = "default_pool_size = 20\nmax_client_conn = 1000";
        self.pgbouncer = Some(amends_tests::postgres::pgbouncer(&servers.postgres, limits).await?);
        Ok(())
    }

    /// Starts an instance of `service` under `name`.
    pub(crate) fn start_supplier(&mut self, name: &str, service: &str, options: SupplierOptions) -> anyhow::Result<()> {
        let mut launch = Launch::new(name, &["supplier", service]);
        launch.command.extend(options.arguments());
        self.start(service, launch)
    }

    /// Starts the sidecar relay of the instance `name` of `service`.
    pub(crate) fn start_relay(&mut self, name: &str, service: &str) -> anyhow::Result<()> {
        self.start(service, Launch::new(&format!("{name}{RELAY_SUFFIX}"), &["outbox-relay"]))
    }

    /// Starts a console, and waits until it has its tables.
    pub(crate) async fn start_console(&mut self, arguments: &[&str]) -> anyhow::Result<()> {
        let launch = Launch::new(CONSOLE, &[&["amends-console"], arguments].concat())
            .with("AMENDS_LISTEN", &free_address().to_string())
            .with("AMENDS_ADMIN_TOKEN", &std::iter::repeat_with(fastrand::alphanumeric).take(48).collect::<String>());
        self.start(CONSOLE, launch)?;
        self.wait_for_rows(CONSOLE, "pg_tables WHERE schemaname = 'console' AND tablename = 'cases'", 1).await
    }

    /// Stops the process of that name, if there is one.
    pub(crate) async fn stop(&mut self, name: &str) -> anyhow::Result<()> {
        let Some(mut process) = self.processes.remove(name) else { return Ok(()) };
        process.signal(Signal::SIGTERM)?;
        process.ended().await.map(drop)
    }

    pub(crate) fn database(&self, service: &str) -> &PgPool {
        self.databases[service].pool()
    }

    pub(crate) fn databases(&self) -> impl Iterator<Item = &PgPool> {
        self.databases.values().map(ScratchDatabase::pool)
    }

    /// The `DATABASE_URL` of the processes of `service`.
    pub(crate) fn database_url(&self, service: &str) -> anyhow::Result<String> {
        let database = &self.databases[service];
        match &self.pgbouncer {
            Some((_, url)) => Ok(DatabaseSettings::sibling_url(url, database.name())?),
            None => Ok(database.url().to_owned()),
        }
    }

    /// Counts `rows`, which is what follows `FROM` in a query.
    pub(crate) async fn count(&self, service: &str, rows: &str) -> anyhow::Result<u64> {
        // Planned each time: a plan that was made while the table was empty would scan all of it.
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {rows}"))).persistent(false);
        Ok(i64::unsigned_abs(count.fetch_one(self.database(service)).await?))
    }

    /// Waits until there are exactly `wanted` of `rows`.
    pub(crate) async fn wait_for_rows(&self, service: &str, rows: &str, wanted: u64) -> anyhow::Result<()> {
        let found = self.wait_for_rows_within(TIMEOUT, service, rows, wanted).await?;
        ensure!(found == wanted, "{service} has {found} of {rows}, and not {wanted}{}", self.log_tails());
        Ok(())
    }

    /// As [`Self::wait_for_rows`], but returns how many there are once `limit` has passed.
    ///
    /// It asks seldom while the end is far off, so that it costs little, and often near the end, so that it is prompt.
    pub(crate) async fn wait_for_rows_within(
        &self,
        limit: Duration,
        service: &str,
        rows: &str,
        wanted: u64,
    ) -> anyhow::Result<u64> {
        let began = Instant::now();
        loop {
            let found = self.count(service, rows).await?;
            ensure!(found <= wanted, "{service} has {found} of {rows}, and should have at most {wanted}");
            if found == wanted || began.elapsed() >= limit {
                return Ok(found);
            }
            let time_left = began.elapsed().mul_f64((wanted - found) as f64 / found.max(1) as f64);
            sleep((time_left.min(began.elapsed()) / 3).clamp(Duration::from_millis(10), Duration::from_secs(1))).await;
        }
    }

    pub(crate) fn log_tails(&self) -> String {
        self.processes.iter().map(|(name, process)| format!("\n--- {name}\n{}\n", process.log_tail())).collect()
    }

    fn start(&mut self, service: &str, launch: Launch) -> anyhow::Result<()> {
        let mut launch = launch.on(&self.topics).with("DATABASE_URL", &self.database_url(service)?);
        if let Some(folder) = &self.programs {
            launch = launch.released(folder);
        }
        let process = Process::start(launch.to_command(), &self.logs.path().join(&launch.name))?;
        self.processes.insert(launch.name, process);
        Ok(())
    }
}

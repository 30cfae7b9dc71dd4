//! One database, its topics, and the processes that a test runs on them.

use std::sync::atomic::{AtomicU32, Ordering};

use amends_base::KafkaSettings;
use amends_core::wire::{COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC};
use amends_test::{Process, ScratchDatabase, ScratchTopics, eventually, free_address};
use amends_tests::{Job, TABLES};
use demo::Launch;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Executor, PgPool};
use tempfile::TempDir;

use super::{OwnKafka, OwnPostgres, becomes, from_dev, get, succeeded};
use crate::Result;

/// The servers that a rig is on.
pub(crate) struct Servers {
    pub(crate) postgres: String,
    pub(crate) kafka: String,
}

pub(crate) struct Rig {
    pub(crate) database: ScratchDatabase,
    pub(crate) topics: ScratchTopics,
    pub(crate) folder: TempDir,
    started: AtomicU32,
}

impl Servers {
    /// Those that all tests share, and none may harm.
    pub(crate) fn shared() -> Result<Self> {
        Ok(Self { postgres: from_dev("DATABASE_URL")?, kafka: from_dev("KAFKA_BROKERS")? })
    }

    /// A test's own Postgres, and the shared Kafka.
    pub(crate) fn with_postgres(own: &OwnPostgres) -> Result<Self> {
        Ok(Self { postgres: own.url("postgres"), ..Self::shared()? })
    }

    /// A test's own Kafka, and the shared Postgres.
    pub(crate) fn with_kafka(own: &OwnKafka) -> Result<Self> {
        Ok(Self { kafka: own.address(), ..Self::shared()? })
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        show_logs(self.folder.path());
    }
}

/// The test harness shows this only for a test that has failed.
pub(super) fn show_logs(folder: &std::path::Path) {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    for log in files.filter(|file| file.extension().is_some_and(|extension| extension == "log")) {
        let text = std::fs::read_to_string(&log).unwrap_or_default();
        let last: Vec<_> = text.lines().rev().filter(|line| !line.contains(r#""level":"INFO""#)).take(12).collect();
        last.iter().rev().for_each(|line| eprintln!("{}: {line:.500}", log.file_name().unwrap_or_default().display()));
    }
}

impl Rig {
    /// A database with the schema and the fixture's tables, and the topics that the fixture uses.
    pub(crate) async fn new() -> Result<Self> {
        Self::on(Servers::shared()?).await
    }

    pub(crate) async fn on(servers: Servers) -> Result<Self> {
        let rig = Self::bare(servers).await?;
        rig.run("outbox-relay migrate")?;
        rig.sql(TABLES).await?;
        for topic in ["jobs", "done", COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC] {
            rig.topics.add(topic, 1, &[]).await?;
        }
        Ok(rig)
    }

    /// An empty database, and no topics.
    pub(crate) async fn bare(servers: Servers) -> Result<Self> {
        Ok(Self {
            database: ScratchDatabase::create(&servers.postgres, "test").await?,
            topics: ScratchTopics::create(KafkaSettings::new(&servers.kafka)?, "test")?,
            folder: tempfile::tempdir()?,
            started: AtomicU32::new(0),
        })
    }

    pub(crate) fn pool(&self) -> &PgPool {
        self.database.pool()
    }

    /// A command line, split at spaces, with the settings that put it on this rig.
    pub(crate) fn launch(&self, line: &str) -> Launch {
        let words: Vec<_> = line.split_whitespace().collect();
        Launch::new(&words[0].replace('/', "-"), &words)
            .with("DATABASE_URL", self.database.url())
            .with("KAFKA_BROKERS", self.topics.settings().brokers())
            .with("AMENDS_NAMESPACE", self.topics.namespace())
    }

    pub(crate) fn spawn(&self, launch: &Launch) -> Result<Process> {
        let log = format!("{}-{}.log", launch.name, self.started.fetch_add(1, Ordering::Relaxed));
        Process::start(launch.to_command(), &self.folder.path().join(log))
    }

    pub(crate) fn start(&self, line: &str) -> Result<Process> {
        self.spawn(&self.launch(line))
    }

    /// Starts a process that serves HTTP, and returns it with its URL once it answers.
    pub(crate) async fn serve(&self, launch: Launch) -> Result<(Process, String)> {
        let address = free_address();
        let process = self.spawn(&launch.with("AMENDS_LISTEN", &address.to_string()))?;
        let url = format!("http://{address}");
        let answers = eventually("it to listen", async || get(&format!("{url}/healthz")).await).await;
        answers.map_err(|error| error.context(process.log_tail()))?;
        Ok((process, url))
    }

    /// A relay, and the fixture with `arguments`.
    pub(crate) fn service(&self, arguments: &str) -> Result<(Process, Process)> {
        Ok((self.start("outbox-relay")?, self.start(&format!("fixture {arguments}"))?))
    }

    /// Runs a command to its end, and returns what it printed.
    pub(crate) fn run(&self, line: &str) -> Result<String> {
        succeeded(self.launch(line).to_command().output()?)
    }

    pub(crate) fn json(&self, line: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.run(line)?)?)
    }

    pub(crate) async fn sql(&self, statements: &str) -> Result {
        self.pool().execute(AssertSqlSafe(statements)).await?;
        Ok(())
    }

    pub(crate) async fn rows(&self, query: &str) -> Result<Vec<String>> {
        super::rows(self.pool(), query).await
    }

    /// Waits until a query gives `expected`.
    pub(crate) async fn expect<const N: usize>(&self, query: &str, expected: [&str; N]) -> Result {
        becomes(expected, async || self.rows(query).await).await.map_err(|error| error.context(query.to_owned()))
    }

    /// Waits until the effects that have committed are those of `names`, in any order.
    pub(crate) async fn effects<const N: usize>(&self, mut names: [&str; N]) -> Result {
        names.sort_unstable();
        self.expect(r#"SELECT name FROM effects ORDER BY name COLLATE "C""#, names).await
    }

    /// Waits until `name` has been tried.
    pub(crate) async fn tried(&self, name: &str) -> Result {
        self.expect(&format!("SELECT count(*) > 0 FROM tries WHERE name = '{name}'"), ["true"]).await
    }

    /// Publishes `jobs` in one transaction.
    pub(crate) async fn publish(&self, jobs: impl IntoIterator<Item = Job>) -> Result {
        let mut tx = self.pool().begin().await?;
        for job in jobs {
            amends::publish(&mut tx, &job).await?;
        }
        Ok(tx.commit().await?)
    }

    pub(crate) async fn heal(&self, name: &str) -> Result {
        sqlx::query("INSERT INTO healed VALUES ($1)").bind(name).execute(self.pool()).await?;
        Ok(())
    }
}

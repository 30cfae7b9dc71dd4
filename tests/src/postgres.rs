//! Postgres servers that a test may crash, copy and promote, and PgBouncer.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use amends_core::Timestamp;
use amends_test::{Process, Signal, eventually, free_address, unprivileged};
use anyhow::{Context, Result, ensure};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tempfile::TempDir;
use url::Url;

use crate::{from_dev, succeeded};

/// A server with no password and no fsync.
pub struct OwnPostgres {
    process: Process,
    port: u16,
    folder: TempDir,
}

impl OwnPostgres {
    /// A new one.
    pub async fn start() -> Result<Self> {
        Self::with(&[]).await
    }

    /// A new one, with `settings` such as `max_connections=400`.
    pub async fn with(settings: &[&str]) -> Result<Self> {
        Self::run(Self::initialize(settings)?, &[]).await
    }

    /// As [`with`](Self::with), and its clock starts from `moment`. It works only on Linux.
    pub async fn at(moment: Timestamp, settings: &[&str]) -> Result<Self> {
        let (folder, library) = (Self::initialize(settings)?, from_dev("FAKETIME_LIBRARY")?);
        let offset = format!("{:+}", (moment - Timestamp::from(SystemTime::now())).num_seconds() + 1);
        Self::run(folder, &[("LD_PRELOAD", &library), ("FAKETIME", &offset), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")])
            .await
    }

    /// A standby that streams from this server.
    pub async fn standby(&self) -> Result<Self> {
        let folder = open_folder()?;
        let copy =
            ["--dbname", &self.url("postgres"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--pgdata"];
        succeeded(unprivileged("pg_basebackup")?.args(copy).arg(folder.path().join("data")).output()?)?;
        Self::run(folder, &[]).await
    }

    /// The URL of the named database.
    pub fn url(&self, database: &str) -> String {
        format!("postgres://postgres@127.0.0.1:{}/{database}", self.port)
    }

    /// Runs statements in the named database.
    pub async fn sql(&self, database: &str, statements: &str) -> Result<()> {
        PgConnection::connect(&self.url(database)).await?.execute(AssertSqlSafe(statements)).await?;
        Ok(())
    }

    /// Ends it as a power cut would, but for what the operating system has yet to write.
    pub async fn crash(&mut self) -> Result<()> {
        self.process.signal(Signal::SIGQUIT)?;
        self.process.ended().await.map(drop)
    }

    /// Starts it again, and waits until it has recovered.
    pub async fn restart(&mut self) -> Result<()> {
        self.process.restart()?;
        self.ready().await
    }

    /// Makes it take only TLS connections, from clients with a certificate that `authority` signed.
    pub async fn require_tls(&self, authority: &Path, certificate: &Path, key: &Path) -> Result<()> {
        for (file, name) in [(authority, "root.crt"), (certificate, "server.crt"), (key, "server.key")] {
            let copy = self.folder.path().join(name);
            fs::write(&copy, fs::read(file)?)?;
            succeeded(unprivileged("install")?.args(["-m", "600"]).arg(copy).arg(self.data().join(name)).output()?)?;
        }
        let mut connection = PgConnection::connect(&self.url("postgres")).await?;
        let rules = "hostssl all relay 127.0.0.1/32 trust clientcert=verify-ca\nhost all postgres 127.0.0.1/32 trust\n";
        fs::write(self.data().join("pg_hba.conf"), rules)?;
        for statement in
            ["ALTER SYSTEM SET ssl = on", "ALTER SYSTEM SET ssl_ca_file = 'root.crt'", "SELECT pg_reload_conf()"]
        {
            connection.execute(statement).await?;
        }
        eventually("TLS", async || {
            ensure!(sqlx::query_scalar::<_, String>("SHOW ssl").fetch_one(&mut connection).await? == "on", "it is off");
            Ok(())
        })
        .await
    }

    fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    fn initialize(settings: &[&str]) -> Result<TempDir> {
        let folder = open_folder()?;
        let initdb = ["--username", "postgres", "--auth", "trust", "--encoding", "UTF8", "--no-locale", "--no-sync"];
        succeeded(unprivileged("initdb")?.args(initdb).arg(folder.path().join("data")).output()?)?;
        fs::write(folder.path().join("data/postgresql.auto.conf"), settings.join("\n") + "\n")?;
        Ok(folder)
    }

    async fn run(folder: TempDir, environment: &[(&str, &str)]) -> Result<Self> {
        let port = free_address().port();
        let mut command = unprivileged("postgres")?;
        command
            .envs(environment.iter().copied())
            .args(["-F", "-h", "127.0.0.1", "-k", "", "-p", &port.to_string(), "-D"])
            .arg(folder.path().join("data"));
        let server = Self { process: Process::start(command, &folder.path().join("postgres.log"))?, port, folder };
        server.ready().await.map(|()| server)
    }

    async fn ready(&self) -> Result<()> {
        eventually("Postgres to start", async || self.sql("postgres", "").await)
            .await
            .map_err(|error| error.context(self.process.log_tail()))
    }
}

impl Drop for OwnPostgres {
    fn drop(&mut self) {
        // SIGKILL would leave its children and its shared memory behind.
        while self.process.signal(Signal::SIGQUIT).is_ok() && self.process.exit_status().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
}

/// PgBouncer in transaction mode before a database, and the URL that leads through it. It has
/// so few server connections that clients are sure to swap them.
pub async fn pgbouncer(database_url: &str, extra_setting: &str) -> Result<((Process, TempDir), String)> {
    let (folder, port, mut url) = (open_folder()?, free_address().port(), Url::parse(database_url)?);
    let (users, config) = (folder.path().join("users"), folder.path().join("pgbouncer.ini"));
    fs::write(&users, format!("\"{}\" \"{}\"\n", url.username(), url.password().unwrap_or_default()))?;
    let (server_port, users) = (url.port().context("the URL has no port")?, users.display());
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={server_port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = trust\nauth_file = {users}\npool_mode = transaction\ndefault_pool_size = 6\n\
         server_round_robin = 1\n{extra_setting}\n"
    );
    fs::write(&config, settings)?;
    let mut command = unprivileged("pgbouncer")?;
    command.arg(config);
    let process = Process::start(command, &folder.path().join("pgbouncer.log"))?;
    eventually("PgBouncer to listen", async || Ok(std::net::TcpStream::connect(("127.0.0.1", port))?)).await?;
    url.set_port(Some(port)).ok().context("the URL takes no port")?;
    Ok(((process, folder), url.into()))
}

fn open_folder() -> Result<TempDir> {
    let folder = tempfile::tempdir_in("/var/tmp")?;
    fs::set_permissions(folder.path(), Permissions::from_mode(0o1777))?;
    Ok(folder)
}

use std::{
    fs,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, Weak},
    time::Duration,
};

use anyhow::{Context, ensure};
use nix::unistd::{Uid, User};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tokio::sync::Mutex;

use super::{Process, Signal, eventually, free_address};

/// Where packagers put the server's programs, to keep them off `PATH`.
const PLACES: [&str; 4] = [
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql@*/bin",
    "/usr/local/opt/postgresql@*/bin",
];

/// A Postgres server on loopback, from the programs that this machine has. Dropping it stops it, and deletes its data.
pub struct ScratchPostgres {
    process: Process,
    url: String,
    _folder: TempDir,
}

impl ScratchPostgres {
    /// Starts one, with fsync off. Ctrl-C stops it together with this process, and then leaves its folder in `/var/tmp`.
    pub async fn start() -> anyhow::Result<Self> {
        Self::start_as(|_| {}).await
    }

    /// As [`start`](Self::start), for a process that catches Ctrl-C and has a use for the server afterwards.
    #[doc(hidden)]
    pub async fn start_apart() -> anyhow::Result<Self> {
        Self::start_as(|command| _ = command.process_group(0)).await
    }

    /// The URL of its superuser, password included.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// One that this process shares, for as long as anything has it.
    #[doc(hidden)]
    pub async fn shared() -> anyhow::Result<Arc<Self>> {
        static SHARED: Mutex<Weak<ScratchPostgres>> = Mutex::const_new(Weak::new());
        let mut shared = SHARED.lock().await;
        let server = match shared.upgrade() {
            Some(server) => server,
            None => Arc::new(Self::start().await?),
        };
        *shared = Arc::downgrade(&server);
        Ok(server)
    }

    async fn start_as(adapt: impl FnOnce(&mut Command)) -> anyhow::Result<Self> {
        let (programs, folder) =
            (programs()?, tempfile::Builder::new().prefix("amends-postgres-").tempdir_in("/var/tmp")?);
        // Other users of this machine can reach the port, and a superuser can run programs.
        let (password, data) = (uuid::Uuid::new_v4().simple().to_string(), folder.path().join("data"));
        fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        fs::write(folder.path().join("password"), &password)?;
        for path in [folder.path(), &folder.path().join("password")] {
            chown(path, stand_in_for_root()?.map(|user| user.uid.as_raw()), None)?;
        }
        let mut initdb = unprivileged(programs.join("initdb"))?;
        initdb.args([
            "--username=postgres",
            "--auth=password",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
            "--pwfile",
        ]);
        let made = initdb.arg(folder.path().join("password")).arg(&data).output().context("cannot run initdb")?;
        ensure!(made.status.success(), "initdb failed: {}", String::from_utf8_lossy(&made.stderr));

        let (port, mut postgres) = (free_address().port().to_string(), unprivileged(programs.join("postgres"))?);
        adapt(postgres.args(["-F", "-N", "300", "-h", "127.0.0.1", "-k", "", "-p", &port, "-D"]).arg(data));
        let process = Process::start(postgres, &folder.path().join("log"))?;
        let server =
            Self { process, url: format!("postgres://postgres:{password}@127.0.0.1:{port}/postgres"), _folder: folder };
        let answers =
            eventually("Postgres to start", async || Ok(PgConnection::connect(&server.url).await?.close().await?));
        answers.await.map_err(|error| error.context(server.process.log_tail()))?;
        Ok(server)
    }
}

impl Drop for ScratchPostgres {
    fn drop(&mut self) {
        // SIGKILL would leave its children and its shared memory behind.
        while self.process.signal(Signal::SIGQUIT).is_ok() && self.process.exit_status().is_none() {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

/// A command for a program that refuses to run as root.
#[doc(hidden)]
pub fn unprivileged(program: impl AsRef<Path>) -> anyhow::Result<Command> {
    let mut command = Command::new(program.as_ref());
    command.current_dir("/");
    if let Some(user) = stand_in_for_root()? {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    Ok(command)
}

fn stand_in_for_root() -> anyhow::Result<Option<User>> {
    let nobody = || User::from_name("nobody")?.context("Postgres does not run as root, and there is no user `nobody`");
    Uid::effective().is_root().then(nobody).transpose()
}

/// The first folder that has them in version 15 or later.
fn programs() -> anyhow::Result<PathBuf> {
    let is_recent = |folder: &PathBuf| {
        let said =
            Command::new(folder.join("postgres")).arg("--version").output().map(|said| said.stdout).unwrap_or_default();
        let major =
            String::from_utf8_lossy(&said).split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
        major >= Some(15) && folder.join("initdb").is_file()
    };
    let path = std::env::var_os("PATH").unwrap_or_default();
    let installed = PLACES.iter().flat_map(|place| glob::glob(place).into_iter().flatten().flatten());
    std::env::split_paths(&path).chain(installed).filter(|folder| folder.is_absolute()).find(is_recent).context(
        "the server programs of PostgreSQL 15 or later are missing. Install them (`apt install postgresql`, \
         `brew install postgresql@17`), or set DATABASE_URL to a server on which you may create databases",
    )
}

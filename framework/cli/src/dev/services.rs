//! The project's own services: their settings, and their processes.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    process::Stdio,
    time::Duration,
};

use anyhow::Context;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use tokio::{process::Command, task::JoinSet, time::timeout};
use tokio_util::sync::CancellationToken;

const FOLDER: &str = ".amends";
pub(super) const FOR_THE_CLI: &str = ".amends/env";
/// A little more than a service takes to stop by default.
const STOP_TIMEOUT: Duration = Duration::from_secs(8);

pub(super) type Environment = BTreeMap<String, String>;

/// Settings for a shell to load. They have passwords, and go when this is dropped.
pub(super) struct Files(BTreeMap<String, String>);

/// A service's process, and all that it has started. Dropping it kills them.
struct Group(Pid);

impl Group {
    fn signal(&self, signal: Signal) {
        let _already_gone = killpg(self.0, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

impl Files {
    pub(super) fn write(for_the_cli: &Environment, services: &BTreeMap<&str, Environment>) -> anyhow::Result<Self> {
        let files =
            Self(services.keys().map(|&service| (service.to_owned(), format!("{FOLDER}/{service}.env"))).collect());
        let write = || -> anyhow::Result<()> {
            for (path, environment) in
                files.0.values().map(String::as_str).zip(services.values()).chain([(FOR_THE_CLI, for_the_cli)])
            {
                let mut file = File::options().create(true).write(true).truncate(true).mode(0o600).open(path)?;
                for (name, value) in environment {
                    writeln!(file, "export {name}={}", shlex::try_quote(value)?)?;
                }
            }
            Ok(())
        };
        write().with_context(|| format!("cannot write the settings into {FOLDER}"))?;
        Ok(files)
    }

    pub(super) fn of_services(&self) -> BTreeMap<String, String> {
        self.0.clone()
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        for path in self.0.values().map(String::as_str).chain([FOR_THE_CLI]) {
            let _already_gone = fs::remove_file(path);
        }
    }
}

/// Keeps a second `amends dev` from taking this one's files, for as long as the result exists.
pub(super) fn claim_the_folder() -> anyhow::Result<File> {
    let open = || {
        fs::create_dir_all(FOLDER)?;
        fs::write(format!("{FOLDER}/.gitignore"), "*\n")?;
        File::create(format!("{FOLDER}/lock"))
    };
    let lock = open().with_context(|| format!("cannot write into {FOLDER}"))?;
    lock.try_lock().context("another `amends dev` is running in this folder")?;
    Ok(lock)
}

/// Runs `command` for each service, if there is a command, until `stop`. One that ends leaves the rest running.
pub(super) async fn run(
    command: &[String],
    services: &BTreeMap<&str, Environment>,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let mut running = JoinSet::new();
    for ((program, arguments), (&service, environment)) in command.split_first().into_iter().cycle().zip(services) {
        let mut process = Command::new(program);
        process.args(arguments).arg(service).envs(environment).env_remove("DATABASE_URL_FILE");
        let child = process.stdin(Stdio::null()).process_group(0).spawn();
        let mut child = child.with_context(|| format!("cannot run `{program}`"))?;
        let (group, service, stop) =
            (Group(Pid::from_raw(child.id().context("it has no id")?.try_into()?)), service.to_owned(), stop.clone());
        running.spawn(async move {
            if let Some(Ok(status)) = stop.run_until_cancelled(child.wait()).await {
                return eprintln!("`{service}` has ended ({status}). To run it by hand, load {FOLDER}/{service}.env");
            }
            group.signal(Signal::SIGTERM);
            let _or_else_it_is_killed = timeout(STOP_TIMEOUT, child.wait()).await;
        });
    }
    stop.cancelled().await;
    running.join_all().await;
    Ok(())
}

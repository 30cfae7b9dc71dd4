//! Which processes make up the trip system, and what each is told. `docker-compose.yml` says the
//! same, and a test keeps it so.

use std::{collections::BTreeMap, path::PathBuf, process::Command};

/// The trip services. Each has a database and a relay.
pub const SERVICES: [&str; 6] = ["bookings", "flights", "hotels", "cars", "payments", "notifications"];

/// One process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    /// Its name, as in the compose file.
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Its settings.
    pub environment: BTreeMap<String, String>,
}

/// Where things are, which is all that differs between this machine and containers.
pub struct Places<'a> {
    /// `KAFKA_BROKERS`.
    pub brokers: &'a str,
    /// The console's token.
    pub token: &'a str,
    /// Where the services find the providers.
    pub providers_url: &'a str,
    /// The URL of the named process's database.
    pub database: &'a dyn Fn(&str) -> String,
    /// Where the named process listens.
    pub listen: &'a dyn Fn(&str) -> String,
}

/// The processes that keep running.
pub fn plan(places: &Places<'_>) -> Vec<Launch> {
    let on_database = |name: &str, owner: &str, command: &[&str]| {
        Launch::new(name, command)
            .with("AMENDS_LISTEN", &(places.listen)(name))
            .with("DATABASE_URL", &(places.database)(owner))
            .with("KAFKA_BROKERS", places.brokers)
    };
    let mut plan = vec![
        Launch::new("providers", &["providers"]).with("AMENDS_LISTEN", &(places.listen)("providers")),
        on_database("console", "console", &["amends-console"]).with("AMENDS_ADMIN_TOKEN", places.token),
    ];
    for service in SERVICES {
        plan.push(on_database(service, service, &["trips", service]).with("PROVIDERS_URL", places.providers_url));
        plan.push(on_database(&format!("{service}-relay"), service, &["outbox-relay"]));
    }
    plan
}

/// The process that creates the topics, and ends.
pub fn topic_setup(brokers: &str, manifest: &str, copies: usize) -> Launch {
    Launch::new("topics", &["amends", "topics", "apply", manifest, "--replication", &copies.to_string()])
        .with("KAFKA_BROKERS", brokers)
}

/// Where cargo put the workspace's program `name`: beside this one, or above a test's `deps`.
pub fn program(name: &str) -> PathBuf {
    let this = std::env::current_exe().expect("a running program has a path");
    let folder = this.ancestors().skip(1).find(|folder| !folder.ends_with("deps"));
    folder.expect("a program is in a folder").join(name)
}

impl Launch {
    /// A process with no settings yet.
    pub fn new(name: &str, command: &[&str]) -> Self {
        let command = command.iter().map(|&word| word.to_owned()).collect();
        Self { name: name.to_owned(), command, environment: BTreeMap::new() }
    }

    /// Adds a setting.
    #[must_use]
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.environment.insert(variable.to_owned(), value.to_owned());
        self
    }

    /// The command that runs it on this machine. It inherits none of the caller's own settings.
    pub fn to_command(&self) -> Command {
        let mut command = Command::new(program(&self.command[0]));
        let is_a_setting =
            |name: &str| ["AMENDS_", "DATABASE_URL", "KAFKA_BROKERS"].iter().any(|ours| name.starts_with(ours));
        for (variable, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_a_setting)) {
            command.env_remove(variable);
        }
        command.args(&self.command[1..]).envs(&self.environment).env("NO_PROXY", "127.0.0.1");
        command
    }
}

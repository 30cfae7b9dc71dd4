//! Which processes make up an example system, and what each is told. `docker-compose.yml` says the
//! same of the trip system, and a test keeps it so.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

use amends_test::ScratchTopics;

/// An example system.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[allow(missing_docs)]
pub enum Example {
    Trips,
    Documents,
    Onboarding,
}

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
    /// What the providers' webhooks carry.
    pub webhook_secret: &'a str,
    /// The URL of the named process's database.
    pub database: &'a dyn Fn(&str) -> String,
    /// Where the named process listens.
    pub listen: &'a dyn Fn(&str) -> String,
    /// Where the others find the named process.
    pub url: &'a dyn Fn(&str) -> String,
}

impl Example {
    /// Its services, the starter first. Each has a database and a relay.
    pub fn services(self) -> &'static [&'static str] {
        match self {
            Self::Trips => &["bookings", "flights", "hotels", "cars", "payments", "notifications"],
            Self::Documents => &["desk", "delivery", "notices", "archive"],
            Self::Onboarding => &["crm", "accounts", "contracts", "mail", "scheduler"],
        }
    }

    /// Its program.
    pub fn program(self) -> &'static str {
        match self {
            Self::Trips => "trips",
            Self::Documents => "documents",
            Self::Onboarding => "onboarding",
        }
    }

    /// Its topic manifest.
    pub fn manifest(self) -> String {
        let name = if self == Self::Trips { "topics" } else { self.program() };
        format!("{}/../../topics/{name}.toml", env!("CARGO_MANIFEST_DIR"))
    }

    /// The processes that keep running.
    pub fn plan(self, places: &Places<'_>) -> Vec<Launch> {
        let on_database = |name: &str, owner: &str, command: &[&str]| {
            Launch::new(name, command)
                .with("AMENDS_LISTEN", &(places.listen)(name))
                .with("DATABASE_URL", &(places.database)(owner))
                .with("KAFKA_BROKERS", places.brokers)
        };
        let mut providers =
            Launch::new("providers", &["providers"]).with("AMENDS_LISTEN", &(places.listen)("providers"));
        let mut plan =
            vec![on_database("console", "console", &["amends-console"]).with("AMENDS_ADMIN_TOKEN", places.token)];
        for &name in self.services() {
            let mut service =
                on_database(name, name, &[self.program(), name]).with("PROVIDERS_URL", &(places.url)("providers"));
            if let Some((provider, _)) =
                [("airline", "flights"), ("courier", "delivery")].into_iter().find(|hook| hook.1 == name)
            {
                let webhook = format!("{provider}={}/webhook", (places.url)(name));
                providers = providers.with("WEBHOOKS", &webhook).with("WEBHOOK_SECRET", places.webhook_secret);
                service = service.with("WEBHOOK_SECRET", places.webhook_secret);
            }
            plan.extend([service, on_database(&format!("{name}-relay"), name, &["outbox-relay"])]);
        }
        plan.push(providers);
        plan
    }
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

    /// Adds several.
    #[must_use]
    pub fn with_all(self, settings: &[(&str, &str)]) -> Self {
        settings.iter().fold(self, |launch, (variable, value)| launch.with(variable, value))
    }

    /// Takes its program from `folder`, an absolute path that has those of an earlier release.
    #[must_use]
    pub fn released(mut self, folder: &Path) -> Self {
        self.command[0] = folder.join(&self.command[0]).display().to_string();
        self
    }

    /// Puts it on a real cluster, in the namespace of `topics`, with this process's own Kafka properties.
    #[must_use]
    pub fn on(self, topics: &ScratchTopics) -> Self {
        std::env::vars()
            .filter(|(variable, _)| variable.starts_with("AMENDS_KAFKA_"))
            .fold(self, |launch, (variable, value)| launch.with(&variable, &value))
            .with("KAFKA_BROKERS", topics.settings().brokers())
            .with("AMENDS_NAMESPACE", topics.namespace())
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

//! The topic manifest: which topics a system has, and how each is made.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU16,
    path::PathBuf,
    str::FromStr,
};

use amends_core::{
    check_name, check_topic,
    wire::{COMMANDS_TOPIC, CONSOLE, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, step_topic},
};
use anyhow::{Context, ensure};
use serde::Deserialize;

/// Every topic of a system, the framework's own included. Parse it from TOML.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifest {
    /// The topics, in order of name.
    pub topics: Vec<Topic>,
    /// The services.
    pub services: BTreeSet<String>,
}

/// How one topic is made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Topic {
    /// Its name, without a namespace.
    pub name: String,
    /// How many partitions it has.
    pub partitions: i32,
    /// How many brokers keep a copy.
    pub replication: i32,
    /// Kafka's `retention.ms`, in which -1 is for ever.
    pub retention_ms: i64,
    /// Whether Kafka keeps each key's latest record, whatever its age.
    pub compact: bool,
    /// The services that read it.
    pub readers: BTreeSet<String>,
    /// The services that write it.
    pub writers: BTreeSet<String>,
}

#[derive(clap::Args)]
pub(crate) struct ManifestArgs {
    /// The topic manifest
    #[arg(default_value = "topics.toml")]
    manifest: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    partitions: NonZeroU16,
    replication: NonZeroU16,
    retention: Retention,
    #[serde(default)]
    services: BTreeSet<String>,
    /// The services of each flow.
    flows: Option<BTreeMap<String, BTreeSet<String>>>,
    #[serde(default)]
    topics: BTreeMap<String, Exceptions>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Exceptions {
    partitions: Option<NonZeroU16>,
    replication: Option<NonZeroU16>,
    retention: Option<Retention>,
    compact: Option<bool>,
    #[serde(default)]
    readers: BTreeSet<String>,
    #[serde(default)]
    writers: BTreeSet<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Retention(i64);

impl FromStr for Manifest {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let mut file: File = toml::from_str(text)?;
        file.check()?;
        file.add_own_topics();
        let topics = file.topics.into_iter().map(|(name, topic)| {
            check_topic(&name)?;
            Ok(Topic {
                partitions: topic.partitions.unwrap_or(file.partitions).get().into(),
                replication: topic.replication.unwrap_or(file.replication).get().into(),
                retention_ms: topic.retention.unwrap_or(file.retention).0,
                compact: topic.compact.unwrap_or(name == FLOWS_TOPIC),
                readers: topic.readers,
                writers: topic.writers,
                name,
            })
        });
        Ok(Self { topics: topics.collect::<anyhow::Result<_>>()?, services: file.services })
    }
}

impl Manifest {
    pub(crate) fn with_copies(mut self, copies: i32) -> Self {
        self.topics.iter_mut().for_each(|topic| topic.replication = copies);
        self
    }
}

impl ManifestArgs {
    pub(crate) fn read(&self) -> anyhow::Result<Manifest> {
        ensure!(
            self.manifest.exists(),
            "there is no manifest {}: name one, or make a project with `amends new`",
            self.manifest.display()
        );
        let read = || std::fs::read_to_string(&self.manifest)?.parse();
        read().with_context(|| format!("cannot read the manifest {}", self.manifest.display()))
    }
}

impl File {
    fn check(&self) -> anyhow::Result<()> {
        ensure!(!self.services.contains(CONSOLE), "`{CONSOLE}` is the console, and is not listed among the `services`");
        let users = self.topics.values().flat_map(|topic| topic.readers.iter().chain(&topic.writers));
        self.services.iter().chain(users).try_for_each(|service| check_name("service name", service))?;
        for service in self.flows.iter().flat_map(BTreeMap::values).flatten() {
            ensure!(
                self.services.contains(service),
                "a flow has `{}`, which is not among the `services`",
                service.escape_debug()
            );
        }
        for (name, topic) in &self.topics {
            let is_own =
                [COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC].contains(&&**name) || name.ends_with(&step_topic(""));
            ensure!(
                !is_own || topic.writers.is_empty(),
                "`{}` is the framework's, and takes no `writers`",
                name.escape_debug()
            );
        }
        Ok(())
    }

    fn add_own_topics(&mut self) {
        let (console, services) = (BTreeSet::from([CONSOLE.to_owned()]), &self.services);
        let mut add = |name: &str, writers: &BTreeSet<String>, readers: &BTreeSet<String>| {
            let topic = self.topics.entry(name.to_owned()).or_default();
            (topic.writers, topic.readers) = (writers.clone(), &(&topic.readers | readers) | &console);
        };
        add(COMMANDS_TOPIC, &console, services);
        add(DEAD_LETTERS_TOPIC, services, &console);
        add(FLOWS_TOPIC, services, &console);
        for service in services {
            let peers = self.flows.as_ref().map_or_else(
                || services.clone(),
                |flows| flows.values().filter(|flow| flow.contains(service)).flatten().cloned().collect(),
            );
            add(&step_topic(service), &[service.clone()].into(), &peers);
        }
    }
}

impl Topic {
    /// Its settings, as Kafka names them.
    pub(crate) fn config(&self) -> [(&'static str, String); 3] {
        [
            ("retention.ms", self.retention_ms.to_string()),
            ("cleanup.policy", if self.compact { "compact" } else { "delete" }.to_owned()),
            // With three copies, an acknowledged event outlives any one broker.
            ("min.insync.replicas", if self.replication >= 3 { "2" } else { "1" }.to_owned()),
        ]
    }
}

impl TryFrom<String> for Retention {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().eq_ignore_ascii_case("forever") {
            return Ok(Self(-1));
        }
        let millis = humantime::parse_duration(text.trim()).ok().and_then(|time| time.as_millis().try_into().ok());
        millis
            .filter(|&millis| millis > 0)
            .map(Self)
            .ok_or(r#"a retention is a duration such as "7d" or "12h", or "forever""#)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHOP: &str = "partitions = 6\nreplication = 3\nretention = \"7d\"\nservices = [\"stock\"]\n\n\
                        [topics.orders]\npartitions = 12\nretention = \"forever\"\n";

    #[test]
    fn the_frameworks_topics_come_with_every_manifest() {
        let manifest: Manifest = SHOP.parse().unwrap();
        let found: Vec<_> =
            manifest.topics.iter().map(|t| (&*t.name, t.partitions, t.retention_ms, t.compact)).collect();
        let week = 604_800_000;
        let expected = [
            ("amends.commands", 6, week, false),
            ("amends.dead-letters", 6, week, false),
            ("amends.flows", 6, week, true),
            ("orders", 12, -1, false),
            ("stock.saga-steps", 6, week, false),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn only_those_who_share_a_flow_read_each_other_and_nobody_else_writes_steps_or_commands() {
        let head = SHOP.replace("[\"stock\"]", "['mail', 'orders', 'stock']\nflows.checkout = ['orders', 'stock']");
        let manifest: Manifest = head.parse().unwrap();
        let steps = manifest.topics.iter().find(|topic| topic.name == "stock.saga-steps").unwrap();
        assert!(steps.readers.iter().eq([CONSOLE, "orders", "stock"]) && steps.writers.iter().eq(["stock"]));
        for topic in [COMMANDS_TOPIC, "stock.saga-steps"] {
            let error = format!("{head}[topics.'{topic}']\nwriters = ['mail']").parse::<Manifest>().unwrap_err();
            assert!(error.to_string().contains("takes no `writers`"), "{error}");
        }
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let windows = format!("\u{feff}\r\n{}\r\n", SHOP.replace('\n', "\r\n"));
        assert_eq!(windows.parse::<Manifest>().unwrap(), SHOP.parse().unwrap());
    }

    #[test]
    fn mistakes_are_named() {
        let mistakes =
            [("= 12", "= 0", "partitions"), ("\"7d\"", "\"7\"", "duration"), ("stock", "Stock", "service name")];
        for (right, wrong, words) in mistakes.into_iter().chain([("services", "servces", "servces")]) {
            let error = SHOP.replace(right, wrong).parse::<Manifest>().unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}

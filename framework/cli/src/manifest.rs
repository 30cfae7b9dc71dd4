//! The topic manifest: which topics a system has, and how each is made.

use std::{collections::BTreeMap, num::NonZeroU16, str::FromStr};

use amends_core::{
    check_name, check_topic,
    wire::{COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, step_topic},
};
use serde::Deserialize;

/// Every topic of a system, the framework's own included. Parse it from TOML.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifest {
    /// The topics, in order of name.
    pub topics: Vec<Topic>,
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    partitions: NonZeroU16,
    replication: NonZeroU16,
    retention: Retention,
    #[serde(default)]
    services: Vec<String>,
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
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Retention(i64);

impl FromStr for Manifest {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let mut file: File = toml::from_str(text)?;
        for service in &file.services {
            check_name("service name", service)?;
            file.topics.entry(step_topic(service)).or_default();
        }
        for own in [DEAD_LETTERS_TOPIC, COMMANDS_TOPIC, FLOWS_TOPIC] {
            file.topics.entry(own.to_owned()).or_default();
        }
        let topics = file.topics.into_iter().map(|(name, topic)| {
            check_topic(&name)?;
            Ok(Topic {
                partitions: topic.partitions.unwrap_or(file.partitions).get().into(),
                replication: topic.replication.unwrap_or(file.replication).get().into(),
                retention_ms: topic.retention.unwrap_or(file.retention).0,
                compact: topic.compact.unwrap_or(name == FLOWS_TOPIC),
                name,
            })
        });
        Ok(Self { topics: topics.collect::<anyhow::Result<_>>()? })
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

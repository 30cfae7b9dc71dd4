use std::{num::NonZeroU16, path::PathBuf, time::Duration};

use amends_base::{KafkaSettings, settings::KafkaArgs, terminal::table};
use anyhow::{Context, anyhow, bail};
use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication},
    client::DefaultClientContext,
    error::RDKafkaErrorCode,
    metadata::MetadataTopic,
};
use serde::Serialize;

use crate::{Manifest, Output, Topic};

const PATIENCE: Duration = Duration::from_secs(15);

type Admin = AdminClient<DefaultClientContext>;

#[derive(clap::Args)]
pub(crate) struct Topics {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    kafka: KafkaArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create the manifest's missing topics. One that exists is compared, and never changed
    Apply {
        /// The topic manifest
        #[arg(default_value = "topics/topics.toml")]
        manifest: PathBuf,
        /// Keep this many copies whatever the manifest says, as on a single broker
        #[arg(long, value_name = "COPIES")]
        replication: Option<NonZeroU16>,
    },
}

#[derive(Serialize)]
struct Applied {
    topic: String,
    created: bool,
    /// How the topic on the broker differs from the manifest.
    differences: Vec<String>,
}

impl Topics {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let Command::Apply { manifest: path, replication } = self.command;
        let read = || std::fs::read_to_string(&path)?.parse();
        let mut manifest: Manifest = read().with_context(|| format!("cannot read the manifest {}", path.display()))?;
        if let Some(copies) = replication {
            manifest.topics.iter_mut().for_each(|topic| topic.replication = copies.get().into());
        }
        let applied = apply(&manifest, &self.kafka.resolve()?).await?;
        output.print(&applied, |applied| {
            let result = |topic: &Applied| match &topic.differences[..] {
                _ if topic.created => "created".to_owned(),
                [] => "as the manifest says".to_owned(),
                differences => format!("left alone, though {}", differences.join(", and ")),
            };
            table(["TOPIC", "RESULT"], applied.iter().map(|topic| [topic.topic.clone(), result(topic)]))
        })
    }
}

async fn apply(manifest: &Manifest, kafka: &KafkaSettings) -> anyhow::Result<Vec<Applied>> {
    let admin: Admin = kafka.client(&[]).create().map_err(KafkaSettings::refusal)?;
    let cluster = admin.inner().fetch_metadata(None, PATIENCE);
    let cluster = cluster.with_context(|| format!("no answer from KAFKA_BROKERS ({})", kafka.brokers()))?;
    let existing = |topic: &Topic| cluster.topics().iter().find(|known| known.name() == kafka.on_broker(&topic.name));

    let brokers = cluster.brokers().len();
    let too_many = |topic: &&Topic| existing(topic).is_none() && topic.replication as usize > brokers;
    if let Some(Topic { name, replication, .. }) = manifest.topics.iter().find(too_many) {
        bail!("`{name}` asks for {replication} copies and there are {brokers} broker(s): pass --replication {brokers}");
    }
    let mut applied = Vec::new();
    for topic in &manifest.topics {
        let name = kafka.on_broker(&topic.name);
        let (created, differences) = match existing(topic) {
            Some(found) => {
                (false, compare(&admin, topic, found).await.with_context(|| format!("cannot read `{name}`"))?)
            }
            None => {
                (create(&admin, topic, &name).await.with_context(|| format!("cannot create `{name}`"))?, Vec::new())
            }
        };
        applied.push(Applied { topic: name, created, differences });
    }
    Ok(applied)
}

/// Returns `false` if someone else has just made it.
async fn create(admin: &Admin, topic: &Topic, name: &str) -> anyhow::Result<bool> {
    let config = topic.config();
    let new = NewTopic::new(name, topic.partitions, TopicReplication::Fixed(topic.replication));
    let new = config.iter().fold(new, |new, (setting, value)| new.set(setting, value));
    match admin.create_topics([&new], &options()).await?.pop().context("Kafka did not say what it did")? {
        Ok(_) => Ok(true),
        Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => Ok(false),
        Err((_, error)) => Err(anyhow!(error)),
    }
}

/// More partitions would move keys, and a shorter retention would delete events, so both are left to a person.
async fn compare(admin: &Admin, topic: &Topic, found: &MetadataTopic) -> anyhow::Result<Vec<String>> {
    let described = admin.describe_configs([&ResourceSpecifier::Topic(found.name())], &options()).await?.pop();
    let described = described.context("Kafka did not describe it")??;
    let copies = found.partitions().first().map_or(0, |partition| partition.replicas().len());
    let shape = [
        ("partitions", found.partitions().len().to_string(), topic.partitions.to_string()),
        ("replication", copies.to_string(), topic.replication.to_string()),
    ];
    let config = topic.config().map(|(setting, wanted)| {
        (setting, described.get(setting).and_then(|entry| entry.value.clone()).unwrap_or_default(), wanted)
    });
    let differing = shape.into_iter().chain(config).filter(|(_, found, wanted)| found != wanted);
    Ok(differing.map(|(what, found, wanted)| format!("{what} is {found} and not {wanted}")).collect())
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(PATIENCE)).operation_timeout(Some(PATIENCE))
}

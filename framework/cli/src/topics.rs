mod acls;

use std::{num::NonZeroU16, time::Duration};

use amends_base::{KafkaSettings, settings::KafkaArgs, terminal::table};
use anyhow::{Context, anyhow, bail, ensure};
use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication},
    client::DefaultClientContext,
    error::RDKafkaErrorCode,
    metadata::MetadataTopic,
};
use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::{
    Manifest, Output, Topic,
    exit::{self, Exit},
    manifest::ManifestArgs,
};

const KAFKA_TIMEOUT: Duration = Duration::from_secs(15);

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
    /// Show how the cluster differs from the manifest, and change nothing
    Plan(PlanArgs),
    /// Create the manifest's missing topics. One that exists is compared, and never changed
    Apply(PlanArgs),
    /// Print a script that allows each service just what it needs
    Acls {
        #[command(flatten)]
        manifest: ManifestArgs,
        #[command(flatten)]
        principals: acls::Principals,
    },
}

#[derive(clap::Args)]
struct PlanArgs {
    #[command(flatten)]
    manifest: ManifestArgs,
    /// Keep this many copies whatever the manifest says, as on a single broker
    #[arg(long, value_name = "COPIES")]
    replication: Option<NonZeroU16>,
}

/// How one topic stands.
#[derive(Default, Serialize)]
pub(crate) struct TopicState {
    topic: String,
    missing: bool,
    created: bool,
    /// How the topic on the broker differs from the manifest.
    differences: Vec<String>,
    /// Whether its retention and its compaction could not be compared, for want of `DescribeConfigs`.
    config_unknown: bool,
}

impl Topics {
    pub(crate) async fn run(self, output: Output) -> anyhow::Result<()> {
        let (wanted, applies) = match self.command {
            Command::Plan(wanted) => (wanted, false),
            Command::Apply(wanted) => (wanted, true),
            Command::Acls { manifest, principals } => {
                let prefix = self.kafka.prefix()?;
                let grants = principals.grants(&manifest.read()?, |name| format!("{prefix}{name}"));
                return output.print(&grants, |grants| acls::script(grants));
            }
        };
        let mut manifest = wanted.manifest.read()?;
        if let Some(copies) = wanted.replication {
            manifest = manifest.with_copies(copies.get().into());
        }
        let kafka = self.kafka.resolve()?;
        let states =
            if applies { apply(&manifest, &kafka).await? } else { plan(&admin(&kafka)?, &manifest, &kafka).await? };
        output.print(&states, |states| {
            table(["TOPIC", "RESULT"], states.iter().map(|state| [state.topic.clone(), state.describe()]))
        })?;
        if let Some(TopicState { topic, .. }) = states.iter().find(|state| !applies && state.config_unknown) {
            bail!(denied("DescribeConfigs", topic));
        }
        let has_drifted = |state: &&TopicState| !applies && (state.missing || !state.differences.is_empty());
        exit::unless_found(states.iter().filter(has_drifted).count(), "topics that are not as the manifest says")
    }
}

impl TopicState {
    fn describe(&self) -> String {
        let differences = self.differences.join(", and ");
        match &self.differences[..] {
            _ if self.missing => "missing: `apply` creates it".to_owned(),
            _ if self.created => "created".to_owned(),
            [] if self.config_unknown => "there, but reading its config needs DescribeConfigs".to_owned(),
            [] => "as the manifest says".to_owned(),
            _ if self.config_unknown => format!("left alone, though {differences}. Its config needs DescribeConfigs"),
            _ => format!("left alone, though {differences}"),
        }
    }
}

/// Creates the missing topics, and returns once the brokers know them, so that what runs next finds them.
pub(crate) async fn apply(manifest: &Manifest, kafka: &KafkaSettings) -> anyhow::Result<Vec<TopicState>> {
    let (admin, mut created) = (admin(kafka)?, Vec::new());
    for (topic, TopicState { topic: name, missing, .. }) in
        manifest.topics.iter().zip(plan(&admin, manifest, kafka).await?)
    {
        created.push(missing && create(&admin, topic, &name).await.with_context(|| format!("cannot create `{name}`"))?);
    }
    let give_up = Instant::now() + KAFKA_TIMEOUT;
    loop {
        match plan(&admin, manifest, kafka).await {
            Ok(states) if states.iter().all(|state| !state.missing) => {
                return Ok(states
                    .into_iter()
                    .zip(created)
                    .map(|(state, created)| TopicState {
                        created,
                        config_unknown: state.config_unknown && !created,
                        ..state
                    })
                    .collect());
            }
            _ if Instant::now() < give_up => sleep(Duration::from_millis(50)).await,
            last => {
                return last
                    .and(Err(Exit::Unreachable("Kafka does not show the topics that it has made".to_owned()).into()));
            }
        }
    }
}

fn admin(kafka: &KafkaSettings) -> anyhow::Result<Admin> {
    Ok(kafka.client(&[]).create().map_err(KafkaSettings::refusal)?)
}

/// How each of the manifest's topics stands. It fails if a missing one could not be made.
async fn plan(admin: &Admin, manifest: &Manifest, kafka: &KafkaSettings) -> anyhow::Result<Vec<TopicState>> {
    let cluster = admin.inner().fetch_metadata(None, KAFKA_TIMEOUT);
    let cluster =
        cluster.with_context(|| Exit::Unreachable(format!("no answer from KAFKA_BROKERS ({})", kafka.brokers())))?;
    let (brokers, mut states) = (cluster.brokers().len(), Vec::new());
    for topic in &manifest.topics {
        let (name, copies) = (kafka.on_broker(&topic.name), topic.replication);
        let found = cluster.topics().iter().find(|known| known.name() == name);
        let Some(found) = found else {
            ensure!(may_describe(admin, &name)?, denied("Describe", &name));
            ensure!(
                copies as usize <= brokers,
                "`{name}` asks for {copies} copies and there are {brokers} broker(s): pass --replication {brokers}"
            );
            states.push(TopicState { topic: name, missing: true, ..TopicState::default() });
            continue;
        };
        states.push(compare(admin, topic, found).await.with_context(|| format!("cannot read `{name}`"))?);
    }
    Ok(states)
}

/// The list of all topics leaves out those that one may not describe. Asking for one by name tells the two apart.
fn may_describe(admin: &Admin, name: &str) -> anyhow::Result<bool> {
    let answer = admin.inner().fetch_metadata(Some(name), KAFKA_TIMEOUT);
    let answer = answer.with_context(|| Exit::Unreachable(format!("no answer from Kafka about `{name}`")))?;
    let mut errors = answer.topics().iter().filter_map(MetadataTopic::error).map(RDKafkaErrorCode::from);
    Ok(!errors.any(|error| error == RDKafkaErrorCode::TopicAuthorizationFailed))
}

fn denied(operation: &str, topic: &str) -> Exit {
    Exit::Refused(format!("Kafka's ACLs do not allow this principal {operation} on topic `{topic}`"))
}

/// Returns `false` if someone else has just made it.
async fn create(admin: &Admin, topic: &Topic, name: &str) -> anyhow::Result<bool> {
    let config = topic.config();
    let new = NewTopic::new(name, topic.partitions, TopicReplication::Fixed(topic.replication));
    let new = config.iter().fold(new, |new, (setting, value)| new.set(setting, value));
    match admin.create_topics([&new], &options()).await?.pop().context("Kafka did not say what it did")? {
        Ok(_) => Ok(true),
        Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => Ok(false),
        Err((_, RDKafkaErrorCode::TopicAuthorizationFailed | RDKafkaErrorCode::ClusterAuthorizationFailed)) => {
            Err(denied("Create", name).into())
        }
        Err((_, error)) => Err(anyhow!(error)),
    }
}

/// More partitions would move keys, and a shorter retention would delete events, so both are left to a person.
async fn compare(admin: &Admin, topic: &Topic, found: &MetadataTopic) -> anyhow::Result<TopicState> {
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
    // rdkafka drops the error of a resource, and gives it no entries.
    let config_unknown = described.entries.is_empty();
    let compared = shape.into_iter().chain(config.into_iter().filter(|_| !config_unknown));
    let differing = compared.filter(|(_, found, wanted)| found != wanted);
    let differences = differing.map(|(what, found, wanted)| format!("{what} is {found} and not {wanted}")).collect();
    Ok(TopicState { topic: found.name().to_owned(), differences, config_unknown, ..TopicState::default() })
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(KAFKA_TIMEOUT)).operation_timeout(Some(KAFKA_TIMEOUT))
}

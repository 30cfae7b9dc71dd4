//! The Kafka that a project runs on, with its topics made.

use amends_base::{KafkaSettings, settings::KafkaArgs};
use amends_test::ScratchTopics;
use rdkafka::{mocking::MockCluster, producer::DefaultProducerContext};

use super::services::Environment;
use crate::Manifest;

/// librdkafka's stand-in for a broker, inside this process. Other processes reach it over loopback.
///
/// It keeps only the last 5 MB of each partition, and takes no admin requests.
pub struct StandIn(MockCluster<'static, DefaultProducerContext>);

pub(super) enum Broker {
    /// A real cluster, in a namespace that goes with this.
    Real(Box<ScratchTopics>),
    StandIn(StandIn),
}

impl StandIn {
    /// What its clients should set. It sleeps through the whole of an empty fetch, and takes a session's length to rebalance.
    pub const SETTINGS: [(&str, &str); 2] =
        [("AMENDS_KAFKA_FETCH_WAIT_MAX_MS", "25"), ("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "3000")];

    /// Starts one that has the topics of `manifest`.
    pub fn start(manifest: &Manifest) -> anyhow::Result<Self> {
        let cluster = MockCluster::new(1)?;
        manifest.topics.iter().try_for_each(|topic| cluster.create_topic(&topic.name, topic.partitions, 1))?;
        Ok(Self(cluster))
    }

    /// `KAFKA_BROKERS`.
    pub fn address(&self) -> String {
        self.0.bootstrap_servers()
    }
}

impl Broker {
    pub(super) async fn start(manifest: &Manifest, kafka: &KafkaArgs) -> anyhow::Result<Self> {
        if !kafka.names_brokers() {
            eprintln!("Starting a stand-in for Kafka");
            return StandIn::start(manifest).map(Self::StandIn);
        }
        let topics = ScratchTopics::create(kafka.resolve()?, "amends-dev")?;
        for topic in &manifest.topics {
            topics.add(&topic.name, topic.partitions, &[]).await?;
        }
        Ok(Self::Real(topics.into()))
    }

    /// How to reach it: from this process, and from one that inherits this one's environment.
    pub(super) fn settings(&self) -> anyhow::Result<(KafkaSettings, Environment)> {
        let (settings, more) = match self {
            Self::Real(topics) => (topics.settings().clone(), vec![("AMENDS_NAMESPACE", topics.namespace())]),
            Self::StandIn(stand_in) => {
                let mut settings = KafkaSettings::new(&stand_in.address())?;
                StandIn::SETTINGS
                    .iter()
                    .try_for_each(|(variable, value)| settings.set_from_variable(variable, value))?;
                (settings, [("AMENDS_NAMESPACE", "")].into_iter().chain(StandIn::SETTINGS).collect())
            }
        };
        let variables = more.into_iter().chain([("KAFKA_BROKERS", settings.brokers())]);
        let environment = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Ok((settings, environment))
    }
}

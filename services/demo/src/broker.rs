//! The Kafka that a system runs on, with its topics made.

use amends_base::KafkaSettings;
use amends_cli::Manifest;
use amends_test::ScratchTopics;
use anyhow::ensure;
use rdkafka::{mocking::MockCluster, producer::DefaultProducerContext};

use crate::{Example, Launch, topic_setup};

/// A broker that has the manifest's topics, and loses them when this is dropped.
pub enum Broker {
    /// A real cluster, in a namespace of this system's own.
    Real(Box<ScratchTopics>),
    /// librdkafka's stand-in, inside this process. Other processes reach it over loopback.
    InProcess(MockCluster<'static, DefaultProducerContext>),
}

impl Broker {
    /// Creates the topics of `example` on a real cluster.
    pub fn real(example: Example, settings: KafkaSettings) -> anyhow::Result<Self> {
        let broker = Self::Real(Box::new(ScratchTopics::create(settings, "amends-demo")?));
        broker.create_topics(example).map(|()| broker)
    }

    /// Starts the stand-in, with the topics of `example`.
    pub fn in_process(example: Example) -> anyhow::Result<Self> {
        let broker = Self::InProcess(MockCluster::new(1)?);
        broker.create_topics(example).map(|()| broker)
    }

    /// A real cluster gets them by `amends topics apply`. The stand-in takes no admin requests.
    pub(crate) fn create_topics(&self, example: Example) -> anyhow::Result<()> {
        match self {
            Self::Real(topics) => {
                let setup = topic_setup(topics.settings().brokers(), &example.manifest(), topics.brokers().min(3));
                let output = self.adapt(setup).to_command().output()?;
                ensure!(
                    output.status.success(),
                    "cannot create the topics: {}",
                    String::from_utf8_lossy(&output.stderr)
                );
            }
            Self::InProcess(cluster) => {
                for topic in std::fs::read_to_string(example.manifest())?.parse::<Manifest>()?.topics {
                    cluster.create_topic(&topic.name, topic.partitions, 1)?;
                }
            }
        }
        Ok(())
    }

    /// `KAFKA_BROKERS`.
    pub fn address(&self) -> String {
        match self {
            Self::Real(topics) => topics.settings().brokers().to_owned(),
            Self::InProcess(cluster) => cluster.bootstrap_servers(),
        }
    }

    /// Adds the settings that a process needs on this broker.
    pub fn adapt(&self, launch: Launch) -> Launch {
        match self {
            Self::Real(topics) => launch.on(topics),
            // It sleeps through the whole of an empty fetch, and takes a session's length to rebalance.
            Self::InProcess(_) => {
                launch.with("AMENDS_KAFKA_FETCH_WAIT_MAX_MS", "25").with("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "3000")
            }
        }
    }
}

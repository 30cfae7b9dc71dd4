//! The Kafka that a system runs on, with its topics made.

use std::path::Path;

use amends_base::KafkaSettings;
use amends_cli::Manifest;
use amends_test::ScratchTopics;
use anyhow::ensure;
use rdkafka::{mocking::MockCluster, producer::DefaultProducerContext};

use crate::{Launch, topic_setup};

/// A broker that has the manifest's topics, and loses them when this is dropped.
pub enum Broker {
    /// A real cluster, in a namespace of this system's own.
    Real(Box<ScratchTopics>),
    /// librdkafka's stand-in, inside this process. Other processes reach it over loopback.
    InProcess(MockCluster<'static, DefaultProducerContext>),
}

impl Broker {
    /// Creates the topics on a real cluster with `amends topics apply`.
    pub fn real(settings: KafkaSettings) -> anyhow::Result<Self> {
        let topics = ScratchTopics::create(settings, "amends-demo")?;
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../topics/topics.toml");
        let setup = topic_setup(topics.settings().brokers(), &manifest.to_string_lossy(), topics.brokers().min(3));
        let broker = Self::Real(Box::new(topics));
        let output = broker.adapt(setup).to_command().output()?;
        ensure!(output.status.success(), "cannot create the topics: {}", String::from_utf8_lossy(&output.stderr));
        Ok(broker)
    }

    /// Starts the stand-in. It takes no admin requests, so its topics are made directly.
    pub fn in_process() -> anyhow::Result<Self> {
        let cluster = MockCluster::new(1)?;
        for topic in topics::MANIFEST.parse::<Manifest>()?.topics {
            cluster.create_topic(&topic.name, topic.partitions, 1)?;
        }
        Ok(Self::InProcess(cluster))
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
            Self::Real(topics) => std::env::vars()
                .filter(|(variable, _)| variable.starts_with("AMENDS_KAFKA_"))
                .fold(launch, |launch, (variable, value)| launch.with(&variable, &value))
                .with("AMENDS_NAMESPACE", topics.namespace()),
            // It sleeps through the whole of an empty fetch, and takes a session's length to rebalance.
            Self::InProcess(_) => {
                launch.with("AMENDS_KAFKA_FETCH_WAIT_MAX_MS", "25").with("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "3000")
            }
        }
    }
}

//! The Kafka that a system runs on, with its topics made.

use amends_base::KafkaSettings;
use amends_cli::StandIn;
use amends_test::ScratchTopics;
use anyhow::ensure;

use crate::{Example, Launch, topic_setup};

/// A broker that has the manifest's topics, and loses them when this is dropped.
pub enum Broker {
    /// A real cluster, in a namespace of this system's own.
    Real(Box<ScratchTopics>),
    /// The stand-in, inside this process.
    InProcess(StandIn),
}

impl Broker {
    /// Creates the topics of `example` on a real cluster.
    pub fn real(example: Example, settings: KafkaSettings) -> anyhow::Result<Self> {
        let topics = ScratchTopics::create(settings, "amends-demo")?;
        create_topics(&topics, example).map(|()| Self::Real(topics.into()))
    }

    /// Starts the stand-in, with the topics of `example`.
    pub fn in_process(example: Example) -> anyhow::Result<Self> {
        StandIn::start(&std::fs::read_to_string(example.manifest())?.parse()?).map(Self::InProcess)
    }

    /// `KAFKA_BROKERS`.
    pub fn address(&self) -> String {
        match self {
            Self::Real(topics) => topics.settings().brokers().to_owned(),
            Self::InProcess(stand_in) => stand_in.address(),
        }
    }

    /// Adds the settings that a process needs on this broker.
    pub fn adapt(&self, launch: Launch) -> Launch {
        match self {
            Self::Real(topics) => launch.on(topics),
            Self::InProcess(_) => launch.with_all(&StandIn::SETTINGS),
        }
    }
}

/// Runs `amends topics apply`.
pub(crate) fn create_topics(topics: &ScratchTopics, example: Example) -> anyhow::Result<()> {
    let setup = topic_setup(topics.settings().brokers(), &example.manifest(), topics.brokers().min(3));
    let output = setup.on(topics).to_command().output()?;
    ensure!(output.status.success(), "cannot create the topics: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

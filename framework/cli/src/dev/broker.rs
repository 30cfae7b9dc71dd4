//! The Kafka that a project runs on, with its topics made.

use amends_base::KafkaSettings;
use amends_base::scratch::ScratchTopics;
use anyhow::Context;
use rdkafka::{mocking::MockCluster, producer::DefaultProducerContext};

use super::services::Environment;
use crate::{Manifest, exit::Exit, topics};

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
    /// The stand-in, unless it is given a cluster.
    pub(super) async fn start(manifest: &Manifest, cluster: Option<KafkaSettings>) -> anyhow::Result<Self> {
        let Some(cluster) = cluster else {
            eprintln!("Starting a stand-in for Kafka");
            return StandIn::start(manifest).map(Self::StandIn);
        };
        let scratch =
            ScratchTopics::create(cluster, "amends-dev").context(Exit::Unreachable("cannot use Kafka".to_owned()))?;
        topics::apply(&manifest.clone().with_copies(scratch.brokers().min(3).try_into()?), scratch.settings()).await?;
        Ok(Self::Real(scratch.into()))
    }

    /// How to reach it: from this process, and from another, whatever that inherits.
    pub(super) fn settings(&self) -> anyhow::Result<(KafkaSettings, Environment)> {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut environment: Environment = variables.filter(|(name, _)| name.starts_with("AMENDS_KAFKA_")).collect();
        let (settings, namespace) = match self {
            Self::Real(topics) => (topics.settings().clone(), topics.namespace()),
            Self::StandIn(stand_in) => {
                let mut settings = KafkaSettings::new(&stand_in.address())?;
                environment.values_mut().for_each(String::clear);
                for (variable, value) in StandIn::SETTINGS {
                    settings.set_from_variable(variable, value)?;
                    environment.insert(variable.to_owned(), value.to_owned());
                }
                (settings, "")
            }
        };
        let place = [("KAFKA_BROKERS", settings.brokers()), ("AMENDS_NAMESPACE", namespace)];
        environment.extend(place.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok((settings, environment))
    }
}

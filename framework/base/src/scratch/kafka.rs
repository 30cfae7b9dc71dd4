use std::time::Duration;

use crate::KafkaSettings;
use anyhow::{Context, anyhow};
use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    client::DefaultClientContext,
};

use super::{clean_up, unique};

const KAFKA_TIMEOUT: Duration = Duration::from_secs(15);

/// A namespace of topics on an existing Kafka. Give processes its name as `AMENDS_NAMESPACE`.
pub struct ScratchTopics {
    settings: KafkaSettings,
    namespace: String,
    admin: AdminClient<DefaultClientContext>,
    brokers: usize,
}

impl ScratchTopics {
    /// Makes an empty namespace whose name begins with `label`. It fails if Kafka does not answer.
    pub fn create(mut settings: KafkaSettings, label: &str) -> anyhow::Result<Self> {
        let namespace = unique(label).replace('_', "-");
        settings.set_namespace(&namespace)?;
        let admin: AdminClient<_> = settings.client(&[]).create().map_err(KafkaSettings::refusal)?;
        let cluster = admin.inner().fetch_metadata(Some(&namespace), KAFKA_TIMEOUT);
        let cluster = cluster.with_context(|| format!("no answer from KAFKA_BROKERS ({})", settings.brokers()))?;
        Ok(Self { brokers: cluster.brokers().len(), settings, namespace, admin })
    }

    /// The namespace's name.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Settings that are inside the namespace.
    pub fn settings(&self) -> &KafkaSettings {
        &self.settings
    }

    /// How many brokers the cluster has.
    pub fn brokers(&self) -> usize {
        self.brokers
    }

    /// A client for whatever else a test does to its topics.
    pub fn admin(&self) -> &AdminClient<DefaultClientContext> {
        &self.admin
    }

    /// Creates a topic with one copy, and with `config` as Kafka names it.
    pub async fn add(&self, topic: &str, partitions: i32, config: &[(&str, &str)]) -> anyhow::Result<()> {
        let name = self.settings.on_broker(topic);
        let new = NewTopic::new(&name, partitions, TopicReplication::Fixed(1));
        let new = config.iter().fold(new, |new, (setting, value)| new.set(setting, value));
        let results = self.admin.create_topics([&new], &AdminOptions::new()).await?;
        results.into_iter().try_for_each(|result| result.map(drop)).map_err(|(name, error)| anyhow!("{name}: {error}"))
    }

    /// Deletes every topic in the namespace.
    pub async fn clear(&self) -> anyhow::Result<()> {
        let is_ours = |name: &&str| self.settings.in_namespace(name).is_some();
        let topics: Vec<_> = {
            let cluster = self.admin.inner().fetch_metadata(None, KAFKA_TIMEOUT)?;
            cluster.topics().iter().map(|topic| topic.name()).filter(is_ours).map(str::to_owned).collect()
        };
        // Kafka drops a group by itself once its members and its topics are gone.
        if !topics.is_empty() {
            self.admin
                .delete_topics(&topics.iter().map(String::as_str).collect::<Vec<_>>(), &AdminOptions::new())
                .await?;
        }
        Ok(())
    }
}

impl Drop for ScratchTopics {
    fn drop(&mut self) {
        clean_up(&format!("the topics of {}", self.namespace), self.clear());
    }
}

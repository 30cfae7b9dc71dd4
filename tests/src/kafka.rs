//! Apache Kafka brokers that a test may kill, freeze and configure.

use std::{net::SocketAddr, process::Command, sync::Arc, time::Duration};

use amends_base::KafkaSettings;
use amends_test::{Process, eventually_within, free_address};
use anyhow::Result;
use rdkafka::producer::{BaseProducer, Producer};
use tempfile::TempDir;

use crate::{from_dev, succeeded};

const PROPERTIES: &str = include_str!("../stack/kafka.properties");

/// A broker that is also a controller.
pub struct OwnKafka {
    /// Its JVM.
    pub process: Process,
    address: SocketAddr,
    _folder: TempDir,
}

impl OwnKafka {
    /// A broker by itself.
    pub async fn start() -> Result<Self> {
        Self::with("", "", &[]).await
    }

    /// A broker with more `listeners`, each after a comma, more `properties`, and more arguments for
    /// formatting its storage.
    pub async fn with(listeners: &str, properties: &str, format: &[&str]) -> Result<Self> {
        let controller = free_address();
        let properties = format!("controller.quorum.bootstrap.servers={controller}\n{properties}");
        let kafka = Self::launch(controller, listeners, &properties, &[&["--standalone"], format].concat())?;
        kafka.ready().await.map(|()| kafka)
    }

    /// Brokers that each have a copy of everything, and take a write only when most of them have it.
    pub async fn cluster(size: usize) -> Result<Vec<Self>> {
        let controllers: Vec<_> = (1..=size).map(|node| (node, free_address())).collect();
        let voters =
            controllers.iter().map(|(node, address)| format!("{node}@{address}")).collect::<Vec<_>>().join(",");
        // A broker that was killed reads each partition's last segment again before it answers.
        let shared = format!(
            "log.segment.bytes=8388608\ncontroller.quorum.voters={voters}\noffsets.topic.replication.factor={size}\nmin.insync.replicas={}",
            size / 2 + 1
        );
        let launch = |&(node, controller)| Self::launch(controller, "", &format!("{shared}\nnode.id={node}"), &[]);
        let brokers = controllers.iter().map(launch).collect::<Result<Vec<_>>>()?;
        for broker in &brokers {
            broker.ready().await?;
        }
        Ok(brokers)
    }

    /// Runs a class of Kafka's jars.
    pub fn java(class: &str) -> Result<Command> {
        let mut java = Command::new("java");
        java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", &format!("{}/*", from_dev("KAFKA_JARS")?), class]);
        Ok(java)
    }

    /// What to give a client as `KAFKA_BROKERS`.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// Kills it if it is running, and waits until it answers again.
    pub async fn restart(&mut self) -> Result<()> {
        self.process.restart()?;
        self.ready().await
    }

    fn launch(controller: SocketAddr, listeners: &str, properties: &str, format: &[&str]) -> Result<Self> {
        let (folder, address) = (tempfile::tempdir()?, free_address());
        let (config, logs) = (folder.path().join("kafka.properties"), folder.path().join("logs"));
        let own = format!(
            "listeners=PLAINTEXT://{address},CONTROLLER://{controller}{listeners}\nlog.dirs={}",
            logs.display()
        );
        std::fs::write(&config, format!("{PROPERTIES}{own}\n{properties}"))?;
        let mut storage = Self::java("kafka.tools.StorageTool")?;
        succeeded(
            storage
                .args(["format", "--cluster-id", "amends-test-cluster-01"])
                .args(format)
                .arg("--config")
                .arg(&config)
                .output()?,
        )?;
        let mut broker = Self::java("kafka.Kafka")?;
        broker.arg(config);
        Ok(Self { process: Process::start(broker, &folder.path().join("kafka.log"))?, address, _folder: folder })
    }

    async fn ready(&self) -> Result<()> {
        let client: Arc<BaseProducer> = Arc::new(KafkaSettings::new(&self.address())?.client(&[]).create()?);
        let ask = async || {
            let client = Arc::clone(&client);
            Ok(tokio::task::spawn_blocking(move || {
                client.client().fetch_metadata(None, Duration::from_millis(500)).map(drop)
            })
            .await??)
        };
        eventually_within(Duration::from_mins(4), "Kafka to start", ask)
            .await
            .map_err(|error| error.context(self.process.log_tail()))
    }
}

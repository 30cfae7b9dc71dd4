//! An Apache Kafka broker that a test may kill, freeze and configure.

use std::{net::SocketAddr, process::Command, time::Duration};

use amends_base::KafkaSettings;
use amends_test::{Process, eventually, free_address};
use rdkafka::producer::{BaseProducer, Producer};
use tempfile::TempDir;

use super::{Servers, from_dev, project_file, succeeded};
use crate::Result;

pub(crate) struct OwnKafka {
    pub(crate) process: Process,
    address: SocketAddr,
    _folder: TempDir,
}

impl OwnKafka {
    pub(crate) async fn start() -> Result<Self> {
        Self::with("", "", &[]).await
    }

    /// A broker with more `listeners`, each after a comma, more `properties`, and more arguments for
    /// formatting its storage.
    pub(crate) async fn with(listeners: &str, properties: &str, format: &[&str]) -> Result<Self> {
        let (folder, address, controller) = (tempfile::tempdir()?, free_address(), free_address());
        let config = folder.path().join("kafka.properties");
        let own = format!(
            "listeners=PLAINTEXT://{address},CONTROLLER://{controller}{listeners}\n\
             controller.quorum.bootstrap.servers={controller}\nlog.dirs={}\n",
            folder.path().join("logs").display()
        );
        std::fs::write(&config, project_file("tests/stack/kafka.properties")? + &own + properties)?;
        let standalone = ["format", "--standalone", "--cluster-id", "amends-test-cluster-01"];
        succeeded(
            Self::java("kafka.tools.StorageTool")?
                .args(standalone)
                .args(format)
                .arg("--config")
                .arg(&config)
                .output()?,
        )?;

        let mut broker = Self::java("kafka.Kafka")?;
        broker.arg(config);
        let kafka =
            Self { process: Process::start(broker, &folder.path().join("kafka.log"))?, address, _folder: folder };
        kafka.ready().await.map(|()| kafka)
    }

    /// Runs a class of Kafka's jars.
    pub(crate) fn java(class: &str) -> Result<Command> {
        let mut java = Command::new("java");
        java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", &format!("{}/*", from_dev("KAFKA_JARS")?), class]);
        Ok(java)
    }

    /// This broker, and the shared Postgres.
    pub(crate) fn servers(&self) -> Result<Servers> {
        Ok(Servers { kafka: self.address.to_string(), ..Servers::shared()? })
    }

    pub(crate) async fn restart(&mut self) -> Result {
        self.process.restart()?;
        self.ready().await
    }

    async fn ready(&self) -> Result {
        let client: BaseProducer = KafkaSettings::new(&self.address.to_string())?.client(&[]).create()?;
        let answers = eventually("Kafka to start", async || {
            Ok(client.client().fetch_metadata(None, Duration::from_millis(500)).map(drop)?)
        });
        answers.await.map_err(|error| error.context(self.process.log_tail()))
    }
}

//! The engine under hard conditions. Most of these services run in the test's own process, where it can hold their code.

mod batches;
mod connections;
mod provider;
mod sagas;

use amends::{Flow, Service, Settings};
use amends_test::Process;
use tokio::task::JoinSet;

use crate::{
    Result,
    support::{Rig, Servers},
};

/// A rig with a relay, and with topics for the services `shop` and `depot`.
struct Services {
    running: JoinSet<()>,
    _relay: Process,
    rig: Rig,
}

impl Services {
    async fn new() -> Result<Self> {
        Self::on(Servers::shared()?).await
    }

    async fn on(servers: Servers) -> Result<Self> {
        let rig = Rig::on(servers).await?;
        for topic in ["shop.saga-steps", "depot.saga-steps"] {
            rig.topics.add(topic, 1, &[]).await?;
        }
        Ok(Self { running: JoinSet::new(), _relay: rig.start("outbox-relay")?, rig })
    }

    async fn service(&self, name: &str) -> Result<Service> {
        self.service_at(name, self.rig.database.url()).await
    }

    async fn service_at(&self, name: &str, database_url: &str) -> Result<Service> {
        let mut settings = Settings::new(database_url, "nobody:1")?;
        settings.kafka = self.rig.topics.settings().clone();
        Ok(Service::new(name, settings).await?)
    }

    /// Runs `service` until the test ends.
    fn run(&mut self, service: Service) {
        self.running.spawn(async { service.run_until(std::future::pending()).await.expect("it starts") });
    }

    /// Starts sagas in one transaction.
    async fn start<F: Flow>(&self, _: F, ids: impl IntoIterator<Item: ToString>, input: &F::Input) -> Result {
        let mut tx = self.rig.pool().begin().await?;
        for id in ids {
            F::start(&mut tx, id.to_string(), input).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Waits until the starter's sagas have these statuses, each with its count, such as `completed 2`.
    async fn reach<const N: usize>(&self, statuses: [&str; N]) -> Result {
        self.rig.expect(STATUSES, statuses).await
    }
}

const STATUSES: &str = "SELECT status, count(*) FROM amends.sagas WHERE service = 'shop' GROUP BY 1 ORDER BY 1";

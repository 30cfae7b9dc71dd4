//! The providers inside a test's own process, for exploring a system's faults.

use std::collections::{HashMap, HashSet};

use anyhow::ensure;
use providers::{Books, Effect, Operation, Provider, Webhooks};
use tokio::{net::TcpListener, task::JoinSet};

use crate::Setup;

/// Providers with empty books. They stop when this is dropped.
pub struct Providers {
    /// What leads a service to them.
    pub setup: Setup,
    _server: JoinSet<std::io::Result<()>>,
}

impl Providers {
    /// Serves them on loopback.
    pub async fn start() -> anyhow::Result<Self> {
        // With no certificates to load, a client takes no time to make.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        let (listener, mut server) = (TcpListener::bind("127.0.0.1:0").await?, JoinSet::new());
        let url = format!("http://{}", listener.local_addr()?);
        let routes = providers::routes(Webhooks { urls: HashMap::new(), secret: String::new(), http: http.clone() });
        server.spawn(axum::serve(listener, routes).into_future());
        let variables = [("PROVIDERS_URL", &*url), ("WEBHOOK_SECRET", "unused"), ("CALL_TIMEOUT", "1m")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        Ok(Self { setup: Setup { variables, http }, _server: server })
    }

    /// All that they have done. It fails if they did anything twice.
    pub async fn effects(&self) -> anyhow::Result<Vec<Effect>> {
        let Books { effects, .. } =
            self.setup.http.get(self.setup.providers()?.join("books")?).send().await?.json().await?;
        let mut seen = HashSet::new();
        for Effect { call, subject, .. } in &effects {
            ensure!(
                seen.insert((call.provider, call.operation.min(Operation::Cancel), subject)),
                "the {} did `{}` twice for {subject}",
                call.provider,
                call.operation
            );
        }
        Ok(effects)
    }

    /// The provider of each order that has not been cancelled.
    pub async fn standing(&self) -> anyhow::Result<Vec<Provider>> {
        let effects = self.effects().await?;
        let is_cancelled = |order: &Effect| {
            effects.iter().any(|done| done.call.operation >= Operation::Cancel && done.subject == order.reference)
        };
        let orders = effects.iter().filter(|done| done.call.operation == Operation::Order && !is_cancelled(done));
        Ok(orders.map(|order| order.call.provider).collect())
    }
}

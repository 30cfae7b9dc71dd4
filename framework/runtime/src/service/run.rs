//! Running a service: its intake, runner, relay and routes, from start-up to shutdown.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use amends_base::{Database, SettingError, health, process, telemetry};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{Service, privileges};
use crate::{
    Error,
    flow::versions,
    intake::{Intake, Store},
    metrics::Metrics,
    registry::Registry,
    retention,
    runner::Runner,
};

/// How long a shutdown may take after the grace. Work that cannot be handed back by then waits for its lease.
const HANDING_BACK: Duration = Duration::from_secs(3);

impl Service {
    /// Runs until SIGTERM or SIGINT.
    pub async fn run(self) -> Result<(), Error> {
        self.run_until(process::shutdown_signal()).await
    }

    /// Runs until `shutdown` resolves. No outage of Postgres or Kafka ends it.
    ///
    /// Work in hand then gets its [`grace`](Self::grace). What is unfinished is handed back with no attempt spent.
    pub async fn run_until(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let Self {
            settings,
            database,
            sagas,
            health,
            mut registry,
            mistake,
            routes,
            relay,
            concurrency,
            retention,
            grace,
            ..
        } = self;
        mistake.map_or_else(|| registry.check(), Err)?;
        let listener = match settings.listen {
            Some(address) => Some(health::listen(address).await?),
            None if routes.is_some() => {
                return Err(
                    SettingError::new("AMENDS_LISTEN", "is not set, and this service has routes to serve").into()
                );
            }
            None => None,
        };
        install_flows(&database, &mut registry).await?;

        let registry = Arc::new(registry);
        let metrics = Metrics::register(&health);
        let runner = Runner::new(
            database.with_own_pool(concurrency + 4),
            Arc::clone(&registry),
            concurrency,
            metrics.clone(),
            &sagas,
            &health,
        );
        let intake = Intake::new(
            Store::new(database.clone(), Arc::clone(&registry), Arc::clone(&runner), &health),
            settings.kafka,
            &health,
        )?;
        let privileges = privileges::keep_checking(&database, !registry.flows().is_empty(), health.check("privileges"));
        tracing::info!(service = registry.service, "running");

        let stop = CancellationToken::new();
        let mut parts = JoinSet::new();
        if let Some(make) = relay {
            parts.spawn(make(stop.clone())?);
        }
        parts.spawn(intake.run(stop.clone()));
        parts.spawn(runner.run(stop.clone(), grace));
        if let Some(listener) = listener {
            let serve = axum::serve(
                listener,
                routes.unwrap_or_default().merge(health.routes()).into_make_service_with_connect_info::<SocketAddr>(),
            );
            let serve = serve.with_graceful_shutdown(stop.clone().cancelled_owned());
            parts.spawn(async { serve.await.expect("serving on a bound socket does not fail") });
        }
        tokio::select! {
            () = shutdown => stop.cancel(),
            never = metrics.follow_backlog(&database, &registry, &health) => match never {},
            never = privileges => match never {},
            never = retention::keep_clean(&database, &registry, retention) => match never {},
            // No part ends by itself but through a bug, and then the rest must not look healthy.
            Some(Err(bug)) = parts.join_next() => std::panic::resume_unwind(bug.into_panic()),
        }
        if tokio::time::timeout(grace.saturating_add(HANDING_BACK), parts.join_all()).await.is_err() {
            tracing::warn!("stopping with work in hand, which another instance takes when its lease runs out");
        }
        telemetry::flush().await;
        Ok(())
    }

    /// Does what [`run`](Self::run) does before its first move.
    #[cfg(feature = "stepping")]
    #[doc(hidden)]
    pub async fn stepper(self) -> Result<crate::stepping::Stepper, Error> {
        let Self { database, sagas, health, mut registry, mistake, concurrency, .. } = self;
        mistake.map_or_else(|| registry.check(), Err)?;
        install_flows(&database, &mut registry).await?;
        registry.jitter = 0.0;
        let registry = Arc::new(registry);
        let runner =
            Runner::new(database.clone(), Arc::clone(&registry), concurrency, Metrics::default(), &sagas, &health);
        Ok(crate::stepping::Stepper { store: Store::new(database, registry, Arc::clone(&runner), &health), runner })
    }
}

async fn install_flows(database: &Database, registry: &mut Registry) -> Result<(), Error> {
    let install = async {
        let mut tx = database.begin().await?;
        let verdict = versions::install(&mut tx, registry).await?;
        if verdict.is_ok() {
            tx.commit().await?;
        }
        Ok(verdict)
    };
    database.bounded(install).await?
}

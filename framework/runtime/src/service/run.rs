//! Running a service: its consumer, engine, relay and routes, from start-up to shutdown.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use amends_base::{SettingError, database::SessionSettings, health, process, telemetry};
use tokio::{sync::mpsc, task::JoinSet};
use tokio_util::sync::CancellationToken;

use super::Service;
use crate::{
    admin::{backpressure, versions},
    engine::{Engine, keep_house},
    error::Error,
    kafka::{ReadAhead, Reader},
    registry::Registry,
    store::privileges,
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
    pub async fn run_until(mut self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        self.check()?;
        let listener = match self.settings.listen {
            Some(address) => Some(health::listen(address).await?),
            None if self.routes.is_some() => {
                return Err(
                    SettingError::new("AMENDS_LISTEN", "is not set, and this service has routes to serve").into()
                );
            }
            None => None,
        };
        let (registry, engine) = self.start_engine().await?;
        let Self { settings, database, health, backlog, routes, relay, retention, grace, .. } = self;
        let reader = Reader::new(Arc::clone(&registry), database.clone(), settings.kafka.clone(), &health)?;
        let privileges = privileges::keep_checking(&database, !registry.flows().is_empty(), health.check("privileges"));
        tracing::info!(service = registry.service, "running");

        let (stop, mut parts, (to_engine, records)) = (CancellationToken::new(), JoinSet::new(), mpsc::channel(1));
        if let Some(make) = relay {
            parts.spawn(make(stop.clone())?);
        }
        if registry.case_sink.is_some() {
            let read_ahead = ReadAhead::new(Arc::clone(&registry), settings.kafka.clone(), health.clone())?;
            parts.spawn(read_ahead.run(to_engine.clone(), stop.clone()));
        }
        parts.spawn(reader.run(to_engine, stop.clone()));
        parts.spawn(engine.run(records, stop.clone(), grace));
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
            never = backlog.report(Arc::clone(&registry), database.clone(), settings.kafka, &health) => match never {},
            never = backpressure::keep_measuring(&database, &registry) => match never {},
            never = privileges => match never {},
            never = keep_house(&database, &registry, retention) => match never {},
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
    pub async fn stepper(mut self) -> Result<crate::engine::stepping::Stepper, Error> {
        self.check()?;
        self.registry.is_simulated = true;
        Ok(crate::engine::stepping::Stepper::new(self.start_engine().await?.1))
    }

    fn check(&mut self) -> Result<(), Error> {
        self.mistake.take().map_or_else(|| self.registry.check(), Err)
    }

    /// Installs the service's flows, and takes its registry.
    async fn start_engine(&mut self) -> Result<(Arc<Registry>, Arc<Engine>), Error> {
        let empty = Registry::new(&self.registry.service)?;
        let (database, mut registry) = (&self.database, std::mem::replace(&mut self.registry, empty));
        let install = async {
            let mut tx = database.begin().await?;
            let installed = versions::install(&mut tx, &mut registry).await;
            if installed.is_ok() {
                tx.commit().await?;
            }
            Ok(installed)
        };
        database.bounded(install).await??;
        let (registry, settings) = (Arc::new(registry), SessionSettings::of(&self.pool).await?);
        let endings = Arc::clone(&self.sagas.endings);
        Ok((Arc::clone(&registry), Engine::new(registry, database, settings, self.concurrency, endings, &self.health)))
    }
}

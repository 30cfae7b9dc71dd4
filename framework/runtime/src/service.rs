//! Putting a service together.

mod backlog;
mod run;

use std::{net::SocketAddr, time::Duration};

use amends_base::{Database, Health, SettingError, Settings, schema, telemetry};
use axum::{Router, middleware};
use futures_util::future::BoxFuture;
use sqlx::PgPool;
use tokio_util::sync::CancellationToken;

pub use self::backlog::Backlog;
use crate::{
    api::{
        cases::CaseSink,
        code::{Code, ExternalStep, LocalStep},
        contract::Contract,
        flow::{Flow, Step, checked},
        handler::Handler,
        limits::Limits,
        sagas::Sagas,
        step::{Call, Run, RunBatch},
    },
    error::Error,
    registry::Registry,
    trace,
};

const GRACE: Duration = Duration::from_secs(3);

const RETENTION: Duration = Duration::from_hours(30 * 24);

/// Makes a relay, which runs until the token is cancelled. Boxed, so that a program with none links none.
type MakeRelay = Box<dyn FnOnce(CancellationToken) -> Result<BoxFuture<'static, ()>, SettingError> + Send + Sync>;

/// One instance of a service: its handlers and steps, on its own database.
///
/// Any number of instances may run. A mistake in what is registered is reported by
/// [`run`](Self::run), before anything is handled.
///
/// ```no_run
/// # use amends::prelude::*;
/// # flow! { Checkout(u64) = "checkout", version 1, started by "orders"; Pivot Ship = "ship" in "shipping" -> Result<(), Never>; }
/// struct Dock;
///
/// impl Run<Ship> for Dock {
///     async fn run(&self, tx: &mut PgConnection, cx: &Context<Ship>) -> StepResult<Ship> {
///         sqlx::query("INSERT INTO parcels VALUES ($1)").bind(cx.saga_id()).execute(tx).await?;
///         Ok(())
///     }
/// }
///
/// # async fn serve() -> Result<(), amends::Error> {
/// Service::from_env("shipping").await?.step(Ship, Dock).run().await
/// # }
/// ```
#[must_use = "a service does nothing until it is run"]
pub struct Service {
    settings: Settings,
    database: Database,
    pool: PgPool,
    sagas: Sagas,
    health: Health,
    backlog: Backlog,
    registry: Registry,
    mistake: Option<Error>,
    routes: Option<Router>,
    relay: Option<MakeRelay>,
    concurrency: usize,
    retention: Duration,
    grace: Duration,
}

impl Service {
    /// As [`new`](Self::new), with the settings of the environment. Unless a `tracing` subscriber is already
    /// installed, it sends logs to standard error, and traces to `OTEL_EXPORTER_OTLP_ENDPOINT` if that is set.
    pub async fn from_env(name: &str) -> Result<Self, Error> {
        telemetry::install(name)?;
        Self::new(name, Settings::from_env()?).await
    }

    /// For an application that has its own pool and subscriber. Kafka's settings come from the environment.
    ///
    /// The service opens its own connections with the pool's options, so that a busy pool never holds
    /// up a lease. Handlers and steps run with the role and the settings that the pool's `after_connect` gives a connection.
    pub async fn with_pool(name: &str, pool: PgPool) -> Result<Self, Error> {
        let service = Self::new(name, Settings::from_env_on((*pool.connect_options()).clone())?).await?;
        Ok(Self { sagas: Sagas::new(name, service.database.clone(), pool.clone()), pool, ..service })
    }

    /// Connects to Postgres, and installs or upgrades the schema `amends`.
    ///
    /// `name` is the service's name in flows, and its consumer group.
    pub async fn new(name: &str, settings: Settings) -> Result<Self, Error> {
        Registry::new(name)?;
        let database = Database::connect(&settings.database).await?;
        schema::AMENDS.migrate(&database).await?;
        Self::on(name, settings, database)
    }

    /// As [`new`](Self::new), on a database that has the schema.
    #[doc(hidden)]
    pub fn on(name: &str, settings: Settings, database: Database) -> Result<Self, Error> {
        let registry = Registry::new(name)?;
        let pool = database.pool();
        let health = Health::default();
        Ok(Self {
            settings,
            sagas: Sagas::new(name, database.clone(), pool.clone()),
            database,
            pool,
            health,
            backlog: Backlog::default(),
            registry,
            mistake: None,
            routes: None,
            relay: None,
            concurrency: 8,
            retention: RETENTION,
            grace: GRACE,
        })
    }

    /// A pool on the service's database, for the application's own work. No handler or step
    /// takes a connection from it.
    pub fn pool(&self) -> PgPool {
        self.pool.clone()
    }

    /// For starting this service's sagas, and waiting for their ends.
    pub fn sagas(&self) -> Sagas {
        self.sagas.clone()
    }

    /// What is behind `/readyz` and `/metrics`, for adding the application's own.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// For asking how far the handlers are behind, once the service runs.
    pub fn backlog(&self) -> Backlog {
        self.backlog.clone()
    }

    /// Handles events.
    pub fn handler<H>(self, handler: Handler<H>) -> Self {
        self.register(|registry| registry.add_handler(&handler.name, handler.limits, handler.subscriptions))
    }

    /// Follows the sagas of a flow that this service starts.
    pub fn starts<F: Flow>(self, _flow: F) -> Self {
        self.register(|registry| {
            let flow = checked::<F>()?;
            if flow.starter() != registry.service {
                return Err(Error::Registration(format!("`{}` is started by `{}`", flow.name(), flow.starter())));
            }
            registry.add_flow(flow)
        })
    }

    /// Runs a step that writes to this service's database, and its undo if it has one.
    pub fn step<S: Step, H: Run<S>>(self, step: S, code: H) -> Self
    where
        S::Kind: LocalStep<S, H>,
    {
        self.step_with(step, code, Limits::default())
    }

    /// As [`step`](Self::step), under `limits`. The undo has an allowance of its own, of the same size.
    pub fn step_with<S: Step, H: Run<S>>(self, _step: S, code: H, limits: Limits) -> Self
    where
        S::Kind: LocalStep<S, H>,
    {
        self.register_step::<S>(Code::local::<S, H>(code), limits)
    }

    /// As [`step`](Self::step), for code that does the step for many sagas at once.
    pub fn batch_step<S: Step, H: RunBatch<S>>(self, step: S, code: H) -> Self
    where
        S::Kind: LocalStep<S, H>,
    {
        self.batch_step_with(step, code, Limits::default())
    }

    /// As [`batch_step`](Self::batch_step), under `limits`.
    pub fn batch_step_with<S: Step, H: RunBatch<S>>(self, _step: S, code: H, limits: Limits) -> Self
    where
        S::Kind: LocalStep<S, H>,
    {
        self.register_step::<S>(Code::batched::<S, H>(code), limits)
    }

    /// Runs a step that calls someone else, and its undo if it has one.
    pub fn external_step<S: Step, H: Call<S>>(self, _step: S, code: H, contract: Contract) -> Self
    where
        S::Kind: ExternalStep<S, H>,
    {
        self.register_step::<S>(Code::external::<S, H>(code, &contract), contract.limits)
    }

    /// Serves the application's routes beside the health endpoints, at `AMENDS_LISTEN`. Each request joins its caller's trace.
    pub fn routes(self, routes: Router) -> Self {
        let routes = routes.layer(middleware::from_fn(trace::serving));
        Self { routes: Some(self.routes.unwrap_or_default().merge(routes)), ..self }
    }

    /// Where to listen if `AMENDS_LISTEN` does not say.
    pub fn listen_by_default(mut self, address: impl Into<SocketAddr>) -> Self {
        self.settings.listen.get_or_insert(address.into());
        self
    }

    /// Runs the relay inside this process, in place of a sidecar. Of several instances one leads, as among sidecars.
    #[cfg(feature = "relay")]
    pub fn relay(self, options: crate::RelayOptions) -> Self {
        let (database, kafka, health) = (self.database.clone(), self.settings.kafka.clone(), self.health.clone());
        let make: MakeRelay =
            Box::new(move |stop| Ok(Box::pin(outbox_relay::Relay::new(database, &kafka, options, &health)?.run(stop))));
        Self { relay: Some(make), ..self }
    }

    /// How many transactions of handlers and local steps may be open at once. The default is 8.
    pub fn concurrency(self, transactions: usize) -> Self {
        Self { concurrency: transactions.max(1), ..self }
    }

    /// How long the inbox remembers an event, and the ledger a saga that has ended. The default is 30 days.
    ///
    /// Keep it above the retention of the topics and the outboxes. What comes again after it becomes a case.
    pub fn retention(self, retention: Duration) -> Self {
        Self { retention: retention.min(Duration::from_hours(100 * 365 * 24)), ..self }
    }

    /// How long work in hand may go on after the order to stop. The default is 3 seconds.
    ///
    /// A call that is cut short is in doubt. Where that needs a person, make this as long as the call's timeout.
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Hands this service's cases to `sink`, not to the dead-letter topic. It is for the service
    /// that reads that topic, which then also reads ahead there, past any one service's storm.
    #[doc(hidden)]
    pub fn keep_cases(mut self, sink: CaseSink) -> Self {
        self.registry.case_sink = Some(sink);
        self
    }

    /// Lets the service be ready while `topic` does not exist. It reads the topic once it does.
    pub fn optional_topic(mut self, topic: &str) -> Self {
        self.registry.optional_topics.insert(topic.to_owned());
        self
    }

    fn register_step<S: Step>(self, code: Code, limits: Limits) -> Self {
        self.register(|registry| registry.add_step(checked::<S::Flow>()?, S::NAME, limits, code))
    }

    fn register(mut self, add: impl FnOnce(&mut Registry) -> Result<(), Error>) -> Self {
        self.mistake = self.mistake.or(add(&mut self.registry).err());
        self
    }
}

//! A relay's life: stand by, lead, and stand by again.

use std::time::Duration;

use amends_base::{
    Check, Database, Health, KafkaSettings, SettingError,
    database::DEADLINE,
    notify::{self, Notification, OUTBOX_CHANNEL},
    schema, settings,
};
use amends_core::text::error_chain;
use tokio::{
    runtime::Handle,
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    epoch::{LeaderEpoch, LeaderError},
    kafka::{Cluster, Sender},
    leader::Leader,
    lease::Lease,
    metrics::Metrics,
    outbox::Prefetcher,
    poll_schedule::PollSchedule,
    readiness::Readiness,
    retention,
};

/// One for each of its loops, so that none waits for another, nor for the service that the relay runs in.
const CONNECTIONS: usize = 5;
/// How often a standby asks for the lease.
const STANDBY_POLL: Duration = Duration::from_millis(250);
/// How long a leader keeps the lease while Kafka does not answer it. The fault may be its alone.
const CUT_OFF_AFTER: Duration = Duration::from_secs(15);
/// How long a relay that is told to stop waits for the page that it has sent.
const GRACE: Duration = Duration::from_secs(3);

/// One relay of an outbox. Any number may run, and one of them leads.
#[doc(hidden)]
pub struct Relay {
    name: String,
    database: Database,
    prefetcher: Prefetcher,
    cluster: Cluster,
    options: Options,
    postgres: Check,
    kafka: Check,
    delivery: Check,
    readiness: Readiness,
    reaches_kafka: watch::Sender<bool>,
    health: Health,
    metrics: Metrics,
}

/// What can be set about a relay.
#[derive(Debug, Clone, Copy, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Options {
    /// How long sent events stay in the outbox, for `replay`
    #[arg(long, env = "AMENDS_RETENTION", value_name = "DURATION", value_parser = duration("AMENDS_RETENTION", RETENTION))]
    #[arg(default_value = RETENTION)]
    pub retention: Duration,
    /// How long Kafka may refuse an event before a case opens
    #[arg(long, env = "AMENDS_CASE_AFTER", value_name = "DURATION", value_parser = duration("AMENDS_CASE_AFTER", CASE_AFTER))]
    #[arg(default_value = CASE_AFTER)]
    pub case_after: Duration,
}

const RETENTION: &str = "7d";
const CASE_AFTER: &str = "1m";

impl Relay {
    /// Makes a relay, and adds its checks and metrics to `health`.
    pub fn new(
        database: Database,
        kafka: &KafkaSettings,
        options: Options,
        health: &Health,
    ) -> Result<Self, SettingError> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "relay".to_owned());
        let name = format!("{host}-{}-{:08x}", std::process::id(), Uuid::new_v4().as_fields().0);
        let relay = Self {
            cluster: Cluster::connect(kafka)?,
            postgres: health.check("outbox"),
            kafka: health.check("kafka-producer"),
            delivery: health.check("kafka-delivery"),
            readiness: Readiness::register(health),
            metrics: Metrics::register(health, &name),
            reaches_kafka: watch::Sender::new(false),
            health: health.clone(),
            name,
            database: database.with_own_pool(CONNECTIONS),
            prefetcher: Prefetcher::new(&database, Handle::current()),
            options,
        };
        relay.delivery.pass();
        Ok(relay)
    }

    /// Reads a backlog's pages on `runtime`, so that a relay that has one thread can send at the same time.
    pub fn prefetching_on(self, runtime: Handle) -> Self {
        Self { prefetcher: Prefetcher::new(&self.database, runtime), ..self }
    }

    /// Relays until `shutdown`, then hands the lease back. No outage ends it.
    pub async fn run(self, shutdown: CancellationToken) {
        // The large futures are boxed, or a debug build would copy them past the end of its stack.
        tokio::select! {
            () = Box::pin(self.lead_or_stand_by(&shutdown)) => {}
            never = self.cluster.watch(&self.kafka, &self.reaches_kafka) => match never {},
            never = self.readiness.watch(&self.database) => match never {},
            never = self.metrics.follow_backlog(&self.database, &self.health) => match never {},
        }
    }

    async fn lead_or_stand_by(&self, shutdown: &CancellationToken) {
        // Each epoch that fails may have sent a page again, or may have needed more time than it had.
        let (mut schema_is_there, mut failed_epochs) = (false, 0);
        while let Some(turn) = shutdown.run_until_cancelled(self.ask_for_lease(&mut schema_is_there)).await {
            let mut pause = STANDBY_POLL;
            match turn {
                Ok(None) => self.postgres.pass(),
                Err(error) => self.report(&error),
                Ok(Some(lease)) => {
                    let (began, time_limit) = (Instant::now(), DEADLINE * (1 << failed_epochs));
                    let epoch = LeaderEpoch {
                        database: &self.database,
                        prefetcher: &self.prefetcher,
                        lease: &lease,
                        time_limit,
                    };
                    if let Err(error) = self.lead(&epoch, shutdown).await {
                        self.report(&error);
                        if began.elapsed() > time_limit + Duration::from_secs(60) {
                            failed_epochs = 0;
                        }
                        pause *= 1 << failed_epochs;
                        failed_epochs = (failed_epochs + 1).min(7);
                    }
                }
            }
            shutdown.run_until_cancelled(sleep(pause)).await;
        }
    }

    async fn ask_for_lease(&self, schema_is_there: &mut bool) -> Result<Option<Lease>, LeaderError> {
        *schema_is_there = *schema_is_there || schema::AMENDS.is_current(&self.database).await?;
        if !*schema_is_there {
            return Err(LeaderError::NoSchema);
        }
        if !self.kafka_answers_within(STANDBY_POLL).await {
            return Ok(None);
        }
        Lease::acquire(&self.database, &self.name).await
    }

    async fn lead(&self, epoch: &LeaderEpoch<'_>, shutdown: &CancellationToken) -> Result<(), LeaderError> {
        let relay = async {
            let sender = Sender::new(self.cluster.clone(), self.delivery.clone(), self.metrics.clone())?;
            let mut leader = Leader::take_over(epoch, sender, &self.postgres, &self.metrics, self.options).await?;
            self.metrics.leading.set(1);
            tracing::info!(relay = self.name, "leading");
            let (listener, notifications) = watch::channel(false);
            let on_notification = |notification: Notification<'_>| {
                listener.send_replace(notification != Notification::Lost);
            };
            tokio::select! {
                result = Box::pin(leader.relay(PollSchedule::new(notifications), shutdown)) => result,
                never = notify::listen(&self.database, OUTBOX_CHANNEL, on_notification) => match never {},
                never = retention::enforce(&self.database, self.options.retention, &self.metrics) => match never {},
            }
        };
        let cut_off = async {
            while self.kafka_answers_within(CUT_OFF_AFTER).await {
                sleep(Duration::from_secs(1)).await;
            }
        };
        let out_of_grace = async {
            shutdown.cancelled().await;
            sleep(GRACE).await;
        };
        let result = tokio::select! {
            result = relay => result,
            error = epoch.lease.keep(&self.database) => Err(error),
            () = cut_off => Err(LeaderError::CutOff),
            () = out_of_grace => Ok(()),
        };
        self.metrics.leading.set(0);
        self.delivery.pass();
        // A relay that cannot work lets another try. If this fails too, the lease runs out by itself.
        let _released = timeout(GRACE, epoch.lease.release(&self.database)).await;
        result
    }

    async fn kafka_answers_within(&self, limit: Duration) -> bool {
        timeout(limit, self.reaches_kafka.subscribe().wait_for(|&answers| answers)).await.is_ok()
    }

    fn report(&self, error: &LeaderError) {
        if let LeaderError::LeaseTaken | LeaderError::LeaseCleared | LeaderError::CutOff = error {
            return tracing::warn!(relay = self.name, "{error}");
        }
        self.database.forget_idle();
        self.prefetcher.database.forget_idle();
        self.metrics.count_error("postgres");
        self.postgres.fail(&error_chain(error));
    }
}

impl Default for Options {
    fn default() -> Self {
        let default = |text| settings::duration(text).expect("a default is a duration");
        Self { retention: default(RETENTION), case_after: default(CASE_AFTER) }
    }
}

fn duration(name: &'static str, default: &'static str) -> impl Fn(&str) -> Result<Duration, SettingError> + Clone {
    move |text| {
        settings::duration(if text.trim().is_empty() { default } else { text })
            .map_err(|problem| SettingError::new(name, problem))
    }
}

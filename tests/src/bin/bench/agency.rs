//! A running trip system: three suppliers, four relays and four databases. This process is the starter.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use amends::{Flow, Sagas, Service, Settings, Status};
use amends_base::KafkaSettings;
use amends_core::wire::{COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, step_topic};
use amends_test::{Process, ScratchDatabase, ScratchTopics, Signal};
use amends_tests::supplier::{Enquiry, Fare, Manner, SUPPLIERS, TABLES, Trip, is_doomed};
use anyhow::{Context, ensure};
use demo::Launch;
use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::{Executor, PgPool};
use tempfile::TempDir;
use tokio_util::task::AbortOnDropHandle;

use crate::usage;

pub(crate) const STARTER: &str = "agency";
const PARTITIONS: i32 = 1;
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Agency {
    _starter: AbortOnDropHandle<Result<(), amends::Error>>,
    /// Each supplier under its name, and each relay under its service's with `-relay`.
    pub(crate) processes: BTreeMap<String, Process>,
    databases: BTreeMap<&'static str, ScratchDatabase>,
    topics: ScratchTopics,
    logs: TempDir,
    pool: PgPool,
    sagas: Sagas,
    /// Whether each saga is started in a transaction of the caller's.
    pub(crate) starts_alone: bool,
    /// How many trips have been started.
    trips: AtomicU64,
    others: AtomicU64,
}

/// When to stop starting sagas.
#[derive(Clone, Copy)]
pub(crate) enum Until {
    Elapsed(Duration),
    Ended(u64),
}

/// How long some sagas took together, and each from its start to its end, shortest first.
pub(crate) struct Timing {
    whole: Duration,
    each: Vec<Duration>,
}

impl Agency {
    pub(crate) async fn open(postgres: &str, kafka: KafkaSettings, manner: Manner) -> anyhow::Result<Self> {
        let (topics, mut databases) = (ScratchTopics::create(kafka, "amends-bench")?, BTreeMap::new());
        for topic in [COMMANDS_TOPIC, DEAD_LETTERS_TOPIC, FLOWS_TOPIC, <Fare as amends::Event>::TOPIC] {
            topics.add(topic, PARTITIONS, &[]).await?;
        }
        for service in SUPPLIERS.into_iter().chain([STARTER]) {
            let database = crate::durable_database(postgres, &format!("amends_bench_{service}")).await?;
            database.pool().execute(TABLES).await?;
            databases.insert(service, database);
            topics.add(&step_topic(service), PARTITIONS, &[]).await?;
        }

        let mut settings = Settings::new(databases[STARTER].url(), topics.settings().brokers())?;
        settings.kafka = topics.settings().clone();
        let starter = Service::new(STARTER, settings).await?.starts(Trip).starts(Enquiry);
        let (pool, sagas) = (starter.pool(), starter.sagas());
        let mut agency = Self {
            _starter: AbortOnDropHandle::new(tokio::spawn(starter.run_until(std::future::pending()))),
            processes: BTreeMap::new(),
            databases,
            topics,
            logs: tempfile::tempdir()?,
            pool,
            sagas,
            starts_alone: false,
            trips: AtomicU64::new(0),
            others: AtomicU64::new(0),
        };
        for supplier in SUPPLIERS {
            agency.deploy(supplier, supplier, manner)?;
        }
        for service in SUPPLIERS.into_iter().chain([STARTER]) {
            agency.spawn(service, Launch::new(&format!("{service}-relay"), &["outbox-relay"]))?;
        }
        agency.book(10, Until::Ended(10)).await.map(|_| agency)
    }

    /// Starts an instance of a supplier under `name`.
    pub(crate) fn deploy(&mut self, name: &str, supplier: &str, manner: Manner) -> anyhow::Result<()> {
        let mut launch = Launch::new(name, &["supplier", supplier]);
        launch.command.extend(manner.arguments());
        self.spawn(supplier, launch)
    }

    /// Stops the process of that name, if there is one.
    pub(crate) async fn retire(&mut self, name: &str) -> anyhow::Result<()> {
        let Some(mut process) = self.processes.remove(name) else { return Ok(()) };
        process.signal(Signal::SIGTERM)?;
        process.ended().await.map(drop)
    }

    pub(crate) fn database(&self, service: &str) -> &PgPool {
        self.databases[service].pool()
    }

    pub(crate) fn databases(&self) -> impl Iterator<Item = &PgPool> {
        self.databases.values().map(ScratchDatabase::pool)
    }

    /// Keeps `concurrency` trips in flight, and checks how each ends.
    pub(crate) async fn book(&self, concurrency: u16, until: Until) -> anyhow::Result<Timing> {
        self.drive(concurrency, until, async || {
            let trip = self.trips.fetch_add(1, Relaxed) + 1;
            self.start_as::<Trip>(trip, &trip).await?;
            self.expect::<Trip>(trip, if is_doomed(trip) { Status::Compensated } else { Status::Completed }).await
        })
        .await
    }

    /// Keeps `concurrency` runs of `saga` in flight.
    pub(crate) async fn drive(
        &self,
        concurrency: u16,
        until: Until,
        saga: impl AsyncFn() -> anyhow::Result<()>,
    ) -> anyhow::Result<Timing> {
        let began = Instant::now();
        // Stopping on a multiple of ten gives the next run its exact share of failures.
        let goes_on = |started: &u64| match until {
            Until::Elapsed(time) => began.elapsed() < time || !started.is_multiple_of(10),
            Until::Ended(sagas) => *started < sagas,
        };
        let timed = async || {
            let began = Instant::now();
            saga().await.map(|()| began.elapsed())
        };
        let runs = stream::iter((0..).take_while(goes_on)).map(|_| timed());
        let mut each: Vec<_> =
            runs.buffer_unordered(concurrency.into()).try_collect().await.with_context(|| self.log_tails())?;
        let whole = began.elapsed();
        each.sort();
        Ok(Timing { whole, each })
    }

    /// Starts a saga that is no trip, and returns its id.
    pub(crate) async fn start<F: Flow>(&self, input: &F::Input) -> anyhow::Result<u64> {
        let id = self.others.fetch_add(1, Relaxed);
        self.start_as::<F>(id, input).await.map(|()| id)
    }

    async fn start_as<F: Flow>(&self, id: u64, input: &F::Input) -> anyhow::Result<()> {
        if !self.starts_alone {
            return Ok(self.sagas.start::<F>(id, input).await.map(drop)?);
        }
        let mut tx = self.pool.begin().await?;
        F::start(&mut tx, id, input).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn expect<F: Flow>(&self, id: u64, end: Status) -> anyhow::Result<()> {
        let status = self.sagas.wait::<F>(id, PATIENCE).await?.status();
        ensure!(status == end, "saga {id} is {status}, and should be {end}");
        Ok(())
    }

    /// Checks that each supplier has just the rows that the trips call for.
    pub(crate) async fn verify(&self) -> anyhow::Result<()> {
        let count = "
            SELECT count(*), count(*) FILTER (WHERE kind = 'book' AND trip_id % 10 <> 0),
                   count(*) FILTER (WHERE kind = 'book' AND trip_id % 10 = 0),
                   count(*) FILTER (WHERE kind = 'cancel' AND trip_id % 10 = 0)
            FROM bookings";
        let trips = self.trips.load(Relaxed).cast_signed();
        for supplier in SUPPLIERS {
            let (kept, undone) = (trips - trips / 10, if supplier == "cars" { 0 } else { trips / 10 });
            let wanted = (kept + 2 * undone, kept, undone, undone);
            let found: (i64, i64, i64, i64) = sqlx::query_as(count).fetch_one(self.database(supplier)).await?;
            ensure!(
                found == wanted,
                "{supplier} has {found:?} rows (all, kept, doomed, cancelled), and not {wanted:?}"
            );
        }
        Ok(())
    }

    /// The sum of the peaks of every process, this one included.
    pub(crate) fn peak_rss_mib(&self) -> Option<f64> {
        self.processes.values().map(Process::id).chain([std::process::id()]).map(usage::peak_rss_mib).sum()
    }

    fn spawn(&mut self, service: &str, launch: Launch) -> anyhow::Result<()> {
        let launch = launch.on(&self.topics).with("DATABASE_URL", self.databases[service].url());
        let process = Process::start(launch.to_command(), &self.logs.path().join(&launch.name))?;
        self.processes.insert(launch.name, process);
        Ok(())
    }

    fn log_tails(&self) -> String {
        self.processes.iter().map(|(name, process)| format!("\n--- {name}\n{}\n", process.log_tail())).collect()
    }
}

impl Timing {
    pub(crate) fn per_second(&self) -> f64 {
        self.each.len() as f64 / self.whole.as_secs_f64()
    }

    pub(crate) fn percentile_ms(&self, percent: usize) -> f64 {
        self.each[(self.each.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
    }
}

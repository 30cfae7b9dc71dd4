//! A running trip system: three suppliers, their starter, and a relay for each. This process is the starter.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use amends::{Flow, Sagas, Service, Settings, Status};
use amends_tests::supplier::{Booking, Enquiry, STARTER, SUPPLIERS, SupplierOptions, Trip, is_doomed};
use anyhow::{Context, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::PgPool;
use tokio_util::task::AbortOnDropHandle;

use crate::deployment::{CONSOLE, Deployment, Servers};

const SAGA_TIMEOUT: Duration = Duration::from_secs(120);

/// How the system is deployed, and how its trips are started.
#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Setup {
    #[command(flatten)]
    pub(crate) suppliers: SupplierOptions,
    /// Start each trip in a transaction of its own, as a caller with writes of its own does
    #[arg(long)]
    pub(crate) own_transactions: bool,
    /// How many instances of each service to run, the starter too, each with a relay [default: 1]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    instances: Option<u16>,
    /// How many partitions each topic has [default: one for each instance]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    partitions: Option<u16>,
    /// Make each trip's input this many bytes, mostly of random text [default: it is only a number]
    #[arg(long)]
    pub(crate) input_bytes: Option<usize>,
    /// Run a console too, and report how far behind it is
    #[arg(long)]
    pub(crate) console: bool,
    /// Connect every process through PgBouncer, in transaction mode
    #[arg(long)]
    pub(crate) pgbouncer: bool,
}

pub(crate) struct Agency {
    starters: Vec<Starter>,
    pub(crate) deployment: Deployment,
    setup: Setup,
    /// How many trips have been started.
    trips: Cell<u64>,
    /// How many other sagas have.
    others: Cell<u64>,
    /// The trip that ended last, and when.
    last_end: Cell<Option<(u64, Instant)>>,
}

/// An instance of the starter. Sagas are dealt to the instances in turn, whichever of them will record the end.
struct Starter {
    _task: AbortOnDropHandle<Result<(), amends::Error>>,
    pool: PgPool,
    sagas: Sagas,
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

impl Setup {
    pub(crate) fn of(suppliers: SupplierOptions) -> Self {
        Self { suppliers, ..Self::default() }
    }

    pub(crate) fn instances(self) -> u16 {
        self.instances.unwrap_or(1)
    }

    pub(crate) fn partitions(self) -> u16 {
        self.partitions.unwrap_or(self.instances())
    }
}

impl Agency {
    /// Starts the system, and books ten trips. A service's first instance has the service's name.
    pub(crate) async fn open(servers: &Servers, setup: Setup) -> anyhow::Result<Self> {
        let services: Vec<_> = SUPPLIERS.into_iter().chain([STARTER]).chain(setup.console.then_some(CONSOLE)).collect();
        let mut deployment = Deployment::create(servers, &services, setup.partitions()).await?;
        if setup.pgbouncer {
            deployment.use_pgbouncer(servers).await?;
        }
        if setup.console {
            deployment.start_console(&[]).await?;
        }
        let mut starters = Vec::new();
        for instance in 1..=setup.instances() {
            let name = |service: &str| if instance == 1 { service.to_owned() } else { format!("{service}-{instance}") };
            starters.push(Starter::start(&deployment).await?);
            deployment.start_relay(&name(STARTER), STARTER)?;
            for supplier in SUPPLIERS {
                deployment.start_supplier(&name(supplier), supplier, setup.suppliers)?;
                deployment.start_relay(&name(supplier), supplier)?;
            }
        }
        let (trips, others, last_end) = Default::default();
        let agency = Self { starters, deployment, setup, trips, others, last_end };
        agency.book(10, Until::Ended(10)).await.map(|_| agency)
    }

    /// How many trips have been started.
    pub(crate) fn trips(&self) -> u64 {
        self.trips.get()
    }

    /// The trip that ended last, and when, unless it has been taken already.
    pub(crate) fn take_last_end(&self) -> Option<(u64, Instant)> {
        self.last_end.take()
    }

    /// Keeps `concurrency` trips in flight, and checks how each ends.
    pub(crate) async fn book(&self, concurrency: u16, until: Until) -> anyhow::Result<Timing> {
        self.drive(concurrency, until, async || {
            let trip = next(&self.trips);
            self.start_as::<Trip>(trip, &Booking::new(trip, self.setup.input_bytes)).await?;
            self.expect::<Trip>(trip, if is_doomed(trip) { Status::Compensated } else { Status::Completed }).await?;
            self.last_end.set(Some((trip, Instant::now())));
            Ok(())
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
        let mut each: Vec<_> = runs
            .buffer_unordered(concurrency.into())
            .try_collect()
            .await
            .with_context(|| self.deployment.log_tails())?;
        let whole = began.elapsed();
        each.sort();
        Ok(Timing { whole, each })
    }

    /// Starts a saga that is no trip, and returns its id.
    pub(crate) async fn start<F: Flow>(&self, input: &F::Input) -> anyhow::Result<u64> {
        let id = next(&self.others);
        self.start_as::<F>(id, input).await.map(|()| id)
    }

    async fn start_as<F: Flow>(&self, id: u64, input: &F::Input) -> anyhow::Result<()> {
        let starter = self.starter_of(id);
        if !self.setup.own_transactions {
            return Ok(starter.sagas.start::<F>(id, input).await.map(drop)?);
        }
        let mut tx = starter.pool.begin().await?;
        F::start(&mut tx, id, input).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn expect<F: Flow>(&self, id: u64, end: Status) -> anyhow::Result<()> {
        let status = self.starter_of(id).sagas.wait::<F>(id, SAGA_TIMEOUT).await?.status();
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
        let trips = self.trips().cast_signed();
        for supplier in SUPPLIERS {
            let (kept, undone) = (trips - trips / 10, if supplier == "cars" { 0 } else { trips / 10 });
            let wanted = (kept + 2 * undone, kept, undone, undone);
            let found: (i64, i64, i64, i64) =
                sqlx::query_as(count).fetch_one(self.deployment.database(supplier)).await?;
            ensure!(
                found == wanted,
                "{supplier} has {found:?} rows (all, kept, doomed, cancelled), and not {wanted:?}"
            );
        }
        Ok(())
    }

    fn starter_of(&self, saga: u64) -> &Starter {
        &self.starters[saga as usize % self.starters.len()]
    }
}

impl Starter {
    async fn start(deployment: &Deployment) -> anyhow::Result<Self> {
        let kafka = deployment.topics.settings();
        let mut settings = Settings::new(&deployment.database_url(STARTER)?, kafka.brokers())?;
        settings.kafka = kafka.clone();
        let service = Service::new(STARTER, settings).await?.starts(Trip).starts(Enquiry);
        let (pool, sagas) = (service.pool(), service.sagas());
        Ok(Self { _task: AbortOnDropHandle::new(tokio::spawn(service.run_until(std::future::pending()))), pool, sagas })
    }
}

impl Timing {
    pub(crate) fn sagas(&self) -> usize {
        self.each.len()
    }

    pub(crate) fn per_second(&self) -> f64 {
        self.each.len() as f64 / self.whole.as_secs_f64()
    }

    pub(crate) fn percentile_ms(&self, percent: usize) -> f64 {
        self.each[(self.each.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
    }
}

fn next(counter: &Cell<u64>) -> u64 {
    counter.set(counter.get() + 1);
    counter.get()
}

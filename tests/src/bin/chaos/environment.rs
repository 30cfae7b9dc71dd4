//! The servers and the processes of a run.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    time::{Duration, Instant},
};

use amends_base::KafkaSettings;
use amends_core::wire::{Action, Decision, console::CaseFilter};
use amends_test::{Process, ScratchDatabase, eventually, eventually_within, free_address};
use amends_tests::{kafka::OwnKafka, postgres::OwnPostgres};
use anyhow::{Context, ensure};
use demo::{Broker, Example, Launch, System};
use providers::{Fault, Operation, Provider};
use sqlx::{AssertSqlSafe, Executor, PgPool};

use crate::{
    load::{Bookings, Trip},
    orders, sleep_ms,
};

/// What the name of a service's second instance ends in. The first has the service's name.
const SECOND: &str = "-2";
/// The service with an external step that has two instances.
const DOUBLED: &str = "hotels";
const START_UP: Duration = Duration::from_secs(30);
/// Work that is still going on this long after the last fault is going round in circles.
const IDLE_TIMEOUT: Duration = Duration::from_mins(30);

/// The system is dropped first, while its servers are still there.
pub(crate) struct Environment {
    pub(crate) system: System,
    /// The databases of the services that take orders.
    databases: BTreeMap<&'static str, ScratchDatabase>,
    /// The instances that are added to the trip system's processes, and where each serves HTTP.
    added: BTreeMap<String, String>,
    pub(crate) postgres: OwnPostgres,
    pub(crate) brokers: Vec<OwnKafka>,
    /// Inside the system's namespace.
    pub(crate) kafka: KafkaSettings,
}

impl Environment {
    /// Starts the servers. The system's processes are left to the caller.
    pub(crate) async fn start(brokers: usize) -> anyhow::Result<Self> {
        eprintln!("Starting Postgres, Kafka, and the trip system");
        let settings = ["max_connections=400", "shared_buffers=1GB", "max_wal_size=512MB"];
        let (postgres, brokers) = tokio::try_join!(OwnPostgres::with(&settings), OwnKafka::cluster(brokers))?;
        let addresses = brokers.iter().map(OwnKafka::address).collect::<Vec<_>>().join(",");
        let broker = eventually("all the brokers", async || {
            let broker = Broker::real(Example::Trips, KafkaSettings::new(&addresses)?)?;
            ensure!(
                matches!(&broker, Broker::Real(topics) if topics.brokers() == brokers.len()),
                "one has yet to join"
            );
            Ok(broker)
        });
        let broker = broker.await?;
        let Broker::Real(topics) = &broker else { unreachable!("it was made as a real one") };
        let kafka = topics.settings().clone();
        orders::create_topics(topics).await?;
        let system = System::prepare(Example::Trips, &postgres.url("postgres"), broker, &[]).await?;
        Ok(Self { system, databases: BTreeMap::new(), added: BTreeMap::new(), postgres, brokers, kafka })
    }

    /// Starts a second instance of one service of the trip system, and two of each service that takes orders.
    pub(crate) async fn start_second_instances_and_orders(&mut self) -> anyhow::Result<()> {
        let model = self.system.launch(DOUBLED).clone();
        let mut launches = vec![Launch { name: format!("{DOUBLED}{SECOND}"), ..model.clone() }];
        for service in orders::SERVICES {
            let database = ScratchDatabase::create(&self.postgres.url("postgres"), service).await?;
            database.pool().execute(orders::TABLES).await?;
            for name in [service.to_owned(), format!("{service}{SECOND}")] {
                let launch = Launch {
                    environment: model.environment.clone(),
                    ..Launch::new(&name, &["chaos", "--serve", &name])
                };
                launches.push(launch.with("DATABASE_URL", database.url()));
            }
            self.databases.insert(service, database);
        }
        for launch in launches {
            let address = free_address().to_string();
            self.added.insert(launch.name.clone(), format!("http://{address}"));
            self.system.replace(launch.with("AMENDS_LISTEN", &address)).await?;
        }
        for (name, url) in &self.added {
            ready(self.system.process(name), url).await?;
        }
        Ok(())
    }

    pub(crate) fn takes_orders(&self) -> bool {
        !self.databases.is_empty()
    }

    /// The names of the instances of every service, and of the console.
    pub(crate) fn instances(&self) -> impl Iterator<Item = &str> {
        Example::Trips.services().iter().copied().chain(["console"]).chain(self.added.keys().map(String::as_str))
    }

    /// Where the added instances of `service` serve HTTP.
    pub(crate) fn urls_of(&self, service: &str) -> Vec<String> {
        self.added.iter().filter(|(name, _)| service_of(name) == service).map(|(_, url)| url.clone()).collect()
    }

    /// The services that start sagas.
    pub(crate) fn starters(&self) -> impl Iterator<Item = &'static str> + use<> {
        ["bookings"].into_iter().chain(self.takes_orders().then_some(orders::STARTER))
    }

    pub(crate) fn bookings(&self) -> anyhow::Result<Bookings> {
        Bookings::new(self.system.url("bookings"), self.pool("bookings").clone())
    }

    pub(crate) fn database(&self, owner: &str) -> &ScratchDatabase {
        self.databases.get(owner).unwrap_or_else(|| self.system.database(owner))
    }

    pub(crate) fn pool(&self, owner: &str) -> &PgPool {
        self.database(owner).pool()
    }

    /// Starts again whatever has ended, as an init system would. A process does not start while Postgres is down.
    pub(crate) fn restart_exited(&mut self, is_left_alone: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        let relays = Example::Trips.services().iter().map(|service| format!("{service}-relay"));
        let names: Vec<_> = self.instances().map(str::to_owned).chain(relays).collect();
        for name in names.into_iter().filter(|name| !is_left_alone(name)) {
            let process = self.system.process(&name);
            if let Some(status) = process.exit_status() {
                let tail = process.log_tail();
                let last = tail.lines().last().unwrap_or_default();
                let could_not_start =
                    status.code() == Some(1) && process.age() < START_UP && last.starts_with("error: ");
                ensure!(could_not_start, "{name} ended by itself with {status}:\n{tail}");
                eprintln!("{name} could not start: {last}");
                process.restart()?;
            }
        }
        Ok(())
    }

    /// Kills a service in the middle of a call, and times how long its successor takes to go on and to receive events.
    pub(crate) async fn time_a_recovery(&mut self, bookings: &Bookings) -> anyhow::Result<(Trip, Duration)> {
        self.system.fault(Provider::Airline, Operation::Order, Fault::LoseReply).await?;
        let trip = bookings.book(u32::MAX, true).await;
        self.system.called(&format!("trip:{}:flight:v1", trip.id)).await?;
        self.system.process("flights").restart()?;
        let restarted = Instant::now();
        self.system.recover(Provider::Airline, Operation::Order).await?;
        // Its undo needs both the dead one's lease and its place in the consumer group.
        let is_undone =
            format!("SELECT count(*) FROM amends.ledger WHERE saga = '{}' AND state = 'compensated'", trip.id);
        eventually("the flight to be cancelled", async || {
            ensure!(self.count("flights", &is_undone).await? == 1, "it is not");
            Ok(())
        })
        .await?;
        Ok((trip, restarted.elapsed()))
    }

    /// Waits until no process has had anything to do for longer than a lease or a rebalance takes.
    /// It gives up if that long a time passes with work at hand and none done.
    pub(crate) async fn wait_until_idle(&mut self) -> anyhow::Result<bool> {
        let (began, mut last, mut since) = (Instant::now(), Vec::new(), Instant::now());
        loop {
            self.restart_exited(|_| false)?;
            let (mut progress, mut due) = (Vec::new(), 0);
            for owner in self.instances().filter(|&name| service_of(name) == name) {
                let tasks = self
                    .count(owner, "SELECT count(*) FROM amends.tasks WHERE due_at < now() + interval '1 min'")
                    .await?;
                progress.push((self.work_done(owner).await?, tasks));
                due += tasks;
            }
            if progress != last {
                (last, since) = (progress, Instant::now());
            }
            match since.elapsed().as_secs() {
                5.. if due == 0 && self.has_all_ended().await? => return Ok(true),
                25.. if due == 0 => return Ok(true),
                90.. => return Ok(false),
                _ if began.elapsed() > IDLE_TIMEOUT => return Ok(false),
                _ => sleep_ms(1000).await,
            }
        }
    }

    /// A number that grows whenever `owner` does any work. A handler that publishes nothing shows only in its own table.
    async fn work_done(&self, owner: &str) -> sqlx::Result<i64> {
        let own = match owner {
            "console" => {
                "SELECT count(*) + count(ended_at) + (SELECT count(*) FROM console.entries) FROM console.sagas"
            }
            "notifications" => "SELECT coalesce(sum(requests), 0)::bigint FROM loyalty",
            _ if self.databases.contains_key(owner) => "SELECT count(*) FROM effects",
            _ => "SELECT 0",
        };
        let framework = "coalesce(max(id), 0) + (SELECT last_value FROM amends.queue_place_seq) FROM amends.outbox";
        self.count(owner, &format!("SELECT ({own}) + {framework}")).await
    }

    /// Whether each saga has ended, in the console too, and the handlers have had an event for each.
    async fn has_all_ended(&self) -> sqlx::Result<bool> {
        let mut sagas = 0;
        for starter in self.starters() {
            sagas += self.count(starter, "SELECT count(*) FROM amends.sagas").await?;
            if self.count(starter, "SELECT count(*) FROM amends.sagas WHERE ended_at IS NULL").await? > 0 {
                return Ok(false);
            }
        }
        let trips = self.count("bookings", "SELECT count(*) FROM trips").await?;
        Ok(self.count("console", "SELECT count(ended_at) FROM console.sagas").await? >= sagas
            && self.count("notifications", "SELECT coalesce(sum(requests), 0)::bigint FROM loyalty").await? >= trips
            && (!self.takes_orders() || orders::are_all_noted(self).await?))
    }

    /// Retries every open case until there is none, as on-call would. Returns how many retries that took.
    pub(crate) async fn retry_cases(&mut self) -> anyhow::Result<usize> {
        let mut retried = 0;
        for _ in 0..5 {
            let (before, console) = (retried, self.system.console());
            let page = async || console.cases(&CaseFilter { limit: Some(1000), ..CaseFilter::default() }).await;
            for case in eventually_within(Duration::from_secs(30), "the console", page).await?.items {
                retried += usize::from(console.ask(case.id, Action::Retry, &Decision::default()).await.is_ok());
            }
            if retried == before {
                break;
            }
            eprintln!("Retried {} cases", retried - before);
            self.wait_until_idle().await?;
        }
        Ok(retried)
    }

    pub(crate) fn keep_logs(&self) -> anyhow::Result<PathBuf> {
        let kept = tempfile::Builder::new().prefix("amends-chaos-").tempdir()?.keep();
        for log in std::fs::read_dir(self.system.logs())? {
            let log = log?;
            std::fs::copy(log.path(), kept.join(log.file_name()))?;
        }
        Ok(kept)
    }

    pub(crate) async fn count(&self, owner: &str, query: &str) -> sqlx::Result<i64> {
        sqlx::query_scalar(AssertSqlSafe(query)).fetch_one(self.pool(owner)).await
    }
}

/// The service of which `instance` is one.
pub(crate) fn service_of(instance: &str) -> &str {
    instance.strip_suffix(SECOND).unwrap_or(instance)
}

/// Waits until the process that serves `url` says that it is ready.
pub(crate) async fn ready(process: &Process, url: &str) -> anyhow::Result<()> {
    let (http, url) = (reqwest::Client::builder().no_proxy().build()?, format!("{url}/readyz"));
    let ask = async || Ok(http.get(&url).send().await?.error_for_status().map(drop)?);
    eventually("a process to be ready", ask).await.with_context(|| process.log_tail())
}

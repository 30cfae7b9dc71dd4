//! The servers and the processes of a run.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use amends_base::KafkaSettings;
use amends_core::wire::{Action, Decision, console::CaseFilter};
use amends_test::{eventually, eventually_within};
use amends_tests::{kafka::OwnKafka, postgres::OwnPostgres};
use anyhow::ensure;
use demo::{Broker, Example, System};
use providers::{Fault, Operation, Provider};
use sqlx::{AssertSqlSafe, PgPool};

use crate::{
    load::{Door, Trip},
    pause,
};

const START_UP: Duration = Duration::from_secs(30);
/// Work that is still going on this long after the last fault is going round in circles.
const LONGEST_TAIL: Duration = Duration::from_mins(30);

/// The system is dropped first, while its servers are still there.
pub(crate) struct Stage {
    pub(crate) system: System,
    pub(crate) postgres: OwnPostgres,
    pub(crate) brokers: Vec<OwnKafka>,
    /// Inside the system's namespace.
    pub(crate) kafka: KafkaSettings,
}

impl Stage {
    /// Starts the servers. The system's processes are left to the caller.
    pub(crate) async fn set(brokers: usize) -> anyhow::Result<Self> {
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
        let system = System::prepare(Example::Trips, &postgres.url("postgres"), broker, &[]).await?;
        Ok(Self { system, postgres, brokers, kafka })
    }

    pub(crate) fn door(&self) -> anyhow::Result<Door> {
        Door::new(self.system.url("bookings"), self.pool("bookings").clone())
    }

    pub(crate) fn pool(&self, owner: &str) -> &PgPool {
        self.system.database(owner).pool()
    }

    /// The services and the console, each of which has a database and a consumer group.
    pub(crate) fn owners() -> impl Iterator<Item = &'static str> + Clone {
        Example::Trips.services().iter().copied().chain(["console"])
    }

    /// Starts again whatever has ended, as an init system would. A process does not start while Postgres is down.
    pub(crate) fn revive(&mut self, is_spared: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        let relays = Example::Trips.services().iter().map(|service| format!("{service}-relay"));
        for name in Self::owners().map(str::to_owned).chain(relays).filter(|name| !is_spared(name)) {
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

    /// Kills a service in the middle of a call, and times how long its successor takes to go on and to hear news.
    pub(crate) async fn time_a_recovery(&mut self, door: &Door) -> anyhow::Result<(Trip, Duration)> {
        self.system.fault(Provider::Airline, Operation::Order, Fault::LoseReply).await?;
        let trip = door.book(u32::MAX, true).await;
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
    pub(crate) async fn come_to_rest(&mut self) -> anyhow::Result<bool> {
        let (began, mut last, mut since) = (Instant::now(), Vec::new(), Instant::now());
        loop {
            self.revive(|_| false)?;
            let (mut marks, mut due) = (Vec::new(), 0);
            for owner in Self::owners() {
                let mark = "SELECT (SELECT coalesce(max(id), 0) FROM amends.outbox) + (SELECT last_value FROM amends.queue_place_seq)";
                let tasks = self
                    .count(owner, "SELECT count(*) FROM amends.tasks WHERE due_at < now() + interval '1 min'")
                    .await?;
                marks.push((self.count(owner, mark).await?, tasks));
                due += tasks;
            }
            if marks != last {
                (last, since) = (marks, Instant::now());
            }
            let is_over = due == 0
                && self.count("bookings", "SELECT count(*) FROM amends.sagas WHERE ended_at IS NULL").await? == 0;
            match since.elapsed().as_secs() {
                5.. if is_over
                    && self.count("console", "SELECT count(*) FROM console.sagas WHERE ended_at IS NULL").await?
                        == 0 =>
                {
                    return Ok(true);
                }
                25.. if due == 0 => return Ok(true),
                90.. => return Ok(false),
                _ if began.elapsed() > LONGEST_TAIL => return Ok(false),
                _ => pause(1000).await,
            }
        }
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
            self.come_to_rest().await?;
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

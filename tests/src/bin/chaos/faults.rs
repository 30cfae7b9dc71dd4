//! The faults. They overlap, but no process has two at once and only one broker is ever out.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use amends_base::process::off_thread;
use amends_test::{Process, Signal};
use anyhow::Context;
use demo::Example;
use providers::{Fault, Operation, Provider};
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, CommitMode, Consumer},
};
use sqlx::{AssertSqlSafe, Executor, Postgres, Transaction};

use crate::{
    Schedule,
    environment::{Environment, service_of},
    orders, sleep_ms,
};

/// They are shuffled, and each is injected once before any is injected again.
pub(crate) const KINDS: [(Action, Role); 18] = {
    use {Action::*, Role::*};
    [
        (Kill, Service),
        (Freeze, Service),
        (Kill, Relay),
        (Freeze, Relay),
        (Kill, Console),
        (Freeze, Console),
        (Kill, Broker),
        (Freeze, Broker),
        (Kill, Role::Postgres),
        (CutConnections, Service),
        (RewindOffsets, Service),
        (LoseReplies, Providers),
        (Kill, LocalService),
        (KillMidStep, LocalService),
        (Freeze, LocalService),
        (Terminate, LocalService),
        (CutConnections, LocalService),
        (RewindOffsets, LocalService),
    ]
};
pub(crate) const MIN_GAP: Duration = Duration::from_millis(1500);
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Kill,
    /// Blocks a service's steps on a lock, for long enough that it commits its offsets meanwhile, and then kills an instance.
    /// An offset that has passed a record whose step had yet to commit loses that step.
    KillMidStep,
    Terminate,
    Freeze,
    CutConnections,
    RewindOffsets,
    LoseReplies,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// An instance of a service of the trip system.
    Service,
    /// An instance of a service that takes orders.
    LocalService,
    Relay,
    Console,
    Broker,
    Postgres,
    Providers,
}

#[derive(Debug, Clone, PartialEq)]
enum Target {
    Process(String),
    Broker(usize),
    Postgres,
    Provider(Provider, Operation),
}

struct ActiveFault {
    action: Action,
    target: Target,
    until: Instant,
    /// The transaction that holds the lock of a [`Action::KillMidStep`].
    lock: Option<Transaction<'static, Postgres>>,
}

/// Injects faults until the count is full and each is over. Returns how many there were of each kind.
pub(crate) async fn inject_all(
    env: &mut Environment,
    schedule: &Schedule,
    seed: u64,
) -> anyhow::Result<BTreeMap<String, u32>> {
    let (mut random, mut kinds, mut active) = (fastrand::Rng::with_seed(!seed), Vec::new(), Vec::<ActiveFault>::new());
    let (mut counts, mut last, mut next, mut has_rewound) = (BTreeMap::new(), Instant::now(), None, false);
    while !schedule.is_finished() || !active.is_empty() {
        for fault in active.extract_if(.., |fault| fault.until <= Instant::now()).collect::<Vec<_>>() {
            recover(env, &fault).await?;
        }
        env.restart_exited(|name| active.iter().any(|fault| fault.target == Target::Process(name.to_owned())))?;
        if kinds.is_empty() {
            kinds = KINDS.to_vec();
            random.shuffle(&mut kinds);
        }
        let (kind, target, millis) = next.get_or_insert_with(|| {
            let kind = kinds.pop().expect("it has just been filled");
            // The first rewind is of the service whose handler only the inbox keeps from counting twice.
            let is_first_rewind =
                kind == (Action::RewindOffsets, Role::Service) && !std::mem::replace(&mut has_rewound, true);
            let target = if is_first_rewind {
                Target::Process("notifications".to_owned())
            } else {
                pick(env, &mut random, kind.1)
            };
            (kind, target, kind.0.millis(&mut random))
        });
        let is_taken = |fault: &ActiveFault| match (&fault.target, &*target) {
            (Target::Broker(_), Target::Broker(_)) => true,
            // A rewind stops every instance of its service.
            (Target::Process(one), Target::Process(other)) if kind.0 == Action::RewindOffsets => {
                service_of(one) == service_of(other)
            }
            (one, other) => one == other,
        };
        if schedule.injected.get() < schedule.faults
            && schedule.is_fault_due()
            && last.elapsed() > MIN_GAP
            && !active.iter().any(is_taken)
        {
            // One that could not be injected, as a cut while Postgres is down, is tried again and counts only once it has been.
            let mut fault = ActiveFault { action: kind.0, target: target.clone(), until: Instant::now(), lock: None };
            if inject(env, &mut fault).await? {
                eprintln!(
                    "{:>7} trips  fault {}: {:?} {target:?}",
                    schedule.accepted.get(),
                    schedule.injected.get() + 1,
                    kind.0
                );
                *counts.entry(format!("{:?} {:?}", kind.0, kind.1)).or_default() += 1;
                active.push(ActiveFault { until: Instant::now() + Duration::from_millis(*millis), ..fault });
                schedule.injected.update(|injected| injected + 1);
                next = None;
            }
            last = Instant::now();
        }
        sleep_ms(50).await;
    }
    Ok(counts)
}

fn pick(env: &Environment, random: &mut fastrand::Rng, role: Role) -> Target {
    use Provider::*;
    let mut instance_of = |services: &[&str]| {
        let instances: Vec<_> = env.instances().filter(|name| services.contains(&service_of(name))).collect();
        instances[random.usize(..instances.len())]
    };
    match role {
        Role::Service => Target::Process(instance_of(Example::Trips.services()).to_owned()),
        Role::LocalService => Target::Process(instance_of(&orders::SERVICES).to_owned()),
        Role::Relay => Target::Process(format!("{}-relay", service_of(instance_of(Example::Trips.services())))),
        Role::Console => Target::Process("console".to_owned()),
        Role::Broker => Target::Broker(random.usize(..3)),
        Role::Postgres => Target::Postgres,
        Role::Providers => match random.usize(..7) {
            place @ ..5 => Target::Provider([Airline, Hotel, CarHire, Bank, Mail][place], Operation::Order),
            place => Target::Provider([Airline, Hotel][place - 5], Operation::Cancel),
        },
    }
}

/// Returns whether it could be done now.
async fn inject(
    env: &mut Environment,
    ActiveFault { action, target, lock, .. }: &mut ActiveFault,
) -> anyhow::Result<bool> {
    match (*action, &*target) {
        (_, Target::Postgres) => env.postgres.crash().await?,
        (_, &Target::Provider(provider, operation)) => env.system.fault(provider, operation, Fault::LoseReply).await?,
        (Action::CutConnections, Target::Process(name)) => {
            let cut = format!(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{}'",
                env.database(service_of(name)).name()
            );
            let cut = sqlx::query(AssertSqlSafe(cut)).execute(env.pool("console"));
            return Ok(tokio::time::timeout(TIMEOUT / 5, cut)
                .await
                .is_ok_and(|cut| cut.is_ok_and(|cut| cut.rows_affected() > 0)));
        }
        (Action::RewindOffsets, Target::Process(name)) => {
            // Kafka takes a commit from outside only for a group that has no members.
            let service = service_of(name);
            let instances: Vec<_> =
                env.instances().filter(|name| service_of(name) == service).map(str::to_owned).collect();
            for name in &instances {
                env.system.process(name).signal(Signal::SIGTERM)?;
                env.system.process(name).ended().await?;
            }
            let has_rewound = rewind(env, service).await.is_ok();
            instances.iter().try_for_each(|name| env.system.process(name).restart())?;
            return Ok(has_rewound);
        }
        (Action::KillMidStep, Target::Process(name)) => {
            let take = async {
                let mut tx = env.pool(service_of(name)).begin().await?;
                tx.execute("SET LOCAL lock_timeout = '500ms'; LOCK effects IN EXCLUSIVE MODE").await.map(|_| tx)
            };
            *lock = tokio::time::timeout(TIMEOUT / 5, take).await.ok().and_then(Result::ok);
            return Ok(lock.is_some());
        }
        (Action::Terminate, _) => process(env, target).signal(Signal::SIGTERM)?,
        (Action::Freeze, _) => process(env, target).signal(Signal::SIGSTOP)?,
        _ => process(env, target).kill(),
    }
    Ok(true)
}

async fn recover(env: &mut Environment, ActiveFault { action, target, .. }: &ActiveFault) -> anyhow::Result<()> {
    match (action, target) {
        (_, Target::Postgres) => env.postgres.restart().await,
        (_, &Target::Provider(provider, operation)) => env.system.recover(provider, operation).await,
        (Action::Kill, &Target::Broker(broker)) => env.brokers[broker].restart().await,
        (Action::Kill | Action::KillMidStep | Action::Terminate, _) => process(env, target).restart(),
        (Action::Freeze, _) => process(env, target).signal(Signal::SIGCONT),
        _ => Ok(()),
    }
}

impl Action {
    /// How long it lasts. Half of the freezes outlast a lease and a session, and a provider loses replies for long enough to be called.
    fn millis(self, random: &mut fastrand::Rng) -> u64 {
        random.u64(match self {
            Self::Freeze | Self::LoseReplies => 3000..10_000,
            Self::KillMidStep => 1500..4500,
            _ => 500..3000,
        })
    }
}

fn process<'a>(env: &'a mut Environment, target: &Target) -> &'a mut Process {
    match target {
        Target::Process(name) => env.system.process(name),
        Target::Broker(broker) => &mut env.brokers[*broker].process,
        _ => unreachable!("only processes and brokers get signals"),
    }
}

/// Moves a group back by up to 500 records on each partition that it has read.
async fn rewind(env: &Environment, service: &str) -> anyhow::Result<()> {
    let kafka = env.kafka.clone();
    let consumer: BaseConsumer =
        kafka.client(&[("group.id", &kafka.on_broker(service)), ("enable.auto.commit", "false")]).create()?;
    let rewind = move || {
        let (mut all, mut back) = (TopicPartitionList::new(), TopicPartitionList::new());
        for topic in consumer
            .fetch_metadata(None, TIMEOUT)?
            .topics()
            .iter()
            .filter(|topic| kafka.in_namespace(topic.name()).is_some())
        {
            topic.partitions().iter().for_each(|partition| _ = all.add_partition(topic.name(), partition.id()));
        }
        for read in consumer.committed_offsets(all, TIMEOUT)?.elements() {
            if let Offset::Offset(offset) = read.offset() {
                back.add_partition_offset(read.topic(), read.partition(), Offset::Offset((offset - 500).max(0)))?;
            }
        }
        anyhow::Ok(consumer.commit(&back, CommitMode::Sync)?)
    };
    off_thread(3 * TIMEOUT, rewind).await.context("Kafka did not answer")?
}

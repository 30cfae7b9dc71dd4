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
use sqlx::AssertSqlSafe;

use crate::{Pace, pause, stage::Stage};

/// They are dealt like cards, so that any twelve in a row have one of each.
pub(crate) const KINDS: [(Harm, Victim); 12] = {
    use {Harm::*, Victim::*};
    [
        (Kill, Service),
        (Freeze, Service),
        (Kill, Relay),
        (Freeze, Relay),
        (Kill, Console),
        (Freeze, Console),
        (Kill, Broker),
        (Freeze, Broker),
        (Kill, Postgres),
        (CutConnections, Service),
        (RewindOffsets, Service),
        (LoseReplies, Providers),
    ]
};
const LEAST_GAP: Duration = Duration::from_millis(1500);
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Harm {
    Kill,
    Freeze,
    CutConnections,
    RewindOffsets,
    LoseReplies,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Victim {
    Service,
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

struct Wound {
    harm: Harm,
    target: Target,
    until: Instant,
}

/// Strikes until the count is full and all has healed. Returns how many there were of each kind.
pub(crate) async fn strike(stage: &mut Stage, pace: &Pace, seed: u64) -> anyhow::Result<BTreeMap<String, u32>> {
    let (mut dice, mut deck, mut wounds) = (fastrand::Rng::with_seed(!seed), Vec::new(), Vec::<Wound>::new());
    let (mut counts, mut last, mut next, mut has_rewound) = (BTreeMap::new(), Instant::now(), None, false);
    while pace.struck.get() < pace.faults || !wounds.is_empty() || pace.accepted.get() < pace.sagas {
        for wound in wounds.extract_if(.., |wound| wound.until <= Instant::now()).collect::<Vec<_>>() {
            heal(stage, &wound).await?;
        }
        stage.revive(|name| wounds.iter().any(|wound| wound.target == Target::Process(name.to_owned())))?;
        if deck.is_empty() {
            deck = KINDS.to_vec();
            dice.shuffle(&mut deck);
        }
        let (kind, target, millis) = next.get_or_insert_with(|| {
            let kind = deck.pop().expect("it has just been filled");
            // The first rewind is of the service whose handler only the inbox keeps from counting twice.
            let is_first_rewind = kind.0 == Harm::RewindOffsets && !std::mem::replace(&mut has_rewound, true);
            let target =
                if is_first_rewind { Target::Process("notifications".to_owned()) } else { pick(&mut dice, kind.1) };
            (kind, target, kind.0.millis(&mut dice))
        });
        let is_taken = |wound: &Wound| {
            wound.target == *target || matches!((&wound.target, &*target), (Target::Broker(_), Target::Broker(_)))
        };
        if pace.struck.get() < pace.faults
            && pace.calls_for_a_fault()
            && last.elapsed() > LEAST_GAP
            && !wounds.iter().any(is_taken)
        {
            // One that could not be dealt, as a cut while Postgres is down, is tried again and counts only once it has been.
            if harm(stage, kind.0, target).await? {
                eprintln!("{:>7} trips  fault {}: {:?} {target:?}", pace.accepted.get(), pace.struck.get() + 1, kind.0);
                *counts.entry(format!("{:?} {:?}", kind.0, kind.1)).or_default() += 1;
                wounds.push(Wound {
                    harm: kind.0,
                    target: target.clone(),
                    until: Instant::now() + Duration::from_millis(*millis),
                });
                pace.struck.update(|struck| struck + 1);
                next = None;
            }
            last = Instant::now();
        }
        pause(50).await;
    }
    Ok(counts)
}

fn pick(dice: &mut fastrand::Rng, victim: Victim) -> Target {
    use Provider::*;
    let services = Example::Trips.services();
    let service = services[dice.usize(..services.len())];
    match victim {
        Victim::Service => Target::Process(service.to_owned()),
        Victim::Relay => Target::Process(format!("{service}-relay")),
        Victim::Console => Target::Process("console".to_owned()),
        Victim::Broker => Target::Broker(dice.usize(..3)),
        Victim::Postgres => Target::Postgres,
        Victim::Providers => match dice.usize(..7) {
            place @ ..5 => Target::Provider([Airline, Hotel, CarHire, Bank, Mail][place], Operation::Order),
            place => Target::Provider([Airline, Hotel][place - 5], Operation::Cancel),
        },
    }
}

/// Returns whether it could be done now.
async fn harm(stage: &mut Stage, harm: Harm, target: &Target) -> anyhow::Result<bool> {
    match (harm, target) {
        (_, Target::Postgres) => stage.postgres.crash().await?,
        (_, &Target::Provider(provider, operation)) => {
            stage.system.fault(provider, operation, Fault::LoseReply).await?
        }
        (Harm::CutConnections, Target::Process(name)) => {
            let cut = format!(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{}'",
                stage.system.database(name).name()
            );
            let cut = sqlx::query(AssertSqlSafe(cut)).execute(stage.pool("console"));
            return Ok(tokio::time::timeout(PATIENCE / 5, cut)
                .await
                .is_ok_and(|cut| cut.is_ok_and(|cut| cut.rows_affected() > 0)));
        }
        (Harm::RewindOffsets, Target::Process(name)) => {
            // Kafka takes a commit from outside only for a group that has no members.
            stage.system.process(name).signal(Signal::SIGTERM)?;
            stage.system.process(name).ended().await?;
            let has_rewound = rewind(stage, name).await.is_ok();
            stage.system.process(name).restart()?;
            return Ok(has_rewound);
        }
        (Harm::Freeze, _) => process(stage, target).signal(Signal::SIGSTOP)?,
        _ => process(stage, target).kill(),
    }
    Ok(true)
}

async fn heal(stage: &mut Stage, Wound { harm, target, .. }: &Wound) -> anyhow::Result<()> {
    match (harm, target) {
        (_, Target::Postgres) => stage.postgres.restart().await,
        (_, &Target::Provider(provider, operation)) => stage.system.recover(provider, operation).await,
        (Harm::Kill, &Target::Broker(broker)) => stage.brokers[broker].restart().await,
        (Harm::Kill, _) => process(stage, target).restart(),
        (Harm::Freeze, _) => process(stage, target).signal(Signal::SIGCONT),
        _ => Ok(()),
    }
}

impl Harm {
    /// How long it lasts. Half of the freezes outlast a lease and a session, and a provider is deaf for long enough to be called.
    fn millis(self, dice: &mut fastrand::Rng) -> u64 {
        dice.u64(if matches!(self, Self::Freeze | Self::LoseReplies) { 3000..10_000 } else { 500..3000 })
    }
}

fn process<'a>(stage: &'a mut Stage, target: &Target) -> &'a mut Process {
    match target {
        Target::Process(name) => stage.system.process(name),
        Target::Broker(broker) => &mut stage.brokers[*broker].process,
        _ => unreachable!("only processes and brokers get signals"),
    }
}

/// Moves a group back by up to 500 records on each partition that it has read.
async fn rewind(stage: &Stage, service: &str) -> anyhow::Result<()> {
    let kafka = stage.kafka.clone();
    let consumer: BaseConsumer =
        kafka.client(&[("group.id", &kafka.on_broker(service)), ("enable.auto.commit", "false")]).create()?;
    let rewind = move || {
        let (mut all, mut back) = (TopicPartitionList::new(), TopicPartitionList::new());
        for topic in consumer
            .fetch_metadata(None, PATIENCE)?
            .topics()
            .iter()
            .filter(|topic| kafka.in_namespace(topic.name()).is_some())
        {
            topic.partitions().iter().for_each(|partition| _ = all.add_partition(topic.name(), partition.id()));
        }
        for read in consumer.committed_offsets(all, PATIENCE)?.elements() {
            if let Offset::Offset(offset) = read.offset() {
                back.add_partition_offset(read.topic(), read.partition(), Offset::Offset((offset - 500).max(0)))?;
            }
        }
        anyhow::Ok(consumer.commit(&back, CommitMode::Sync)?)
    };
    off_thread(3 * PATIENCE, rewind).await.context("Kafka did not answer")?
}

//! A rolling upgrade. Each process of an earlier release is replaced in turn, beside a second instance that stays
//! on that release for a while.

use std::{collections::BTreeMap, path::Path, time::Duration};

use amends_test::{Process, Signal, eventually_within, free_address};
use amends_tests::succeeded;
use anyhow::{Context, Result, ensure};
use demo::{Example, Launch};

use crate::{
    Schedule,
    environment::{Environment, ready},
    faults::Role,
};

/// How often each upgrade stops a process. Each time lets more trips in.
pub(crate) const RESTARTS: u32 = 3;

/// One process to replace, and today's way to start it.
pub(crate) struct Upgrade {
    kind: Role,
    launch: Launch,
}

/// Starts the system with the programs in `release`, and returns the upgrades in order. Half of the services go
/// before their relays and half after. The console goes in the middle, so that both of its versions read both of theirs.
pub(crate) async fn begin(env: &mut Environment, release: &Path) -> Result<Vec<Upgrade>> {
    let upgrade = |kind, name: &str| Upgrade { kind, launch: env.system.launch(name).clone() };
    let mut upgrades = Vec::new();
    for (place, service) in Example::Trips.services().iter().enumerate() {
        let mut pair = [upgrade(Role::Service, service), upgrade(Role::Relay, &format!("{service}-relay"))];
        pair.rotate_left(place % 2);
        upgrades.extend(pair);
    }
    upgrades.insert(upgrades.len() / 2, upgrade(Role::Console, "console"));
    env.system.use_release(release);
    env.system.start_all().await.map(|()| upgrades)
}

/// Makes the upgrades while trips come in. Returns how many there were of each kind.
pub(crate) async fn roll(
    env: &mut Environment,
    schedule: &Schedule,
    upgrades: Vec<Upgrade>,
) -> Result<BTreeMap<String, u32>> {
    let mut counts = BTreeMap::new();
    for upgrade in upgrades {
        let name = upgrade.launch.name.clone();
        eprintln!("{:>7} trips  upgrading {name}", schedule.accepted.get());
        *counts.entry(format!("Upgrade {:?}", upgrade.kind)).or_default() += 1;
        replace(env, schedule, upgrade).await.with_context(|| format!("the upgrade of {name} failed"))?;
    }
    Ok(counts)
}

async fn replace(env: &mut Environment, schedule: &Schedule, Upgrade { kind, launch }: Upgrade) -> Result<()> {
    let (name, address) = (launch.name.clone(), free_address().to_string());
    let url = format!("http://{address}");
    let mut old = env.system.another(&name, &[("AMENDS_LISTEN", &address)])?;
    ready(&old, &url).await?;

    schedule.injected.update(|injected| injected + 1);
    env.system.replace(launch.clone()).await?;
    if kind == Role::Relay {
        // A relay does not migrate. Where its service has yet to, it waits for this.
        let migrate = move || launch.to_command().arg("migrate").output();
        succeeded(tokio::task::spawn_blocking(migrate).await??)?;
    }
    env.system.ready(&name).await?;

    // The old release must also start on the new schema, as it does after a crash or a rollback.
    stop(&mut old).await?;
    old.restart()?;
    ready(&old, &url).await?;
    trips_flow(env, schedule).await.context("with both versions running")?;

    stop(&mut old).await?;
    trips_flow(env, schedule).await.context("with the new version alone")?;
    env.restart_exited(|_| false)
}

/// Lets more trips in, and waits until the console has one of them as completed. That takes every process, so a mix
/// of versions that does not work is found now, and cannot catch up once all are new.
async fn trips_flow(env: &Environment, schedule: &Schedule) -> Result<()> {
    let now: String = sqlx::query_scalar("SELECT now()::text").fetch_one(env.pool("console")).await?;
    schedule.injected.update(|injected| injected + 1);
    let completed = format!("SELECT count(*) FROM console.sagas WHERE status = 'completed' AND started_at > '{now}'");
    eventually_within(Duration::from_mins(3), "a new trip to complete", async || {
        ensure!(env.count("console", &completed).await? > 0, "none has");
        Ok(())
    })
    .await
}

async fn stop(process: &mut Process) -> Result<()> {
    ensure!(process.exit_status().is_none(), "the old release ended by itself:\n{}", process.log_tail());
    process.signal(Signal::SIGTERM)?;
    process.ended().await.map(drop)
}

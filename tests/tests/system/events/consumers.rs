//! One effect for each event, whatever becomes of the process and its partitions.

use std::time::Duration;

use amends_test::Signal;
use amends_tests::{Act, Job};
use rdkafka::admin::{AdminOptions, NewPartitions};

use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, becomes},
};

#[tokio::test]
async fn a_kill_during_a_handler_or_just_after_its_commit_leaves_one_effect() -> Result {
    let rig = Rig::new().await?;
    let _relay = rig.start("outbox-relay")?;
    // No offset is ever committed, so each restart is given every record again.
    let forgetful = rig.launch("fixture jobs --attempts 1").with("AMENDS_KAFKA_AUTO_COMMIT_INTERVAL_MS", "3600000");
    let mut service = rig.spawn(&forgetful)?;
    rig.publish([Job::new("committed", Act::Succeed)]).await?;
    rig.effects(["committed"]).await?;
    rig.publish([Job::new("cut short", Act::Wait)]).await?;
    rig.tried("cut short").await?;
    service.kill();

    rig.heal("cut short").await?;
    rig.publish([Job::new("last", Act::Succeed).keyed("committed")]).await?;
    service.restart()?;
    rig.effects(["committed", "cut short", "last"]).await
}

#[tokio::test]
async fn an_offset_is_not_committed_before_its_record_is_in_postgres() -> Result {
    let rig = Rig::new().await?;
    let (_relay, mut service) = rig.service("jobs")?;
    let mut lock = rig.pool().begin().await?;
    sqlx::query("LOCK amends.inbox").execute(&mut *lock).await?;
    rig.publish([Job::new("read but not stored", Act::Succeed)]).await?;
    rig.expect("SELECT count(*) > 0 FROM pg_locks WHERE relation = 'amends.inbox'::regclass AND NOT granted", ["true"])
        .await?;
    // Closing commits whatever offsets the consumer has stored.
    service.signal(Signal::SIGTERM)?;
    service.ended().await?;
    lock.rollback().await?;

    service.restart()?;
    rig.effects(["read but not stored"]).await
}

#[tokio::test]
async fn a_handler_may_outlast_the_poll_interval_its_lease_and_a_rebalance() -> Result {
    let rig = Rig::new().await?;
    rig.recreate("jobs", 4).await?;
    let _relay = rig.start("outbox-relay")?;
    let instance = rig.launch("fixture jobs").with("AMENDS_KAFKA_MAX_POLL_INTERVAL_MS", "6000");
    let first = rig.spawn(&instance)?;
    rig.publish([Job::new("long", Act::Sleep(Duration::from_secs(9)))]).await?;
    rig.tried("long").await?;
    let _second = rig.spawn(&instance)?;
    rig.effects(["long"]).await?;

    rig.produce("jobs", (0..4).map(|n| Raw { partition: Some(n), ..Raw::job(&n.to_string()) })).await?;
    rig.effects(["long", "0", "1", "2", "3"]).await?;
    assert!(!first.log().contains("WARN"), "{}", first.log());
    rig.expect("SELECT count(*) FROM tries", ["5"]).await
}

#[tokio::test]
async fn a_worker_that_was_frozen_past_its_lease_is_fenced() -> Result {
    let rig = Rig::new().await?;
    let (_relay, mut frozen) = rig.service("jobs")?;
    rig.publish([Job::new("contested", Act::Wait)]).await?;
    rig.tried("contested").await?;
    frozen.signal(Signal::SIGSTOP)?;
    rig.heal("contested").await?;
    let _successor = rig.start("fixture jobs")?;
    rig.effects(["contested"]).await?;

    frozen.signal(Signal::SIGCONT)?;
    becomes(true, async || Ok(frozen.log().contains("an attempt is void"))).await?;
    rig.effects(["contested"]).await
}

#[tokio::test]
async fn an_event_is_one_for_each_handler_source_and_id() -> Result {
    let rig = Rig::new().await?;
    let _service = rig.start("fixture jobs --handlers a,b")?;
    let from = |source, name| Raw::job(name).header("ce_id", "1").header("ce_source", source);
    let records = [from("north", "north"), from("south", "south"), from("north", "again"), Raw::job("last")];
    rig.produce("jobs", records.map(|raw| Raw { key: Some(b"k".to_vec()), ..raw })).await?;
    let effects = ["a north", "a south", "a last", "b north", "b south", "b last"];
    rig.expect("SELECT worker, name FROM effects ORDER BY worker, place", effects).await
}

#[tokio::test]
async fn no_event_is_missed_in_an_old_a_grown_or_a_recreated_topic() -> Result {
    let rig = Rig::new().await?;
    rig.produce("jobs", ["early-1", "early-2"].map(Raw::job)).await?;
    let mut service = rig.start("fixture jobs")?;
    rig.effects(["early-1", "early-2"]).await?;

    let name = rig.topics.settings().on_broker("jobs");
    rig.topics.admin().create_partitions([&NewPartitions::new(&name, 2)], &AdminOptions::new()).await?;
    rig.produce("jobs", [Raw { partition: Some(1), ..Raw::job("grown") }]).await?;
    rig.effects(["early-1", "early-2", "grown"]).await?;

    // The new topic is past the old offset before the consumer looks again.
    service.signal(Signal::SIGSTOP)?;
    rig.recreate("jobs", 2).await?;
    let new =
        ["new-1", "new-2", "new-3"].map(|name| Raw { partition: Some(0), key: Some(b"k".to_vec()), ..Raw::job(name) });
    rig.produce("jobs", new).await?;
    service.signal(Signal::SIGCONT)?;
    rig.expect("SELECT name FROM effects ORDER BY place OFFSET 3", ["new-1", "new-2", "new-3"]).await
}

#[tokio::test]
async fn a_panic_and_an_abort_both_end_as_cases_with_their_attempts_counted() -> Result {
    let rig = Rig::new().await?;
    let ((_relay, mut service), console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([Job::new("panic", Act::Panic)]).await?;
    console.cases::<1>().await?;
    rig.publish([Job::new("abort", Act::Abort)]).await?;
    // The first crash casts suspicion, and the next two are the two attempts.
    for _ in 0..3 {
        assert!(!service.ended().await?.success());
        service.restart()?;
    }

    let [panic, abort] = console.cases().await?;
    assert_eq!((&*panic.error, panic.attempts, abort.attempts), ("panicked: panic is too much", 2, 2));
    assert_has(&abort.error, "the process died");
    rig.publish([Job::new("after", Act::Succeed)]).await?;
    rig.effects(["after"]).await
}

#[tokio::test]
async fn sigterm_during_a_long_handler_spends_no_attempt() -> Result {
    let rig = Rig::new().await?;
    let (_relay, mut service) = rig.service("jobs --attempts 1")?;
    rig.publish([Job::new("long", Act::Sql("SELECT pg_sleep(600)".into()))]).await?;
    rig.tried("long").await?;
    service.signal(Signal::SIGTERM)?;
    assert!(service.ended().await?.success());

    let task = rig.rows("SELECT attempts, suspect, lease IS NULL, case_id IS NULL FROM amends.tasks").await?;
    assert_eq!(task, ["0 false true true"]);
    rig.heal("long").await?;
    service.restart()?;
    rig.effects(["long"]).await
}

#[tokio::test]
async fn odd_records_are_read_or_kept_as_a_case_each() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    for codec in ["gzip", "snappy", "lz4", "zstd"] {
        // A batch is compressed only if that makes it smaller.
        rig.produce_compressed("jobs", codec, [Raw::job(codec).header("padding", "x".repeat(4000))]).await?;
    }
    let nameless = Raw::job("nameless");
    let odd = [
        Raw::job("binary-header").header([0xff, 0xfe], "value"),
        Raw::job("other-type").header("ce_type", "test.unheard-of"),
        nameless.clone().without("ce_id"),
        nameless.clone().without("ce_id"),
        nameless.clone().header("ce_id", ""),
        nameless.without("ce_type"),
        Raw::job("last"),
    ];
    rig.produce("jobs", odd).await?;

    rig.effects(["gzip", "snappy", "lz4", "zstd", "binary-header", "last"]).await?;
    for case in console.cases::<4>().await? {
        assert_has(&case.error, "not a CloudEvent");
    }
    Ok(())
}

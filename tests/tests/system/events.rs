//! The event layer.

mod backpressure;
mod consumers;
mod dead_letters;
mod deletions;
mod direct;
mod groups;
mod outages;
mod readiness;
mod start_up;
mod topic_ids;
mod transactions;

use std::time::Duration;

use amends::Outgoing;
use amends_tests::{Act, Job};

use crate::{Result, support::Rig};

#[tokio::test]
async fn an_event_leaves_only_if_its_transaction_commits_and_its_trace_goes_on() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service("jobs")?;
    let mut abandoned = rig.pool().begin().await?;
    amends::publish(&mut abandoned, &Job::new("abandoned", Act::Succeed)).await?;
    abandoned.rollback().await?;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let job = Outgoing::new(&Job::new("kept", Act::Succeed))?.header("traceparent", trace);
    let id = job.publish(&mut *rig.pool().acquire().await?).await?.to_string();

    rig.effects(["kept"]).await?;
    let sent = &rig.arrivals("jobs", 1).await?[0];
    let headers = ["ce_specversion", "ce_id", "ce_source", "ce_type", "content-type"].map(|name| sent.header(name));
    assert_eq!(headers, ["1.0", &id, rig.database.name(), "test.job", "application/json"].map(Some));
    assert!(sent.header("ce_time").unwrap().parse::<amends_core::Timestamp>().is_ok());
    assert_eq!(sent.key.as_deref(), Some("kept"));
    assert_eq!(rig.arrivals("done", 1).await?[0].header("traceparent"), Some(trace));
    Ok(())
}

#[tokio::test]
async fn keys_are_handled_in_parallel_and_each_in_order() -> Result {
    let rig = Rig::new().await?;
    let _running = (rig.service("jobs --attempts 3")?, rig.start("fixture jobs --attempts 3")?);
    let act = |n| if n % 7 == 3 { Act::FailAtFirst(2) } else { Act::Succeed };
    let busy = (0..100).map(|n| Job::new(&format!("{n}"), act(n)).keyed(&format!("key-{}", n % 5)));
    let held = [Job::new("slow", Act::Wait), Job::new("behind", Act::Succeed).keyed("slow")];
    rig.publish(held.into_iter().chain(busy)).await?;

    rig.expect("SELECT count(*), count(DISTINCT name) FROM effects", ["100 100"]).await?;
    let overtaken = "SELECT a.name FROM effects a, effects b
                     WHERE a.name::int % 5 = b.name::int % 5 AND a.name::int < b.name::int AND a.place > b.place";
    rig.expect(overtaken, []).await?;
    rig.heal("slow").await?;
    rig.expect("SELECT name FROM effects WHERE name ~ '[a-z]' ORDER BY place", ["slow", "behind"]).await
}

#[tokio::test]
async fn a_retry_waits_in_the_database_and_holds_back_only_its_key() -> Result {
    let rig = Rig::new().await?;
    let (_relay, mut service) = rig.service("jobs --attempts 5 --pause-ms 3600000")?;
    let keyless = |name, act| Job { key: None, ..Job::new(name, act) };
    let failing = [Job::new("first", Act::FailAtFirst(99)), keyless("keyless", Act::FailAtFirst(99))];
    rig.publish(failing.into_iter().chain([Job::new("second", Act::Succeed).keyed("first")])).await?;
    let backing_off = "SELECT attempts FROM amends.tasks WHERE due_at > now() + interval '40 min'";
    rig.expect(backing_off, ["1", "1"]).await?;

    service.restart()?;
    rig.publish([Job::new("other", Act::Succeed), keyless("free", Act::Succeed)]).await?;
    rig.effects(["other", "free"]).await?;
    rig.heal("first").await?;
    rig.sql("UPDATE amends.tasks SET due_at = now() WHERE attempts > 0").await?;
    rig.effects(["other", "free", "first", "second"]).await?;
    rig.expect("SELECT max(attempt) FROM tries WHERE name = 'first'", ["2"]).await
}

#[tokio::test]
async fn a_scheduled_event_counts_from_when_it_is_due() -> Result {
    let rig = Rig::new().await?;
    let mut db = rig.pool().acquire().await?;
    let job = |name| Job::new(name, Act::Succeed).keyed("k");
    amends::schedule(&mut db, &job("far"), Duration::from_secs(3600)).await?;
    let withdrawn = amends::schedule(&mut db, &job("withdrawn"), Duration::ZERO).await?;
    assert!(amends::unschedule(&mut db, withdrawn).await?);
    // No relay is running, so this one has not moved when the next of its key is published.
    let due = amends::schedule(&mut db, &job("due"), Duration::ZERO).await?;
    let after = amends::publish(&mut db, &job("after")).await?;
    assert!(!amends::unschedule(&mut db, after).await?);
    amends::schedule(&mut db, &job("soon"), Duration::from_millis(1500)).await?;
    let soon = rig.rows("SELECT due_at FROM amends.scheduled ORDER BY place DESC LIMIT 1").await?;

    let _running = rig.service("jobs")?;
    rig.expect("SELECT name FROM effects ORDER BY place", ["due", "after", "soon"]).await?;
    assert!(!amends::unschedule(&mut db, due).await?);
    let early =
        format!("SELECT created_at < '{}' FROM amends.outbox WHERE encode(payload, 'escape') LIKE '{{%soon%'", soon[0]);
    rig.expect(&early, ["false"]).await?;
    rig.expect("SELECT count(*) FROM amends.scheduled", ["1"]).await
}

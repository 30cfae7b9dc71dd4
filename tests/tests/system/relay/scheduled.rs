//! Scheduled events: their order beside published ones, at any isolation level and in any number.

use futures_util::future::try_join_all;
use sqlx::{AssertSqlSafe, Executor};

use super::{assert_in_key_order, backlog_becomes, left_open, metric_becomes, publish};
use crate::{
    Result,
    support::{Rig, Seen, assert_has, failed},
};

/// SQL that schedules the numbers up to `count` in `jobs`, with one key and one time.
fn schedule_numbers(due: &str, key: &str, count: u32) -> String {
    format!(
        "SELECT count(amends.schedule({due}, 'jobs', '{key}', 'test', n::text)) FROM generate_series(1, {count}) n;"
    )
}

#[tokio::test]
async fn serializable_transactions_on_different_keys_never_conflict() -> Result {
    let rig = Rig::new().await?;
    let remind = |key: &str| format!("SELECT amends.schedule(now() + '1 day', 'jobs', '{key}', 'test', 'reminder')");
    let mut transactions = Vec::new();
    for key in ["a", "b", "c"] {
        let reminder = rig.rows(&remind(key)).await?.remove(0);
        let mut tx = rig.pool().begin_with("BEGIN ISOLATION LEVEL SERIALIZABLE").await?;
        let publish = publish("jobs", &[&format!("{key}:{key}")]);
        tx.execute(AssertSqlSafe(format!("{publish} SELECT amends.unschedule('{reminder}')"))).await?;
        transactions.push((key, tx));
    }
    for (key, tx) in &mut transactions {
        tx.execute(AssertSqlSafe(remind(key))).await?;
    }
    for (_, tx) in transactions {
        tx.commit().await?;
    }

    let published = "SELECT amends.unschedule(event_id) FROM amends.scheduled WHERE due_at <= now()";
    assert!(rig.rows(published).await?.iter().all(|withdrawn| withdrawn == "false"));
    let relay_started =
        rig.rows("SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS.US')").await?.remove(0);
    let _relay = rig.start("outbox-relay")?;
    for seen in rig.arrivals("jobs", 3).await? {
        assert!(seen.header("ce_time") < Some(&relay_started), "{seen:?}");
    }
    assert_eq!(rig.json("outbox-relay status --json")?["scheduled"], 3);
    Ok(())
}

#[tokio::test]
async fn a_database_that_is_serializable_by_default_gets_each_event_sent_once() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&format!("ALTER DATABASE \"{}\" SET default_transaction_isolation = serializable", rig.database.name()))
        .await?;
    let relay = rig.start("outbox-relay")?;
    let writer = async |key: usize| {
        let mut connection = left_open(&rig, "COMMIT").await?;
        for n in (0..200).step_by(2) {
            let both = format!(
                "SELECT amends.schedule(clock_timestamp(), 'jobs', '{key}', 'test', '{n}');
                 SELECT amends.publish('jobs', '{key}', 'test', '{}')",
                n + 1
            );
            connection.execute(AssertSqlSafe(both)).await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..4).map(writer)).await?;
    assert_in_key_order(&rig.arrivals("jobs", 800).await?);
    assert_eq!(rig.read("jobs")?.len(), 800);
    assert!(!relay.log().contains("serialize"), "{}", relay.log());
    Ok(())
}

#[tokio::test]
async fn a_keys_order_holds_across_isolation_levels_and_old_snapshots() -> Result {
    let rig = Rig::new().await?;
    let mut old = left_open(&rig, "SELECT").await?;
    rig.sql(&schedule_numbers("now()", "k", 1)).await?;
    let at = |level: &str, n: u32| {
        format!("SET TRANSACTION ISOLATION LEVEL {level}; {}", publish("jobs", &[&format!("k:{n}")]))
    };
    rig.sql(&at("SERIALIZABLE", 2)).await?;
    old.execute(AssertSqlSafe(publish("jobs", &["k:3"]) + "COMMIT")).await?;
    rig.sql(&at("READ COMMITTED", 4)).await?;
    rig.sql(&at("REPEATABLE READ", 5)).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["1", "2", "3", "4", "5"]).await
}

#[tokio::test]
async fn publishers_do_not_wait_for_each_other_over_the_events_that_are_due() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&(schedule_numbers("now()", "a", 1) + &schedule_numbers("now()", "b", 1))).await?;
    let (mut one, mut other) = (rig.pool().begin().await?, rig.pool().begin().await?);
    one.execute(AssertSqlSafe(publish("jobs", &["a:2"]))).await?;
    other
        .execute(AssertSqlSafe(format!("SET LOCAL lock_timeout = '1s'; {}", publish("jobs", &["b:2", "a:3"]))))
        .await?;
    one.execute(AssertSqlSafe(publish("jobs", &["b:3"]))).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["1", "1"]).await?;
    one.rollback().await?;
    other.commit().await?;
    assert_in_key_order(&rig.arrivals("jobs", 4).await?);
    Ok(())
}

#[tokio::test]
async fn a_clock_that_is_set_back_does_not_reorder_the_events_that_wait_for_their_turn() -> Result {
    let rig = Rig::new().await?;
    let serializable = |event| format!("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {}", publish("jobs", &[event]));
    rig.sql(&schedule_numbers("now() + '1 day'", "other", 1)).await?;
    rig.sql(&serializable("k:1")).await?;
    // To the database this is the same as its clock losing three seconds.
    rig.sql("UPDATE amends.scheduled SET due_at = due_at + '3 s'").await?;
    rig.sql("SELECT setval('amends.last_queued_at', last_value + 3000000) FROM amends.last_queued_at").await?;
    rig.sql(&publish("jobs", &["k:2"])).await?;
    rig.sql(&serializable("k:3")).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["1", "2", "3"]).await
}

#[tokio::test]
async fn scheduled_events_neither_fail_an_old_snapshot_nor_wait_behind_another_keys_lock() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&(schedule_numbers("now()", "locked", 9000) + &schedule_numbers("now()", "free", 2))).await?;
    let mut withdrawing =
        left_open(&rig, "SELECT amends.unschedule(event_id) FROM amends.scheduled WHERE place = 1").await?;
    let mut old = left_open(&rig, "SELECT 1").await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("jobs", ["1", "2"]).await?;

    old.execute("SELECT amends.publish('jobs', 'free', 'test', '3'); COMMIT").await?;
    withdrawing.execute("ROLLBACK").await?;
    assert_in_key_order(&rig.arrivals("jobs", 9003).await?);
    Ok(())
}

#[tokio::test]
async fn a_flood_of_one_key_at_one_time_drains_in_order_and_holds_up_no_other_topic() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&(schedule_numbers("now()", "k", 60_000) + "ANALYZE amends.scheduled")).await?;
    rig.sql("SELECT amends.schedule(now(), 'jobs', 'k', 'test', '60001'), amends.schedule(now(), 'done', 'k', 'test', 'due')")
        .await?;
    rig.sql(&publish("done", &["other:published"])).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.arrive("done", ["published", "due"]).await?;
    assert_eq!(rig.rows("SELECT max(id) < 10000 FROM amends.outbox WHERE topic = 'done'").await?, ["true"]);

    backlog_becomes(&rig, 0, 0).await?;
    let arrivals = rig.arrivals("jobs", 60_001).await?;
    assert_in_key_order(&arrivals);
    assert_eq!(arrivals.last().map(Seen::label).as_deref(), Some("60001"));
    Ok(())
}

#[tokio::test]
async fn overdue_events_count_as_pending_from_when_they_were_due() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&(schedule_numbers("now() - interval '1 h'", "k", 3000) + &schedule_numbers("now() + '1 h'", "k", 7)))
        .await?;
    let _withdrawing =
        left_open(&rig, "SELECT amends.unschedule(event_id) FROM amends.scheduled WHERE place = 1").await?;
    let (_relay, url) = rig.serve(rig.launch("outbox-relay")).await?;

    let status = rig.json("outbox-relay status --json")?;
    assert_eq!((&status["pending"], &status["scheduled"]), (&3000.into(), &7.into()));
    assert!(status["oldest_pending_seconds"].as_f64() >= Some(3600.0));
    metric_becomes(&url, "amends_relay_pending 3000").await?;
    metric_becomes(&url, "amends_relay_leader 1").await?;
    assert_has(&failed(rig.launch("outbox-relay doctor").to_command().output()?)?, "end the open transaction");
    Ok(())
}

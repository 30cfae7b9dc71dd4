//! What a crash of Postgres, or an operator with psql, takes away under a relay.

use std::process::Command;

use amends_test::{Signal, eventually};
use anyhow::ensure;

use super::{FREEZE_LEASE, backlog_becomes, metric_becomes, publish, readiness_has};
use crate::{
    Result,
    support::{OwnPostgres, Rig, Servers, assert_has, becomes, failed, pgbouncer, succeeded},
};

#[tokio::test]
async fn an_event_is_sent_though_crash_recovery_gave_it_a_transaction_id_that_the_relay_had_seen() -> Result {
    // Only the WAL writer writes the WAL here, so freezing it decides what the crash loses.
    let postgres = OwnPostgres::with(&["synchronous_commit=off"]).await?;
    let rig = Rig::on(Servers::with_postgres(&postgres)?).await?;
    let (_bouncer, pooled) = pgbouncer(&rig.database.url().replace("postgres@", "postgres:unused@"), "").await?;
    let mut relay = rig.spawn(&rig.launch("outbox-relay").with("DATABASE_URL", &pooled))?;
    rig.sql(&publish("jobs", &["k:durable"])).await?;
    rig.arrive("jobs", ["durable"]).await?;
    backlog_becomes(&rig, 0, 0).await?;
    rig.sql("CHECKPOINT").await?;

    let writer = rig.rows("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'").await?.remove(0);
    let signal_writer = |signal: &str| succeeded(Command::new("kill").args([signal, &writer]).output()?);
    signal_writer("-STOP")?;
    rig.sql("DO $$ BEGIN FOR n IN 1..200 LOOP PERFORM pg_current_xact_id(); ROLLBACK; END LOOP; END $$").await?;
    rig.sql(&publish("jobs", &["k:forgotten"])).await?;
    rig.arrive("jobs", ["durable", "forgotten"]).await?;
    // Between two transactions, the pooler keeps all word of the crash from the relay.
    eventually("the relay to be frozen while idle", async || {
        relay.signal(Signal::SIGCONT)?;
        rig.expect("SELECT highest_id FROM amends.relay_cursor", ["2"]).await?;
        relay.signal(Signal::SIGSTOP)?;
        let busy = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND state <> 'idle'";
        ensure!(rig.rows(busy).await?.len() == 1, "it is in a transaction");
        Ok(())
    })
    .await?;
    let before = rig.rows("SELECT pg_postmaster_start_time()").await?;
    signal_writer("-KILL")?;

    becomes(["1"], async || rig.rows("SELECT count(*) FROM amends.outbox").await).await?;
    assert_eq!(rig.rows("SELECT pg_postmaster_start_time()").await?, before);
    rig.sql(&publish("jobs", &["k:after"])).await?;
    relay.signal(Signal::SIGCONT)?;
    rig.arrive("jobs", ["durable", "forgotten", "after"]).await
}

#[tokio::test]
async fn a_running_relay_puts_back_each_row_that_is_deleted_and_sends_nothing_twice() -> Result {
    let rig = Rig::new().await?;
    rig.sql("UPDATE amends.relay_lease SET relay = 'gone', token = gen_random_uuid(), expires_at = now() + '1 h'")
        .await?;
    let relay = rig.start("outbox-relay")?;
    let tables = ["relay_lease", "relay_cursor", "installation", "server_epoch"];
    for (sent, table) in (1..).zip(tables) {
        rig.sql(&publish("jobs", &[&format!("k:{table}")])).await?;
        rig.expect("SELECT highest_id FROM amends.relay_cursor", [&sent.to_string()]).await?;
        rig.sql(&format!("DELETE FROM amends.{table}")).await?;
        rig.expect(&format!("SELECT count(*) FROM amends.{table}"), ["1"]).await?;
    }
    rig.sql(&publish("jobs", &["k:last"])).await?;
    rig.arrivals("jobs", 5).await?;
    assert_eq!(rig.read("jobs")?.len(), 5);
    assert_has(&relay.log(), "the row of amends.relay_lease was deleted");
    assert!(!relay.log().contains("another relay"));
    Ok(())
}

#[tokio::test]
async fn tables_emptied_while_no_relay_runs_cost_duplicates_under_the_same_identity() -> Result {
    let rig = Rig::new().await?;
    let mut relay = rig.start("outbox-relay")?;
    rig.sql(&publish("jobs", &["k:1"])).await?;
    let first = rig.arrivals("jobs", 1).await?.remove(0);
    relay.kill();
    rig.sql(&publish("jobs", &["k:2"])).await?;
    rig.sql("TRUNCATE amends.relay_lease, amends.relay_cursor, amends.installation, amends.migrations").await?;

    let doctor = || failed(rig.launch("outbox-relay doctor").to_command().output()?);
    assert_has(&doctor()?, "run `outbox-relay migrate`");
    assert_has(&rig.run("outbox-relay migrate")?, "was already");
    assert_has(
        &doctor()?,
        "the row of amends.installation and of amends.relay_lease and of amends.relay_cursor is gone",
    );
    relay.restart()?;
    rig.arrive("jobs", ["1", "2"]).await?;
    assert_eq!(rig.read("jobs")?[..2], [first.clone(), first]);
    Ok(())
}

#[tokio::test]
async fn parked_events_outlast_a_truncated_outbox_and_the_deletion_of_the_one_ahead() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("small", 1, &[("max.message.bytes", "5000")]).await?;
    let _relay = rig.start("outbox-relay")?;
    rig.sql(&publish("small", &["k:1!", "k:2"])).await?;
    backlog_becomes(&rig, 0, 2).await?;
    rig.sql("TRUNCATE amends.outbox RESTART IDENTITY").await?;
    rig.sql(&publish("small", &["k:3", "k:4"])).await?;
    backlog_becomes(&rig, 0, 4).await?;

    rig.sql("DELETE FROM amends.parked WHERE state = 'refused'").await?;
    rig.arrive("small", ["2", "3", "4"]).await
}

#[tokio::test]
async fn an_event_with_the_id_of_a_parked_one_stops_the_relay_with_the_cure_and_is_not_lost() -> Result {
    let rig = Rig::new().await?;
    let (_relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    rig.sql(&publish("later", &["k:1"])).await?;
    backlog_becomes(&rig, 0, 1).await?;
    rig.sql("DELETE FROM amends.outbox; ALTER TABLE amends.outbox ALTER id RESTART").await?;
    rig.sql(&publish("later", &["k:2"])).await?;

    let cure = "UPDATE amends.parked SET id = id - 1e18";
    readiness_has(&url, cure).await?;
    rig.sql(cure).await?;
    rig.topics.add("later", 1, &[]).await?;
    rig.arrive("later", ["1", "2"]).await
}

#[tokio::test]
async fn a_standby_and_the_doctor_both_tell_of_a_leader_that_gets_nothing_done() -> Result {
    let rig = Rig::new().await?;
    let (_relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    metric_becomes(&url, "amends_relay_leader 1").await?;
    readiness_has(&url, "ready").await?;
    rig.sql(&format!("UPDATE amends.relay_lease SET relay = 'stuck', token = gen_random_uuid(); {FREEZE_LEASE}"))
        .await?;
    metric_becomes(&url, "amends_relay_leader 0").await?;
    rig.sql(&publish("jobs", &["k:1"])).await?;

    readiness_has(&url, "outbox-progress: events are pending, none has left the outbox").await?;
    assert_has(&failed(rig.launch("outbox-relay doctor").to_command().output()?)?, "none has left the outbox");
    rig.sql("DROP TRIGGER frozen ON amends.relay_lease").await?;
    rig.arrive("jobs", ["1"]).await?;
    readiness_has(&url, "ready").await?;
    rig.run("outbox-relay doctor").map(drop)
}

#[tokio::test]
async fn a_relay_leaves_a_restore_alone_until_it_has_its_indexes() -> Result {
    let rig = Rig::new().await?;
    rig.sql("DELETE FROM amends.relay_lease; DROP INDEX amends.outbox_xid").await?;
    rig.sql("ALTER TABLE amends.relay_lease DROP CONSTRAINT relay_lease_pkey").await?;
    let (_relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    readiness_has(&url, "lacks indexes, as during a restore").await?;
    assert_eq!(rig.rows("SELECT count(*) FROM amends.relay_lease").await?, ["0"]);

    let report = failed(rig.launch("outbox-relay doctor").to_command().output()?)?;
    rig.sql(report.lines().map(str::trim).find(|line| line.starts_with("CREATE INDEX")).unwrap()).await?;
    rig.sql("ALTER TABLE amends.relay_lease ADD PRIMARY KEY (only_row)").await?;
    rig.sql(&publish("jobs", &["k:1"])).await?;
    rig.arrive("jobs", ["1"]).await
}

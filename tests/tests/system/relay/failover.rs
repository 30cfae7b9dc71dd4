//! Relays, brokers and databases that die, freeze or are replaced.

use amends_test::{Signal, free_address};

use super::{
    FREEZE_LEASE, assert_in_key_order, backlog_becomes, copy_database, metric_becomes, publish, publish_numbers,
};
use crate::{
    Result,
    support::{OwnKafka, OwnPostgres, Proxy, Rig, Servers, assert_has, becomes, get, pgbouncer, succeeded},
};

#[tokio::test]
async fn a_relay_frozen_mid_batch_is_replaced_and_fenced_when_it_thaws() -> Result {
    let rig = Rig::new().await?;
    let (mut first, first_url) = rig.serve(rig.launch("outbox-relay")).await?;
    metric_becomes(&first_url, "amends_relay_leader 1").await?;
    let (_second, second_url) = rig.serve(rig.launch("outbox-relay")).await?;
    becomes(200, async || Ok(get(&format!("{second_url}/readyz")).await?.0)).await?;
    metric_becomes(&second_url, "amends_relay_leader 0").await?;

    rig.sql(&publish_numbers("jobs", 0..60_000, 50)).await?;
    rig.expect("SELECT through_id > 0 FROM amends.relay_cursor", ["true"]).await?;
    first.signal(Signal::SIGSTOP)?;
    metric_becomes(&second_url, "amends_relay_leader 1").await?;
    backlog_becomes(&rig, 0, 0).await?;
    // Only the old leader, which is still in the middle of the batch, could move the cursor back.
    rig.sql("ALTER TABLE amends.relay_cursor ADD CONSTRAINT has_not_gone_back CHECK (highest_id >= 60000)").await?;
    first.signal(Signal::SIGCONT)?;
    metric_becomes(&first_url, "amends_relay_leader 0").await?;
    assert!(!first.log().contains("has_not_gone_back"), "{}", first.log());

    rig.sql(&publish_numbers("jobs", 60_000..60_100, 50)).await?;
    assert_in_key_order(&rig.arrivals("jobs", 60_100).await?);
    Ok(())
}

#[tokio::test]
async fn a_relay_that_has_lost_its_lease_cannot_move_the_cursor() -> Result {
    let rig = Rig::new().await?;
    let (relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    metric_becomes(&url, "amends_relay_leader 1").await?;
    // It learns of this at its next renewal, and until then goes on sending.
    let usurp = "UPDATE amends.relay_lease SET relay = 'another', token = gen_random_uuid(), expires_at = 'infinity';";
    rig.sql(&(usurp.to_owned() + FREEZE_LEASE + &publish("jobs", &["k:1"]))).await?;
    becomes(true, async || Ok(relay.log().contains("another relay took the lease"))).await?;
    backlog_becomes(&rig, 1, 0).await
}

#[tokio::test]
async fn kills_and_cut_connections_cost_duplicates_at_worst_and_sigterm_frees_the_lease() -> Result {
    let rig = Rig::new().await?;
    let mut relays = [rig.start("outbox-relay")?, rig.start("outbox-relay")?];
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid() AND query NOT LIKE '%json_each%'
                 AND query NOT LIKE '%amends.publish%'";
    for round in 0..4 {
        rig.sql(&publish_numbers("jobs", round * 20_000..(round + 1) * 20_000, 9)).await?;
        rig.expect(&format!("SELECT highest_id > {} FROM amends.relay_cursor", round * 20_000), ["true"]).await?;
        if round == 1 { relays.iter_mut().try_for_each(|relay| relay.restart())? } else { rig.sql(cut).await? }
    }
    assert_in_key_order(&rig.arrivals("jobs", 80_000).await?);

    for relay in &mut relays {
        relay.signal(Signal::SIGTERM)?;
        assert!(relay.ended().await?.success());
    }
    let status = rig.json("outbox-relay status --json")?;
    assert_eq!((&status["pending"], &status["leader"]), (&0.into(), &serde_json::Value::Null));
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn a_long_outage_of_kafka_loses_and_parks_nothing() -> Result {
    let mut kafka = OwnKafka::start().await?;
    let rig = Rig::on(Servers::with_kafka(&kafka)?).await?;
    let (mut relay, url) = rig.serve(rig.launch("outbox-relay --case-after 1s")).await?;
    let is_ready = async |status: u16| becomes(status, async || Ok(get(&format!("{url}/readyz")).await?.0)).await;
    rig.sql(&publish_numbers("jobs", 0..100, 3)).await?;
    // A consumer can have an event before the relay has Kafka's word for it.
    metric_becomes(&url, "amends_relay_sent_total 100").await?;
    metric_becomes(&url, "amends_relay_pending 0").await?;

    kafka.process.kill();
    rig.sql(&publish_numbers("jobs", 100..200, 3)).await?;
    is_ready(503).await?;
    // The relay's last timeout has passed once it has stepped down.
    becomes(true, async || Ok(relay.log().contains("leaves the lease"))).await?;
    assert_has(&relay.log(), "no answer from KAFKA_BROKERS");
    relay.restart()?;
    rig.sql(&publish_numbers("jobs", 200..300, 3)).await?;
    metric_becomes(&url, "amends_relay_pending 200").await?;
    assert!(rig.json("outbox-relay status --json")?["oldest_pending_seconds"].as_f64() > Some(15.0));

    kafka.restart().await?;
    assert_in_key_order(&rig.arrivals("jobs", 300).await?);
    is_ready(200).await?;
    rig.expect("SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'parked'", ["0"]).await?;
    assert_eq!(rig.read("amends.dead-letters")?, []);
    Ok(())
}

/// Dumps a database with sent and unsent events on `from`, restores it on `to`, and publishes more.
async fn survives_a_move(from: &OwnPostgres, to: &OwnPostgres) -> Result {
    let rig = Rig::on(Servers::with_postgres(from)?).await?;
    let mut relay = rig.start("outbox-relay")?;
    rig.sql(&publish("jobs", &["k:sent"])).await?;
    rig.arrive("jobs", ["sent"]).await?;
    backlog_becomes(&rig, 0, 0).await?;
    relay.kill();
    rig.sql(&publish("jobs", &["k:unsent"])).await?;

    to.sql("postgres", "CREATE DATABASE restored").await?;
    copy_database(rig.database.url(), &to.url("restored"))?;
    to.sql("restored", &publish("jobs", &["k:new"])).await?;
    let moved = |line| rig.launch(line).with("DATABASE_URL", &to.url("restored"));
    assert_has(&succeeded(moved("outbox-relay status --json").to_command().output()?)?, r#""pending":2"#);

    let _relay = rig.spawn(&moved("outbox-relay --retention 1h"))?;
    rig.arrive("jobs", ["sent", "unsent", "new"]).await?;
    // The new cluster's counter now passes the ids that the old rows were written with.
    to.sql("restored", SPEND_IDS).await?;
    to.sql("restored", &publish("jobs", &["k:last"])).await?;
    rig.arrive("jobs", ["sent", "unsent", "new", "last"]).await?;
    assert_eq!(rig.read("jobs")?.len(), 4);
    to.sql("postgres", "DROP DATABASE restored WITH (FORCE)").await
}

const SPEND_IDS: &str = "DO $$ BEGIN FOR n IN 1..5000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$";

#[tokio::test]
async fn a_dump_restored_into_a_younger_or_an_older_cluster_needs_no_operator() -> Result {
    let (one, other) = (OwnPostgres::start().await?, OwnPostgres::start().await?);
    one.sql("postgres", &SPEND_IDS.replace("5000", "3000")).await?;
    survives_a_move(&one, &other).await?;
    survives_a_move(&one, &other).await
}

#[tokio::test]
async fn a_dump_restored_into_a_clone_of_its_own_cluster_needs_no_operator() -> Result {
    let original = OwnPostgres::start().await?;
    let clone = original.standby().await?;
    clone.sql("postgres", "SELECT pg_promote()").await?;
    original.sql("postgres", &SPEND_IDS.replace("5000", "3000")).await?;
    survives_a_move(&original, &clone).await
}

#[tokio::test]
async fn the_relay_follows_a_failover_to_a_promoted_standby() -> Result {
    let mut primary = OwnPostgres::start().await?;
    let rig = Rig::on(Servers::with_postgres(&primary)?).await?;
    let (standby, database) = (primary.standby().await?, rig.database.name());
    let proxy = Proxy::to(rig.database.url())?;
    let mut relay = rig.spawn(&rig.launch("outbox-relay").with("DATABASE_URL", proxy.url()))?;
    rig.sql(&publish("jobs", &["k:1"])).await?;
    rig.arrive("jobs", ["1"]).await?;
    relay.signal(Signal::SIGSTOP)?;
    rig.sql(&publish("jobs", &["k:2"])).await?;
    rig.expect("SELECT replay_lsn >= pg_current_wal_lsn() FROM pg_stat_replication", ["true"]).await?;

    primary.crash().await?;
    proxy.redirect(&standby.url(database))?;
    relay.signal(Signal::SIGCONT)?;
    becomes(true, async || Ok(relay.log().contains("read-only"))).await?;
    standby.sql("postgres", "SELECT pg_promote()").await?;
    standby.sql(database, &publish("jobs", &["k:3"])).await?;
    rig.arrive("jobs", ["1", "2", "3"]).await?;
    primary.restart().await
}

#[tokio::test]
async fn relays_take_turns_park_and_answer_commands_through_pgbouncer() -> Result {
    let rig = Rig::new().await?;
    let (_bouncer, url) = pgbouncer(rig.database.url(), "").await?;
    let pooled = |line: &str| rig.launch(line).with("DATABASE_URL", &url);
    let relays =
        [rig.spawn(&pooled("outbox-relay --retention 1s"))?, rig.spawn(&pooled("outbox-relay --retention 1s"))?];
    rig.sql(&publish_numbers("later", 0..5000, 5)).await?;
    backlog_becomes(&rig, 0, 5000).await?;
    rig.topics.add("later", 2, &[]).await?;
    assert_in_key_order(&rig.arrivals("later", 5000).await?);

    backlog_becomes(&rig, 0, 0).await?;
    for command in ["migrate", "status", "doctor", "parked list", "parked retry", "replay --since 1h"] {
        succeeded(pooled(&format!("outbox-relay {command}")).to_command().output()?)?;
    }
    for log in relays.map(|relay| relay.log()) {
        assert!(!log.contains(r#""check":"outbox""#), "{log}");
    }
    Ok(())
}

#[tokio::test]
async fn an_event_arrives_unchanged_through_pgbouncer_however_the_database_prints_it() -> Result {
    let rig = Rig::new().await?;
    let alter = format!("ALTER DATABASE {} SET", rig.database.name());
    rig.sql(&format!("{alter} bytea_output = escape; {alter} DateStyle = German; {alter} TimeZone = 'America/Lima'"))
        .await?;
    let (_bouncer, url) = pgbouncer(rig.database.url(), "").await?;
    rig.sql(
        r#"SELECT amends.publish('jobs', 'clé', 'test', '\xé', '{"note": "é"}');
               UPDATE amends.outbox SET created_at = '2031-02-03 04:05:06.789Z'"#,
    )
    .await?;
    let _relay = rig.spawn(&rig.launch("outbox-relay").with("DATABASE_URL", &url))?;
    let sent = rig.arrivals("jobs", 1).await?.remove(0);
    assert_eq!((sent.key.as_deref(), &*sent.label()), (Some("clé"), r"\xé"));
    assert_eq!([sent.header("note"), sent.header("ce_time")], [Some("é"), Some("2031-02-03T04:05:06.789000Z")]);
    Ok(())
}

#[tokio::test]
async fn a_relay_that_cannot_reach_kafka_leaves_the_lease_to_one_that_can() -> Result {
    let rig = Rig::new().await?;
    let cut_off = rig.spawn(&rig.launch("outbox-relay").with("KAFKA_BROKERS", &free_address().to_string()))?;
    becomes(true, async || Ok(cut_off.log().contains("no answer from KAFKA_BROKERS"))).await?;
    let _sound = rig.start("outbox-relay")?;
    rig.sql(&publish("jobs", &["k:1"])).await?;
    rig.arrive("jobs", ["1"]).await
}

#[tokio::test]
#[ignore = "slow"]
async fn a_cursor_read_from_a_lost_primary_is_not_stored_on_its_lagging_standby() -> Result {
    let (mut primary, mut kafka) = (OwnPostgres::start().await?, OwnKafka::start().await?);
    let rig =
        Rig::on(Servers { kafka: Servers::with_kafka(&kafka)?.kafka, ..Servers::with_postgres(&primary)? }).await?;
    let proxy = Proxy::to(rig.database.url())?;
    let mut relay = rig.spawn(&rig.launch("outbox-relay").with("DATABASE_URL", proxy.url()))?;
    rig.sql(&publish("jobs", &["k:replicated"])).await?;
    rig.arrive("jobs", ["replicated"]).await?;
    let (standby, database) = (primary.standby().await?, rig.database.name());
    standby.sql("postgres", "SELECT pg_promote()").await?;

    // The relay reads a snapshot that the standby never heard of, and waits on Kafka with it. The
    // topic is missing, so the first thing that it does afterwards is to park and store its cursor.
    primary.sql("postgres", SPEND_IDS).await?;
    rig.sql(&publish("jobs", &["k:unreplicated"])).await?;
    rig.arrive("jobs", ["replicated", "unreplicated"]).await?;
    kafka.process.signal(Signal::SIGSTOP)?;
    rig.sql(&publish("later", &["k:lost"])).await?;
    becomes(true, async || Ok(relay.log().contains("no answer from KAFKA_BROKERS"))).await?;
    relay.signal(Signal::SIGSTOP)?;
    primary.crash().await?;
    proxy.redirect(&standby.url(database))?;
    standby.sql(database, &publish("jobs", &["k:new"])).await?;
    kafka.process.signal(Signal::SIGCONT)?;
    relay.signal(Signal::SIGCONT)?;

    rig.arrive("jobs", ["replicated", "unreplicated", "new"]).await?;
    primary.restart().await
}

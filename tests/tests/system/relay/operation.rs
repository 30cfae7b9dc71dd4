//! Installing, watching, cleaning up and replaying.

use std::process::Command;

use super::{backlog_becomes, left_open, metric_becomes, publish, publish_numbers};
use crate::{
    Result,
    support::{Console, Rig, Servers, assert_has, becomes, code_blocks, failed, from_dev, get, rows, succeeded},
};

#[tokio::test]
async fn retention_clears_what_was_sent_and_nothing_else() -> Result {
    let rig = Rig::new().await?;
    let mut late = left_open(&rig, &publish("jobs", &["k:late"])).await?;
    rig.sql(&format!("{}; {}", publish_numbers("done", 0..12_000, 10), publish("later", &["k:parked"]))).await?;
    let _relay = rig.start("outbox-relay --retention 0s")?;
    rig.arrivals("done", 12_000).await?;
    rig.expect("SELECT count(*) FROM amends.outbox", ["0"]).await?;

    // While the relay cannot send, its sweeps go on, and find an event that is old and unsent.
    let mut stall = left_open(&rig, "LOCK amends.parked").await?;
    rig.expect(
        "SELECT count(*) > 0 FROM pg_locks WHERE relation = 'amends.parked'::regclass AND NOT granted",
        ["true"],
    )
    .await?;
    sqlx::raw_sql("COMMIT").execute(&mut late).await?;
    rig.sql(
        "INSERT INTO amends.outbox (id, xid, created_at, event_id, topic, type) OVERRIDING SYSTEM VALUE
             VALUES (2, '2', '2000-01-01', gen_random_uuid(), 'done', 'sent long ago')",
    )
    .await?;
    rig.expect("SELECT type FROM amends.outbox", ["test"]).await?;
    sqlx::raw_sql("COMMIT").execute(&mut stall).await?;

    rig.arrive("jobs", ["late"]).await?;
    rig.topics.add("later", 1, &[]).await?;
    rig.arrive("later", ["parked"]).await
}

#[tokio::test]
async fn replay_rebuilds_lost_topics_from_a_time_and_leaves_the_unsent_to_the_relay() -> Result {
    let rig = Rig::new().await?;
    let mut relay = rig.start("outbox-relay")?;
    rig.sql(&publish("jobs", &["k:old"])).await?;
    let since = rig.rows("SELECT clock_timestamp()").await?.remove(0);
    rig.sql(&format!("{}; {}", publish_numbers("jobs", 0..9000, 4), publish("done", &["k:other"]))).await?;
    let sent = rig.arrivals("jobs", 9001).await?;
    backlog_becomes(&rig, 0, 0).await?;
    relay.kill();
    rig.sql(&publish("jobs", &["k:unsent"])).await?;

    rig.delete("done").await?;
    rig.recreate("jobs", 1).await?;
    let everything = failed(rig.launch("outbox-relay replay --since 2020-01-01").to_command().output()?)?;
    assert_has(&everything, "done` does not exist, so nothing was sent");
    let mistaken =
        failed(rig.launch("outbox-relay replay --since 1h --topic jobs --topic jbos").to_command().output()?)?;
    assert_has(&mistaken, "no sent event of `jbos`");
    assert_eq!(rig.run(&format!("outbox-relay replay --since {since} --topic jobs"))?, "Events sent again: 9000\n");
    assert!(rig.read("jobs")? == sent[1..]);
    Ok(())
}

#[tokio::test]
async fn a_relay_waits_for_the_schema_which_another_tool_can_install() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    rig.topics.add("jobs", 1, &[]).await?;
    let (relay, url) = rig.serve(rig.launch("outbox-relay")).await?;
    becomes(true, async || Ok(relay.log().contains("run `outbox-relay migrate`"))).await?;
    assert_eq!(get(&format!("{url}/readyz")).await?.0, 503);
    assert_has(&failed(rig.launch("outbox-relay status").to_command().output()?)?, "run `outbox-relay migrate`");

    let offline = rig.launch("outbox-relay migrate --print").with("DATABASE_URL", "").with("KAFKA_BROKERS", "");
    rig.sql(&succeeded(offline.to_command().output()?)?).await?;
    let unset = rig.launch("outbox-relay migrate").with("AMENDS_RETENTION", "").with("AMENDS_CASE_AFTER", " ");
    assert_has(&succeeded(unset.to_command().output()?)?, "was already at version");
    rig.sql(&publish("jobs", &["k:1", "k:2"])).await?;
    for line in ["amends_relay_sent_total 2", "amends_relay_publish_latency_seconds_count 2", "amends_relay_pending 0"]
    {
        metric_becomes(&url, line).await?;
    }
    becomes(200, async || Ok(get(&format!("{url}/readyz")).await?.0)).await?;
    for line in relay.log().lines() {
        assert!(serde_json::from_str::<serde_json::Value>(line)?["message"].is_string(), "{line}");
    }

    // Each metric that the manual's alerts name is one that the relay has.
    let metrics = get(&format!("{url}/metrics")).await?.1;
    let yaml = code_blocks("docs/relay.md", "yaml")?.concat();
    let named: Vec<_> =
        yaml.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("amends_")).collect();
    assert!(named.len() >= 4);
    named.into_iter().for_each(|name| assert_has(&metrics, &format!("\n{name}")));
    Ok(())
}

#[tokio::test]
async fn the_manuals_sql_and_python_publish() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("orders", 1, &[]).await?;
    rig.sql("CREATE TABLE orders (id int PRIMARY KEY, cents int)").await?;
    let _relay = rig.start("outbox-relay")?;
    let sql = code_blocks("docs/relay.md", "sql")?.into_iter().filter(|block| !block.contains("GRANT"));
    for block in sql {
        succeeded(Command::new("psql").args(["-Xv", "ON_ERROR_STOP=1", rig.database.url(), "-c", &block]).output()?)?;
    }
    let python = code_blocks("docs/relay.md", "python")?.concat();
    succeeded(
        Command::new(from_dev("PYTHON")?).args(["-c", &python]).env("DATABASE_URL", rig.database.url()).output()?,
    )?;

    let keys: Vec<_> = rig.arrivals("orders", 2).await?.into_iter().filter_map(|seen| seen.key).collect();
    assert_eq!(keys, ["41", "42"]);
    rig.expect("SELECT count(*) FROM amends.scheduled", ["1"]).await
}

#[tokio::test]
async fn the_doctor_says_how_to_mend_what_it_finds() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    let finds = |variable: &str, value: &str| {
        failed(rig.launch("outbox-relay doctor").with(variable, value).to_command().output()?)
    };
    assert_has(&finds("DATABASE_URL", &format!("{}_gone", rig.database.url()))?, "check DATABASE_URL");
    let nobody_there = amends_test::free_address().to_string();
    let report = finds("KAFKA_BROKERS", &nobody_there)?;
    assert_has(&report, "run `outbox-relay migrate`");
    assert_has(&report, "Connection refused");

    rig.run("outbox-relay migrate")?;
    rig.sql(&publish("orders", &["k:1"])).await?;
    assert_has(&finds("RUST_LOG", "info")?, "orders` does not exist");
    rig.topics.add("orders", 1, &[]).await?;
    becomes(true, async || Ok(rig.run("outbox-relay doctor")?.contains("no relay leads. Pending: 1"))).await
}

#[tokio::test]
async fn every_table_of_both_schemas_can_be_published_to_a_subscriber() -> Result {
    let rig = Rig::new().await?;
    let console = Console::start(&rig).await?;
    let tables = "
        SELECT relnamespace::regnamespace::text AS schema, string_agg(relname, ' ') FILTER (
                   WHERE relreplident NOT IN ('f', 'i') AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
               ) AS without_replica_identity
        FROM pg_class c WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('amends', 'console') GROUP BY 1 ORDER BY 1";
    assert_eq!(rows(console.database.pool(), tables).await?, ["amends", "console"]);
    Ok(())
}

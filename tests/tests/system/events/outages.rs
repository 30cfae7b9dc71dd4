//! An outage loses nothing and spends no attempt, in a service or in its relay.

use amends_test::Signal;
use amends_tests::{Act, Job};

use crate::{
    Result,
    support::{OwnKafka, OwnPostgres, Proxy, Rig, Servers, becomes, get, pgbouncer},
};

/// With one attempt each, whatever is charged becomes a case and has no effect.
const SERVICE: &str = "fixture jobs --attempts 1";

fn on_url(rig: &Rig, url: &str, service: &str) -> Result<[amends_test::Process; 2]> {
    let start = |line| rig.spawn(&rig.launch(line).with("DATABASE_URL", url));
    Ok([start("outbox-relay")?, start(service)?])
}

#[tokio::test]
async fn connections_whose_traffic_vanishes_are_given_up_and_replaced() -> Result {
    let rig = Rig::new().await?;
    let proxy = Proxy::to(rig.database.url())?;
    let _running = on_url(&rig, proxy.url(), &format!("{SERVICE} --timeout-ms 5000"))?;
    let mut gate = rig.pool().begin().await?;
    sqlx::query("SELECT pg_advisory_xact_lock(1)").execute(&mut *gate).await?;
    rig.publish([Job::new("in flight", Act::Sql("SELECT pg_advisory_xact_lock_shared(1)".into()))]).await?;
    rig.expect("SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", [""])
        .await?;

    proxy.swallow_open_connections();
    gate.commit().await?;
    rig.publish([Job::new("after", Act::Succeed)]).await?;
    rig.effects(["in flight", "after"]).await
}

#[tokio::test]
async fn read_only_sessions_and_a_crash_of_postgres_are_outages() -> Result {
    let mut postgres = OwnPostgres::start().await?;
    let rig = Rig::on(Servers::with_postgres(&postgres)?).await?;
    let (relay, relay_url) = rig.serve(rig.launch("outbox-relay")).await?;
    let (service, service_url) = rig.serve(rig.launch(SERVICE)).await?;
    let both_are = async |status: u16| {
        let ready = async |url| Ok::<_, anyhow::Error>(get(&format!("{url}/readyz")).await?.0);
        becomes([status; 2], async || Ok([ready(&relay_url).await?, ready(&service_url).await?])).await
    };
    rig.publish([Job::new("in flight", Act::Wait)]).await?;
    rig.tried("in flight").await?;

    // Sessions keep this setting for as long as they last, so only reconnecting gets past it.
    let database = rig.database.name();
    postgres.sql("postgres", &format!("ALTER DATABASE {database} SET default_transaction_read_only = on")).await?;
    postgres.crash().await?;
    both_are(503).await?;
    postgres.restart().await?;
    becomes(true, async || Ok(relay.log().contains("read-only") && service.log().contains("read-only"))).await?;
    postgres.sql("postgres", &format!("ALTER DATABASE {database} RESET default_transaction_read_only")).await?;
    postgres.sql(database, "INSERT INTO healed VALUES ('in flight')").await?;
    postgres.sql(database, r#"SELECT amends.publish('jobs', 'k', 'test.job', '{"name": "after"}')"#).await?;

    rig.effects(["in flight", "after"]).await?;
    both_are(200).await
}

#[tokio::test]
async fn everything_works_through_pgbouncer_in_transaction_mode() -> Result {
    for setting in ["", "ignore_startup_parameters = extra_float_digits"] {
        let rig = Rig::new().await?;
        rig.sql("DROP SCHEMA amends CASCADE").await?;
        let (_bouncer, url) = pgbouncer(rig.database.url(), setting).await?;
        let running = on_url(&rig, &url, "fixture jobs --concurrency 2")?;
        rig.expect("SELECT min(version) FROM amends.migrations", ["1"]).await?;
        for round in 1..=5 {
            rig.publish((0..20).map(|n| Job::new(&format!("{round}.{n}"), Act::Succeed).keyed(&n.to_string()))).await?;
        }
        rig.expect("SELECT count(*), count(DISTINCT name) FROM effects", ["100 100"]).await?;
        rig.arrivals("done", 100).await?;
        for log in running.map(|process| process.log()) {
            assert!(!log.contains("prepared statement") && !log.contains("settled nothing"), "{log}");
        }
    }
    Ok(())
}

#[tokio::test]
async fn sigterm_is_obeyed_while_kafka_does_not_answer() -> Result {
    let mut kafka = OwnKafka::start().await?;
    let rig = Rig::on(Servers::with_kafka(&kafka)?).await?;
    let mut relay = rig.start("outbox-relay")?;
    // Left to itself, closing the consumer would wait this long to commit its offsets.
    let patient = rig.launch(SERVICE).with("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "200000");
    let mut service = rig.spawn(&patient.with("AMENDS_KAFKA_AUTO_COMMIT_INTERVAL_MS", "3600000"))?;
    rig.publish([Job::new("in flight", Act::Wait)]).await?;
    rig.tried("in flight").await?;
    kafka.process.signal(Signal::SIGSTOP)?;
    rig.publish([Job::new("unsent", Act::Succeed)]).await?;

    for process in [&mut relay, &mut service] {
        process.signal(Signal::SIGTERM)?;
        assert!(process.ended().await?.success());
    }
    assert_eq!(rig.rows("SELECT attempts, lease IS NULL, case_id IS NULL FROM amends.tasks").await?, ["0 true true"]);
    assert_eq!(rig.json("outbox-relay status --json")?["pending"], 1);
    kafka.process.signal(Signal::SIGCONT)
}

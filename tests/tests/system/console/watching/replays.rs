//! Replays while consoles stop, and while topics and rights change.

use amends_core::wire::{
    Action, Decision,
    console::{Case, CaseState},
};
use amends_test::{ScratchDatabase, Signal, free_address};
use serde_json::json;
use sqlx::{AssertSqlSafe, Executor, Postgres, Transaction};

use super::{Watching, from};
use crate::{
    Result,
    support::{Console, OwnKafka, Raw, Rig, Servers, assert_has, becomes, rows, succeeded},
};

/// Makes each `event` in a console's database wait until the returned transaction ends.
async fn hold(database: &ScratchDatabase, event: &str) -> Result<Transaction<'static, Postgres>> {
    let mut tx = database.pool().begin().await?;
    tx.execute("SELECT pg_advisory_xact_lock(7)").await?;
    let trigger = format!(
        "CREATE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql AS
         'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NEW; END';
         CREATE TRIGGER hold BEFORE {event} EXECUTE FUNCTION public.hold()"
    );
    database.pool().execute(AssertSqlSafe(trigger)).await?;
    Ok(tx)
}

const IN_DOUBT: &str = "dead: replay in doubt";
const CLOSING: &str = "UPDATE OF closed_at ON console.cases FOR EACH ROW";

fn refusal(case: Case) -> String {
    case.request.and_then(|request| request.refusal).unwrap_or_default()
}

#[tokio::test]
async fn an_orderly_stop_of_one_of_two_consoles_during_a_bulk_writes_each_record_once() -> Result {
    let mut scene = Watching::start(50).await?;
    let held = hold(&scene.console.database, CLOSING).await?;
    let bulk = scene.console.api.start_bulk(scene.plan_retry().await?.id).await?;
    becomes(true, async || Ok(!scene.rig.read("orders")?.is_empty())).await?;
    let launch = scene.rig.launch("amends-console --watch dead").with("DATABASE_URL", scene.console.database.url());
    let (_second, url) = scene.rig.serve(launch.with("AMENDS_ADMIN_TOKEN", Console::TOKEN)).await?;

    // Kafka has acknowledged some replays, and the first console cannot record that until its attempt has timed out.
    let attempts = |console: &Console| console.process.log().matches("cannot record what became").count();
    let before = attempts(&scene.console);
    scene.console.process.signal(Signal::SIGTERM)?;
    becomes(true, async || Ok(scene.console.process.exit_status().is_some() || attempts(&scene.console) > before))
        .await?;
    held.rollback().await?;
    assert!(scene.console.process.ended().await?.success());

    let second = amends_cli::Client::new(&url, Console::TOKEN)?;
    becomes(50, async || Ok(second.bulk(bulk.id).await?.closed)).await?;
    assert_eq!(scene.rig.read("orders")?.len(), 50);
    Ok(())
}

#[tokio::test]
async fn after_a_kill_a_replay_is_in_doubt_and_goes_again_only_when_it_is_picked_out() -> Result {
    let mut scene = Watching::start(3).await?;
    let held = hold(&scene.console.database, CLOSING).await?;
    let bulk = scene.console.api.start_bulk(scene.plan_retry().await?.id).await?;
    becomes(3, async || Ok(scene.rig.read("orders")?.len())).await?;
    scene.console.process.restart()?;
    held.rollback().await?;

    let console = &scene.console;
    becomes(0, async || Ok(console.api.bulk(bulk.id).await?.in_hand)).await?;
    assert_eq!(scene.rig.read("orders")?.len(), 3);
    assert_eq!(console.api.bulk(bulk.id).await.map(|bulk| (bulk.closed, bulk.in_doubt))?, (0, 3));
    let [case, ..] = console.cases::<3>().await?;
    assert_has(&case.cause, IN_DOUBT);
    assert_has(&console.api.case(case.id).await?.offers[0].preview[0], "an earlier replay may have been written");
    assert_has(
        &succeeded(console.cli(&format!("cases show {}", case.id))?)?,
        "It is in doubt: the replay may still have been written",
    );

    assert_has(&succeeded(console.cli("audit")?)?, "retry (in doubt)");
    assert_eq!(console.api.cases(&[("q", "doubt")]).await?.total, 3);

    let again = scene.plan_retry().await?;
    assert_eq!((again.cases, again.left_out), (0, 3));
    assert_has(&again.preview[0], "an earlier replay may have been written");
    assert_eq!(scene.plan(json!({ "action": "retry", "filter": { "cause": case.cause } })).await?.cases, 3);
    assert_has(&succeeded(console.cli(&format!("bulk retry {} --yes", case.id))?)?, "may be there already");
    becomes(4, async || Ok(scene.rig.read("orders")?.len())).await
}

#[tokio::test]
async fn a_replay_that_the_first_release_had_claimed_is_in_doubt_and_one_that_it_had_not_is_sent() -> Result {
    let scene = Watching::start(2).await?;
    let [claimed, waiting] = scene.console.cases().await?;
    let leave = "
        WITH asked AS (
            INSERT INTO console.requests (id, case_id, action, author, at, replay_at)
            VALUES (gen_random_uuid(), $1, 'retry', 'admin', now() - interval '1 min', now() - interval '44.9 s'),
                   (gen_random_uuid(), $2, 'retry', 'admin', now() - interval '1 min', now() - interval '59.9 s')
            RETURNING id, case_id
        )
        UPDATE console.cases c SET state = 'in_hand', request = asked.id FROM asked WHERE c.id = case_id";
    sqlx::query(leave).bind(claimed.id).bind(waiting.id).execute(scene.console.database.pool()).await?;

    becomes(CaseState::Resolved, async || Ok(scene.console.api.case(waiting.id).await?.state)).await?;
    assert_eq!(scene.rig.read("orders")?.len(), 1);
    let [open] = scene.console.cases().await?;
    assert_eq!(open.id, claimed.id);
    assert_has(&open.cause, IN_DOUBT);
    Ok(())
}

#[tokio::test]
async fn a_console_that_is_held_up_after_its_claim_sends_nothing() -> Result {
    let Watching { rig, console } = Watching::start(1).await?;
    let slow_commit = "
        CREATE FUNCTION public.stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(4.5); RETURN NEW; END';
        CREATE CONSTRAINT TRIGGER stall AFTER UPDATE OF claimed_until ON console.requests INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION public.stall()";
    console.database.pool().execute(slow_commit).await?;
    let [case] = console.cases().await?;
    assert_has(&refusal(console.settle(&case, Action::Retry, CaseState::Open).await?), "was not written");
    assert_eq!(rig.read("orders")?, []);
    Ok(())
}

#[tokio::test]
async fn a_bulk_replays_the_records_of_a_key_in_their_order() -> Result {
    let scene = Watching::start(0).await?;
    let numbers: Vec<_> = (0..30).map(|n| n.to_string()).collect();
    let dead = |n: &String| Raw { key: Some("k".into()), payload: n.clone().into(), ..from(&scene.rig, "orders") };
    scene.rig.produce("dead", numbers.iter().map(dead)).await?;
    scene.console.cases::<30>().await?;
    // Cases open in no particular order.
    scene
        .console
        .database
        .pool()
        .execute("UPDATE console.cases SET opened_at = now() - random() * interval '1 s'")
        .await?;
    scene.console.api.start_bulk(scene.plan_retry().await?.id).await?;
    becomes(numbers, async || Ok(scene.rig.read("orders")?.iter().map(|seen| seen.label()).collect::<Vec<_>>())).await
}

#[tokio::test]
async fn a_record_whose_partition_is_gone_goes_where_its_key_belongs_now() -> Result {
    let Watching { rig, console } = Watching::start(0).await?;
    rig.recreate("orders", 6).await?;
    // Java's partitioner puts the first of these keys on partition 0 of two, and the second on partition 1.
    let dead =
        |key: &str| Raw { key: Some(key.into()), ..from(&rig, "orders") }.header("__connect.errors.partition", "5");
    rig.produce("dead", [dead("before")]).await?;
    let [before] = console.cases().await?;
    console.settle(&before, Action::Retry, CaseState::Resolved).await?;
    assert_eq!(rig.read("orders")?[0].partition, 5);

    rig.recreate("orders", 2).await?;
    becomes(true, async || Ok(rig.read("orders")?.is_empty())).await?;
    rig.produce("dead", ["foobar", "abc"].map(dead)).await?;
    for case in console.cases::<2>().await? {
        console.api.ask(case.id, Action::Retry, &Decision::default()).await?;
        becomes(false, async || Ok(console.api.case(case.id).await?.state == CaseState::InHand)).await?;
        assert_eq!(refusal(console.api.case(case.id).await?), "");
    }
    let mut places: Vec<_> = rig.read("orders")?.into_iter().map(|seen| (seen.partition, seen.key)).collect();
    places.sort();
    assert_eq!(places, [(0, Some("foobar".to_owned())), (1, Some("abc".to_owned()))]);
    Ok(())
}

#[tokio::test]
async fn a_record_that_is_too_large_for_its_topic_is_not_in_doubt() -> Result {
    let Watching { rig, console } = Watching::start(0).await?;
    rig.topics.add("small", 1, &[("max.message.bytes", "500")]).await?;
    rig.produce("dead", [Raw { payload: vec![b'x'; 1000], ..from(&rig, "small") }]).await?;
    let [case] = console.cases().await?;
    let refusal = refusal(console.settle(&case, Action::Retry, CaseState::Open).await?);
    assert!(refusal.contains("was not written") && refusal.contains("too large"), "{refusal}");
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn replays_work_once_the_acl_is_granted_and_only_a_lost_answer_is_in_doubt() -> Result {
    let sasl = free_address().to_string();
    let properties = "sasl.enabled.mechanisms=PLAIN\n\
        listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_console=\"secret\";\n\
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT\n\
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\nsuper.users=User:ANONYMOUS\n";
    let mut kafka = OwnKafka::with(&format!(",SASL_PLAINTEXT://{sasl}"), properties, &[]).await?;
    let address = kafka.address();
    let grant = |rights: &str| {
        let arguments = format!("--bootstrap-server {address} --add --allow-principal User:console --topic * {rights}");
        succeeded(OwnKafka::java("org.apache.kafka.tools.AclCommand")?.args(arguments.split(' ')).output()?)
    };
    grant("--operation Read --group *")?;
    let rig = Rig::bare(Servers::with_kafka(&kafka)?).await?;
    for topic in ["dead", "orders"] {
        rig.topics.add(topic, 1, &[]).await?;
    }
    rig.produce("dead", vec![from(&rig, "orders"); 3]).await?;
    let database = ScratchDatabase::create(&Servers::shared()?.postgres, "console").await?;
    let launch = rig
        .launch("amends-console --watch dead")
        .with("DATABASE_URL", database.url())
        .with("AMENDS_ADMIN_TOKEN", Console::TOKEN)
        .with("KAFKA_BROKERS", &sasl)
        .with("AMENDS_KAFKA_SECURITY_PROTOCOL", "sasl_plaintext")
        .with("AMENDS_KAFKA_SASL_MECHANISM", "PLAIN")
        .with("AMENDS_KAFKA_SASL_USERNAME", "console")
        .with("AMENDS_KAFKA_SASL_PASSWORD", "secret");
    let (process, url) = rig.serve(launch).await?;
    let console = Console { api: amends_cli::Client::new(&url, Console::TOKEN)?, url, process, database };
    let [forbidden, unanswered, in_an_outage] = console.cases().await?;

    let without_the_right = refusal(console.settle(&forbidden, Action::Retry, CaseState::Open).await?);
    grant("--operation Write")?;
    console.settle(&forbidden, Action::Retry, CaseState::Resolved).await?;
    assert!(
        without_the_right.contains("was not written") && without_the_right.contains("Write ACL"),
        "{without_the_right}"
    );
    assert_eq!(rig.read("orders")?.len(), 1);

    // The broker freezes between its answer about the topic and the write.
    let claiming = "UPDATE OF replay_at ON console.requests FOR EACH ROW WHEN (OLD.replay_at IS NOT NULL)";
    let held = hold(&console.database, claiming).await?;
    console.database.pool().execute("ALTER FUNCTION public.hold SET lock_timeout = 0").await?;
    console.api.ask(unanswered.id, Action::Retry, &Decision::default()).await?;
    let waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    becomes(["1"], async || rows(console.database.pool(), waiting).await).await?;
    kafka.process.signal(Signal::SIGSTOP)?;
    held.rollback().await?;
    becomes(true, async || Ok(console.api.case(unanswered.id).await?.cause.contains(IN_DOUBT))).await?;
    assert_has(&refusal(console.settle(&in_an_outage, Action::Retry, CaseState::Open).await?), "was not written");
    Ok(())
}

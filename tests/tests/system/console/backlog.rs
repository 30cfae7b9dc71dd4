//! What waits, in Kafka and in Postgres, and what a storm does to other sources.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use amends_core::wire::{Action, DEAD_LETTERS_TOPIC, console::CaseState};
use amends_test::eventually;
use amends_tests::{Act, Job};
use anyhow::{Context, ensure};
use futures_util::future::try_join_all;
use rdkafka::producer::{FutureProducer, Producer};
use serde_json::json;
use uuid::Uuid;

use super::failing;
use crate::{
    Result,
    support::{Console, Raw, Rig, assert_has, becomes, get, rows},
};

const TIMEOUT: Duration = Duration::from_secs(30);

/// The value of one series, given with its labels.
async fn metric(url: &str, series: &str) -> Result<u64> {
    let metrics = get(&format!("{url}/metrics")).await?.1;
    let value = metrics.lines().find_map(|line| line.strip_prefix("amends_")?.strip_prefix(series)?.strip_prefix(' '));
    Ok(value.with_context(|| format!("there is no {series}"))?.parse()?)
}

async fn reaches(url: &str, series: &str, least: u64) -> Result<u64> {
    eventually(&format!("{series} to reach {least}"), async || {
        let found = metric(url, series).await?;
        ensure!(found >= least, "found {found}");
        Ok(found)
    })
    .await
}

/// Writes `records` all at once, as if `ago`.
async fn flood(rig: &Rig, producer: &FutureProducer, topic: &str, records: Vec<Raw>, ago: Duration) -> Result {
    let topic = rig.topics.settings().on_broker(topic);
    let written_at = (SystemTime::now() - ago).duration_since(UNIX_EPOCH)?.as_millis().try_into()?;
    let send = |raw| producer.send(Raw::to_record(raw, &topic).timestamp(written_at), TIMEOUT);
    Ok(try_join_all(records.iter().map(send)).await.map(drop).map_err(|(error, _)| error)?)
}

fn foreign(records: usize) -> Vec<Raw> {
    vec![Raw { payload: b"an order".to_vec(), ..Raw::default() }; records]
}

/// The opening of a case, as the service `stormy` would report it.
fn stormy_report(offset: usize) -> Raw {
    let case = Uuid::new_v4().to_string();
    let subject = json!({ "kind": "record", "handler": "worker", "topic": "jobs", "partition": 0, "offset": offset });
    let opened = json!({
        "case": case, "version": 1, "service": "stormy", "at": "2100-01-01T00:00:00Z", "attempts": 1, "error": "no", "subject": subject,
    });
    let report = Raw::event(&case, opened.to_string()).header("ce_type", "amends.case.opened");
    Raw { key: Some(case.into()), ..report.header("ce_source", "stormy") }
}

#[tokio::test]
async fn the_metrics_count_and_age_every_queued_event_and_not_only_its_key() -> Result {
    let rig = Rig::new().await?;
    let (_relay, (_service, url)) = (rig.start("outbox-relay")?, rig.serve(rig.launch("fixture jobs")).await?);
    let behind =
        |key: &'static str, jobs| (0..jobs).map(move |n| Job::new(&format!("{key}-{n}"), Act::Succeed).keyed(key));
    rig.publish([failing("dead")].into_iter().chain(behind("dead", 4))).await?;
    becomes(1, async || metric(&url, "tasks_with_a_person").await).await?;
    rig.publish([Job::new("slow", Act::Wait)].into_iter().chain(behind("slow", 299))).await?;

    becomes(300, async || metric(&url, "tasks_due").await).await?;
    assert_eq!(metric(&url, r#"events_queued{worker="worker",state="ready"}"#).await?, 300);
    assert_eq!(metric(&url, r#"events_queued{worker="worker",state="blocked"}"#).await?, 5);
    rig.sql("UPDATE amends.queue SET queued_at = now() - interval '80 s' WHERE key = 'slow'").await?;
    reaches(&url, "oldest_due_seconds", 80).await?;
    // As an earlier release has left it.
    rig.sql(
        "UPDATE amends.queue SET queued_at = NULL WHERE key = 'dead';
         UPDATE amends.tasks SET tried_at = now() - interval '1 hour' WHERE case_id IS NOT NULL",
    )
    .await?;
    reaches(&url, r#"oldest_queued_seconds{worker="worker",state="blocked"}"#, 3600).await?;

    // So many keys are counted from a sample.
    rig.sql(
        "WITH tasks AS (INSERT INTO amends.tasks (id, worker) SELECT gen_random_uuid(), 'jobs/gone' FROM generate_series(1, 40000) RETURNING id)
         INSERT INTO amends.queue (task, topic, partition, \"offset\", headers, is_behind_horizon) SELECT id, 'jobs', 0, 0, '[]', false FROM tasks",
    )
    .await?;
    let estimate = reaches(&url, r#"events_queued{worker="gone",state="ready"}"#, 38_000).await?;
    assert!(estimate < 42_000, "{estimate}");
    assert_eq!(metric(&url, r#"events_queued{worker="worker",state="ready"}"#).await?, 300);
    rig.sql("DELETE FROM amends.queue WHERE key IS NULL; DELETE FROM amends.tasks WHERE worker = 'jobs/gone'").await?;

    rig.heal("slow").await?;
    for series in ["tasks_due", "oldest_due_seconds", r#"consumer_lag_records{topic="jobs"}"#] {
        becomes(0, async || metric(&url, series).await).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_console_that_starts_behind_says_how_far_and_a_transaction_marker_is_no_lag() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("dead", 2, &[]).await?;
    let mut console = Console::start_with(&rig, "--watch dead", "").await?;
    console.process.kill();
    let transactional = [("transactional.id", rig.topics.namespace())];
    let producer: FutureProducer = rig.topics.settings().client(&transactional).create()?;
    producer.init_transactions(TIMEOUT)?;
    producer.begin_transaction()?;
    flood(&rig, &producer, "dead", foreign(100), Duration::from_secs(80)).await?;
    producer.commit_transaction(TIMEOUT)?;

    // It can take no record while this is held.
    let mut lock = console.database.pool().begin().await?;
    sqlx::query("LOCK amends.inbox IN SHARE MODE").execute(&mut *lock).await?;
    console.process.restart()?;
    reaches(&console.url, "console_lag_seconds", 80).await?;
    reaches(&console.url, r#"consumer_lag_seconds{topic="dead"}"#, 80).await?;
    reaches(&console.url, r#"consumer_lag_records{topic="dead"}"#, 100).await?;
    assert_has(&console.api.overview().await?.lag.unwrap_or_default(), "out of date");

    lock.rollback().await?;
    becomes(100, async || Ok(console.api.cases(&()).await?.total)).await?;
    let batches = rows(console.database.pool(), "SELECT DISTINCT xmin::text FROM console.cases").await?.len();
    assert!(batches < 50, "they were written in {batches} batches");
    becomes(0, async || metric(&console.url, r#"consumer_lag_records{topic="dead"}"#).await).await?;
    becomes(None::<String>, async || Ok(console.api.overview().await?.lag)).await
}

#[tokio::test]
async fn a_services_case_opens_while_most_of_the_storms_before_it_still_wait_also_in_its_own_partition() -> Result {
    const STORM: usize = 40_000;
    let rig = Rig::new().await?;
    rig.topics.add("dead", 1, &[]).await?;
    let (_running, console) = (rig.service("jobs")?, Console::start_with(&rig, "--watch dead", "").await?);
    let producer = rig.topics.settings().client(&[]).create()?;
    let storms = async |cases| {
        flood(&rig, &producer, DEAD_LETTERS_TOPIC, (0..cases).map(stormy_report).collect(), Duration::ZERO).await?;
        flood(&rig, &producer, "dead", foreign(cases), Duration::ZERO).await
    };
    // Until a service knows what its handlers cost, it stores their records, and those are then handled in order.
    storms(600).await?;
    becomes(1200, async || Ok(console.api.cases(&()).await?.total)).await?;
    storms(STORM).await?;
    rig.publish([failing("one")]).await?;

    let count = "
        SELECT count(*) FILTER (WHERE service = 'jobs'), count(*) FILTER (WHERE service = 'stormy'), count(*) FILTER (WHERE kind = 'foreign')
        FROM console.cases";
    let opened = eventually("the one case", async || {
        let (own, stormy, watched): (i64, i64, i64) = sqlx::query_as(count).fetch_one(console.database.pool()).await?;
        ensure!(own == 1, "only {stormy} and {watched} of the storms are open");
        Ok([stormy, watched])
    })
    .await?;
    assert!(opened.iter().all(|&cases| cases < STORM as i64 / 2), "{opened:?} cases of the storms came first");

    let case = rows(console.database.pool(), "SELECT id FROM console.cases WHERE service = 'jobs'").await?;
    rig.heal("one").await?;
    console.settle(&console.api.case(case[0].parse()?).await?, Action::Retry, CaseState::Resolved).await.map(drop)
}

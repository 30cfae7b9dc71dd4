//! Many records at once, from Kafka and from a key's queue.

use amends::prelude::*;
use amends_test::Signal;
use amends_tests::{Act, Job};

use super::Services;
use crate::{Result, support::Rig};

/// It writes all of a batch, and then fails if one of them says so.
struct Ledger;

impl HandleBatch<Job> for Ledger {
    async fn handle_batch(&self, tx: &mut PgConnection, batch: Vec<(Job, Delivery<'_>)>) -> Result<(), Failure> {
        let (names, keys): (Vec<_>, Vec<_>) = batch.iter().map(|(job, _)| (&*job.name, job.key.as_deref())).unzip();
        let write =
            "INSERT INTO written (n, key, batch) SELECT n::int, key, cardinality($1) FROM unnest($1, $2) j (n, key)";
        sqlx::query(write).bind(names).bind(keys).execute(tx).await?;
        match batch.iter().find(|(job, _)| matches!(job.act, Act::Fail(_))) {
            Some((job, _)) => Err(format!("{} is bad", job.name).into()),
            None => Ok(()),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_handler_keeps_each_keys_order_and_only_a_bad_events_key_waits() -> Result {
    let mut services = Services::new().await?;
    services.rig.sql("CREATE TABLE written (place serial, n int, key text, batch int)").await?;
    let handler = Handler::new("ledger", Ledger).on_batch::<Job>().limits(Limits::default().attempts(1));
    services.run(services.service("jobs").await?.handler(handler));
    let rig = &services.rig;

    // The first round is stored before it runs. After it, records run straight from Kafka.
    for round in 0..3 {
        let act = |n: u32| if n == 507 { Act::Fail(String::new()) } else { Act::Succeed };
        let job = |n: u32| Job::new(&(1000 * round + n).to_string(), act(n)).keyed(&format!("{round}.{}", n % 10));
        rig.publish((0..600).map(job)).await?;
        // The bad one holds back the nine that follow it on its key.
        let sound = 590 * (round + 1);
        rig.expect("SELECT count(*), count(DISTINCT n) AS once FROM written", [&format!("{sound} {sound}")]).await?;
    }
    let dead = "SELECT attempts, last_error, due_at IS NULL FROM amends.tasks ORDER BY tried_at";
    rig.expect(dead, ["1 507 is bad true", "1 1507 is bad true", "1 2507 is bad true"]).await?;
    rig.expect("SELECT count(*) FROM amends.queue", ["30"]).await?;
    let overtaken =
        "SELECT n FROM (SELECT n, lag(n) OVER (PARTITION BY key ORDER BY place) FROM written) w WHERE n <> lag + 10";
    rig.expect(overtaken, []).await?;
    rig.expect("SELECT max(batch) > 10 FROM written", ["true"]).await
}

#[tokio::test]
async fn a_hot_keys_queue_is_read_only_a_few_times_under_an_old_snapshot() -> Result {
    const EVENTS: usize = 2000;
    let rig = Rig::new().await?;
    let (_relay, mut service) = rig.service("jobs")?;
    let act = |n| match n {
        0 => Act::Wait,
        n if n == EVENTS - 1 => Act::Succeed,
        _ => Act::Skip,
    };
    rig.publish((0..EVENTS).map(|n| Job::new(&n.to_string(), act(n)).keyed("hot"))).await?;
    rig.expect("SELECT count(*) FROM amends.inbox", [&EVENTS.to_string()]).await?;
    let snapshot = rig.pool().begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await?;
    rig.heal("0").await?;
    rig.effects(["0", &(EVENTS - 1).to_string()]).await?;
    snapshot.rollback().await?;

    // A backend reports its counts when it ends, at the latest.
    service.signal(Signal::SIGTERM)?;
    service.ended().await?;
    rig.expect(
        "SELECT n_tup_del FROM pg_stat_user_tables WHERE relid = 'amends.queue'::regclass",
        [&EVENTS.to_string()],
    )
    .await?;
    let read = "
        SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid)::bigint
        FROM pg_stat_user_tables t WHERE relid = 'amends.queue'::regclass";
    let read = usize::try_from(sqlx::query_scalar::<_, i64>(read).fetch_one(rig.pool()).await?)?;
    assert!(read < 5 * EVENTS, "{read} rows were read for {EVENTS} events");
    Ok(())
}

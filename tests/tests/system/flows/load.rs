//! Many sagas at once, and many stored.

use std::time::Duration;

use amends::{Flow, Service, Settings, Started, Status};
use amends_test::Signal;
use amends_tests::{Act, Job, Order, Script};
use futures_util::future::{join_all, try_join_all};
use sqlx::postgres::PgListener;
use tokio::time::timeout;

use super::Shop;
use crate::{Result, support::assert_has};

const PATIENCE: Duration = Duration::from_secs(60);

/// One more instance of the starter. It is never run, so the other does all the recording.
async fn onlooker(shop: &Shop) -> Result<Service> {
    let mut settings = Settings::new(shop.rig.database.url(), "nobody:1")?;
    settings.kafka = shop.rig.topics.settings().clone();
    Ok(Service::new("shop", settings).await?)
}

#[tokio::test]
async fn starts_that_share_a_commit_each_get_their_own_answer() -> Result {
    let shop = Shop::open("").await?;
    let (sagas, plain) = (onlooker(&shop).await?.sagas(), Script::new());
    let started = try_join_all((0..20).map(|id| sagas.start::<Order>(id, &plain))).await?;
    assert_eq!(started, [Started::Now; 20]);
    let commits = "SELECT count(DISTINCT started_at) FROM amends.sagas WHERE service = 'shop'";
    shop.rig.expect(commits, ["1"]).await?;

    let other = Script::from([("pack".to_owned(), Act::Reject)]);
    let mixed = [("new", &plain), ("0", &plain), ("1", &other), ("twin", &plain), ("twin", &plain)];
    let answers = join_all(mixed.map(|(id, input)| sagas.start::<Order>(id, input))).await;
    let [new, old, changed, twins @ ..] = &answers[..] else { unreachable!() };
    assert!(matches!((new, old), (Ok(Started::Now), Ok(Started::Before))), "{answers:?}");
    assert_has(&changed.as_ref().unwrap_err().to_string(), "another start");
    assert_eq!(twins.iter().filter(|twin| matches!(twin, Ok(Started::Now))).count(), 1);

    shop.rig.expect("SELECT count(*), count(DISTINCT name) FROM effects WHERE worker = 'post'", ["22 22"]).await
}

#[tokio::test]
async fn a_wait_gives_the_end_that_another_instance_records_or_the_saga_as_it_stands() -> Result {
    let shop = Shop::open("").await?;
    let sagas = onlooker(&shop).await?.sagas();
    let moment = Duration::from_millis(100);
    assert_has(&sagas.wait::<Order>("1", moment).await.unwrap_err().to_string(), "no saga `1`");

    shop.start(Order, "1", [("pack", Act::Wait)]).await?;
    assert_eq!(sagas.wait::<Order>("1", moment).await?.status(), Status::Running);
    let wait = || timeout(PATIENCE, sagas.wait::<Order>("1", 10 * PATIENCE));
    let (first, second, healed) = tokio::join!(wait(), wait(), shop.rig.heal("1"));
    assert_eq!([first??.status(), second??.status()], [Status::Completed; 2]);
    healed?;
    assert_eq!(wait().await??.status(), Status::Completed);
    Ok(())
}

#[tokio::test]
async fn the_relay_listens_and_a_service_rings_for_it() -> Result {
    let shop = Shop::open("").await?;
    let listening = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%amends_outbox%'";
    shop.rig.expect(listening, ["1"]).await?;
    let mut listener = PgListener::connect_with(shop.rig.pool()).await?;
    listener.listen("amends_outbox").await?;
    shop.start(Order, "1", []).await?;
    timeout(PATIENCE, listener.recv()).await??;
    Ok(())
}

/// A connection plans each statement once, and may do so while the tables are known to be empty.
#[tokio::test]
async fn work_reads_no_more_rows_because_the_tables_have_filled() -> Result {
    const TABLES: [&str; 5] = ["inbox", "ledger", "queue", "sagas", "tasks"];
    let mut shop = Shop::open("").await?;
    let mut jobs = shop.rig.start("fixture jobs")?;
    for table in TABLES {
        shop.rig.sql(&format!("ALTER TABLE amends.{table} SET (autovacuum_enabled = off)")).await?;
    }
    let work = async |round: usize| {
        let ids = || (10 * round..10 * round + 10).map(|id| id.to_string());
        shop.rig.publish(ids().map(|id| Job::new(&format!("job {id}"), Act::FailAtFirst(1)))).await?;
        let (mut tx, undone) = (shop.rig.pool().begin().await?, Script::from([("post".to_owned(), Act::Reject)]));
        for id in ids() {
            Order::start(&mut tx, id, &undone).await?;
        }
        tx.commit().await?;
        let ended = "SELECT count(*) FROM effects WHERE worker IN ('open/undo', 'worker')";
        shop.rig.expect(ended, [&(20 * round + 20).to_string()]).await
    };
    work(0).await?;
    shop.rig.sql("VACUUM ANALYZE").await?;
    work(1).await?;

    let fill = "
        INSERT INTO amends.sagas (service, flow, version, id, status, view, traceparent, started_at, heard_at, ended_at)
        SELECT service, 'order', 1, 'old-' || n, 'completed', '', '', now(), now(), now()
        FROM generate_series(1, 10000) n, unnest('{shop,depot}'::text[]) service;
        INSERT INTO amends.ledger (service, flow, saga, step, version, happening, state, entry)
        SELECT 'depot', 'order', 'old-' || n, 'pack', 2, 'effect', 'done', '' FROM generate_series(1, 20000) n;
        INSERT INTO amends.inbox (mark, stream) SELECT int8send(n), '' FROM generate_series(1, 20000) n;
        WITH waiting AS (
            INSERT INTO amends.tasks (id, worker, due_at)
            SELECT gen_random_uuid(), 'jobs/worker', now() + interval '1 day' FROM generate_series(1, 20000) RETURNING id
        )
        INSERT INTO amends.queue (task, topic, partition, \"offset\", headers, is_behind_horizon) SELECT id, '', 0, 0, '', false FROM waiting";
    shop.rig.sql(fill).await?;
    work(2).await?;

    // A backend reports its counts when it ends, at the latest.
    for process in [&mut shop.running.0, &mut shop.running.1, &mut shop.depot, &mut jobs] {
        process.signal(Signal::SIGTERM)?;
        process.ended().await?;
    }
    let others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'";
    shop.rig.sql(&others.replace("SELECT", "SELECT pg_terminate_backend(pid, 10000)")).await?;
    let read = "
        SELECT relname FROM pg_stat_user_tables t WHERE schemaname = 'amends' AND relname <> 'outbox'
           AND seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid) >= 10000";
    assert_eq!(shop.rig.rows(read).await?, [""; 0]);
    shop.rig
        .expect("SELECT idx_scan > 0 FROM pg_stat_user_tables WHERE relid = 'amends.sagas'::regclass", ["true"])
        .await
}

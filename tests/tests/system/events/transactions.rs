//! A handler's writes, events and inbox mark commit together, or not at all.

use amends_tests::{Act, Job};

use crate::{
    Result,
    support::{Console, Raw, Rig, Servers, assert_has, http, project_path},
};

/// Runs a job that must end as a case and leave nothing behind, and returns the case's error.
async fn leaves_nothing(act: Act, arguments: &str) -> Result<String> {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service(&format!("jobs {arguments}"))?, Console::start(&rig).await?);
    rig.publish([Job::new("bad", act)]).await?;
    let [case] = console.cases().await?;
    rig.publish([Job::new("good", Act::Succeed)]).await?;
    rig.effects(["good"]).await?;
    rig.arrive("done", ["\"good\""]).await?;
    rig.expect("SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'", [])
        .await?;
    Ok(case.error)
}

#[tokio::test]
async fn a_handler_that_fails_leaves_no_write_and_no_event() -> Result {
    assert_eq!(leaves_nothing(Act::Fail("out of ink".into()), "").await?, "out of ink");
    Ok(())
}

#[tokio::test]
async fn a_handler_that_ignores_a_failed_statement_has_failed() -> Result {
    assert_has(&leaves_nothing(Act::IgnoreErrorIn("SELECT 1 / 0".into()), "").await?, "ignored a failed statement");
    Ok(())
}

#[tokio::test]
async fn a_handler_whose_nested_transaction_is_cancelled_has_failed() -> Result {
    assert_has(&leaves_nothing(Act::CancelNestedBegin, "").await?, "nested `begin`");
    Ok(())
}

#[tokio::test]
async fn a_handler_cannot_commit_by_itself() -> Result {
    assert_has(&leaves_nothing(Act::Sql("COMMIT".into()), "").await?, "must not commit");
    Ok(())
}

#[tokio::test]
async fn a_handler_that_runs_out_of_time_has_its_statement_cancelled() -> Result {
    let error = leaves_nothing(Act::Sql("SELECT pg_sleep(600)".into()), "--timeout-ms 2000 --attempts 1").await?;
    assert_eq!(error, "not finished within 2s");
    Ok(())
}

#[tokio::test]
async fn a_statement_that_a_handler_abandons_is_its_failure_and_no_outage() -> Result {
    assert_has(&leaves_nothing(Act::AbandonStatement, "--attempts 1").await?, "not finished within");
    Ok(())
}

#[tokio::test]
async fn a_nul_in_an_error_id_key_or_header_does_not_stop_the_failure_being_recorded() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    let payload = serde_json::to_vec(&Job::new("nul", Act::Fail("a\0b".into())))?;
    let raw = Raw::event("id\0", payload.clone()).header("ce_source", "\0").header("note", "\0");
    rig.produce("jobs", [Raw { key: Some(b"k\0".to_vec()), ..raw }]).await?;

    let [case] = console.cases().await?;
    assert_eq!((&*case.error, case.attempts), (r"a\0b", 2));
    assert_eq!(console.api.payload(case.id).await?, payload);
    Ok(())
}

#[tokio::test]
async fn two_handlers_failing_at_once_on_two_connections_do_not_deadlock() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs --concurrency 2 --attempts 1")?, Console::start(&rig).await?);
    // Each holds its transaction until both have one, and fails only then.
    let meet = "SELECT pg_advisory_xact_lock_shared(1); SELECT 1 / 0";
    let mut gate = rig.pool().begin().await?;
    sqlx::query("SELECT pg_advisory_xact_lock(1)").execute(&mut *gate).await?;
    rig.publish(["a", "b"].map(|name| Job::new(name, Act::Sql(meet.into())))).await?;
    rig.expect("SELECT DISTINCT name FROM tries ORDER BY name", ["a", "b"]).await?;
    gate.commit().await?;

    console.cases::<2>().await?;
    rig.publish([Job::new("next", Act::Succeed)]).await?;
    rig.effects(["next"]).await
}

#[tokio::test]
async fn deadlocks_and_serialization_failures_are_known_by_their_state_and_spend_no_attempt() -> Result {
    let rig = Rig::new().await?;
    let _running = rig.service("jobs --attempts 1")?;
    let cross = |name, first, other: &str| Job::new(name, Act::Cross { first, other: other.to_owned() });
    rig.publish([cross("left", 0, "right"), cross("right", 1, "left"), Job::new("german", Act::ConflictAtFirst(3))])
        .await?;

    rig.effects(["left", "right", "german"]).await?;
    rig.expect("SELECT n FROM counters", ["2", "2"]).await?;
    rig.expect("SELECT count(*) > 2 FROM tries WHERE name IN ('left', 'right')", ["true"]).await
}

#[tokio::test]
async fn where_the_default_is_serializable_sagas_end_and_a_start_that_meets_its_twin_finds_it() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    let serializable =
        format!("ALTER DATABASE {} SET default_transaction_isolation = serializable", rig.database.name());
    rig.sql(&serializable).await?;
    rig.run(&format!("amends topics apply {} --replication 1", project_path("framework/cli/template/topics.toml")))?;
    let _running = (rig.start("outbox-relay")?, rig.start("stock")?);
    let (_orders, url) = rig.serve(rig.launch("orders")).await?;
    let order = async |id: u32| -> Result<u16> {
        let order = serde_json::json!({ "item": "lamp", "count": 1, "cents": 900 });
        Ok(http()?.put(format!("{url}/orders/{id}")).json(&order).send().await?.status().as_u16())
    };
    let statuses = futures_util::future::try_join_all((0..20).map(|n| order(n / 2))).await?;
    assert!(statuses.iter().all(|status| (200..300).contains(status)), "{statuses:?}");
    rig.expect("SELECT status, count(*) FROM amends.sagas WHERE service = 'orders' GROUP BY 1", ["completed 10"])
        .await?;
    rig.expect("SELECT count FROM shelves", ["0"]).await?;

    // The twin is this saga's own row, inserted again by a transaction that has yet to commit.
    let its_row = "FROM amends.sagas WHERE service = 'orders' AND id = '0'";
    rig.sql(&format!("CREATE TABLE twin AS SELECT * {its_row}; DELETE {its_row}")).await?;
    let mut twin = rig.pool().begin().await?;
    sqlx::query("INSERT INTO amends.sagas TABLE twin").execute(&mut *twin).await?;
    let commit_once_met = async {
        let waiting = "SELECT FROM pg_stat_activity
                       WHERE datname = current_database() AND wait_event = 'transactionid' AND query LIKE '%begun%'";
        rig.expect(waiting, [""]).await?;
        Ok(twin.commit().await?)
    };
    assert_eq!(tokio::try_join!(order(0), commit_once_met)?.0, 201);
    Ok(())
}

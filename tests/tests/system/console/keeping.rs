//! What the console keeps through a kill, and what it lets go.

use amends::Status;
use amends_core::wire::{Action, console::CaseState};
use demo::Example;
use providers::{Fault, Operation, Provider, SOLD_OUT};

use super::failing;
use crate::{
    Result,
    support::{Console, Raw, Rig, Scene, assert_has, because, becomes, by_hand, failed, get, rows, succeeded},
};

#[tokio::test]
#[ignore = "slow"]
async fn kills_while_cases_come_and_while_a_bulk_runs_lose_none_and_double_none() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("dead", 1, &[]).await?;
    let (_running, mut console) =
        (rig.service("jobs --attempts 1")?, Console::start_with(&rig, "--watch dead", "").await?);
    let pool = console.database.pool().clone();
    let passes = async |table: &str, mark: usize| {
        let query = format!("SELECT count(*) >= {mark} FROM console.{table}");
        becomes(["true"], async || rows(&pool, &query).await).await
    };
    for round in 0..3 {
        rig.publish((0..50).map(|n| failing(&format!("{round}-{n}")))).await?;
        rig.produce("dead", vec![Raw::default(); 50]).await?;
        passes("cases", round * 100 + 1).await?;
        console.process.restart()?;
    }
    // A last record on each way in shows that all before it have been seen, repeats included.
    rig.publish([failing("last")]).await?;
    rig.produce("dead", [Raw::default()]).await?;
    let cases = "SELECT kind, count(*), count(DISTINCT subject) FROM console.cases GROUP BY kind ORDER BY kind";
    becomes(["foreign 151 151", "record 151 151"], async || rows(&pool, cases).await).await?;

    rig.sql("INSERT INTO healed SELECT DISTINCT name FROM tries").await?;
    let plan = succeeded(console.cli("bulk retry --service jobs --per-second 50 --dry-run --json")?)?;
    console.api.start_bulk(serde_json::from_str::<amends_core::wire::console::Bulk>(&plan)?.id).await?;
    for mark in [20, 80] {
        passes("requests", mark).await?;
        console.process.restart()?;
    }
    let states = "SELECT state, count(*) FROM console.cases GROUP BY state ORDER BY state";
    becomes(["open 151", "resolved 151"], async || rows(&pool, states).await).await?;
    assert_eq!(rows(&pool, "SELECT count(*) FROM console.requests WHERE action = 'retry'").await?, ["151"]);
    assert_eq!(rig.rows("SELECT count(*), count(DISTINCT name) FROM effects").await?, ["151 151"]);
    Ok(())
}

#[tokio::test]
async fn an_empty_console_gets_what_is_open_back_by_itself_and_an_erased_saga_leaves_no_word() -> Result {
    let mut scene = Scene::of(Example::Trips, &[]).await?;
    scene.fault(Provider::Hotel, Operation::Cancel, Fault::Forbid).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    let case = scene.case_of(&id).await?;
    scene.process("console").signal(amends_test::Signal::SIGTERM)?;
    scene.process("console").ended().await?;
    sqlx::query("DROP SCHEMA amends, console CASCADE").execute(scene.database("console").pool()).await?;
    scene.process("console").restart()?;
    scene
        .until(&id, "to be back", |saga| saga.cases.iter().any(|again| again.id == case.id) && !saga.offers.is_empty())
        .await?;

    becomes(200, async || Ok(get(&format!("{}/readyz", scene.url("console"))).await?.0)).await?;
    let erase = format!("sagas erase {id} --yes");
    assert_has(
        &failed(Console::cli_at(&scene.url("console"), &scene.token("admin"), &erase)?)?,
        "only a saga that has ended",
    );
    scene.amends(&format!("cases triage {} --note confidential", case.id))?;
    scene
        .work(
            &case,
            Action::Receipt,
            amends_core::wire::Decision { receipt: by_hand(true, Some("HT-X1")).receipt, ..because("confidential") },
        )
        .await?;
    scene
        .until(&id, "to end", |saga| {
            saga.summary.status == Status::Compensated && saga.cases[0].state == CaseState::Resolved
        })
        .await?;
    scene.amends_as("admin", &erase)?;
    scene.amends("announce")?;
    scene.at_rest(&scene.book("/trips", "compact").await?, Status::Completed).await?;

    assert_has(&scene.amends_refuses(&format!("sagas show {id}"))?, "has not heard of");
    for table in ["sagas", "entries", "cases", "case_parts", "notes", "requests", "audit"] {
        let words = format!("SELECT t::text FROM console.{table} t WHERE t::text ~ 'confidential|HT-X1|HT-7002'");
        assert_eq!(scene.rows("console", &words).await?, [""; 0], "{table}");
    }
    assert_has(&scene.amends(&format!("audit {}", case.id))?, "receipt");
    Ok(())
}

#[tokio::test]
async fn closed_work_expires_with_its_payload_and_open_work_and_the_audit_log_stay() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start_with(&rig, "", "retention = '2s'").await?);
    rig.publish([failing("one"), failing("two")]).await?;
    let [gone, kept] = console.cases().await?;
    console.api.ask(gone.id, Action::Discard, &because("a duplicate")).await?;
    let left = "SELECT id FROM console.cases UNION SELECT case_id FROM console.case_parts";
    becomes([kept.id.to_string()], async || rows(console.database.pool(), left).await).await?;
    assert_has(&succeeded(console.cli(&format!("audit {}", gone.id))?)?, "a duplicate");
    Ok(())
}

#[tokio::test]
async fn the_installations_row_comes_back_while_the_console_runs_and_when_it_starts() -> Result {
    let rig = Rig::new().await?;
    let mut console = Console::start(&rig).await?;
    let (pool, secret) = (console.database.pool().clone(), "SELECT secret FROM console.installation");
    let before = rows(&pool, secret).await?;
    sqlx::query("DELETE FROM console.installation").execute(&pool).await?;
    // With the same secret, the forms that people have open stay good.
    becomes(before, async || rows(&pool, secret).await).await?;

    console.process.kill();
    sqlx::query("TRUNCATE console.installation").execute(&pool).await?;
    console.process.restart()?;
    let _running = rig.service("jobs")?;
    rig.publish([failing("one")]).await?;
    console.cases::<1>().await?;
    becomes(["true"], async || rows(&pool, "SELECT isfinite(alerted_at) FROM console.installation").await).await
}

#[tokio::test]
async fn an_announcement_reopens_what_a_restore_brought_back_and_tells_of_the_relays_cases() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) =
        ((rig.start("outbox-relay --case-after 1s")?, rig.start("fixture jobs")?), Console::start(&rig).await?);
    rig.publish([failing("restored")]).await?;
    let [dead] = console.cases().await?;
    rig.sql("CREATE TABLE tasks_then AS TABLE amends.tasks; CREATE TABLE queue_then AS TABLE amends.queue").await?;
    console.settle(&dead, Action::Discard, CaseState::Discarded).await?;
    rig.sql("SELECT amends.publish('nowhere', 'k', 't', 'lost')").await?;
    let [unsent] = console.cases().await?;

    rig.sql(
        "INSERT INTO amends.tasks SELECT * FROM tasks_then WHERE case_id IS NOT NULL;
         INSERT INTO amends.queue OVERRIDING SYSTEM VALUE SELECT * FROM queue_then WHERE topic = 'jobs'",
    )
    .await?;
    sqlx::query("DELETE FROM console.cases WHERE id = $1").bind(unsent.id).execute(console.database.pool()).await?;
    succeeded(console.cli("announce")?)?;
    assert_eq!(console.cases().await?.map(|case| case.id), [dead.id, unsent.id]);
    Ok(())
}

#[tokio::test]
async fn of_two_requests_to_an_owner_that_is_down_the_case_shows_the_one_that_was_obeyed() -> Result {
    let rig = Rig::new().await?;
    let ((_relay, mut service), console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([failing("twice")]).await?;
    let [case] = console.cases().await?;
    service.kill();
    let first = console.api.ask(case.id, Action::Discard, &because("first")).await?;
    sqlx::query("UPDATE console.requests SET at = at - interval '5 min'").execute(console.database.pool()).await?;
    let second = console.api.ask(case.id, Action::Discard, &because("second")).await?;
    service.restart()?;
    becomes(["2"], async || {
        rows(console.database.pool(), "SELECT count(*) FROM console.requests WHERE answered AND action = 'discard'")
            .await
    })
    .await?;
    let obeyed = if console.api.follow(first.id).await?.refusal.is_none() { first } else { second };
    let case = console.api.case(case.id).await?;
    assert_eq!((case.state, case.request.unwrap().id), (CaseState::Discarded, obeyed.id));
    Ok(())
}

//! An erased saga stays erased, and the audit log still says who did what to it.

use amends::Status;
use amends_core::{
    StepState,
    wire::{
        Action, Decision,
        console::{AuditFilter, CaseState},
    },
};
use amends_test::eventually;
use demo::Example;
use providers::{
    Fault,
    Operation::{Cancel, Order},
    Provider::{Archive, Bank, Courier, Hotel},
    SOLD_OUT,
};

use crate::{
    Result,
    support::{Console, Scene, assert_has, because, becomes, by_hand, failed},
};

/// The rows of the console's whole database that match `words`.
async fn traces(scene: &Scene, words: &str) -> Result<Vec<String>> {
    let tables = "
        SELECT format('SELECT %L, concat(%s) AS text FROM %I.%I', table_name,
                      string_agg(format(CASE data_type WHEN 'bytea' THEN 'encode(%I, ''escape'')' ELSE '%I' END, column_name), ', '),
                      table_schema, table_name)
        FROM information_schema.columns WHERE table_schema IN ('amends', 'console') GROUP BY table_schema, table_name";
    let all = scene.rows("console", tables).await?.join(" UNION ALL ");
    scene.rows("console", &format!("SELECT * FROM ({all}) dump WHERE text ~ '{words}'")).await
}

/// The console refuses while it is catching up.
async fn erase(scene: &Scene, id: &str) -> Result {
    eventually("the erasure", async || scene.amends_as("admin", &format!("sagas erase {id} --yes")).map(drop)).await
}

fn erase_is_refused(scene: &Scene, id: &str) -> Result<String> {
    failed(Console::cli_at(&scene.url("console"), &scene.token("admin"), &format!("sagas erase {id} --yes"))?)
}

/// Waits until the console has handled a service's news so far, by waiting for a later trip's.
async fn catch_up(scene: &Scene) -> Result {
    let trip = serde_json::json!({ "customer": "C-18", "flight": SOLD_OUT, "hotel": "harbour", "car": "compact" });
    scene.at_rest(&scene.begin(reqwest::Method::POST, "/held-trips", &trip).await?, Status::Failed).await?;
    scene.expect("console", "SELECT FROM amends.queue", []).await
}

#[tokio::test]
async fn a_trip_that_is_erased_before_its_holds_lapse_stays_erased_in_every_table() -> Result {
    let scene = Scene::of(Example::Trips, &[("HOLD_TIME", "15s")]).await?;
    eventually("the flow", async || scene.amends("flows pause held-trip charge --yes")).await?;
    let id = scene.book("/held-trips", "compact").await?;
    scene.until(&id, "to have its holds", |saga| saga.steps[3].state != StepState::Pending).await?;
    scene.amends(&format!("sagas cancel {id} --reason confidential --yes"))?;
    scene.at_rest(&id, Status::Failed).await?;
    assert!(scene.keys(Bank, Order).await?.is_empty() && !traces(&scene, "confidential").await?.is_empty());

    erase(&scene, &id).await?;
    assert_eq!(traces(&scene, "confidential|C-17").await?, [""; 0]);
    for service in ["flights", "hotels", "cars"] {
        scene.expect(service, "SELECT state FROM amends.ledger WHERE state = 'lapsed'", ["lapsed"]).await?;
    }
    catch_up(&scene).await?;
    assert_eq!(traces(&scene, "confidential|C-17").await?, [""; 0]);
    assert_has(&scene.amends_refuses(&format!("sagas show {id}"))?, "has not heard of");
    Ok(())
}

#[tokio::test]
async fn a_saga_with_a_review_date_is_not_erased_and_its_id_finds_all_that_was_done_on_its_cases() -> Result {
    let scene = Scene::of(Example::Trips, &[]).await?;
    scene.fault(Hotel, Cancel, Fault::Forbid).await?;
    let (reviewed, erased) = (scene.book("/trips", SOLD_OUT).await?, scene.book("/trips", SOLD_OUT).await?);
    let log = async |id: &str| {
        let lines = scene.console().audit(&AuditFilter { q: Some(id.to_owned()), ..AuditFilter::default() }).await?;
        anyhow::Ok(lines.items.into_iter().rev().map(|line| line.action).collect::<Vec<_>>())
    };

    let review_at = Some("2100-01-01T00:00:00Z".parse()?);
    scene.work(&scene.case_of(&reviewed).await?, Action::Accept, Decision { review_at, ..because("later") }).await?;
    scene.at_rest(&reviewed, Status::PartiallyRecovered).await?;
    assert_has(&erase_is_refused(&scene, &reviewed)?, "is to be reviewed at 2100-01-01");
    assert_eq!(log(&reviewed).await?, ["accept", "erase (refused)"]);

    let first = scene.case_of(&erased).await?;
    scene.amends(&format!("cases triage {} --assignee confidential --note confidential", first.id))?;
    let _still_open = scene.amends("bulk retry --all --reason confidential --yes");
    scene.until(&erased, "to fail again", |saga| saga.cases[0].version > first.version).await?;
    // An alert that its endpoint has not taken, about this case and another.
    let alert = format!(
        r#"INSERT INTO console.messages (endpoint, body, due_at)
           VALUES ('chat', '{{"text": "2 cases\n{}, for confidential\nanother case"}}', 'infinity')"#,
        first.id
    );
    let receipt = Decision { receipt: by_hand(true, Some("HT-X1")).receipt, ..because("confidential") };
    scene.work(&scene.case_of(&erased).await?, Action::Receipt, receipt).await?;
    scene.at_rest(&erased, Status::Compensated).await?;
    let done = ["assign", "add a note", "retry", "receipt"];
    assert_eq!(log(&erased).await?, done);
    sqlx::query(sqlx::AssertSqlSafe(alert)).execute(scene.database("console").pool()).await?;
    let bulk = sqlx::query_scalar("SELECT id FROM console.bulks").fetch_one(scene.database("console").pool()).await?;
    erase(&scene, &erased).await?;
    assert_eq!(scene.console().bulk(bulk).await.map(|bulk| (bulk.closed, bulk.failed))?, (0, 1));
    assert_eq!(traces(&scene, "confidential|HT-X1").await?, [""; 0]);
    let log = log(&erased).await?;
    assert!(log.starts_with(&done.map(str::to_owned)) && log.ends_with(&["erase".to_owned()]), "{log:?}");
    Ok(())
}

#[tokio::test]
async fn late_evidence_brings_an_erased_saga_back_as_a_case_that_can_be_worked_and_has_none_of_its_words() -> Result {
    let scene = Scene::of(Example::Documents, &[("ANSWER_TIME", "1s")]).await?;
    scene.fault(Archive, Order, Fault::Refuse).await?;
    scene.fault(Courier, Cancel, Fault::AnswerLater).await?;
    let id = scene.publish("D-8", "tariff").await?;
    let receipt = Decision { receipt: by_hand(true, Some("DL-X1")).receipt, ..because("confidential") };
    scene.work(&scene.case_of(&id).await?, Action::Receipt, receipt).await?;
    scene.at_rest(&id, Status::Compensated).await?;
    erase(&scene, &id).await?;

    scene.finish("document:D-8:deliver:v1:undo", true, 1).await?;
    let saga = scene.until(&id, "to be back", |saga| !saga.cases.is_empty() && !saga.offers.is_empty()).await?;
    assert_eq!(traces(&scene, "confidential|DL-X1|DL-7001|ML-7002").await?, [""; 0]);
    scene.work(&saga.cases[0], Action::Receipt, by_hand(true, Some("DL-X2"))).await?;
    becomes(CaseState::Resolved, async || Ok(scene.console().case(saga.cases[0].id).await?.state)).await?;
    scene.until(&id, "to end", |saga| saga.summary.status == Status::Compensated).await.map(drop)
}

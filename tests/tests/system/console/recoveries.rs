//! People work the example systems' cases in a browser.

use amends::{Happening, Status};
use amends_core::StepState;
use demo::{Example, people::ON_CALL};
use providers::{
    Fault,
    Operation::{Cancel, Order},
    Provider::{Archive, Courier, Hotel, Signing},
    SOLD_OUT,
};
use reqwest::Method;
use serde_json::json;

use crate::{
    Result,
    support::{Browser, Scene, assert_has, entry},
};

async fn browser(scene: &Scene, name: &str) -> Result<Browser> {
    Browser::signed_in(&scene.url("console"), &scene.token(name)).await
}

#[tokio::test]
async fn on_call_finds_a_cancellation_in_doubt_and_retries_it_by_keyboard() -> Result {
    let scene = Scene::of(Example::Trips, &[]).await?;
    let page = browser(&scene, ON_CALL).await?;
    scene.at_rest(&scene.book("/trips", "compact").await?, Status::Completed).await?;
    scene.fault(Hotel, Cancel, Fault::Stall).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    let key = format!("trip:{id}:hotel:v1:undo");
    scene.case_of(&id).await?;
    assert_has(&page.sees("1 case for a person").await?, &format!("{id} trip hotel"));
    page.inspect("overview").await?;

    page.follow("trip / hotel compensation: attempts spent").await?;
    page.sees("Export as CSV").await?;
    page.by_keyboard(".queue td a[href^='/cases/']").await?;
    let shown = page.sees("FL-7006 was counteracted by FL-X7008").await?;
    for words in [
        "In doubt: the compensation of hotel (HT-7007)",
        &key,
        "Customer C-17",
        "Attempts 3",
        "no answer within 2s",
        "Last confirmed flight",
    ] {
        assert_has(&shown, words);
    }
    assert_eq!(page.offers().await?, ["retry", "look-up", "receipt", "accept"]);
    page.inspect("case").await?;

    scene.recover(Hotel, Cancel).await?;
    page.by_keyboard("#retry summary").await?;
    page.by_keyboard("#retry button").await?;
    page.sees("The case is resolved").await?;
    assert_eq!((scene.keys(Hotel, Cancel).await?, scene.count(Hotel, Cancel).await?), (vec![key; 4], 1));

    page.fill("#find", "HT-7007\n").await?;
    // The case's page tells of the retry too, so wait until it has been left.
    page.sees(&format!("{id} trip v1")).await?;
    assert_has(&page.sees("retry by on-call").await?, &format!("{id} trip v1"));
    let edges = "return [...document.querySelectorAll('.graph .order title')].map(one => one.textContent).join()";
    assert_eq!(page.script(edges).await?, "flight is undone after hotel,hotel is undone after car");
    page.inspect("saga").await?;
    for (path, words) in [("/sagas", "2 sagas"), ("/audit", "on-call retry"), ("/flows", "notifications")] {
        page.open(path).await?;
        page.sees(words).await?;
        page.inspect(&path[1..]).await?;
    }
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn a_manual_receipt_is_typed_in_and_a_late_reply_that_contradicts_it_reopens_the_case_on_the_screen() -> Result {
    let scene = Scene::of(Example::Documents, &[("ANSWER_TIME", "1s")]).await?;
    scene.fault(Archive, Order, Fault::Refuse).await?;
    scene.fault(Courier, Cancel, Fault::AnswerLater).await?;
    let id = scene.publish("D-8", "tariff").await?;
    let (case, page) = (scene.case_of(&id).await?, browser(&scene, "sales").await?);
    page.open(&format!("/cases/{}", case.id)).await?;
    let receipt = [
        ("happened", "true"),
        ("target", "DL-7001"),
        ("observed", "gone"),
        ("did", "phoned"),
        ("reference", "None"),
        ("evidence", " "),
        ("limits", "no signature"),
    ];
    page.take("receipt", &receipt).await?;
    page.sees("Nothing was done: the manual receipt's evidence is empty").await?;
    page.inspect("case-receipt").await?;
    page.fill("#receipt [name=evidence]", "call 12\n").await?;
    page.sees("The case is resolved").await?;
    scene.at_rest(&id, Status::Compensated).await?;

    scene.finish("document:D-8:deliver:v1:undo", true, 1).await?;
    page.sees("late evidence contradicts it").await?;
    let shown = page.sees("Record a manual receipt").await?;
    assert_has(
        &shown,
        "receipt by sales, target: DL-7001, observed: gone, action: phoned, reference: none, evidence: call 12, limits: no signature",
    );
    assert_has(&shown, "did not happen (refused");
    page.follow(&id).await?;
    page.sees("undone only on evidence").await?;
    page.inspect("saga-needs").await
}

#[tokio::test]
#[ignore = "slow"]
async fn a_residual_effect_is_accepted_under_one_of_the_flows_options_and_its_review_date_reopens_it() -> Result {
    let scene = Scene::of(Example::Documents, &[]).await?;
    scene.fault(Archive, Order, Fault::Refuse).await?;
    scene.fault(Courier, Cancel, Fault::RateLimit("2".to_owned())).await?;
    let (id, desk) = (scene.publish("D-9", "minutes").await?, scene.database("desk").pool());
    scene.reaches(&id, "generate", StepState::Done).await?;
    sqlx::query("UPDATE reservations SET is_evidence = true").execute(desk).await?;
    scene.recover(Courier, Cancel).await?;
    let (case, page) = (scene.case_of(&id).await?, browser(&scene, ON_CALL).await?);
    page.open(&format!("/cases/{}", case.id)).await?;
    page.sees("would destroy evidence").await?;

    page.click("#accept summary").await?;
    page.click("#accept [value=keep-for-audit]").await?;
    page.fill("#accept [name=reason]", "the inquiry needs it").await?;
    page.inspect("case-residual").await?;
    // The field's widget differs by locale, and counts in minutes.
    let soon = "const field = document.querySelector('[name=review_at]'); field.step = 1; field.value = new Date(Date.now() + 12000).toISOString().slice(0, 19)";
    page.script(soon).await?;
    page.click("#accept button").await?;
    scene.at_rest(&id, Status::PartiallyRecovered).await?;
    page.open(&format!("/sagas/{id}")).await?;
    assert_has(
        &page.sees("partially recovered").await?,
        "accepted as keep-for-audit by on-call: the inquiry needs it. It is reviewed at",
    );
    page.sees("due for review").await?;
    assert_eq!(scene.rows("desk", "SELECT released_at IS NULL FROM reservations").await?, ["true"]);
    Ok(())
}

#[tokio::test]
#[ignore = "slow"]
async fn a_contract_leaves_only_when_an_approver_who_did_not_ask_for_it_approves_its_digest() -> Result {
    let scene = Scene::of(Example::Onboarding, &[]).await?;
    let customer = json!({ "customer": "C-1", "needs_approval": true });
    let own = scene.begin(Method::PUT, "/onboardings/own?by=On-Call", &customer).await?;
    let other = scene.onboard("other", true).await?;
    let (case, page) = (scene.case_of(&own).await?, browser(&scene, "sales").await?);
    let (path, digest) = (format!("/cases/{}", case.id), case.offers[0].digest.clone().unwrap());
    page.open(&path).await?;
    assert_eq!(page.offers().await?, ["cancel", "stop"]);
    for action in ["approve", "refuse"] {
        let (status, answer) = page.forge(&path, &format!("action={action}&digest={digest}&reason=mine")).await?;
        assert!(status == 403 && answer.contains("needs the role approver"), "{status} {answer}");
    }

    page.sign_in(&scene.token(ON_CALL)).await?;
    page.open(&path).await?;
    page.take("approve", &[]).await?;
    assert_has(&page.sees("Nothing was done").await?, &digest);
    page.inspect("case-approval").await?;
    page.open(&format!("/cases/{}", scene.case_of(&other).await?.id)).await?;
    page.take("refuse", &[("reason", "too cheap")]).await?;
    let refused = scene.at_rest(&other, Status::Compensated).await?;
    assert_eq!(
        refused.timeline.iter().find(|entry| entry.happening == Happening::Counteraction).unwrap().step,
        "provision"
    );
    assert_eq!(page.forge("/sagas/other", "action=erase&confirm=other").await?.0, 403);
    assert!(scene.keys(Signing, Order).await?.is_empty());

    page.sign_in(&scene.token("admin")).await?;
    page.open(&path).await?;
    page.take("approve", &[]).await?;
    let saga = scene.at_rest(&own, Status::Completed).await?;
    let by = entry(&saga, "contract", Happening::Decision).by.clone().unwrap();
    assert_eq!((&*by.author, by.digest, scene.count(Signing, Order).await?), ("admin", Some(digest), 1));

    page.open("/sagas/other").await?;
    page.take("erase", &[("confirm", "other")]).await?;
    assert_has(&page.sees("admin erase").await?, "on-call erase (refused)");
    Ok(())
}

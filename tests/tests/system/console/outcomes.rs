//! A page says what came of a request, and what will come of silence.

use amends::Status;
use amends_core::{StepState, text::time};
use amends_test::eventually;
use demo::{Example, people::ON_CALL};
use providers::{
    Fault,
    Operation::{Cancel, Order},
    Provider::{Bank, Hotel, Signing},
    SOLD_OUT,
};
use serde_json::json;

use crate::{
    Result,
    support::{Browser, Scene, assert_has, becomes, stuck},
};

async fn at(scene: &Scene, path: &str) -> Result<Browser> {
    let page = Browser::signed_in(&scene.url("console"), &scene.token(ON_CALL)).await?;
    page.open(path).await.map(|()| page)
}

/// Waits until a banner has `words`, and checks that it alone says whether all went well.
async fn banner(page: &Browser, words: &str, is_green: bool) -> Result {
    page.sees(words).await?;
    assert_eq!(page.script("return document.querySelector('.notice.good') !== null").await?, is_green, "{words}");
    Ok(())
}

#[tokio::test]
async fn an_approval_shows_its_real_deadline_and_what_silence_does() -> Result {
    let scene = Scene::of(Example::Onboarding, &[("ANSWER_TIME", "10m")]).await?;
    let case = scene.case_of(&scene.onboard("1", true).await?).await?;
    let real = stuck(&case).respond_by.unwrap();
    let triage = |at: &str| format!("cases triage {} --respond-by {at}", case.id);
    assert_has(&scene.amends_refuses(&triage("2100-01-01T00:00:00Z"))?, &format!("cannot be after {}", time(real)));
    assert_has(&scene.amends(&format!("cases show {}", case.id))?, "`contract` is rejected, and the saga compensates");

    // As version 0.1.0 let a person set it.
    let put_off = sqlx::query("UPDATE console.cases SET respond_by = now() + interval '4 hours'");
    put_off.execute(scene.database("console").pool()).await?;
    assert_eq!(scene.console().cases(&()).await?.items[0].respond_by, real);
    let page = at(&scene, &format!("/cases/{}", case.id)).await?;
    let silence = format!("If nobody answers by {}, contract is rejected, and the saga compensates", time(real));
    assert!(!page.sees(&silence).await?.contains("New deadline"));
    page.inspect("case-expiry").await?;

    let sooner = real - std::time::Duration::from_secs(60);
    scene.amends(&triage(&sooner.to_rfc3339()))?;
    assert_eq!(scene.console().case(case.id).await?.respond_by, sooner);
    Ok(())
}

#[tokio::test]
async fn a_step_that_is_called_off_when_its_holds_run_out_is_due_by_then() -> Result {
    let scene = Scene::of(Example::Trips, &[("HOLD_TIME", "10m")]).await?;
    scene.fault(Bank, Order, Fault::Forbid).await?;
    let case = scene.case_of(&scene.book("/held-trips", "compact").await?).await?;
    let listed = scene.console().cases(&()).await?.items[0].respond_by;
    assert!((listed - case.opened_at).num_minutes() < 10, "it is due at {listed}");
    assert_has(&scene.amends(&format!("cases show {}", case.id))?, "`charge` is called off");
    Ok(())
}

#[tokio::test]
async fn an_approval_of_content_that_has_changed_says_so() -> Result {
    let scene = Scene::of(Example::Onboarding, &[]).await?;
    let id = scene.onboard("1", true).await?;
    let case = scene.case_of(&id).await?;
    let page = at(&scene, &format!("/cases/{}", case.id)).await?;
    sqlx::query("UPDATE drafts SET text = text || ', at half price'")
        .execute(scene.database("contracts").pool())
        .await?;
    page.take("approve", &[]).await?;
    banner(&page, "The content has changed since it was approved, so it was not sent", false).await?;
    page.sees("This approves the new content").await?;
    page.inspect("case-changed").await?;
    assert_has(&scene.amends("cases list")?, "the content has changed since it was approved");
    assert!(scene.keys(Signing, Order).await?.is_empty());

    page.take("approve", &[]).await?;
    banner(&page, "It was done, and contract is now done", true).await
}

#[tokio::test]
async fn the_banner_of_a_retry_that_fails_or_a_cancel_that_is_too_late_is_not_green() -> Result {
    let scene = Scene::of(Example::Trips, &[("CALL_TIMEOUT", "1m")]).await?;
    scene.fault(Hotel, Cancel, Fault::Forbid).await?;
    let case = scene.case_of(&scene.book("/trips", SOLD_OUT).await?).await?;
    let page = at(&scene, &format!("/cases/{}", case.id)).await?;
    page.take("retry", &[]).await?;
    banner(&page, "It did not work: the case is open again", false).await?;
    page.inspect("case-retried").await?;
    assert_has(&scene.amends(&format!("cases show {}", case.id))?, "It did not work");

    scene.fault(Bank, Order, Fault::Linger).await?;
    let id = scene.book("/trips", "compact").await?;
    scene.called(&format!("trip:{id}:charge:v1")).await?;
    scene.reaches(&id, "charge", StepState::Running).await?;
    page.open(&format!("/sagas/{id}")).await?;
    page.take("cancel", &[]).await?;
    banner(&page, "has not taken effect yet", false).await?;
    scene.recover(Bank, Order).await?;
    scene.at_rest(&id, Status::Completed).await?;
    banner(&page, "It came too late", false).await
}

#[tokio::test]
async fn each_step_has_one_button_and_enter_resumes_one_that_is_paused() -> Result {
    let scene = Scene::of(Example::Trips, &[]).await?;
    let pause = async || {
        eventually("the flow", async || scene.amends("flows pause trip hotel --yes")).await?;
        becomes(1, async || Ok(scene.console().cases(&()).await?.total)).await
    };
    pause().await?;
    let (case, page) = (scene.console().cases(&()).await?.items.remove(0), at(&scene, "/flows").await?);
    let flow = "section:has([name=flow][value=trip])";
    page.click(&format!("{flow} summary")).await?;
    let buttons = format!(
        "return [...document.querySelectorAll('{flow} form')].slice(0, 2).map(form => [...form.querySelectorAll('button')].map(one => one.ariaLabel).join())"
    );
    assert_eq!(page.script(&buttons).await?, json!(["Pause flight", "Resume hotel"]));
    page.inspect("flows-switches").await?;
    page.fill(&format!("{flow} form:has([name=step][value=hotel]) [name=reason]"), "it is back\n").await?;
    banner(&page, "hotel runs again", true).await?;
    pause().await?;
    banner(&page, "hotel has been paused again since", false).await?;

    page.open(&format!("/cases/{}", case.id)).await?;
    page.take("resume", &[]).await?;
    banner(&page, "It was done", true).await?;
    pause().await?;
    becomes(vec!["resume"], async || page.offers().await).await?;
    banner(&page, "the case is open again", false).await
}

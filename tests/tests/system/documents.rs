//! The document system, whose undos form a graph.

mod people;

use amends::{Happening, Link, Status};
use amends_core::{
    Cause,
    StepState::{
        Compensated, CompensationStuck, CompensationUnknown, Corrected, Done, Failed, Pending, Running, Skipped, Stuck,
    },
    wire::{Action, Decision},
};
use demo::Example;
use providers::{
    Fault,
    Operation::{Cancel, Grant, LookUp, Order},
    Provider::{Archive, Authority, Courier, Mail},
};
use reqwest::Method;
use serde_json::json;

use crate::{
    Result,
    support::{Scene, assert_has, becomes, by_hand, entry, states, stuck},
};

const RELEASED: &str = "SELECT released_at IS NOT NULL FROM reservations ORDER BY id";

async fn documents(settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::of(Example::Documents, settings).await
}

/// A system whose archive refuses, so that each document has to be withdrawn, and whose courier does that badly.
async fn withdrawing(fault: Fault, settings: &[(&str, &str)]) -> Result<Scene> {
    let scene = documents(settings).await?;
    scene.fault(Archive, Order, Fault::Refuse).await?;
    scene.fault(Courier, Cancel, fault).await?;
    Ok(scene)
}

fn wait(seconds: u32) -> Fault {
    Fault::RateLimit(seconds.to_string())
}

#[tokio::test]
async fn a_failed_archive_brings_a_withdrawal_and_then_a_correction_and_history_keeps_it_all() -> Result {
    let scene = documents(&[]).await?;
    scene.fault(Archive, Order, Fault::Refuse).await?;
    let saga = scene.at_rest(&scene.publish("D-1", "tariff").await?, Status::Compensated).await?;
    assert_eq!(states(&saga), [Compensated, Done, Compensated, Corrected, Failed, Skipped]);
    assert_eq!(scene.effects().await?, [(Courier, Order), (Mail, Order), (Courier, Cancel), (Mail, Order)]);
    assert_eq!(scene.books().await?.effects[3].subject, "correction of ML-7002: `archive` failed");
    assert!(entry(&saga, "deliver", Happening::Effect).at < entry(&saga, "deliver", Happening::Counteraction).at);
    assert_eq!(
        [scene.rows("desk", RELEASED).await?, scene.rows("desk", "SELECT name FROM documents").await?],
        [["true"], ["tariff"]]
    );

    let shown = scene.amends("sagas show D-1")?;
    assert_has(&shown, "known limits: the notification may have been seen");
    let logs = std::fs::read_dir(scene.logs())?.map(|log| Ok(std::fs::read_to_string(log?.path())?));
    let all_that_is_said =
        logs.chain([Ok(shown), scene.amends("sagas show D-1 --json")]).collect::<Result<String>>()?;
    assert!(!all_that_is_said.to_lowercase().replace([' ', '_', '-'], "").contains("rolledback"));
    Ok(())
}

#[tokio::test]
async fn what_needs_a_withdrawal_waits_while_its_reply_is_lost_and_there_is_one_withdrawal() -> Result {
    let scene = withdrawing(Fault::LoseReply, &[]).await?;
    scene.fault(Courier, LookUp, Fault::Fail).await?;
    let id = scene.publish("D-2", "tariff").await?;
    assert_eq!(
        states(&scene.reaches(&id, "deliver", CompensationUnknown).await?)[..4],
        [Done, Done, CompensationUnknown, Done]
    );
    // Unlike an order edge, a needs edge does not give way when the step goes to a person.
    let case = scene.case_of(&id).await?;
    assert_eq!((scene.count(Mail, Order).await?, scene.rows("desk", RELEASED).await?), (1, vec!["false".to_owned()]));

    scene.recover(Courier, Cancel).await?;
    scene.work(&case, Action::Retry, Decision::default()).await?;
    scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!([scene.count(Courier, Cancel).await?, scene.count(Mail, Order).await?], [1, 2]);
    Ok(())
}

#[tokio::test]
async fn a_cancel_invents_no_reference_for_a_delivery_whose_outcome_is_unknown() -> Result {
    let scene = documents(&[]).await?;
    scene.fault(Courier, Order, Fault::LoseReply).await?;
    scene.fault(Courier, LookUp, Fault::Fail).await?;
    let id = scene.publish("D-3", "tariff").await?;
    scene.called("document:D-3:deliver:v1").await?;
    assert_eq!(scene.press("/documents/D-3/cancel").await?.0, 202);
    let case = scene.case_of(&id).await?;
    assert_eq!(states(&scene.console().saga(&id, None).await?)[..3], [Done, Done, Stuck]);
    assert!(scene.keys(Courier, Cancel).await?.is_empty());

    scene.recover(Courier, LookUp).await?;
    scene.work(&case, Action::LookUp, Decision::default()).await?;
    scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.effects().await?, [(Courier, Order), (Courier, Cancel)]);
    assert_eq!(scene.books().await?.effects[1].subject, "DL-7001");
    Ok(())
}

#[tokio::test]
async fn a_rate_limited_delivery_waits_for_retry_after_holding_no_worker_and_releasing_nothing() -> Result {
    let scene = documents(&[]).await?;
    let now: amends_core::Timestamp =
        sqlx::query_scalar("SELECT now() + interval '1 day'").fetch_one(scene.database("desk").pool()).await?;
    scene.fault(Courier, Order, Fault::RateLimit(now.format("%a, %d %b %Y %T GMT").to_string())).await?;
    let far = scene
        .until(&scene.publish("by-date", "one").await?, "to wait", |saga| {
            saga.awaited.iter().any(|one| one.until.is_some())
        })
        .await?;
    assert_eq!(far.awaited[0].until.map(|until| until.timestamp()), Some(now.timestamp()));
    scene.holds_no_worker("delivery").await?;

    scene.fault(Courier, Order, wait(1)).await?;
    let id = scene.publish("D-4", "tariff").await?;
    let limited = |entry: &&amends::Entry| entry.happening == Happening::Attempt;
    let saga =
        scene.until(&id, "to outlast its attempts", |saga| saga.timeline.iter().filter(limited).count() > 3).await?;
    assert_eq!(
        (states(&saga)[..4].to_vec(), saga.summary.status),
        (vec![Done, Done, Running, Pending], Status::Running)
    );
    let times: Vec<_> = saga.timeline.iter().filter(limited).map(|entry| entry.at).collect();
    assert!(times.windows(2).all(|pair| (pair[1] - pair[0]).num_seconds() >= 1), "{times:?}");

    scene.recover(Courier, Order).await?;
    scene.at_rest(&id, Status::Completed).await?;
    assert_eq!(scene.rows("desk", RELEASED).await?, ["false"; 2]);
    assert_eq!(scene.keys(Courier, Order).await?.iter().filter(|key| key.contains("by-date")).count(), 1);
    Ok(())
}

#[tokio::test]
async fn a_retry_after_past_the_recovery_deadline_opens_a_case_at_once_with_that_choice() -> Result {
    let scene = withdrawing(wait(2 * 60 * 60), &[]).await?;
    let id = scene.publish("D-5", "tariff").await?;
    let case = scene.case_of(&id).await?;
    assert_eq!((stuck(&case).cause, scene.keys(Courier, Cancel).await?.len()), (Cause::RetryAfter, 1));
    assert_has(&case.offers[0].preview[0], "as the provider asked");

    scene.work(&case, Action::Retry, Decision::default()).await?;
    let waits = "SELECT due_at > now() + interval '110 min' FROM amends.tasks WHERE step = 'deliver'";
    scene.expect("delivery", waits, ["true"]).await?;
    assert_eq!(scene.keys(Courier, Cancel).await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn authority_is_asked_again_when_a_call_is_due_and_no_record_holds_its_credential() -> Result {
    let scene = withdrawing(wait(2), &[]).await?;
    let id = scene.publish("D-6", "tariff").await?;
    scene.called("document:D-6:deliver:v1:undo").await?;
    scene.fault(Authority, Grant, Fault::Refuse).await?;
    scene.fault(Courier, Cancel, Fault::Forbid).await?;
    let case = scene.case_of(&id).await?;
    assert_eq!((stuck(&case).cause, stuck(&case).policy.as_deref()), (Cause::Denied, Some("delivery/3")));
    assert_has(&case.error, "access to the courier has been revoked");

    // The courier now quotes the capability in its refusal.
    scene.recover(Authority, Grant).await?;
    scene.work(&case, Action::Retry, Decision::default()).await?;
    scene.until(&id, "to be refused", |saga| saga.cases[0].error.ends_with("have expired: [capability]")).await?;
    scene.recover(Courier, Cancel).await?;
    scene.work(&scene.case_of(&id).await?, Action::Retry, Decision::default()).await?;

    let saga = scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(entry(&saga, "deliver", Happening::Escalation).authority.as_deref(), Some("denied under access/8"));
    let receipt = entry(&saga, "deliver", Happening::Counteraction);
    assert_eq!(
        (receipt.authority.as_deref(), receipt.policy.as_deref()),
        (Some("allowed under access/7"), Some("delivery/3"))
    );
    let stored = "SELECT l::text FROM amends.ledger l UNION ALL SELECT encode(payload, 'escape') FROM amends.outbox";
    let stored =
        scene.rows("delivery", stored).await?.concat() + &std::fs::read_to_string(scene.logs().join("delivery.log"))?;
    assert!(!stored.contains("cap-"));
    Ok(())
}

#[tokio::test]
async fn a_withdrawal_leaves_a_newer_document_alone_and_a_saga_that_said_so_waits_for_the_recovery() -> Result {
    let scene = withdrawing(wait(4), &[]).await?;
    let old = scene.publish("old", "tariff").await?;
    scene.called("document:old:deliver:v1:undo").await?;
    scene.recover(Archive, Order).await?;
    let patient = scene.publish("patient?after=old", "tariff").await?;
    let new = scene.at_rest(&scene.publish("new?supersedes=old", "tariff").await?, Status::Completed).await?;
    scene.recover(Courier, Cancel).await?;

    let case = scene.case_of(&old).await?;
    let newer = new.steps[2].effect.reference.as_deref().unwrap();
    assert_eq!(
        (stuck(&case).cause, &case.error),
        (Cause::Conflict, &format!("conflict: it expected DL-7001, and found {newer}"))
    );
    assert_eq!(scene.count(Courier, Cancel).await?, 0);
    assert_eq!(new.links, [Link::Supersedes(old.parse()?)]);
    assert_has(&scene.amends("sagas show old")?, "superseded by new");
    let waiting = scene.console().saga(&patient, None).await?;
    assert_eq!((waiting.timeline.len(), waiting.awaited[0].waits_for.as_deref()), (0, Some("saga `old` to end")));

    scene.work(&case, Action::Receipt, by_hand(true, None)).await?;
    let released = entry(&scene.at_rest(&old, Status::Compensated).await?, "notify", Happening::Correction).at;
    assert!(scene.at_rest(&patient, Status::Completed).await?.timeline[0].at > released);
    let orphan = json!({ "name": "a", "recipient": "b", "resource": "c" });
    assert_eq!(scene.front(Method::PUT, "/documents/orphan?after=nobody", &orphan).await?.0, 404);
    Ok(())
}

#[tokio::test]
async fn a_recovery_stops_at_its_share_of_calls_and_opens_a_case() -> Result {
    let scene = withdrawing(wait(1), &[]).await?;
    let id = scene.publish("D-10", "tariff").await?;
    let case = scene.case_of(&id).await?;
    assert_eq!((stuck(&case).cause, scene.keys(Courier, Cancel).await?.len()), (Cause::Budget, 8));
    assert_eq!(scene.console().saga(&id, None).await?.steps[2].state, CompensationStuck);

    scene.recover(Courier, Cancel).await?;
    scene.fault(Mail, Order, wait(1)).await?;
    scene.work(&case, Action::Retry, Decision::default()).await?;
    scene.reaches(&id, "notify", CompensationStuck).await?;
    becomes(["true"], async || scene.rows("desk", RELEASED).await).await?;
    assert_eq!(scene.keys(Mail, Order).await?.len(), 1 + 4);
    Ok(())
}

#[tokio::test]
async fn a_local_step_that_fails_leaves_no_write_and_no_compensation_in_the_history() -> Result {
    let scene = documents(&[]).await?;
    scene.at_rest(&scene.publish("first", "tariff").await?, Status::Completed).await?;
    let rival = json!({ "name": "menu", "recipient": "R-9", "resource": "shelf-tariff" });
    let saga = scene.at_rest(&scene.begin(Method::PUT, "/documents/D-12", &rival).await?, Status::Failed).await?;
    assert!(saga.timeline.iter().all(|entry| matches!(entry.happening, Happening::Rejection | Happening::Skip)));
    assert_eq!(scene.rows("desk", "SELECT document FROM reservations").await?, ["tariff"]);
    Ok(())
}

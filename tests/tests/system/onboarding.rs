//! The onboarding system, whose external steps each have a contract.

mod deploys;

use amends::{Happening, Status};
use amends_core::{
    Cause,
    StepState::{Compensated, CompensationStuck, Done, Failed, Omitted, Unknown},
    wire::{
        Action, Decision,
        console::{Case, CaseState},
    },
};
use amends_test::Signal;
use demo::Example;
use providers::{
    Fault,
    Operation::{Cancel, LookUp, Order},
    Provider::{Identity, Mail, Scheduler, Signing, Surveys},
};
use reqwest::Method;
use serde_json::Value;

use crate::{
    Result,
    support::{Scene, actions, assert_has, because, becomes, by_hand, entry, states, stuck},
};

async fn onboarding(settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::of(Example::Onboarding, settings).await
}

fn approval(review: &Case) -> Decision {
    Decision { digest: review.offers[0].digest.clone(), ..Decision::default() }
}

async fn edit_the_draft(scene: &Scene) -> Result {
    sqlx::query("UPDATE drafts SET text = text || ', at half price'")
        .execute(scene.database("contracts").pool())
        .await?;
    Ok(())
}

#[tokio::test]
async fn a_scheduler_that_is_down_undoes_nothing_and_a_person_hears_only_when_its_deadline_is_at_risk() -> Result {
    let scene = onboarding(&[]).await?;
    scene.fault(Scheduler, Order, Fault::Fail).await?;
    let id = scene.onboard("1", false).await?;
    let saga = scene
        .until(&id, "to outlast its attempts", |saga| saga.timeline.iter().any(|entry| entry.attempts > 3))
        .await?;
    assert_eq!((&states(&saga)[..6], saga.cases.len()), (&[Done, Done, Done, Done, Done, Unknown][..], 0));

    scene.fault(Scheduler, Order, Fault::RateLimit("3600".to_owned())).await?;
    let case = scene.case_of(&id).await?;
    assert_eq!(
        (stuck(&case).cause, stuck(&case).escalate_to.as_deref()),
        (Cause::RetryAfter, Some("customer-success"))
    );
    assert!(scene.books().await?.calls.iter().all(|call| call.operation == Order));
    Ok(())
}

#[tokio::test]
async fn an_account_whose_reply_times_out_is_found_by_its_key() -> Result {
    let scene = onboarding(&[]).await?;
    scene.fault(Identity, Order, Fault::LoseReply).await?;
    let saga = scene.at_rest(&scene.onboard("842", false).await?, Status::Completed).await?;
    assert_eq!(
        [scene.keys(Identity, Order).await?, scene.keys(Identity, LookUp).await?],
        [["onboarding:842:provision:v2"]; 2]
    );
    assert_eq!((scene.count(Identity, Order).await?, saga.steps[1].effect.reference.as_deref()), (1, Some("AC-7001")));
    Ok(())
}

#[tokio::test]
async fn a_worker_frozen_past_its_lease_is_fenced_and_what_it_saw_is_kept_as_evidence() -> Result {
    let mut scene = onboarding(&[("CALL_TIMEOUT", "2m")]).await?;
    scene.fault(Identity, Order, Fault::Linger).await?;
    let id = scene.onboard("4", false).await?;
    scene.called("onboarding:4:provision:v2").await?;
    scene.process("accounts").signal(Signal::SIGSTOP)?;
    let _successor = scene.another("accounts", &[])?;
    scene.at_rest(&id, Status::Completed).await?;

    scene.recover(Identity, Order).await?;
    scene.process("accounts").signal(Signal::SIGCONT)?;
    let history = ["intent", "attempt", "effect AC-7001", "evidence AC-7001"];
    scene.expect("accounts", "SELECT happening, reference FROM amends.ledger ORDER BY version", history).await?;
    assert!(scene.at_rest(&id, Status::Completed).await?.cases.is_empty());
    assert_eq!(scene.count(Identity, Order).await?, 1);
    Ok(())
}

#[tokio::test]
async fn an_account_that_has_been_used_is_not_suspended_and_its_contracts_owner_gets_a_case() -> Result {
    let scene = onboarding(&[]).await?;
    scene.tell_providers(Method::PUT, "/identity/orders/AC-7001/use", &Value::Null).await?;
    scene.fault(Signing, Order, Fault::Refuse).await?;
    let case = scene.case_of(&scene.onboard("5", false).await?).await?;
    assert_eq!(case.error, "past the point of no return: the customer has used AC-7001");
    let stuck = stuck(&case);
    assert_eq!(
        (stuck.escalate_to.as_deref(), stuck.respond_by.map(|by| (by - case.opened_at).num_hours())),
        (Some("identity-team"), Some(4))
    );
    assert!(scene.keys(Identity, Cancel).await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn credentials_that_expire_on_the_recovery_path_make_one_call_and_a_case_that_a_retry_ends() -> Result {
    let scene = onboarding(&[]).await?;
    scene.fault(Signing, Order, Fault::Refuse).await?;
    scene.fault(Identity, Cancel, Fault::Forbid).await?;
    let id = scene.onboard("6", false).await?;
    let case = scene.case_of(&id).await?;
    assert_has(&case.error, "these credentials have expired");
    assert_eq!((scene.keys(Identity, Cancel).await?.len(), stuck(&case).in_doubt), (1, false));

    scene.recover(Identity, Cancel).await?;
    scene.work(&case, Action::Retry, Decision::default()).await?;
    scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.count(Identity, Cancel).await?, 1);
    Ok(())
}

#[tokio::test]
async fn when_retries_run_out_a_person_finishes_by_hand_and_the_undo_gets_their_receipt() -> Result {
    let scene = onboarding(&[]).await?;
    scene.at_rest(&scene.onboard("earlier", false).await?, Status::Completed).await?;
    scene.fault(Identity, Order, Fault::Fail).await?;
    scene.fault(Signing, Order, Fault::Refuse).await?;
    let id = scene.onboard("8", false).await?;
    let case = scene.case_of(&id).await?;
    assert_eq!((case.attempts, stuck(&case).cause), (3, Cause::Spent));

    let receipt = format!(
        "cases receipt {} --target C-8 --observed absent --action made --evidence t-1 --limits none --reference AC-7001 --yes",
        case.id
    );
    assert_has(&scene.amends_refuses(&receipt)?, "the receipt needs the step's output");
    scene.amends(&format!(r#"{receipt} --output {{"reference":"AC-7001","cents":0}}"#))?;
    let saga = scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(
        (saga.cases[0].state, &*scene.books().await?.effects.pop().unwrap().subject),
        (CaseState::Resolved, "AC-7001")
    );
    Ok(())
}

#[tokio::test]
async fn nothing_leaves_before_an_approval_which_is_bound_to_the_drafts_hash() -> Result {
    let scene = onboarding(&[]).await?;
    let id = scene.onboard("9", true).await?;
    let first = scene.case_of(&id).await?;
    scene.holds_no_worker("contracts").await?;
    assert_eq!(actions(&first.offers), [Action::Approve, Action::Refuse, Action::Cancel, Action::Stop]);
    assert_has(
        &scene.amends_refuses(&format!("cases approve {} --digest 00 --yes", first.id))?,
        "must name the digest",
    );

    edit_the_draft(&scene).await?;
    scene.work(&first, Action::Approve, approval(&first)).await?;
    scene.until(&id, "to ask again", |saga| saga.cases[0].version > first.version).await?;
    let second = scene.case_of(&id).await?;
    assert!(approval(&second) != approval(&first) && scene.keys(Signing, Order).await?.is_empty());

    scene.amends(&format!("cases approve {} --digest {} --yes", second.id, approval(&second).digest.unwrap()))?;
    scene.at_rest(&id, Status::Completed).await?;
    assert_eq!(scene.books().await?.effects[1].subject, "the usual terms, for C-9, at half price");
    Ok(())
}

#[tokio::test]
async fn a_refusal_or_silence_compensates_and_revokes_access_first() -> Result {
    let mut scene = onboarding(&[]).await?;
    let refused = scene.onboard("refused", true).await?;
    scene.work(&scene.case_of(&refused).await?, Action::Refuse, because("too cheap")).await?;
    scene.at_rest(&refused, Status::Compensated).await?;
    scene.redeploy("contracts", &[("ANSWER_TIME", "1s")]).await?;
    let silent = scene.onboard("silent", true).await?;

    for (id, why) in
        [(refused, "on-call refused to approve it: too cheap"), (silent, "no answer came from an approver in time")]
    {
        let saga = scene.at_rest(&id, Status::Compensated).await?;
        assert_eq!(
            (&states(&saga)[..4], saga.steps[3].rejection.as_deref()),
            (&[Compensated, Compensated, Compensated, Failed][..], Some(why))
        );
        let undone = saga.timeline.iter().filter(|entry| entry.happening == Happening::Counteraction);
        assert_eq!(undone.map(|entry| &*entry.step).collect::<Vec<_>>(), ["provision", "draft", "record"]);
    }
    assert_eq!((scene.keys(Signing, Order).await?.len(), scene.count(Identity, Cancel).await?), (0, 2));
    Ok(())
}

#[tokio::test]
async fn a_key_that_comes_again_with_another_request_is_refused_by_its_fingerprint() -> Result {
    let scene = onboarding(&[]).await?;
    scene.fault(Signing, Order, Fault::LoseReply).await?;
    let id = scene.onboard("10", false).await?;
    scene.called("onboarding:10:contract:v2").await?;
    edit_the_draft(&scene).await?;
    let case = scene.case_of(&id).await?;
    assert_has(&case.error, "was first used for another request: its fingerprint was");
    assert!(stuck(&case).in_doubt && scene.keys(Signing, Order).await?.len() < 3);
    assert_eq!(scene.books().await?.effects[1].subject, "the usual terms, for C-10");

    assert_has(&scene.onboard("10", true).await.unwrap_err().to_string(), "422");
    Ok(())
}

#[tokio::test]
async fn an_auditor_has_one_timeline_from_the_request_to_its_end() -> Result {
    let scene = onboarding(&[]).await?;
    scene.fault(Identity, Order, Fault::LoseReply).await?;
    scene.fault(Identity, Cancel, Fault::Forbid).await?;
    let id = scene.onboard("12", true).await?;
    scene.case_of(&id).await?;
    scene.amends_as("sales", "sagas cancel 12 --reason withdrawn --yes")?;
    scene.reaches(&id, "provision", CompensationStuck).await?;
    scene.work(&scene.case_of(&id).await?, Action::Receipt, by_hand(true, Some("AC-X1"))).await?;
    let saga = scene.at_rest(&id, Status::Compensated).await?;

    let story = saga.story().into_iter().filter(|line| line.state != "skipped");
    let story: Vec<_> =
        story.map(|line| format!("{} {}: {}", line.step, line.state, line.details.join("; "))).collect();
    let expected = [
        " started",
        "record done",
        "provision running: key onboarding:12:provision:v2",
        "provision unknown: attempts: 1; no answer within 2s",
        "provision done: AC-7001",
        "draft done",
        "contract running",
        "contract waiting: this customer's contract needs approval before it is sent; sent to review under contracts/4",
        " asked to cancel: by sales; withdrawn",
        "provision compensating: cancelled by sales: withdrawn; key onboarding:12:provision:v2:undo",
        "provision compensation_stuck: attempts: 1; 403",
        "provision compensated: receipt by on-call, target: the order",
        "draft compensating: cancelled by sales",
        "draft compensated",
        "record compensating: cancelled by sales",
        "record compensated",
    ];
    assert!(
        story.len() == expected.len() && story.iter().zip(expected).all(|(line, start)| line.starts_with(start)),
        "{story:#?}"
    );
    assert!(
        saga.timeline
            .iter()
            .filter(|entry| entry.step == "provision")
            .all(|entry| entry.policy.as_deref() == Some("provisioning/2"))
    );
    assert!(entry(&saga, "provision", Happening::Intent).fingerprint.is_some());
    Ok(())
}

#[tokio::test]
async fn an_email_that_times_out_at_a_provider_with_no_keys_is_not_sent_again() -> Result {
    let scene = onboarding(&[]).await?;
    scene.fault(Mail, Order, Fault::IgnoreKeys).await?;
    scene.at_rest(&scene.onboard("sent", false).await?, Status::Completed).await?;
    assert_eq!([scene.keys(Mail, Order).await?.len(), scene.keys(Mail, LookUp).await?.len()], [1, 1]);

    scene.fault(Mail, Order, Fault::Stall).await?;
    let id = scene.onboard("lost", false).await?;
    let case = scene.case_of(&id).await?;
    assert_eq!(
        (actions(&case.offers), scene.keys(Mail, Order).await?.len()),
        (vec![Action::LookUp, Action::Receipt, Action::Accept], 2)
    );
    scene.recover(Mail, Order).await?;
    scene.work(&case, Action::Receipt, by_hand(false, None)).await?;
    becomes(true, async || Ok(scene.case_of(&id).await?.version > case.version)).await?;
    scene.work(&scene.case_of(&id).await?, Action::Retry, Decision::default()).await?;
    scene.at_rest(&id, Status::Completed).await?;
    assert_eq!(scene.count(Mail, Order).await?, 2);
    Ok(())
}

#[tokio::test]
async fn a_saga_completes_without_an_optional_step_that_fails_for_good_and_shows_it_missing() -> Result {
    let scene = onboarding(&[]).await?;
    for (id, fault, why) in [("refused", Fault::Refuse, "refused"), ("forbidden", Fault::Forbid, "403")] {
        scene.fault(Surveys, Order, fault).await?;
        let saga = scene.at_rest(&scene.onboard(id, false).await?, Status::Completed).await?;
        assert_eq!((saga.steps[6].state, saga.cases.len()), (Omitted, 0));
        let shown = scene.amends(&format!("sagas show {id}"))?;
        assert!(
            shown
                .lines()
                .any(|line| line.contains("Missing") && line.contains("survey: omitted") && line.contains(why)),
            "{shown}"
        );
    }
    assert_eq!([scene.count(Scheduler, Order).await?, scene.count(Surveys, Order).await?], [2, 0]);
    Ok(())
}

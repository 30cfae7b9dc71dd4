//! Duplicates, losses and new releases, with sagas in flight.

use amends::Status;
use amends_core::wire::{Action, Decision, console::Case};
use providers::{
    Fault,
    Operation::{Cancel, Order},
    Provider::{Identity, Signing, Surveys},
};
use serde_json::Value;

use super::{approval, onboarding};
use crate::{
    Result,
    support::{Scene, assert_has, because, becomes, succeeded},
};

/// Has every relay send all that it has sent again.
fn replay(scene: &Scene) -> Result {
    for service in scene.example.services() {
        let mut relay = scene.launch(&format!("{service}-relay")).clone();
        relay.command.extend(["replay", "--since", "1h"].map(str::to_owned));
        succeeded(relay.to_command().output()?)?;
    }
    Ok(())
}

#[tokio::test]
async fn every_event_that_is_delivered_twice_has_one_effect() -> Result {
    let scene = onboarding(&[]).await?;
    let (kept, undone) = (scene.onboard("kept", true).await?, scene.onboard("undone", true).await?);
    let reviews: [Case; 2] = [scene.case_of(&kept).await?, scene.case_of(&undone).await?];
    replay(&scene)?;
    scene.work(&reviews[0], Action::Approve, approval(&reviews[0])).await?;
    scene.work(&reviews[1], Action::Refuse, because("no")).await?;
    replay(&scene)?;
    scene.at_rest(&undone, Status::Compensated).await?;
    scene.at_rest(&kept, Status::Completed).await?;
    replay(&scene)?;
    // These come behind the duplicates, on every partition.
    for id in ["a", "b", "c", "d", "e", "f"] {
        scene.at_rest(&scene.onboard(id, false).await?, Status::Completed).await?;
    }

    let calls = scene.books().await?.calls;
    assert_eq!(calls.len(), 7 * 5 + 2, "{calls:?}");
    assert_eq!(scene.rows("crm", "SELECT count(*), count(closed_at) FROM customers").await?, ["8 1"]);
    assert_eq!(scene.rows("contracts", "SELECT count(*), count(discarded_at) FROM drafts").await?, ["8 1"]);
    assert_eq!(scene.console().cases(&()).await?.total, 0);
    Ok(())
}

#[tokio::test]
async fn every_saga_ends_correctly_after_kafka_and_the_console_are_wiped_and_every_process_restarts() -> Result {
    let mut scene = onboarding(&[]).await?;
    scene.fault(Identity, Cancel, Fault::Forbid).await?;
    let (approved, stuck) = (scene.onboard("approved", true).await?, scene.onboard("stuck", true).await?);
    let review = scene.case_of(&approved).await?;
    scene.work(&scene.case_of(&stuck).await?, Action::Refuse, because("no")).await?;
    scene.reaches(&stuck, "provision", amends::StepState::CompensationStuck).await?;
    scene.recover(Identity, Cancel).await?;
    // The news that this one's contract has gone is in Kafka alone when Kafka is lost.
    scene.process("mail").kill();
    let unheard = scene.onboard("unheard", false).await?;
    scene.reaches(&unheard, "contract", amends::StepState::Done).await?;
    scene
        .expect(
            "contracts",
            "SELECT (SELECT max(id) FROM amends.outbox) = highest_id FROM amends.relay_cursor",
            ["true"],
        )
        .await?;

    scene.lose_kafka_and_the_console().await?;
    scene.at_rest(&unheard, Status::Completed).await?;
    let again = scene.case_of(&approved).await?;
    assert_eq!((again.id, again.version), (review.id, review.version));
    scene.work(&again, Action::Approve, approval(&again)).await?;
    scene.work(&scene.case_of(&stuck).await?, Action::Retry, Decision::default()).await?;
    scene.at_rest(&approved, Status::Completed).await?;
    scene.at_rest(&stuck, Status::Compensated).await?;
    assert_eq!(scene.effects().await?.len(), 2 * 5 + 2);

    scene.amends("announce")?;
    scene.expect("console", "SELECT count(*) FROM console.requests WHERE action = 'announce' AND answered", ["2"]).await
}

#[tokio::test]
async fn each_saga_ends_under_the_version_and_policy_that_it_began_with_through_a_rolling_deploy() -> Result {
    let mut scene = onboarding(&[("RELEASE", "old")]).await?;
    let in_flight = |scene: &Scene| {
        let flows: Value = serde_json::from_str(&scene.amends("flows list --json")?)?;
        anyhow::Ok(
            flows["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|flow| flow["in_flight"].as_i64().unwrap())
                .collect::<Vec<_>>(),
        )
    };
    let old = scene.onboard("old", true).await?;
    let review = scene.case_of(&old).await?;
    scene.redeploy("crm", &[("RELEASE", "both")]).await?;
    let new = scene.onboard("new", false).await?;
    for service in ["accounts", "contracts", "mail", "scheduler"] {
        let kept = "SELECT count(*) > 0 FROM amends.tasks WHERE worker LIKE '%/onboarding@2.news' AND attempts = 0";
        scene.expect(service, kept, ["true"]).await?;
        if service == "scheduler" {
            becomes([1, 1], async || in_flight(&scene)).await?;
        }
        scene.redeploy(service, &[("RELEASE", "both")]).await?;
    }
    let new = scene.at_rest(&new, Status::Completed).await?;

    let mut too_soon = scene.another("accounts", &[("RELEASE", "new")])?;
    assert!(!too_soon.ended().await?.success());
    assert_has(&too_soon.log(), "it lacks version 1 of `onboarding`, which still has work in sagas such as `old`");
    scene.work(&review, Action::Approve, approval(&review)).await?;
    let old = scene.at_rest(&old, Status::Completed).await?;
    for (saga, version) in [(old, 1), (new, 2)] {
        let provision = saga.timeline.iter().find(|entry| entry.step == "provision").unwrap();
        assert_eq!(
            (saga.summary.version, provision.policy.clone()),
            (version, Some(format!("provisioning/{version}")))
        );
    }
    assert_eq!(scene.keys(Surveys, Order).await?, ["onboarding:new:survey:v2"]);
    assert_eq!(scene.keys(Signing, Order).await?, ["onboarding:new:contract:v2", "onboarding:old:contract:v1"]);
    assert_eq!(scene.shown("/onboardings/old", "completed").await?["version"], 1);

    assert_eq!(in_flight(&scene)?, [0, 0]);
    scene.expect("accounts", "SELECT FROM amends.sagas WHERE ended_at IS NULL", []).await?;
    scene.redeploy("accounts", &[("RELEASE", "new")]).await?;

    // A word that still comes for the old version is not left waiting.
    let receipt = topics::Receipt { reference: "AC-1".to_owned(), cents: 0 };
    let late = amends::Answer::to::<topics::onboarding::v2::Provision>("old", Ok(receipt))?;
    late.record(&mut *scene.database("accounts").pool().acquire().await?).await?;
    scene.expect("accounts", "SELECT last_error LIKE '%which this instance lacks' FROM amends.tasks", ["true"]).await
}

#[tokio::test]
async fn a_flow_that_has_changed_under_its_old_number_is_refused_at_start_up() -> Result {
    let scene = onboarding(&[]).await?;
    let as_it_was =
        "UPDATE amends.flows SET declaration = replace(declaration, 'follow-up', 'call-back') WHERE version = 2";
    sqlx::query(as_it_was).execute(scene.database("mail").pool()).await?;
    let mut changed = scene.another("mail", &[])?;
    assert!(!changed.ended().await?.success());
    assert_has(&changed.log(), "version 2 of `onboarding` is not what it was");
    Ok(())
}

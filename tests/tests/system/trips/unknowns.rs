//! Outcomes that are not known, or not yet.

use amends::{Happening, Status};
use amends_core::{
    Cause,
    StepState::{CompensationWaiting, Done, Stuck},
    wire::{Action, Decision},
};
use providers::{
    Fault,
    Operation::{Cancel, LookUp, Order, Void},
    Provider::{Airline, Bank, CarHire, Hotel, Mail},
    SOLD_OUT,
};
use reqwest::Method;
use serde_json::{Value, json};

use super::trips;
use crate::{
    Result,
    support::{actions, assert_has, by_hand, entry, http, states, stuck},
};

#[tokio::test]
async fn a_refund_is_pending_until_its_webhook_whether_that_comes_later_first_or_twice() -> Result {
    let scene = trips(&[]).await?;
    for webhooks in [1, 2] {
        scene.fault(Airline, Cancel, Fault::AnswerLater).await?;
        let id = scene.book("/trips", SOLD_OUT).await?;
        let key = format!("trip:{id}:flight:v1:undo");
        let saga = scene.reaches(&id, "flight", CompensationWaiting).await?;
        assert_eq!(
            (saga.summary.status, saga.awaited[0].waits_for.as_deref()),
            (Status::Compensating, Some("the airline"))
        );
        scene.holds_no_worker("flights").await?;
        let forged = json!({ "key": key, "answer": { "done": { "reference": "X", "cents": 0 } } });
        assert_eq!(http()?.post(format!("{}/webhook", scene.url("flights"))).json(&forged).send().await?.status(), 401);

        scene.finish(&key, false, webhooks).await?;
        let answers = format!("SELECT count(*) FROM amends.ledger WHERE saga = '{id}' AND state = 'compensated'");
        scene.expect("flights", &answers, [&webhooks.to_string()]).await?;
        assert!(scene.at_rest(&id, Status::Compensated).await?.cases.is_empty());
    }

    scene.fault(Airline, Cancel, Fault::WebhookFirst).await?;
    let saga = scene.at_rest(&scene.book("/trips", SOLD_OUT).await?, Status::Compensated).await?;
    assert!(saga.cases.is_empty() && saga.steps[0].compensation.reference.is_some());
    scene.expect("flights", "SELECT FROM amends.tasks", []).await?;
    assert_eq!([scene.keys(Airline, Cancel).await?.len(), scene.count(Airline, Cancel).await?], [3, 3]);
    Ok(())
}

#[tokio::test]
async fn a_refund_whose_webhook_never_comes_is_looked_up_and_then_is_a_case() -> Result {
    let scene = trips(&[("ANSWER_TIME", "1s")]).await?;
    scene.fault(Airline, Cancel, Fault::AnswerLater).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    let key = format!("trip:{id}:flight:v1:undo");
    let case = scene.case_of(&id).await?;
    assert_eq!(case.error, "no answer came from the airline in time; a lookup found it still pending");
    assert_eq!([scene.keys(Airline, Cancel).await?, scene.keys(Airline, LookUp).await?], [[&*key]; 2]);

    scene.finish(&key, false, 0).await?;
    scene.amends(&format!("cases look-up {} --yes", case.id))?;
    scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.keys(Airline, Cancel).await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_booking_that_is_only_accepted_is_finished_by_its_webhook_and_undone_from_that_receipt() -> Result {
    let scene = trips(&[]).await?;
    scene.fault(Airline, Order, Fault::AnswerLater).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    scene.reaches(&id, "flight", amends::StepState::Waiting).await?;
    scene.finish(&format!("trip:{id}:flight:v1"), false, 1).await?;
    scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.books().await?.effects.pop().unwrap().subject, "FL-7001");
    Ok(())
}

#[tokio::test]
async fn a_charge_whose_reply_is_lost_is_not_failed_by_a_403_and_a_lookup_settles_it() -> Result {
    let scene = trips(&[]).await?;
    scene.fault(Bank, LookUp, Fault::Fail).await?;
    scene.fault(Bank, Order, Fault::LoseReply).await?;
    let id = scene.book("/trips", "compact").await?;
    scene.called(&format!("trip:{id}:charge:v1")).await?;
    scene.fault(Bank, Order, Fault::Forbid).await?;
    let case = scene.case_of(&id).await?;
    assert_has(&case.error, "403");
    assert!(stuck(&case).in_doubt);
    assert_eq!(states(&scene.console().saga(&id, None).await?)[..4], [Done, Done, Done, Stuck]);
    assert_has(&scene.refusal(&case, Action::Accept, Decision::default()).await, "the saga depends on this step");

    scene.recover(Bank, LookUp).await?;
    scene.work(&case, Action::LookUp, Decision::default()).await?;
    scene.at_rest(&id, Status::Completed).await?;
    assert_eq!(scene.effects().await?, [Airline, Hotel, CarHire, Bank, Mail].map(|provider| (provider, Order)));
    Ok(())
}

#[tokio::test]
async fn a_charge_is_not_repeated_once_its_key_may_be_forgotten_and_a_person_settles_it() -> Result {
    let mut scene = trips(&[]).await?;
    scene.redeploy("payments", &[("KEY_WINDOW", "3s")]).await?;
    scene.fault(Bank, LookUp, Fault::Fail).await?;
    scene.fault(Bank, Order, Fault::LoseReply).await?;
    let id = scene.book("/trips", "compact").await?;
    scene.called(&format!("trip:{id}:charge:v1")).await?;
    scene.tell_providers(Method::POST, "/forget", &Value::Null).await?;
    scene.recover(Bank, Order).await?;

    let case = scene.case_of(&id).await?;
    assert_eq!(
        (stuck(&case).cause, actions(&case.offers)),
        (Cause::Unknown, vec![Action::LookUp, Action::Receipt, Action::Cancel, Action::Stop])
    );
    assert_has(&scene.refusal(&case, Action::Retry, Decision::default()).await, "could take effect twice");
    let output = serde_json::from_str(r#"{"reference": "CH-7004", "cents": 87000}"#)?;
    scene.work(&case, Action::Receipt, Decision { output, ..by_hand(true, Some("CH-7004")) }).await?;
    scene.at_rest(&id, Status::Completed).await?;
    assert_eq!(scene.keys(Bank, Order).await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_booking_in_doubt_is_undone_by_its_key_whether_or_not_it_landed() -> Result {
    let scene = trips(&[]).await?;
    for (fault, landed) in [(Fault::Stall, 0), (Fault::LoseReply, 1)] {
        scene.fault(CarHire, Order, fault).await?;
        let id = scene.book("/trips", "compact").await?;
        scene.called(&format!("trip:{id}:car:v1")).await?;
        scene.press(&format!("/trips/{id}/cancel")).await?;
        let saga = scene.at_rest(&id, Status::Compensated).await?;
        assert_eq!(saga.steps[2].effect.reference, None);
        assert_eq!(entry(&saga, "car", Happening::Counteraction).key, Some(format!("trip:{id}:car:v1:undo")));
        assert_eq!([scene.count(CarHire, Order).await?, scene.count(CarHire, Void).await?], [landed; 2]);
    }
    assert_eq!(scene.keys(CarHire, Void).await?.len(), 2);
    Ok(())
}

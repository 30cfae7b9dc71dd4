//! What people do with a document's recovery.

use amends::{Happening, Status};
use amends_core::{
    Cause, SagaId,
    StepState::{Compensated, CompensationStuck, Corrected, Done, Residual, Running, Skipped},
    wire::{Action, Command, Decision, Target, console::CaseState},
};
use providers::{
    Fault,
    Operation::{Cancel, LookUp, Order},
    Provider::{Archive, Courier, Mail},
};
use uuid::Uuid;

use super::{RELEASED, documents, wait, withdrawing};
use crate::{
    Result,
    support::{actions, assert_has, because, by_hand, entry, states, stuck},
};

#[tokio::test]
async fn a_late_reply_that_contradicts_a_manual_withdrawal_reopens_its_case_and_both_records_stay() -> Result {
    let scene = withdrawing(Fault::AnswerLater, &[("ANSWER_TIME", "1s")]).await?;
    let id = scene.publish("D-8", "tariff").await?;
    let case = scene.case_of(&id).await?;
    let receipt = format!(
        "cases receipt {} --target DL-7001 --observed gone --action phoned --evidence call-12 --limits none",
        case.id
    );
    assert_has(&scene.amends_refuses(&format!("{receipt} --yes"))?, "--reference");
    scene.amends(&format!("{receipt} --reference none --yes"))?;
    scene.at_rest(&id, Status::Compensated).await?;

    scene.finish("document:D-8:deliver:v1:undo", true, 1).await?;
    let again = scene.case_of(&id).await?;
    assert_eq!(
        (again.id, stuck(&again).cause, actions(&again.offers)),
        (case.id, Cause::Contradiction, vec![Action::Receipt, Action::Accept])
    );
    let saga = scene.console().saga(&id, None).await?;
    let by = entry(&saga, "deliver", Happening::Counteraction).by.clone().unwrap();
    let fields = by.receipt.as_ref().unwrap().fields().map(|(_, text)| text);
    assert_eq!((&*by.author, fields), ("on-call", ["DL-7001", "gone", "phoned", "none", "call-12", "none"]));
    assert_has(
        entry(&saga, "deliver", Happening::Evidence).reason.as_deref().unwrap(),
        "did not happen (refused: refused)",
    );

    scene.work(&again, Action::Receipt, by_hand(true, Some("DL-X1"))).await?;
    scene.at_rest(&id, Status::Compensated).await.map(drop)
}

#[tokio::test]
async fn a_person_accepts_a_residual_effect_under_a_declared_option_and_its_review_date_reopens_it() -> Result {
    let scene = withdrawing(wait(2), &[]).await?;
    let id = scene.publish("D-9", "minutes").await?;
    scene.reaches(&id, "generate", Done).await?;
    sqlx::query("UPDATE reservations SET is_evidence = true").execute(scene.database("desk").pool()).await?;
    scene.recover(Courier, Cancel).await?;
    let case = scene.case_of(&id).await?;
    assert_has(&case.error, "would destroy evidence");

    let pick = |option: &str| Decision { option: Some(option.to_owned()), ..because("the inquiry needs it") };
    assert_has(&scene.refusal(&case, Action::Accept, pick("shred")).await, "keep-for-audit, hand-to-legal");
    assert_has(
        &scene.refusal(&case, Action::Accept, Decision { reason: None, ..pick("keep-for-audit") }).await,
        "needs a reason",
    );
    let review_at =
        sqlx::query_scalar("SELECT now() + interval '6 s'").fetch_one(scene.database("desk").pool()).await?;
    scene.work(&case, Action::Accept, Decision { review_at, ..pick("keep-for-audit") }).await?;
    let saga = scene.at_rest(&id, Status::PartiallyRecovered).await?;
    let residual = saga.steps[0].residual.clone().unwrap();
    assert_eq!(
        (saga.steps[0].state, &*residual.author, &*residual.reason),
        (Residual, "on-call", "the inquiry needs it")
    );
    assert_eq!((residual.option.as_deref(), residual.review_at), (Some("keep-for-audit"), review_at));
    assert_eq!(scene.rows("desk", RELEASED).await?, ["false"]);

    let review = scene.case_of(&id).await?;
    assert_eq!((review.id, stuck(&review).cause), (case.id, Cause::Review));
    sqlx::query("UPDATE reservations SET is_evidence = false").execute(scene.database("desk").pool()).await?;
    scene.work(&review, Action::Retry, Decision::default()).await?;
    scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.rows("desk", RELEASED).await?, ["true"]);
    Ok(())
}

#[tokio::test]
async fn an_undo_whose_evidence_can_no_longer_come_opens_a_case() -> Result {
    let scene = withdrawing(Fault::Refuse, &[]).await?;
    let id = scene.publish("D-13", "tariff").await?;
    scene.work(&scene.case_of(&id).await?, Action::Accept, because("the courier has closed down")).await?;
    scene.reaches(&id, "reserve", CompensationStuck).await?;
    let saga = scene.at_rest(&id, Status::InterventionRequired).await?;
    assert_eq!(states(&saga)[..4], [CompensationStuck, Done, Residual, CompensationStuck]);

    for case in saga.cases.iter().filter(|case| case.state == CaseState::Open) {
        assert_has(&scene.refusal(case, Action::Retry, Decision::default()).await, "it needs `deliver` gone");
        let (action, option) = if stuck(case).step == "notify" {
            (Action::Correct, None)
        } else {
            (Action::Accept, Some("hand-to-legal".to_owned()))
        };
        scene.work(case, action, Decision { option, ..because("please disregard it") }).await?;
    }
    scene.at_rest(&id, Status::PartiallyRecovered).await?;
    assert_eq!(scene.books().await?.effects.pop().unwrap().subject, "correction of ML-7002: please disregard it");
    Ok(())
}

#[tokio::test]
async fn a_user_is_offered_only_what_is_true_at_each_stage_and_a_repeat_finds_the_same_recovery() -> Result {
    let scene = documents(&[]).await?;
    let rests_on = async |id: &str, step: &str| {
        scene.until(id, "to wait", |saga| saga.awaited.iter().any(|one| one.step == step && one.until.is_some())).await
    };

    scene.fault(Courier, Order, wait(600)).await?;
    let early = rests_on(&scene.publish("early", "one").await?, "deliver").await?;
    assert_eq!(actions(&early.offers), [Action::Cancel, Action::Stop]);
    assert_has(&early.offers[0].preview.join(" "), "`deliver` is called off");
    assert_eq!(scene.press("/documents/early/cancel").await?.1, "requested");
    assert_eq!(scene.press("/documents/early/cancel").await?.1, "already_stopping");
    let early = scene.at_rest("early", Status::Compensated).await?;
    assert_eq!((early.cancels.len(), early.offers.len(), scene.effects().await?.len()), (1, 0, 0));
    scene.recover(Courier, Order).await?;

    scene.fault(Archive, Order, wait(600)).await?;
    let late = rests_on(&scene.publish("late", "two").await?, "archive").await?;
    assert_eq!(states(&late)[2..5], [Done, Done, Running]);
    assert_has(
        &late.offers[0].preview.join(" "),
        "(ML-7002) cannot be taken back, and gets a correction. Known limits",
    );
    assert_has(&late.offers[1].preview.join(" "), "`deliver` (DL-7001) stays in effect.");
    for _ in 0..2 {
        scene.amends("sagas stop late --yes")?;
    }
    let stopped = scene.at_rest("late", Status::Stopped).await?;
    assert_eq!((states(&stopped), stopped.cancels.len()), (vec![Done, Done, Done, Done, Skipped, Skipped], 1));
    assert_eq!(actions(&stopped.offers), [Action::TakeBack, Action::Correct]);
    for _ in 0..2 {
        scene.amends("sagas take-back late --yes")?;
    }
    assert_eq!(
        states(&scene.at_rest("late", Status::Compensated).await?)[..4],
        [Compensated, Done, Compensated, Corrected]
    );
    assert_eq!([scene.count(Courier, Cancel).await?, scene.count(Mail, Order).await?], [1, 2]);
    scene.recover(Archive, Order).await?;

    let whole = scene.at_rest(&scene.publish("whole", "three").await?, Status::Completed).await?;
    assert_eq!(actions(&whole.offers), [Action::TakeBack, Action::Correct]);
    assert_eq!(scene.press("/documents/whole/cancel").await?, (409, "too_late".into()));
    scene.amends("sagas correct whole notify --reason typo --yes")?;
    scene.reaches("whole", "notify", Corrected).await?;
    assert_eq!(actions(&scene.at_rest("whole", Status::Completed).await?.offers), [Action::TakeBack]);
    assert_eq!(scene.count(Courier, Cancel).await?, 1);
    assert_eq!(scene.press("/documents/whole/take-back").await?.0, 202);
    scene.at_rest("whole", Status::Compensated).await?;
    assert_eq!(scene.count(Courier, Cancel).await?, 2);

    scene.fault(Courier, Order, Fault::Fail).await?;
    let unknown = scene.case_of(&scene.publish("unknown", "four").await?).await?;
    assert_eq!(
        actions(&unknown.offers),
        [Action::Retry, Action::LookUp, Action::Receipt, Action::Cancel, Action::Stop]
    );
    assert_has(&unknown.offers[3].preview.join(" "), "has an unknown outcome, which is settled first");
    Ok(())
}

/// These go round the console, which would have refused most of them itself.
#[tokio::test]
async fn the_owner_refuses_an_illegal_or_stale_command_with_its_reason_and_changes_nothing() -> Result {
    let scene = documents(&[]).await?;
    scene.fault(Courier, Order, Fault::Fail).await?;
    scene.fault(Courier, LookUp, Fault::Fail).await?;
    let case = scene.case_of(&scene.publish("D-14", "tariff").await?).await?;
    let views = "SELECT view::json->'steps'->'deliver', view::json->'cancels' FROM amends.sagas";
    let before =
        [scene.rows("delivery", views).await?, scene.rows("delivery", "SELECT count(*) FROM amends.ledger").await?];

    let seen = |decision| Decision { version: Some(case.version), ..decision };
    let commands = [
        (
            "delivery",
            Some("deliver"),
            Action::Retry,
            Decision { version: Some(case.version - 1), ..Decision::default() },
            "have changed",
        ),
        ("delivery", Some("deliver"), Action::Discard, seen(Decision::default()), "cannot be discarded"),
        ("delivery", Some("deliver"), Action::Approve, seen(Decision::default()), "no approval has been asked for"),
        ("delivery", Some("deliver"), Action::Receipt, seen(by_hand(true, Some("DL-1"))), "needs the step's output"),
        ("delivery", Some("notify"), Action::Correct, seen(because("why not")), "has nothing to correct"),
        ("delivery", None, Action::Cancel, seen(Decision::default()), "that is for `desk` to do"),
        ("desk", None, Action::Cancel, Decision { version: Some(0), ..Decision::default() }, "have changed"),
        ("desk", None, Action::TakeBack, seen(Decision::default()), "still running"),
    ];
    for (service, step, action, decision, words) in commands {
        let saga: SagaId = "D-14".parse()?;
        let target = Target::Saga { flow: "document".to_owned(), version: 1, saga, step: step.map(str::to_owned) };
        let command =
            Command { id: Uuid::new_v4(), service: Some(service.to_owned()), case: None, target, action, decision };
        amends::publish(&mut *scene.database("console").pool().acquire().await?, &command).await?;
        let answer = format!(
            "SELECT strpos(answer, $${words}$$) > 0 FROM amends.outbox, convert_from(payload, 'UTF8') answer WHERE strpos(answer, '{}') > 0",
            command.id
        );
        scene.expect(service, &answer, ["true"]).await?;
    }
    assert_eq!(
        [scene.rows("delivery", views).await?, scene.rows("delivery", "SELECT count(*) FROM amends.ledger").await?],
        before
    );
    assert_eq!(scene.rows("desk", "SELECT view::json->'cancels' IS NULL FROM amends.sagas").await?, ["true"]);
    Ok(())
}

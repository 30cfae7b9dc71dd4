//! Trips that hold first, and confirm once they are paid for.

use std::{collections::HashMap, time::SystemTime};

use amends::{Happening, Status};
use amends_core::{
    Cause,
    StepState::{ConfirmationStuck, Confirmed, Done, Failed, Lapsed, Skipped, Unknown},
    wire::Action,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use providers::{
    Fault,
    Operation::{Cancel, Confirm, Order},
    Provider::{Airline, Bank, CarHire, Hotel, Mail},
    SOLD_OUT,
};

use super::trips;
use crate::{
    Result,
    support::{assert_has, because, becomes, entry, states, stuck},
};

#[tokio::test]
async fn with_no_car_left_the_holds_lapse_by_themselves_and_nothing_is_cancelled_or_charged() -> Result {
    let scene = trips(&[("HOLD_TIME", "4s"), ("CALL_TIMEOUT", "1m")]).await?;
    scene.fault(CarHire, Order, Fault::Linger).await?;
    let id = scene.book("/held-trips", SOLD_OUT).await?;
    becomes(2, async || Ok(scene.effects().await?.len())).await?;
    scene.recover(CarHire, Order).await?;

    scene.until(&id, "to lapse", |saga| states(saga) == [Lapsed, Lapsed, Failed, Skipped, Skipped]).await?;
    scene.at_rest(&id, Status::Failed).await?;
    let books = scene.books().await?;
    assert!(books.calls.iter().all(|call| call.operation == Order && call.provider != Bank), "{:?}", books.calls);
    becomes(true, async || {
        Ok(books.effects.iter().all(|hold| hold.lapses_at.is_some_and(|end| end < SystemTime::now())))
    })
    .await?;
    scene.expect("flights", "SELECT FROM amends.tasks", []).await
}

#[tokio::test]
async fn an_email_that_fails_for_a_while_is_retried_and_nothing_is_undone() -> Result {
    let scene = trips(&[]).await?;
    scene.fault(Mail, Order, Fault::Fail).await?;
    let id = scene.book("/held-trips", "compact").await?;
    let saga = scene
        .until(&id, "to outlast its attempts", |saga| saga.timeline.iter().any(|entry| entry.attempts > 3))
        .await?;
    assert_eq!(
        (states(&saga), saga.summary.status),
        (vec![Confirmed, Confirmed, Confirmed, Done, Unknown], Status::Running)
    );

    scene.recover(Mail, Order).await?;
    assert!(scene.at_rest(&id, Status::Completed).await?.cases.is_empty());
    let effects = scene.effects().await?;
    assert_eq!((effects.len(), effects[3], effects[7]), (8, (Bank, Order), (Mail, Order)));
    assert!(effects[4..7].iter().all(|&(_, operation)| operation == Confirm));
    Ok(())
}

#[tokio::test]
async fn a_cancel_that_races_the_payment_leaves_a_trip_paid_and_confirmed_or_neither() -> Result {
    race(60).await
}

#[tokio::test]
#[ignore = "slow"]
async fn a_cancel_races_the_payment_a_thousand_times() -> Result {
    race(1000).await
}

async fn race(times: usize) -> Result {
    let scene = trips(&[("CALL_TIMEOUT", "1m")]).await?;
    let one = async |round: usize| {
        let id = scene.book("/held-trips", "compact").await?;
        // Each cancel comes one step later than the last, and then from the beginning again.
        let progress = format!("SELECT view::json->'steps' FROM amends.sagas WHERE id = '{id}'");
        let is_time = async || {
            Ok(scene.rows("bookings", &progress).await?.concat().matches("\"reference\"").count() >= round % 5)
        };
        becomes(true, is_time).await?;
        let (_, answer) = scene.press(&format!("/trips/{id}/cancel")).await?;
        anyhow::Ok((id, answer))
    };
    let answers: Vec<_> = stream::iter(0..times).map(one).buffer_unordered(20).try_collect().await?;
    scene.expect("bookings", "SELECT FROM amends.sagas WHERE ended_at IS NULL", []).await?;

    let (books, mut fates) = (scene.books().await?, HashMap::<_, usize>::new());
    for (id, answer) in answers {
        let of_this_trip = || books.effects.iter().filter(|effect| effect.call.key.contains(&format!(":{id}:")));
        let paid = of_this_trip().filter(|effect| effect.call.provider == Bank).count();
        let confirmed = of_this_trip().filter(|effect| effect.call.operation == Confirm).count();
        assert!([(1, 3), (0, 0)].contains(&(paid, confirmed)), "{id}: paid {paid}, confirmed {confirmed}");
        let shown = scene.shown(&format!("/trips/{id}"), if paid == 1 { "completed" } else { "failed" }).await?;
        let told = if answer == "requested" { &shown["cancellation"] } else { &answer };
        assert_eq!(told, if paid == 1 { "too_late" } else { "requested" }, "{id}");
        *fates.entry(paid).or_default() += 1;
    }
    assert_eq!(fates.len(), 2, "{fates:?}");
    assert!(books.calls.iter().all(|call| call.operation != Cancel));
    Ok(())
}

#[tokio::test]
async fn a_trip_whose_hold_is_about_to_lapse_is_not_charged() -> Result {
    let mut scene = trips(&[("HOLD_TIME", "15m"), ("HOLD_MARGIN", "14m 58s")]).await?;
    scene.process("payments").kill();
    let id = scene.book("/held-trips", "compact").await?;
    scene.until(&id, "to be held", |saga| states(saga)[..3] == [Done; 3]).await?;
    scene.expect("bookings", "SELECT now() > heard_at + interval '2 s' FROM amends.sagas", ["true"]).await?;
    scene.process("payments").restart()?;

    let saga = scene.at_rest(&id, Status::Failed).await?;
    assert_has(entry(&saga, "charge", Happening::Skip).reason.as_deref().unwrap(), "was about to lapse");
    assert!(scene.keys(Bank, Order).await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn a_hold_that_lapses_after_payment_opens_a_case() -> Result {
    let mut scene = trips(&[("CALL_TIMEOUT", "1m")]).await?;
    scene.redeploy("cars", &[("HOLD_TIME", "6s"), ("HOLD_MARGIN", "1s")]).await?;
    scene.at_rest(&scene.book("/trips", "compact").await?, Status::Completed).await?;
    scene.fault(Bank, Order, Fault::Linger).await?;
    let id = scene.book("/held-trips", "compact").await?;
    scene.reaches(&id, "car", Lapsed).await?;
    scene.recover(Bank, Order).await?;

    let case = scene.case_of(&id).await?;
    assert_eq!((&*stuck(&case).step, stuck(&case).cause), ("car", Cause::Lapsed));
    assert_eq!(states(&scene.console().saga(&id, None).await?)[..4], [Confirmed, Confirmed, ConfirmationStuck, Done]);
    assert_eq!((scene.count(CarHire, Confirm).await?, scene.count(Mail, Order).await?), (0, 1));

    scene.work(&case, Action::Accept, because("a car was found at the desk")).await?;
    scene.at_rest(&id, Status::PartiallyRecovered).await?;
    assert_eq!(scene.count(Mail, Order).await?, 2);
    Ok(())
}

#[tokio::test]
async fn payment_runs_once_after_all_three_holds_in_whatever_order_they_answer() -> Result {
    let scene = trips(&[("CALL_TIMEOUT", "1m")]).await?;
    let holds = [(Airline, "seat"), (Hotel, "room"), (CarHire, "car")];
    for (round, order) in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].into_iter().enumerate() {
        for (provider, _) in holds {
            scene.fault(provider, Order, Fault::Linger).await?;
        }
        let id = scene.book("/held-trips", "compact").await?;
        for (_, step) in holds {
            scene.called(&format!("held-trip:{id}:{step}:v1")).await?;
        }
        for (provider, step) in order.map(|place| holds[place]) {
            assert_eq!(scene.keys(Bank, Order).await?.len(), round);
            scene.recover(provider, Order).await?;
            let heard = format!(
                "SELECT view::json->'steps'->'{step}'->'effect' IS NOT NULL FROM amends.sagas WHERE id = '{id}'"
            );
            scene.expect("payments", &heard, ["true"]).await?;
        }
        scene.at_rest(&id, Status::Completed).await?;
    }
    assert_eq!(scene.keys(Bank, Order).await?.len(), 6);
    Ok(())
}

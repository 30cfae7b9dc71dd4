//! Services and providers that are down for longer than anything waits.

use std::time::Duration;

use amends::{Status, StepState};
use amends_core::wire::{Subject, console::CaseState};
use amends_test::eventually_within;
use anyhow::ensure;
use futures_util::{StreamExt, TryStreamExt, stream};
use providers::{
    Fault,
    Operation::{Cancel, LookUp, Order, Void},
    Provider::{Airline, Bank, CarHire, Hotel},
};

use super::trips;
use crate::{
    Result,
    support::{assert_has, becomes},
};

#[tokio::test]
async fn a_trip_shows_that_it_waits_for_cars_past_its_deadline_and_ends_with_no_booking_left() -> Result {
    let mut scene = trips(&[]).await?;
    scene.at_rest(&scene.book("/trips", "compact").await?, Status::Completed).await?;
    scene.redeploy("bookings", &[("TRIP_DEADLINE", "12s")]).await?;
    scene.process("cars").kill();
    let id = scene.book("/trips", "compact").await?;
    let saga = scene.until(&id, "to be overdue", |saga| !saga.cases.is_empty() && !saga.cancels.is_empty()).await?;
    assert_has(&saga.cases[0].error, "waits for cars (step `car` is pending)");
    assert_eq!(saga.cancels[0].reason, "its deadline passed");
    assert_eq!(scene.shown(&format!("/trips/{id}"), "compensating").await?["waiting_for"][0]["service"], "cars");

    scene.process("cars").restart()?;
    assert_eq!(scene.at_rest(&id, Status::Compensated).await?.cases[0].state, CaseState::Resolved);
    for provider in [Airline, Hotel, CarHire, Bank] {
        let undone = scene.count(provider, Cancel).await? + scene.count(provider, Void).await?;
        assert_eq!(scene.count(provider, Order).await? - undone, 1, "{provider} keeps more than the first trip");
    }
    Ok(())
}

#[tokio::test]
async fn a_step_whose_provider_is_down_pauses_itself_under_one_case_probes_and_resumes() -> Result {
    outage(100).await
}

#[tokio::test]
#[ignore = "slow"]
async fn a_provider_is_down_with_a_thousand_trips_in_flight() -> Result {
    outage(1000).await
}

async fn outage(trips_in_flight: usize) -> Result {
    let scene = trips(&[("CALL_TIMEOUT", "1m")]).await?;
    scene.fault(Hotel, LookUp, Fault::Fail).await?;
    scene.fault(Hotel, Order, Fault::Fail).await?;
    let booked = stream::iter(0..trips_in_flight).map(|_| scene.book("/trips", "compact")).buffer_unordered(10);
    let ids: Vec<_> = booked.try_collect().await?;
    scene.expect("hotels", "SELECT count(*) FROM amends.tasks WHERE step = 'hotel'", [&ids.len().to_string()]).await?;
    scene.expect("hotels", "SELECT since IS NOT NULL FROM amends.pauses", ["true"]).await?;

    // Five probes take longer than any trip's three attempts would.
    let calls = async || anyhow::Ok(scene.books().await?.calls.iter().filter(|call| call.provider == Hotel).count());
    let before = calls().await?;
    becomes(true, async || Ok(calls().await? >= before + 5)).await?;
    assert!(calls().await? < trips_in_flight, "the pause holds nothing back");
    // The console takes in every service's events, and may be well behind them.
    let last = eventually_within(Duration::from_mins(5), "the last trip to show the pause", async || {
        let saga = scene.console().saga(&ids[ids.len() - 1], None).await?;
        ensure!(saga.awaited.iter().any(|one| one.step == "hotel"), "it waits for {:?}", saga.awaited);
        Ok(saga)
    })
    .await?;
    assert_has(&last.awaited[0].to_string(), "waits for its pause to end");
    let [case] = &scene.console().cases(&()).await?.items[..] else { panic!("{}", scene.amends("cases list")?) };
    assert!(matches!(&case.subject, Subject::Paused { by_hand: false, .. }) && case.error.contains("503"), "{case:?}");

    scene.recover(Hotel, LookUp).await?;
    scene.recover(Hotel, Order).await?;
    eventually_within(Duration::from_mins(5), "every trip to complete", async || {
        let open = scene.rows("bookings", "SELECT status, count(*) FROM amends.sagas GROUP BY 1").await?;
        ensure!(open == [format!("completed {trips_in_flight}")], "{open:?}");
        Ok(())
    })
    .await?;
    assert_eq!(scene.count(Hotel, Order).await?, trips_in_flight);
    scene.expect("console", "SELECT state FROM console.cases", ["resolved"]).await
}

#[tokio::test]
async fn an_operator_pauses_a_step_a_cancel_still_gets_through_and_they_resume_it() -> Result {
    let scene = trips(&[]).await?;
    becomes(true, async || Ok(scene.amends("flows list")?.contains("\ntrip "))).await?;
    assert_has(&scene.amends_refuses("flows pause trip boat --yes")?, "no service has declared a step `boat`");
    scene.amends("flows pause trip hotel --reason maintenance --yes")?;
    scene.expect("console", "SELECT error FROM console.cases", ["paused by on-call: maintenance"]).await?;
    let (kept, cancelled) = (scene.book("/trips", "compact").await?, scene.book("/trips", "compact").await?);
    for id in [&kept, &cancelled] {
        scene.reaches(id, "hotel", StepState::Running).await?;
    }
    scene.amends(&format!("sagas cancel {cancelled} --yes"))?;
    scene.at_rest(&cancelled, Status::Compensated).await?;
    assert!(scene.keys(Hotel, Order).await?.is_empty());

    scene.amends("flows resume trip hotel --yes")?;
    scene.at_rest(&kept, Status::Completed).await?;
    scene.expect("console", "SELECT state FROM console.cases", ["resolved"]).await?;
    assert_has(&scene.amends_refuses("flows resume trip hotel --yes")?, "not paused");
    Ok(())
}

#[tokio::test]
async fn a_step_has_no_more_calls_in_flight_than_its_contract_allows() -> Result {
    let scene = trips(&[("CALL_TIMEOUT", "1m")]).await?;
    scene.fault(Hotel, Order, Fault::Linger).await?;
    for _ in 0..20 {
        scene.book("/trips", "compact").await?;
    }
    scene.expect("hotels", "SELECT count(*), count(lease) FROM amends.tasks WHERE step = 'hotel'", ["20 16"]).await?;
    becomes(16, async || Ok(scene.keys(Hotel, Order).await?.len())).await?;
    scene.recover(Hotel, Order).await?;
    scene.expect("bookings", "SELECT status, count(*) FROM amends.sagas GROUP BY 1", ["completed 20"]).await
}

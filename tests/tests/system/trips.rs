//! The trip system: six services, each with its own process, database and relay.

mod choices;
mod holds;
mod outages;
mod unknowns;

use amends::Status;
use amends_core::{
    StepState::{Compensated, CompensationStuck, CompensationUnknown, Done, Failed},
    wire::console::CaseState,
};
use demo::Example;
use providers::{
    Fault,
    Operation::{Cancel, LookUp, Order},
    Provider::{Airline, Bank, CarHire, Hotel, Mail},
    SOLD_OUT,
};
use serde_json::{Value, json};

use crate::{
    Result,
    support::{Scene, assert_has, get, http, stuck},
};

async fn trips(settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::of(Example::Trips, settings).await
}

#[tokio::test]
async fn a_trip_is_booked_once_at_each_provider_while_the_console_is_down() -> Result {
    let mut scene = trips(&[]).await?;
    scene.process("console").kill();
    let id = scene.book("/trips", "compact").await?;
    assert_eq!(id, "T-1041");
    assert_eq!(scene.shown("/trips/T-1041", "completed").await?["in_progress"], false);
    assert_eq!(scene.effects().await?, [Airline, Hotel, CarHire, Bank, Mail].map(|provider| (provider, Order)));
    assert_eq!(scene.books().await?.effects[3].cents, 42_000 + 36_000 + 9_000);

    scene.process("console").restart()?;
    scene.until(&id, "to have its history", |saga| saga.timeline.len() == 10).await?;
    scene.at_rest(&id, Status::Completed).await.map(drop)
}

#[tokio::test]
async fn with_no_car_left_hotel_then_flight_are_cancelled_once_though_a_worker_is_killed() -> Result {
    let mut scene = trips(&[("CALL_TIMEOUT", "1m")]).await?;
    scene.fault(Airline, Cancel, Fault::LoseReply).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    let (key, path) = (format!("trip:{id}:flight:v1:undo"), format!("/trips/{id}"));
    scene.called(&key).await?;
    scene.process("flights").kill();
    assert_eq!(scene.shown(&path, "compensating").await?["in_progress"], true);
    scene.process("flights").restart()?;

    let saga = scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.effects().await?, [(Airline, Order), (Hotel, Order), (Hotel, Cancel), (Airline, Cancel)]);
    assert_eq!(scene.keys(Airline, Order).await?.len(), 1);
    assert_eq!([scene.keys(Airline, Cancel).await?, scene.keys(Airline, LookUp).await?], [[&*key]; 2]);
    let history = ["running", "done FL-7001", "compensating", "compensation_unknown", "compensated FL-X7004"];
    assert_eq!(scene.rows("flights", "SELECT state, reference FROM amends.ledger ORDER BY version").await?, history);
    assert!(saga.cases.is_empty());

    let flight = &scene.shown(&path, "compensated").await?["steps"][0];
    assert_eq!(flight["effect"]["reference"], "FL-7001");
    assert_eq!(flight["compensation"], json!({ "reference": "FL-X7004", "note": "the airline keeps $40.00" }));

    let metrics = get(&format!("{}/metrics", scene.url("hotels"))).await?.1;
    assert_has(&metrics, r#"amends_effects_total{flow="trip",step="hotel"} 1"#);
    assert_has(&metrics, r#"amends_counteractions_total{flow="trip",step="hotel"} 1"#);
    Ok(())
}

#[tokio::test]
async fn a_cancellation_that_keeps_timing_out_reaches_a_person_whose_retry_finishes_it() -> Result {
    let scene = trips(&[]).await?;
    scene.fault(Hotel, Cancel, Fault::Stall).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    let key = format!("trip:{id}:hotel:v1:undo");

    let case = scene.case_of(&id).await?;
    assert_eq!(scene.keys(Hotel, Cancel).await?, [&*key; 3]);
    assert_eq!(scene.effects().await?, [(Airline, Order), (Hotel, Order), (Airline, Cancel)]);
    assert_eq!(scene.console().cases(&()).await?.total, 1);
    let stuck = stuck(&case);
    assert_eq!((stuck.saga.as_str(), &*stuck.step, &stuck.key, stuck.in_doubt), (&*id, "hotel", &key, true));
    assert_eq!((case.attempts, &*case.error), (3, "no answer within 2s; a lookup found nothing"));
    let then: Vec<_> = stuck.steps[..3].iter().map(|step| (step.state, step.effect.reference.as_deref())).collect();
    assert_eq!(then, [(Done, Some("FL-7001")), (CompensationStuck, Some("HT-7002")), (Failed, None)]);
    assert_has(&scene.amends("sagas list --status intervention_required")?, &id);
    assert_eq!(scene.shown(&format!("/trips/{id}"), "intervention_required").await?["in_progress"], true);

    scene.recover(Hotel, Cancel).await?;
    scene.amends(&format!("cases retry {} --yes", case.id))?;
    let saga = scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(scene.keys(Hotel, Cancel).await?, [&*key; 4]);
    assert_eq!(scene.effects().await?[3..], [(Hotel, Cancel)]);
    assert_eq!(saga.cases[0].state, CaseState::Resolved);
    let hotel: Vec<_> = saga.timeline.iter().filter(|entry| entry.step == "hotel").map(|entry| entry.state).collect();
    assert!(hotel.ends_with(&[CompensationStuck, CompensationUnknown, Compensated]), "{hotel:?}");
    assert_eq!(scene.amends("cases list")?, "No cases.\n");
    assert_eq!(
        serde_json::from_str::<Value>(&scene.amends(&format!("sagas show {id} --json"))?)?["status"],
        "compensated"
    );
    Ok(())
}

#[tokio::test]
async fn a_trip_starts_once_for_its_key_and_a_bad_request_names_its_field() -> Result {
    let scene = trips(&[]).await?;
    let post = async |key: &str, body: &str| {
        let request = http()?.post(format!("{}/trips", scene.url("bookings"))).header("idempotency-key", key);
        let response = request.body(body.to_owned()).send().await?;
        Ok::<_, anyhow::Error>((response.status().as_u16(), response.text().await?))
    };
    let trip = r#"{"customer": "C-1", "flight": "LX-1", "hotel": "harbour", "car": "van"}"#;
    let as_saved_on_windows = format!("\u{feff}{trip}\r\n");
    let answers = tokio::try_join!(post("one", trip), post("one", trip), post("\"one\"", &as_saved_on_windows))?;
    for (status, body) in <[_; 3]>::from(answers) {
        assert_eq!((status, &serde_json::from_str::<Value>(&body)?["id"]), (202, &json!("T-1041")));
    }

    let mistakes = [
        ("one", trip.replace("van", "bus"), 422, "Idempotency-Key"),
        ("", trip.to_owned(), 400, "Idempotency-Key"),
        ("two", trip.replace(r#", "car": "van""#, ""), 400, "missing field `car`"),
        ("two", trip.replace(r#""harbour""#, "7"), 400, "hotel: invalid type"),
        ("two", trip.replace("LX-1", r"\u0000"), 400, "flight: must be"),
        ("two", trip.replace("customer", "costumer"), 400, "unknown field `costumer`"),
        ("two", "[".repeat(20_000), 413, "limit"),
    ];
    for (key, body, status, words) in mistakes {
        let answer = post(key, &body).await?;
        assert!(answer.0 == status && answer.1.contains(words), "{answer:?}");
    }
    assert_eq!(get(&format!("{}/trips/T-9%00", scene.url("bookings"))).await?.0, 404);
    scene.at_rest("T-1041", Status::Completed).await?;
    assert_eq!(scene.effects().await?.len(), 5);
    Ok(())
}

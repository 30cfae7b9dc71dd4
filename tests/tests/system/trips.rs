//! The trip system: six services, each with its own process, database and relay.

use amends::Status;
use amends_base::KafkaSettings;
use amends_core::{
    StepState::{Compensated, CompensationStuck, CompensationUnknown, Done, Failed, Stuck},
    wire::{
        Action, Subject,
        console::{CaseState, Decision},
    },
};
use demo::{Broker, Launch, System};
use providers::{
    Fault,
    Operation::{self, Cancel, Order},
    Provider::{self, Airline, Bank, CarHire, Hotel, Mail},
    SOLD_OUT,
};
use serde_json::{Value, json};

use crate::{
    Result,
    support::{Console, Servers, assert_has, becomes, get, http, succeeded},
};

async fn system() -> Result<System> {
    let servers = Servers::shared()?;
    System::start(&servers.postgres, Broker::real(KafkaSettings::new(&servers.kafka)?)?).await
}

/// What the providers' own books say was done, in order.
async fn effects(system: &System) -> Result<Vec<(Provider, Operation)>> {
    Ok(system.books().await?.effects.into_iter().map(|effect| (effect.call.provider, effect.call.operation)).collect())
}

/// The key of each request that a provider had.
async fn keys(system: &System, provider: Provider, operation: Operation) -> Result<Vec<String>> {
    let calls = system.books().await?.calls.into_iter();
    Ok(calls.filter(|call| (call.provider, call.operation) == (provider, operation)).map(|call| call.key).collect())
}

/// A service's own history.
async fn ledger(system: &System, service: &str) -> Result<Vec<String>> {
    let history = sqlx::query_scalar("SELECT concat_ws(' ', state, reference) FROM amends.ledger ORDER BY version");
    Ok(history.fetch_all(system.database(service).pool()).await?)
}

/// Waits until the front door shows the trip with `status`.
async fn itinerary(system: &System, id: &str, status: &str) -> Result<Value> {
    let fetch = async || {
        Ok::<Value, anyhow::Error>(serde_json::from_str(
            &get(&format!("{}/trips/{id}", system.url("bookings"))).await?.1,
        )?)
    };
    becomes(status, async || Ok(fetch().await?["status"].clone())).await?;
    fetch().await
}

#[tokio::test]
async fn a_trip_is_booked_once_at_each_provider_while_the_console_is_down() -> Result {
    let mut system = system().await?;
    system.process("console").kill();
    let id = system.post_trip("compact").await?;
    assert_eq!(id, "T-1041");
    assert_eq!(itinerary(&system, &id, "completed").await?["in_progress"], false);
    assert_eq!(effects(&system).await?, [Airline, Hotel, CarHire, Bank, Mail].map(|provider| (provider, Order)));
    assert_eq!(system.books().await?.effects[3].cents, 42_000 + 36_000 + 9_000);

    system.process("console").restart()?;
    assert_eq!(system.at_rest(&id, Status::Completed).await?.timeline.len(), 10);
    Ok(())
}

#[tokio::test]
async fn with_no_car_left_hotel_then_flight_are_cancelled_once_though_a_worker_is_killed() -> Result {
    let mut system = system().await?;
    system.set_fault(Airline, Cancel, Some(Fault::LoseReply)).await?;
    let id = system.post_trip(SOLD_OUT).await?;
    let key = format!("trip:{id}:flight:v1:undo");
    system.called(&key).await?;
    system.process("flights").kill();
    let waiting = itinerary(&system, &id, "compensating").await?;
    assert_eq!(waiting["in_progress"], true);
    system.set_fault(Airline, Cancel, None).await?;
    system.process("flights").restart()?;

    let saga = system.at_rest(&id, Status::Compensated).await?;
    assert_eq!(effects(&system).await?, [(Airline, Order), (Hotel, Order), (Hotel, Cancel), (Airline, Cancel)]);
    assert_eq!(keys(&system, Airline, Order).await?.len(), 1);
    assert_eq!(keys(&system, Airline, Cancel).await?, [&*key, &key]);
    let history = ["running", "done FL-7001", "compensating", "compensation_unknown", "compensated FL-X7004"];
    assert_eq!(ledger(&system, "flights").await?, history);
    assert!(saga.cases.is_empty());

    let flight = &itinerary(&system, &id, "compensated").await?["steps"][0];
    assert_eq!(flight["effect"]["reference"], "FL-7001");
    assert_eq!(flight["compensation"], json!({ "reference": "FL-X7004", "note": "the airline keeps $40.00" }));
    Ok(())
}

#[tokio::test]
async fn a_cancellation_that_keeps_timing_out_reaches_a_person_whose_retry_finishes_it() -> Result {
    let system = system().await?;
    let amends = |arguments: &str| succeeded(Console::cli_at(&system.url("console"), system.token(), arguments)?);
    system.set_fault(Hotel, Cancel, Some(Fault::Stall)).await?;
    let id = system.post_trip(SOLD_OUT).await?;
    let key = format!("trip:{id}:hotel:v1:undo");

    let saga = system.at_rest(&id, Status::InterventionRequired).await?;
    assert_eq!(keys(&system, Hotel, Cancel).await?, [&*key; 3]);
    assert_eq!(effects(&system).await?, [(Airline, Order), (Hotel, Order), (Airline, Cancel)]);
    let [case] = &system.console().cases(&()).await?.items[..] else { panic!("{:?}", saga.cases) };
    let Subject::Step(stuck) = &case.subject else { panic!("{case:?}") };
    assert_eq!((stuck.saga.as_str(), &*stuck.step, &stuck.key, stuck.in_doubt), (&*id, "hotel", &key, true));
    assert_eq!((case.attempts, &*case.error), (3, "no answer within 2s"));
    let then: Vec<_> = stuck.steps[..3].iter().map(|step| (step.state, step.effect.reference.as_deref())).collect();
    assert_eq!(then, [(Done, Some("FL-7001")), (CompensationStuck, Some("HT-7002")), (Failed, None)]);
    assert_has(&amends("sagas list --status intervention_required")?, &id);
    assert_eq!(itinerary(&system, &id, "intervention_required").await?["in_progress"], true);

    system.set_fault(Hotel, Cancel, None).await?;
    amends(&format!("cases retry {} --yes", case.id))?;
    let saga = system.at_rest(&id, Status::Compensated).await?;
    assert_eq!(keys(&system, Hotel, Cancel).await?, [&*key; 4]);
    assert_eq!(effects(&system).await?[3..], [(Hotel, Cancel)]);
    assert_eq!(saga.cases[0].state, CaseState::Resolved);
    let hotel = saga.timeline.iter().filter(|entry| entry.step == "hotel").map(|entry| entry.state);
    assert_eq!(hotel.skip(5).collect::<Vec<_>>(), [CompensationStuck, CompensationUnknown, Compensated]);
    assert_eq!(amends("cases list")?, "No cases.\n");
    assert_eq!(serde_json::from_str::<Value>(&amends(&format!("sagas show {id} --json"))?)?["status"], "compensated");
    Ok(())
}

#[tokio::test]
async fn a_charge_whose_reply_is_lost_is_not_failed_by_a_403_on_its_retry() -> Result {
    let system = system().await?;
    system.set_fault(Bank, Order, Some(Fault::LoseReply)).await?;
    let id = system.post_trip("compact").await?;
    system.called(&format!("trip:{id}:charge:v1")).await?;
    system.set_fault(Bank, Order, Some(Fault::Forbid)).await?;
    let saga = system.at_rest(&id, Status::InterventionRequired).await?;
    assert_eq!(saga.steps[..4].iter().map(|step| step.state).collect::<Vec<_>>(), [Done, Done, Done, Stuck]);
    assert_has(&saga.cases[0].error, "403");

    system.set_fault(Bank, Order, None).await?;
    system.console().ask(saga.cases[0].id, Action::Retry, &Decision::default()).await?;
    system.at_rest(&id, Status::Completed).await?;
    assert_eq!(effects(&system).await?, [Airline, Hotel, CarHire, Bank, Mail].map(|provider| (provider, Order)));
    Ok(())
}

#[tokio::test]
async fn a_trip_starts_once_for_its_key_and_a_bad_request_names_its_field() -> Result {
    let system = system().await?;
    let post = async |key: &str, body: &str| {
        let request = http()?.post(format!("{}/trips", system.url("bookings"))).header("idempotency-key", key);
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
    assert_eq!(get(&format!("{}/trips/T-9%00", system.url("bookings"))).await?.0, 404);
    system.at_rest("T-1041", Status::Completed).await?;
    assert_eq!(effects(&system).await?.len(), 5);
    Ok(())
}

#[tokio::test]
async fn the_demo_plays_its_three_trips_without_java() -> Result {
    let demo = Launch::new("demo", &["demo", "--json"]).with("DATABASE_URL", &Servers::shared()?.postgres);
    let story: Value = serde_json::from_str(&succeeded(demo.to_command().output()?)?)?;
    let ends: Vec<_> =
        story["sagas"].as_array().unwrap().iter().map(|saga| json!([saga["id"], saga["status"]])).collect();
    assert_eq!(
        json!(ends),
        json!([["T-1041", "completed"], ["T-1042", "compensated"], ["T-1043", "intervention_required"]])
    );
    let (first, case) = (&story["sagas"][0]["timeline"][0], &story["cases"][0]);
    let first = json!([first["service"], first["step"], first["state"], first["key"]]);
    assert_eq!(first, json!(["flights", "flight", "running", "trip:T-1041:flight:v1"]));
    assert_eq!(json!([case["saga"], case["step"], case["attempts"]]), json!(["T-1043", "hotel", 3]));
    Ok(())
}

//! Three trips: one that works, one that is compensated through a crash, and one that needs a person.

use amends_base::terminal;
use amends_cli::render;
use amends_core::{
    rules::Status,
    wire::{Subject, console::SagaDetail},
};
use anyhow::Context;
use demo::System;
use providers::{Fault, Operation, Provider, SOLD_OUT};
use serde_json::{Value, json};

/// Plays the story. When `quiet`, only its headings are shown, as progress.
pub(crate) async fn play(system: &mut System, quiet: bool) -> anyhow::Result<Vec<SagaDetail>> {
    let say = |text: &str| if quiet { Ok(()) } else { terminal::print(text) };
    let heading = |text: &str| {
        if quiet {
            eprintln!("{text}");
        }
        say(&format!("\n── {text} ──\n"))
    };
    let show = |saga: &SagaDetail| {
        say(&format!("\n{}\n\n{} is {}.", render::timeline(saga), saga.summary.id, saga.summary.status))
    };

    heading("1. Everything is available")?;
    say("A trip is a flight, a hotel, a car, a charge and an email. Each belongs to a different service,\n\
         and none is in charge: each reads the others' events from Kafka, and acts when its turn has come.\n\
         Each call to a provider has a key, by which the provider knows a repeat from a new request.")?;
    let first = system.at_rest(&system.post_trip("compact").await?, Status::Completed).await?;
    show(&first)?;

    heading("2. No car is left, and a worker dies")?;
    say("The hotel and then the flight have to be cancelled, each by the service that booked it.")?;
    system.set_fault(Provider::Airline, Operation::Cancel, Some(Fault::LoseReply)).await?;
    let id = system.post_trip(SOLD_OUT).await?;
    system.called(&format!("trip:{id}:flight:v1:undo")).await?;
    let flights = system.process("flights");
    let killed = flights.id();
    flights.restart()?;
    say(&format!(
        "The flights worker (pid {killed}) got SIGKILL while it waited for the airline's answer. Its successor\n\
         (pid {}) takes the work over once the dead worker's claim has lapsed, and asks again under the same key.",
        flights.id()
    ))?;
    system.set_fault(Provider::Airline, Operation::Cancel, None).await?;
    let second = system.at_rest(&id, Status::Compensated).await?;
    show(&second)?;
    let effects = system.books().await?.effects;
    let cancellations = effects
        .iter()
        .filter(|done| (done.call.provider, done.call.operation) == (Provider::Airline, Operation::Cancel));
    say(&format!(
        "Cancellations in the airline's own books: {}. The bookings stay in the history, beside what\n\
         counteracted them, and so does the fee.",
        cancellations.count()
    ))?;

    heading("3. No car is left, and the hotel does not answer")?;
    say("A compensation is a side effect too, and can fail. A timeout is not a no: the outcome is unknown.")?;
    system.set_fault(Provider::Hotel, Operation::Cancel, Some(Fault::Stall)).await?;
    let third = system.at_rest(&system.post_trip(SOLD_OUT).await?, Status::InterventionRequired).await?;
    system.set_fault(Provider::Hotel, Operation::Cancel, None).await?;
    show(&third)?;
    let case = third.cases.first().context("the trip has no case")?;
    say(&format!(
        "The flight was still cancelled. The hotels service gave up, and opened a case for a person:\n\n{}",
        render::case(case)
    ))?;
    Ok(vec![first, second, third])
}

/// The story's result for programs, as the console has it.
pub(crate) async fn summary(system: &System, sagas: &[SagaDetail]) -> anyhow::Result<Value> {
    let saga =
        |saga: &SagaDetail| json!({ "id": saga.summary.id, "status": saga.summary.status, "timeline": saga.timeline });
    let cases = system.console().cases(&()).await?.items.into_iter().map(|case| {
        let step = if let Subject::Step(stuck) = &case.subject { Some(&stuck.step) } else { None };
        json!({ "id": case.id, "saga": case.subject.saga().map(|(_, id)| id), "step": step, "attempts": case.attempts })
    });
    Ok(json!({ "sagas": sagas.iter().map(saga).collect::<Value>(), "cases": cases.collect::<Value>() }))
}

/// What a person can try while the system stays up.
pub(crate) fn invitation(system: &System, sagas: &[SagaDetail]) -> anyhow::Result<String> {
    let (saga, case) =
        sagas.iter().find_map(|saga| Some((&saga.summary.id, saga.cases.first()?.id))).context("no case")?;
    Ok(format!(
        r#"
── Your turn ──

The hotel has recovered, and everything is still running. In another terminal:

    export PATH="{programs}:$PATH" AMENDS_URL={console} AMENDS_TOKEN={token}
    amends cases list
    amends cases retry {case} --yes
    amends sagas show {saga}

Post a trip of your own. Then post another, with a new key and the car "{SOLD_OUT}", to see it compensated:

    curl {bookings}/trips -w '\n' -H 'Idempotency-Key: mine-1' \
        -d '{{"customer": "C-18", "flight": "LX-318", "hotel": "harbour", "car": "compact"}}'
    sleep 1; amends sagas list

The logs are in {logs}. Ctrl-C stops every process, and deletes the databases and the logs."#,
        programs = demo::program("amends").parent().context("a program is in a folder")?.display(),
        console = system.url("console"),
        token = system.token(),
        bookings = system.url("bookings"),
        logs = system.logs().display(),
    ))
}

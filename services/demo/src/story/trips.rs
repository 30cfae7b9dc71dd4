//! Four trips: one that works, one that is compensated through a crash, one that needs a person, and one that only holds.

use amends_cli::render;
use amends_core::{StepState, rules::Status};
use demo::System;
use providers::{
    Fault,
    Operation::Cancel,
    Provider::{Airline, Hotel},
    SOLD_OUT,
};

use super::Narrator;

pub(super) async fn play(system: &mut System, narrator: &mut Narrator) -> anyhow::Result<()> {
    narrator.heading("Everything is available")?;
    narrator.say(
        "A trip is a flight, a hotel, a car, a charge and an email. Each belongs to a different service,\n\
         and none is in charge: each reads the others' events from Kafka, and acts when its turn has come.\n\
         Each call to a provider has a key, by which the provider knows a repeat from a new request.",
    )?;
    narrator.show(system.at_rest(&system.book("/trips", "compact").await?, Status::Completed).await?)?;

    narrator.heading("No car is left, and a worker dies")?;
    narrator.say("The hotel and then the flight have to be cancelled, each by the service that booked it.")?;
    system.fault(Airline, Cancel, Fault::LoseReply).await?;
    let id = system.book("/trips", SOLD_OUT).await?;
    system.called(&format!("trip:{id}:flight:v1:undo")).await?;
    let flights = system.process("flights");
    let killed = flights.id();
    flights.restart()?;
    narrator.say(&format!(
        "The flights worker (pid {killed}) got SIGKILL while it waited for the airline's answer. Its successor\n\
         (pid {}) takes over once the dead worker's claim has lapsed, and asks what became of the key.",
        flights.id()
    ))?;
    system.recover(Airline, Cancel).await?;
    narrator.show(system.at_rest(&id, Status::Compensated).await?)?;
    let effects = system.books().await?.effects;
    let cancellations = effects.iter().filter(|done| (done.call.provider, done.call.operation) == (Airline, Cancel));
    narrator.say(&format!(
        "Cancellations in the airline's own books: {}. The bookings stay in the history, beside what\n\
         counteracted them, and so does the fee.",
        cancellations.count()
    ))?;

    narrator.heading("No car is left, and the hotel does not answer")?;
    narrator
        .say("A compensation is a side effect too, and can fail. A timeout is not a no: the outcome is unknown.")?;
    system.fault(Hotel, Cancel, Fault::Stall).await?;
    let id = system.book("/trips", SOLD_OUT).await?;
    // The next trip's holds run out meanwhile.
    let held = system.book("/held-trips", SOLD_OUT).await?;
    let case = system.case_of(&id).await?;
    system.recover(Hotel, Cancel).await?;
    narrator.show(system.at_rest(&id, Status::InterventionRequired).await?)?;
    narrator.say(&format!(
        "The flight was still cancelled. The hotels service gave up, and opened a case for a person:\n\n{}",
        render::case(&case)
    ))?;

    narrator.heading("No car is left, and nothing has to be cancelled")?;
    narrator.say(
        "The best compensation is none. This trip only holds its seat, room and car until it has been paid for.",
    )?;
    for hold in ["seat", "room"] {
        let is_over = |state| matches!(state, StepState::Lapsed | StepState::Skipped);
        system
            .until(&held, "to let go", |saga| saga.steps.iter().any(|step| step.step == hold && is_over(step.state)))
            .await?;
    }
    narrator.show(system.at_rest(&held, Status::Failed).await?)?;
    let calls = system.books().await?.calls;
    let cancels = calls.iter().filter(|call| call.key.starts_with("held-trip:") && call.operation == Cancel).count();
    narrator.say(&format!(
        "Calls to cancel a hold: {cancels}. They lapsed by themselves, here after 3 seconds and not 15 minutes."
    ))
}

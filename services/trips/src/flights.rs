//! Books and holds flights. The airline keeps a fee when one is cancelled, and may confirm that only later.

use amends::{Answer, prelude::*};
use common::{Supplier, contract, order};
use providers::Provider::Airline;
use topics::{held_trip::Seat, tour::Flights, trip::Flight};

pub(crate) async fn service() -> anyhow::Result<Service> {
    let terms = contract()?.with_lookup().evidence("a booking reference");
    let flight =
        Supplier::new(Airline, |cx: &Context<Flight>| order(&cx.input().customer, cx.input().flight.as_str()))?;
    let legs = Supplier::new(Airline, |cx: &Context<Flights>| {
        order(&cx.input().customer, cx.input().flights[cx.item()].as_str())
    })?;
    let seat =
        Supplier::holding(Airline, |cx: &Context<Seat>| order(&cx.input().customer, cx.input().flight.as_str()))?;
    let service = Service::from_env("flights")
        .await?
        .external_step(Flight, flight, terms.clone().known_limits("the airline keeps its fee"))
        .external_step(Flights, legs, terms.clone().known_limits("the airline keeps its fee"))
        .external_step(Seat, seat, terms);
    common::webhook::listen(service, |key, outcome| match &*key.flow {
        "tour" => Answer::of::<Flights>(key, outcome),
        "held-trip" => Answer::of::<Seat>(key, outcome),
        _ => Answer::of::<Flight>(key, outcome),
    })
}

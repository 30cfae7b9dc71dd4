//! Books and holds flights. The airline keeps a fee when one is cancelled, and may confirm that only later.

use amends::{Answer, prelude::*};
use common::{Setup, Supplier, order};
use providers::Provider::Airline;
use topics::{held_trip::Seat, tour::Flights, trip::Flight};

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let terms = setup.contract()?.with_lookup().evidence("a booking reference");
    let flight =
        Supplier::new(setup, Airline, |cx: &Context<Flight>| order(&cx.input().customer, cx.input().flight.as_str()))?;
    let legs = Supplier::new(setup, Airline, |cx: &Context<Flights>| {
        order(&cx.input().customer, cx.input().flights[cx.item()].as_str())
    })?;
    let seat = Supplier::holding(setup, Airline, |cx: &Context<Seat>| {
        order(&cx.input().customer, cx.input().flight.as_str())
    })?;
    let service = service
        .external_step(Flight, flight, terms.clone().known_limits("the airline keeps its fee"))
        .external_step(Flights, legs, terms.clone().known_limits("the airline keeps its fee"))
        .external_step(Seat, seat, terms);
    common::webhook::listen(service, setup, |key, outcome| match &*key.flow {
        "tour" => Answer::of::<Flights>(key, outcome),
        "held-trip" => Answer::of::<Seat>(key, outcome),
        _ => Answer::of::<Flight>(key, outcome),
    })
}

//! Books and holds rooms, and cancels one if its trip falls through.

use std::time::Duration;

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::Provider;
use topics::{held_trip::Room, tour, trip};

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let terms = setup
        .contract()?
        .with_lookup()
        .policy("lodging/2")
        .calls_in_flight(16)
        .escalate_to("hotel-desk", Duration::from_hours(2));
    let hotel = Supplier::new(setup, Provider::Hotel, |cx: &Context<trip::Hotel>| {
        order(&cx.input().customer, cx.input().hotel.as_str())
    })?;
    let room = Supplier::holding(setup, Provider::Hotel, |cx: &Context<Room>| {
        order(&cx.input().customer, cx.input().hotel.as_str())
    })?;
    let first = Supplier::new(setup, Provider::Hotel, |cx: &Context<tour::Hotel>| {
        order(&cx.input().customer, cx.input().hotel.as_str())
    })?;
    let other = Supplier::new(setup, Provider::Hotel, |cx: &Context<tour::OtherHotel>| {
        order(&cx.input().customer, "next-door")
    })?;
    Ok(service
        .external_step(trip::Hotel, hotel, terms.clone())
        .external_step(Room, room, terms.clone())
        .external_step(tour::Hotel, first, terms.clone())
        .external_step(tour::OtherHotel, other, terms))
}

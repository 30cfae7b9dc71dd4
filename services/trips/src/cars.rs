//! Books and holds cars. The firm cannot look a key up, but it can void one.

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::Provider::CarHire;
use topics::{Code, held_trip, tour, trip};

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let car =
        Supplier::new(setup, CarHire, |cx: &Context<trip::Car>| order(&cx.input().customer, cx.input().car.as_str()))?;
    let held = Supplier::holding(setup, CarHire, |cx: &Context<held_trip::Car>| {
        order(&cx.input().customer, cx.input().car.as_str())
    })?;
    let extra = Supplier::new(setup, CarHire, |cx: &Context<tour::Car>| {
        order(&cx.input().customer, cx.input().car.as_ref().map_or("", Code::as_str))
    })?;
    Ok(service
        .external_step(trip::Car, car, setup.contract()?.undo_by_key())
        .external_step(held_trip::Car, held, setup.contract()?)
        .external_step(tour::Car, extra, setup.contract()?.undo_by_key()))
}

//! Books and holds cars. The firm cannot look a key up, but it can void one.

use amends::prelude::*;
use common::{Supplier, contract, order};
use providers::Provider::CarHire;
use topics::{Code, held_trip, tour, trip};

pub(crate) async fn service() -> anyhow::Result<Service> {
    let car = Supplier::new(CarHire, |cx: &Context<trip::Car>| order(&cx.input().customer, cx.input().car.as_str()))?;
    let held = Supplier::holding(CarHire, |cx: &Context<held_trip::Car>| {
        order(&cx.input().customer, cx.input().car.as_str())
    })?;
    let extra = Supplier::new(CarHire, |cx: &Context<tour::Car>| {
        order(&cx.input().customer, cx.input().car.as_ref().map_or("", Code::as_str))
    })?;
    Ok(Service::from_env("cars")
        .await?
        .external_step(trip::Car, car, contract()?.undo_by_key())
        .external_step(held_trip::Car, held, contract()?)
        .external_step(tour::Car, extra, contract()?.undo_by_key()))
}

//! Tells the customer. It comes after the pivot, so whatever goes wrong, nothing is undone.

use amends::prelude::*;
use common::{Supplier, contract, order};
use providers::Provider::Mail;
use topics::{held_trip, trip};

pub(crate) async fn service() -> anyhow::Result<Service> {
    let for_trip = Supplier::new(Mail, |cx: &Context<trip::Email>| order(&cx.input().customer, cx.saga_id()))?;
    let for_holds = Supplier::new(Mail, |cx: &Context<held_trip::Email>| order(&cx.input().customer, cx.saga_id()))?;
    Ok(Service::from_env("notifications").await?.external_step(trip::Email, for_trip, contract()?).external_step(
        held_trip::Email,
        for_holds,
        contract()?,
    ))
}

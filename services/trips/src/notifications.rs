//! Tells the customer. It comes after the pivot, so whatever goes wrong, nothing is undone.
//!
//! It also keeps count of each customer's requests, with a plain handler.

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::Provider::Mail;
use topics::{
    held_trip,
    trip::{self, Requested},
};

struct Loyalty;

pub(crate) async fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    common::migrate(&service, include_str!("../migrations/0001_notifications.sql")).await?;
    let for_trip = Supplier::new(setup, Mail, |cx: &Context<trip::Email>| order(&cx.input().customer, cx.saga_id()))?;
    let for_holds =
        Supplier::new(setup, Mail, |cx: &Context<held_trip::Email>| order(&cx.input().customer, cx.saga_id()))?;
    Ok(service
        .external_step(trip::Email, for_trip, setup.contract()?)
        .external_step(held_trip::Email, for_holds, setup.contract()?)
        .handler(Handler::new("loyalty", Loyalty).on::<Requested>()))
}

impl Handle<Requested> for Loyalty {
    /// Adding one is not idempotent, and need not be: a copy of the event never gets here.
    async fn handle(&self, tx: &mut PgConnection, event: Requested, _: &Delivery<'_>) -> Result<(), Failure> {
        let count =
            "INSERT INTO loyalty AS l VALUES ($1, 1) ON CONFLICT (customer) DO UPDATE SET requests = l.requests + 1";
        sqlx::query(count).bind(event.customer.as_str()).execute(tx).await?;
        Ok(())
    }
}

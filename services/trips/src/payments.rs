//! Charges the customer. This is the pivot, so it has no undo.

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::{Order, Provider::Bank};
use topics::{Code, Receipt, held_trip, tour, trip};

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let terms = setup.contract()?.with_lookup().evidence("the charge's number");
    let for_trip = Supplier::new(setup, Bank, |cx: &Context<trip::Charge>| {
        let bookings = [cx.output::<trip::Flight>()?, cx.output::<trip::Hotel>()?, cx.output::<trip::Car>()?];
        charge(&cx.input().customer, cx.saga_id(), &bookings)
    })?;
    let for_holds = Supplier::new(setup, Bank, |cx: &Context<held_trip::Charge>| {
        let holds = [cx.output::<held_trip::Seat>()?, cx.output::<held_trip::Room>()?, cx.output::<held_trip::Car>()?];
        charge(&cx.input().customer, cx.saga_id(), &holds)
    })?;
    let for_tour = Supplier::new(setup, Bank, |cx: &Context<tour::Charge>| {
        let rooms = [cx.outputs::<tour::Hotel>()?, cx.outputs::<tour::OtherHotel>()?].concat();
        charge(
            &cx.input().customer,
            cx.saga_id(),
            &[cx.outputs::<tour::Flights>()?, rooms, cx.outputs::<tour::Car>()?].concat(),
        )
    })?;
    Ok(service
        .external_step(trip::Charge, for_trip, terms.clone())
        .external_step(held_trip::Charge, for_holds, terms.clone())
        .external_step(tour::Charge, for_tour, terms))
}

fn charge(customer: &Code, trip: &str, bookings: &[Receipt]) -> Result<Order, Failure> {
    Ok(Order { cents: Some(bookings.iter().map(|booking| booking.cents).sum()), ..order(customer, trip)? })
}

//! Books a flight. The airline keeps a fee when it is cancelled.

use amends::prelude::*;
use providers::Provider;
use topics::trip::{Booking, Flight};

use crate::supplier::{Supplier, contract};

struct Flights(Supplier);

pub(crate) async fn service() -> anyhow::Result<Service> {
    let code = Flights(Supplier::from_env(Provider::Airline)?);
    Ok(Service::from_env("flights").await?.external_step(Flight, code, contract()))
}

impl Call<Flight> for Flights {
    async fn call(&self, cx: &Context<Flight>) -> StepResult<Flight> {
        self.0.order(cx, cx.input().flight.as_str(), None).await
    }
}

impl CallUndo<Flight> for Flights {
    async fn undo(&self, cx: &Context<Flight>, booking: Booking) -> UndoResult {
        self.0.cancel(cx, &booking).await
    }
}

//! Books a car, and cancels it if the charge is declined.

use amends::prelude::*;
use providers::Provider;
use topics::trip::{Booking, Car};

use crate::supplier::{Supplier, contract};

struct Cars(Supplier);

pub(crate) async fn service() -> anyhow::Result<Service> {
    let code = Cars(Supplier::from_env(Provider::CarHire)?);
    Ok(Service::from_env("cars").await?.external_step(Car, code, contract()))
}

impl Call<Car> for Cars {
    async fn call(&self, cx: &Context<Car>) -> StepResult<Car> {
        self.0.order(cx, cx.input().car.as_str(), None).await
    }
}

impl CallUndo<Car> for Cars {
    async fn undo(&self, cx: &Context<Car>, booking: Booking) -> UndoResult {
        self.0.cancel(cx, &booking).await
    }
}

//! Books a room, and cancels it if the trip falls through.

use amends::prelude::*;
use providers::Provider;
use topics::trip::{Booking, Hotel};

use crate::supplier::{Supplier, contract};

struct Hotels(Supplier);

pub(crate) async fn service() -> anyhow::Result<Service> {
    let code = Hotels(Supplier::from_env(Provider::Hotel)?);
    Ok(Service::from_env("hotels").await?.external_step(Hotel, code, contract()))
}

impl Call<Hotel> for Hotels {
    async fn call(&self, cx: &Context<Hotel>) -> StepResult<Hotel> {
        self.0.order(cx, cx.input().hotel.as_str(), None).await
    }
}

impl CallUndo<Hotel> for Hotels {
    async fn undo(&self, cx: &Context<Hotel>, booking: Booking) -> UndoResult {
        self.0.cancel(cx, &booking).await
    }
}

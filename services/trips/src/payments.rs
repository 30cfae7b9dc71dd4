//! Charges the customer. This is the pivot, so it has no undo.

use amends::prelude::*;
use providers::Provider;
use topics::trip::{Car, Charge, Flight, Hotel};

use crate::supplier::{Supplier, contract};

struct Payments(Supplier);

pub(crate) async fn service() -> anyhow::Result<Service> {
    let code = Payments(Supplier::from_env(Provider::Bank)?);
    Ok(Service::from_env("payments").await?.external_step(Charge, code, contract()))
}

impl Call<Charge> for Payments {
    async fn call(&self, cx: &Context<Charge>) -> StepResult<Charge> {
        let total = cx.output::<Flight>()?.cents + cx.output::<Hotel>()?.cents + cx.output::<Car>()?.cents;
        self.0.order(cx, cx.saga_id(), Some(total)).await
    }
}

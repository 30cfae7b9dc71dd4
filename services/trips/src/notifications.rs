//! Tells the customer. It comes after the pivot, so whatever goes wrong, nothing is undone.

use amends::{StepError, prelude::*};
use providers::Provider;
use topics::trip::{Email, Refused};

use crate::supplier::{Supplier, contract};

struct Notifications(Supplier);

pub(crate) async fn service() -> anyhow::Result<Service> {
    let code = Notifications(Supplier::from_env(Provider::Mail)?);
    Ok(Service::from_env("notifications").await?.external_step(Email, code, contract()))
}

impl Call<Email> for Notifications {
    async fn call(&self, cx: &Context<Email>) -> StepResult<Email> {
        match self.0.order(cx, cx.saga_id(), None).await {
            Ok(_) => Ok(()),
            Err(StepError::Failed(failure)) => Err(failure.into()),
            Err(StepError::Rejected(Refused(why))) => {
                Err(Failure::permanent(format!("the mail was refused: {why}")).into())
            }
        }
    }
}

//! A flow of one external step, and a provider that answers when the test lets it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use amends::prelude::*;
use tokio::sync::watch;

use crate::{Result, support::becomes};

flow! {
    pub(super) Payment(()) = "payment", version 1, started by "shop";
    Pivot Pay = "pay" in "shop" -> Result<(), Never>;
}

/// It holds the call of each saga whose id begins with `held`, until that is released.
#[derive(Clone, Default)]
pub(super) struct Provider {
    calls: Arc<Mutex<Vec<String>>>,
    released: watch::Sender<Vec<String>>,
}

impl Provider {
    /// With one attempt, whatever is charged becomes a case.
    pub(super) fn serve(&self, service: Service) -> Service {
        let contract = Contract::idempotent_for(Duration::from_hours(1)).limits(Limits::default().attempts(1));
        service.external_step(Pay, self.clone(), contract)
    }

    /// The saga of each call so far.
    pub(super) fn calls(&self) -> Vec<String> {
        self.calls.lock().unwrap().clone()
    }

    pub(super) async fn is_called(&self, saga: &str) -> Result {
        becomes(true, async || Ok(self.calls().iter().any(|called| called == saga))).await
    }

    pub(super) fn release(&self, saga: &str) {
        self.released.send_modify(|released| released.push(saga.to_owned()));
    }
}

impl Call<Pay> for Provider {
    async fn call(&self, cx: &Context<Pay>) -> StepResult<Pay> {
        let saga = cx.saga_id().to_owned();
        cx.bind(&saga).await?;
        self.calls.lock().unwrap().push(saga.clone());
        self.released.subscribe().wait_for(|released| !saga.starts_with("held") || released.contains(&saga)).await?;
        Ok(())
    }
}

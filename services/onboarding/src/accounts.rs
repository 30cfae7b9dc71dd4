//! Creates the customer's account, and suspends it unless they have begun to use it.

use std::time::Duration;

use amends::{StepError, prelude::*};
use common::{Setup, Supplier, order};
use providers::Provider::Identity;
use topics::{
    Receipt,
    onboarding::{Ordered, v1, v2},
};

use crate::Release;

struct Accounts<S: Step>(Supplier<S>);

pub(crate) fn build(service: Service, setup: &Setup, release: Release) -> anyhow::Result<Service> {
    let terms = setup
        .contract()?
        .with_lookup()
        .evidence("the account's number")
        .escalate_to("identity-team", Duration::from_hours(4));
    release.register(
        service,
        &|service| {
            Ok(service.external_step(v1::Provision, Accounts::new(setup)?, terms.clone().policy("provisioning/1")))
        },
        &|service| {
            Ok(service.external_step(v2::Provision, Accounts::new(setup)?, terms.clone().policy("provisioning/2")))
        },
    )
}

impl<S: Ordered> Accounts<S> {
    fn new(setup: &Setup) -> anyhow::Result<Self> {
        Supplier::new(setup, Identity, |cx: &Context<S>| order(&cx.input().customer, "account")).map(Self)
    }
}

impl<S: Ordered> Call<S> for Accounts<S> {
    async fn call(&self, cx: &Context<S>) -> StepResult<S> {
        self.0.call(cx).await
    }

    async fn look_up(&self, cx: &Context<S>) -> Found<S> {
        self.0.look_up(cx).await
    }
}

impl<S: Ordered> CallUndo<S> for Accounts<S> {
    async fn point_of_no_return(&self, _: &Context<S>, account: Receipt) -> Result<Option<String>, Failure> {
        Ok(self.0.is_used(&account).await?.then(|| format!("the customer has used {}", account.reference)))
    }

    async fn undo(&self, cx: &Context<S>, account: Receipt) -> UndoResult {
        self.0.undo(cx, account).await
    }

    async fn look_up_undo(&self, cx: &Context<S>) -> Result<Option<()>, StepError<Obstacle>> {
        self.0.look_up_undo(cx).await
    }
}

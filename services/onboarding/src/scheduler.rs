//! Books a follow-up task for the account's manager.

use std::time::Duration;

use amends::prelude::*;
use common::{Supplier, contract, order};
use providers::Provider::Scheduler;
use topics::onboarding::{Ordered, v1, v2};

use crate::Release;

pub(crate) async fn service(release: Release) -> anyhow::Result<Service> {
    let terms = contract()?.escalate_to("customer-success", Duration::from_hours(24));
    release.register(
        Service::from_env("scheduler").await?,
        &|service| Ok(service.external_step(v1::FollowUp, task()?, terms.clone())),
        &|service| Ok(service.external_step(v2::FollowUp, task()?, terms.clone())),
    )
}

fn task<S: Ordered>() -> anyhow::Result<Supplier<S>> {
    Supplier::new(Scheduler, |cx: &Context<S>| order(&cx.input().customer, "call the customer"))
}

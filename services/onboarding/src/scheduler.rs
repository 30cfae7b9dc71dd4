//! Books a follow-up task for the account's manager.

use std::time::Duration;

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::Provider::Scheduler;
use topics::onboarding::{Ordered, v1, v2};

use crate::Release;

pub(crate) fn build(service: Service, setup: &Setup, release: Release) -> anyhow::Result<Service> {
    let terms = setup.contract()?.escalate_to("customer-success", Duration::from_hours(24));
    release.register(
        service,
        &|service| Ok(service.external_step(v1::FollowUp, task(setup)?, terms.clone())),
        &|service| Ok(service.external_step(v2::FollowUp, task(setup)?, terms.clone())),
    )
}

fn task<S: Ordered>(setup: &Setup) -> anyhow::Result<Supplier<S>> {
    Supplier::new(setup, Scheduler, |cx: &Context<S>| order(&cx.input().customer, "call the customer"))
}

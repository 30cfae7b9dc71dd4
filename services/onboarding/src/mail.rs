//! Welcomes the customer, and from version 2 on invites them to a survey.

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::Provider::{self, Mail, Surveys};
use topics::onboarding::{Ordered, v1, v2};

use crate::Release;

pub(crate) fn build(service: Service, setup: &Setup, release: Release) -> anyhow::Result<Service> {
    // The mail provider has no idempotency keys. It keeps ours only as a label, by which a message can be found.
    let keyless = Contract::not_idempotent().with_lookup().limits(setup.limits()?);
    release.register(
        service,
        &|service| Ok(service.external_step(v1::Welcome, message(setup, Mail)?, keyless.clone())),
        &|service| {
            let service = service.external_step(v2::Welcome, message(setup, Mail)?, keyless.clone());
            Ok(service.external_step(v2::Survey, message(setup, Surveys)?, setup.contract()?))
        },
    )
}

fn message<S: Ordered>(setup: &Setup, provider: Provider) -> anyhow::Result<Supplier<S>> {
    Supplier::new(setup, provider, |cx: &Context<S>| order(&cx.input().customer, S::NAME))
}

//! Welcomes the customer, and from version 2 on invites them to a survey.

use amends::prelude::*;
use common::{Supplier, contract, order};
use providers::Provider::{self, Mail, Surveys};
use topics::onboarding::{Ordered, v1, v2};

use crate::Release;

pub(crate) async fn service(release: Release) -> anyhow::Result<Service> {
    // The mail provider has no idempotency keys. It keeps ours only as a label, by which a message can be found.
    let keyless = Contract::not_idempotent().with_lookup().limits(common::limits()?);
    release.register(
        Service::from_env("mail").await?,
        &|service| Ok(service.external_step(v1::Welcome, message(Mail)?, keyless.clone())),
        &|service| {
            let service = service.external_step(v2::Welcome, message(Mail)?, keyless.clone());
            Ok(service.external_step(v2::Survey, message(Surveys)?, contract()?))
        },
    )
}

fn message<S: Ordered>(provider: Provider) -> anyhow::Result<Supplier<S>> {
    Supplier::new(provider, |cx: &Context<S>| order(&cx.input().customer, S::NAME))
}

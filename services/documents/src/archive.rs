//! Files the document. What is filed stays.

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::Provider;
use topics::document::Archive;

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let archive =
        Supplier::new(setup, Provider::Archive, |cx: &Context<Archive>| order(&cx.input().recipient, cx.saga_id()))?;
    Ok(service.external_step(Archive, archive, setup.contract()?))
}

//! Files the document. What is filed stays.

use amends::prelude::*;
use common::{Supplier, contract, order};
use providers::Provider;
use topics::document::Archive;

pub(crate) async fn service() -> anyhow::Result<Service> {
    let archive = Supplier::new(Provider::Archive, |cx: &Context<Archive>| order(&cx.input().recipient, cx.saga_id()))?;
    Ok(Service::from_env("archive").await?.external_step(Archive, archive, contract()?))
}

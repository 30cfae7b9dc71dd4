//! Every single fault.

use amends::Status;
use amends_test::{Saga, World, explore};
use anyhow::ensure;
use clap::ValueEnum;
use common::rehearsal::Providers;
use providers::Provider::{Courier, Mail};
use serde_json::{from_value, json};
use topics::document::Document;

use crate::Name;

async fn system(world: &mut World) -> anyhow::Result<Providers> {
    let providers = Providers::start().await?;
    for name in Name::value_variants() {
        world.add(&common::name(name), async |service| name.build(service, &providers.setup).await).await?;
    }
    Ok(providers)
}

#[tokio::test]
#[ignore = "slow"]
async fn a_document_that_is_out_keeps_its_resource_and_is_never_said_to_be_withdrawn() -> anyhow::Result<()> {
    let is_in_order = async |world: &World, providers: &Providers, saga: &Saga| {
        let reserved = sqlx::query_scalar("SELECT EXISTS (SELECT FROM reservations WHERE released_at IS NULL)");
        let (is_reserved, standing): (bool, _) =
            (reserved.fetch_one(world.pool("desk")).await?, providers.standing().await?);
        let (is_out, letters) =
            (standing.contains(&Courier), standing.iter().filter(|&&provider| provider == Mail).count());
        ensure!(!is_out || is_reserved, "the document is out, and its resource is released");
        ensure!(!is_out || letters < 2, "the document is out, and its recipient was told otherwise");
        let is_whole = saga.status == Status::Completed;
        ensure!(
            !saga.status.has_ended() || [is_out, is_reserved, letters == 1] == [is_whole; 3],
            "it is {}, with {standing:?}",
            saga.status
        );
        Ok(())
    };
    let request = from_value(json!({ "name": "tariff", "recipient": "R-9", "resource": "shelf" }))?;
    let explored = explore(system, Document, &request, is_in_order).await?;
    assert!(explored.runs.iter().any(|run| run == "take-back@end"));
    Ok(())
}

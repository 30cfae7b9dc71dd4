//! Every single fault.

use amends::Status;
use amends_test::{Saga, World, explore};
use anyhow::ensure;
use clap::ValueEnum;
use common::rehearsal::Providers;
use providers::Provider::{Identity, Mail, Scheduler, Signing};
use serde_json::{from_value, json};
use topics::onboarding::v2::Onboarding;

use crate::{Name, Release};

async fn system(world: &mut World) -> anyhow::Result<Providers> {
    let providers = Providers::start().await?;
    for name in Name::value_variants() {
        world
            .add(&common::name(name), async |service| name.build(service, &providers.setup, Release::New).await)
            .await?;
    }
    Ok(providers)
}

#[tokio::test]
#[ignore = "slow"]
async fn a_customer_is_taken_on_or_is_left_no_access() -> anyhow::Result<()> {
    let is_in_order = async |world: &World, providers: &Providers, saga: &Saga| {
        let discarded = sqlx::query_scalar("SELECT EXISTS (SELECT FROM drafts WHERE discarded_at IS NOT NULL)");
        let (is_discarded, standing): (bool, _) =
            (discarded.fetch_one(world.pool("contracts")).await?, providers.standing().await?);
        let customers: i64 = sqlx::query_scalar("SELECT count(*) FROM customers WHERE closed_at IS NULL")
            .fetch_one(world.pool("crm"))
            .await?;
        ensure!(!is_discarded || standing.is_empty(), "the draft is discarded, and there still is {standing:?}");
        match saga.status {
            Status::Completed => {
                ensure!(
                    customers == 1 && [Identity, Signing, Mail, Scheduler].iter().all(|one| standing.contains(one)),
                    "there is only {standing:?}"
                );
            }
            Status::InterventionRequired => {
                ensure!(!standing.contains(&Signing) || standing.contains(&Identity), "a customer has lost access")
            }
            status => ensure!(customers == 0 && standing.is_empty(), "it is {status}, with {standing:?}"),
        }
        Ok(())
    };
    explore(system, Onboarding, &from_value(json!({ "customer": "C-1", "needs_approval": true }))?, is_in_order)
        .await
        .map(drop)
}

//! The front door, and the customer's record. An agent that drives it can start a saga and ask for
//! what that offers, and no more: it cannot make up a compensation.

use amends::prelude::*;
use common::door;
use topics::onboarding::{Customer, v1, v2};

use crate::Release;

struct Crm;

pub(crate) async fn build(service: Service, release: Release) -> anyhow::Result<Service> {
    common::migrate(&service, include_str!("../migrations/0001_crm.sql")).await?;
    let routes = if release == Release::Old { door::routes::<v1::Onboarding> } else { door::routes::<v2::Onboarding> };
    let routes = routes("/onboardings", service.pool());
    release.register(
        service.routes(routes),
        &|service| Ok(service.starts(v1::Onboarding).step(v1::Record, Crm)),
        &|service| Ok(service.starts(v2::Onboarding).step(v2::Record, Crm)),
    )
}

impl<S: Step<Flow: Flow<Input = Customer>, Output = i64>> Run<S> for Crm {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<S>) -> StepResult<S> {
        let add = sqlx::query_scalar("INSERT INTO customers (code) VALUES ($1) RETURNING id");
        Ok(add.bind(cx.input().customer.as_str()).fetch_one(tx).await?)
    }
}

impl<S: Step<Flow: Flow<Input = Customer>, Output = i64>> Undo<S> for Crm {
    async fn undo(&self, tx: &mut PgConnection, _: &Context<S>, record: i64) -> UndoResult {
        sqlx::query("UPDATE customers SET closed_at = now() WHERE id = $1").bind(record).execute(tx).await?;
        Ok(())
    }
}

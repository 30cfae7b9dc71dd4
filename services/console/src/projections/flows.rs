//! The flows that services have declared.

use std::collections::BTreeSet;

use amends::prelude::{Delivery, Failure, Handle};
use amends_core::{Declaration, Flow, Saga};
use sqlx::PgConnection;

use super::{Projector, begin_batch, stats::Stats};
use crate::json;

/// The versions of flows that some sagas are under.
pub(super) struct Flows(Vec<Flow>);

/// The version of its flow that `saga` is under, if some service has declared it.
pub(crate) async fn of(tx: &mut PgConnection, saga: &Saga) -> sqlx::Result<Option<Flow>> {
    Ok(Flows::load(tx, &[saga]).await?.0.pop())
}

impl Flows {
    pub(super) async fn load(tx: &mut PgConnection, sagas: &[&Saga]) -> sqlx::Result<Self> {
        let find = "
            SELECT declaration FROM unnest($1::text[], $2::bigint[]) k (name, version),
                LATERAL (SELECT declaration FROM console.flows WHERE name = k.name AND version = k.version LIMIT 1) f";
        let wanted: BTreeSet<_> = sagas.iter().map(|saga| (&*saga.flow, i64::from(saga.version))).collect();
        let (names, versions): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let found: Vec<String> = sqlx::query_scalar(find).bind(names).bind(versions).fetch_all(tx).await?;
        let read = |found: &String| json::read::<Declaration>(found)?.try_into().map_err(sqlx::Error::decode);
        found.iter().map(read).collect::<sqlx::Result<_>>().map(Self)
    }

    pub(super) fn of(&self, saga: &Saga) -> Option<&Flow> {
        self.0.iter().find(|flow| (flow.name(), flow.version()) == (&saga.flow, saga.version))
    }
}

impl Handle<Declaration> for Projector {
    async fn handle(
        &self,
        tx: &mut PgConnection,
        declaration: Declaration,
        delivery: &Delivery<'_>,
    ) -> Result<(), Failure> {
        let flow = Flow::try_from(declaration).map_err(Failure::permanent)?;
        let (name, version) = (flow.name(), flow.version());
        begin_batch(tx).await?;
        let keep = "
            INSERT INTO console.flows AS f VALUES ($1, $2, $3)
            ON CONFLICT (name, version) DO UPDATE SET name = f.name RETURNING declaration";
        let keep = sqlx::query_scalar(keep).bind(name).bind(i64::from(version));
        let known: String = keep.bind(json::write(flow.declaration())?).fetch_one(&mut *tx).await?;
        if json::read::<Declaration>(&known)? != *flow.declaration() {
            return Err(Failure::permanent(format!("services disagree on what version {version} of `{name}` is")));
        }
        let mut stats = Stats::default();
        stats.saw(delivery, Some((name, version)));
        Ok(stats.save(tx).await?)
    }
}

//! The flows that services have declared.

use amends::prelude::{Delivery, Failure, Handle};
use amends_core::{Declaration, Flow, Saga};
use sqlx::PgConnection;

use super::{Projector, note_sender};
use crate::json;

/// The version of its flow that `saga` is under, if some service has declared it.
pub(crate) async fn of(tx: &mut PgConnection, saga: &Saga) -> sqlx::Result<Option<Flow>> {
    let find = sqlx::query_scalar("SELECT declaration FROM console.flows WHERE name = $1 AND version = $2");
    let found: Option<String> = find.bind(&saga.flow).bind(i64::from(saga.version)).fetch_optional(tx).await?;
    found.map(|found| json::read::<Declaration>(&found)?.try_into().map_err(sqlx::Error::decode)).transpose()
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
        let keep = "
            INSERT INTO console.flows AS f VALUES ($1, $2, $3)
            ON CONFLICT (name, version) DO UPDATE SET name = f.name RETURNING declaration";
        let keep = sqlx::query_scalar(keep).bind(name).bind(i64::from(version));
        let known: String = keep.bind(json::write(flow.declaration())?).fetch_one(&mut *tx).await?;
        if json::read::<Declaration>(&known)? != *flow.declaration() {
            return Err(Failure::permanent(format!("services disagree on what version {version} of `{name}` is")));
        }
        Ok(note_sender(tx, delivery, &format!("{name}@{version}")).await?)
    }
}

//! The flows that services have declared.

use amends::prelude::{Delivery, Failure, Handle, Handler};
use amends_core::{Declaration, Flow, Saga, wire::console::FlowVersion};
use sqlx::PgConnection;

use crate::json;

pub(crate) struct Catalogue;

pub(crate) fn handler() -> Handler<Catalogue> {
    Handler::new("flows", Catalogue).on::<Declaration>()
}

/// The version of its flow that `saga` is under, if some service has declared it.
pub(crate) async fn of(tx: &mut PgConnection, saga: &Saga) -> sqlx::Result<Option<Flow>> {
    let find = sqlx::query_scalar("SELECT declaration FROM console.flows WHERE name = $1 AND version = $2");
    let found: Option<String> = find.bind(&saga.flow).bind(i64::from(saga.version)).fetch_optional(tx).await?;
    found.map(|found| json::read::<Declaration>(&found)?.try_into().map_err(sqlx::Error::decode)).transpose()
}

/// Every version, in order.
pub(crate) async fn list(tx: &mut PgConnection) -> sqlx::Result<Vec<FlowVersion>> {
    let list = "
        SELECT declaration, (SELECT count(*) FROM console.sagas s WHERE (s.flow, s.version) = (f.name, f.version) AND NOT has_ended)
        FROM console.flows f ORDER BY name, version";
    let rows: Vec<(String, i64)> = sqlx::query_as(list).fetch_all(tx).await?;
    rows.into_iter()
        .map(|(declaration, in_flight)| Ok(FlowVersion { declaration: json::read(&declaration)?, in_flight }))
        .collect()
}

/// The owner of a step, in the newest version of its flow that has it.
pub(crate) async fn owner_of(tx: &mut PgConnection, flow: &str, step: &str) -> sqlx::Result<Option<String>> {
    let list =
        sqlx::query_scalar::<_, String>("SELECT declaration FROM console.flows WHERE name = $1 ORDER BY version DESC");
    let versions = list
        .bind(flow)
        .fetch_all(tx)
        .await?
        .iter()
        .map(|json| json::read(json))
        .collect::<sqlx::Result<Vec<Declaration>>>()?;
    Ok(versions
        .into_iter()
        .flat_map(|version| version.steps)
        .find(|declared| declared.name == step)
        .map(|step| step.owner))
}

impl Handle<Declaration> for Catalogue {
    async fn handle(&self, tx: &mut PgConnection, declaration: Declaration, _: &Delivery<'_>) -> Result<(), Failure> {
        let flow = Flow::try_from(declaration).map_err(Failure::permanent)?;
        let keep = "
            INSERT INTO console.flows AS f VALUES ($1, $2, $3)
            ON CONFLICT (name, version) DO UPDATE SET name = f.name RETURNING declaration";
        let keep = sqlx::query_scalar(keep).bind(flow.name()).bind(i64::from(flow.version()));
        let known: String = keep.bind(json::write(flow.declaration())?).fetch_one(tx).await?;
        if json::read::<Declaration>(&known)? != *flow.declaration() {
            let (name, version) = (flow.name(), flow.version());
            return Err(Failure::permanent(format!("services disagree on what version {version} of `{name}` is")));
        }
        Ok(())
    }
}

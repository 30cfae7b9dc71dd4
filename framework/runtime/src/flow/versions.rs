//! The versions of flows that a service has run. A saga keeps the one that it began with, so a
//! version is never changed, and is dropped only when it has no work left.

use amends_core::{Declaration, Flow};
use sqlx::PgConnection;

use super::ledger::{parse, print};
use crate::{Error, Outgoing, events::publish_all, registry::Registry, sql::column};

/// Records the service's flows, or says why it must not start with them. It then announces them.
pub(crate) async fn install(tx: &mut PgConnection, registry: &mut Registry) -> sqlx::Result<Result<(), Error>> {
    let add = "
        INSERT INTO amends.flows (service, name, version, declaration)
        SELECT $1, * FROM unnest($2::text[], $3::bigint[], $4::text[]) ORDER BY 2, 3
        ON CONFLICT (service, name, version) DO UPDATE SET is_dropped = false";
    sqlx::query(add)
        .bind(&registry.service)
        .bind(column(registry.flows(), |flow| flow.name()))
        .bind(column(registry.flows(), |flow| i64::from(flow.version())))
        .bind(column(registry.flows(), |flow| print(flow.declaration())))
        .execute(&mut *tx)
        .await?;
    for (stored, open_saga) in stored(tx, registry).await? {
        let Declaration { name, version, .. } = &stored;
        let problem = match (registry.flow(name, *version), open_saga) {
            (Some(flow), _) if *flow.declaration() != stored => format!(
                "version {version} of `{name}` is not what it was when this service last ran it: \
                 keep it as it was, and declare the change as a new version"
            ),
            (None, Some(saga)) => format!(
                "it lacks version {version} of `{name}`, which still has work in sagas such as `{saga}`: \
                 keep that version until they have ended"
            ),
            (None, None) if registry.flows().iter().any(|flow| flow.name() == name && flow.version() > *version) => {
                let drop =
                    "UPDATE amends.flows SET is_dropped = true WHERE service = $1 AND name = $2 AND version = $3";
                sqlx::query(drop)
                    .bind(&registry.service)
                    .bind(name)
                    .bind(i64::from(*version))
                    .execute(&mut *tx)
                    .await?;
                // What still comes for it must end as a case or a refusal, and not wait for ever.
                match registry.add_news_worker(name, *version) {
                    Ok(()) => continue,
                    mistake => return Ok(mistake),
                }
            }
            _ => continue,
        };
        return Ok(Err(Error::Registration(problem)));
    }
    let declarations = registry.flows().iter().map(|flow| Outgoing::own(flow.declaration())).collect();
    publish_all(tx, &registry.service, declarations).await.map(Ok)
}

/// Every version that the service has run, with one of its open sagas if it has any.
pub(crate) async fn stored(
    tx: &mut PgConnection,
    registry: &Registry,
) -> sqlx::Result<Vec<(Declaration, Option<String>)>> {
    let list = "
        SELECT declaration, (
            SELECT min(id) FROM amends.sagas s
            WHERE (s.service, s.flow, s.version) = (f.service, f.name, f.version) AND (ended_at IS NULL OR review_at IS NOT NULL)
        ) FROM amends.flows f WHERE service = $1";
    let rows: Vec<(String, _)> = sqlx::query_as(list).bind(&registry.service).fetch_all(tx).await?;
    rows.into_iter().map(|(declaration, saga)| Ok((parse(&declaration)?, saga))).collect()
}

/// Whether the starter has dropped `flow` for a later version, so that nobody would work on its sagas.
pub(super) async fn is_dropped(connection: &mut PgConnection, flow: &Flow) -> sqlx::Result<bool> {
    let check =
        "SELECT EXISTS (SELECT FROM amends.flows WHERE service = $1 AND name = $2 AND version = $3 AND is_dropped)";
    sqlx::query_scalar(check)
        .bind(flow.starter())
        .bind(flow.name())
        .bind(i64::from(flow.version()))
        .fetch_one(connection)
        .await
}

/// Another version of `flow`, as its starter has run it.
pub(super) async fn other(connection: &mut PgConnection, flow: &Flow, version: u32) -> sqlx::Result<Option<Flow>> {
    let find =
        sqlx::query_scalar("SELECT declaration FROM amends.flows WHERE service = $1 AND name = $2 AND version = $3");
    let found: Option<String> =
        find.bind(flow.starter()).bind(flow.name()).bind(i64::from(version)).fetch_optional(connection).await?;
    found.map(|found| parse::<Declaration>(&found)?.try_into().map_err(sqlx::Error::decode)).transpose()
}

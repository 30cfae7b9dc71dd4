//! The versions of flows that each service has run.

use amends_core::{Declaration, Flow};
use sqlx::PgConnection;

use super::{column, to_json};
use crate::error::Error;

/// Records `flows`. A version that is there keeps its declaration.
pub(crate) async fn add(tx: &mut PgConnection, service: &str, flows: &[&Flow]) -> sqlx::Result<()> {
    let add = "
        INSERT INTO amends.flows (service, name, version, declaration)
        SELECT $1, * FROM unnest($2::text[], $3::bigint[], $4::text[]) ORDER BY 2, 3
        ON CONFLICT (service, name, version) DO UPDATE SET is_dropped = false";
    sqlx::query(add)
        .bind(service)
        .bind(column(flows, |flow| flow.name()))
        .bind(column(flows, |flow| i64::from(flow.version())))
        .bind(column(flows, |flow| to_json(flow.declaration())))
        .execute(tx)
        .await
        .map(drop)
}

/// Every version that the service has run, with one of its open sagas if it has any.
pub(crate) async fn all(tx: &mut PgConnection, service: &str) -> Result<Vec<(Declaration, Option<String>)>, Error> {
    let list = "
        SELECT declaration, (
            SELECT min(id) FROM amends.sagas s
            WHERE (s.service, s.flow, s.version) = (f.service, f.name, f.version) AND (ended_at IS NULL OR review_at IS NOT NULL)
        ) FROM amends.flows f WHERE service = $1";
    let rows: Vec<(String, _)> = sqlx::query_as(list).bind(service).fetch_all(tx).await?;
    rows.into_iter().map(|(declaration, saga)| Ok((serde_json::from_str(&declaration)?, saga))).collect()
}

/// One version, and whether the service has dropped it for a later one.
pub(crate) async fn find(
    connection: &mut PgConnection,
    service: &str,
    (name, version): (&str, u32),
) -> Result<Option<(Declaration, bool)>, Error> {
    let find = "SELECT declaration, is_dropped FROM amends.flows WHERE service = $1 AND name = $2 AND version = $3";
    let find = sqlx::query_as::<_, (String, bool)>(find).bind(service).bind(name).bind(i64::from(version));
    let found = find.fetch_optional(connection).await?;
    found.map(|(declaration, is_dropped)| Ok((serde_json::from_str(&declaration)?, is_dropped))).transpose()
}

pub(crate) async fn mark_dropped(
    tx: &mut PgConnection,
    service: &str,
    (name, version): (&str, u32),
) -> sqlx::Result<()> {
    let mark = "UPDATE amends.flows SET is_dropped = true WHERE service = $1 AND name = $2 AND version = $3";
    sqlx::query(mark).bind(service).bind(name).bind(i64::from(version)).execute(tx).await.map(drop)
}

//! Flows and services, as the console has heard of them.

use amends_core::{
    Timestamp,
    wire::console::{FlowVersion, Page, ServiceSeen},
};
use sqlx::PgConnection;

use super::{ApiResult, Operations};
use crate::json::{self, Rows};

impl Operations {
    pub(crate) async fn flows(&self) -> ApiResult<Page<FlowVersion>> {
        let mut tx = self.read().await?;
        let flows = list(&mut tx).await?;
        tx.commit().await?;
        Ok(flows.into())
    }

    pub(crate) async fn services(&self) -> ApiResult<Page<ServiceSeen>> {
        let list = "
            SELECT service, max(at) AS heard_at, array_remove(array_agg(flow ORDER BY flow), '') AS flows
            FROM console.heard GROUP BY service ORDER BY service LIMIT 1000";
        let mut tx = self.read().await?;
        let services: Vec<_> = Rows::of(list).fetch(&mut tx).await?;
        tx.commit().await?;
        Ok(services.into())
    }
}

/// Every version, in order.
pub(super) async fn list(tx: &mut PgConnection) -> sqlx::Result<Vec<FlowVersion>> {
    let list = "
        SELECT declaration,
               (SELECT count(*) FROM console.sagas s WHERE (s.flow, s.version) = (f.name, f.version) AND ended_at IS NULL),
               (SELECT max(at) FROM console.heard WHERE flow = name || '@' || f.version),
               ARRAY(SELECT paused FROM console.cases WHERE flow = name AND paused IS NOT NULL AND closed_at IS NULL)
        FROM console.flows f ORDER BY name, version";
    let rows: Vec<(String, i64, Option<Timestamp>, Vec<String>)> = sqlx::query_as(list).fetch_all(tx).await?;
    let version = |(declaration, in_flight, heard_at, paused): (String, _, _, _)| {
        Ok(FlowVersion { declaration: json::read(&declaration)?, in_flight, heard_at, paused })
    };
    rows.into_iter().map(version).collect()
}

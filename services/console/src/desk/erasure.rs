//! Erasing one saga from the console.

use amends_core::{SagaId, rules, wire::console::Role};

use super::{Answer, Desk, Refusal, audit, sagas};
use crate::follow;

impl Desk {
    /// Removes a saga that has ended, with its history, cases, payloads, notes and requests. The audit
    /// log keeps who did what to it and when, and loses their words.
    pub(crate) async fn erase(&self, id: &SagaId, flow: Option<&str>) -> Answer<()> {
        self.require(Role::Admin, "erase", id.as_str()).await?;
        if self.lag().await?.is_some() {
            return Err(Refusal::conflict(
                "the console is not up to date, and may have more of this saga to come: try again when it is",
            ));
        }
        let mut tx = self.write().await?;
        sqlx::query("SELECT FROM console.sagas WHERE id = $1 FOR UPDATE").bind(id.as_str()).execute(&mut *tx).await?;
        let (flow, saga) = sagas::must_find(&mut tx, id, flow).await?;
        let is_open = "SELECT EXISTS (SELECT FROM console.cases WHERE saga = $1 AND coalesce(flow, $2) = $2 AND closed_at IS NULL)";
        let has_a_case = sqlx::query_scalar(is_open).bind(id.as_str()).bind(&saga.flow).fetch_one(&mut *tx).await?;
        if has_a_case || !rules::status(&flow, &saga).has_ended() {
            return Err(Refusal::conflict("only a saga that has ended, and has no open case, can be erased"));
        }
        let erase = "
            WITH sagas AS (DELETE FROM console.sagas WHERE id = $1 AND flow = $2),
            cases AS (DELETE FROM console.cases WHERE saga = $1 AND coalesce(flow, $2) = $2 RETURNING id),
            parts AS (DELETE FROM console.case_parts WHERE case_id IN (TABLE cases)),
            requests AS (DELETE FROM console.requests WHERE saga = $1 AND case_id IS NULL),
            words AS (UPDATE console.audit SET detail = NULL WHERE target = ANY (ARRAY(SELECT id::text FROM cases) || $1))
            INSERT INTO console.erased VALUES ($3, $4) ON CONFLICT (mark) DO UPDATE SET clock = $4";
        let (mark, clock) = follow::sagas::mark(&saga);
        sqlx::query(erase).bind(id.as_str()).bind(&saga.flow).bind(mark).bind(clock).execute(&mut *tx).await?;
        audit::note(&mut tx, &self.person.name, "erase", id.as_str(), None).await?;
        Ok(tx.commit().await?)
    }
}

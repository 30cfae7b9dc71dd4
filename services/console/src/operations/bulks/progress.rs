//! What a bulk has done. Each case counts by the request that this bulk made, whatever others have done to it.

use std::sync::LazyLock;

use amends_core::wire::console::{Bulk, Request};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::json::Rows;

/// SQL: what has come of the item `i`, whose request is `r` and whose case is `c`.
static OUTCOME: LazyLock<String> = LazyLock::new(|| {
    format!(
        "CASE
            WHEN i.final_outcome IS NOT NULL THEN i.final_outcome
            WHEN i.request IS NULL THEN 'passed_over'
            WHEN strpos(r.refusal, '{}') > 0 THEN 'in_doubt'
            WHEN r.refusal IS NOT NULL THEN 'failed'
            -- The answer to a watched record's request is final.
            WHEN c.kind <> 'foreign' AND (c.state = 'open' OR c.version > i.version) THEN 'failed'
            WHEN c.state = 'in_hand' THEN 'in_hand'
            ELSE 'closed'
        END",
        Request::IN_DOUBT
    )
});

static LIST: LazyLock<String> = LazyLock::new(|| LIST_TEMPLATE.replace("{OUTCOME}", &OUTCOME));

const LIST_TEMPLATE: &str = "
    SELECT b.*, cases - asked AS waiting, progress.* FROM console.bulks b, LATERAL (
        WITH items AS MATERIALIZED (
            -- Version 0.1.0 does not note an item's request, so the likeliest stands in.
            SELECT case_id, version, passed_over, final_outcome, coalesce(request, (
                SELECT id FROM console.requests r
                WHERE passed_over IS NULL AND (r.case_id, r.author, r.action) = (i.case_id, b.author, b.action) AND r.at >= b.at
                ORDER BY r.at LIMIT 1
            )) AS request
            FROM console.bulk_items i WHERE bulk = b.id AND place <= b.asked
        ), outcomes AS (
            SELECT {OUTCOME} AS outcome,
                CASE WHEN i.request IS NULL THEN coalesce(i.passed_over, 'the case had changed or closed')
                     ELSE coalesce(r.refusal, 'the case opened again: ' || c.cause, 'the case has been erased since') END AS reason,
                count(*) AS cases, count(*) FILTER (WHERE c.state = 'open') AS open
            FROM items i LEFT JOIN console.requests r ON r.id = i.request LEFT JOIN console.cases c ON c.id = i.case_id
            GROUP BY 1, 2
        )
        SELECT coalesce(sum(cases) FILTER (WHERE outcome = 'in_hand'), 0) AS in_hand,
               coalesce(sum(cases) FILTER (WHERE outcome = 'closed'), 0) AS closed,
               coalesce(sum(cases) FILTER (WHERE outcome = 'passed_over'), 0) AS passed_over,
               coalesce(sum(cases) FILTER (WHERE outcome = 'failed'), 0) AS failed,
               coalesce(sum(cases) FILTER (WHERE outcome = 'in_doubt'), 0) AS in_doubt,
               coalesce(sum(open), 0) AS still_open,
               ARRAY(SELECT to_json(o) FROM (
                   SELECT outcome, reason, cases FROM outcomes WHERE outcome NOT IN ('in_hand', 'closed')
                   ORDER BY cases DESC, reason LIMIT 20
               ) o) AS reasons
        FROM outcomes
    ) progress WHERE ";

/// One bulk, or with no id those that are running.
pub(super) async fn list(tx: &mut PgConnection, id: Option<Uuid>) -> sqlx::Result<Vec<Bulk>> {
    let list = Rows::of(&LIST);
    let list = if let Some(id) = id {
        list.then("b.id = ").bind(id)
    } else {
        list.then("b.state = 'running' ORDER BY at LIMIT 20")
    };
    list.fetch(tx).await
}

/// Stores what bulks have done to the cases of `saga`, which are about to be erased with their requests.
pub(in crate::operations) async fn keep_outcomes(tx: &mut PgConnection, saga: &str) -> sqlx::Result<()> {
    let keep = format!(
        "UPDATE console.bulk_items i SET final_outcome = {} FROM console.requests r, console.cases c
         WHERE c.saga = $1 AND c.closed_at IS NOT NULL AND i.case_id = c.id AND r.id = i.request",
        *OUTCOME
    );
    sqlx::query(sqlx::AssertSqlSafe(keep)).bind(saga).execute(tx).await.map(drop)
}

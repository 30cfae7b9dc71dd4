//! The log of what people have done. No line of it is ever removed.

use amends_core::{
    Saga,
    text::one_line,
    wire::console::{AuditFilter, AuditLine, Page, Role},
};
use sqlx::{PgConnection, Postgres, QueryBuilder};

use super::{ApiResult, Operations, limit, typed};
use crate::json::Rows;

pub(crate) const MAX_DETAIL_BYTES: usize = 2048;

/// Adds a line, in the transaction of what it records.
pub(crate) async fn append(
    tx: &mut PgConnection,
    author: &str,
    action: &str,
    target: &str,
    detail: Option<&str>,
) -> sqlx::Result<()> {
    let note = sqlx::query("INSERT INTO console.audit (author, action, target, detail) VALUES ($1, $2, $3, $4)");
    note.bind(author)
        .bind(action)
        .bind(one_line(target, 256))
        .bind(detail.map(|detail| one_line(detail, MAX_DETAIL_BYTES)))
        .execute(tx)
        .await
        .map(drop)
}

/// Adds the line by which a late case of `saga` is known to be of an erased one.
pub(super) async fn append_erasure(tx: &mut PgConnection, author: &str, saga: &Saga) -> sqlx::Result<()> {
    let append = sqlx::query("INSERT INTO console.audit (author, action, target, flow) VALUES ($1, 'erase', $2, $3)");
    append.bind(author).bind(saga.id.as_str()).bind(&saga.flow).execute(tx).await.map(drop)
}

/// The names under which the log has what was done to a saga: its id, and those of its cases, present or gone.
pub(super) async fn targets_of(tx: &mut PgConnection, saga: &str, flow: Option<&str>) -> sqlx::Result<Vec<String>> {
    let list = "
        SELECT $1 UNION SELECT id::text FROM console.cases WHERE saga = $1 AND flow <> $2 IS NOT TRUE
        UNION SELECT case_id::text FROM console.former_cases WHERE saga = $1 AND flow <> $2 IS NOT TRUE";
    sqlx::query_scalar(list).bind(saga).bind(flow).fetch_all(tx).await
}

impl Operations {
    pub(crate) async fn audit(&self, filter: &AuditFilter) -> ApiResult<Page<AuditLine>> {
        self.require(Role::Operator, "read the audit log", "").await?;
        let (mut tx, q) = (self.read().await?, filter.q.as_deref().and_then(typed));
        let targets = if let Some(q) = &q { targets_of(&mut tx, q, None).await? } else { Vec::new() };
        let matching = |query: &mut QueryBuilder<Postgres>| {
            if let Some(q) = &q {
                query.push(" WHERE author = ").push_bind(q).push(" OR target = ANY (").push_bind(&targets).push(")");
            }
        };
        let mut count = QueryBuilder::new("SELECT count(*) FROM console.audit");
        matching(&mut count);
        let total = count.build_query_scalar().fetch_one(&mut *tx).await?;
        let list = Rows::of("SELECT * FROM console.audit")
            .with(matching)
            .then(" ORDER BY id DESC LIMIT ")
            .bind(limit(filter.limit)?);
        let items = list.then(" OFFSET ").bind(i64::from(filter.offset)).fetch(&mut tx).await?;
        tx.commit().await?;
        Ok(Page { total, items })
    }
}

//! Retrying or discarding many cases. A dry run fixes which, so that what starts is what was shown.

use amends_core::{
    text::one_line,
    wire::{
        Action,
        console::{Bulk, BulkPlan, CaseFilter, Page, Role},
    },
};
use sqlx::{PgConnection, QueryBuilder};
use uuid::Uuid;

use super::{Answer, Desk, Refusal, audit, typed};
use crate::json::Rows;

const MOST_CASES: i64 = 100_000;
const FASTEST: u32 = 1000;

impl Desk {
    /// Makes the dry run.
    pub(crate) async fn plan_bulk(&self, plan: BulkPlan) -> Answer<Bulk> {
        let (id, name) = (Uuid::new_v4(), format!("plan a bulk {}", plan.action));
        self.require(Role::Operator, &name, "").await?;
        let (per_second, reason) = (plan.per_second.unwrap_or(10), plan.reason.as_deref().and_then(typed));
        let takes_it = match (plan.action, &reason) {
            _ if !(1..=FASTEST).contains(&per_second) => {
                return Err(Refusal::bad(format!("`per_second` is 1 to {FASTEST}")));
            }
            _ if plan.filter.closed => return Err(Refusal::bad("closed cases take no action")),
            (Action::Retry, _) => "state = 'open' AND retry_until > now()",
            (Action::Discard, Some(_)) => "state = 'open' AND kind IN ('record', 'foreign')",
            (Action::Discard, None) => return Err(Refusal::bad("`discard` needs a reason")),
            _ => return Err(Refusal::bad("many cases at once can only be retried or discarded")),
        };
        // This one is planned for its filter, and may well read the whole queue.
        let mut tx =
            self.console.database.begin_with("BEGIN; SET LOCAL jit = off; SET LOCAL statement_timeout = '20s'").await?;
        let add = sqlx::query(
            "INSERT INTO console.bulks (id, action, author, reason, per_second) VALUES ($1, $2, $3, $4, $5)",
        );
        add.bind(id)
            .bind(plan.action.to_string())
            .bind(&self.person.name)
            .bind(&reason)
            .bind(i64::from(per_second))
            .execute(&mut *tx)
            .await?;

        let mut pick = QueryBuilder::new("WITH matched AS (SELECT id, version, opened_at, cause, kind, (");
        pick.push(takes_it)
            .push(") IS TRUE AS takes_it, CASE WHEN kind = 'foreign' AND ")
            .push_bind(plan.action == Action::Retry)
            .push(" THEN subject END AS subject FROM console.cases");
        self.matching(&CaseFilter { limit: None, ..plan.filter }, &mut pick);
        if !plan.cases.is_empty() {
            pick.push(" AND id = ANY (").push_bind(plan.cases).push(")");
        }
        pick.push(" LIMIT ")
            .push_bind(MOST_CASES + 1)
            .push("), items AS (INSERT INTO console.bulk_items SELECT ")
            .push_bind(id);
        pick.push(
            ", row_number() OVER (ORDER BY opened_at, id), id, version FROM matched WHERE takes_it)
             SELECT takes_it, cause, subject::json->>'original_topic', count(*) FROM matched GROUP BY 1, 2, 3 ORDER BY 4 DESC",
        );
        let groups: Vec<(bool, String, Option<String>, i64)> = pick.build_query_as().fetch_all(&mut *tx).await?;
        let count = |taken| groups.iter().filter(|group| group.0 == taken).map(|group| group.3).sum::<i64>();
        if count(true) + count(false) > MOST_CASES {
            return Err(Refusal::bad(format!("more than {MOST_CASES} cases match: narrow the filter")));
        }
        let describe = sqlx::query("UPDATE console.bulks SET preview = $2, cases = $3, left_out = $4 WHERE id = $1");
        describe
            .bind(id)
            .bind(preview(plan.action, &groups))
            .bind(count(true))
            .bind(count(false))
            .execute(&mut *tx)
            .await?;
        audit::note(&mut tx, &self.person.name, &name, &id.to_string(), reason.as_deref()).await?;
        tx.commit().await?;
        self.bulk(id).await
    }

    pub(crate) async fn start_bulk(&self, id: Uuid) -> Answer<Bulk> {
        let start = "
            UPDATE console.bulks SET state = 'running', author = $2, next_at = now()
            WHERE id = $1 AND state = 'dry_run' AND at > now() - interval '1 hour'";
        self.switch_bulk(id, "start a bulk", start, "only a dry run of the last hour can be started").await
    }

    pub(crate) async fn stop_bulk(&self, id: Uuid) -> Answer<Bulk> {
        let stop = "UPDATE console.bulks SET state = 'stopped' WHERE id = $1 AND state = 'running'";
        self.switch_bulk(id, "stop a bulk", stop, "it is not running").await
    }

    pub(crate) async fn bulk(&self, id: Uuid) -> Answer<Bulk> {
        self.require(Role::Operator, "read a bulk", &id.to_string()).await?;
        let mut tx = self.read().await?;
        let found = list(&mut tx, Some(id)).await?.pop();
        tx.commit().await?;
        found.ok_or_else(|| Refusal::missing(format!("there is no bulk {id}")))
    }

    /// Those that are running.
    pub(crate) async fn bulks(&self) -> Answer<Page<Bulk>> {
        self.require(Role::Operator, "list the bulks", "").await?;
        let mut tx = self.read().await?;
        let running = list(&mut tx, None).await?;
        tx.commit().await?;
        Ok(running.into())
    }

    async fn switch_bulk(&self, id: Uuid, name: &str, change: &'static str, otherwise: &str) -> Answer<Bulk> {
        self.require(Role::Operator, name, &id.to_string()).await?;
        let mut tx = self.write().await?;
        if sqlx::query(change).bind(id).bind(&self.person.name).execute(&mut *tx).await?.rows_affected() == 0 {
            tx.commit().await?;
            return self.bulk(id).await.and(Err(Refusal::conflict(otherwise)));
        }
        audit::note(&mut tx, &self.person.name, name, &id.to_string(), None).await?;
        tx.commit().await?;
        self.bulk(id).await
    }
}

/// One bulk, or with no id those that are running.
async fn list(tx: &mut PgConnection, id: Option<Uuid>) -> sqlx::Result<Vec<Bulk>> {
    let list = "
        SELECT b.*, cases - asked AS waiting, in_hand, still_open, asked - in_hand - still_open AS closed
        FROM console.bulks b, LATERAL (
            SELECT count(*) FILTER (WHERE c.state = 'in_hand') AS in_hand, count(*) FILTER (WHERE c.state = 'open') AS still_open
            FROM console.bulk_items i JOIN console.cases c ON c.id = i.case_id
            WHERE i.bulk = b.id AND i.place <= b.asked AND c.closed_at IS NULL
        ) progress WHERE ";
    let list = Rows::of(list);
    let list = if let Some(id) = id {
        list.then("b.id = ").bind(id)
    } else {
        list.then("b.state = 'running' ORDER BY at LIMIT 20")
    };
    list.fetch(tx).await
}

/// `groups` are (whether they take the action, cause, the topic of a replay, how many).
fn preview(action: Action, groups: &[(bool, String, Option<String>, i64)]) -> Vec<String> {
    let sentence = |(takes_it, cause, topic, cases): &(bool, String, Option<String>, i64)| {
        let fate = match (takes_it, action, topic) {
            (false, ..) => "left out, because that is not safe or not on offer now".to_owned(),
            (true, Action::Discard, _) => "discarded for good".to_owned(),
            (true, _, Some(topic)) => {
                format!("written to `{}` again, where every consumer group will see them", one_line(topic, 256))
            }
            (true, _, None) => "tried again by their owners".to_owned(),
        };
        format!("{cases} of “{cause}”: {fate}.")
    };
    // No topic that is written to goes unsaid.
    let (told, rest): (Vec<_>, Vec<_>) =
        groups.iter().enumerate().partition(|(place, group)| *place < 20 || (group.0 && group.2.is_some()));
    let rest = (!rest.is_empty())
        .then(|| format!("And {} with other causes.", rest.iter().map(|(_, group)| group.3).sum::<i64>()));
    told.into_iter().map(|(_, group)| sentence(group)).chain(rest).collect()
}

//! Retrying or discarding many cases. A dry run fixes which, so that what starts is what was shown.

pub(super) mod progress;

use std::collections::HashSet;

use amends_core::{
    text::one_line,
    wire::{
        Action,
        console::{Bulk, BulkPlan, CaseFilter, Page, Role},
    },
};
use sqlx::QueryBuilder;
use uuid::Uuid;

use self::progress::list;
use super::{ApiError, ApiResult, Operations, audit, typed};

const MAX_CASES: i64 = 100_000;
const MAX_PER_SECOND: u32 = 1000;

/// Cases that a dry run has found, and that have the same fate.
#[derive(sqlx::FromRow)]
struct Group {
    is_taken: bool,
    is_in_doubt: bool,
    cause: String,
    /// The topic of a replay.
    topic: Option<String>,
    cases: i64,
}

impl Operations {
    /// Makes the dry run.
    pub(crate) async fn plan_bulk(&self, plan: BulkPlan) -> ApiResult<Bulk> {
        let name = format!("plan a bulk {}", plan.action);
        self.require(Role::Operator, &name, "").await?;
        self.audited(&name, "", self.dry_run(plan, &name)).await
    }

    async fn dry_run(&self, plan: BulkPlan, name: &str) -> ApiResult<Bulk> {
        let id = Uuid::new_v4();
        let (per_second, reason) = (plan.per_second.unwrap_or(10), plan.reason.as_deref().and_then(typed));
        let takes_it = match (plan.action, &reason) {
            _ if !(1..=MAX_PER_SECOND).contains(&per_second) => {
                return Err(ApiError::bad(format!("`per_second` is 1 to {MAX_PER_SECOND}")));
            }
            (Action::Retry, _) => "state = 'open' AND retry_until > now()",
            (Action::Discard, Some(_)) => "state = 'open' AND kind IN ('record', 'foreign')",
            (Action::Discard, None) => return Err(ApiError::bad("`discard` needs a reason")),
            _ => return Err(ApiError::bad("many cases at once can only be retried or discarded")),
        };
        check_selection(&plan).map_err(ApiError::bad)?;
        // A replay that is in doubt is sent again only by someone who has picked it out.
        let skips_doubts = plan.action == Action::Retry && plan.cases.is_empty() && plan.filter.cause.is_empty();
        let named = plan.cases.iter().collect::<HashSet<_>>().len() as i64;
        // This one is planned for its filter, and may well read the whole queue.
        let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off; SET LOCAL statement_timeout = '20s'";
        let mut tx = self.console.database.begin_with(begin).await?;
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
        self.matching(&plan.filter, &mut pick);
        if !plan.cases.is_empty() {
            pick.push(" AND id = ANY (").push_bind(plan.cases).push(")");
        }
        pick.push(" LIMIT ").push_bind(MAX_CASES + 1).push(
            "), judged AS (
                 SELECT *, takes_it AND NOT (is_in_doubt AND ",
        );
        pick.push_bind(skips_doubts).push(
            ") AS is_taken FROM matched, LATERAL (SELECT subject::json->>'in_doubt' IS NOT NULL AS is_in_doubt) doubt
             ), items AS (INSERT INTO console.bulk_items (bulk, place, case_id, version) SELECT ",
        );
        // Replays go in the order of their offsets, which keeps that of each key.
        pick.push_bind(id).push(
            ", row_number() OVER (
                     ORDER BY subject::json->>'topic' NULLS FIRST, (subject::json->>'partition')::int,
                              (subject::json->>'offset')::bigint, opened_at, id
                 ), id, version FROM judged WHERE is_taken)
             SELECT is_taken, is_in_doubt, cause, subject::json->>'original_topic' AS topic, count(*) AS cases
             FROM judged GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC",
        );
        let groups: Vec<Group> = pick.build_query_as().fetch_all(&mut *tx).await?;
        let count = |taken| groups.iter().filter(|group| group.is_taken == taken).map(|group| group.cases).sum::<i64>();
        if count(true) + count(false) > MAX_CASES {
            return Err(ApiError::bad(format!("more than {MAX_CASES} cases match: narrow the filter")));
        }
        let describe = sqlx::query("UPDATE console.bulks SET preview = $2, cases = $3, left_out = $4 WHERE id = $1");
        describe
            .bind(id)
            .bind(preview(plan.action, &groups, named - count(true) - count(false)))
            .bind(count(true))
            .bind(count(false))
            .execute(&mut *tx)
            .await?;
        audit::append(&mut tx, &self.person.name, name, &id.to_string(), reason.as_deref()).await?;
        tx.commit().await?;
        self.bulk(id).await
    }

    pub(crate) async fn start_bulk(&self, id: Uuid) -> ApiResult<Bulk> {
        let start = "
            UPDATE console.bulks SET state = 'running', author = $2, next_at = now()
            WHERE id = $1 AND state = 'dry_run' AND at > now() - interval '1 hour'";
        self.switch_bulk(id, "start a bulk", start, "only a dry run of the last hour can be started").await
    }

    pub(crate) async fn stop_bulk(&self, id: Uuid) -> ApiResult<Bulk> {
        let stop = "UPDATE console.bulks SET state = 'stopped' WHERE id = $1 AND state = 'running'";
        self.switch_bulk(id, "stop a bulk", stop, "it is not running").await
    }

    pub(crate) async fn bulk(&self, id: Uuid) -> ApiResult<Bulk> {
        self.require(Role::Operator, "read a bulk", &id.to_string()).await?;
        let mut tx = self.read().await?;
        let found = list(&mut tx, Some(id)).await?.pop();
        tx.commit().await?;
        found.ok_or_else(|| ApiError::missing(format!("there is no bulk {id}")))
    }

    /// Those that are running.
    pub(crate) async fn bulks(&self) -> ApiResult<Page<Bulk>> {
        self.require(Role::Operator, "list the bulks", "").await?;
        let mut tx = self.read().await?;
        let running = list(&mut tx, None).await?;
        tx.commit().await?;
        Ok(running.into())
    }

    async fn switch_bulk(&self, id: Uuid, name: &str, change: &'static str, otherwise: &str) -> ApiResult<Bulk> {
        self.require(Role::Operator, name, &id.to_string()).await?;
        let mut tx = self.write().await?;
        if sqlx::query(change).bind(id).bind(&self.person.name).execute(&mut *tx).await?.rows_affected() == 0 {
            tx.commit().await?;
            self.bulk(id).await?;
            return Err(self.audit_refusal(name, &id.to_string(), ApiError::conflict(otherwise)).await);
        }
        audit::append(&mut tx, &self.person.name, name, &id.to_string(), None).await?;
        tx.commit().await?;
        self.bulk(id).await
    }
}

/// Refuses a plan that would take more cases than its author can have meant.
fn check_selection(plan: &BulkPlan) -> Result<(), &'static str> {
    let CaseFilter { closed, q, service, cause, assignee, overdue, limit, offset } = &plan.filter;
    let is_narrowed = *overdue || [q, service, cause, assignee].into_iter().any(|text| typed(text).is_some());
    if *closed {
        Err("closed cases take no action")
    } else if limit.is_some() || *offset > 0 {
        Err("a bulk takes all that match, so its filter has no `limit` or `offset`: name the cases instead")
    } else if plan.cases.is_empty() && !is_narrowed && !plan.all {
        Err("no case is selected: choose some cases, or `all`")
    } else {
        Ok(())
    }
}

/// `missing` is how many of the cases that were named are in none of the groups.
fn preview(action: Action, groups: &[Group], missing: i64) -> Vec<String> {
    let sentence = |group: &Group| {
        let fate = match (group.is_taken, action, &group.topic) {
            (false, ..) if group.is_in_doubt => {
                "left out, because an earlier replay may have been written. Select them by id or by this cause"
                    .to_owned()
            }
            (false, ..) => "left out, because that is not safe or not on offer now".to_owned(),
            (true, Action::Discard, _) => "to be discarded for good".to_owned(),
            (true, _, Some(topic)) => {
                let doubt = if group.is_in_doubt { ", though an earlier replay may be there already" } else { "" };
                let topic = one_line(topic, 256);
                format!("to be written to `{topic}` again, where every consumer group will see them{doubt}")
            }
            (true, _, None) => "to be tried again by their owners".to_owned(),
        };
        format!("{} of “{}”: {fate}.", group.cases, group.cause)
    };
    // No topic that is written to goes unsaid.
    let (told, rest): (Vec<_>, Vec<_>) =
        groups.iter().enumerate().partition(|(place, group)| *place < 20 || (group.is_taken && group.topic.is_some()));
    let rest = (!rest.is_empty())
        .then(|| format!("And {} with other causes.", rest.iter().map(|(_, group)| group.cases).sum::<i64>()));
    let missing = (missing > 0).then(|| format!("{missing} of those selected: left out, as closed or not found."));
    told.into_iter().map(|(_, group)| sentence(group)).chain(rest).chain(missing).collect()
}

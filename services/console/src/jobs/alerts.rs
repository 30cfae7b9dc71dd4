//! Turning cases into messages. The first goes at once, and in a storm the rest go together.
//!
//! A message names cases and their causes. It holds no payload, no error and nothing that a person wrote.

use amends_core::{Timestamp, text::time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::PgConnection;
use url::Url;
use uuid::Uuid;

use crate::{Console, json::Rows};

/// One message's worth of cases.
#[derive(Deserialize)]
struct Batch {
    is_escalation: bool,
    at: Timestamp,
    count: i64,
    causes: Vec<CauseCount>,
    cases: Vec<CaseSummary>,
}

#[derive(Serialize, Deserialize)]
struct CauseCount {
    cause: String,
    cases: i64,
}

#[derive(Serialize, Deserialize)]
struct CaseSummary {
    id: Uuid,
    service: String,
    flow: Option<String>,
    saga: Option<String>,
    cause: String,
    assignee: Option<String>,
    /// Whom the step's contract names.
    owner: Option<String>,
    respond_by: Timestamp,
    #[serde(default)]
    link: String,
}

/// Escalates the cases whose deadlines have passed, and makes messages if the last were long enough ago.
pub(super) async fn gather(console: &Console) -> sqlx::Result<bool> {
    let mut tx = console.database.begin().await?;
    let escalate = "
        WITH due AS (
            UPDATE console.cases SET is_escalated = true WHERE id = ANY (ARRAY(
                SELECT id FROM console.cases WHERE closed_at IS NULL AND NOT is_escalated AND respond_by <= now()
                ORDER BY respond_by LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED
            )) RETURNING id
        )
        INSERT INTO console.alerts (case_id, is_escalation) SELECT id, true FROM due";
    let has_more = sqlx::query(escalate).execute(&mut *tx).await?.rows_affected() == 1000;
    let take_turn = "
        UPDATE console.installation SET alerted_at = now()
        WHERE only_row AND alerted_at <= now() - make_interval(secs => $1) AND EXISTS (SELECT FROM console.alerts WHERE id > 0)";
    if !has_more
        && sqlx::query(take_turn)
            .bind(console.config.group_alerts_for.as_secs_f64())
            .execute(&mut *tx)
            .await?
            .rows_affected()
            > 0
    {
        for mut batch in take_batches(&mut tx).await? {
            batch
                .cases
                .iter_mut()
                .for_each(|case| case.link = link(&console.config.url, &format!("cases/{}", case.id)));
            for endpoint in
                console.config.endpoints.iter().filter(|endpoint| batch.is_escalation || !endpoint.only_escalations)
            {
                let queue =
                    link(&console.config.url, if batch.is_escalation { "cases?overdue=true" } else { "causes" });
                let body = if endpoint.signer.is_some() { batch.webhook(&queue) } else { batch.slack(&queue) };
                let add = sqlx::query("INSERT INTO console.messages (endpoint, body) VALUES ($1, $2)");
                add.bind(&endpoint.name).bind(body.to_string()).execute(&mut *tx).await?;
            }
        }
    }
    tx.commit().await.map(|()| has_more)
}

/// Takes the alerts that wait. One whose case has closed meanwhile wakes nobody.
async fn take_batches(tx: &mut PgConnection) -> sqlx::Result<Vec<Batch>> {
    let take = "DELETE FROM console.alerts WHERE id = ANY (ARRAY(SELECT id FROM console.alerts ORDER BY id LIMIT 50000)) RETURNING case_id, is_escalation";
    let (cases, kinds): (Vec<Uuid>, Vec<bool>) =
        sqlx::query_as::<_, (Uuid, bool)>(take).fetch_all(&mut *tx).await?.into_iter().unzip();
    let taken = Rows::of("WITH taken AS (SELECT DISTINCT * FROM unnest(").bind(cases).then("::uuid[], ").bind(kinds);
    let batches = "::bool[]) t (id, is_escalation)),
        open AS MATERIALIZED (SELECT is_escalation, id, cause, opened_at FROM taken JOIN console.cases USING (id) WHERE closed_at IS NULL)
        SELECT is_escalation, now() AS at, count(*),
            ARRAY(SELECT to_json(c) FROM (
                SELECT cause, count(*) AS cases FROM open WHERE is_escalation = o.is_escalation GROUP BY cause ORDER BY 2 DESC, 1 LIMIT 10
            ) c) AS causes,
            ARRAY(SELECT to_json(m) FROM (
                SELECT id, service, flow, CASE WHEN flow IS NOT NULL THEN saga END AS saga, cause, assignee, respond_by,
                       CASE WHEN kind = 'step' THEN subject::json->>'escalate_to' END AS owner
                FROM console.cases
                WHERE id = ANY (ARRAY(SELECT id FROM open WHERE is_escalation = o.is_escalation ORDER BY opened_at LIMIT 10))
                ORDER BY opened_at
            ) m) AS cases
        FROM open o GROUP BY is_escalation ORDER BY is_escalation";
    taken.then(batches).fetch(tx).await
}

impl Batch {
    fn webhook(&self, queue: &str) -> Value {
        let kind = if self.is_escalation { "amends.cases.escalated" } else { "amends.cases.opened" };
        json!({ "type": kind, "timestamp": self.at, "data": { "count": self.count, "causes": self.causes, "cases": self.cases, "link": queue } })
    }

    fn slack(&self, queue: &str) -> Value {
        // Slack makes links and mentions of what is in angle brackets. Inside a code span it formats nothing else.
        let literal = |text: &str| {
            format!("`{}`", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'"))
        };
        let cases = if self.count == 1 { "1 case".to_owned() } else { format!("{} cases", self.count) };
        let headline = if self.is_escalation {
            format!("Escalated: {cases} past the deadline")
        } else {
            format!("Amends: {cases} for a person")
        };
        let mention = |case: &CaseSummary| {
            let saga = case.saga.as_deref().map(|saga| format!(" in {}", literal(saga))).unwrap_or_default();
            let whom = case
                .assignee
                .as_ref()
                .or(case.owner.as_ref())
                .map(|name| format!(", for {}", literal(name)))
                .unwrap_or_default();
            format!(
                "• <{}|{}>: {}{saga}{whom}, due {}",
                case.link,
                case.id,
                literal(&case.cause),
                time(case.respond_by)
            )
        };
        let lines: Vec<_> = if self.count as usize > self.cases.len() {
            let causes = self.causes.iter().map(|group| format!("• {} × {}", group.cases, literal(&group.cause)));
            causes.chain(self.cases.iter().take(3).map(mention)).collect()
        } else {
            self.cases.iter().map(mention).collect()
        };
        json!({ "text": format!("*<{queue}|{headline}>*\n{}", lines.join("\n")), "parse": "none", "unfurl_links": false })
    }
}

fn link(console: &Url, path: &str) -> String {
    format!("{}/{path}", console.origin().ascii_serialization())
}

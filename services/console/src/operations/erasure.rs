//! Erasing one saga from the console.

use amends::erasure::{self, Unfinished};
use amends_core::{
    Flow, Saga, SagaId, rules,
    text::time,
    wire::{COMMANDS_TOPIC, console::Role},
};
use serde_json::Value;
use sqlx::PgConnection;

use super::{ApiError, ApiResult, Operations, audit, bulks, sagas};
use crate::{json, projections};

/// Why the saga cannot be erased yet, or NULL.
const WORK_LEFT: &str = "
    SELECT CASE
        WHEN EXISTS (SELECT FROM console.cases WHERE saga = $1 AND coalesce(flow, $2) = $2 AND closed_at IS NULL)
            THEN 'only a saga that has ended, and has no open case, can be erased'
        WHEN EXISTS (SELECT FROM console.requests WHERE saga = $1 AND NOT answered AND at > now() - interval '5 min')
            THEN 'a request about this saga has had no answer yet: erase it when it has, or in five minutes'
    END";

/// `$3` is [`audit::targets_of`]. A bulk's reason goes with the last of its cases.
const ERASE: &str = "
    WITH sagas AS (DELETE FROM console.sagas WHERE id = $1 AND flow = $2),
    cases AS (DELETE FROM console.cases WHERE saga = $1 AND coalesce(flow, $2) = $2 RETURNING id),
    parts AS (DELETE FROM console.case_parts WHERE case_id IN (TABLE cases)),
    alerts AS (DELETE FROM console.alerts WHERE case_id IN (TABLE cases)),
    requests AS (DELETE FROM console.requests WHERE saga = $1 AND case_id IS NULL),
    bulks AS (
        UPDATE console.bulks b SET reason = NULL
        WHERE reason IS NOT NULL AND id IN (SELECT bulk FROM console.bulk_items WHERE case_id::text = ANY ($3))
          AND NOT EXISTS (SELECT FROM console.bulk_items i JOIN console.cases c ON c.id = i.case_id
                          WHERE i.bulk = b.id AND c.id::text <> ALL ($3))
        RETURNING id::text
    )
    UPDATE console.audit SET detail = NULL WHERE detail IS NOT NULL AND target = ANY ($3 || ARRAY(TABLE bulks))";

impl Operations {
    /// Removes a saga that has ended, with its history, cases, payloads, notes, requests and commands. The audit
    /// log keeps who did what to it and when, and loses their words.
    ///
    /// `confirmation` is what a page had the person type.
    pub(crate) async fn erase(&self, id: &SagaId, flow: Option<&str>, confirmation: Option<&str>) -> ApiResult<()> {
        self.require(Role::Admin, "erase", id.as_str()).await?;
        let erase = async {
            if confirmation.is_some_and(|typed| typed.trim() != id.as_str()) {
                return Err(ApiError::bad("to erase a saga, type its id"));
            }
            if self.lag().is_some() {
                return Err(ApiError::conflict(
                    "the console is not up to date, and may have more of this saga to come: try again when it is",
                ));
            }
            // It reads the whole outbox and all bulks, which no index orders by saga.
            let mut tx = self.write().await?;
            sqlx::query("SET LOCAL enable_seqscan = on").execute(&mut *tx).await?;
            sqlx::query("SELECT FROM console.sagas WHERE id = $1 FOR UPDATE")
                .bind(id.as_str())
                .execute(&mut *tx)
                .await?;
            let (flow, saga) = sagas::must_find(&mut tx, id, flow).await?;
            has_ended_for_good(&flow, &saga).map_err(ApiError::conflict)?;
            remove(&mut tx, &saga).await?;
            audit::append_erasure(&mut tx, &self.person.name, &saga).await?;
            Ok(tx.commit().await?)
        };
        self.audited("erase", id.as_str(), erase).await
    }
}

/// A hold that has yet to lapse is no obstacle: nobody has anything to do about it.
fn has_ended_for_good(flow: &Flow, saga: &Saga) -> Result<(), String> {
    let review =
        saga.steps.values().flat_map(|record| record.residuals.values()).filter_map(|left| left.review_at).min();
    match review {
        _ if !rules::status(flow, saga).has_ended() => {
            Err("only a saga that has ended, and has no open case, can be erased".to_owned())
        }
        Some(at) => {
            Err(format!("a residual effect of this saga is to be reviewed at {}: erase it after that", time(at)))
        }
        None => Ok(()),
    }
}

async fn remove(tx: &mut PgConnection, saga: &Saga) -> ApiResult<()> {
    let targets = audit::targets_of(tx, saga.id.as_str(), Some(&saga.flow)).await?;
    let work_left = sqlx::query_scalar::<_, Option<String>>(WORK_LEFT).bind(saga.id.as_str()).bind(&saga.flow);
    if let Some(work) = work_left.fetch_one(&mut *tx).await? {
        return Err(ApiError::conflict(work));
    }
    remove_commands(tx, saga, &targets).await?;
    bulks::progress::keep_outcomes(tx, saga.id.as_str()).await?;
    sqlx::query(ERASE).bind(saga.id.as_str()).bind(&saga.flow).bind(&targets).execute(&mut *tx).await?;
    projections::tombstones::store(tx, std::slice::from_ref(saga)).await?;

    // An alert that has not been delivered may be about other cases too.
    for case in targets.iter().filter(|target| *target != saga.id.as_str()) {
        let find = sqlx::query_as("SELECT id, body FROM console.messages WHERE strpos(body, $1) > 0 FOR UPDATE");
        let messages: Vec<(uuid::Uuid, String)> = find.bind(case).fetch_all(&mut *tx).await?;
        for (message, body) in messages {
            let mut body = json::read(&body)?;
            drop_mentions(&mut body, case);
            let keep = sqlx::query("UPDATE console.messages SET body = $2 WHERE id = $1");
            keep.bind(message).bind(body.to_string()).execute(&mut *tx).await?;
        }
    }
    Ok(())
}

/// Deletes the commands about `saga` from the console's outbox. `targets` are their keys.
async fn remove_commands(tx: &mut PgConnection, saga: &Saga, targets: &[String]) -> ApiResult<()> {
    let name =
        format!(r#""flow":{},"version":{},"saga":{}"#, json::write(&saga.flow)?, saga.version, json::write(&saga.id)?);
    let subject = erasure::Subject {
        topic: COMMANDS_TOPIC,
        keys: targets.iter().map(String::as_bytes).collect(),
        payload_part: name.as_bytes(),
        unrelated_handler: projections::WATCHED,
    };
    erasure::erase(tx, &subject).await?.map_err(|unfinished| {
        ApiError::conflict(match unfinished {
            Unfinished::Parked => {
                "Kafka has not taken a request about this saga: see `outbox-relay parked` on the console's database"
            }
            Unfinished::Failing => {
                "the console has failed to handle an event of this saga: erase it when that is handled or discarded"
            }
        })
    })
}

/// Takes out each item of a list, and each line of a text, that names `case`.
fn drop_mentions(body: &mut Value, case: &str) {
    match body {
        Value::Object(fields) => fields.values_mut().for_each(|value| drop_mentions(value, case)),
        Value::Array(items) => items.retain(|item| !item.to_string().contains(case)),
        Value::String(text) => *text = text.lines().filter(|line| !line.contains(case)).collect::<Vec<_>>().join("\n"),
        _ => {}
    }
}

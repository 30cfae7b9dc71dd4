//! The record of what operators have asked for, and of what the services answered.

use amends_core::{
    text::{MAX_ERROR_BYTES, one_line},
    wire::{Action, Command, CommandAnswered, Decision, Target, console::Request},
};
use sqlx::{PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use crate::json;

/// Publishes `command`, and puts its case in its owner's hands.
pub(crate) async fn send(tx: &mut PgConnection, command: &Command) -> Result<Request, amends::Error> {
    let note = "
        WITH cases AS (UPDATE console.cases SET state = 'in_hand', request = $1 WHERE id = $2)
        INSERT INTO console.requests (id, case_id, action, author, reason, target) VALUES ($1, $2, $3, $4, $5, $6)
        RETURNING id AS request, *";
    let Decision { author, reason, .. } = &command.decision;
    let row = sqlx::query(note)
        .bind(command.id)
        .bind(command.case)
        .bind(command.action.to_string())
        .bind(one_line(author.as_deref().unwrap_or_default(), 64))
        .bind(reason.as_deref().map(|reason| one_line(reason, 2048)))
        .bind(json::write(&command.target)?)
        .fetch_one(&mut *tx)
        .await?;
    amends::publish(tx, command).await?;
    Ok(read(&row)?)
}

/// The command that has every service tell of its flows, and of all that is open.
pub(crate) fn announcement(decision: Decision) -> Command {
    Command {
        id: Uuid::new_v4(),
        service: None,
        case: None,
        target: Target::Service,
        action: Action::Announce,
        decision,
    }
}

/// A refusal puts the case back in the queue.
pub(crate) async fn note_answer(tx: &mut PgConnection, answer: &CommandAnswered) -> sqlx::Result<()> {
    let note = "
        WITH answered AS (UPDATE console.requests SET answered = true, refusal = $3 WHERE id = $2)
        UPDATE console.cases SET state = 'open' WHERE id = $1 AND request = $2 AND closed_at IS NULL AND $3 IS NOT NULL";
    let refusal = answer.refusal.as_deref().map(|refusal| one_line(refusal, MAX_ERROR_BYTES));
    sqlx::query(note).bind(answer.case).bind(answer.command).bind(refusal).execute(tx).await.map(drop)
}

pub(crate) async fn find(tx: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<Request>> {
    let find = sqlx::query("SELECT id AS request, * FROM console.requests WHERE id = $1").bind(id);
    find.fetch_optional(tx).await?.as_ref().map(read).transpose()
}

/// Reads a request whose id is in the column `request`.
pub(crate) fn read(row: &PgRow) -> sqlx::Result<Request> {
    Ok(Request {
        id: row.try_get("request")?,
        action: json::read_word(row.try_get("action")?)?,
        author: row.try_get("author")?,
        at: row.try_get("at")?,
        reason: row.try_get("reason")?,
        answered: row.try_get("answered")?,
        refusal: row.try_get("refusal")?,
    })
}

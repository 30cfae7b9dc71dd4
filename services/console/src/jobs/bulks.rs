//! Working through the bulks that have been started, each at its own rate.

use amends_core::{
    text::one_line,
    wire::{Action, Decision},
};
use uuid::Uuid;

use crate::{Console, json, operations::commands};

/// The most cases that are asked about in one transaction.
const BATCH_SIZE: i32 = 50;

/// Asks about the next cases of one bulk whose turn has come, and returns whether there was one.
pub(super) async fn run_next_batch(console: &Console) -> sqlx::Result<bool> {
    let claim = "
        WITH due AS (
            SELECT id, asked, least(cases - asked, greatest(least(per_second / 4, $1), 1)) AS now_asked FROM console.bulks
            -- Replays that piled up would go out at once, past the rate and past a stop.
            WHERE state = 'running' AND next_at <= now()
              AND NOT EXISTS (SELECT FROM console.requests WHERE replay_at IS NOT NULL AND at < now() - interval '1 s')
            ORDER BY next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
        )
        UPDATE console.bulks b
        SET asked = b.asked + now_asked, state = CASE WHEN b.asked + now_asked = cases THEN 'finished' ELSE state END,
            -- It may make up for the last quarter of a second, and for no more.
            next_at = greatest(next_at, now() - interval '0.25 s') + make_interval(secs => now_asked::float8 / per_second)
        FROM due WHERE b.id = due.id RETURNING b.id, to_json(action)::text, author, reason, due.asked, b.asked";
    let mut tx = console.database.begin().await?;
    let claimed = sqlx::query_as::<_, (Uuid, String, String, Option<String>, i64, i64)>(claim)
        .bind(BATCH_SIZE)
        .fetch_optional(&mut *tx)
        .await?;
    let Some((bulk, action, author, reason, from, to)) = claimed else { return tx.commit().await.map(|()| false) };
    let items = sqlx::query_as(
        "SELECT place, case_id, version FROM console.bulk_items WHERE bulk = $1 AND place > $2 AND place <= $3 ORDER BY place",
    );
    let items: Vec<(i64, Uuid, i64)> = items.bind(bulk).bind(from).bind(to).fetch_all(&mut *tx).await?;
    let action: Action = json::read(&action)?;
    for (place, case, version) in items {
        let decision = Decision {
            version: version.try_into().ok(),
            author: Some(author.clone()),
            reason: reason.clone(),
            ..Decision::default()
        };
        // A case that has changed since the dry run is refused, and stays as it is.
        let (request, passed_over) = match commands::on_case(&mut tx, case, action, decision).await {
            Ok(request) => (Some(request.id), None),
            Err(refusal) if refusal.status.is_server_error() => return Err(sqlx::Error::Protocol(refusal.error)),
            Err(refusal) => (None, Some(one_line(&refusal.error, 512))),
        };
        let note = "UPDATE console.bulk_items SET request = $3, passed_over = $4 WHERE bulk = $1 AND place = $2";
        sqlx::query(note).bind(bulk).bind(place).bind(request).bind(passed_over).execute(&mut *tx).await?;
    }
    tx.commit().await.map(|()| true)
}

//! Reading again the watched records in which the console found no error.
//!
//! Version 0.1.0 does not know the headers of Spring's retry topics, nor those for a key that does not deserialize.
//! It keeps such a record whole, so its case can be described anew.

use std::time::Duration;

use amends_core::{
    Timestamp, later,
    text::one_line,
    wire::{ForeignRecord, Subject},
};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    Console, json,
    operations::{record_of, words},
};

/// Rereads some open cases, each only once, and returns whether there were any.
pub(super) async fn reread_cases(console: &Console) -> sqlx::Result<bool> {
    let find = "
        SELECT id FROM console.cases
        WHERE closed_at IS NULL AND state = 'open' AND kind = 'foreign' AND error = $1 AND NOT is_reread LIMIT 5000";
    let found: Vec<(Uuid,)> = console.database.fetch_all(sqlx::query_as(find).bind(ForeignRecord::NO_ERROR)).await?;
    for batch in found.chunks(20) {
        let reread_batch = async {
            let mut tx = console.database.begin().await?;
            for (case,) in batch {
                reread(&mut tx, *case).await?;
            }
            tx.commit().await
        };
        console.database.bounded(reread_batch).await?;
    }
    Ok(!found.is_empty())
}

async fn reread(tx: &mut PgConnection, case: Uuid) -> sqlx::Result<()> {
    let claim = "
        UPDATE console.cases SET is_reread = true WHERE id = $1 AND state = 'open' AND NOT is_reread
        RETURNING subject, service, opened_at";
    let claimed: Option<(String, String, Timestamp)> =
        sqlx::query_as(claim).bind(case).fetch_optional(&mut *tx).await?;
    let Some((subject, service, opened_at)) = claimed else { return Ok(()) };
    let (stored, record) = match (json::read(&subject)?, record_of(tx, case).await) {
        (_, Err(refusal)) if refusal.status.is_server_error() => return Err(sqlx::Error::Protocol(refusal.error)),
        (Subject::Foreign(stored), Ok(record)) => (stored, record),
        _ => return Ok(()),
    };
    let (foreign, error) = ForeignRecord::read((&stored.topic, stored.partition, stored.offset), &record);
    let foreign = ForeignRecord { in_doubt: stored.in_doubt, ..foreign };
    if foreign == *stored && error == ForeignRecord::NO_ERROR {
        return Ok(());
    }
    let retry_until = foreign.no_replay.is_none().then(|| later(opened_at, Duration::MAX));
    let private_words = one_line(&words(&format!("{} {error}", foreign.key.as_deref().unwrap_or_default())), 4096);
    let subject = Subject::Foreign(foreign.into());
    let cause = subject.cause(&service);
    // The version rises, so that a discard which was planned while nothing else was on offer passes the case over.
    let describe = "
        UPDATE console.cases SET version = version + 1, subject = $2, cause = $3, error = $4, retry_until = $5,
            words = ts_filter(words, '{a}') || setweight(to_tsvector('simple', $6), 'A') || to_tsvector('simple', $7)
        WHERE id = $1";
    sqlx::query(describe)
        .bind(case)
        .bind(json::write(&subject)?)
        .bind(&cause)
        .bind(error)
        .bind(retry_until)
        .bind(words(&cause))
        .bind(private_words)
        .execute(tx)
        .await
        .map(drop)
}

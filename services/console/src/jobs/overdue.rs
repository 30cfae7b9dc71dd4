//! No saga stalls in silence: one that is past its deadline gets a case.

use amends_core::{
    Saga, Timestamp,
    wire::{CaseOpened, Subject},
};
use uuid::Uuid;

use crate::{
    Console, SERVICE, json,
    projections::{TIMELINES, cases, flows, sagas},
};

/// Opens a batch of cases, and returns whether there may be more.
pub(super) async fn open_cases(console: &Console) -> sqlx::Result<bool> {
    if !console.lag.is_known() || console.health.failing().contains(&"kafka-consumer") {
        return Ok(false);
    }
    // The console judges as of the events that it has got to. A saga that it has only just heard of may have ended long ago.
    let (behind, mut tx) = (console.lag.of(&[TIMELINES]).as_secs_f64(), console.database.begin().await?);
    let find = "
        SELECT view, now(), EXISTS (SELECT FROM console.cases c WHERE (c.saga, c.flow) = (s.id, s.flow) AND c.closed_at IS NULL)
        FROM console.sagas s WHERE overdue_case IS NULL
            AND deadline <= now() - make_interval(secs => $1) AND heard_at < now() - make_interval(secs => $1 + 2)
        ORDER BY deadline LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED";
    let overdue: Vec<(String, Timestamp, bool)> = sqlx::query_as(find).bind(behind).fetch_all(&mut *tx).await?;
    let mut opened = Vec::new();
    for &(ref view, at, has_a_case) in &overdue {
        let saga: Saga = json::read(view)?;
        let flow = flows::of(&mut tx, &saga).await?.ok_or(sqlx::Error::RowNotFound)?;
        let (awaited, is_paused) = sagas::awaited(&mut tx, &flow, &saga).await?;
        // A pause has a case, which stands for all its sagas.
        let case = (!has_a_case && !is_paused).then(Uuid::new_v4);
        let mark = "
            UPDATE console.sagas
            SET overdue_case = $3, status = CASE WHEN $3 IS NULL THEN status ELSE 'intervention_required' END,
                deadline = CASE WHEN $3 IS NULL THEN now() + interval '1 min' ELSE deadline END
            WHERE id = $1 AND flow = $2";
        sqlx::query(mark).bind(saga.id.as_str()).bind(&saga.flow).bind(case).execute(&mut *tx).await?;
        let Some(case) = case else { continue };
        let whom: Vec<_> = awaited.iter().map(ToString::to_string).collect();
        let error = format!("the saga is past its deadline, and waits for {}", whom.join(" and "));
        let subject = Subject::Overdue { flow: saga.flow, saga: saga.id, customer: saga.customer, awaited };
        opened.push(CaseOpened {
            case,
            version: 1,
            service: SERVICE.to_owned(),
            at,
            attempts: 0,
            error,
            subject,
            again: false,
        });
    }
    cases::open(&mut tx, opened, console.config.respond_within).await?;
    tx.commit().await.map(|()| !overdue.is_empty())
}

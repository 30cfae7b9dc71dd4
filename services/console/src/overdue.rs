//! No saga stalls in silence: one that is past its deadline gets a case.

use std::{convert::Infallible, time::Duration};

use amends_base::Database;
use amends_core::{
    Saga, Timestamp,
    wire::{CaseOpened, Subject},
};
use uuid::Uuid;

use crate::{SERVICE, cases, flows, json, sagas};

pub(crate) async fn watch(database: &Database) -> Infallible {
    loop {
        match database.bounded(open_cases(database)).await {
            Ok(0) => {}
            Ok(_) => continue,
            Err(error) => tracing::warn!(%error, "cannot look for overdue sagas"),
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// Opens a batch of cases, and returns how many.
async fn open_cases(database: &Database) -> sqlx::Result<usize> {
    // One that has a stuck step has a case already. While the console is behind with its news,
    // or has just heard of the saga, what looks overdue may have ended long ago.
    let claim = "
        UPDATE console.sagas SET overdue_case = gen_random_uuid() WHERE (id, flow) IN (
            SELECT id, flow FROM console.sagas s
            WHERE deadline <= now() AND overdue_case IS NULL
              AND NOT EXISTS (SELECT FROM console.cases c WHERE (c.saga, c.flow) = (s.id, s.flow) AND c.closed_at IS NULL)
              AND heard_at < now() - interval '2 s'
              AND NOT EXISTS (SELECT FROM amends.tasks WHERE worker = $1 AND due_at < now() - interval '1 s')
            ORDER BY deadline LIMIT 100 FOR UPDATE SKIP LOCKED
        )
        RETURNING overdue_case, view, now()";
    let mut tx = database.begin().await?;
    let overdue: Vec<(Uuid, String, Timestamp)> =
        sqlx::query_as(claim).bind(format!("{SERVICE}/{}", sagas::TIMELINES)).fetch_all(&mut *tx).await?;
    for &(case, ref view, at) in &overdue {
        let saga: Saga = json::read(view)?;
        let flow = flows::of(&mut tx, &saga).await?.ok_or(sqlx::Error::RowNotFound)?;
        let (awaited, is_paused) = sagas::awaited(&mut tx, &flow, &saga).await?;
        if is_paused {
            // The pause has a case, which stands for all its sagas.
            let defer = "UPDATE console.sagas SET overdue_case = NULL, deadline = now() + interval '1 min' WHERE id = $1 AND flow = $2";
            sqlx::query(defer).bind(saga.id.as_str()).bind(&saga.flow).execute(&mut *tx).await?;
            continue;
        }
        let whom: Vec<_> = awaited.iter().map(ToString::to_string).collect();
        let error = format!("the saga is past its deadline, and waits for {}", whom.join(" and "));
        let subject = Subject::Overdue { flow: saga.flow, saga: saga.id, awaited };
        let opened = CaseOpened { case, version: 1, service: SERVICE.to_owned(), at, attempts: 0, error, subject };
        cases::open(&mut tx, &opened).await?;
    }
    tx.commit().await.map(|()| overdue.len())
}

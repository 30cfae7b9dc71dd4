//! Hearing of sagas from other services.

use amends_core::{
    Saga, SagaError,
    wire::{Record, SagaChanged},
};
use sqlx::PgConnection;

use super::{Book, Counted, ledger};
use crate::{Failure, registry::Registry, trace};

/// Another service's view of a saga.
pub(crate) struct News {
    pub(crate) saga: Saga,
    pub(super) is_retold: bool,
    pub(super) traceparent: String,
}

impl News {
    pub(crate) fn new(event: SagaChanged, record: &Record) -> Self {
        let traceparent = record.envelope().traceparent().map_or_else(trace::of_a_new_trace, str::to_owned);
        Self { saga: event.saga, is_retold: event.again, traceparent }
    }
}

/// Merges `news`. Closing the book makes the moves that follow.
pub(crate) async fn hear<'a>(
    tx: &mut PgConnection,
    registry: &'a Registry,
    news: Vec<&News>,
) -> sqlx::Result<Book<'a>> {
    let sagas = news.iter().map(|news| (&*news.saga.flow, news.saga.id.as_str())).collect();
    let mut book = Book::open(tx, registry, sagas).await?;
    news.into_iter().try_for_each(|news| book.merge(news)).map(|()| book)
}

/// Merges one event that came by the queue, and makes the moves that follow. What is wrong with it makes a case.
pub(crate) async fn hear_alone(
    tx: &mut PgConnection,
    registry: &Registry,
    event: SagaChanged,
    record: &Record,
) -> Result<Vec<Counted>, Failure> {
    let saga = &event.saga;
    let flow = registry.flow(&saga.flow, saga.version).ok_or("this instance lacks that version of the flow")?;
    saga.check(flow).map_err(Failure::permanent)?;
    if ledger::is_behind_horizon(tx, &registry.service, saga).await? {
        return Err(Failure::permanent(SagaError::BehindHorizon(event.saga.id)));
    }
    let news = News::new(event, record);
    match async { hear(tx, registry, vec![&news]).await?.close(tx).await }.await {
        Err(sqlx::Error::Decode(contradiction)) if contradiction.is::<SagaError>() => {
            Err(Failure::permanent(contradiction))
        }
        // A step that a restore lost may catch up, as the older news is read again.
        Err(sqlx::Error::Decode(problem)) => Err(Failure::new(problem)),
        heard => Ok(heard?.counted),
    }
}

//! What the starter's own code can do with a saga.
//!
//! It only records and announces. The service hears its own announcement, and makes its moves then.

use std::{borrow::Cow, fmt::Display, time::Duration};

use amends_core::{
    Cancel, CancelMode, Json, Link, SagaError, SagaId, Timestamp, later,
    rules::{self, Cancelled, Status},
    text::one_line,
    wire::step_topic,
};
use sqlx::PgConnection;

use super::{
    flow::{Flow, checked},
    publish::saga_event,
    saga::Saga,
};
use crate::{
    error::Error,
    store::{
        flows,
        sagas::{self, Encoded, StoredSaga, clock},
    },
    trace,
};

/// How one saga differs from the others of its flow. [`Flow::start_with`] takes it.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Start {
    deadline: Option<Duration>,
    supersedes: Option<String>,
    after: Option<String>,
    customer: Option<String>,
    requested_by: Option<String>,
}

/// What [`Flow::start`] did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Started {
    /// The saga begins when the transaction commits.
    Now,
    /// A saga with this id and input had begun before.
    Before,
}

impl Start {
    /// How long it may take, in place of the flow's deadline.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Whom it is for. On-call sees this id and can search by it, so use a number and not a name.
    pub fn customer(self, id: impl Display) -> Self {
        Self { customer: Some(one_line(&id.to_string(), 128)), ..self }
    }

    /// Who asked for it, by their name in the console. They cannot approve any of it.
    pub fn requested_by(self, person: impl Display) -> Self {
        Self { requested_by: Some(one_line(&person.to_string(), 64)), ..self }
    }

    /// It replaces that saga of the same flow, which is cancelled if it is still running. Each shows a link to the other.
    ///
    /// That cancel can lose to the pivot like any other, and this saga then runs all the same.
    pub fn supersedes(self, saga: impl Display) -> Self {
        Self { supersedes: Some(saga.to_string()), ..self }
    }

    /// None of its steps starts until that saga of the same flow has ended, its recovery included.
    pub fn after(self, saga: impl Display) -> Self {
        Self { after: Some(saga.to_string()), ..self }
    }
}

pub(super) async fn start<F: Flow>(
    tx: &mut PgConnection,
    id: String,
    input: &F::Input,
    how: Start,
) -> Result<Started, Error> {
    let (flow, id) = (checked::<F>()?, SagaId::try_from(id)?);
    let now = clock(tx).await?;
    let mut saga = amends_core::Saga::start(flow, id, Json::of(input)?, F::counts(input), now)?;
    saga.deadline = how.deadline.map_or(saga.deadline, |deadline| later(now, deadline));
    (saga.customer, saga.requested_by) = (how.customer, how.requested_by);

    let linked = how.supersedes.iter().chain(&how.after).map(|id| SagaId::try_from(id.clone()));
    let mut others = lock::<F>(tx, &linked.collect::<Result<Vec<_>, _>>()?).await?;
    for Locked { flow: other_flow, saga: other, .. } in &mut others {
        if how.supersedes.as_deref() == Some(other.id.as_str()) {
            saga.link(Link::Supersedes(other.id.clone()))?;
            other.link(Link::SupersededBy(saga.id.clone()))?;
            let reason = format!("superseded by `{}`", saga.id);
            rules::cancel(other_flow, other, Cancel { mode: CancelMode::Undo, at: now, reason, author: None });
        }
        if how.after.as_deref() == Some(other.id.as_str()) && !rules::status(other_flow, other).has_ended() {
            saga.link(Link::WaitsFor(other.id.clone()))?;
            other.link(Link::AwaitedBy(saga.id.clone()))?;
        }
    }

    let traceparent = trace::creating(&step_topic(flow.starter()));
    let view = Encoded::of(&saga, &traceparent);
    let announcement = saga_event(flow.starter(), flow, &view, &[], false);
    if sagas::begin(tx, flow.starter(), view.row(None, Status::Running, now, None), announcement).await? {
        for other in &others {
            store(tx, other, now).await?;
        }
        return Ok(Started::Now);
    }

    match sagas::read(tx, flow.starter(), flow.name(), saga.id.as_str()).await? {
        Some(earlier) if earlier.input == saga.input => Ok(Started::Before),
        _ => Err(SagaError::AnotherSaga(saga.id).into()),
    }
}

pub(super) async fn cancel<F: Flow>(
    tx: &mut PgConnection,
    id: String,
    mode: CancelMode,
    reason: &str,
) -> Result<Cancelled, Error> {
    let mut locked = lock::<F>(tx, &[SagaId::try_from(id)?]).await?.swap_remove(0);
    if mode == CancelMode::TakeBack && is_dropped(tx, &locked.flow).await? {
        return Ok(Cancelled::NotPossible);
    }
    let at = clock(tx).await?;
    let answer =
        rules::cancel(&locked.flow, &mut locked.saga, Cancel { mode, at, reason: reason.to_owned(), author: None });
    if answer == Cancelled::Requested {
        store(tx, &locked, at).await?;
    }
    Ok(answer)
}

pub(super) async fn find<F: Flow>(connection: &mut PgConnection, id: String) -> Result<Option<Saga<F>>, Error> {
    let (flow, Ok(id)) = (checked::<F>()?, SagaId::try_from(id)) else { return Ok(None) };
    let Some(view) = sagas::read(connection, flow.starter(), flow.name(), id.as_str()).await? else { return Ok(None) };
    let (flow, now) = (flow_of::<F>(connection, &view).await?, clock(connection).await?);
    Ok(Some(Saga::new(flow, view, now)))
}

/// A saga that the caller's transaction has locked, with the version of the flow that it began under.
struct Locked {
    flow: Cow<'static, amends_core::Flow>,
    saga: amends_core::Saga,
    stored: StoredSaga,
}

/// Locks sagas that must exist.
async fn lock<F: Flow>(tx: &mut PgConnection, ids: &[SagaId]) -> Result<Vec<Locked>, Error> {
    let (flow, mut locked) = (checked::<F>()?, Vec::new());
    if !ids.is_empty() {
        for stored in sagas::lock(tx, flow.starter(), flow.name(), ids.iter().map(SagaId::as_str).collect()).await? {
            let saga = stored.decode()?;
            locked.push(Locked { flow: flow_of::<F>(tx, &saga).await?, saga, stored });
        }
    }
    match ids.iter().find(|&id| locked.iter().all(|locked| locked.saga.id != *id)) {
        Some(missing) => Err(Error::NoSuchSaga(missing.to_string())),
        None => Ok(locked),
    }
}

async fn store(tx: &mut PgConnection, Locked { flow, saga, stored }: &Locked, now: Timestamp) -> sqlx::Result<()> {
    let view = Encoded::of(saga, &stored.traceparent);
    sagas::update(tx, view.row(Some(stored), rules::status(flow, saga), now, stored.review_at)).await?;
    // It goes through `amends.publish`, since the caller's role may have no right to the outbox.
    saga_event(flow.starter(), flow, &view, &[], false).publish(tx).await.map(drop)
}

async fn flow_of<F: Flow>(
    connection: &mut PgConnection,
    saga: &amends_core::Saga,
) -> Result<Cow<'static, amends_core::Flow>, Error> {
    let flow = checked::<F>()?;
    if saga.version == flow.version() {
        return Ok(Cow::Borrowed(flow));
    }
    let Some((other, _)) = flows::find(connection, flow.starter(), (flow.name(), saga.version)).await? else {
        return Err(Error::UnknownVersion { saga: saga.id.to_string(), version: saga.version });
    };
    other.try_into().map(Cow::Owned).map_err(|source| Error::Flow { flow: flow.name().to_owned(), source })
}

/// Whether the starter has dropped `flow` for a later version, so that nobody would work on its sagas.
async fn is_dropped(connection: &mut PgConnection, flow: &amends_core::Flow) -> Result<bool, Error> {
    let found = flows::find(connection, flow.starter(), (flow.name(), flow.version())).await?;
    Ok(found.is_some_and(|(_, is_dropped)| is_dropped))
}

//! What the starter's own code can do with a saga.
//!
//! It only records and announces. The service hears its own announcement, and makes its moves then.

use std::{fmt, marker::PhantomData};

use amends_core::{
    Json, SagaError, SagaId, StepState, Timestamp,
    rules::{self, Awaited, Cancelled, Status},
    wire::StepSummary,
};
use sqlx::PgConnection;

use super::{
    book::announcement,
    checked,
    ledger::{self, Stored, View},
};
use crate::{Error, Flow, Step, events::publish_all, trace};

/// What [`Flow::start`] did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Started {
    /// The saga begins when the transaction commits.
    Now,
    /// A saga with this id and input had begun before.
    Before,
}

/// What the starter knows of a saga. It can lag behind the other services.
pub struct Saga<F> {
    flow: &'static amends_core::Flow,
    view: amends_core::Saga,
    of: PhantomData<fn() -> F>,
}

impl<F: Flow> Saga<F> {
    /// Where the saga stands.
    pub fn status(&self) -> Status {
        rules::status(self.flow, &self.view)
    }

    /// Each step with its state and references, in the order declared.
    pub fn steps(&self) -> Vec<StepSummary> {
        StepSummary::all(self.flow, &self.view).collect()
    }

    /// Whom the saga waits for.
    pub fn awaited(&self) -> Vec<Awaited> {
        rules::awaited(self.flow, &self.view)
    }

    /// What the saga was started with.
    pub fn input(&self) -> Result<F::Input, Error> {
        Ok(self.view.input.decode()?)
    }

    /// Why step `S` was rejected, if it was.
    pub fn rejection<S: Step<Flow = F>>(&self) -> Result<Option<S::Rejection>, Error> {
        let record = self.view.steps.get(S::NAME).filter(|record| record.state == StepState::Failed);
        Ok(record.and_then(|record| record.output.as_ref()).map(Json::decode).transpose()?)
    }
}

impl<F: Flow> fmt::Debug for Saga<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saga").field("id", &self.view.id).field("status", &self.status()).finish_non_exhaustive()
    }
}

pub(super) async fn start<F: Flow>(tx: &mut PgConnection, id: String, input: &F::Input) -> Result<Started, Error> {
    let (flow, id, input) = (checked::<F>()?, SagaId::try_from(id)?, Json::of(input)?);
    let now: Timestamp = sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(&mut *tx).await?;
    let (saga, traceparent) = (amends_core::Saga::start(flow, id, input, now)?, trace::current());
    if ledger::begin(tx, flow.starter(), &saga, &traceparent).await? {
        publish_all(tx, flow.starter(), vec![announcement(flow, flow.starter(), saga, Vec::new(), &traceparent)])
            .await?;
        return Ok(Started::Now);
    }
    // Compared as values, since a map need not encode in the same order twice.
    let value = |input: &Json| input.decode::<serde_json::Value>();
    match ledger::read(tx, flow.starter(), flow.name(), saga.id.as_str()).await? {
        Some(earlier) if value(&earlier.input)? == value(&saga.input)? => Ok(Started::Before),
        _ => Err(SagaError::AnotherSaga(saga.id).into()),
    }
}

pub(super) async fn cancel<F: Flow>(tx: &mut PgConnection, id: String, reason: &str) -> Result<Cancelled, Error> {
    let (flow, id) = (checked::<F>()?, SagaId::try_from(id)?);
    let (now, mut stored) = ledger::lock(tx, flow.starter(), vec![(flow.name(), id.as_str())]).await?;
    let Stored { mut saga, traceparent, .. } = stored.pop().ok_or_else(|| Error::NoSuchSaga(id.to_string()))?;
    same_version(flow, &saga)?;
    let answer = rules::cancel(flow, &mut saga, reason, now);
    if answer == Cancelled::Requested {
        let view = View {
            saga: &saga,
            status: rules::status(flow, &saga),
            traceparent: &traceparent,
            is_stored: true,
            lines: &[],
        };
        ledger::write(tx, flow.starter(), &[view]).await?;
        publish_all(tx, flow.starter(), vec![announcement(flow, flow.starter(), saga, Vec::new(), &traceparent)])
            .await?;
    }
    Ok(answer)
}

pub(super) async fn find<F: Flow>(connection: &mut PgConnection, id: String) -> Result<Option<Saga<F>>, Error> {
    let (flow, Ok(id)) = (checked::<F>()?, SagaId::try_from(id)) else { return Ok(None) };
    let view = ledger::read(connection, flow.starter(), flow.name(), id.as_str()).await?;
    view.map(|view| same_version(flow, &view).map(|()| Saga { flow, view, of: PhantomData })).transpose()
}

fn same_version(flow: &amends_core::Flow, saga: &amends_core::Saga) -> Result<(), Error> {
    if saga.version == flow.version() {
        Ok(())
    } else {
        Err(Error::OtherVersion { saga: saga.id.to_string(), version: saga.version })
    }
}

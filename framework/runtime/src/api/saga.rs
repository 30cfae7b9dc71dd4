use std::{borrow::Cow, fmt, marker::PhantomData};

use amends_core::{
    Json, Link, Timestamp,
    rules::{self, Awaited, Cancelled, Offer, Status, StepSummary},
};

use super::flow::{Flow, Step};
use crate::error::Error;

/// What the starter knows of a saga. It can lag behind the other services.
pub struct Saga<F> {
    flow: Cow<'static, amends_core::Flow>,
    view: amends_core::Saga,
    now: Timestamp,
    of: PhantomData<fn() -> F>,
}

impl<F: Flow> Saga<F> {
    /// Where the saga stands.
    pub fn status(&self) -> Status {
        rules::status(&self.flow, &self.view)
    }

    /// The version of the flow that it began with, which need not be that of `F`.
    pub fn version(&self) -> u32 {
        self.view.version
    }

    /// Each step with its state and references, in the order declared.
    pub fn steps(&self) -> Vec<StepSummary> {
        rules::steps(&self.flow, &self.view)
    }

    /// Whom the saga waits for.
    pub fn awaited(&self) -> Vec<Awaited> {
        rules::awaited(&self.flow, &self.view)
    }

    /// What can safely be done with it now, each with a preview.
    pub fn offers(&self) -> Vec<Offer> {
        rules::offers(&self.flow, &self.view, self.now)
    }

    /// What has come of a request to stop. One that lost a race with the pivot turns [`Cancelled::TooLate`].
    pub fn cancellation(&self) -> Option<Cancelled> {
        rules::cancellation(&self.flow, &self.view)
    }

    /// How it stands to other sagas.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.view.links.iter()
    }

    /// What the saga was started with.
    pub fn input(&self) -> Result<F::Input, Error> {
        Ok(self.view.input.decode()?)
    }

    /// Why step `S` was rejected, if it was. For a list, why the first of its items was that was.
    pub fn rejection<S: Step<Flow = F>>(&self) -> Result<Option<S::Rejection>, Error> {
        let names = self.flow.step(S::NAME).into_iter().flat_map(|step| self.view.names(step));
        let mut records =
            names.filter_map(|name| self.view.steps.get(&name)).filter(|record| record.rejection.is_some());
        Ok(records.find_map(|record| record.output.as_ref()).map(Json::decode).transpose()?)
    }

    pub(super) fn new(flow: Cow<'static, amends_core::Flow>, view: amends_core::Saga, now: Timestamp) -> Self {
        Self { flow, view, now, of: PhantomData }
    }
}

impl<F: Flow> fmt::Debug for Saga<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saga").field("id", &self.view.id).field("status", &self.status()).finish_non_exhaustive()
    }
}

//! An example system, and questions for its providers' and services' own records.

use std::ops::{Deref, DerefMut};

use amends_base::KafkaSettings;
use amends_core::{
    StepState,
    wire::{
        Action, Decision, Entry, Happening, ManualReceipt, StuckStep, Subject,
        console::{Case, SagaDetail},
    },
};
use demo::{Broker, Example, System, people::ON_CALL};
use providers::{Operation, Provider};
use reqwest::Method;
use serde_json::Value;

use super::{Console, Servers, becomes, failed, rig::show_logs, rows, succeeded};
use crate::Result;

pub(crate) struct Scene(pub(crate) System);

impl Scene {
    pub(crate) async fn of(example: Example, settings: &[(&str, &str)]) -> Result<Self> {
        let servers = Servers::shared()?;
        let broker = Broker::real(example, KafkaSettings::new(&servers.kafka)?)?;
        System::start(example, &servers.postgres, broker, settings).await.map(Self)
    }

    /// What the providers' own books say was done, in order.
    pub(crate) async fn effects(&self) -> Result<Vec<(Provider, Operation)>> {
        Ok(self
            .books()
            .await?
            .effects
            .into_iter()
            .map(|effect| (effect.call.provider, effect.call.operation))
            .collect())
    }

    /// How often a provider has done something.
    pub(crate) async fn count(&self, provider: Provider, operation: Operation) -> Result<usize> {
        Ok(self.effects().await?.into_iter().filter(|&effect| effect == (provider, operation)).count())
    }

    /// The key of each request that a provider had.
    pub(crate) async fn keys(&self, provider: Provider, operation: Operation) -> Result<Vec<String>> {
        let calls = self.books().await?.calls.into_iter();
        Ok(calls.filter(|call| (call.provider, call.operation) == (provider, operation)).map(|call| call.key).collect())
    }

    /// Runs a statement on a service's own database.
    pub(crate) async fn rows(&self, service: &str, query: &str) -> Result<Vec<String>> {
        rows(self.database(service).pool(), query).await
    }

    pub(crate) async fn expect<const N: usize>(&self, service: &str, query: &str, expected: [&str; N]) -> Result {
        becomes(expected, async || self.rows(service, query).await)
            .await
            .map_err(|error| error.context(query.to_owned()))
    }

    /// Waits until a service's steps wait, and none of them has a worker.
    pub(crate) async fn holds_no_worker(&self, service: &str) -> Result {
        self.expect(service, "SELECT DISTINCT lease IS NULL FROM amends.tasks WHERE step IS NOT NULL", ["true"]).await
    }

    /// Waits until the front door shows a saga with `status`.
    pub(crate) async fn shown(&self, path: &str, status: &str) -> Result<Value> {
        let fetch = async || Ok::<_, anyhow::Error>(self.front(Method::GET, path, &Value::Null).await?.1);
        becomes(status, async || Ok(fetch().await?["status"].clone())).await?;
        fetch().await
    }

    /// Posts nothing to the front door.
    pub(crate) async fn press(&self, path: &str) -> Result<(u16, Value)> {
        self.front(Method::POST, path, &Value::Null).await
    }

    /// What `amends` prints, given `arguments` split at spaces.
    pub(crate) fn amends(&self, arguments: &str) -> Result<String> {
        self.amends_as(ON_CALL, arguments)
    }

    pub(crate) fn amends_as(&self, name: &str, arguments: &str) -> Result<String> {
        succeeded(Console::cli_at(&self.url("console"), &self.token(name), arguments)?)
    }

    pub(crate) fn amends_refuses(&self, arguments: &str) -> Result<String> {
        failed(Console::cli_at(&self.url("console"), &self.token(ON_CALL), arguments)?)
    }

    /// Why the console does not pass an action on.
    pub(crate) async fn refusal(&self, case: &Case, action: Action, decision: Decision) -> String {
        self.work(case, action, decision).await.expect_err("it was taken").to_string()
    }
}

impl Deref for Scene {
    type Target = System;

    fn deref(&self) -> &System {
        &self.0
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut System {
        &mut self.0
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        show_logs(self.logs());
    }
}

#[track_caller]
pub(crate) fn stuck(case: &Case) -> &StuckStep {
    let Subject::Step(stuck) = &case.subject else { panic!("{case:?}") };
    stuck
}

pub(crate) fn states(saga: &SagaDetail) -> Vec<StepState> {
    saga.steps.iter().map(|step| step.state).collect()
}

/// The first entry of a kind for `step`.
#[track_caller]
pub(crate) fn entry<'a>(saga: &'a SagaDetail, step: &str, happening: Happening) -> &'a Entry {
    let found = saga.timeline.iter().find(|entry| (&*entry.step, entry.happening) == (step, happening));
    found.unwrap_or_else(|| panic!("`{step}` has no {happening}:\n{}", amends_cli::render::saga(saga)))
}

pub(crate) fn actions(offers: &[amends::Offer]) -> Vec<Action> {
    offers.iter().map(|offer| offer.action).collect()
}

pub(crate) fn because(reason: &str) -> Decision {
    Decision { reason: Some(reason.to_owned()), ..Decision::default() }
}

pub(crate) fn by_hand(happened: bool, reference: Option<&str>) -> Decision {
    let text = str::to_owned;
    let receipt = ManualReceipt {
        happened,
        target: text("the order"),
        observed: text("live"),
        action: text("phoned them"),
        reference: reference.map(text),
        evidence: text("ticket 12"),
        limits: text("none known"),
    };
    Decision { receipt: Some(receipt), ..Decision::default() }
}

//! What a user does with a running system: at its front door, with its providers and at its console.

use amends_core::{
    StepState,
    rules::Status,
    wire::{
        Action, Decision,
        console::{Case, CaseState, SagaDetail},
    },
};
use amends_test::eventually;
use anyhow::{Context, ensure};
use providers::{Books, Fault, Finish, Operation, Provider};
use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::System;

impl System {
    /// Sends a request to the starter, under a new `Idempotency-Key`. Returns the status and the body.
    pub async fn front(&self, method: Method, path: &str, body: &Value) -> anyhow::Result<(u16, Value)> {
        let request = self.http.request(method, format!("{}{path}", self.url(self.example.services()[0])));
        let response = request.header("idempotency-key", Uuid::new_v4().to_string()).json(body).send().await?;
        Ok((response.status().as_u16(), response.json().await.unwrap_or_default()))
    }

    /// Starts a saga at the front door, and returns its id.
    pub async fn begin(&self, method: Method, path: &str, input: &Value) -> anyhow::Result<String> {
        let (status, answer) = self.front(method, path, input).await?;
        Ok(answer["id"].as_str().with_context(|| format!("{path} answered {status}: {answer}"))?.to_owned())
    }

    /// Posts a trip with the given class of car to `path`.
    pub async fn book(&self, path: &str, car: &str) -> anyhow::Result<String> {
        self.begin(
            Method::POST,
            path,
            &json!({ "customer": "C-17", "flight": "LX-318", "hotel": "harbour", "car": car }),
        )
        .await
    }

    /// Publishes the document `name` under the saga `id`, which may have a query behind it.
    pub async fn publish(&self, id: &str, name: &str) -> anyhow::Result<String> {
        let document = json!({ "name": name, "recipient": "R-9", "resource": format!("shelf-{name}") });
        self.begin(Method::PUT, &format!("/documents/{id}"), &document).await
    }

    /// Takes a customer on under the saga `id`.
    pub async fn onboard(&self, id: &str, needs_approval: bool) -> anyhow::Result<String> {
        let customer = json!({ "customer": format!("C-{id}"), "needs_approval": needs_approval });
        self.begin(Method::PUT, &format!("/onboardings/{id}"), &customer).await
    }

    /// Makes a provider misbehave.
    pub async fn fault(&self, provider: Provider, operation: Operation, fault: Fault) -> anyhow::Result<()> {
        self.tell_providers(Method::PUT, &format!("/faults/{provider}/{operation}"), &json!(fault)).await
    }

    /// Makes it behave again.
    pub async fn recover(&self, provider: Provider, operation: Operation) -> anyhow::Result<()> {
        self.tell_providers(Method::DELETE, &format!("/faults/{provider}/{operation}"), &Value::Null).await
    }

    /// Has a provider end a request that it only accepted.
    pub async fn finish(&self, key: &str, refuse: bool, webhooks: u8) -> anyhow::Result<()> {
        self.tell_providers(Method::POST, "/finish", &json!(Finish { key: key.to_owned(), refuse, webhooks })).await
    }

    /// Sends the providers any of their requests that has no answer.
    pub async fn tell_providers(&self, method: Method, path: &str, body: &Value) -> anyhow::Result<()> {
        self.http
            .request(method, format!("{}{path}", self.url("providers")))
            .json(body)
            .send()
            .await?
            .error_for_status()?;
        Ok(())
    }

    /// The providers' own records.
    pub async fn books(&self) -> anyhow::Result<Books> {
        Ok(self.http.get(format!("{}/books", self.url("providers"))).send().await?.json().await?)
    }

    /// Waits until a provider other than the authority has had a request under `key`.
    pub async fn called(&self, key: &str) -> anyhow::Result<()> {
        eventually(&format!("a call under {key}"), async || {
            let calls = self.books().await?.calls;
            ensure!(
                calls.iter().any(|call| call.key == key && call.operation != Operation::Grant),
                "the calls are {calls:?}"
            );
            Ok(())
        })
        .await
    }

    /// Waits until the console's saga passes `test`.
    pub async fn until(&self, id: &str, what: &str, test: impl Fn(&SagaDetail) -> bool) -> anyhow::Result<SagaDetail> {
        eventually(&format!("{id} {what}"), async || {
            let saga = self.console().saga(id, None).await?;
            ensure!(test(&saga), "{}", amends_cli::render::saga(&saga));
            Ok(saga)
        })
        .await
    }

    /// Waits until the console has `step` in `state`.
    pub async fn reaches(&self, id: &str, step: &str, state: StepState) -> anyhow::Result<SagaDetail> {
        let is_there = |saga: &SagaDetail| saga.steps.iter().any(|one| (&*one.step, one.state) == (step, state));
        self.until(id, &format!("to have `{step}` {state}"), is_there).await
    }

    /// Waits until the console has the whole of a saga that has come to rest with `status`.
    pub async fn at_rest(&self, id: &str, status: Status) -> anyhow::Result<SagaDetail> {
        self.until(id, &format!("to be {status}"), |saga| {
            // Each service's news comes by its own topic, so a step's history can trail the status.
            let is_stopping = !saga.cancels.is_empty() || saga.steps.iter().any(|step| step.state == StepState::Failed);
            let is_whole = saga.steps.iter().all(|step| match step.state {
                StepState::NotWanted => true,
                StepState::Pending => !is_stopping || !status.has_ended(),
                state => saga.timeline.iter().any(|entry| (&entry.step, entry.state) == (&step.step, state)),
            });
            let open = saga.cases.iter().filter(|case| case.state == CaseState::Open).count();
            let is_settled = saga.cases.iter().all(|case| case.state != CaseState::InHand);
            let with_a_person = |step: &str| {
                saga.offers.iter().any(|offer| offer.step.as_deref() == Some(step) && offer.phase.is_some())
            };
            saga.summary.status == status
                && is_whole
                && is_settled
                && open == saga.awaited.len()
                && saga.awaited.iter().all(|one| with_a_person(&one.step))
        })
        .await
    }

    /// Waits until a saga is at rest with one open case, and returns that with its offers.
    pub async fn case_of(&self, id: &str) -> anyhow::Result<Case> {
        eventually(&format!("{id} to have one case"), async || {
            let saga = self.at_rest(id, Status::InterventionRequired).await?;
            let [case] = &saga.cases.iter().filter(|case| case.state == CaseState::Open).collect::<Vec<_>>()[..] else {
                anyhow::bail!("{}", amends_cli::render::saga(&saga))
            };
            let case = self.console().case(case.id).await?;
            ensure!(case.offers.iter().any(|offer| offer.phase.is_some()), "{case:?}");
            Ok(case)
        })
        .await
    }

    /// Answers a case as it was seen, in the name of `on-call`.
    pub async fn work(&self, case: &Case, action: Action, decision: Decision) -> anyhow::Result<()> {
        let decision = Decision { version: Some(case.version), ..decision };
        self.console().ask(case.id, action, &decision).await.map(drop)
    }
}

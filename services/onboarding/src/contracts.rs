//! Stages the contract as a draft, and sends it for signing: for some customers, only once it is approved.

use std::time::Duration;

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::{Provider::Signing, Request};
use sqlx::PgPool;
use topics::{
    Refused,
    onboarding::{Customer, Ordered, v1, v2},
};

use crate::Release;

const POLICY: &str = "contracts/4";

struct Drafts;

struct Sender<S: Step> {
    signing: Supplier<S>,
    pool: PgPool,
    answer_time: Duration,
}

pub(crate) async fn build(service: Service, setup: &Setup, release: Release) -> anyhow::Result<Service> {
    common::migrate(&service, include_str!("../migrations/0001_contracts.sql")).await?;
    let (pool, terms) =
        (service.pool(), setup.contract()?.policy(POLICY).escalate_to("legal", Duration::from_hours(8)));
    release.register(
        service,
        &|service| {
            Ok(service.step(v1::Draft, Drafts).external_step(v1::Dispatch, Sender::new(setup, &pool)?, terms.clone()))
        },
        &|service| {
            Ok(service.step(v2::Draft, Drafts).external_step(v2::Dispatch, Sender::new(setup, &pool)?, terms.clone()))
        },
    )
}

impl<S: Step<Flow: Flow<Input = Customer>, Output = ()>> Run<S> for Drafts {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<S>) -> StepResult<S> {
        let text = format!("the usual terms, for {}", cx.input().customer.as_str());
        sqlx::query("INSERT INTO drafts VALUES ($1, $2)").bind(cx.saga_id()).bind(text).execute(tx).await?;
        Ok(())
    }
}

impl<S: Step<Flow: Flow<Input = Customer>, Output = ()>> Undo<S> for Drafts {
    async fn undo(&self, tx: &mut PgConnection, cx: &Context<S>, (): ()) -> UndoResult {
        sqlx::query("UPDATE drafts SET discarded_at = now() WHERE saga = $1").bind(cx.saga_id()).execute(tx).await?;
        Ok(())
    }
}

impl<S: Ordered> Sender<S> {
    fn new(setup: &Setup, pool: &PgPool) -> anyhow::Result<Self> {
        let signing = Supplier::new(setup, Signing, |cx: &Context<S>| order(&cx.input().customer, ""))?;
        Ok(Self { signing, pool: pool.clone(), answer_time: setup.answer_time()? })
    }

    /// The draft's text, and its hash.
    async fn draft(&self, cx: &Context<S>) -> Result<(String, String), Failure> {
        let read =
            sqlx::query_as("SELECT text, encode(sha256(convert_to(text, 'UTF8')), 'hex') FROM drafts WHERE saga = $1");
        read.bind(cx.saga_id()).fetch_one(&self.pool).await.map_err(|error| Failure::new(error).unsent())
    }
}

impl<S: Ordered> Call<S> for Sender<S> {
    async fn authorize(&self, cx: &Context<S>) -> Result<Ruling, Failure> {
        let (_, hash) = self.draft(cx).await?;
        Ok(if cx.input().needs_approval && !cx.is_approved(&hash) {
            Ruling::review(POLICY, "this customer's contract needs approval before it is sent", &hash, self.answer_time)
        } else {
            Ruling::allow(POLICY)
        })
    }

    async fn call(&self, cx: &Context<S>) -> StepResult<S> {
        let (text, hash) = self.draft(cx).await?;
        if cx.input().needs_approval && !cx.is_approved(&hash) {
            return Err(Failure::new("the draft has changed since the authority was asked").unsent().into());
        }
        let request = Request::Order(order(&cx.input().customer, &text)?);
        self.signing.send(cx, request).await.map_err(|error| error.map(Refused::from))
    }
}

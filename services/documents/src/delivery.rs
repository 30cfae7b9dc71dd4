//! Delivers the document, and withdraws it. The authority is asked before each call to the courier.

use std::time::Duration;

use amends::{Answer, StepError, prelude::*};
use common::{Setup, Supplier, order};
use providers::Provider::Courier;
use topics::{Receipt, document::Deliver};

struct Delivery(Supplier<Deliver>);

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let courier =
        Supplier::new(setup, Courier, |cx: &Context<Deliver>| order(&cx.input().recipient, cx.input().name.as_str()))?;
    let terms = setup
        .contract()?
        .with_lookup()
        .evidence("the courier's reference")
        .policy("delivery/3")
        .known_limits("the recipient may have kept a copy")
        .escalate_to("records-office", Duration::from_hours(4));
    let service = service.external_step(Deliver, Delivery(courier), terms);
    common::webhook::listen(service, setup, Answer::of::<Deliver>)
}

impl Call<Deliver> for Delivery {
    async fn authorize(&self, cx: &Context<Deliver>) -> Result<Ruling, Failure> {
        let grant = self.0.grant(cx).await?;
        Ok(match grant.capability {
            Some(token) => Ruling::allow(grant.policy).capability(token, Duration::from_secs(30)),
            None => Ruling::deny(grant.policy, "this service's access to the courier has been revoked"),
        })
    }

    async fn call(&self, cx: &Context<Deliver>) -> StepResult<Deliver> {
        self.0.call(cx).await
    }

    async fn look_up(&self, cx: &Context<Deliver>) -> Found<Deliver> {
        self.0.look_up(cx).await
    }
}

impl CallUndo<Deliver> for Delivery {
    /// It names the delivery and not the document, so the courier leaves a newer one alone.
    async fn undo(&self, cx: &Context<Deliver>, delivery: Receipt) -> UndoResult {
        self.0.undo(cx, delivery).await
    }

    async fn look_up_undo(&self, cx: &Context<Deliver>) -> Result<Option<()>, StepError<Obstacle>> {
        self.0.look_up_undo(cx).await
    }
}

//! Tells the recipient. That cannot be taken back, so its compensation is a second message.

use amends::prelude::*;
use common::{Setup, Supplier, order};
use providers::{Provider::Mail, Request};
use topics::{Receipt, document::Notify};

struct Notices(Supplier<Notify>);

pub(crate) fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    let mail = Supplier::new(setup, Mail, |cx: &Context<Notify>| {
        order(&cx.input().recipient, &format!("notice of {}", cx.input().name.as_str()))
    })?;
    let terms = setup.contract()?.known_limits("the notification may have been seen");
    Ok(service.external_step(Notify, Notices(mail), terms))
}

impl Call<Notify> for Notices {
    async fn call(&self, cx: &Context<Notify>) -> StepResult<Notify> {
        self.0.call(cx).await
    }
}

impl CallUndo<Notify> for Notices {
    async fn undo(&self, cx: &Context<Notify>, notice: Receipt) -> UndoResult {
        let text = format!("correction of {}: {}", notice.reference, cx.motive().unwrap_or_default());
        self.0.send(cx, Request::Order(order(&cx.input().recipient, &text)?)).await.map(drop)
    }
}

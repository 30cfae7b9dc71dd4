//! Calling a provider, and telling its final word from everything else.

use std::time::Duration;

use amends::{StepError, prelude::*};
use providers::{Answer, Grant, Order, Provider, Request};
use reqwest::{Method, RequestBuilder, StatusCode, header};
use serde::de::DeserializeOwned;
use topics::{Code, Receipt, Refused};
use url::Url;

use crate::Setup;

/// The code of a step that places one order with a provider, and of its undo or its confirmation.
pub struct Supplier<S: Step> {
    provider: Provider,
    order: fn(&Context<S>) -> Result<Order, Failure>,
    http: reqwest::Client,
    url: Url,
    answer_time: Duration,
    term: Term,
    is_a_hold: bool,
}

type Outcome = Result<Receipt, StepError<Obstacle>>;

/// An order with no price.
pub fn order(customer: &Code, item: &str) -> Result<Order, Failure> {
    Ok(Order { customer: customer.as_str().to_owned(), item: item.to_owned(), ..Order::default() })
}

impl<S: Step> Supplier<S> {
    /// A supplier at `PROVIDERS_URL`, which places the order that `order` makes.
    pub fn new(
        setup: &Setup,
        provider: Provider,
        order: fn(&Context<S>) -> Result<Order, Failure>,
    ) -> anyhow::Result<Self> {
        let lasts = setup.duration("HOLD_TIME", Duration::from_mins(15))?;
        let term = Term::of(lasts).margin(setup.duration("HOLD_MARGIN", lasts / 5)?);
        Ok(Self {
            provider,
            order,
            http: setup.http.clone(),
            url: setup.providers()?,
            answer_time: setup.answer_time()?,
            term,
            is_a_hold: false,
        })
    }

    /// As [`new`](Self::new), for an order that the provider only holds, for `HOLD_TIME`.
    pub fn holding(
        setup: &Setup,
        provider: Provider,
        order: fn(&Context<S>) -> Result<Order, Failure>,
    ) -> anyhow::Result<Self> {
        Ok(Self { is_a_hold: true, ..Self::new(setup, provider, order)? })
    }

    /// Has the provider do `request` under the key of `cx`.
    pub async fn send(&self, cx: &Context<S>, request: Request) -> Outcome {
        cx.bind(&request).await?;
        let post = self.request(Method::POST, self.provider, &["requests"]).header("idempotency-key", cx.key());
        self.read(cx, fetch(self.authorized(cx, post)?.json(&request)).await?)
    }

    /// Asks the provider what became of the key of `cx`.
    pub async fn find(&self, cx: &Context<S>) -> Result<Option<Receipt>, StepError<Obstacle>> {
        let get = self.request(Method::GET, self.provider, &["requests", cx.key()]);
        fetch::<Option<Answer>>(self.authorized(cx, get)?).await?.map(|answer| self.read(cx, answer)).transpose()
    }

    /// Whether the customer has used what they were given.
    pub async fn is_used(&self, receipt: &Receipt) -> Result<bool, Failure> {
        fetch(self.request(Method::GET, self.provider, &["orders", &receipt.reference, "use"])).await
    }

    /// Asks the authority about the call that `cx` is for.
    pub async fn grant(&self, cx: &Context<S>) -> Result<Grant, Failure> {
        fetch(self.request(Method::POST, Provider::Authority, &["grants"]).header("idempotency-key", cx.key())).await
    }

    fn read(&self, cx: &Context<S>, answer: Answer) -> Outcome {
        match answer {
            Answer::Done { reference, cents } => {
                cx.reference(&reference);
                if cents > 0 && cx.phase() == amends::Phase::Compensation {
                    cx.note(format_args!("the {} keeps ${}.{:02}", self.provider, cents / 100, cents % 100));
                }
                Ok(Receipt { reference, cents })
            }
            Answer::Refused(why) => reject(Obstacle::Refused(why)),
            Answer::Conflict(found) => reject(Obstacle::Conflict { expected: "its own order".to_owned(), found }),
            Answer::Accepted => accepted(&format!("the {}", self.provider), self.answer_time),
        }
    }

    fn authorized(&self, cx: &Context<S>, request: RequestBuilder) -> Result<RequestBuilder, Failure> {
        Ok(if self.provider == Provider::Courier { request.bearer_auth(cx.capability()?) } else { request })
    }

    fn request(&self, method: Method, provider: Provider, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .push(&provider.to_string())
            .extend(path);
        self.http.request(method, url)
    }
}

impl<S: Step<Output = Receipt, Rejection = Refused>> Call<S> for Supplier<S> {
    async fn call(&self, cx: &Context<S>) -> StepResult<S> {
        let order = (self.order)(cx).map_err(Failure::unsent)?;
        let order = Order { hold: self.is_a_hold.then(|| self.term.lasts()), ..order };
        self.send(cx, Request::Order(order)).await.map_err(|error| error.map(Refused::from))
    }

    async fn look_up(&self, cx: &Context<S>) -> Found<S> {
        self.find(cx).await.map_err(|error| error.map(Refused::from))
    }
}

impl<S: Step<Output = Receipt, Rejection = Refused>> CallUndo<S> for Supplier<S> {
    async fn undo(&self, cx: &Context<S>, receipt: Receipt) -> UndoResult {
        let name_it = |obstacle| match obstacle {
            Obstacle::Conflict { found, .. } => Obstacle::Conflict { expected: receipt.reference.clone(), found },
            other => other,
        };
        self.send(cx, Request::Cancel(receipt.reference.clone())).await.map(drop).map_err(|error| error.map(name_it))
    }

    async fn look_up_undo(&self, cx: &Context<S>) -> Result<Option<()>, StepError<Obstacle>> {
        Ok(self.find(cx).await?.map(drop))
    }

    async fn void(&self, cx: &Context<S>) -> UndoResult {
        self.send(cx, Request::Void(cx.step_key())).await.map(drop)
    }
}

impl<S: Step<Output = Receipt, Rejection = Refused>> CallConfirm<S> for Supplier<S> {
    fn term(&self) -> Term {
        self.term
    }

    async fn confirm(&self, cx: &Context<S>, hold: Receipt) -> UndoResult {
        self.send(cx, Request::Confirm(hold.reference)).await.map(drop)
    }

    async fn look_up_confirmation(&self, cx: &Context<S>) -> Result<Option<()>, StepError<Obstacle>> {
        Ok(self.find(cx).await?.map(drop))
    }
}

/// Only an [`Answer`] speaks for a key. A 403 or a 429 says that this one request did nothing, and
/// leaves any doubt about an earlier one as it was.
async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Failure> {
    let response = match request.send().await {
        Err(error) if error.is_connect() => return Err(Failure::new(error).unsent()),
        sent => sent?,
    };
    if response.status().is_success() {
        return Ok(response.json().await?);
    }
    let wait =
        response.headers().get(header::RETRY_AFTER).and_then(|wait| wait.to_str().ok()).unwrap_or_default().to_owned();
    let status = response.status();
    let error = format!("{status}: {}", response.text().await?);
    Err(match status {
        StatusCode::TOO_MANY_REQUESTS => Failure::new(error).unsent().retry_after(&wait),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Failure::permanent(error).unsent(),
        _ => Failure::new(error).retry_after(&wait),
    })
}

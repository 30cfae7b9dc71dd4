//! Calling a provider, and telling its final word from everything else.

use std::time::Duration;

use amends::{SettingError, Step, StepError, prelude::*};
use providers::{Answer, Order, Provider};
use reqwest::RequestBuilder;
use topics::trip::{Booking, Refused, Trip};
use url::Url;

pub(crate) struct Supplier {
    provider: Provider,
    http: reqwest::Client,
    url: Url,
}

/// What the providers promise. The limits are short, so that the example's failures come quickly.
pub(crate) fn contract() -> Contract {
    let limits = Limits::default().attempts(3).timeout(Duration::from_secs(2));
    Contract::idempotent_for(Duration::from_secs(30 * 24 * 60 * 60))
        .limits(limits.backoff(Duration::from_millis(250), Duration::from_secs(5)))
}

impl Supplier {
    pub(crate) fn from_env(provider: Provider) -> anyhow::Result<Self> {
        let url = std::env::var("PROVIDERS_URL").ok().and_then(|url| Url::parse(&url).ok());
        let wrong = || SettingError::new("PROVIDERS_URL", "must be set to a URL such as http://127.0.0.1:8702");
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(wrong)?;
        Ok(Self { provider, http: reqwest::Client::builder().build()?, url })
    }

    /// Orders `item` under the step's key.
    pub(crate) async fn order<S: Step<Flow = Trip>>(
        &self,
        cx: &Context<S>,
        item: &str,
        cents: Option<u64>,
    ) -> Result<Booking, StepError<Refused>> {
        let order = Order { customer: cx.input().customer.as_str().to_owned(), item: item.to_owned(), cents };
        match send(self.post(&["orders"]).json(&order), cx.key()).await? {
            Answer::Done { reference, cents } => {
                cx.reference(&reference);
                Ok(Booking { reference, cents })
            }
            Answer::Refused(why) => reject(Refused(why)),
        }
    }

    /// Cancels `booking` under the undo's key.
    pub(crate) async fn cancel<S: Step>(&self, cx: &Context<S>, booking: &Booking) -> UndoResult {
        match send(self.post(&["orders", &booking.reference, "cancellation"]), cx.key()).await? {
            Answer::Done { reference, cents } => {
                cx.reference(reference);
                if cents > 0 {
                    cx.note(format_args!("the {} keeps ${}.{:02}", self.provider, cents / 100, cents % 100));
                }
                Ok(())
            }
            Answer::Refused(why) => Err(Failure::permanent(format!("the {} will not cancel: {why}", self.provider))),
        }
    }

    fn post(&self, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .push(&self.provider.to_string())
            .extend(path);
        self.http.post(url)
    }
}

/// Only an [`Answer`] speaks for the key. Any error, a 403 too, leaves the outcome unknown.
async fn send(request: RequestBuilder, key: &str) -> Result<Answer, Failure> {
    match request.header("idempotency-key", key).send().await {
        Err(error) if error.is_connect() => Err(Failure::new(error).unsent()),
        sent => Ok(sent?.error_for_status()?.json().await?),
    }
}

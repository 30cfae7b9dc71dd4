//! Hearing from a provider of work that it had only accepted.

use amends::{Answer, Error, Key, Obstacle, Phase, Service, SettingError};
use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode, header},
    routing::post,
};
use providers::Webhook;
use sqlx::PgPool;
use subtle::ConstantTimeEq;
use topics::{Receipt, Refused};

use crate::{
    Setup,
    door::{Problem, begin, read},
};

/// Makes the answer of the step that a key is for.
pub type OfStep = fn(Key, Result<Receipt, Refused>) -> Result<Answer, Error>;

/// Adds `POST /webhook`, which asks for `WEBHOOK_SECRET`.
pub fn listen(service: Service, setup: &Setup, of_step: OfStep) -> anyhow::Result<Service> {
    let secret = setup.get("WEBHOOK_SECRET").ok_or_else(|| SettingError::new("WEBHOOK_SECRET", "is not set"))?;
    let routes = Router::new().route("/webhook", post(hear)).layer(DefaultBodyLimit::max(16 * 1024));
    let state = (service.pool(), format!("Bearer {secret}"), of_step);
    Ok(service.routes(routes.with_state(state)))
}

async fn hear(
    State((pool, expected, of_step)): State<(PgPool, String, OfStep)>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(), Problem> {
    if !headers.get(header::AUTHORIZATION).is_some_and(|given| given.as_bytes().ct_eq(expected.as_bytes()).into()) {
        return Err(Problem(StatusCode::UNAUTHORIZED, "the secret is missing or wrong".to_owned()));
    }
    let Webhook { key, answer } = read(&body)?;
    let key: Key = key.parse().map_err(|error| Problem(StatusCode::BAD_REQUEST, format!("{error}")))?;
    let outcome = match answer {
        providers::Answer::Done { reference, cents } => Ok(Receipt { reference, cents }),
        providers::Answer::Refused(why) => Err(Obstacle::Refused(why)),
        providers::Answer::Conflict(found) => Err(Obstacle::Conflict { expected: "its own order".to_owned(), found }),
        providers::Answer::Accepted => return Ok(()),
    };
    let reference = outcome.as_ref().map(|receipt| receipt.reference.clone()).unwrap_or_default();
    let answer = match key.phase {
        Phase::Forward => of_step(key, outcome.map_err(Refused::from))?,
        _ => Answer::of_undo(key, outcome.map(drop))?,
    };
    let mut tx = begin(&pool).await?;
    answer.reference(reference).record(&mut tx).await?;
    Ok(tx.commit().await?)
}

use std::{
    collections::{HashMap, HashSet},
    future::pending,
    sync::Arc,
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use tokio::sync::Mutex;
use url::Url;
use uuid::Uuid;

use crate::{
    Answer, Call, Fault, Finish, Grant, Operation, Provider, Request, Webhook,
    books::{Mood, Office},
};

/// Where the providers tell of requests that they only accepted.
pub struct Webhooks {
    /// Each provider's address.
    pub urls: HashMap<Provider, Url>,
    /// The bearer token that they send.
    pub secret: String,
    /// What sends them.
    pub http: reqwest::Client,
}

#[derive(Default)]
struct World {
    office: Office,
    faults: HashMap<(Provider, Operation), Fault>,
    /// The one key that each capability is good for.
    capabilities: HashMap<String, String>,
    used: HashSet<String>,
}

struct Server {
    world: Mutex<World>,
    webhooks: Webhooks,
}

struct Refusal(Box<Response>);

type Shared = State<Arc<Server>>;
type Reply<T> = Result<Json<T>, Refusal>;

/// The routes of all the providers, over empty books.
pub fn routes(webhooks: Webhooks) -> Router {
    type Reference = Path<(Provider, String)>;
    let is_used =
        async |shared: Shared, Path((_, order)): Reference| Json(shared.world.lock().await.used.contains(&order));
    let make_use = async |shared: Shared, Path((_, order)): Reference| _ = shared.world.lock().await.used.insert(order);
    Router::new()
        .route("/{provider}/requests", post(take))
        .route("/{provider}/requests/{key}", get(look_up))
        .route("/{provider}/orders/{reference}/use", get(is_used).put(make_use))
        .route("/authority/grants", post(grant))
        .route("/faults/{provider}/{operation}", put(set_fault).delete(clear_fault))
        .route("/finish", post(finish))
        .route("/forget", post(async |shared: Shared| shared.world.lock().await.office.keys.clear()))
        .route("/books", get(async |shared: Shared| Json(shared.world.lock().await.office.books.clone())))
        .with_state(Arc::new(Server { world: Mutex::default(), webhooks }))
}

async fn take(
    shared: Shared,
    Path(provider): Path<Provider>,
    headers: HeaderMap,
    Json(request): Json<Request>,
) -> Reply<Answer> {
    let call = Call { provider, operation: request.operation(), key: key(&headers)? };
    let fault = admit(&shared, &call, &headers).await?;
    let mood = match fault {
        Some(Fault::Refuse) => Mood::Unwilling,
        Some(Fault::AnswerLater) => Mood::Slow,
        _ => Mood::Willing,
    };
    let mut world = shared.world.lock().await;
    if fault == Some(Fault::IgnoreKeys) {
        world.office.keys.remove(&call.key);
    }
    let answer = world.office.answer(&call, request, mood);
    drop(world);
    let answer =
        answer.ok_or_else(|| refusal(StatusCode::UNPROCESSABLE_ENTITY, "this key was used for another request"))?;
    match fault {
        Some(Fault::LoseReply | Fault::IgnoreKeys) => pending().await,
        Some(Fault::Linger) => {
            while shared.world.lock().await.faults.get(&(provider, call.operation)) == Some(&Fault::Linger) {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
        Some(Fault::WebhookFirst) => {
            shared.webhooks.send(provider, Webhook { key: call.key, answer }).await;
            return Ok(Json(Answer::Accepted));
        }
        _ => {}
    }
    Ok(Json(answer))
}

async fn look_up(
    shared: Shared,
    Path((provider, key)): Path<(Provider, String)>,
    headers: HeaderMap,
) -> Reply<Option<Answer>> {
    let call = Call { provider, operation: Operation::LookUp, key };
    admit(&shared, &call, &headers).await?;
    Ok(Json(shared.world.lock().await.office.outcomes.get(&call.key).cloned()))
}

async fn grant(shared: Shared, headers: HeaderMap) -> Reply<Grant> {
    let call = Call { provider: Provider::Authority, operation: Operation::Grant, key: key(&headers)? };
    if admit(&shared, &call, &headers).await? == Some(Fault::Refuse) {
        return Ok(Json(Grant { policy: "access/8".to_owned(), capability: None }));
    }
    let capability = format!("cap-{}", Uuid::new_v4().simple());
    shared.world.lock().await.capabilities.insert(capability.clone(), call.key);
    Ok(Json(Grant { policy: "access/7".to_owned(), capability: Some(capability) }))
}

/// Notes a call, and plays the faults that come before any work. It returns the others.
async fn admit(shared: &Server, call: &Call, headers: &HeaderMap) -> Result<Option<Fault>, Refusal> {
    let mut world = shared.world.lock().await;
    world.office.books.calls.push(call.clone());
    let bearer = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "))
        .unwrap_or("none");
    if call.provider == Provider::Courier && world.capabilities.get(bearer) != Some(&call.key) {
        return Err(refusal(StatusCode::UNAUTHORIZED, "the capability is not for this key"));
    }
    let fault = world.faults.get(&(call.provider, call.operation)).cloned();
    drop(world);
    match fault {
        Some(Fault::Stall) => pending().await,
        Some(Fault::Forbid) => Err(refusal(StatusCode::FORBIDDEN, format!("these credentials have expired: {bearer}"))),
        Some(Fault::Fail) => Err(refusal(StatusCode::SERVICE_UNAVAILABLE, "down for maintenance")),
        Some(Fault::RateLimit(wait)) => {
            Err(refusal(StatusCode::TOO_MANY_REQUESTS, ([(header::RETRY_AFTER, wait)], "slow down")))
        }
        fault => Ok(fault),
    }
}

async fn finish(shared: Shared, Json(Finish { key, refuse, webhooks }): Json<Finish>) -> StatusCode {
    let finished = shared.world.lock().await.office.finish(&key, if refuse { Mood::Unwilling } else { Mood::Willing });
    let Some((provider, answer)) = finished else { return StatusCode::NOT_FOUND };
    for _ in 0..webhooks {
        shared.webhooks.send(provider, Webhook { key: key.clone(), answer: answer.clone() }).await;
    }
    StatusCode::OK
}

async fn set_fault(shared: Shared, Path(target): Path<(Provider, Operation)>, Json(fault): Json<Fault>) {
    shared.world.lock().await.faults.insert(target, fault);
}

async fn clear_fault(shared: Shared, Path(target): Path<(Provider, Operation)>) {
    shared.world.lock().await.faults.remove(&target);
}

impl Webhooks {
    /// Like a real one, it can be lost.
    async fn send(&self, provider: Provider, webhook: Webhook) {
        let Some(url) = self.urls.get(&provider) else { return };
        let sent = self.http.post(url.clone()).bearer_auth(&self.secret).json(&webhook).send().await;
        if let Err(error) = sent.and_then(reqwest::Response::error_for_status) {
            tracing::warn!(%error, key = webhook.key, "a webhook was not taken");
        }
    }
}

fn key(headers: &HeaderMap) -> Result<String, Refusal> {
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    Ok(key
        .ok_or_else(|| refusal(StatusCode::BAD_REQUEST, "the Idempotency-Key header is missing"))?
        .trim_matches('"')
        .to_owned())
}

fn refusal(status: StatusCode, body: impl IntoResponse) -> Refusal {
    Refusal(Box::new((status, body).into_response()))
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        *self.0
    }
}

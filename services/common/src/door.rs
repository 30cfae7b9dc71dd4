//! The front door of a starter: it starts sagas and shows them, and tells no other service what to do.

use amends::{Awaited, Cancelled, Error, Flow, Link, Offer, Start, Status, StepSummary};
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, Query, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sqlx::{PgConnection, PgPool, PgTransaction};

/// The largest request.
pub const BODY_LIMIT: DefaultBodyLimit = DefaultBodyLimit::max(16 * 1024);

/// A saga, as its customer is shown it.
#[derive(Serialize)]
pub struct Progress {
    /// The saga's id.
    pub id: String,
    /// Its steps.
    pub steps: Vec<StepSummary>,
    status: Status,
    /// While this is true, nothing here is to be relied on: any step may yet be undone.
    in_progress: bool,
    version: u32,
    request: serde_json::Value,
    waiting_for: Vec<Awaited>,
    cancellation: Option<Cancelled>,
    links: Vec<Link>,
    /// All that a customer, or an agent that acts for one, may ask for.
    offers: Vec<Offer>,
}

/// An error response.
pub struct Problem(pub StatusCode, pub String);

/// What a customer can ask for.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Wish {
    Cancel,
    Stop,
    TakeBack,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ties {
    supersedes: Option<String>,
    after: Option<String>,
    /// A real door would know this from its own sign-in.
    by: Option<String>,
}

/// `PUT PATH/ID` starts a saga once, `GET` shows it, and `POST PATH/ID/WISH` stops it.
pub fn routes<F: Flow>(path: &str, pool: PgPool) -> Router {
    let show = async |State(pool): State<PgPool>, Path(id): Path<String>| {
        progress::<F>(&mut *pool.acquire().await?, &id)
            .await?
            .map(Json)
            .ok_or_else(|| Problem::from(Error::NoSuchSaga(id)))
    };
    let stop =
        async |State(pool): State<PgPool>, Path((id, wish)): Path<(String, Wish)>| grant::<F>(&pool, &id, wish).await;
    Router::new()
        .route(&format!("{path}/{{id}}"), get(show).put(start::<F>))
        .route(&format!("{path}/{{id}}/{{wish}}"), post(stop))
        .layer(BODY_LIMIT)
        .with_state(pool)
}

/// Begins a request's transaction. At a stricter level it would fail whenever the saga moved meanwhile.
pub async fn begin(pool: &PgPool) -> sqlx::Result<PgTransaction<'static>> {
    pool.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await
}

/// The saga `id`, if it is one of flow `F`.
pub async fn progress<F: Flow>(connection: &mut PgConnection, id: &str) -> Result<Option<Progress>, Error> {
    let Some(saga) = F::saga(connection, id).await? else { return Ok(None) };
    Ok(Some(Progress {
        id: id.to_owned(),
        status: saga.status(),
        in_progress: !saga.status().has_ended(),
        version: saga.version(),
        request: serde_json::to_value(saga.input()?)?,
        steps: saga.steps(),
        waiting_for: saga.awaited(),
        cancellation: saga.cancellation(),
        links: saga.links().cloned().collect(),
        offers: saga.offers().into_iter().filter(|offer| offer.step.is_none()).collect(),
    }))
}

/// Passes a customer's wish on, and says what came of it.
pub async fn grant<F: Flow>(pool: &PgPool, id: &str, wish: Wish) -> Result<(StatusCode, Json<Cancelled>), Problem> {
    let (mut tx, reason) = (begin(pool).await?, "the customer asked");
    let answer = match wish {
        Wish::Cancel => F::cancel(&mut tx, id, reason).await?,
        Wish::Stop => F::stop(&mut tx, id, reason).await?,
        Wish::TakeBack => F::take_back(&mut tx, id, reason).await?,
    };
    tx.commit().await?;
    let is_under_way = matches!(answer, Cancelled::Requested | Cancelled::AlreadyStopping);
    Ok((if is_under_way { StatusCode::ACCEPTED } else { StatusCode::CONFLICT }, Json(answer)))
}

/// A start that names the request's `customer` or `recipient`, for on-call to search by.
pub fn for_its_customer(body: &[u8]) -> Start {
    let request: serde_json::Value = read(body).unwrap_or_default();
    request["customer"].as_str().or(request["recipient"].as_str()).into_iter().fold(Start::default(), Start::customer)
}

/// Reads a request's body. The error names the field.
pub fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    let bad = |error: &dyn std::fmt::Display| {
        Problem(StatusCode::BAD_REQUEST, format!("the request cannot be read: {error}"))
    };
    let mut json = serde_json::Deserializer::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body));
    let request = serde_path_to_error::deserialize(&mut json).map_err(|error| bad(&error))?;
    json.end().map(|()| request).map_err(|error| bad(&error))
}

async fn start<F: Flow>(
    State(pool): State<PgPool>,
    Path(id): Path<String>,
    Query(ties): Query<Ties>,
    body: Bytes,
) -> Result<(StatusCode, Json<Option<Progress>>), Problem> {
    let how = ties.by.into_iter().fold(for_its_customer(&body), Start::requested_by);
    let how = ties.supersedes.into_iter().fold(how, Start::supersedes);
    let (input, mut tx) = (read(&body)?, begin(&pool).await?);
    F::start_with(&mut tx, &id, &input, ties.after.into_iter().fold(how, Start::after)).await?;
    let progress = progress::<F>(&mut tx, &id).await?;
    tx.commit().await?;
    Ok((StatusCode::ACCEPTED, Json(progress)))
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Name(_) => StatusCode::BAD_REQUEST,
            Error::NoSuchSaga(_) | Error::NoSuchKey(_) => StatusCode::NOT_FOUND,
            Error::Saga(_) => StatusCode::UNPROCESSABLE_ENTITY,
            _ => {
                tracing::error!(%error, "a request failed");
                return Self(StatusCode::SERVICE_UNAVAILABLE, "send the same request again".to_owned());
            }
        };
        Self(status, error.to_string())
    }
}

impl From<sqlx::Error> for Problem {
    fn from(error: sqlx::Error) -> Self {
        Error::from(error).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}

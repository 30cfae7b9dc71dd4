//! The front door. It starts trips and shows them, and tells no other service what to do.

use amends::{Awaited, Error, Status, StepSummary, prelude::*};
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Serialize;
use sqlx::{
    PgPool, SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};
use topics::trip::{Request, Trip};

pub(crate) async fn service() -> anyhow::Result<Service> {
    let service = Service::from_env("bookings").await?;
    let trips = include_str!("../migrations/0001_trips.sql").into_sql_str();
    let trips = Migration::new(1, "trips".into(), MigrationType::Simple, trips, false);
    Migrator::with_migrations(vec![trips]).run(&service.pool()).await?;

    let routes = Router::new().route("/trips", post(start)).route("/trips/{id}", get(show));
    let routes = routes.layer(DefaultBodyLimit::max(16 * 1024)).with_state(service.pool());
    Ok(service.starts(Trip).routes(routes))
}

#[derive(Serialize)]
struct Itinerary {
    id: String,
    status: Status,
    /// While this is true, nothing below is to be relied on: any booking may yet be cancelled.
    in_progress: bool,
    request: Request,
    steps: Vec<StepSummary>,
    waiting_for: Vec<Awaited>,
}

struct Problem(StatusCode, String);

/// Starts a trip, once for each `Idempotency-Key`.
async fn start(State(pool): State<PgPool>, headers: HeaderMap, body: Bytes) -> Result<Response, Problem> {
    let request = read_request(&body)?;
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok()).map(|key| key.trim_matches('"'));
    let key = key.filter(|key| (1..=255).contains(&key.len())).ok_or_else(|| {
        Problem(StatusCode::BAD_REQUEST, "the Idempotency-Key header must be 1 to 255 ASCII characters".to_owned())
    })?;

    let mut tx = pool.begin().await?;
    // The empty update waits for a request with the same key that is still in flight.
    let number = "
        WITH known AS (SELECT number FROM trips WHERE idempotency_key = $1),
        added AS (
            INSERT INTO trips (idempotency_key) SELECT $1 WHERE NOT EXISTS (TABLE known)
            ON CONFLICT (idempotency_key) DO UPDATE SET idempotency_key = $1 RETURNING number
        )
        TABLE known UNION ALL TABLE added";
    let number: i64 = sqlx::query_scalar(number).bind(key).fetch_one(&mut *tx).await?;
    let id = format!("T-{number}");
    Trip::start(&mut tx, &id, &request).await?;
    let itinerary = itinerary(&mut tx, id).await?;
    tx.commit().await?;
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/trips/{}", itinerary.id))], Json(itinerary))
        .into_response())
}

async fn show(State(pool): State<PgPool>, Path(id): Path<String>) -> Result<Json<Itinerary>, Problem> {
    itinerary(&mut *pool.acquire().await?, id).await.map(Json)
}

async fn itinerary(connection: &mut PgConnection, id: String) -> Result<Itinerary, Problem> {
    let saga = Trip::saga(connection, &id).await?;
    let saga = saga.ok_or_else(|| Problem(StatusCode::NOT_FOUND, "there is no such trip".to_owned()))?;
    let status = saga.status();
    Ok(Itinerary {
        id,
        status,
        in_progress: !status.has_ended(),
        request: saga.input()?,
        steps: saga.steps(),
        waiting_for: saga.awaited(),
    })
}

fn read_request(body: &[u8]) -> Result<Request, Problem> {
    let bad =
        |error: &dyn std::fmt::Display| Problem(StatusCode::BAD_REQUEST, format!("the trip cannot be read: {error}"));
    let mut json = serde_json::Deserializer::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body));
    let request = serde_path_to_error::deserialize(&mut json).map_err(|error| bad(&error))?;
    json.end().map(|()| request).map_err(|error| bad(&error))
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if let Error::Saga(_) = error {
            return Self(StatusCode::UNPROCESSABLE_ENTITY, "this Idempotency-Key was used for another trip".to_owned());
        }
        tracing::error!(%error, "a request failed");
        Self(StatusCode::SERVICE_UNAVAILABLE, "try again, with the same Idempotency-Key".to_owned())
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

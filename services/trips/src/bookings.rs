//! The front door. It starts trips, shows them, and asks customers when a hotel is full.

use std::time::Duration;

use amends::{Answer, Error, Started, StepState, prelude::*};
use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use common::{
    Setup,
    door::{self, Problem, Progress, Wish},
};
use serde::Deserialize;
use sqlx::PgPool;
use topics::{
    Refused,
    held_trip::HeldTrip,
    tour::{Offer, Tour},
    trip::{Requested, Trip},
};

#[derive(Clone)]
struct Bookings {
    pool: PgPool,
    deadline: Duration,
    answer_time: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    yes: bool,
}

pub(crate) async fn build(service: Service, setup: &Setup) -> anyhow::Result<Service> {
    common::migrate(&service, include_str!("../migrations/0001_trips.sql")).await?;
    let deadline = setup.duration("TRIP_DEADLINE", Duration::from_mins(15))?;
    let bookings = Bookings { pool: service.pool(), deadline, answer_time: setup.answer_time()? };
    let routes = Router::new()
        .route("/trips", post(start::<Trip>))
        .route("/held-trips", post(start::<HeldTrip>))
        .route("/tours", post(start::<Tour>))
        .route("/trips/{id}", get(show))
        .route("/trips/{id}/cancel", post(cancel))
        .route("/trips/{id}/other-hotel", post(choose))
        .layer(door::BODY_LIMIT)
        .with_state(bookings.clone());
    Ok(service.starts(Trip).starts(HeldTrip).starts(Tour).step(Offer, bookings).routes(routes))
}

impl Run<Offer> for Bookings {
    async fn run(&self, _: &mut PgConnection, _: &Context<Offer>) -> StepResult<Offer> {
        ask("the customer", self.answer_time)
    }
}

/// Starts a trip, once for each `Idempotency-Key`.
async fn start<F: Flow>(
    State(bookings): State<Bookings>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Problem> {
    let request: F::Input = door::read(&body)?;
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok()).map(|key| key.trim_matches('"'));
    let key = key.filter(|key| (1..=255).contains(&key.len())).ok_or_else(|| {
        Problem(StatusCode::BAD_REQUEST, "the Idempotency-Key header must be 1 to 255 ASCII characters".to_owned())
    })?;

    let mut tx = door::begin(&bookings.pool).await?;
    // The empty update waits for a request with the same key that is still in flight.
    let number = "
        WITH known AS (SELECT number, request = $2 FROM trips WHERE idempotency_key = $1),
        added AS (
            INSERT INTO trips (idempotency_key, request) SELECT $1, $2 WHERE NOT EXISTS (TABLE known)
            ON CONFLICT (idempotency_key) DO UPDATE SET idempotency_key = $1 RETURNING number, request = $2
        )
        TABLE known UNION ALL TABLE added";
    let asked = serde_json::to_string(&(F::declaration().name, &request)).map_err(Error::from)?;
    let (number, is_the_same): (i64, bool) = sqlx::query_as(number).bind(key).bind(asked).fetch_one(&mut *tx).await?;
    if !is_the_same {
        return Err(Problem(
            StatusCode::UNPROCESSABLE_ENTITY,
            "this Idempotency-Key was used for another trip".to_owned(),
        ));
    }
    let id = format!("T-{number}");
    if F::start_with(&mut tx, &id, &request, door::for_its_customer(&body).deadline(bookings.deadline)).await?
        == Started::Now
    {
        amends::publish(&mut tx, &door::read::<Requested>(&body)?).await?;
    }
    let itinerary = itinerary(&mut tx, &id).await?;
    tx.commit().await?;
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/trips/{id}"))], Json(itinerary)).into_response())
}

async fn show(State(bookings): State<Bookings>, Path(id): Path<String>) -> Result<Json<Progress>, Problem> {
    itinerary(&mut *bookings.pool.acquire().await?, &id).await.map(Json)
}

async fn cancel(State(Bookings { pool, .. }): State<Bookings>, Path(id): Path<String>) -> Response {
    let is_unknown = |answer: &Result<_, Problem>| matches!(answer, Err(Problem(StatusCode::NOT_FOUND, _)));
    let mut answer = door::grant::<Trip>(&pool, &id, Wish::Cancel).await;
    if is_unknown(&answer) {
        answer = door::grant::<HeldTrip>(&pool, &id, Wish::Cancel).await;
    }
    if is_unknown(&answer) {
        answer = door::grant::<Tour>(&pool, &id, Wish::Cancel).await;
    }
    answer.into_response()
}

/// Takes the customer's answer to the offer of another hotel.
async fn choose(State(bookings): State<Bookings>, Path(id): Path<String>, body: Bytes) -> Result<StatusCode, Problem> {
    let (Choice { yes }, mut tx) = (door::read(&body)?, door::begin(&bookings.pool).await?);
    if !itinerary(&mut tx, &id)
        .await?
        .steps
        .iter()
        .any(|step| step.step == Offer::NAME && step.state == StepState::Waiting)
    {
        return Err(Problem(StatusCode::CONFLICT, "no offer is open".to_owned()));
    }
    let choice = if yes { Ok(()) } else { Err(Refused("the customer said no".to_owned())) };
    Answer::to::<Offer>(&id, choice)?.record(&mut tx).await?;
    tx.commit().await?;
    Ok(StatusCode::ACCEPTED)
}

async fn itinerary(connection: &mut PgConnection, id: &str) -> Result<Progress, Problem> {
    let mut found = door::progress::<Trip>(connection, id).await?;
    if found.is_none() {
        found = door::progress::<HeldTrip>(connection, id).await?;
    }
    if found.is_none() {
        found = door::progress::<Tour>(connection, id).await?;
    }
    found.ok_or_else(|| Problem(StatusCode::NOT_FOUND, "there is no such trip".to_owned()))
}

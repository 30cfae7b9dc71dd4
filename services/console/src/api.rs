//! The JSON API. Every route asks for the token.

mod cases;
mod commands;
mod sagas;

use std::{sync::Arc, time::Duration};

use amends_base::Database;
use amends_core::{
    text::error_chain,
    wire::console::{FlowVersion, Page, Problem},
};
use axum::{
    Json, Router,
    extract::{
        DefaultBodyLimit, Request, State,
        rejection::{BytesRejection, PathRejection, QueryRejection},
    },
    http::{HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;

const MOST_ITEMS: u32 = 1000;
/// Each holds a connection to Postgres.
const REQUESTS_AT_ONCE: usize = 8;
const LONGEST_REQUEST: Duration = Duration::from_secs(25);

pub(crate) fn routes(database: Database, token: &str) -> Router {
    let api = Router::new()
        .route("/cases", get(cases::list))
        .route("/cases/{id}", get(cases::show))
        .route("/cases/{id}/payload", get(cases::payload))
        .route("/cases/{id}/record", get(cases::record))
        .route("/cases/{id}/{action}", post(commands::on_case))
        .route("/sagas", get(sagas::list))
        .route("/sagas/{id}", get(sagas::show))
        .route("/sagas/{id}/{action}", post(commands::on_saga))
        .route("/flows", get(list_flows))
        .route("/flows/{flow}/steps/{step}/{action}", post(commands::on_step))
        .route("/announce", post(commands::announce))
        .route("/requests/{id}", get(commands::show))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "the API has no such route"))
        .layer(DefaultBodyLimit::max(64 * 1024))
        .layer(middleware::from_fn_with_state(Arc::new(Semaphore::new(REQUESTS_AT_ONCE)), take_turns))
        .layer(middleware::from_fn_with_state(Sha256::digest(token).into(), authorize))
        .with_state(database);
    Router::new().nest("/api/v1", api)
}

/// An error response.
struct Refusal {
    status: StatusCode,
    error: String,
}

type Answer<T> = Result<T, Refusal>;

async fn list_flows(State(database): State<Database>) -> Answer<Json<Page<FlowVersion>>> {
    let mut tx = database.snapshot().await?;
    let items = crate::flows::list(&mut tx).await?;
    tx.commit().await?;
    Ok(Json(Page { total: items.len() as i64, items }))
}

async fn authorize(State(expected): State<[u8; 32]>, request: Request, next: Next) -> Response {
    let credentials =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    if !token.is_some_and(|token| Sha256::digest(token).as_slice().ct_eq(&expected).into()) {
        let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "the token is missing or wrong");
        return ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

async fn take_turns(State(turns): State<Arc<Semaphore>>, request: Request, next: Next) -> Answer<Response> {
    let answer = tokio::time::timeout(LONGEST_REQUEST, async {
        let _turn = turns.acquire().await;
        next.run(request).await
    });
    answer.await.map_err(|late| Refusal::database(&late))
}

/// Checks a list's `limit`, which is 100 unless given.
fn limit(asked: Option<u32>) -> Answer<i64> {
    match asked.unwrap_or(100) {
        limit @ ..=MOST_ITEMS => Ok(limit.into()),
        _ => Err(Refusal::new(StatusCode::BAD_REQUEST, format!("`limit` is at most {MOST_ITEMS}"))),
    }
}

impl Refusal {
    fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into() }
    }

    fn database(error: &(dyn std::error::Error + 'static)) -> Self {
        tracing::error!(error = error_chain(error), "a request failed");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the console's database did not answer: its log has the cause")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(Problem { error: self.error })).into_response()
    }
}

impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Self {
        Self::database(&error)
    }
}

impl From<amends::Error> for Refusal {
    fn from(error: amends::Error) -> Self {
        Self::database(&error)
    }
}

macro_rules! refuse_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Refusal {
            fn from(rejection: $rejection) -> Self {
                Self::new(rejection.status(), rejection.body_text())
            }
        }
    )*};
}

refuse_rejections!(BytesRejection, PathRejection, QueryRejection);

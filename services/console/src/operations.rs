//! All that a person can see and do. The API and the pages both come through here, so this is the one
//! place where roles are enforced, data is hidden, and the audit log is written.

pub(crate) mod audit;
mod bulks;
mod cases;
pub(crate) mod commands;
mod erasure;
mod export;
mod flows;
mod outcome;
pub(crate) mod overview;
mod privacy;
mod sagas;

use std::sync::Arc;

use amends_base::Session;
use amends_core::{
    Timestamp,
    text::{error_chain, one_line},
    wire::console::{Person, Problem, Role},
};
use axum::{
    Extension, Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
pub(crate) use cases::record_of;
pub(crate) use sagas::MAX_COUNTED;
use sqlx::PgConnection;

use crate::Console;

const MAX_ITEMS: u32 = 1000;

/// One person, at the console.
pub(crate) struct Operations {
    pub(crate) console: Arc<Console>,
    pub(crate) person: Person,
}

/// Why a request came to nothing.
#[derive(Debug, Clone)]
pub(crate) struct ApiError {
    pub(crate) status: StatusCode,
    pub(crate) error: String,
}

pub(crate) type ApiResult<T> = Result<T, ApiError>;

impl Operations {
    pub(crate) fn is(&self, role: Role) -> bool {
        self.person.role >= role
    }

    /// Lets the person do `action` to `target` only if they have `role`. A refusal is on record.
    async fn require(&self, role: Role, action: &str, target: &str) -> ApiResult<()> {
        if self.is(role) {
            return Ok(());
        }
        let error =
            format!("`{action}` needs the role {role}, and {} has the role {}", self.person.name, self.person.role);
        Err(self.audit_refusal(action, target, ApiError::new(StatusCode::FORBIDDEN, error)).await)
    }

    /// Notes that the person was refused, unless the fault is the console's own.
    async fn audit_refusal(&self, action: &str, target: &str, refusal: ApiError) -> ApiError {
        if refusal.status.is_server_error() {
            return refusal;
        }
        let note = async {
            let mut tx = self.write().await?;
            audit::append(&mut tx, &self.person.name, &format!("{action} (refused)"), target, Some(&refusal.error))
                .await?;
            tx.commit().await
        };
        let noted = note.await;
        noted.map_or_else(ApiError::from, |()| refusal)
    }

    /// Does `work`, and puts a refusal on record. By then the work's transaction has been dropped.
    async fn audited<T>(&self, action: &str, target: &str, work: impl Future<Output = ApiResult<T>>) -> ApiResult<T> {
        match work.await {
            Err(refusal) => Err(self.audit_refusal(action, target, refusal).await),
            done => done,
        }
    }

    async fn read(&self) -> sqlx::Result<Session> {
        self.console.read().await
    }

    async fn write(&self) -> sqlx::Result<Session> {
        self.console.database.begin().await
    }
}

impl Console {
    /// Begins a transaction that sees one moment, and whose queries are planned for the filters that they are given.
    pub(crate) async fn read(&self) -> sqlx::Result<Session> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = '20s'; \
            SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL work_mem = '32MB'";
        self.database.bounded(self.database.begin_with(begin)).await
    }
}

impl ApiError {
    pub(crate) fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into() }
    }

    pub(crate) fn bad(error: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error.to_string())
    }

    fn missing(error: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, error)
    }

    fn conflict(error: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, error)
    }

    pub(crate) fn database(error: &(dyn std::error::Error + 'static)) -> Self {
        tracing::error!(error = error_chain(error), "a request failed");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the console's database did not answer: its log has the cause")
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Extension(self.clone()), Json(Problem { error: self.error })).into_response()
    }
}

impl From<sqlx::Error> for ApiError {
    fn from(error: sqlx::Error) -> Self {
        Self::database(&error)
    }
}

impl From<amends::Error> for ApiError {
    fn from(error: amends::Error) -> Self {
        Self::database(&error)
    }
}

/// Checks a list's `limit`, which is 100 unless given.
fn limit(asked: Option<u32>) -> ApiResult<i64> {
    match asked.unwrap_or(100) {
        limit @ ..=MAX_ITEMS => Ok(limit.into()),
        _ => Err(ApiError::bad(format!("`limit` is at most {MAX_ITEMS}"))),
    }
}

/// What a person typed into a filter, as it would have been stored. With nothing, there is no filter.
fn typed(text: &str) -> Option<String> {
    Some(one_line(text.trim(), 1024)).filter(|text| !text.is_empty())
}

async fn clock(tx: &mut PgConnection) -> sqlx::Result<Timestamp> {
    sqlx::query_scalar("SELECT now()").fetch_one(tx).await
}

/// Text as a search sees it. Left to itself, Postgres takes `orders.DLT` for one word and `-7` for a number.
pub(crate) fn words(text: &str) -> String {
    text.replace(|character: char| !character.is_alphanumeric(), " ")
}

//! What holds for every form: sent twice it acts once, and refused it comes back with what was typed.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::{Method, StatusCode, header::LOCATION, request::Parts},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use sha2::{Digest, Sha256};

use super::{
    PageResult,
    context::{FORM_ID, FORM_PAGE, Fields, Refused},
    frame, login,
};
use crate::{
    Console,
    access::{MAX_REQUEST_BYTES, REQUEST_TIMEOUT},
    operations::ApiError,
};

/// It leaves time to hand back what was typed.
const ACTION_TIMEOUT: Duration = REQUEST_TIMEOUT.saturating_sub(Duration::from_secs(3));

pub(super) async fn handle(State(console): State<Arc<Console>>, request: Request, next: Next) -> PageResult {
    // Signing in has a secret for its answer, which must not be stored.
    if request.method() != Method::POST || request.uri().path() == "/login" {
        return Ok(next.run(request).await);
    }
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await.map_err(ApiError::bad)?;
    let fields = Fields::parse(&body)?;
    let act = next.clone().run(Request::from_parts(parts.clone(), body.clone().into()));
    let acted = tokio::time::timeout(ACTION_TIMEOUT, async {
        if fields.given(FORM_ID).is_some() { once(&console, &parts, &body, act).await } else { Ok(act.await) }
    });
    let mut response = acted.await.unwrap_or_else(|late| Err(ApiError::database(&late))).into_response();
    Ok(match response.extensions_mut().remove::<ApiError>() {
        Some(refusal) if refusal.status == StatusCode::UNAUTHORIZED => login::ask_first(&parts.uri, &fields),
        Some(refusal) => show_again(parts, Refused { fields, refusal }, next).await,
        None => response,
    })
}

/// Runs `act`, unless this very form has been carried out: then the answer is the one that it had.
///
/// The form's row stays uncommitted while it acts, so a second send waits for the first, on whichever console. The
/// row's id covers the session's form token, so only the sender can ask for it.
async fn once(console: &Console, request: &Parts, body: &Bytes, act: impl Future<Output = Response>) -> PageResult {
    let id = Sha256::new().chain_update(format!("{} ", request.uri)).chain_update(body).finalize().to_vec();
    let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; \
        SET LOCAL lock_timeout = '30s'; SET LOCAL idle_in_transaction_session_timeout = '30s'";
    let mut tx = console.form_claims.bounded(console.form_claims.begin_with(begin)).await?;
    let claim = "INSERT INTO console.sent_forms AS f (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET at = f.at RETURNING location";
    let location: String = sqlx::query_scalar(claim).bind(&id).fetch_one(&mut *tx).await?;
    if !location.is_empty() {
        tx.commit().await?;
        return Ok(Redirect::to(&location).into_response());
    }
    let response = act.await;
    let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
    let record = async move {
        let Some(location) = location else { return tx.roll_back().await };
        let record = sqlx::query("UPDATE console.sent_forms SET location = $2 WHERE id = $1").bind(&id).bind(location);
        record.execute(&mut *tx).await?;
        tx.commit().await
    };
    // The action's own answer is true whatever becomes of this.
    if let Err(error) = record.await {
        tracing::warn!(%error, "cannot record that a form was sent");
    }
    Ok(response)
}

/// The page that the form was on, with the refusal and what was typed. If that page cannot be had, those two alone.
async fn show_again(mut request: Parts, refused: Refused, next: Next) -> Response {
    let refused = Arc::new(refused);
    if !refused.refusal.status.is_server_error() {
        let page = refused.fields.given(FORM_PAGE).and_then(|page| login::own_page(&page).parse().ok());
        (request.method, request.uri) = (Method::GET, page.unwrap_or(request.uri));
        request.extensions.insert(Arc::clone(&refused));
        let page = next.run(Request::from_parts(request, Body::empty())).await;
        if page.status() == StatusCode::OK {
            return (refused.refusal.status, page).into_response();
        }
    }
    frame::refused(&refused)
}

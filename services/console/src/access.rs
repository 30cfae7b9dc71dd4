//! Who is asking, and what guards every request.
//!
//! The API takes only a bearer token, which no browser sends by itself. The pages take a session's
//! cookie or a trusted proxy's header, and so their forms carry a token against forgery.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use amends_core::{text::one_line, wire::console::Person};
use axum::{
    Router,
    extract::{ConnectInfo, DefaultBodyLimit, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use cookie::{Cookie, SameSite};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use uuid::Uuid;

use crate::{
    Console,
    operations::{ApiError, ApiResult, audit},
};

/// Enough for the largest edited payload, as a form spells it.
pub(crate) const MAX_REQUEST_BYTES: usize = 1024 * 1024;
/// Each holds a connection to Postgres.
const REQUESTS_AT_ONCE: usize = 8;
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(25);
const SESSION: Duration = Duration::from_hours(12);
const COOKIE: &str = "amends_session";
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Someone at a browser.
pub(crate) struct Visitor {
    pub(crate) person: Person,
    /// What their forms must carry.
    pub(crate) form_token: String,
    /// Otherwise the proxy signed them in, and only it can sign them out.
    pub(crate) has_session: bool,
}

pub(crate) fn guard(routes: Router<Arc<Console>>) -> Router<Arc<Console>> {
    let turns = Arc::new(Semaphore::new(REQUESTS_AT_ONCE));
    routes.layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)).layer(middleware::from_fn_with_state(turns, serve))
}

/// Whoever has the request's bearer token.
pub(crate) fn bearer(console: &Console, headers: &HeaderMap) -> Option<Person> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    console.config.holder_of(&Sha256::digest(token.trim())).filter(|_| scheme.eq_ignore_ascii_case("bearer")).cloned()
}

pub(crate) async fn visitor(console: &Console, request: &Parts) -> sqlx::Result<Option<Visitor>> {
    let visitor =
        |person, proof: &str, has_session| Visitor { person, form_token: console.secret.sign(proof), has_session };
    if let Some(person) = proxy_user(console, request) {
        let name = format!("proxy {}", person.name);
        return Ok(Some(visitor(person, &name, false)));
    }
    let Some(session) = session(&request.headers) else { return Ok(None) };
    let find = sqlx::query_as("SELECT token FROM console.sessions WHERE id = $1 AND expires_at > now()");
    let found: Vec<(Vec<u8>,)> = console.database.fetch_all(find.bind(Sha256::digest(&session).to_vec())).await?;
    Ok(found
        .first()
        .and_then(|(token,)| console.config.holder_of(token))
        .map(|person| visitor(person.clone(), &session, true)))
}

/// Begins a session for whoever has `token`, and returns its cookie. A form that is sent twice begins one.
pub(crate) async fn sign_in(console: &Console, token: &str, form: Option<Uuid>) -> ApiResult<String> {
    let hash = Sha256::digest(token.trim());
    let Some(person) = console.config.holder_of(&hash) else {
        tracing::warn!("someone tried to sign in with a wrong token");
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, "nobody has that token"));
    };
    // The token is part of it, so nobody can work a session out from the database.
    let session = console.secret.sign(&format!("session {} {}", form.unwrap_or_else(Uuid::new_v4), token.trim()));
    let begin = "
        INSERT INTO console.sessions AS s VALUES ($1, $2, now() + $3)
        ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at WHERE s.expires_at <= now()";
    let begin = sqlx::query(begin).bind(Sha256::digest(&session).to_vec()).bind(hash.to_vec()).bind(SESSION);
    let mut tx = console.database.begin().await?;
    if begin.execute(&mut *tx).await?.rows_affected() > 0 {
        audit::append(&mut tx, &person.name, "sign in", "", None).await?;
    }
    tx.commit().await?;
    Ok(cookie(console, session).to_string())
}

/// Ends the request's session, and returns the cookie that takes its place.
pub(crate) async fn sign_out(console: &Console, person: &Person, headers: &HeaderMap) -> ApiResult<String> {
    let (session, mut tx) = (session(headers).unwrap_or_default(), console.database.begin().await?);
    sqlx::query("DELETE FROM console.sessions WHERE id = $1")
        .bind(Sha256::digest(session).to_vec())
        .execute(&mut *tx)
        .await?;
    audit::append(&mut tx, &person.name, "sign out", "", None).await?;
    tx.commit().await?;
    let mut gone = cookie(console, String::new());
    gone.make_removal();
    Ok(gone.to_string())
}

/// Whoever the proxy says it is, if the request comes straight from that proxy.
fn proxy_user(console: &Console, request: &Parts) -> Option<Person> {
    let (proxy, ConnectInfo(peer)) =
        (console.config.proxy.as_ref()?, request.extensions.get::<ConnectInfo<SocketAddr>>()?);
    proxy.trusted.iter().find(|network| network.contains(&peer.ip().to_canonical()))?;
    // A proxy that adds its header behind a client's own must not make the client's count.
    let [name] = request.headers.get_all(&proxy.header).iter().collect::<Vec<_>>()[..] else { return None };
    let name = str::from_utf8(name.as_bytes()).ok().filter(|name| !name.is_empty() && one_line(name, 64) == *name)?;
    let listed = console.config.people.iter().find(|(person, _)| person.name.eq_ignore_ascii_case(name));
    match listed {
        // The first token's name is not one that the proxy's directory gives out.
        Some((person, _)) if person.name == "admin" => None,
        Some((person, _)) => Some(person.clone()),
        None => Some(Person { name: name.to_owned(), role: proxy.default_role? }),
    }
}

fn session(headers: &HeaderMap) -> Option<String> {
    let mut cookies =
        headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok()).flat_map(Cookie::split_parse);
    cookies
        .find_map(|cookie| cookie.ok().filter(|cookie| cookie.name() == COOKIE))
        .map(|cookie| cookie.value().to_owned())
}

fn cookie(console: &Console, session: String) -> Cookie<'static> {
    // Lax, so that the link in an alert finds its reader signed in.
    let cookie = Cookie::build((COOKIE, session)).path("/").http_only(true).same_site(SameSite::Lax);
    cookie.secure(console.config.url.scheme() == "https").build()
}

async fn serve(State(turns): State<Arc<Semaphore>>, request: Request, next: Next) -> Response {
    let is_from_elsewhere =
        request.headers().get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none");
    let is_safe = request.method().is_safe();
    let answer = async move {
        if is_from_elsewhere && !is_safe {
            return ApiError::new(StatusCode::FORBIDDEN, "another site may not send this").into_response();
        }
        // The body is read first, so that a slow sender takes nobody's turn.
        let (parts, body) = request.into_parts();
        let Ok(body) = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await else {
            return ApiError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a request is at most {MAX_REQUEST_BYTES} bytes"),
            )
            .into_response();
        };
        let _turn = turns.acquire().await;
        next.run(Request::from_parts(parts, body.into())).await
    };
    let answer = async move {
        let answer = tokio::time::timeout(REQUEST_TIMEOUT, answer).await;
        answer.unwrap_or_else(|late| ApiError::database(&late).into_response())
    };
    // A browser hangs up on a form when it sends that again. The first must still run to its end, and be on record.
    let mut response = if is_safe {
        answer.await
    } else {
        tokio::spawn(answer).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

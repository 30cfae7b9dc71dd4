use std::sync::Arc;

use axum::{
    extract::{Query, State},
    http::{HeaderMap, StatusCode, header::SET_COOKIE},
    response::{IntoResponse, Redirect, Response},
};
use maud::html;
use serde::Deserialize;

use super::{
    Shown, frame,
    parts::{Tone, notice},
    visit::{Fields, Posted},
};
use crate::{Console, access, desk::Refusal};

#[derive(Deserialize)]
pub(super) struct Destination {
    #[serde(default)]
    next: String,
}

pub(super) async fn show() -> Response {
    form(None)
}

pub(super) async fn sign_in(
    State(console): State<Arc<Console>>,
    Query(to): Query<Destination>,
    fields: Fields,
) -> Response {
    match access::sign_in(&console, fields.text("token")).await {
        Ok(cookie) => ([(SET_COOKIE, cookie)], Redirect::to(own_page(&to.next))).into_response(),
        Err(refusal) => form(Some(&refusal)),
    }
}

pub(super) async fn sign_out(headers: HeaderMap, Posted(visit, _): Posted) -> Shown {
    let cookie = access::sign_out(&visit.console, &visit.person, &headers).await?;
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/login")).into_response())
}

fn form(refusal: Option<&Refusal>) -> Response {
    let content = html! {
        form #login.card.alone.stack method="post" {
            h1 { "Sign in" }
            @if let Some(refusal) = refusal { (notice(Tone::Bad, &format!("You are not signed in: {}.", refusal.error))) }
            label { "Your token" input type="password" name="token" autocomplete="current-password" required autofocus; }
            button.primary { "Sign in" }
            p.quiet { "Whoever runs this console can make you one, with " code { "amends token" } "." }
        }
    };
    frame::document(refusal.map_or(StatusCode::OK, |refusal| refusal.status), "Sign in", &html! {}, &content)
}

/// A link must not be able to send someone to another site once they have signed in.
fn own_page(next: &str) -> &str {
    let is_own = next.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if is_own && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/" }
}

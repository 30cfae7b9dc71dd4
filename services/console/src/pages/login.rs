use std::sync::Arc;

use axum::{
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri, header::SET_COOKIE},
    response::{IntoResponse, Redirect, Response},
};
use maud::html;
use serde::Deserialize;
use uuid::Uuid;

use super::{
    PageResult,
    context::{FORM_ID, FORM_PAGE, Fields, PostedForm},
    frame,
    parts::{Tone, link_to, notice},
};
use crate::{Console, access};

#[derive(Deserialize)]
pub(super) struct Destination {
    #[serde(default)]
    next: String,
}

pub(super) async fn show() -> Response {
    form(StatusCode::OK, None, None, &Fields::default())
}

pub(super) async fn sign_in(
    State(console): State<Arc<Console>>,
    Query(to): Query<Destination>,
    fields: Fields,
) -> Response {
    match access::sign_in(&console, fields.text("token"), fields.text(FORM_ID).parse().ok()).await {
        // The browser sends the waiting form again. It has no form token, so it comes back filled in and does not act.
        Ok(cookie) if waiting(&fields).next().is_some() => {
            ([(SET_COOKIE, cookie)], Redirect::temporary(own_page(&to.next))).into_response()
        }
        Ok(cookie) => ([(SET_COOKIE, cookie)], Redirect::to(own_page(&to.next))).into_response(),
        Err(refusal) => {
            form(refusal.status, Some(&format!("You are not signed in: {}.", refusal.error)), None, &fields)
        }
    }
}

/// The answer to a form that was sent to `uri` with no session: the sign-in page, with that form waiting in it.
pub(super) fn ask_first(uri: &Uri, fields: &Fields) -> Response {
    if uri.path() == "/logout" || (fields.given(FORM_PAGE).is_none() && fields.entered().next().is_none()) {
        return Redirect::to("/login").into_response();
    }
    let action = link_to("/login", &[("next", uri.path_and_query().map(|next| next.as_str()))]);
    let why = "Nothing was done: your session has ended. Sign in, and your form comes back as you left it.";
    form(StatusCode::UNAUTHORIZED, Some(why), Some(action), fields)
}

pub(super) async fn sign_out(headers: HeaderMap, PostedForm(cx, _): PostedForm) -> PageResult {
    let cookie = access::sign_out(&cx.console, &cx.person, &headers).await?;
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/login")).into_response())
}

/// The fields of the form that waits for the sign-in.
fn waiting(fields: &Fields) -> impl Iterator<Item = (&str, &str)> {
    fields.public().filter(|(name, _)| *name != FORM_ID)
}

fn form(status: StatusCode, problem: Option<&str>, action: Option<String>, sent: &Fields) -> Response {
    let content = html! {
        form #login.card.alone.stack method="post" action=[action] {
            h1 { "Sign in" }
            @if let Some(problem) = problem { (notice(Tone::Bad, problem)) }
            input type="hidden" name=(FORM_ID) value=(Uuid::new_v4());
            @for (name, value) in waiting(sent) { input type="hidden" name=(name) value=(value); }
            label { "Your token" input type="password" name="token" autocomplete="current-password" required autofocus; }
            button.primary { "Sign in" }
            p.quiet { "Whoever runs this console can make you one, with " code { "amends token" } "." }
        }
    };
    frame::document(status, "Sign in", &html! {}, &content)
}

/// A link must not be able to send someone to another site once they have signed in.
pub(super) fn own_page(next: &str) -> &str {
    let is_own = next.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if is_own && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/" }
}

//! What is around every page.

use amends_core::wire::console::{Problem, Role};
use axum::{
    http::{StatusCode, header::CONTENT_TYPE},
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use super::{
    PageResult,
    context::{Fields, PageContext, Refused},
    parts::{Tone, card, notice},
};

/// The parts of the console, in the order of its menu.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Overview,
    Queue,
    Sagas,
    Flows,
    Audit,
}

const MENU: [(Section, &str, &str, Role); 5] = [
    (Section::Overview, "Overview", "/", Role::Viewer),
    (Section::Queue, "Queue", "/cases", Role::Viewer),
    (Section::Sagas, "Sagas", "/sagas", Role::Viewer),
    (Section::Flows, "Flows", "/flows", Role::Viewer),
    (Section::Audit, "Audit", "/audit", Role::Operator),
];

impl PageContext {
    pub(super) async fn page(&self, section: Section, title: &str, content: Markup) -> PageResult {
        let lag = self.lag();
        let menu = html! {
            nav aria-label="Main" {
                @for (this, name, path, role) in MENU {
                    @if self.is(role) { a href=(path) aria-current=[(this == section).then_some("page")] { (name) } }
                }
            }
            form.find action="/sagas" role="search" {
                input #find type="search" name="q" aria-label="Find a saga" placeholder="Saga, customer or reference";
            }
            form.person method="post" action="/logout" {
                span { (self.person.name) " " span.quiet { (self.person.role) } }
                @if self.has_session { (self.hidden_fields()) button.plain { "Sign out" } }
            }
        };
        let content = html! {
            div #offline hidden data-page=(self.here) { (notice(Tone::Bad, "This page is out of date: the console does not answer, or you are signed out.")) }
            div #lag data-live { @if let Some(lag) = &lag { (notice(Tone::Warn, lag)) } }
            @if let Some(refused) = &self.refused { (why_not(refused)) }
            div #typed data-live { @if let Some(fields) = self.left_over() { (typed(fields)) } }
            (content)
        };
        Ok(document(StatusCode::OK, title, &menu, &content))
    }
}

/// The answer to a form whose own page cannot be shown.
pub(super) fn refused(refused: &Refused) -> Response {
    let status = refused.refusal.status;
    let title = status.canonical_reason().unwrap_or("Refused");
    let content = html! {
        header.title { h1 { (title) } a href="/" { "To the overview" } }
        (why_not(refused))
        (typed(&refused.fields))
        @if status.is_server_error() {
            form method="post" {
                @for (name, value) in refused.fields.0.iter().filter(|(name, _)| name != "token") { input type="hidden" name=(name) value=(value); }
                button.primary { "Send it again" }
            }
        }
    };
    document(status, title, &html! {}, &content)
}

fn why_not(Refused { refusal, .. }: &Refused) -> Markup {
    let result = if refusal.status.is_server_error() { "It may not have been done" } else { "Nothing was done" };
    notice(Tone::Bad, &format!("{result}: {}.", refusal.error))
}

/// What was typed into a form, to read and to copy.
fn typed(fields: &Fields) -> Markup {
    let list = html! { dl.facts.typed data-kept { @for (name, value) in fields.entered() { dt { (name.replace('_', " ")) } dd { (value) } } } };
    html! { @if fields.entered().next().is_some() { (card("What you typed", list)) } }
}

pub(super) fn document(status: StatusCode, title: &str, menu: &Markup, content: &Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Amends" }
                link rel="stylesheet" href="/console.css";
                link rel="icon" href="/icon.svg";
                script type="module" src="/console.js" {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top { a.brand href="/" { img src="/icon.svg" alt="" width="22" height="22"; "Amends" } (menu) }
                main #content { (content) }
            }
        }
    };
    (status, Html(page.into_string())).into_response()
}

/// Makes a page of any error that is not one yet.
pub(super) async fn explain(response: Response) -> Response {
    let is_a_page = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    let status = response.status();
    if is_a_page || !(status.is_client_error() || status.is_server_error()) {
        return response;
    }
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let error = serde_json::from_slice(&body)
        .map_or_else(|_| String::from_utf8_lossy(&body).into_owned(), |Problem { error }| error);
    let title = status.canonical_reason().unwrap_or("Refused");
    let content = html! {
        section.card.alone {
            h1 { (title) }
            @if !error.is_empty() { (notice(Tone::Bad, &error)) }
            p { a href="/" { "To the overview" } }
        }
    };
    document(status, title, &html! {}, &content)
}

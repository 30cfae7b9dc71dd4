//! A request for a page, and a form that was sent from one.

use std::{ops::Deref, sync::Arc};

use amends_core::Timestamp;
use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use subtle::ConstantTimeEq;

use super::parts::link_to;
use crate::{
    Console,
    access::{self, Visitor},
    desk::{Answer, Desk, Refusal},
};

const FORM_TOKEN: &str = "form_token";

/// Someone who has signed in. Anyone else is sent to do so.
pub(super) struct Visit {
    desk: Desk,
    form_token: String,
    pub(super) has_session: bool,
}

/// A form that came from one of this visitor's own pages.
pub(super) struct Posted(pub(super) Visit, pub(super) Fields);

#[derive(Default)]
pub(super) struct Fields(Vec<(String, String)>);

/// A form that was refused, to be shown again.
pub(super) struct Refused {
    pub(super) fields: Fields,
    pub(super) refusal: Refusal,
}

impl Visit {
    /// What every form that changes anything must hold.
    pub(super) fn seal(&self) -> Markup {
        html! { input type="hidden" name=(FORM_TOKEN) value=(self.form_token); }
    }
}

impl Deref for Visit {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl FromRequestParts<Arc<Console>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, console: &Arc<Console>) -> Result<Self, Response> {
        match access::visitor(console, request).await {
            Ok(Some(Visitor { person, form_token, has_session })) => {
                Ok(Self { desk: Desk { console: Arc::clone(console), person }, form_token, has_session })
            }
            Ok(None) => {
                let here = request.uri.path_and_query().filter(|_| request.method.is_safe());
                let next = [("next", here.map(|here| here.as_str()))];
                Err(Redirect::to(&link_to("/login", &next)).into_response())
            }
            Err(error) => Err(Refusal::from(error).into_response()),
        }
    }
}

impl FromRequest<Arc<Console>> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, console: &Arc<Console>) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let visit = Visit::from_request_parts(&mut parts, console).await?;
        let fields = Fields::from_request(Request::from_parts(parts, body), &()).await?;
        if bool::from(fields.text(FORM_TOKEN).as_bytes().ct_eq(visit.form_token.as_bytes())) {
            Ok(Self(visit, fields))
        } else {
            let error = "the form is not from your session, so nothing was done: load its page again";
            Err(Refusal::new(StatusCode::FORBIDDEN, error).into_response())
        }
    }
}

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        serde_urlencoded::from_bytes(&body).map(Self).map_err(|error| Refusal::bad(error).into_response())
    }
}

impl Fields {
    pub(super) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(found, _)| found == name).map(|(_, value)| &**value)
    }

    /// A field as it was typed. One that is missing is empty.
    pub(super) fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// A field, unless it is blank.
    pub(super) fn given(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub(super) fn parsed<T: std::str::FromStr>(&self, name: &str) -> Answer<Option<T>> {
        self.given(name).map(|text| text.parse().map_err(|_| unreadable(name))).transpose()
    }

    /// A `datetime-local` field, taken as UTC.
    pub(super) fn moment(&self, name: &str) -> Answer<Option<Timestamp>> {
        let whole =
            |text: String| if text.matches(':').count() == 1 { format!("{text}:00Z") } else { format!("{text}Z") };
        self.given(name).map(|text| whole(text).parse().map_err(|_| unreadable(name))).transpose()
    }

    /// The one of `choices` that a field names.
    pub(super) fn choice<T: ToString>(&self, name: &str, choices: impl IntoIterator<Item = T>) -> Answer<T> {
        choices.into_iter().find(|choice| choice.to_string() == self.text(name)).ok_or_else(|| unreadable(name))
    }
}

fn unreadable(field: &str) -> Refusal {
    Refusal::bad(format!("the form's `{field}` cannot be read"))
}

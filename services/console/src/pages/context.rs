//! A request for a page, and a form that was sent from one.

use std::{
    ops::Deref,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use amends_core::{Timestamp, wire::console::Request as Asked};
use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::{offers, parts::link_to};
use crate::{
    Console,
    access::{self, Visitor},
    operations::{ApiError, ApiResult, Operations},
};

const FORM_TOKEN: &str = "form_token";
/// New each time that a page is shown. It tells a form that is sent twice from one that is filled in twice alike.
pub(super) const FORM_ID: &str = "form_id";
/// The page that a form is on.
pub(super) const FORM_PAGE: &str = "form_page";
/// The fields that a page fills in by itself, besides those three.
const HIDDEN: [&str; 6] = ["action", "assigned", "digest", "flow", "step", "version"];

/// Someone who has signed in. Anyone else is sent to do so.
pub(super) struct PageContext {
    ops: Operations,
    form_token: String,
    form_id: Uuid,
    pub(super) has_session: bool,
    /// The path and the query of the page.
    pub(super) here: String,
    /// The form that this page is the answer to.
    pub(super) refused: Option<Arc<Refused>>,
    /// What the person sent in a request that its service then refused.
    refused_later: OnceLock<Fields>,
    has_refilled: AtomicBool,
}

/// A form that came from one of this visitor's own pages.
pub(super) struct PostedForm(pub(super) PageContext, pub(super) Fields);

#[derive(Default)]
pub(super) struct Fields(pub(super) Vec<(String, String)>);

/// A form that was refused, to be shown again.
pub(super) struct Refused {
    pub(super) fields: Fields,
    pub(super) refusal: ApiError,
}

impl PageContext {
    /// What every form that changes anything must hold.
    pub(super) fn hidden_fields(&self) -> Markup {
        html! {
            input type="hidden" name=(FORM_TOKEN) value=(self.form_token);
            input type="hidden" name=(FORM_ID) value=(self.form_id);
            input type="hidden" name=(FORM_PAGE) value=(self.here);
        }
    }

    /// If `request` is this person's and its service refused it, what they typed goes back into its form.
    pub(super) async fn restore_refused_form(&self, request: Option<&Asked>) -> ApiResult<()> {
        if let Some(request) = request
            && let Some(command) = self.refused_command(request).await?
        {
            self.refused_later.get_or_init(|| offers::fields(&command));
        }
        Ok(())
    }

    /// What to fill a form in with, if the one that was refused had these values. Mark that form `data-kept`, or the
    /// page's next refresh empties it.
    pub(super) fn refill(&self, values: &[(&str, &str)]) -> Option<&Fields> {
        let typed = self.typed().filter(|typed| values.iter().all(|(name, value)| typed.text(name) == *value))?;
        self.has_refilled.store(true, Ordering::Relaxed);
        Some(typed)
    }

    /// What was typed into a form that the page no longer has.
    pub(super) fn left_over(&self) -> Option<&Fields> {
        self.typed().filter(|_| !self.has_refilled.load(Ordering::Relaxed))
    }

    fn typed(&self) -> Option<&Fields> {
        self.refused.as_ref().map(|refused| &refused.fields).or(self.refused_later.get())
    }
}

impl Deref for PageContext {
    type Target = Operations;

    fn deref(&self) -> &Operations {
        &self.ops
    }
}

impl FromRequestParts<Arc<Console>> for PageContext {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, console: &Arc<Console>) -> Result<Self, Response> {
        let here = request.uri.path_and_query().map_or("/", |here| here.as_str()).to_owned();
        match access::visitor(console, request).await {
            Ok(Some(Visitor { person, form_token, has_session })) => Ok(Self {
                ops: Operations { console: Arc::clone(console), person },
                form_token,
                form_id: Uuid::new_v4(),
                has_session,
                here,
                refused: request.extensions.get().cloned(),
                refused_later: OnceLock::new(),
                has_refilled: AtomicBool::new(false),
            }),
            Ok(None) if request.method.is_safe() => {
                Err(Redirect::to(&link_to("/login", &[("next", here)])).into_response())
            }
            Ok(None) => Err(ApiError::new(StatusCode::UNAUTHORIZED, "your session has ended").into_response()),
            Err(error) => Err(ApiError::from(error).into_response()),
        }
    }
}

impl FromRequest<Arc<Console>> for PostedForm {
    type Rejection = Response;

    async fn from_request(request: Request, console: &Arc<Console>) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let cx = PageContext::from_request_parts(&mut parts, console).await?;
        let fields = Fields::from_request(Request::from_parts(parts, body), &()).await?;
        if bool::from(fields.text(FORM_TOKEN).as_bytes().ct_eq(cx.form_token.as_bytes())) {
            Ok(Self(cx, fields))
        } else {
            let error = "the form is from before you signed in: check it, and send it again";
            Err(ApiError::new(StatusCode::FORBIDDEN, error).into_response())
        }
    }
}

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        Self::parse(&body).map_err(IntoResponse::into_response)
    }
}

impl Fields {
    pub(super) fn parse(body: &[u8]) -> ApiResult<Self> {
        serde_urlencoded::from_bytes(body).map(Self).map_err(ApiError::bad)
    }

    /// All but the secrets.
    pub(super) fn public(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value)).filter(|(name, _)| ![FORM_TOKEN, "token"].contains(name))
    }

    /// What a person has typed or picked.
    pub(super) fn entered(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_hidden = |name| HIDDEN.contains(&name) || [FORM_ID, FORM_PAGE].contains(&name);
        self.public().filter(move |&(name, value)| !is_hidden(name) && !value.trim().is_empty())
    }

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

    pub(super) fn parsed<T: std::str::FromStr>(&self, name: &str) -> ApiResult<Option<T>> {
        self.given(name).map(|text| text.parse().map_err(|_| unreadable(name))).transpose()
    }

    /// A `datetime-local` field, taken as UTC.
    pub(super) fn moment(&self, name: &str) -> ApiResult<Option<Timestamp>> {
        let whole =
            |text: String| if text.matches(':').count() == 1 { format!("{text}:00Z") } else { format!("{text}Z") };
        self.given(name).map(|text| whole(text).parse().map_err(|_| unreadable(name))).transpose()
    }

    /// The one of `choices` that a field names.
    pub(super) fn choice<T: ToString>(&self, name: &str, choices: impl IntoIterator<Item = T>) -> ApiResult<T> {
        choices.into_iter().find(|choice| choice.to_string() == self.text(name)).ok_or_else(|| unreadable(name))
    }
}

fn unreadable(field: &str) -> ApiError {
    ApiError::bad(format!("the form's `{field}` cannot be read"))
}

//! The pages. They are whole without a script, which only keeps them fresh.
//!
//! A form's handler redirects or refuses. `submit` sees to it that a form acts once, and that a refusal comes back
//! beside what was typed.

mod audit;
mod bulk;
mod case;
mod context;
mod flows;
mod frame;
mod graph;
mod line_endings;
mod login;
mod offers;
mod overview;
mod parts;
mod queue;
mod record;
mod saga;
mod sagas;
mod submit;

use std::sync::Arc;

use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::{from_fn_with_state, map_response},
    response::Response,
    routing::{get, post},
};

use crate::{
    Console,
    operations::{ApiError, ApiResult},
};

const ASSETS: [(&str, &str, &str); 3] = [
    ("/console.css", "text/css; charset=utf-8", include_str!("../assets/console.css")),
    ("/console.js", "text/javascript; charset=utf-8", include_str!("../assets/console.js")),
    ("/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

type PageResult = ApiResult<Response>;

pub(crate) fn routes(console: &Arc<Console>) -> Router<Arc<Console>> {
    let assets = ASSETS.into_iter().fold(Router::new(), |routes, (path, kind, text)| {
        routes.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)))
    });
    let pages = assets
        .route("/", get(overview::show))
        .route("/login", get(login::show).post(login::sign_in))
        .route("/logout", post(login::sign_out))
        .route("/cases", get(queue::cases))
        .route("/causes", get(queue::causes))
        .route("/cases.csv", get(queue::export))
        .route("/cases/{id}", get(case::show).post(case::act))
        .route("/cases/{id}/payload", get(record::download))
        .route("/bulks", post(bulk::plan))
        .route("/bulks/{id}", get(bulk::show).post(bulk::switch))
        .route("/sagas", get(sagas::list))
        .route("/sagas/{id}", get(saga::show).post(saga::act))
        .route("/flows", get(flows::show).post(flows::act))
        .route("/audit", get(audit::show))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such page"))
        .with_state(Arc::clone(console));
    // Outside the routing, so that it can answer a form with another page than it was sent to.
    Router::new()
        .fallback_service(pages)
        .layer(from_fn_with_state(Arc::clone(console), submit::handle))
        .layer(map_response(frame::explain))
}

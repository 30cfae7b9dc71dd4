//! Routes that describe themselves, from the types of their handlers.

use std::sync::Arc;

use amends_core::wire::console::Problem;
use axum::{
    Json, Router,
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Path, Query, Request},
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodFilter, get, on},
};
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Console, access,
    operations::{ApiError, ApiResult, Operations},
};

pub(super) struct Table {
    router: Router<Arc<Console>>,
    paths: Value,
    schemas: SchemaGenerator,
}

/// A request from someone with a token.
pub(super) struct Call<P = Nothing, Q = Nothing, B = Nothing> {
    pub(super) ops: Operations,
    pub(super) path: P,
    pub(super) query: Q,
    pub(super) body: B,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

pub(super) struct Ok200<T>(pub(super) T);
/// A service has been asked, and has yet to answer.
pub(super) struct Accepted<T>(pub(super) T);
pub(super) struct File<const IS_CSV: bool>(pub(super) Vec<u8>);

pub(super) trait Reply: Send {
    const STATUS: StatusCode = StatusCode::OK;

    fn content(schemas: &mut SchemaGenerator) -> Value;
    fn body(self) -> Response;
}

pub(super) trait Part: DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Part for T {}

impl Default for Table {
    fn default() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }
}

impl Table {
    pub(super) fn add<P: Part, Q: Part, B: Part, R: Reply, F: Future<Output = ApiResult<R>> + Send>(
        &mut self,
        method: Method,
        path: &str,
        summary: &str,
        handler: impl Fn(Call<P, Q, B>) -> F + Clone + Send + Sync + 'static,
    ) {
        let parameters = [self.parameters::<P>("path"), self.parameters::<Q>("query")].concat();
        let mut operation = json!({
            "summary": summary,
            "parameters": parameters,
            "responses": {
                R::STATUS.as_str(): { "description": R::STATUS.canonical_reason(), "content": R::content(&mut self.schemas) },
                "default": { "description": "Why not", "content": Ok200::<Problem>::content(&mut self.schemas) },
            },
        });
        if B::schema_name() != Nothing::schema_name() {
            operation["requestBody"] =
                json!({ "content": { "application/json": { "schema": self.schemas.subschema_for::<B>() } } });
        }
        self.paths[path][method.as_str().to_lowercase()] = operation;
        let serve = async move |call| handler(call).await.map(|reply| (R::STATUS, reply.body()));
        let method = MethodFilter::try_from(method).expect("the table has only common methods");
        self.router = std::mem::take(&mut self.router).route(path, on(method, serve));
    }

    pub(super) fn into_router(mut self, base: &str) -> Router<Arc<Console>> {
        let description = Json(json!({
            "openapi": "3.1.0",
            "info": { "title": "The Amends console", "version": env!("CARGO_PKG_VERSION") },
            "servers": [{ "url": base }],
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": { "schemas": self.schemas.take_definitions(true), "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
        }));
        let api = self.router.route("/openapi.json", get(async |_: Call| description));
        Router::new()
            .nest(base, api.fallback(async |_: Call| ApiError::new(StatusCode::NOT_FOUND, "the API has no such route")))
    }

    /// One parameter for each field of `T`.
    fn parameters<T: JsonSchema>(&mut self, place: &str) -> Vec<Value> {
        let schema = T::json_schema(&mut self.schemas);
        let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        fields
            .map(|(name, schema)| json!({ "name": name, "in": place, "required": place == "path", "schema": schema }))
            .collect()
    }
}

impl<P: Part, Q: Part, B: Part> FromRequest<Arc<Console>> for Call<P, Q, B> {
    type Rejection = Response;

    async fn from_request(request: Request, console: &Arc<Console>) -> Result<Self, Response> {
        let Some(person) = access::bearer(console, request.headers()) else {
            let refusal = ApiError::new(StatusCode::UNAUTHORIZED, "the token is missing or wrong");
            return Err(([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response());
        };
        let read = async {
            let (mut parts, body) = request.into_parts();
            let Path(path) =
                Path::from_request_parts(&mut parts, &()).await.map_err(|bad| ApiError::bad(bad.body_text()))?;
            let Query(query) = Query::try_from_uri(&parts.uri).map_err(|bad| ApiError::bad(bad.body_text()))?;
            let body = Bytes::from_request(Request::from_parts(parts, body), &())
                .await
                .map_err(|bad| ApiError::bad(bad.body_text()))?;
            let body = amends_core::text::without_bom(&body).trim_ascii();
            let body = serde_json::from_slice(if body.is_empty() { b"{}" } else { body });
            let body = body.map_err(|error| ApiError::bad(format!("the body cannot be read: {error}")))?;
            ApiResult::Ok(Self { ops: Operations { console: Arc::clone(console), person }, path, query, body })
        };
        read.await.map_err(IntoResponse::into_response)
    }
}

impl<T: Serialize + JsonSchema + Send> Reply for Ok200<T> {
    fn content(schemas: &mut SchemaGenerator) -> Value {
        json!({ "application/json": { "schema": schemas.subschema_for::<T>() } })
    }

    fn body(self) -> Response {
        Json(self.0).into_response()
    }
}

impl<T: Serialize + JsonSchema + Send> Reply for Accepted<T> {
    const STATUS: StatusCode = StatusCode::ACCEPTED;

    fn content(schemas: &mut SchemaGenerator) -> Value {
        Ok200::<T>::content(schemas)
    }

    fn body(self) -> Response {
        Ok200(self.0).body()
    }
}

impl<const IS_CSV: bool> File<IS_CSV> {
    const TYPE: &str = if IS_CSV { "text/csv; charset=utf-8" } else { "application/octet-stream" };
}

impl<const IS_CSV: bool> Reply for File<IS_CSV> {
    fn content(_: &mut SchemaGenerator) -> Value {
        json!({ Self::TYPE: {} })
    }

    fn body(self) -> Response {
        ([(header::CONTENT_TYPE, Self::TYPE)], self.0).into_response()
    }
}

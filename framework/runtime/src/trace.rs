//! Carries a trace from a request or an event to all that it causes.
//!
//! Where nobody exports spans, the `traceparent` is still passed on, so that the trace has no break further along.

use amends_base::telemetry::{self, Operation, TRACED};
use amends_core::{Phase, Saga, wire};
use axum::{
    extract::{MatchedPath, Request},
    middleware::Next,
    response::Response,
};
use tracing::{Instrument, Span, field::Empty};
use uuid::Uuid;

use crate::record::Received;

tokio::task_local! {
    static PARENT: Option<String>;
}

/// The `traceparent` of an event that is being made for `topic`.
pub(crate) fn creating(topic: &str) -> String {
    let span = telemetry::messaging(Operation::Create, topic).or_current();
    let inherited = || PARENT.try_with(Clone::clone).ok().flatten();
    telemetry::traceparent(&span).or_else(inherited).unwrap_or_else(unsampled)
}

/// The `traceparent` of a new trace, for a saga that has come without one. The sampler decides on it.
pub(crate) fn of_a_new_trace() -> String {
    telemetry::traceparent(&tracing::info_span!(target: TRACED, parent: None, "saga")).unwrap_or_else(unsampled)
}

/// A trace of which this process records nothing, and so does not mark as sampled.
fn unsampled() -> String {
    format!("00-{}-{:016x}-00", Uuid::new_v4().simple(), Uuid::new_v4().as_u64_pair().1)
}

/// Runs `work` as part of the trace `parent`.
pub(crate) fn within<F: Future>(parent: Option<String>, work: F) -> impl Future<Output = F::Output> {
    PARENT.scope(parent, work)
}

/// The span in which `service` takes a record.
pub(crate) fn processing(service: &str, Received { topic, partition, offset, record }: &Received) -> Span {
    let span = telemetry::messaging(Operation::Process, topic);
    if !span.is_disabled() {
        let envelope = record.envelope();
        envelope.traceparent().into_iter().for_each(|parent| telemetry::continue_from(&span, parent));
        span.record("messaging.consumer.group.name", service)
            .record("messaging.destination.partition.id", partition.to_string())
            .record("messaging.kafka.offset", offset)
            .record("messaging.message.id", envelope.identity().ok().and_then(|(_, id)| str::from_utf8(id).ok()));
    }
    span
}

/// The span of one attempt at a step, its confirmation or its undo.
pub(crate) fn attempting(saga: &Saga, step: &str, phase: Phase, traceparent: &str) -> Span {
    let verb = match phase {
        Phase::Forward => "run",
        Phase::Confirmation => "confirm",
        Phase::Compensation => "undo",
    };
    let span = tracing::info_span!(
        target: TRACED,
        "attempt",
        otel.name = format!("{verb} {}/{}", saga.flow, step.split('.').next().unwrap_or(step)),
        otel.status_code = Empty,
        "error.type" = Empty,
        worker = Empty,
        saga = saga.id.as_str(),
        key = %saga.key(step, phase),
        attempt = saga.steps.get(step).map(|record| i64::from(record.progress.attempts) + 1),
    );
    telemetry::continue_from(&span, traceparent);
    span
}

/// Middleware: serves a request as part of its caller's trace, or as the first span of a new one.
pub(crate) async fn serving(request: Request, next: Next) -> Response {
    let header = request.headers().get("traceparent");
    let parent = header.and_then(|header| wire::traceparent(header.as_bytes())).map(str::to_owned);
    let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
    let span = tracing::info_span!(
        target: TRACED,
        "request",
        otel.name = format!("{} {}", request.method(), route.unwrap_or_default()).trim_end(),
        otel.kind = "server",
        otel.status_code = Empty,
        "error.type" = Empty,
        http.request.method = request.method().as_str(),
        http.route = route,
        http.response.status_code = Empty,
    );
    parent.iter().for_each(|parent| telemetry::continue_from(&span, parent));
    let response = within(parent, next.run(request)).instrument(span.clone()).await;
    span.record("http.response.status_code", i64::from(response.status().as_u16()));
    if response.status().is_server_error() {
        telemetry::fail(&span, response.status().as_str());
    }
    response
}

//! CloudEvents 1.0 in binary mode.

use amends_base::telemetry::{self, Operation};
use chrono::SecondsFormat;
use rdkafka::message::{Header, OwnedHeaders};
use serde_json::{Map, Value};
use tracing::Span;
use uuid::Uuid;

use crate::outbox::Event;

/// The headers of `event`. `source` stands unless the event names its own.
pub(super) fn headers(event: &Event, source: &str) -> OwnedHeaders {
    let own = own_headers(event);
    let id = &mut Uuid::encode_buffer();
    let time = event.created_at.to_rfc3339_opts(SecondsFormat::Micros, true);
    let standard = [
        ("ce_specversion", Some("1.0")),
        ("ce_id", Some(event.event_id.hyphenated().encode_lower(id))),
        ("ce_source", own.get("ce_source").and_then(Value::as_str).filter(|own| !own.is_empty()).or(Some(source))),
        ("ce_type", Some(&event.kind)),
        ("ce_time", Some(&time)),
    ];
    let own = own.iter().filter(|(name, _)| *name != "ce_source").map(|(name, value)| (&**name, value.as_str()));
    let headers = OwnedHeaders::new_with_capacity(standard.len());
    standard.into_iter().chain(own).fold(headers, |headers, (key, value)| headers.insert(Header { key, value }))
}

/// A span for the sending of each event, in the trace that it was published in. There are none unless someone listens.
pub(super) fn spans(events: &[Event]) -> Vec<Span> {
    let span = |event: &Event| {
        let span = Some(telemetry::messaging(Operation::Send, &event.topic)).filter(|span| !span.is_disabled())?;
        if let Some(Value::String(parent)) = own_headers(event).get("traceparent") {
            telemetry::continue_from(&span, parent);
        }
        span.record("messaging.message.id", event.event_id.to_string());
        Some(span)
    };
    events.iter().map_while(span).collect()
}

fn own_headers(event: &Event) -> Map<String, Value> {
    event.headers.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

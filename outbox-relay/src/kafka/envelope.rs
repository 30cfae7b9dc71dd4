//! CloudEvents 1.0 in binary mode.

use chrono::SecondsFormat;
use rdkafka::message::{Header, OwnedHeaders};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::outbox::Event;

/// The headers of `event`. `source` stands unless the event names its own.
pub(super) fn headers(event: &Event, source: &str) -> OwnedHeaders {
    let own: Map<String, Value> =
        event.headers.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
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

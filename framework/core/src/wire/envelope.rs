//! What makes a record a CloudEvent: its headers in binary mode, or its JSON in structured mode.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Record;
use crate::{Timestamp, text::without_bom};

const STRUCTURED: &[u8] = b"application/cloudevents";

/// What a record says of itself. Each part is there only if it is well formed.
#[derive(Debug, Clone)]
pub struct Envelope<'a> {
    record: &'a Record,
    structured: Option<Box<Structured<'a>>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Structured<'a> {
    id: Option<String>,
    source: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    time: Option<String>,
    traceparent: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    data_base64: Option<String>,
}

impl Record {
    /// Its envelope.
    pub fn envelope(&self) -> Envelope<'_> {
        let media = self.header("content-type").and_then(|media| media.get(..STRUCTURED.len()));
        let read =
            || serde_json::from_slice(without_bom(self.payload.as_deref().unwrap_or_default())).unwrap_or_default();
        Envelope {
            record: self,
            structured: media.is_some_and(|media| media.eq_ignore_ascii_case(STRUCTURED)).then(read),
        }
    }
}

impl<'a> Envelope<'a> {
    /// Its CloudEvents type.
    pub fn kind(&self) -> Option<&[u8]> {
        self.attribute("ce_type", |event| &event.kind)
    }

    /// Its source and its id, or the attribute for want of which it is no CloudEvent.
    pub fn identity(&self) -> Result<(&[u8], &[u8]), &'static str> {
        let missing = |header, field| if self.structured.is_some() { field } else { header };
        self.kind().ok_or(missing("`ce_type` header", "readable JSON with a `type`"))?;
        let id = self.attribute("ce_id", |event| &event.id).ok_or(missing("`ce_id` header", "`id` in its JSON"))?;
        let source = self.attribute("ce_source", |event| &event.source);
        Ok((source.ok_or(missing("`ce_source` header", "`source` in its JSON"))?, id))
    }

    /// When it was published, if that is a time which any database can store.
    pub fn time(&self) -> Option<Timestamp> {
        let time: Timestamp = str::from_utf8(self.attribute("ce_time", |event| &event.time)?).ok()?.parse().ok()?;
        (0..=253_402_300_799).contains(&time.timestamp()).then_some(time)
    }

    /// Its W3C `traceparent`: the record's own, or else that of the CloudEvents extension.
    pub fn traceparent(&self) -> Option<&str> {
        let extension = || self.attribute("ce_traceparent", |event| &event.traceparent);
        traceparent(self.record.header("traceparent").or_else(extension)?)
    }

    /// The event's data. Where it has none, that is JSON's `null`.
    pub fn data(&self) -> Result<Cow<'a, [u8]>, base64::DecodeError> {
        let plain = match self.structured.as_deref() {
            Some(Structured { data_base64: Some(data), .. }) => return BASE64_STANDARD.decode(data).map(Cow::Owned),
            Some(Structured { data, .. }) => data.map(|data| data.get().as_bytes()),
            None => self.record.payload.as_deref(),
        };
        Ok(Cow::Borrowed(plain.unwrap_or(b"null")))
    }

    fn attribute<'s>(&'s self, header: &str, field: fn(&'s Structured<'a>) -> &'s Option<String>) -> Option<&'s [u8]> {
        match &self.structured {
            Some(event) => field(event).as_deref().map(str::as_bytes).filter(|value| !value.is_empty()),
            None => self.record.header(header),
        }
    }
}

/// The value of a `traceparent` header, if it has the W3C's form.
pub fn traceparent(header: &[u8]) -> Option<&str> {
    let text = str::from_utf8(header).ok()?;
    let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'));
    (is_hex && text.split('-').map(str::len).eq([2, 32, 16, 2])).then_some(text)
}

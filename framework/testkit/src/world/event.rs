//! The events of a world.

use std::collections::BTreeMap;

use amends::Event;
use amends_core::{
    Timestamp,
    wire::{Bytes, Header, Record, SagaChanged},
};
use uuid::Uuid;

/// An event, as a relay would have sent it.
pub(super) struct Published {
    pub(super) topic: String,
    pub(super) record: Record,
}

impl Published {
    pub(super) fn new(
        topic: &str,
        key: Option<Vec<u8>>,
        (id, source, kind, time): (Uuid, &str, &str, Timestamp),
        payload: Option<Vec<u8>>,
        mut headers: BTreeMap<String, String>,
    ) -> Self {
        headers.entry("ce_source".to_owned()).or_insert_with(|| source.to_owned());
        let own = [
            ("ce_specversion", "1.0".to_owned()),
            ("ce_id", id.to_string()),
            ("ce_type", kind.to_owned()),
            ("ce_time", time.to_rfc3339()),
        ];
        headers.extend(own.map(|(name, value)| (name.to_owned(), value)));
        let headers = headers
            .into_iter()
            .map(|(name, value)| Header { name: Bytes(name.into()), value: Some(Bytes(value.into())) });
        Self {
            topic: topic.to_owned(),
            record: Record { key: key.map(Bytes), headers: headers.collect(), payload: payload.map(Bytes) },
        }
    }

    /// Its data, if it is of type `E`.
    pub(super) fn read<E: Event>(&self) -> Option<anyhow::Result<E>> {
        let data = || Ok(serde_json::from_slice(self.record.payload.as_deref().unwrap_or(b"null"))?);
        (self.record.header("ce_type") == Some(E::TYPE.as_bytes())).then(data)
    }

    /// What faults call it, such as `hotel:done`.
    pub(super) fn site(&self) -> String {
        match self.read::<SagaChanged>() {
            Some(Ok(SagaChanged { entries, saga, .. })) => match entries.last() {
                Some(entry) => format!("{}:{}", entry.step, entry.state),
                None => if saga.cancels.is_empty() { "start" } else { "cancel" }.to_owned(),
            },
            _ => String::from_utf8_lossy(self.record.header("ce_type").unwrap_or_default())
                .replace(char::is_whitespace, "_"),
        }
    }
}

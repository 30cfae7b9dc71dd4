//! The headers that make a record a CloudEvent.

use super::Record;
use crate::Timestamp;

/// What a record's headers say of it. Each part is there only if it is well formed.
#[derive(Debug, Clone, Copy)]
pub struct Envelope<'a>(&'a Record);

impl Record {
    /// Its envelope.
    pub fn envelope(&self) -> Envelope<'_> {
        Envelope(self)
    }
}

impl<'a> Envelope<'a> {
    /// Its source and its id, or the header for want of which it is no CloudEvent.
    pub fn identity(self) -> Result<(&'a [u8], &'a [u8]), &'static str> {
        let header = |name| self.0.header(name).ok_or(name);
        let (_, id) = (header("ce_type")?, header("ce_id")?);
        Ok((header("ce_source")?, id))
    }

    /// When it was published, if that is a time which any database can store.
    pub fn time(self) -> Option<Timestamp> {
        let time: Timestamp = self.text("ce_time")?.parse().ok()?;
        (0..=253_402_300_799).contains(&time.timestamp()).then_some(time)
    }

    /// Its W3C `traceparent`.
    pub fn traceparent(self) -> Option<&'a str> {
        let text = self.text("traceparent")?;
        let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'));
        (is_hex && text.split('-').map(str::len).eq([2, 32, 16, 2])).then_some(text)
    }

    fn text(self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.0.header(name)?).ok()
    }
}

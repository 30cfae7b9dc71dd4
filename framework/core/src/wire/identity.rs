//! Telling a copy from a new event, among records that are not CloudEvents.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::Record;
use crate::text::without_bom;

/// What two copies of one plain record have in common, and no two different records do.
///
/// Of the records of a topic that have one identity, a handler takes only the first. A record that has none becomes a case.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identity {
    /// These fields of its JSON together. Each is a string or a number, and a dot leads into an object: `order.id`.
    Fields(&'static [&'static str]),
    /// The value of this header.
    Header(&'static str),
    /// Its Kafka key. That suits only a topic which has one event for each key.
    Key,
    /// Its place in the topic. A record that its producer sends twice is then handled twice.
    Offset,
}

impl Identity {
    /// The identity of `record`, or what it lacks. There is none for [`Offset`](Self::Offset), which no record says.
    pub fn of(&self, record: &Record) -> Result<Option<Vec<u8>>, String> {
        let bytes = match self {
            Self::Offset => return Ok(None),
            Self::Key => record.key.as_deref().filter(|key| !key.is_empty()).ok_or("key")?.to_vec(),
            Self::Header(name) => record.header(name).ok_or_else(|| format!("`{name}` header"))?.to_vec(),
            Self::Fields(paths) => {
                let json = without_bom(record.payload.as_deref().unwrap_or_default());
                let json = serde_json::from_slice(json).map_err(|error| format!("readable JSON ({error})"))?;
                let read = |path: &&str| field(json, path).ok_or_else(|| format!("string or number at `{path}`"));
                match <[String; 1]>::try_from(paths.iter().map(read).collect::<Result<Vec<_>, _>>()?) {
                    Ok([only]) => only.into_bytes(),
                    Err(several) => serde_json::to_vec(&several).expect("strings always encode"),
                }
            }
        };
        Ok(Some(bytes))
    }
}

/// A number is kept as it was written, since two long ones can round to the same float.
fn field(json: &RawValue, path: &str) -> Option<String> {
    let enter = |object: &'_ RawValue, name| -> Option<Box<RawValue>> {
        serde_json::from_str::<BTreeMap<String, &RawValue>>(object.get()).ok()?.remove(name).map(RawValue::to_owned)
    };
    let (first, rest) = path.split_once('.').map_or((path, None), |(first, rest)| (first, Some(rest)));
    let value = enter(json, first)?;
    match (rest, value.get().as_bytes().first()?) {
        (Some(rest), _) => field(&value, rest),
        (None, b'"') => serde_json::from_str(value.get()).ok().filter(|text: &String| !text.is_empty()),
        (None, b'-' | b'0'..=b'9') => Some(value.get().to_owned()),
        (None, _) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(paths: &'static [&'static str], json: &str) -> Result<String, String> {
        let record = Record { payload: Some(json.as_bytes().into()), ..Record::default() };
        Identity::Fields(paths).of(&record).map(|id| String::from_utf8(id.unwrap()).unwrap())
    }

    #[test]
    fn fields_are_read_however_they_are_written_and_never_run_together() {
        assert_eq!(of(&["order.id"], "\u{feff}{ \"order\": {\"id\": \"\\u0041-1\"} }\r\n").unwrap(), "A-1");
        assert_eq!(of(&["id"], r#"{"id": 36893488147419103233}"#).unwrap(), "36893488147419103233");
        assert_ne!(of(&["a", "b"], r#"{"a": "1", "b": "23"}"#), of(&["a", "b"], r#"{"a": "12", "b": "3"}"#));
    }

    #[test]
    fn what_could_be_true_of_many_records_is_no_identity() {
        for json in ["{}", r#"{"id": null}"#, r#"{"id": ""}"#, r#"{"id": true}"#, r#"{"id": {}}"#, "[1]"] {
            assert_eq!(of(&["id"], json).unwrap_err(), "string or number at `id`");
        }
        assert!(of(&["id"], "id=1").unwrap_err().starts_with("readable JSON"));
    }
}

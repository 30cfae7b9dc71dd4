//! The JSON form of the timestamps that every event has.
//!
//! It is RFC 3339, as chrono's own is. That goes through a general parser and a formatter, and is far slower.

use std::borrow::Cow;

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Deserializer, Serializer, de::Error};

use crate::Timestamp;

#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

pub(crate) fn serialize<S: Serializer>(moment: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&moment.to_rfc3339_opts(SecondsFormat::AutoSi, true))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let moment = DateTime::parse_from_rfc3339(&Text::deserialize(deserializer)?.0);
    moment.map(Into::into).map_err(|error| D::Error::custom(format_args!("not an RFC 3339 time: {error}")))
}

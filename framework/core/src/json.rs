use std::{cmp::Ordering, fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_json::value::RawValue;

/// A user's JSON, kept as the text it came as, and compared by what it says. Its `Debug` form shows only the size.
#[derive(Clone, JsonSchema)]
#[schemars(with = "serde_json::Value")]
pub struct Json(Arc<RawValue>);

impl Json {
    /// Encodes `value`.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Self> {
        serde_json::value::to_raw_value(value).map(|raw| Self(raw.into()))
    }

    /// JSON's `null`, which is also how `()` is encoded.
    pub fn null() -> Self {
        Self(RawValue::NULL.to_owned().into())
    }

    /// Decodes the text.
    pub fn decode<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Json({} bytes)", self.as_str().len())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Json {}

impl PartialOrd for Json {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Json {
    fn cmp(&self, other: &Self) -> Ordering {
        // A service in another language may write the same value with other spaces, escapes or order.
        let canonical = |json: &Self| match json.decode::<serde_json::Value>() {
            Ok(mut value) => {
                value.sort_all_objects();
                value.to_string()
            }
            Err(_) => json.as_str().to_owned(),
        };
        if self.as_str() == other.as_str() { Ordering::Equal } else { canonical(self).cmp(&canonical(other)) }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(|raw| Self(raw.into()))
    }
}

/// Reads an optional field in which `null` is a value, not an absence.
pub(crate) fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(field).map(Some)
}

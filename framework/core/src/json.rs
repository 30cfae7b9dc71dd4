use std::{cmp::Ordering, collections::BTreeMap, fmt, sync::Arc};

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

    /// One text for all that say the same. A service in another language may write other spaces, escapes, order and numerals.
    fn spelling(&self) -> String {
        // Decoding refuses what is nested too deeply to walk.
        let canonical = self.decode::<serde_json::Value>().and_then(|_| canonical(&self.0));
        canonical.unwrap_or_else(|_| self.as_str().to_owned())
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
        if self.as_str() == other.as_str() { Ordering::Equal } else { self.spelling().cmp(&other.spelling()) }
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

fn canonical(json: &RawValue) -> serde_json::Result<String> {
    let text = json.get();
    Ok(match text.as_bytes()[0] {
        b'{' => {
            let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?.into_iter();
            let fields = fields.map(|(name, value)| Ok(format!("{name:?}:{},", canonical(value)?)));
            format!("{{{}}}", fields.collect::<serde_json::Result<String>>()?)
        }
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(canonical);
            format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(","))
        }
        b'"' => format!("{:?}", serde_json::from_str::<String>(text)?),
        b'-' | b'0'..=b'9' => exact(text).unwrap_or_else(|| text.to_owned()),
        _ => text.to_owned(),
    })
}

/// A number as its significant digits and a power of ten. As floats, two different amounts could be equal.
fn exact(number: &str) -> Option<String> {
    let (sign, number) = number.split_at(usize::from(number.starts_with('-')));
    let (number, power) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = [whole, fraction].concat();
    let power =
        i128::from(power.parse::<i64>().ok()?) + whole.len() as i128 - digits.trim_end_matches('0').len() as i128;
    Some(match digits.trim_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{sign}{digits}e{power}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_makes_no_difference_and_every_digit_does() {
        let json = |text: &str| serde_json::from_str::<Json>(text).unwrap();
        assert_eq!(json(r#"{"a": [10.0, 0.050, -0], "b": "\u00e9"}"#), json(r#"{"b":"é","a":[1e1,5E-2,0]}"#));
        for (one, other) in
            [("20000000000000000000", "20000000000000000001"), ("10", "1"), ("-1", "1"), ("1", r#""1e0""#)]
        {
            assert_ne!(json(one), json(other));
        }
        let deep = |inner| json(&format!("{}{inner}{}", "[".repeat(50_000), "]".repeat(50_000)));
        assert_ne!(deep(1), deep(2));
    }
}

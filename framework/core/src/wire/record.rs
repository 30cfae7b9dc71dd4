use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// A Kafka record's content, byte for byte.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// Its key.
    pub key: Option<Bytes>,
    /// Its headers, in order. Names may repeat.
    pub headers: Vec<Header>,
    /// Its value. A tombstone has none.
    pub payload: Option<Bytes>,
}

/// One header of a [`Record`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    /// Its name, which need not be text.
    pub name: Bytes,
    /// Its value.
    pub value: Option<Bytes>,
}

/// Bytes that JSON shows as a string if they are UTF-8, and as `{"base64": …}` if not.
/// Their `Debug` form shows only the size.
#[derive(Clone, Default, PartialEq, Eq, JsonSchema)]
#[schemars(with = "Spelling<String>")]
pub struct Bytes(pub Vec<u8>);

impl Record {
    /// The value of the last header of that name, unless it is empty.
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        let header = self.headers.iter().rfind(|header| header.name.0 == name.as_bytes())?;
        header.value.as_deref().filter(|value| !value.is_empty())
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bytes({} bytes)", self.len())
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Spelling<T> {
    Text(T),
    Binary { base64: String },
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self) {
            Ok(text) => Spelling::Text(text),
            Err(_) => Spelling::Binary { base64: BASE64_STANDARD.encode(&self.0) },
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Spelling::<String>::deserialize(deserializer)? {
            Spelling::Text(text) => Ok(Self(text.into_bytes())),
            Spelling::Binary { base64 } => BASE64_STANDARD.decode(base64).map(Self).map_err(D::Error::custom),
        }
    }
}

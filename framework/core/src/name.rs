use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::one_line;

/// A name or id that cannot travel in a topic name, a key or a header.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{found}` is not a valid {what}: use {rule}")]
pub struct InvalidName {
    what: &'static str,
    found: String,
    rule: &'static str,
}

/// Identifies a saga within its flow: 1 to 128 ASCII letters, digits and `-_.:@+=`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct SagaId(String);

/// Checks the name of a service, handler, flow or step. `what` says which, for the error.
pub fn check_name(what: &'static str, name: &str) -> Result<(), InvalidName> {
    let valid = name.len() <= 63
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    let rule = "1 to 63 lower-case letters, digits, `-` and `_`, beginning with a letter";
    require(valid, what, name, rule)
}

/// Checks a topic's name by Kafka's rule.
pub fn check_topic(topic: &str) -> Result<(), InvalidName> {
    let valid = made_of(topic, 249, b"-_.") && !matches!(topic, "." | "..");
    require(valid, "topic name", topic, "1 to 249 ASCII letters, digits and `-_.`")
}

impl SagaId {
    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SagaId {
    type Error = InvalidName;

    fn try_from(id: String) -> Result<Self, InvalidName> {
        // In a URL, `.` and `..` would name another page.
        let valid = made_of(&id, 128, b"-_.:@+=") && id != "." && id != "..";
        require(valid, "saga id", &id, "1 to 128 ASCII letters, digits and `-_.:@+=`, other than `.` and `..`")?;
        Ok(Self(id))
    }
}

impl FromStr for SagaId {
    type Err = InvalidName;

    fn from_str(id: &str) -> Result<Self, InvalidName> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for SagaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

fn made_of(text: &str, longest: usize, punctuation: &[u8]) -> bool {
    (1..=longest).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || punctuation.contains(&b))
}

fn require(valid: bool, what: &'static str, found: &str, rule: &'static str) -> Result<(), InvalidName> {
    if valid { Ok(()) } else { Err(InvalidName { what, found: one_line(found, 80), rule }) }
}

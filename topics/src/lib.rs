//! What the example services share. Each knows the flows, and none knows another's code.

pub mod document;
pub mod held_trip;
pub mod onboarding;
pub mod tour;
pub mod trip;

use amends::Obstacle;
use serde::{Deserialize, Serialize};

/// 1 to 64 letters, digits, `-` and `_`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Code(String);

/// A provider's receipt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The provider's name for what it did.
    pub reference: String,
    /// What that costs.
    pub cents: u64,
}

/// A final no, in the words of whoever said it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused(pub String);

impl Code {
    /// The code as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Code {
    type Error = &'static str;

    fn try_from(code: String) -> Result<Self, Self::Error> {
        let valid =
            (1..=64).contains(&code.len()) && code.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        if valid { Ok(Self(code)) } else { Err("must be 1 to 64 letters, digits, `-` and `_`") }
    }
}

impl From<Obstacle> for Refused {
    fn from(obstacle: Obstacle) -> Self {
        Self(if let Obstacle::Refused(why) = obstacle { why } else { obstacle.to_string() })
    }
}

//! Values in text columns.

use serde::{Serialize, de::DeserializeOwned};

/// Reads JSON that the console stored.
pub(crate) fn read<T: DeserializeOwned>(json: &str) -> sqlx::Result<T> {
    serde_json::from_str(json).map_err(sqlx::Error::decode)
}

/// Reads a word that the console stored, such as a status.
pub(crate) fn read_word<T: DeserializeOwned>(word: String) -> sqlx::Result<T> {
    serde_json::from_value(word.into()).map_err(sqlx::Error::decode)
}

pub(crate) fn write(value: &impl Serialize) -> sqlx::Result<String> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}

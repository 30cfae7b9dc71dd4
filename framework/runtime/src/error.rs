use std::{fmt, time::Duration};

use amends_base::SettingError;
use amends_core::{
    FlowError, InvalidName, SagaError,
    rules::{FailureKind, RetryAfter},
    text::{error_chain, whole_error, without_bom},
};
use sqlx::error::DatabaseError;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a call to the framework failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing or wrong.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// A name or an id cannot be used.
    #[error(transparent)]
    Name(#[from] InvalidName),
    /// A flow's declaration does not hold together.
    #[error("the flow `{flow}` is declared wrongly")]
    Flow {
        /// The flow's name.
        flow: String,
        /// What is wrong.
        source: FlowError,
    },
    /// A service's handlers and steps do not fit together.
    #[error("the service cannot start: {0}")]
    Registration(String),
    /// A saga cannot be started with this input or id.
    #[error(transparent)]
    Saga(#[from] SagaError),
    /// The starter has no saga of this id.
    #[error("there is no saga `{0}`")]
    NoSuchSaga(String),
    /// An answer names a key under which this database has begun no such work.
    #[error("no such work has begun under the key {0}")]
    NoSuchKey(String),
    /// The saga began under another version of its flow, which no service on this database has run.
    #[error("saga `{saga}` is under version {version} of its flow, which its starter has never run")]
    UnknownVersion {
        /// The saga's id.
        saga: String,
        /// The version that it began with.
        version: u32,
    },
    /// A value could not be turned into JSON, or back.
    #[error("a value does not convert to or from JSON")]
    Json(#[from] serde_json::Error),
    /// Postgres refused a statement, or could not be reached.
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

/// Why a handler, step or compensation did not get done. Any error becomes one under `?`.
///
/// The work is tried again until its [`Limits`](crate::Limits) are spent, and then goes to a
/// person. A failure never starts a compensation: only a [rejection](crate::reject) does.
pub struct Failure {
    source: BoxError,
    kind: Kind,
    unsent: bool,
    retry_after: Option<RetryAfter>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Error,
    Permanent,
    /// The service's own database has failed, which says nothing about the work or its provider.
    Interruption,
    /// The attempt was no longer wanted by the time that it could be made.
    Withdrawn,
}

impl Failure {
    /// A failure that is worth another attempt.
    pub fn new(error: impl Into<BoxError>) -> Self {
        Self { source: error.into(), kind: Kind::Error, unsent: false, retry_after: None }
    }

    /// A failure that no further attempt can mend. The work goes to a person at once.
    pub fn permanent(error: impl Into<BoxError>) -> Self {
        Self { kind: Kind::Permanent, ..Self::new(error) }
    }

    /// Says that this attempt at an external step is known to have sent nothing, as when no
    /// connection could be made. It then adds no doubt, and may be repeated under any contract.
    #[must_use]
    pub fn unsent(self) -> Self {
        Self { unsent: true, ..self }
    }

    /// Waits as a `Retry-After` header asks, in seconds or by a date, and spends no attempt. A value
    /// that is neither changes nothing. For a 429, say that it was [`unsent`](Self::unsent) too.
    #[must_use]
    pub fn retry_after(self, header: &str) -> Self {
        let delay = header.trim().parse().ok().map(|seconds| RetryAfter::In(Duration::from_secs(seconds)));
        let date = || httpdate::parse_http_date(header.trim()).ok().map(|date| RetryAfter::At(date.into()));
        Self { retry_after: delay.or_else(date), ..self }
    }

    pub(crate) fn interruption(error: impl Into<BoxError>) -> Self {
        Self { kind: Kind::Interruption, ..Self::new(error).unsent() }
    }

    pub(crate) fn withdrawn() -> Self {
        Self { kind: Kind::Withdrawn, ..Self::new("the attempt is no longer wanted").unsent() }
    }

    /// What it counts as. There is none if no attempt was made.
    pub(crate) fn failure_kind(&self) -> Option<FailureKind> {
        match self.kind {
            Kind::Error => Some(if self.retry_after.is_some() { FailureKind::Throttled } else { FailureKind::Error }),
            Kind::Permanent => Some(FailureKind::Permanent),
            Kind::Interruption => Some(FailureKind::Interruption),
            Kind::Withdrawn => None,
        }
    }

    /// The error of the framework's own statement that it is, if it is one.
    pub(crate) fn into_database_error(self) -> Result<sqlx::Error, Self> {
        let source = match self.source.downcast::<Error>().map(|error| *error) {
            Ok(Error::Database(error)) => return Ok(error),
            Ok(other) => other.into(),
            Err(source) => source,
        };
        source.downcast().map(|error| *error).map_err(|source| Self { source, ..self })
    }

    pub(crate) fn asked_wait(&self) -> Option<RetryAfter> {
        self.retry_after.filter(|_| self.kind == Kind::Error)
    }

    /// Its message, unclipped.
    pub(crate) fn whole(&self) -> String {
        whole_error(&*self.source)
    }

    pub(crate) fn is_unsent(&self) -> bool {
        self.unsent
    }

    /// Whether it comes from an error of Postgres's whose SQLSTATE begins with `prefix`.
    pub(crate) fn has_state(&self, prefix: &str) -> bool {
        let source: &(dyn std::error::Error + 'static) = &*self.source;
        // A wrapper may pass for sqlx's error, but the server's own is always among the sources.
        std::iter::successors(Some(source), |error| error.source())
            .filter_map(|error| error.downcast_ref::<Box<dyn DatabaseError>>()?.code())
            .any(|state| state.starts_with(prefix))
    }
}

impl<E: Into<BoxError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&error_chain(&*self.source))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, kind, unsent, .. } = self;
        f.debug_struct("Failure")
            .field("source", source)
            .field("permanent", &(*kind == Kind::Permanent))
            .field("unsent", unsent)
            .finish_non_exhaustive()
    }
}

/// Decodes JSON that no retry will change. `what` names it in the error, which also names the field.
pub(crate) fn decode<T: serde::de::DeserializeOwned>(what: &str, json: &[u8]) -> Result<T, Failure> {
    // Keeping track of the path is slow, so it is done only once there is something to explain.
    if let Ok(value) = serde_json::from_slice(json) {
        return Ok(value);
    }
    let unreadable = |cause: &dyn fmt::Display| Failure::permanent(format!("{what} cannot be read: {cause}"));
    let json = without_bom(json);
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| unreadable(&error))?;
    deserializer.end().map_err(|error| unreadable(&error))?;
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_both_its_forms() {
        let read = |header| Failure::new("429").retry_after(header).asked_wait();
        let date = "1994-11-06T08:49:37Z".parse().ok().map(RetryAfter::At);
        assert_eq!(read(" 120 "), Some(RetryAfter::In(Duration::from_secs(120))));
        assert_eq!([read("Sun, 06 Nov 1994 08:49:37 GMT"), read("Sunday, 06-Nov-94 08:49:37 GMT")], [date; 2]);
        assert_eq!([read("-1"), read("soon")], [None; 2]);
    }

    #[test]
    fn a_decoding_error_names_the_field_and_is_permanent() {
        #[derive(Debug, serde::Deserialize)]
        struct Order {
            lines: Vec<u8>,
        }
        let failure = decode::<Order>("the payload", br#"{"lines": [1, "two"]}"#).unwrap_err();
        assert!(failure.kind == Kind::Permanent && failure.to_string().contains("lines[1]"), "{failure}");
        assert!(decode::<Order>("the payload", br#"{"lines": []} and more"#).is_err());
        assert_eq!(decode::<Order>("the payload", "\u{feff}{\"lines\": [7]}\r\n".as_bytes()).unwrap().lines, [7]);
    }
}

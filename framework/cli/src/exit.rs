//! What the exit code tells a script.

use std::process::ExitCode;

use amends_base::{SettingError, process};

pub(crate) const HELP: &str = "\
Exit codes:
  0  It was done, or has been passed on to a service
  1  Something else went wrong, as with a file that cannot be read
  2  An argument or a setting is malformed or missing
  3  The console, a service or Kafka refused
  4  The console or Kafka did not answer
  5  It ran, and found drift, a risk, or a case that is still open";

/// An error that has a code of its own.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Exit {
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Found(String),
}

/// Prints the error, if there is one, and gives the code.
pub fn exit(result: anyhow::Result<()>) -> ExitCode {
    let code = result.as_ref().err().map_or(0, |error| match error.downcast_ref() {
        Some(Exit::Refused(_)) => 3,
        Some(Exit::Unreachable(_)) => 4,
        Some(Exit::Found(_)) => 5,
        None if error.is::<SettingError>() => 2,
        None => 1,
    });
    let _any_failure = process::exit(result);
    code.into()
}

/// Fails if `count` is not 0, saying that there are so many of `what`.
pub(crate) fn unless_found(count: usize, what: &str) -> anyhow::Result<()> {
    if count == 0 { Ok(()) } else { Err(Exit::Found(format!("{what}: {count}")).into()) }
}

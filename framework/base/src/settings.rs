//! Settings, from flags or the environment. No error or `Debug` form here shows a secret.

mod database;
mod kafka;

use std::{fmt::Display, net::SocketAddr, path::Path, time::Duration};

use clap::Parser;
pub use database::{DatabaseArgs, DatabaseSettings};
pub use kafka::{KafkaArgs, KafkaSettings};
use url::Url;

/// Where a process finds Postgres and Kafka, and where it listens.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// From `DATABASE_URL`.
    pub database: DatabaseSettings,
    /// From `KAFKA_BROKERS`, `AMENDS_NAMESPACE` and `AMENDS_KAFKA_*`.
    pub kafka: KafkaSettings,
    /// From `AMENDS_LISTEN`. Without it the process serves no HTTP.
    pub listen: Option<SocketAddr>,
}

// The flags behind `Settings`. A doc comment here would become the help of every program.
#[allow(missing_docs)]
#[derive(Clone, Parser)]
pub struct Args {
    #[command(flatten)]
    pub database: DatabaseArgs,
    #[command(flatten)]
    pub kafka: KafkaArgs,
    /// Where to serve HTTP, such as 127.0.0.1:9464
    #[arg(long, env = "AMENDS_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,
}

/// A setting that is missing or wrong.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name} {problem}")]
pub struct SettingError {
    name: String,
    problem: String,
}

impl Settings {
    /// Settings that owe nothing to the environment.
    pub fn new(database_url: &str, kafka_brokers: &str) -> Result<Self, SettingError> {
        let (database, kafka) = (DatabaseSettings::new(database_url)?, KafkaSettings::new(kafka_brokers)?);
        Ok(Self { database, kafka, listen: None })
    }

    /// Reads the environment, and leaves the command line to the application.
    pub fn from_env() -> Result<Self, SettingError> {
        Args::from_env()?.resolve()
    }

    /// As [`from_env`](Self::from_env), with no need for `DATABASE_URL`.
    pub fn from_env_on(database: impl Into<DatabaseSettings>) -> Result<Self, SettingError> {
        Args::from_env()?.resolve_on(database.into())
    }
}

impl Args {
    /// Checks the flags, and reads the files and variables that they leave to be read.
    pub fn resolve(&self) -> Result<Settings, SettingError> {
        self.resolve_on(self.database.resolve()?)
    }

    fn resolve_on(&self, database: DatabaseSettings) -> Result<Settings, SettingError> {
        let listen = given(&self.listen).map(|address| {
            let problem = format!("is `{address}`, which is not an address such as 127.0.0.1:8080");
            address.parse().map_err(|_| SettingError::new("AMENDS_LISTEN", problem))
        });
        Ok(Settings { database, kafka: self.kafka.resolve()?, listen: listen.transpose()? })
    }

    fn from_env() -> Result<Self, SettingError> {
        let unreadable = |error: clap::Error| format!("is unreadable: {}", error.kind());
        Self::try_parse_from(["amends"]).map_err(|error| SettingError::new("The environment", unreadable(error)))
    }
}

impl SettingError {
    /// Says that the setting `name` has `problem`, which reads on from the name: "is not set".
    pub fn new(name: impl Display, problem: impl Display) -> Self {
        Self { name: name.to_string(), problem: problem.to_string() }
    }
}

/// The secret `name`, given as `value` or in `file`. A file's byte-order mark and last line break
/// are not part of it, and a blank value is none.
pub fn secret(name: &str, value: Option<&str>, file: Option<&Path>) -> Result<Option<String>, SettingError> {
    let wrong = |problem: String| SettingError::new(format!("{name}_FILE"), problem);
    match (value.map(str::trim).filter(|value| !value.is_empty()), file) {
        (Some(_), Some(_)) => Err(wrong(format!("and {name} are both set: keep one"))),
        (value, None) => Ok(value.map(str::to_owned)),
        (None, Some(file)) => {
            let text = std::fs::read_to_string(file).map_err(|error| wrong(format!("cannot be read: {error}")))?;
            match text.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']) {
                "" => Err(wrong("names an empty file".to_owned())),
                text => Ok(Some(text.to_owned())),
            }
        }
    }
}

/// Reads an `http` or `https` URL.
pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Reads a duration. The error reads on from the setting's name.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(text.trim()).ok();
    let duration = duration.filter(|&duration| duration <= Duration::from_hours(100 * 365 * 24));
    duration.ok_or("must be a duration under a century, such as 90s, 12h or 7d")
}

/// An empty variable, as templates and compose files leave behind, counts as unset.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_shows_no_secret() {
        let mut settings = Settings::new("postgres://app:hunter2@db/app?sslpassword=hunter2", "kafka:9092").unwrap();
        settings.kafka.set("sasl.password", "hunter2").unwrap();
        settings.kafka.set("ssl.key.pem", "hunter2").unwrap();
        let printed = format!("{settings:?} {settings:#?}");
        assert!(printed.contains("kafka:9092") && !printed.contains("hunter2"), "{printed}");
    }

    #[test]
    fn errors_name_the_setting_and_never_its_value() {
        for url in ["mysql://a:hunter2@db", "postgres://a:hunter2/x@db/app", "postgres://a:1/hunter2@db", "hunter2"] {
            let error = DatabaseSettings::new(url).unwrap_err().to_string();
            assert!(error.starts_with("DATABASE_URL") && !error.contains("hunter2"), "{error}");
        }
        for brokers in ["http://kafka:9092", "kafka:port", "a:1,,b:2", "user:hunter2@kafka:9092"] {
            let error = KafkaSettings::new(brokers).unwrap_err().to_string();
            assert!(error.starts_with("KAFKA_BROKERS") && !error.contains("hunter2"), "{error}");
        }
        for property in ["sasl.pasword", "security.protocol"] {
            let error = KafkaSettings::new("kafka:9092").unwrap().set(property, "hunter2").unwrap_err().to_string();
            assert!(error.starts_with("AMENDS_KAFKA_S") && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_property_that_would_break_a_promise_is_refused_under_any_of_its_names() {
        let mut kafka = KafkaSettings::new("kafka:9092").unwrap();
        let unsafe_ones =
            [("acks", "1"), ("topic.request.required.acks", "0"), ("delivery.timeout.ms", "5"), ("group.id", "x")];
        for (property, value) in unsafe_ones {
            let error = kafka.set(property, value).unwrap_err().to_string();
            assert!(error.contains("cannot be changed"), "{error}");
        }
        kafka.set("acks", "all").unwrap();
    }
}

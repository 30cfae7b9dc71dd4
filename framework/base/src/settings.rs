//! Settings, from flags or the environment. No error or `Debug` form here shows a secret.

mod database;
mod kafka;

use std::{
    ffi::OsString,
    fmt::Display,
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

#[cfg(feature = "cli")]
use clap::builder::{OsStringValueParser, TypedValueParser};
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
#[derive(Clone)]
#[cfg_attr(feature = "cli", derive(clap::Parser))]
pub struct Args {
    #[cfg_attr(feature = "cli", command(flatten))]
    pub database: DatabaseArgs,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub kafka: KafkaArgs,
    /// Where to serve HTTP, such as 127.0.0.1:9464
    #[cfg_attr(feature = "cli", arg(long, env = "AMENDS_LISTEN", value_name = "ADDRESS"))]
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
        let listen = given(&self.listen).map(listen_address);
        let listen = listen.transpose().map_err(|problem| SettingError::new("AMENDS_LISTEN", problem))?;
        Ok(Settings { database, kafka: self.kafka.resolve()?, listen })
    }

    fn from_env() -> Result<Self, SettingError> {
        Ok(Self {
            database: DatabaseArgs::from_env()?,
            kafka: KafkaArgs::from_env()?,
            listen: variable("AMENDS_LISTEN")?,
        })
    }
}

impl SettingError {
    /// Says that the setting `name` has `problem`, which reads on from the name: "is not set".
    pub fn new(name: impl Display, problem: impl Display) -> Self {
        Self { name: name.to_string(), problem: problem.to_string() }
    }
}

/// The secret `name`, given as `value` or in `file`. A byte-order mark and white space around it are not
/// part of it, and a blank value or file name is none.
pub fn secret(name: &str, value: Option<&str>, file: Option<&Path>) -> Result<Option<String>, SettingError> {
    Ok(secret_with_spaces(name, value, file)?.map(|secret| secret.trim().to_owned()))
}

/// Reads the value of a `_FILE` setting. clap's own parser refuses an empty one.
#[cfg(feature = "cli")]
pub fn file_name() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(pasted_path)
}

/// Reads an `http` or `https` URL.
pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(pasted(text)).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Reads a duration. The error reads on from the setting's name.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(pasted(text)).ok();
    let duration = duration.filter(|&duration| duration <= Duration::from_hours(100 * 365 * 24));
    duration.ok_or("must be a duration under a century, such as 90s, 12h or 7d")
}

fn variable(name: &str) -> Result<Option<String>, SettingError> {
    let text = std::env::var_os(name).map(OsString::into_string).transpose();
    text.map_err(|_| SettingError::new(name, "is not UTF-8 text"))
}

fn pasted_path(name: OsString) -> PathBuf {
    name.to_str().map_or_else(|| (&name).into(), |name| pasted(name).into())
}

/// An empty variable, as templates and compose files leave behind, counts as unset.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(pasted).filter(|value| !value.is_empty())
}

/// `text` without what pasting leaves around a value. `docker run --env-file`, for one, keeps quotes.
pub fn pasted(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let inside = |(open, close)| text.strip_prefix::<char>(open)?.strip_suffix::<char>(close);
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')].into_iter().find_map(inside).map_or(text, str::trim)
}

/// `text` without a byte-order mark and line breaks around it. A password may end in a space or a quote.
fn without_line_breaks(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_matches(['\r', '\n'])
}

fn secret_with_spaces(name: &str, value: Option<&str>, file: Option<&Path>) -> Result<Option<String>, SettingError> {
    let wrong = |problem: &str| SettingError::new(format!("{name}_FILE"), problem);
    let value = value.map(without_line_breaks).filter(|value| !value.trim().is_empty());
    let Some(file) = file.filter(|file| !file.as_os_str().is_empty()) else { return Ok(value.map(str::to_owned)) };
    if value.is_some() {
        return Err(wrong(&format!("and {name} are both set: keep one")));
    }
    match std::fs::read_to_string(file) {
        Ok(text) if without_line_breaks(&text).trim().is_empty() => Err(wrong("names an empty file")),
        // UTF-16 with no byte-order mark is valid UTF-8, and full of NULs.
        Ok(text) if !text.contains('\0') => Ok(Some(without_line_breaks(&text).to_owned())),
        Err(error) if error.kind() != io::ErrorKind::InvalidData => Err(wrong(&format!("cannot be read: {error}"))),
        _ => Err(wrong("names a file that is not UTF-8 text: save it as UTF-8")),
    }
}

/// The error reads on from the setting's name.
fn listen_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Err(format!("is only a port: write 127.0.0.1:{port} for this machine alone, or :{port} for everyone"));
    }
    let text = text.to_lowercase();
    let address = text.trim_start_matches("http://").trim_end_matches('/');
    let address = match address.rsplit_once(':') {
        Some(("" | "*", port)) => format!("0.0.0.0:{port}"),
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        _ => address.to_owned(),
    };
    address.parse().map_err(|_| "must be an IP address and a port, such as 127.0.0.1:8080, [::1]:8080 or :8080".into())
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
    fn an_address_to_listen_on_is_read_as_people_write_it() {
        let written = [(":80", "0.0.0.0:80"), ("*:80", "0.0.0.0:80"), ("http://LocalHost:80/", "127.0.0.1:80")];
        for (text, address) in written.into_iter().chain([("[::]:80", "[::]:80")]) {
            assert_eq!(listen_address(text).unwrap().to_string(), address);
        }
        assert!(listen_address("80").unwrap_err().contains("127.0.0.1:80 for this machine alone"));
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

use std::{fmt, path::PathBuf};

use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use url::Url;

use super::{SettingError, given, secret};

const NAME: &str = "DATABASE_URL";

/// How to reach Postgres.
#[derive(Clone)]
pub struct DatabaseSettings(PgConnectOptions);

// The flags behind `DatabaseSettings`.
#[allow(missing_docs)]
#[derive(Clone, clap::Args)]
pub struct DatabaseArgs {
    /// The Postgres database, as postgres://USER:PASSWORD@HOST:PORT/NAME
    #[arg(long, env = NAME, hide_env_values = true, value_name = "URL", global = true)]
    database_url: Option<String>,
    /// A file that holds the database's URL
    #[arg(long, env = "DATABASE_URL_FILE", value_name = "FILE", global = true)]
    database_url_file: Option<PathBuf>,
}

impl DatabaseSettings {
    /// Reads a `postgres://` URL.
    pub fn new(url: &str) -> Result<Self, SettingError> {
        let wrong = |problem: &str| {
            SettingError::new(NAME, format!("{problem}: write postgres://USER:PASSWORD@HOST:PORT/NAME"))
        };
        let url = Url::parse(url.trim()).map_err(|error| wrong(&format!("is not a URL ({error})")))?;
        if !matches!(url.scheme(), "postgres" | "postgresql") {
            return Err(wrong("is not a Postgres URL"));
        }
        if url.path().contains('@') || url.fragment().is_some() || url.query_pairs().any(|(name, _)| name.contains('@'))
        {
            return Err(wrong("seems to have a password whose `/`, `?` or `#` is not percent-encoded"));
        }
        // sqlx logs the value of a parameter that it does not know, and that can be a password.
        let silence = tracing::subscriber::NoSubscriber::new();
        let options = tracing::subscriber::with_default(silence, || PgConnectOptions::from_url(&url));
        let options = options.map_err(|_| wrong("has a parameter, such as `sslmode`, with a wrong value"))?;
        Ok(Self(options.disable_statement_logging()))
    }

    /// The options of a direct connection.
    pub fn options(&self) -> &PgConnectOptions {
        &self.0
    }
}

impl From<PgConnectOptions> for DatabaseSettings {
    fn from(options: PgConnectOptions) -> Self {
        Self(options)
    }
}

impl DatabaseArgs {
    /// Checks the flags, and reads the file if one is named.
    pub fn resolve(&self) -> Result<DatabaseSettings, SettingError> {
        let missing = || SettingError::new(NAME, "is not set: give it as postgres://USER:PASSWORD@HOST:PORT/NAME");
        DatabaseSettings::new(&self.url()?.ok_or_else(missing)?)
    }

    /// The URL, unchecked, if one is given.
    pub fn url(&self) -> Result<Option<String>, SettingError> {
        secret(NAME, given(&self.database_url), self.database_url_file.as_deref())
    }
}

impl fmt::Display for DatabaseSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(options) = self;
        let name = options.get_database().unwrap_or_default();
        write!(f, "{}@{}:{}/{name}", options.get_username(), options.get_host(), options.get_port())
    }
}

impl fmt::Debug for DatabaseSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DatabaseSettings({self})")
    }
}

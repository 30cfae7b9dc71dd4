//! `DATABASE_URL`, and libpq's environment variables.

mod parameters;
mod syntax;
mod tls;

use std::{fmt, net::IpAddr, path::PathBuf, time::Duration};

use amends_core::text::error_chain;
use parameters::Parameters;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use url::{Host, Url};

use super::{SettingError, given, pasted_path, secret, variable};
use crate::tunnel;

const NAME: &str = "DATABASE_URL";

/// How to reach Postgres.
#[derive(Clone)]
pub struct DatabaseSettings {
    /// What the user asked for.
    pub(crate) asked: PgConnectOptions,
    /// The same, through a tunnel if it needs one.
    routed: PgConnectOptions,
    pub(crate) key_password: String,
    pub(crate) connect_timeout: Option<Duration>,
    /// Whether `target_session_attrs` rules a read-only server out.
    pub(crate) must_be_writable: bool,
}

// The flags behind `DatabaseSettings`.
#[allow(missing_docs)]
#[derive(Clone)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct DatabaseArgs {
    /// The Postgres database, as postgres://USER:PASSWORD@HOST:PORT/NAME
    #[cfg_attr(feature = "cli", arg(long, env = NAME, hide_env_values = true, value_name = "URL", global = true))]
    database_url: Option<String>,
    /// A file that holds the database's URL
    #[cfg_attr(feature = "cli", arg(long, env = "DATABASE_URL_FILE", value_name = "FILE", value_parser = super::file_name(), global = true))]
    database_url_file: Option<PathBuf>,
}

impl DatabaseSettings {
    /// Reads a `postgres://` URL, or a connection string as libpq, JDBC or .NET writes it. What it
    /// leaves out comes from libpq's environment variables, such as `PGSSLMODE`.
    pub fn new(url: &str) -> Result<Self, SettingError> {
        Self::read(url, |name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// What to make an sqlx connection or pool from. The options may be of use only in this process.
    pub fn options(&self) -> &PgConnectOptions {
        &self.routed
    }

    /// The `postgres://` URL of the database `name`, on the server of `url` and with its parameters.
    pub fn sibling_url(url: &str, name: &str) -> Result<String, SettingError> {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
        let parameters = Parameters::new(pairs(url)?)?;
        let encoded = |text: &str| utf8_percent_encode(text, RESERVED).to_string();
        let part = |before: &str, name| {
            parameters.get(name).map(|part| before.to_owned() + &encoded(&part.value)).unwrap_or_default()
        };
        let (mut authority, mut placed) = (String::new(), &["dbname"][..]);
        if let Some(host) = parameters.get("host") {
            let credentials = part("", "user") + &part(":", "password");
            let host = if host.value.starts_with('[') { host.value.clone() } else { encoded(&host.value) };
            authority =
                format!("{credentials}{}{host}{}", if credentials.is_empty() { "" } else { "@" }, part(":", "port"));
            placed = &["dbname", "user", "password", "host", "port"];
        }
        let rest = parameters.iter().filter(|parameter| !placed.contains(&parameter.name));
        let query: Vec<_> = rest.map(|parameter| format!("{}={}", parameter.name, encoded(&parameter.value))).collect();
        let mark = if query.is_empty() { "" } else { "?" };
        Ok(format!("postgres://{authority}/{}{mark}{}", encoded(name), query.join("&")))
    }

    fn read(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, SettingError> {
        let parameters = Parameters::with_environment(pairs(url)?, variable)?;
        let asked = tls::apply(&parameters, session_options(&parameters)?)?;
        let key_password = tls::key_password(&parameters).to_owned();
        let routed = tunnel::route(asked.clone(), &key_password)
            .map_err(|error| SettingError::new(NAME, format!("does not work: {}", error_chain(&error))))?;
        let seconds: Option<i32> = parameters.parse("connect_timeout", "a number of seconds")?;
        let seconds = seconds.and_then(|seconds| u64::try_from(seconds).ok()).filter(|&seconds| seconds > 0);
        let must_be_writable = match parameters.get("target_session_attrs") {
            Some(target) if target.is(&["read-write", "primary", "master"]) => true,
            Some(target) if !target.is(&["any", "prefer-primary", "prefer-standby", "prefer-secondary"]) => {
                return Err(target.wrong("must be read-write, primary or any, since Amends writes"));
            }
            _ => false,
        };
        Ok(Self { asked, routed, key_password, connect_timeout: seconds.map(Duration::from_secs), must_be_writable })
    }
}

impl From<PgConnectOptions> for DatabaseSettings {
    fn from(options: PgConnectOptions) -> Self {
        Self {
            asked: options.clone(),
            routed: options,
            key_password: String::new(),
            connect_timeout: None,
            must_be_writable: false,
        }
    }
}

impl DatabaseArgs {
    pub(super) fn from_env() -> Result<Self, SettingError> {
        Ok(Self {
            database_url: variable(NAME)?,
            database_url_file: std::env::var_os("DATABASE_URL_FILE").map(pasted_path),
        })
    }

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
        let options = &self.asked;
        let host = options.get_socket().map_or(options.get_host().into(), |folder| folder.to_string_lossy());
        let name = options.get_database().unwrap_or_default();
        write!(f, "{}@{host}:{}/{name}", options.get_username(), options.get_port())
    }
}

impl fmt::Debug for DatabaseSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DatabaseSettings({self})")
    }
}

fn pairs(url: &str) -> Result<syntax::Pairs, SettingError> {
    syntax::parse(url).map_err(|problem| SettingError::new(NAME, problem))
}

/// Where to connect and as whom: all but TLS.
fn session_options(parameters: &Parameters) -> Result<PgConnectOptions, SettingError> {
    let mut addresses = ["host", "hostaddr", "port"].into_iter().filter_map(|name| parameters.get(name));
    if let Some(list) = addresses.find(|given| given.value.contains(',')) {
        return Err(list.wrong(syntax::SEVERAL_HOSTS));
    }
    let is_host = |host: &str| host.starts_with('/') || host.parse::<IpAddr>().is_ok() || Host::parse(host).is_ok();
    if let Some(host) = parameters.get("host").filter(|host| !is_host(&host.value)) {
        return Err(host.wrong("must be a host name, an IP address or the folder of a Unix socket"));
    }
    if let (Some(host), Some(address)) = (parameters.get("host"), parameters.get("hostaddr"))
        && host.value.starts_with('/')
    {
        return Err(address.wrong("cannot go with a Unix socket for `host`"));
    }
    let mut pairs: Vec<(&str, String)> = Vec::new();
    let mut add = |name, value: Option<String>| pairs.extend(value.map(|value| (name, value)));
    let text = |name| parameters.get(name).map(|given| given.value.clone());
    add("host", text("host").or_else(|| text("hostaddr")));
    for name in ["dbname", "user", "password"] {
        add(name, text(name));
    }
    add("port", parameters.parse("port", "a number up to 65535")?.map(|port: u16| port.to_string()));
    add("hostaddr", parameters.parse("hostaddr", "an IP address")?.map(|address: IpAddr| address.to_string()));
    add("application_name", text("application_name").or_else(|| text("fallback_application_name")));
    for options in parameters.iter().filter(|parameter| parameter.name == "options") {
        add("options", Some(options.value.clone()));
    }
    let pooler = parameters.get("pgbouncer").map(|given| given.switch().ok_or(given.wrong("must be true or false")));
    let capacity: Option<u32> = parameters.parse("statement-cache-capacity", "a number")?;
    let capacity = if pooler.transpose()? == Some(true) { Some(0) } else { capacity };
    add("statement-cache-capacity", capacity.map(|capacity| capacity.to_string()));

    // Only for a URL does sqlx look the password up in `.pgpass`, where it logs a line that it cannot read.
    let url = Url::parse_with_params("postgres://", pairs).expect("any query makes a URL");
    let silence = tracing::subscriber::NoSubscriber::new();
    let options = tracing::subscriber::with_default(silence, || PgConnectOptions::from_url(&url));
    Ok(options.expect("sqlx reads these parameters as they were checked").disable_statement_logging())
}

#[cfg(test)]
mod tests;

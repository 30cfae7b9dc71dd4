//! What can be set about an example service, besides what can about any.

use std::{collections::HashMap, time::Duration};

use amends::{Contract, Limits, Service, SettingError};
use sqlx::{
    SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};
use url::Url;

/// A service's variables, and its HTTP client.
pub struct Setup {
    pub(crate) variables: HashMap<String, String>,
    pub(crate) http: reqwest::Client,
}

impl Setup {
    /// From the environment.
    pub fn from_env() -> anyhow::Result<Self> {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(Self { variables: variables.collect(), http: reqwest::Client::builder().build()? })
    }

    /// The duration in the variable `name`, such as `15m`.
    pub fn duration(&self, name: &str, default: Duration) -> Result<Duration, SettingError> {
        let duration = self.get(name).map_or(Ok(default), humantime::parse_duration);
        duration.map_err(|_| SettingError::new(name, "must be a duration, such as 90s or 15m"))
    }

    /// How long to wait for a webhook, a customer or an approver.
    pub fn answer_time(&self) -> Result<Duration, SettingError> {
        self.duration("ANSWER_TIME", Duration::from_mins(10))
    }

    /// How hard to try. It is not very, so that the examples' failures come quickly.
    pub fn limits(&self) -> Result<Limits, SettingError> {
        let limits = Limits::default().attempts(3).backoff(Duration::from_millis(250), Duration::from_secs(5));
        Ok(limits.timeout(self.duration("CALL_TIMEOUT", Duration::from_secs(2))?))
    }

    /// What most of the providers promise.
    pub fn contract(&self) -> Result<Contract, SettingError> {
        let window = self.duration("KEY_WINDOW", Duration::from_hours(30 * 24))?;
        Ok(Contract::idempotent_for(window).limits(self.limits()?).pause_after(5, Duration::from_secs(1)))
    }

    pub(crate) fn providers(&self) -> Result<Url, SettingError> {
        let url = self
            .get("PROVIDERS_URL")
            .and_then(|url| Url::parse(url).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| SettingError::new("PROVIDERS_URL", "must be set to a URL such as http://127.0.0.1:8702"))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

/// Installs a service's own tables, with sqlx's migrator.
pub async fn migrate(service: &Service, tables: &'static str) -> anyhow::Result<()> {
    let migration = Migration::new(1, "tables".into(), MigrationType::Simple, tables.into_sql_str(), false);
    Ok(Migrator::with_migrations(vec![migration]).run(&service.pool()).await?)
}

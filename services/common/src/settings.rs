//! What can be set about an example service, besides what can about any.

use std::time::Duration;

use amends::{Contract, Limits, Service, SettingError};
use sqlx::{
    SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};

/// The duration in the variable `name`, such as `15m`.
pub fn duration(name: &'static str, default: Duration) -> Result<Duration, SettingError> {
    let Some(text) = std::env::var(name).ok().filter(|text| !text.trim().is_empty()) else { return Ok(default) };
    humantime::parse_duration(text.trim())
        .map_err(|_| SettingError::new(name, "must be a duration, such as 90s or 15m"))
}

/// How long to wait for a webhook, a customer or an approver.
pub fn answer_time() -> Result<Duration, SettingError> {
    duration("ANSWER_TIME", Duration::from_mins(10))
}

/// How hard to try. It is not very, so that the examples' failures come quickly.
pub fn limits() -> Result<Limits, SettingError> {
    let limits = Limits::default().attempts(3).backoff(Duration::from_millis(250), Duration::from_secs(5));
    Ok(limits.timeout(duration("CALL_TIMEOUT", Duration::from_secs(2))?))
}

/// What most of the providers promise.
pub fn contract() -> Result<Contract, SettingError> {
    Ok(Contract::idempotent_for(duration("KEY_WINDOW", Duration::from_hours(30 * 24))?)
        .limits(limits()?)
        .pause_after(5, Duration::from_secs(1)))
}

/// Installs a service's own tables, with sqlx's migrator.
pub async fn migrate(service: &Service, tables: &'static str) -> anyhow::Result<()> {
    let migration = Migration::new(1, "tables".into(), MigrationType::Simple, tables.into_sql_str(), false);
    Ok(Migrator::with_migrations(vec![migration]).run(&service.pool()).await?)
}

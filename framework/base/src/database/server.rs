//! What start-up learns about the server, and how to connect to it from then on.

use std::{io, time::Duration};

use amends_core::text::error_chain;
use sqlx::{
    Connection, Executor, PgConnection, Row,
    postgres::{PgConnectOptions, PgSslMode},
};
use tokio::time::{Instant, sleep};

use super::{DEADLINE, has_state, is_outage, within};
use crate::{DatabaseSettings, SettingError, tunnel};

const READ_ONLY: &str = "the server is read-only, which `target_session_attrs` rules out";

/// A pooler shows itself by refusing or dropping a start-up parameter that Postgres would take.
const PROBE: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SELECT EXISTS (SELECT FROM pg_settings WHERE name = 'extra_float_digits' AND source = 'client'),
           current_setting('server_encoding'), current_setting('transaction_read_only') = 'off';
    COMMIT";

pub(super) struct Server {
    /// For the framework's connections.
    pub(super) own: PgConnectOptions,
    /// For the application's pool.
    pub(super) applications: PgConnectOptions,
    /// Whether no pooler stands in between.
    pub(super) is_direct: bool,
    /// Whether the framework's statements outside a transaction are READ COMMITTED, whatever the database's default.
    pub(super) is_read_committed: bool,
    pub(super) encoding: String,
    pub(super) must_be_writable: bool,
    pub(super) connect_timeout: Option<Duration>,
}

impl Server {
    pub(super) async fn probe(settings: &DatabaseSettings) -> Result<Self, SettingError> {
        let limit = settings.connect_timeout.unwrap_or(DEADLINE);
        let give_up = Instant::now() + limit.max(DEADLINE);
        let cause = loop {
            match within(limit.max(DEADLINE), Self::probe_once(settings)).await {
                Ok(Some(server)) => return Ok(server),
                Ok(None) => break READ_ONLY.to_owned(),
                Err(error) if is_outage(&error) && Instant::now() < give_up => sleep(Duration::from_millis(250)).await,
                Err(sqlx::Error::Database(error)) => break error_chain(error.as_error()),
                Err(error) => break error_chain(&error),
            }
        };
        Err(SettingError::new("DATABASE_URL", format!("does not work: cannot connect to {settings}: {cause}")))
    }

    pub(super) async fn connect(&self) -> sqlx::Result<PgConnection> {
        let mut connection = open(&self.own, self.connect_timeout).await?;
        if self.must_be_writable {
            require_writable(&mut connection).await?;
        }
        Ok(connection)
    }

    /// Finds none if the server is read-only and must not be.
    async fn probe_once(settings: &DatabaseSettings) -> sqlx::Result<Option<Self>> {
        let DatabaseSettings { connect_timeout, must_be_writable, .. } = *settings;
        // A pooler in transaction mode may hand one client another's statement of the same name.
        let for_pooler = |options: PgConnectOptions| options.extra_float_digits(None).statement_cache_capacity(0);
        let (mut options, mut was_refused) = (settings.asked.clone(), false);
        let mut connection = loop {
            match open(&tunnel::route(options.clone(), &settings.key_password)?, connect_timeout).await {
                Err(error) if has_state(&error, &["08P01"]) && !was_refused => {
                    (options, was_refused) = (for_pooler(options), true);
                }
                // `allow` means TLS if the server insists, which sqlx does not try.
                Err(error) if has_state(&error, &["28000"]) && matches!(options.get_ssl_mode(), PgSslMode::Allow) => {
                    options = options.ssl_mode(PgSslMode::Prefer);
                }
                connection => break connection?,
            }
        };
        let row = connection.fetch_one(PROBE).await?;
        connection.close().await?;
        let (is_direct, encoding, is_writable): (bool, _, bool) = (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?);
        if must_be_writable && !is_writable {
            return Ok(None);
        }

        let applications =
            tunnel::route(if is_direct { options } else { for_pooler(options) }, &settings.key_password)?;
        // As a start-up parameter it costs no round trip, and outlasts `RESET ALL`. Some proxies take none.
        let read_committed = applications.clone().options([("default_transaction_isolation", "read committed")]);
        let is_read_committed = is_direct
            && match open(&read_committed, connect_timeout).await {
                Ok(connection) => connection.close().await.map(|()| true)?,
                Err(error) if is_outage(&error) && !has_state(&error, &["08P01"]) => return Err(error),
                Err(_) => false,
            };
        let own = if is_read_committed { read_committed } else { applications.clone() };
        Ok(Some(Self { own, applications, is_direct, is_read_committed, encoding, must_be_writable, connect_timeout }))
    }
}

pub(super) async fn is_writable(connection: &mut PgConnection) -> sqlx::Result<bool> {
    Ok(connection.fetch_one("SHOW transaction_read_only").await?.try_get::<&str, _>(0)? == "off")
}

/// The error counts as an outage, since a failover will end.
pub(super) async fn require_writable(connection: &mut PgConnection) -> sqlx::Result<()> {
    if is_writable(connection).await? { Ok(()) } else { Err(io::Error::other(READ_ONLY).into()) }
}

async fn open(options: &PgConnectOptions, limit: Option<Duration>) -> sqlx::Result<PgConnection> {
    match limit {
        Some(limit) => within(limit, PgConnection::connect_with(options)).await,
        None => PgConnection::connect_with(options).await,
    }
}

//! Embedded migrations, with a history table of their own.
//!
//! sqlx's migrator takes a session lock that it shares with the application's migrations, keeps on
//! an error, and cannot hold through a pooler. These run in one transaction, under that
//! transaction's own lock.

use std::time::Duration;

use amends_core::text::error_chain;
use sqlx::{AssertSqlSafe, Executor, PgConnection};

use crate::{
    Database,
    database::{is_blocked, is_conflict},
};

/// How long a migration first waits for a table's lock. All who want that table queue behind it meanwhile.
const FIRST_LOCK_TIMEOUT: Duration = Duration::from_millis(250);
/// Longer than the second after which autovacuum gives way.
const LONGEST_LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// The schema `amends`.
pub const AMENDS: Schema = Schema {
    name: "amends",
    migrations: &[
        include_str!("../migrations/0001_amends.sql"),
        include_str!("../migrations/0002_relay_safety.sql"),
        include_str!("../migrations/0003_batches.sql"),
    ],
};

/// A schema and the migrations that make it.
#[derive(Debug, Clone, Copy)]
pub struct Schema {
    /// Its name, as a plain SQL identifier.
    pub name: &'static str,
    /// Its migrations, the first being version 1. A released one is never edited.
    pub migrations: &'static [&'static str],
}

impl Schema {
    /// The version that this program needs.
    pub fn version(&self) -> usize {
        self.migrations.len()
    }

    /// Applies the migrations that are missing, and returns how many. With none missing it needs
    /// no right to create anything.
    ///
    /// While an open transaction keeps a table from it, it lets that table's other users work and
    /// tries again, for as long as it takes.
    pub async fn migrate(&self, database: &Database) -> sqlx::Result<usize> {
        let mut lock_timeout = FIRST_LOCK_TIMEOUT;
        loop {
            match self.try_to_migrate(database, lock_timeout).await {
                Err(error) if is_blocked(&error) || is_conflict(&error) => {
                    let (schema, error) = (self.name, error_chain(&error));
                    tracing::warn!(schema, error, "an open transaction holds up the migration, which will try again");
                    tokio::time::sleep(4 * lock_timeout).await;
                    lock_timeout = (lock_timeout + FIRST_LOCK_TIMEOUT).min(LONGEST_LOCK_TIMEOUT);
                }
                result => return result,
            }
        }
    }

    /// Whether the database's history has every migration that this program knows. It may have more.
    pub async fn is_current(&self, database: &Database) -> sqlx::Result<bool> {
        Ok(self.read_history(database).await?.recorded >= self.version())
    }

    /// The version in the database, or 0 for none.
    pub async fn installed(&self, database: &Database) -> sqlx::Result<usize> {
        Ok(self.read_history(database).await?.installed)
    }

    /// The SQL that takes a database from version `installed` to this one. Run it in a transaction.
    pub fn script(&self, installed: usize) -> String {
        self.script_with(installed, LONGEST_LOCK_TIMEOUT)
    }

    async fn try_to_migrate(&self, database: &Database, lock_timeout: Duration) -> sqlx::Result<usize> {
        let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'";
        let mut tx = database.begin_with(begin).await?;
        sqlx::query("SELECT pg_advisory_xact_lock(hashtext('amends.migrations'), hashtext($1))")
            .bind(self.name)
            .execute(&mut *tx)
            .await?;
        let History { recorded, installed } = self.history(&mut tx).await?;
        if recorded < self.version() {
            tx.execute(sqlx::raw_sql(AssertSqlSafe(self.script_with(installed, lock_timeout)))).await?;
        }
        tx.commit().await?;
        Ok(self.version().saturating_sub(installed))
    }

    async fn read_history(&self, database: &Database) -> sqlx::Result<History> {
        let read = async {
            let mut tx = database.begin().await?;
            let history = self.history(&mut tx).await?;
            tx.commit().await.map(|()| history)
        };
        database.bounded(read).await
    }

    async fn history(&self, connection: &mut PgConnection) -> sqlx::Result<History> {
        // Unlike a lookup by name, a scan of the catalog sees what another process has just committed.
        let commented = "
            SELECT coalesce(substring(obj_description(c.oid, 'pg_class') FROM '^version ([0-9]{1,6})$')::int, 1)
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE nspname = $1 AND relname = 'migrations'";
        let commented = sqlx::query_scalar::<_, i32>(commented).bind(self.name).fetch_optional(&mut *connection);
        let Some(commented) = commented.await? else { return Ok(History::default()) };
        let recorded = AssertSqlSafe(format!("SELECT coalesce(max(version), 0) FROM {}.migrations", self.name));
        let recorded: i32 = sqlx::query_scalar(recorded).fetch_one(connection).await?;
        let [recorded, commented] = [recorded, commented].map(|version| usize::try_from(version).unwrap_or_default());
        Ok(History { recorded, installed: recorded.max(commented) })
    }

    fn script_with(&self, installed: usize, lock_timeout: Duration) -> String {
        let (name, version) = (self.name, self.version().max(installed));
        let mut script = match installed {
            // A role may own a schema made for it and yet have no right to create one.
            0 => format!(
                "DO $$ BEGIN\n    IF to_regnamespace('{name}') IS NULL THEN CREATE SCHEMA {name}; END IF;\nEND $$;\n\n\
                 CREATE TABLE {name}.migrations (\n    version    integer PRIMARY KEY,\n    \
                 applied_at timestamptz NOT NULL DEFAULT now()\n);\n"
            ),
            _ => format!("SET LOCAL lock_timeout = '{}ms';\n", lock_timeout.as_millis()),
        };
        for sql in self.migrations.iter().skip(installed) {
            script += &format!("\n{sql}");
        }
        script
            + &format!(
                "\nINSERT INTO {name}.migrations (version) SELECT generate_series(1, {version}) ON CONFLICT (version) DO NOTHING;\n\
                 COMMENT ON TABLE {name}.migrations IS 'version {version}';\n"
            )
    }
}

/// What a database says of its version.
#[derive(Default)]
struct History {
    /// By the rows of the history table.
    recorded: usize,
    /// By that table's comment too, which outlasts a delete and is in a dump of the schema alone.
    installed: usize,
}

//! Embedded migrations, with a history table of their own.
//!
//! sqlx's migrator takes a session lock that it shares with the application's migrations, keeps on
//! an error, and cannot hold through a pooler. These run in one transaction, under that
//! transaction's own lock.

use sqlx::{AssertSqlSafe, Executor, PgConnection};

use crate::Database;

/// The schema `amends`.
pub const AMENDS: Schema = Schema { name: "amends", migrations: &[include_str!("../migrations/0001_amends.sql")] };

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
    pub async fn migrate(&self, database: &Database) -> sqlx::Result<usize> {
        let mut tx = database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        sqlx::query("SELECT pg_advisory_xact_lock(hashtext('amends.migrations'), hashtext($1))")
            .bind(self.name)
            .execute(&mut *tx)
            .await?;
        let installed = self.installed(&mut tx).await?;
        if installed < self.version() {
            tx.execute(sqlx::raw_sql(AssertSqlSafe(self.script(installed)))).await?;
        }
        tx.commit().await?;
        Ok(self.version().saturating_sub(installed))
    }

    /// Whether the database has every migration that this program knows. It may have more.
    pub async fn is_current(&self, database: &Database) -> sqlx::Result<bool> {
        let check = async {
            let mut tx = database.begin().await?;
            let installed = self.installed(&mut tx).await?;
            tx.commit().await.map(|()| installed >= self.version())
        };
        database.bounded(check).await
    }

    /// The version in the database, or 0 for none.
    async fn installed(&self, connection: &mut PgConnection) -> sqlx::Result<usize> {
        // Unlike a lookup by name, a scan of the catalog sees what another process has just committed.
        let exists = sqlx::query("SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations'")
            .bind(self.name)
            .fetch_optional(&mut *connection)
            .await?;
        if exists.is_none() {
            return Ok(0);
        }
        let latest = AssertSqlSafe(format!("SELECT coalesce(max(version), 0) FROM {}.migrations", self.name));
        let version: i32 = sqlx::query_scalar(latest).fetch_one(connection).await?;
        Ok(version.try_into().unwrap_or_default())
    }

    /// The SQL that takes a database from version `installed` to this one. Run it in a transaction.
    pub fn script(&self, installed: usize) -> String {
        let Self { name, migrations } = self;
        let mut script = String::new();
        if installed == 0 {
            // A role may own a schema made for it and yet have no right to create one.
            script += &format!(
                "DO $$ BEGIN\n    IF to_regnamespace('{name}') IS NULL THEN CREATE SCHEMA {name}; END IF;\nEND $$;\n\n\
                 CREATE TABLE {name}.migrations (\n    version    integer PRIMARY KEY,\n    \
                 applied_at timestamptz NOT NULL DEFAULT now()\n);\n"
            );
        }
        for (version, sql) in (1..).zip(*migrations).skip(installed) {
            script += &format!("\n{sql}\nINSERT INTO {name}.migrations (version) VALUES ({version});\n");
        }
        script
    }
}

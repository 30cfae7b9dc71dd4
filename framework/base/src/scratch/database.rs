use crate::DatabaseSettings;
use anyhow::Context;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, PgPool, postgres::PgPoolOptions};

use super::{clean_up, unique};

/// An empty database on an existing server.
pub struct ScratchDatabase {
    server: DatabaseSettings,
    name: String,
    url: String,
    pool: PgPool,
}

impl ScratchDatabase {
    /// Creates one on the server of `server_url`, whose role must be allowed to. Its name begins
    /// with `label`.
    pub async fn create(server_url: &str, label: &str) -> anyhow::Result<Self> {
        let server = DatabaseSettings::new(server_url)?;
        let name = unique(&label.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        let url = DatabaseSettings::sibling_url(server_url, &name)?;
        let pool = PgPoolOptions::new().connect_lazy_with(DatabaseSettings::new(&url)?.options().clone());
        let created = run(&server, format!(r#"CREATE DATABASE "{name}""#)).await;
        created.with_context(|| format!("cannot create a database through DATABASE_URL ({server})"))?;
        Ok(Self { server, name, url, pool })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What to give a process as `DATABASE_URL`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A pool on it.
    pub fn pool(&self) -> &PgPool {
        &self.pool
    }
}

impl Drop for ScratchDatabase {
    fn drop(&mut self) {
        clean_up(&self.name, run(&self.server, format!(r#"DROP DATABASE IF EXISTS "{}" WITH (FORCE)"#, self.name)));
    }
}

async fn run(server: &DatabaseSettings, statement: String) -> anyhow::Result<()> {
    let mut connection = PgConnection::connect_with(server.options()).await?;
    connection.execute(AssertSqlSafe(statement)).await?;
    Ok(connection.close().await?)
}

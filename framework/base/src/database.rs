//! Connections for the framework's own transactions.
//!
//! The pool is not sqlx's, which pings each connection and takes it back whatever happened on it. Here
//! only a commit earns that: one that failed, hung, turned read-only or was dropped half-way is closed.
//!
//! The pool is bounded, so code that holds a [`Session`] must not wait for a second one from the same pool.

mod pool;
mod server;
mod session_settings;

use std::{io, time::Duration};

use pool::Pool;
pub use pool::Session;
use server::{Server, is_writable};
pub use session_settings::SessionSettings;
use sqlx::{
    Executor, FromRow, PgPool, Postgres,
    postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow},
    query::{Query, QueryAs},
};
use tokio::time::timeout;

use crate::{DatabaseSettings, SettingError};

/// How long the framework waits for Postgres before it gives a connection up for lost.
pub const DEADLINE: Duration = Duration::from_secs(10);

/// Settings for the framework's statements, until the transaction ends.
///
/// Its tables swing between empty and huge faster than statistics follow, so a plan made for one
/// must suit the other. For the same reason none of them is joined on its key alone: a planner that
/// believes it empty would read it all, once for each row of the other side.
///
/// A frozen process must not keep its locks, nor one locked row hold up a loop.
pub const OWN_SETTINGS: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; \
    SET LOCAL enable_mergejoin = off; SET LOCAL jit = off; \
    SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL plan_cache_mode = force_generic_plan; \
    SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '2s'";

/// The class of SQLSTATE that deadlocks and serialization failures have.
pub const CONFLICT_CLASS: &str = "40";

/// The most connections that a [`Database`] has open, unless it was given a size.
const POOL_SIZE: usize = 8;

/// A Postgres database, and a pool of connections to it. Clones share the pool.
#[derive(Clone)]
pub struct Database(Pool);

impl Database {
    /// Connects once, to learn that the settings work. A server that is still starting gets
    /// [`DEADLINE`] to answer.
    ///
    /// It refuses a database that cannot store every character, since one record from Kafka could
    /// then hold up all the others.
    pub async fn connect(settings: &DatabaseSettings) -> Result<Self, SettingError> {
        let database = Self::connect_in_any_encoding(settings).await?;
        if database.stores_any_text() {
            return Ok(database);
        }
        let problem = format!(
            "leads to a database whose encoding is {}, which cannot store every record: move it to one made with \
             `CREATE DATABASE name ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0`",
            database.encoding()
        );
        Err(SettingError::new("DATABASE_URL", problem))
    }

    /// As [`connect`](Self::connect), for the relay, which stores no text from outside.
    pub async fn connect_in_any_encoding(settings: &DatabaseSettings) -> Result<Self, SettingError> {
        Ok(Self(Pool::new(Server::probe(settings).await?, POOL_SIZE)))
    }

    /// The same database with a separate pool of at most `size` connections, which other work cannot use up.
    pub fn with_own_pool(&self, size: usize) -> Self {
        Self(self.0.sibling(size))
    }

    /// Whether connections go straight to Postgres, with no pooler in between.
    pub fn is_direct(&self) -> bool {
        self.server().is_direct
    }

    /// The database's encoding, as Postgres names it.
    pub fn encoding(&self) -> &str {
        &self.server().encoding
    }

    /// Whether its encoding has every character. `SQL_ASCII` stores any bytes that it is given.
    pub fn stores_any_text(&self) -> bool {
        matches!(self.encoding(), "UTF8" | "SQL_ASCII")
    }

    /// An ordinary pool, for an application's own work. It lends no connection that has gone
    /// silent, or that a failover has left read-only.
    pub fn pool(&self) -> PgPool {
        let mut pool = PgPoolOptions::new()
            .test_before_acquire(false)
            .before_acquire(|connection, _| Box::pin(within(DEADLINE / 5, is_writable(connection))));
        if self.server().must_be_writable {
            pool = pool.after_connect(|connection, _| Box::pin(server::require_writable(connection)));
        }
        pool.connect_lazy_with(self.server().applications.clone())
    }

    /// Begins a transaction under [`OWN_SETTINGS`].
    pub async fn begin(&self) -> sqlx::Result<Session> {
        self.begin_with(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; {OWN_SETTINGS}")).await
    }

    /// Begins a read-only transaction that sees one moment throughout, and is planned as usual.
    pub async fn snapshot(&self) -> sqlx::Result<Session> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = '30s'";
        self.bounded(self.begin_with(begin)).await
    }

    /// Begins a transaction with statements of the caller's, which must not hold a user's text. They should
    /// name the isolation level, since behind a pooler the database's default applies.
    pub async fn begin_with(&self, statements: &str) -> sqlx::Result<Session> {
        self.first_use(statements).await.map(|(session, _)| session)
    }

    /// Lends a connection with no transaction open. If none is to be had by [`DEADLINE`], that is an outage.
    pub async fn session(&self) -> sqlx::Result<Session> {
        within(self.server().connect_timeout.unwrap_or_default().max(DEADLINE), self.0.acquire()).await
    }

    /// Runs `work`, and ends it with an error if it is not done by [`DEADLINE`].
    pub async fn bounded<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        let result = within(DEADLINE, work).await;
        if result.as_ref().is_err_and(is_outage) {
            self.forget_idle();
        }
        result
    }

    /// Runs one statement in a transaction of its own, and returns how many rows it changed.
    pub async fn execute(&self, statement: Query<'_, Postgres, PgArguments>) -> sqlx::Result<u64> {
        self.bounded(async {
            let mut tx = self.begin().await?;
            let changed = statement.execute(&mut *tx).await?.rows_affected();
            tx.commit().await.map(|()| changed)
        })
        .await
    }

    /// Runs one query in a transaction of its own.
    pub async fn fetch_all<T>(&self, query: QueryAs<'_, Postgres, T, PgArguments>) -> sqlx::Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        self.bounded(async {
            let mut tx = self.begin().await?;
            let rows = query.fetch_all(&mut *tx).await?;
            tx.commit().await.map(|()| rows)
        })
        .await
    }

    /// Runs one query, which must return a row, in a transaction of its own.
    pub async fn fetch_one<T>(&self, query: QueryAs<'_, Postgres, T, PgArguments>) -> sqlx::Result<T>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        self.fetch_all(query).await?.pop().ok_or(sqlx::Error::RowNotFound)
    }

    /// Runs a query that changes nothing and needs no settings, in one round trip where it can. It has no deadline.
    pub async fn query(&self, query: Query<'_, Postgres, PgArguments>) -> sqlx::Result<Vec<PgRow>> {
        if !self.server().is_read_committed {
            let mut tx = self.begin().await?;
            let rows = query.fetch_all(&mut *tx).await?;
            return tx.commit().await.map(|()| rows);
        }
        let mut session = self.session().await?;
        let rows = query.fetch_all(&mut *session).await?;
        session.give_back();
        Ok(rows)
    }

    /// As [`query`](Self::query), in one round trip behind a pooler too, where a query with parameters takes four.
    /// `sql` must not hold a user's text.
    pub async fn simple_query(&self, sql: &str) -> sqlx::Result<Vec<PgRow>> {
        // The rows come as text, which sqlx reads only in these forms.
        let sql = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; \
             SET LOCAL bytea_output = hex; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = 'UTC'; {sql}; COMMIT"
        );
        let (session, rows) = self.first_use(&sql).await?;
        session.give_back();
        Ok(rows)
    }

    /// Closes the idle connections. What broke one has usually broken them all.
    pub fn forget_idle(&self) {
        self.0.close_idle();
    }

    /// How to open a connection that keeps its session, if one can be had.
    pub(crate) fn direct_options(&self) -> Option<&PgConnectOptions> {
        self.server().is_direct.then_some(&self.server().own)
    }

    /// Sends `statements`, which must be safe to repeat, on a connection that works.
    async fn first_use(&self, statements: &str) -> sqlx::Result<(Session, Vec<PgRow>)> {
        loop {
            let mut session = self.session().await?;
            match session.fetch_all(sqlx::raw_sql(sqlx::AssertSqlSafe(statements))).await {
                // It was closed while it lay idle, which is no reason to fail the caller.
                Err(error) if session.is_reused() && is_outage(&error) => self.forget_idle(),
                rows => return rows.map(|rows| (session, rows)),
            }
        }
    }

    fn server(&self) -> &Server {
        self.0.server()
    }
}

/// Whether `error` says that the database is unavailable, and nothing about the work.
pub fn is_outage(error: &sqlx::Error) -> bool {
    // Connection trouble, a read-only or timed-out session, no resources, shutdown, and I/O errors.
    const STATES: &[&str] = &["08", "25006", "25P03", "53", "57P", "58"];
    matches!(error, sqlx::Error::Io(_) | sqlx::Error::Protocol(_)) || has_state(error, STATES)
}

/// Whether `error` is a deadlock or a serialization failure, which the same work may not meet again.
pub fn is_conflict(error: &sqlx::Error) -> bool {
    has_state(error, &[CONFLICT_CLASS])
}

/// Whether `error` says that someone else has held a lock for too long.
pub fn is_blocked(error: &sqlx::Error) -> bool {
    has_state(error, &["55P03"])
}

/// Whether the SQLSTATE of `error` begins with one of `prefixes`. Messages come in any language.
pub fn has_state(error: &sqlx::Error, prefixes: &[&str]) -> bool {
    let state = error.as_database_error().and_then(|error| error.code());
    state.is_some_and(|state| prefixes.iter().any(|prefix| state.starts_with(prefix)))
}

async fn within<T>(limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let late = || io::Error::new(io::ErrorKind::TimedOut, format!("no answer within {limit:?}"));
    timeout(limit, work).await.unwrap_or_else(|_| Err(late().into()))
}

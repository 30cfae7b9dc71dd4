//! Connections for the framework's own transactions.
//!
//! This is not an sqlx pool, for two reasons. A pool takes a connection back whatever happened on
//! it, and here only a commit earns that: one that failed, hung, turned read-only or was dropped
//! half-way is closed. And a pool has a limit to wait at, while here each loop holds at most one
//! connection, so nothing can wait for a second.

use std::{
    io,
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use amends_core::text::error_chain;
use parking_lot::{Mutex, MutexGuard};
use sqlx::{
    Connection, Executor, FromRow, PgConnection, PgPool, Postgres, Row,
    postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow},
    query::{Query, QueryAs},
};
use tokio::time::{Instant, sleep, timeout};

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

/// A Postgres database. Clones share their idle connections.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    options: PgConnectOptions,
    /// Whether no pooler stands in between.
    is_direct: bool,
    idle: Mutex<Vec<PgConnection>>,
}

/// A connection on loan. Dropping it closes the connection, which rolls back what was open.
pub struct Session {
    connection: PgConnection,
    database: Database,
}

impl Database {
    /// Connects once, to learn that the settings work. A server that is still starting gets
    /// [`DEADLINE`] to answer.
    pub async fn connect(settings: &DatabaseSettings) -> Result<Self, SettingError> {
        let give_up = Instant::now() + DEADLINE;
        loop {
            match bounded(suitable_options(settings.options())).await {
                Ok((options, is_direct)) => {
                    return Ok(Self(Arc::new(Shared { options, is_direct, idle: Mutex::default() })));
                }
                Err(error) if is_outage(&error) && Instant::now() < give_up => sleep(Duration::from_millis(250)).await,
                Err(error) => {
                    let problem = format!("does not work: cannot connect to {settings}: {}", error_chain(&error));
                    return Err(SettingError::new("DATABASE_URL", problem));
                }
            }
        }
    }

    /// An ordinary pool, for an application's own work. It lends no connection that has gone
    /// silent, or that a failover has left read-only.
    pub fn pool(&self) -> PgPool {
        let pool = PgPoolOptions::new().test_before_acquire(false).before_acquire(|connection, _| {
            Box::pin(async move {
                let answer = timeout(DEADLINE / 5, connection.fetch_one("SHOW transaction_read_only")).await;
                Ok(answer.map_err(io::Error::from)??.try_get::<&str, _>(0)? == "off")
            })
        });
        pool.connect_lazy_with(self.0.options.clone())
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

    /// Begins a transaction with statements of the caller's, which must not hold a user's text.
    pub async fn begin_with(&self, statements: &str) -> sqlx::Result<Session> {
        loop {
            let had_idle = !self.idle().is_empty();
            let mut session = self.session().await?;
            match session.execute(sqlx::raw_sql(sqlx::AssertSqlSafe(statements))).await {
                // It was closed while it lay idle, which is no reason to fail the caller.
                Err(error) if had_idle && is_outage(&error) => self.forget_idle(),
                begun => return begun.map(|_| session),
            }
        }
    }

    /// Lends a connection with no transaction open.
    pub async fn session(&self) -> sqlx::Result<Session> {
        let idle = self.idle().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => PgConnection::connect_with(&self.0.options).await?,
        };
        Ok(Session { connection, database: self.clone() })
    }

    /// Runs `work`, and ends it with an error if it is not done by [`DEADLINE`].
    pub async fn bounded<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        let result = bounded(work).await;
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
    pub async fn glance(&self, query: Query<'_, Postgres, PgArguments>) -> sqlx::Result<Vec<PgRow>> {
        if !self.0.is_direct {
            let mut tx = self.begin().await?;
            let rows = query.fetch_all(&mut *tx).await?;
            return tx.commit().await.map(|()| rows);
        }
        let mut session = self.session().await?;
        let rows = query.fetch_all(&mut *session).await?;
        session.give_back();
        Ok(rows)
    }

    /// Closes the idle connections. What broke one has usually broken them all.
    pub fn forget_idle(&self) {
        self.idle().clear();
    }

    /// How to open a connection that keeps its session, if one can be had.
    pub(crate) fn direct_options(&self) -> Option<&PgConnectOptions> {
        self.0.is_direct.then_some(&self.0.options)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<PgConnection>> {
        self.0.idle.lock()
    }
}

impl Session {
    /// Commits, and gives the connection back. Every statement before must have succeeded.
    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.connection.execute("COMMIT").await?;
        self.give_back();
        Ok(())
    }

    /// Rolls back, and gives the connection back.
    pub async fn roll_back(mut self) -> sqlx::Result<()> {
        self.connection.execute("ROLLBACK").await?;
        self.give_back();
        Ok(())
    }

    /// Gives back a connection that is known to work and has no transaction open.
    pub fn give_back(mut self) {
        self.connection.shrink_buffers();
        self.database.idle().push(self.connection);
    }
}

impl Deref for Session {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.connection
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.connection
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

async fn bounded<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let late = || io::Error::new(io::ErrorKind::TimedOut, format!("no answer within {DEADLINE:?}"));
    timeout(DEADLINE, work).await.unwrap_or_else(|_| Err(late().into()))
}

/// Turns named statements off if a pooler stands in between. In transaction mode it may hand one
/// client another's statement of the same name, and unnamed ones are safe inside a transaction.
///
/// A pooler shows itself by refusing or dropping a start-up parameter that Postgres would take.
async fn suitable_options(direct: &PgConnectOptions) -> sqlx::Result<(PgConnectOptions, bool)> {
    const PARAMETER_ARRIVED: &str = "SELECT FROM pg_settings WHERE name = 'extra_float_digits' AND source = 'client'";
    let pooled = direct.clone().extra_float_digits(None).statement_cache_capacity(0);
    let (connection, is_direct) = match PgConnection::connect_with(direct).await {
        Ok(mut connection) => {
            let arrived = connection.fetch_optional(PARAMETER_ARRIVED).await?;
            (connection, arrived.is_some())
        }
        Err(error) if has_state(&error, &["08P01"]) => (PgConnection::connect_with(&pooled).await?, false),
        Err(error) => return Err(error),
    };
    connection.close().await?;
    Ok((if is_direct { direct.clone() } else { pooled }, is_direct))
}

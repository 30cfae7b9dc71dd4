//! One of the engine's transactions, which the framework's statements and users' code take turns to use.
//!
//! Round trips cost more than most statements do, so whatever can share a message does. sqlx can bind parameters only
//! to a statement that travels alone, and only those carry users' data: the text of a message can reach the server's log.

use std::{fmt::Write, time::Duration};

use amends_base::{
    Database, Session,
    database::{OWN_SETTINGS, SessionSettings},
    notify::OUTBOX_CHANNEL,
};
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::time::timeout;
use uuid::Uuid;

use super::{Claim, Claimed, Locked, Wanted, Writes};

/// A held cursor runs at commit, and this one fails. So while it is open, a handler that sends
/// `COMMIT` gets an error, and does not save its writes apart from the record of them.
const COMMIT_GUARD: &str =
    "DECLARE amends_guard CURSOR WITH HOLD FOR SELECT current_setting('a handler must not commit its transaction');";
/// Makes the writes of a handler that has sent `ROLLBACK` fail. Behind a pooler it would reach other clients.
const ROLLBACK_GUARD: &str = "SET default_transaction_read_only = on; COMMIT AND CHAIN;";
const END_ATTEMPT: &str = "RELEASE attempt; RESET SESSION AUTHORIZATION; RESET ALL; RESET ROLE;";
/// A notification holds under 8,000 bytes.
const IDS_PER_NOTIFICATION: usize = 200;

/// Dropping it closes its connection, which rolls it back.
pub(crate) struct Transaction<'a> {
    database: &'a Database,
    service: &'a str,
    session: Session,
    user_code: Option<UserCode<'a>>,
    turn: Turn,
    backend: Option<i32>,
}

/// The terms on which users' code runs in a transaction.
#[derive(Clone, Copy)]
pub(crate) struct UserCode<'a> {
    pub(crate) settings: &'a SessionSettings,
    /// The server's own limit, for when this process is dead or frozen.
    pub(crate) timeout: Duration,
}

/// Whose settings the connection has.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Nobody,
    Framework,
    /// The savepoint `attempt` is open, and has no writes.
    UserReady,
    /// It has writes that are to be kept.
    UserDone,
}

impl<'a> Transaction<'a> {
    /// Begins, and locks what is `wanted`, in one round trip.
    pub(crate) async fn begin(
        database: &'a Database,
        service: &'a str,
        wanted: &Wanted<'_>,
        user_code: Option<UserCode<'a>>,
    ) -> sqlx::Result<(Self, Locked)> {
        let session = database.bounded(prepared_session(database)).await?;
        let mut tx = Self { database, service, session, user_code, turn: Turn::Nobody, backend: None };
        let mut sql = "BEGIN ISOLATION LEVEL READ COMMITTED;".to_owned();
        if user_code.is_some() {
            sql.extend(database.is_direct().then_some(ROLLBACK_GUARD).into_iter().chain([COMMIT_GUARD]));
        }
        let locked = tx.lock_after(sql, wanted).await?;
        tx.backend = Some(locked.backend);
        Ok((tx, locked))
    }

    /// Locks more, and leaves the transaction as [`begin`](Self::begin) does.
    pub(crate) async fn lock_more(&mut self, wanted: &Wanted<'_>) -> sqlx::Result<Locked> {
        let reset = match std::mem::replace(&mut self.turn, Turn::Nobody) {
            Turn::Nobody => "",
            Turn::Framework => "RESET ALL;",
            Turn::UserReady | Turn::UserDone => END_ATTEMPT,
        };
        self.lock_after(reset.to_owned(), wanted).await
    }

    /// Locks more, for the framework's statements to follow.
    pub(crate) async fn lock(&mut self, wanted: &Wanted<'_>) -> sqlx::Result<Locked> {
        let sql = AssertSqlSafe(self.hand_to_framework() + &wanted.sql(self.service));
        Locked::read(&self.database.bounded(self.session.fetch_all(sql)).await?)
    }

    /// The connection, for a statement of the framework's.
    pub(crate) async fn connection(&mut self) -> sqlx::Result<&mut PgConnection> {
        if self.turn != Turn::Framework {
            let sql = AssertSqlSafe(self.hand_to_framework());
            self.database.bounded(self.session.execute(sql)).await?;
        }
        Ok(&mut self.session)
    }

    /// The connection, inside a new savepoint, with the application's settings and none that earlier code has made.
    /// It fails if that code has left the transaction unusable.
    pub(crate) async fn for_attempt(&mut self) -> sqlx::Result<&mut PgConnection> {
        let begin = self.user_code.expect("users' code runs only in a transaction that was begun for it");
        let before = match self.turn {
            Turn::UserReady => None,
            Turn::UserDone => Some(END_ATTEMPT),
            Turn::Nobody | Turn::Framework => Some("RESET ALL;"),
        };
        if let Some(before) = before {
            self.session.execute(AssertSqlSafe(format!("{before}{}", begin.begin_attempt()))).await?;
        }
        self.turn = Turn::UserDone;
        Ok(&mut self.session)
    }

    /// Drops the writes of the last attempt. It waits behind any statement that the attempt stopped waiting for.
    pub(crate) async fn undo_attempt(&mut self) -> sqlx::Result<()> {
        self.turn = Turn::UserReady;
        self.session.execute("ROLLBACK TO attempt").await.map(drop)
    }

    /// Runs the last attempt's deferred checks, under the settings that it has made, and ends it.
    pub(crate) async fn check_attempt(&mut self) -> sqlx::Result<()> {
        let sql = format!("SET CONSTRAINTS ALL IMMEDIATE; {}", self.hand_to_framework());
        self.session.execute(AssertSqlSafe(sql)).await.map(drop)
    }

    /// Makes the transaction's last statement, and returns the tasks that `claim` has leased.
    pub(crate) async fn write(&mut self, writes: Writes, claim: Option<&Claim>) -> sqlx::Result<Vec<Claimed>> {
        let has_user_code = self.user_code.is_some();
        self.database.bounded(writes.run_and_claim(&mut self.session, self.service, claim, has_user_code)).await
    }

    /// Commits. It then tells the relay if `has_published`, and the other instances of the sagas that have `ended`.
    ///
    /// A `NOTIFY` holds a lock on the whole cluster until it has committed, so these follow in a transaction of their
    /// own, which has nothing to flush. They are only hints, and their failure is no error.
    pub(crate) async fn commit(mut self, has_published: bool, (sender, ended): (Uuid, &[Uuid])) -> sqlx::Result<()> {
        // Deferred triggers run as the application's own would.
        let mut sql = format!("{} COMMIT;", self.user_code.map_or("", |terms| terms.settings.sql()));
        if has_published || !ended.is_empty() {
            sql += "SELECT set_config('lock_timeout', '50ms', true);";
        }
        if has_published {
            let _infallible = write!(sql, "NOTIFY {OUTBOX_CHANNEL};");
        }
        for ids in ended.chunks(IDS_PER_NOTIFICATION) {
            let ids: Vec<_> = [sender].iter().chain(ids).map(|id| id.simple().to_string()).collect();
            let _infallible = write!(sql, "NOTIFY {}, '{}';", super::sagas::ENDED_CHANNEL, ids.join(" "));
        }
        let mut has_committed = false;
        let commit = self.session.fetch(AssertSqlSafe(sql)).try_for_each(|_| {
            has_committed = true;
            std::future::ready(Ok(()))
        });
        match self.database.bounded(commit).await {
            Ok(()) => self.session.give_back(),
            Err(_) if has_committed => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Stops any statement that is still running, and rolls back. Dropping a query does not stop it on the server, where it
    /// would keep its locks. It fails if the server does not answer on this connection.
    pub(crate) async fn abort(mut self, other: &Database, may_be_busy: bool) -> sqlx::Result<()> {
        if may_be_busy {
            let cancel = sqlx::query("SELECT pg_cancel_backend($1)").bind(self.backend);
            let _best_effort = timeout(Duration::from_secs(1), other.execute(cancel)).await;
        }
        let roll_back = async {
            let _cancelled = self.session.ping().await;
            self.session.execute("ROLLBACK").await
        };
        self.database.bounded(roll_back).await.map(drop)
    }

    async fn lock_after(&mut self, mut sql: String, wanted: &Wanted<'_>) -> sqlx::Result<Locked> {
        sql += &wanted.sql(self.service);
        match self.user_code {
            Some(terms) => (self.turn, _) = (Turn::UserReady, sql.write_str(&terms.begin_attempt())),
            None => sql += "SET LOCAL idle_in_transaction_session_timeout = '5s'",
        }
        Locked::read(&self.database.bounded(self.session.fetch_all(AssertSqlSafe(sql))).await?)
    }

    fn hand_to_framework(&mut self) -> String {
        match std::mem::replace(&mut self.turn, Turn::Framework) {
            Turn::Framework => String::new(),
            Turn::Nobody => format!("{OWN_SETTINGS};"),
            Turn::UserReady | Turn::UserDone => format!("{END_ATTEMPT} {OWN_SETTINGS};"),
        }
    }
}

impl UserCode<'_> {
    fn begin_attempt(self) -> String {
        let (settings, millis) = (self.settings.sql(), self.timeout.as_millis());
        format!(
            "SET LOCAL statement_timeout = {millis}; SET LOCAL idle_in_transaction_session_timeout = {millis}; \
             {settings} SAVEPOINT attempt"
        )
    }
}

/// A connection that sqlx takes to be two transactions deep for as long as it lasts.
///
/// So a handler's `begin` makes a savepoint, though the engine sends its own `BEGIN`. When such a `begin` fails or is
/// cancelled, sqlx rolls back one level too many. That level does not exist, so the handler's later writes fail.
async fn prepared_session(database: &Database) -> sqlx::Result<Session> {
    let mut session = database.session().await?;
    if !session.is_in_transaction() {
        let mut outer = session.begin().await?;
        std::mem::forget(outer.begin().await?);
        // sqlx looks its types up on first use, which must not be under a role that a handler has set.
        for has_user_code in [false, true] {
            if has_user_code {
                outer.execute(COMMIT_GUARD).await?;
            }
            Writes::default().run_and_claim(&mut outer, "", None, has_user_code).await?;
        }
        std::mem::forget(outer);
        session.execute("ROLLBACK").await?;
    }
    Ok(session)
}

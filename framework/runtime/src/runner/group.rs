//! Runs the jobs that are already waiting in one transaction, a savepoint each.
//!
//! A commit costs more than most handlers do, so they share it. A group never waits to fill. When
//! anything goes wrong, those who may be to blame run again alone, and only alone is a job charged.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use amends_base::{
    Session,
    database::{DEADLINE, OWN_SETTINGS, has_state, is_blocked, is_outage},
};
use amends_core::rules::{Mishap, Outcome};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, Row};
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use super::{Results, Runner, Verdict, job::Job, ready::Door, settle::Settlement};
use crate::{Failure, registry::Role};

/// Postgres slows down past 64 savepoints in a transaction.
pub(super) const MOST_MEMBERS: usize = 60;
/// A group takes no more members after this long, and a worker that takes longer is slow.
pub(super) const QUICK: Duration = Duration::from_millis(50);
/// How long a member may keep those before it from committing.
const PATIENCE: Duration = Duration::from_secs(1);
/// How many deadlocks and serialization failures in a row spend no attempt.
const FREE_CONFLICTS: u32 = 5;

/// A held cursor runs at commit, and this one fails. So while it is open, a handler that sends
/// `COMMIT` gets an error, and does not save its writes apart from the record of them.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    DECLARE amends_guard CURSOR WITH HOLD FOR SELECT current_setting('a handler must not commit its transaction')";

struct Group<'a> {
    runner: &'a Runner,
    /// There while it takes more members.
    door: Option<Door<'a>>,
    /// Members whose results wait for the commit.
    finished: Vec<(Job, Verdict)>,
    running: Option<Job>,
    /// How many jobs have joined, including those that have left.
    joined: usize,
    backend: Option<i32>,
}

/// Why a group's transaction did not commit.
enum Break {
    /// The running member went wrong.
    Member(Verdict),
    /// The running member is out of time, and may have left a statement running.
    Timeout(Duration),
    /// Recording or committing failed, through any member's fault or an outage.
    Postgres(sqlx::Error),
    /// Only these of the members' leases still hold.
    Fenced(Vec<Uuid>),
    Shutdown,
}

pub(super) async fn run(runner: &Runner, first: Job, door: Option<Door<'_>>, results: &Results) {
    let mut group = Group { runner, door, finished: Vec::new(), running: Some(first), joined: 1, backend: None };
    let session = runner.abort.run_until_cancelled(runner.database.bounded(runner.database.session())).await;
    let mut session = match session {
        Some(Ok(session)) => session,
        Some(Err(error)) => return group.hand_back(results, &outage(&error)),
        None => return group.hand_back(results, &Verdict::shutdown),
    };
    match runner.abort.run_until_cancelled(group.transact(&mut session)).await.unwrap_or(Err(Break::Shutdown)) {
        Ok(()) => session.give_back(),
        Err(cause) => group.disband(session, cause, results).await,
    }
}

impl Group<'_> {
    async fn transact(&mut self, connection: &mut PgConnection) -> Result<(), Break> {
        let database = &self.runner.database;
        let next_member = self.next_member_sql();
        let mut outer = database.bounded(connection.begin_with(BEGIN)).await?;
        // When a handler's nested `begin` fails or is cancelled, sqlx rolls back one level too many.
        // This level takes that blow. Otherwise the handler's later writes would commit one by one.
        let mut tx = database.bounded(outer.begin()).await?;
        let first = AssertSqlSafe(format!("{next_member}; SELECT pg_backend_pid()"));
        self.backend = Some(database.bounded(tx.fetch_one(first)).await?.try_get(0)?);

        let began = Instant::now();
        while let Some(job) = &self.running {
            let (mut is_shared, verdict) = (!job.is_set_apart(), self.run_member(&mut tx, job, &next_member).await?);
            let mut job = self.running.take().expect("it has just run");
            is_shared &= job.may_share();
            match verdict {
                Verdict::Settled(_) | Verdict::NoAttempt => self.finished.push((job, verdict)),
                Verdict::Unsettled { is_conflict, .. } if self.joined > 1 || job.is_forgiven(is_conflict) => {
                    job.must_run_alone = true;
                    self.runner.ready.push(job);
                }
                Verdict::Unsettled { .. } => {
                    self.finished.push((job, verdict));
                    break;
                }
            }
            if is_shared && self.joined < MOST_MEMBERS && began.elapsed() < QUICK {
                self.running = self.runner.ready.companion();
                self.joined += usize::from(self.running.is_some());
            }
        }

        self.door = None;
        database.bounded(tx.execute(AssertSqlSafe(format!("CLOSE amends_guard; {OWN_SETTINGS}")))).await?;
        let settlement = database.bounded(Settlement::lock(&mut tx, &self.runner.registry, &self.finished)).await?;
        if settlement.held.len() < self.finished.len() {
            return Err(Break::Fenced(settlement.held));
        }
        let notes = database.bounded(settlement.write(&mut tx)).await?;
        database.bounded(tx.commit()).await?;
        database.bounded(outer.commit()).await?;
        if connection.is_in_transaction() {
            return Err(sqlx::Error::InvalidArgument("a nested transaction was leaked, not ended".to_owned()).into());
        }
        notes.publish(self.runner);
        Ok(())
    }

    /// Runs `job` inside the open savepoint, keeps or drops its writes, and opens the next savepoint.
    async fn run_member(&self, tx: &mut PgConnection, job: &Job, next_member: &str) -> Result<Verdict, Break> {
        let limits = job.worker.limits;
        let limit = if self.joined == 1 { limits.timeout } else { limits.timeout.min(PATIENCE) };
        let began = Instant::now();
        let attempt = async {
            let verdict = job.attempt(Some(tx), &self.runner.registry).await;
            if !matches!(verdict, Verdict::Settled(Outcome::Succeeded { .. } | Outcome::Pending(_))) {
                return Ok((verdict, false));
            }
            // Alone, deferred checks can run now, under the settings that the handler made.
            let checks = if job.is_set_apart() { "SET CONSTRAINTS ALL IMMEDIATE;" } else { "" };
            let keep =
                format!("{checks} RELEASE member; RESET SESSION AUTHORIZATION; RESET ALL; RESET ROLE; {next_member}");
            match tx.execute(AssertSqlSafe(keep)).await {
                Ok(_) => Ok((verdict, true)),
                Err(error) if is_outage(&error) => Err(error),
                Err(error) => Ok((false_success(error), false)),
            }
        };
        let attempt = timeout(limit, attempt).await;
        job.worker.is_quick.store(began.elapsed() < QUICK, Relaxed);
        let (verdict, is_kept) = attempt.map_err(|_| Break::Timeout(limit))??;
        if is_kept {
            return Ok(verdict);
        }
        // It waits behind any statement that the handler stopped waiting for.
        match timeout(DEADLINE, tx.execute("ROLLBACK TO member")).await.map_err(|_| Break::Timeout(began.elapsed()))? {
            Ok(_) => Ok(verdict),
            Err(error) if is_outage(&error) => Err(error.into()),
            Err(_) if matches!(verdict, Verdict::Unsettled { .. }) => Err(Break::Member(verdict)),
            Err(error) => Err(Break::Member(false_success(error))),
        }
    }

    /// The server's limits are for when this process is dead or frozen, and cannot enforce its own.
    fn next_member_sql(&self) -> String {
        let longest = self.runner.registry.workers().map(|worker| worker.limits.timeout).max().unwrap_or_default();
        let millis = (longest + DEADLINE).as_millis();
        // The framework's own messages lock sagas, and never think for long between statements.
        if self.running.as_ref().is_some_and(|job| matches!(job.worker.role, Role::Own)) {
            return format!(
                "{OWN_SETTINGS}; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = {millis}; SAVEPOINT member"
            );
        }
        format!(
            "SET LOCAL statement_timeout = {millis}; SET LOCAL idle_in_transaction_session_timeout = {millis}; \
             SAVEPOINT member"
        )
    }

    async fn disband(mut self, mut session: Session, cause: Break, results: &Results) {
        self.door = None;
        let database = &self.runner.database;
        let verdict = match cause {
            Break::Shutdown => {
                self.cancel_statement().await;
                return self.hand_back(results, &Verdict::shutdown);
            }
            Break::Postgres(error) if is_outage(&error) || is_blocked(&error) => {
                database.forget_idle();
                return self.hand_back(results, &outage(&error));
            }
            Break::Fenced(held) => {
                tracing::warn!("an attempt is void, since another has taken its work over");
                self.finished.retain(|(job, _)| job.task.is_under(&held));
                return self.finished.into_iter().for_each(|(job, _)| self.runner.ready.push(job));
            }
            Break::Timeout(limit) => {
                self.cancel_statement().await;
                // If the server does not answer, it was the network that took the time.
                let alive = async {
                    let _cancelled = session.ping().await;
                    session.ping().await
                };
                if let Err(error) = database.bounded(alive).await {
                    return self.hand_back(results, &outage(&error));
                }
                Verdict::mishap(Mishap::Error, format!("not finished within {limit:?}"))
            }
            Break::Member(verdict) => verdict,
            // The intake has stored the same saga at the same moment, which is no fault of the step's.
            Break::Postgres(error)
                if has_state(&error, &["23505"]) && self.finished.iter().any(|(job, _)| job.pledge.is_some()) =>
            {
                Verdict::from(Failure::new(error)).into_conflict()
            }
            Break::Postgres(error) => Failure::new(error).into(),
        };
        drop(session);

        let culprit_is_known = self.running.is_some();
        let is_conflict = matches!(verdict, Verdict::Unsettled { is_conflict: true, .. });
        let mut verdict = (self.joined == 1).then_some(verdict);
        let finished = self.finished.into_iter().map(|(job, _)| (job, !culprit_is_known));
        for (mut job, may_be_to_blame) in finished.chain(self.running.map(|job| (job, true))) {
            match verdict.take().filter(|_| !job.is_forgiven(is_conflict)) {
                Some(verdict) => drop(results.send((job, verdict))),
                None => {
                    job.must_run_alone |= may_be_to_blame;
                    self.runner.ready.push(job);
                }
            }
        }
    }

    fn hand_back(self, results: &Results, verdict: &dyn Fn() -> Verdict) {
        for job in self.finished.into_iter().map(|(job, _)| job).chain(self.running) {
            let _recorder_is_gone = results.send((job, verdict()));
        }
    }

    /// Dropping a query does not stop it on the server, where it would keep its locks.
    async fn cancel_statement(&self) {
        let cancel = sqlx::query("SELECT pg_cancel_backend($1)").bind(self.backend);
        let _best_effort = timeout(PATIENCE, self.runner.database.execute(cancel)).await;
    }
}

impl Job {
    /// Whether a failure that may be a conflict is let pass with no attempt spent.
    fn is_forgiven(&mut self, is_conflict: bool) -> bool {
        self.conflicts += u32::from(is_conflict);
        is_conflict && self.conflicts <= FREE_CONFLICTS
    }
}

impl From<sqlx::Error> for Break {
    fn from(error: sqlx::Error) -> Self {
        Self::Postgres(error)
    }
}

/// The verdict on a handler that reported a result which its transaction does not bear out.
fn false_success(error: sqlx::Error) -> Verdict {
    if has_state(&error, &["25P02"]) {
        Verdict::mishap(Mishap::Error, "the handler ignored a failed statement, so none of its writes can commit")
    } else if has_state(&error, &["25P01", "3B001"]) {
        Verdict::mishap(Mishap::Error, "the handler ended its transaction, or dropped a nested `begin` half-way")
    } else {
        Failure::new(error).into()
    }
}

fn outage(error: &sqlx::Error) -> impl Fn() -> Verdict {
    move || Verdict::mishap(Mishap::Interruption, format!("Postgres was unavailable: {error}"))
}

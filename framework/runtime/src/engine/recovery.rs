//! What becomes of a batch whose transaction has failed.
//!
//! Nobody is charged for a failure that others may have caused. The batch is tried again with less in it: first without
//! running code, then each entry alone. Only an attempt that had its transaction to itself can spend one.

use std::{fmt::Display, sync::atomic::Ordering::Relaxed, time::Duration};

use amends_base::database::{has_state, is_blocked, is_conflict, is_outage};
use amends_core::{rules::FailureKind, text::error_chain};
use tokio::time::Instant;

use super::{
    Engine,
    input::{Entry, Input},
    route,
    scheduler::{Batch, Kind},
    transaction::is_timeout,
};
use crate::{
    error::Failure,
    exec::{Abort, AttemptResult, Job},
    store::{self, Transaction},
};

/// How many deadlocks and serialization failures in a row spend no attempt.
const FREE_CONFLICTS: u32 = 5;
const RETRY_AFTER: Duration = Duration::from_millis(500);
/// The server has ended the session, or the connection has broken.
const SESSION_ENDED: [&str; 4] = ["08", "57P", "25P03", "25P04"];

/// A transaction that did not commit.
pub(super) struct Aborted<'a> {
    pub(super) cause: Abort,
    /// There is none if it failed to begin or to commit.
    pub(super) tx: Option<Transaction<'a>>,
    /// When it began to run code, if it did.
    pub(super) ran_code: Option<Instant>,
}

/// The entries to try again, and the error if that is one which any transaction may meet.
pub(super) async fn recover(engine: &Engine, batch: Batch, aborted: Aborted<'_>) -> (Vec<Entry>, Option<String>) {
    let Aborted { cause, tx, ran_code } = aborted;
    let is_silent = matches!(&cause, Abort::Database(error) if is_timeout(error));
    let may_be_busy = ran_code.is_some() && (is_silent || matches!(cause, Abort::Timeout(_) | Abort::Shutdown));
    let rolled_back = match tx {
        Some(tx) if !is_silent || may_be_busy => tx.abort(&engine.database, may_be_busy).await,
        _ => Ok(()),
    };
    let Batch { kind, mut entries, .. } = batch;
    match (ran_code, cause) {
        (Some(began), cause) if kind == Kind::Isolated => {
            let Ok([entry]) = <[_; 1]>::try_from(entries) else { unreachable!("an isolated batch is one job") };
            (after_isolated(engine, entry, cause, rolled_back, began).await.into_iter().collect(), None)
        }
        (_, Abort::Shutdown) => (entries, None),
        (Some(_), cause) => {
            after_shared(engine, &mut entries, &cause);
            (entries, None)
        }
        (None, Abort::Database(error)) => after_storing(engine, entries, Some(&error), &error_chain(&error)),
        (None, cause) => after_storing(engine, entries, None, &cause.to_string()),
    }
}

/// Stores the new work in place of running it, and gives each leased job a transaction of its own.
fn after_shared(engine: &Engine, entries: &mut [Entry], cause: &Abort) {
    match cause {
        // The last statement ran under a role or a timeout that a handler had set.
        Abort::Database(error) if has_state(error, &["42501", "57014"]) => {
            engine.must_reset_before_writing.store(true, Relaxed)
        }
        Abort::Timeout(_) => {
            tracing::warn!(%cause, "a shared transaction was rolled back, and its work will run again")
        }
        _ => {}
    }
    for entry in entries {
        (entry.run_share, entry.is_alone) = (None, entry.is_alone || entry.job().is_some());
    }
}

async fn after_isolated(
    engine: &Engine,
    mut entry: Entry,
    cause: Abort,
    rolled_back: sqlx::Result<()>,
    began: Instant,
) -> Option<Entry> {
    let job = entry.job().expect("an isolated batch is one job").clone();
    let has_ended = |error: &sqlx::Error| {
        !is_timeout(error) && (error.as_database_error().is_none() || has_state(error, &SESSION_ENDED))
    };
    let own_error = if let Abort::Database(error) = &cause { Some(error) } else { None };
    let errors = || own_error.into_iter().chain(rolled_back.as_ref().err());
    let result = match cause {
        Abort::Shutdown => AttemptResult::shutdown(),
        Abort::Fenced => {
            tracing::warn!(
                worker = job.worker.name,
                saga = job.task.saga,
                "an attempt is void, since another has taken its work over"
            );
            return None;
        }
        // The server has been there all along, so the attempt may be what ends its session. That counts as a crash does.
        _ if errors().any(has_ended)
            && store::server_is_older_than(&engine.database, began.elapsed()).await.unwrap_or(false) =>
        {
            AttemptResult::failed(
                FailureKind::Crash,
                format!("its database session was ended during the attempt: {cause}"),
            )
        }
        _ if rolled_back.is_err()
            || errors().any(|error| is_outage(error) || is_blocked(error) || has_ended(error)) =>
        {
            entry.not_before = Instant::now() + RETRY_AFTER;
            return Some(entry);
        }
        Abort::Timeout(_) => AttemptResult::failed(FailureKind::Error, cause.to_string()),
        Abort::Conflict(failed) => AttemptResult::Failed(failed),
        Abort::Attempt(failure) => job.result_of(Err(failure)),
        Abort::Database(error) => job.result_of(Err(Failure::new(error))),
    };
    if let AttemptResult::Failed(failed) = &result
        && failed.is_conflict
    {
        engine.metrics.count_conflict(&job.worker, job.task.saga.as_deref(), &failed.error);
        entry.conflicts += 1;
        if entry.conflicts <= FREE_CONFLICTS {
            return Some(entry);
        }
    }
    Some(entry.into_result(&engine.registry, result))
}

fn after_storing(
    engine: &Engine,
    mut entries: Vec<Entry>,
    error: Option<&sqlx::Error>,
    message: &str,
) -> (Vec<Entry>, Option<String>) {
    if error.is_some_and(is_outage) || entries.is_empty() {
        return (entries, Some(message.to_owned()));
    }
    // Two instances can meet on a saga or a key while a partition changes hands.
    let has_collided = error.is_some_and(|error| is_conflict(error) || has_state(error, &["23505"]));
    let is_waiting = error.is_some_and(is_blocked);
    entries.iter_mut().for_each(|entry| entry.collisions += 1);
    if has_collided && entries.iter().any(|entry| entry.collisions <= FREE_CONFLICTS) {
        return (entries, None);
    } else if entries.len() > 1 || !entries[0].is_alone {
        entries.iter_mut().for_each(|entry| (entry.run_share, entry.is_alone) = (None, true));
        return (entries, None);
    }
    let mut entry = entries.remove(0);
    match &*entry.input {
        Input::Update { .. } if !is_waiting => (vec![queue_update(engine, entry)], None),
        Input::Result(job, ..) if !is_waiting => {
            give_up(job, &message);
            (Vec::new(), None)
        }
        _ => {
            entry.not_before = Instant::now() + RETRY_AFTER;
            (vec![entry], Some(message.to_owned()))
        }
    }
}

/// Turns an update that cannot be merged into a record for the queue. Its offsets go on waiting.
pub(super) fn queue_update(engine: &Engine, entry: Entry) -> Entry {
    let Input::Update { update, received, .. } = &*entry.input else { return entry };
    Entry {
        origins: entry.origins,
        ..Entry::new(&engine.registry, route::queued_update(&engine.registry, update, received), None)
    }
}

pub(super) fn give_up(job: &Job, error: &dyn Display) {
    tracing::error!(worker = job.worker.name, saga = job.task.saga, %error, "cannot record a result, so the task waits for its lease to end");
}

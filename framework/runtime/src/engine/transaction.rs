//! One batch, from `BEGIN` to `COMMIT`: lock, apply the rules, run the local work that is ready, write, and lease.
//!
//! Work that is finished here is never stored as a task. The rest is, and a later transaction gets it under a lease.

use std::{
    collections::HashSet,
    io,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use amends_base::database::{DEADLINE, is_outage};
use amends_core::{Evidence, Json, rules::Outcome};
use tokio::time::Instant;
use tracing::Span;

use super::{
    Engine, breaker,
    changes::{self, Changes, Fate},
    claim::Leased,
    input::{Entry, Input},
    results::Note,
    scheduler::{Batch, Kind},
};
use crate::{
    admin::messages,
    error::{Error, Failure},
    exec::{Abort, AttemptResult, Job, Runner},
    registry::Role,
    saga::{Committed, Output, SagaFault},
    store::{Locked, Transaction, UserCode, Wanted, pauses},
    trace,
};

/// The server's limit for each attempt of a shared transaction, which holds locks that others need.
const SERVER_TIMEOUT: Duration = Duration::from_secs(5);

/// What a transaction has committed.
pub(super) struct Done {
    /// One for each entry.
    pub(super) fates: Vec<Fate>,
    pub(super) leased: Leased,
    pub(super) notes: Vec<Note>,
    pub(super) committed: Committed,
}

/// What the parts of a batch have decided.
#[derive(Default)]
struct Decided {
    output: Output,
    fates: Vec<Fate>,
    notes: Vec<Note>,
    /// They end when they are dropped.
    spans: Vec<Span>,
}

/// If it fails, what is left of the transaction is in `open`.
pub(super) async fn transact<'a>(
    engine: &'a Engine,
    batch: &mut Batch,
    runner: &mut Runner<'_>,
    open: &mut Option<Transaction<'a>>,
) -> Result<Done, Abort> {
    let (registry, mut decided) = (&*engine.registry, Decided::default());
    decide(engine, batch.kind, &batch.entries, runner, open, &mut decided).await?;
    let first_late = batch.entries.len();
    batch.entries.extend(engine.scheduler.lock().latecomers(batch.id, Instant::now()));
    if batch.entries.len() > first_late {
        decide(engine, batch.kind, &batch.entries[first_late..], runner, open, &mut decided).await?;
    }

    let (Decided { output, fates, notes, spans: _spans }, tx) = (decided, open.as_mut().expect("it has been begun"));
    let finish = async {
        if runner.kept > 0 && engine.must_reset_before_writing.load(Relaxed) {
            tx.connection().await?;
        }
        output.finish(tx, registry).await
    };
    let (writes, mut committed) = engine.transactions.bounded(finish).await?;
    // There is no telling whether a handler has published.
    let has_published = !writes.events.is_empty() || runner.kept > 0;

    let is_probing = engine.is_time_to_probe();
    if has_a_suspect(batch) {
        registry.workers().for_each(|worker| committed.add_work(&worker.name));
    }
    let ending = ending_leases(batch, &fates);
    let mut claiming =
        (!engine.stop.is_cancelled()).then(|| engine.leases.begin_claim(&committed.with_work, &ending)).flatten();
    let mut probes = Vec::new();
    if let Some(claiming) = claiming.as_mut().filter(|_| is_probing) {
        probes = engine
            .transactions
            .bounded(async { pauses::claim_probes(tx.connection().await?, &registry.service).await })
            .await?;
        claiming.probe(&probes);
    }
    let read_at = engine.instant();
    let claimed = tx.write(writes, claiming.as_ref().map(|claiming| &claiming.claim)).await?;
    if let Some(claiming) = &claiming {
        claiming.settle(&claimed, &mut committed.with_work);
    }
    let leased = Leased::new(engine, claimed, &probes, read_at);

    if !runner.faults.may_commit() {
        return Err(Abort::Shutdown);
    }
    let ended: Vec<_> = committed.ends.iter().map(|(hash, _)| *hash).collect();
    open.take().expect("it has been begun").commit(has_published, (engine.endings.instance, &ended)).await?;
    Ok(Done { fates, leased, notes, committed })
}

/// Locks what `entries` are about, applies the rules, and runs the work. It begins the transaction if none is `open`.
async fn decide<'a>(
    engine: &'a Engine,
    kind: Kind,
    entries: &[Entry],
    runner: &mut Runner<'_>,
    open: &mut Option<Transaction<'a>>,
    decided: &mut Decided,
) -> Result<(), Abort> {
    let registry = &*engine.registry;
    let isolated = entries.first().and_then(Entry::job).filter(|_| kind == Kind::Isolated);
    let sagas: Vec<_> = entries.iter().map(|entry| entry.leased()?.0.task.saga_key()).collect();
    let wanted = changes::wanted(registry, entries, &sagas, isolated.is_some());
    decided.spans.extend(spans_of_updates(&registry.service, entries));

    let (read_at, mut output, nothing) = (engine.instant(), std::mem::take(&mut decided.output), Wanted::default());
    let (mut locked, tx) = match open {
        Some(tx) => (tx.lock_more(&wanted).await?, tx),
        None => {
            let (tx, locked) =
                begin(engine, kind, isolated, if isolated.is_some() { &nothing } else { &wanted }).await?;
            (locked, open.insert(tx))
        }
    };
    let mut made = None;
    if let Some(job) = isolated {
        made = Some(run_isolated(engine, tx, runner, job, &mut output).await?);
        locked = tx.lock(&wanted).await?;
    }
    let mut changes = Changes::new(registry, (kind, entries), (&wanted, locked), read_at, output);
    if let Some((job, result)) = isolated.zip(made) {
        if !changes.holds(&job.task) {
            return Err(Abort::Fenced);
        }
        changes.record(job, &result, &[]).map_err(unrecorded)?;
    }
    record_results(engine, tx, entries, &mut changes).await?;
    loop {
        let jobs = changes.take_jobs(&engine.database);
        if jobs.is_empty() {
            break;
        }
        for (job, result) in jobs.iter().zip(runner.run(tx, &jobs).await?) {
            changes.record(job, &result, &[]).map_err(unrecorded)?;
        }
    }

    let Changes { sagas, key_queues, mut output, notes, fates, .. } = changes;
    let finish = async {
        match sagas.finish(tx, &mut output).await {
            Err(Error::Database(error)) => Err(error),
            finished => Ok(finished),
        }
    };
    engine.transactions.bounded(finish).await?.map_err(|error| Abort::Attempt(Failure::new(error)))?;
    output.writes.key_queues.extend(key_queues.into_rows());
    decided.output = output;
    decided.fates.extend(fates);
    decided.notes.extend(notes);
    Ok(())
}

async fn begin<'a>(
    engine: &'a Engine,
    kind: Kind,
    isolated: Option<&Arc<Job>>,
    wanted: &Wanted<'_>,
) -> sqlx::Result<(Transaction<'a>, Locked)> {
    let timeout = match (kind, isolated) {
        (Kind::StoreOnly, _) => None,
        (_, Some(job)) if matches!(job.worker.role, Role::Internal) => None,
        (_, Some(job)) => Some(job.worker.limits.timeout + DEADLINE),
        // A test may stop in a debugger.
        _ if engine.registry.is_simulated => Some(Duration::ZERO),
        _ => Some(SERVER_TIMEOUT),
    };
    let user_code = timeout.map(|timeout| UserCode { settings: &engine.session_settings, timeout });
    let begin = || Transaction::begin(&engine.transactions, &engine.registry.service, wanted, user_code);
    match begin().await {
        // The connection may have been closed while it lay idle.
        Err(error) if is_outage(&error) && !is_timeout(&error) => begin().await,
        begun => begun,
    }
}

async fn run_isolated(
    engine: &Engine,
    tx: &mut Transaction<'_>,
    runner: &mut Runner<'_>,
    job: &Arc<Job>,
    output: &mut Output,
) -> Result<AttemptResult, Abort> {
    let (Role::Internal, Some(delivery)) = (&job.worker.role, job.delivery()) else {
        let result = runner.run(tx, std::slice::from_ref(job)).await?.remove(0);
        return match result {
            AttemptResult::Failed(failed) if failed.is_conflict => Err(Abort::Conflict(failed)),
            result => Ok(result),
        };
    };
    runner.began = Some(Instant::now());
    let handle = job.traced(&engine.registry.service, 1, messages::handle(tx, &engine.registry, &delivery, output));
    let (handled, _) = engine.transactions.bounded(async { Ok(Box::pin(handle).await) }).await?;
    handled.map_err(|failure| failure.into_database_error().map_or_else(Abort::Attempt, Abort::Database))?;
    Ok(AttemptResult::Finished(Outcome::Succeeded { output: Json::null(), evidence: Evidence::default() }))
}

/// Records the attempts that were made outside this transaction.
async fn record_results(
    engine: &Engine,
    tx: &mut Transaction<'_>,
    entries: &[Entry],
    changes: &mut Changes<'_>,
) -> sqlx::Result<()> {
    let results: Vec<_> = (entries.iter().zip(&changes.fates))
        .filter_map(|(entry, fate)| match &*entry.input {
            Input::Result(job, result, _) if *fate == Fate::Done => Some((&**job, result)),
            _ => None,
        })
        .collect();
    let paused =
        engine.transactions.bounded(breaker::weigh(tx, &engine.registry, &results, &mut changes.output)).await?;
    for (job, result) in results {
        if let Err(fault) = changes.record(job, result, &paused) {
            super::recovery::give_up(job, &fault);
        }
    }
    Ok(())
}

fn spans_of_updates(service: &str, entries: &[Entry]) -> impl Iterator<Item = Span> {
    let span = move |entry: &Entry| match &*entry.input {
        Input::Update { received, .. } => Some(trace::processing(service, received)),
        _ => None,
    };
    entries.iter().filter_map(span).take_while(|span| !span.is_disabled())
}

/// Whether one of the batch's tasks is a suspect, for whose end another may be waiting.
fn has_a_suspect(batch: &Batch) -> bool {
    batch.entries.iter().filter_map(Entry::leased).any(|(job, _)| job.task.suspect)
}

fn ending_leases(batch: &Batch, fates: &[Fate]) -> HashSet<uuid::Uuid> {
    let ending = batch.entries.iter().zip(fates).filter(|(_, fate)| **fate != Fate::Busy);
    ending.filter_map(|(entry, _)| Some(entry.leased()?.1.id)).collect()
}

/// An attempt whose result cannot be recorded must not commit.
fn unrecorded(fault: SagaFault) -> Abort {
    Abort::Attempt(Failure::new(fault))
}

pub(super) fn is_timeout(error: &sqlx::Error) -> bool {
    matches!(error, sqlx::Error::Io(error) if error.kind() == io::ErrorKind::TimedOut)
}

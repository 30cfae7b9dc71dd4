//! What each attempt's result does to its saga or its key queue.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use amends_core::{
    Phase,
    rules::{Attempt, AttemptKind, FailureKind, Outcome, Setback},
    wire::{CaseClosed, Resolution},
};
use uuid::Uuid;

use crate::{
    admin::cases,
    api::{attempt::AttemptContext, cases::CaseReport, limits::LONGEST},
    exec::{AttemptResult, FailedAttempt, Job, Work},
    metrics::Metrics,
    registry::{Registry, Worker},
    saga::{LockedSaga, Output},
    store::{KeyQueueRow, QueueRow, queue::QueuedRecord, tasks::Task},
};

/// If it is the work that meets the same trouble again, it must not spin.
const AFTER_AN_INTERRUPTION: Duration = Duration::from_millis(500);

/// The key queues of one transaction.
#[derive(Default)]
pub(super) struct KeyQueues {
    rows: BTreeMap<Uuid, KeyQueueRow>,
    /// Those in which a record was not finished, so that all after it stay as well.
    stopped: HashSet<Uuid>,
}

/// What to log and count of an attempt, once its transaction has committed.
pub(super) struct Note {
    worker: Arc<Worker>,
    phase: Option<Phase>,
    saga: Option<String>,
    result: &'static str,
    next: Next,
}

pub(super) enum Next {
    Nothing,
    /// It is tried again, after this error. A last error may quote the data, and goes only into its case.
    Retry(String),
    Case,
}

impl KeyQueues {
    /// Takes the results of a key queue in order. There is no `Next` for an attempt that does not count.
    pub(super) fn record(
        &mut self,
        registry: &Registry,
        job: &Job,
        result: &AttemptResult,
        output: &mut Output,
    ) -> Option<Next> {
        let Job { task, worker, .. } = job;
        if task.lease.is_some() {
            output.committed.add_work(&worker.name);
        }
        let Work::Record(record) = &job.work else {
            self.rows.insert(task.id, KeyQueueRow::unchanged(task, 0));
            return None;
        };
        let (is_stored, is_behind) = (task.lease.is_some(), self.stopped.contains(&task.id));
        let unchanged = || KeyQueueRow::unchanged(task, record.place);
        if let (AttemptResult::Finished(_), false) = (result, is_behind) {
            if is_stored {
                self.rows.entry(task.id).or_insert_with(unchanged).advance_to(record.place + 1);
            }
            output.reports.extend(
                task.case_id.map(|case| CaseReport::Closed(CaseClosed { case, resolution: Resolution::Resolved })),
            );
            return Some(Next::Nothing);
        }

        self.stopped.insert(task.id);
        if !is_stored {
            output.writes.queued.push(QueueRow::new(task.id, &worker.name, &record.received, record.is_behind_horizon));
        }
        if is_behind || (!is_stored && matches!(result, AttemptResult::NotMade)) {
            return None;
        }
        let row = self.rows.entry(task.id).or_insert_with(unchanged);
        if !matches!(result, AttemptResult::NotMade) {
            row.batch_size = 1;
        }
        let AttemptResult::Failed(failed) = result else { return None };
        Some(fail_record(registry, (job, record), failed, row, output))
    }

    pub(super) fn into_rows(self) -> impl Iterator<Item = KeyQueueRow> {
        self.rows.into_values()
    }
}

fn fail_record(
    registry: &Registry,
    (Job { task, worker, .. }, record): (&Job, &QueuedRecord),
    FailedAttempt { failure_kind, error, retry_after, .. }: &FailedAttempt,
    row: &mut KeyQueueRow,
    output: &mut Output,
) -> Next {
    let (tally, is_last) = task.tally().after(*failure_kind, worker.limits.attempts);
    (row.attempts, row.suspect, row.last_error) = (tally.attempts.into(), tally.suspect, Some(error.clone()));
    if is_last {
        let (case_id, case_version) = (task.case_id.or_else(|| Some(Uuid::new_v4())), task.case_version + 1);
        (row.pause, row.case_id, row.case_version) = (None, case_id, case_version.into());
        let dead = Task {
            case_id,
            case_version,
            attempts: tally.attempts,
            last_error: Some(error.clone()),
            ..Task::clone(task)
        };
        output.reports.extend(cases::opening(registry, &dead, record, false));
        return Next::Case;
    }
    let asked = retry_after.and_then(|wait| (wait.end(task.now) - task.now).to_std().ok());
    let usual =
        || pause(*failure_kind, worker.limits.pause(tally.attempts, registry.jitter()), tally.attempts > task.attempts);
    row.pause = Some(asked.map_or_else(usual, |asked| asked.min(LONGEST)).as_secs_f64());
    Next::Retry(error.clone())
}

/// Enters the result of a step's attempt, or of a timer, in its saga. It ends the lease if that `is_held`.
/// A failure that `is_excused` met a provider that is down.
pub(super) fn record_step(
    registry: &Registry,
    saga: &mut LockedSaga<'_>,
    (job, result): (&Job, &AttemptResult),
    is_held: bool,
    is_excused: bool,
) -> Option<Next> {
    let Job { task, worker, .. } = job;
    let attempt_of = |context: &AttemptContext| Attempt {
        // Nobody knows how far an attempt got whose process died.
        attempt_kind: context.attempt_kind.filter(|_| !task.crashed).unwrap_or(AttemptKind::Perform),
        called: worker.is_external() && (task.crashed || context.notes().called),
        began: task.tried_at,
        allowed: worker.limits.attempts,
        pause: worker.limits.pause(context.record().progress.spent + 1, registry.jitter()),
    };
    let (context, attempt, outcome, is_suspect) = match (job.attempt(), result) {
        (Some(context), AttemptResult::Finished(outcome)) => (context, attempt_of(context), outcome.clone(), false),
        (Some(context), AttemptResult::Failed(FailedAttempt { failure_kind, error, is_unsent, retry_after, .. })) => {
            let mut attempt = attempt_of(context);
            let (tally, _) = task.tally().after(*failure_kind, attempt.allowed);
            attempt.pause = pause(*failure_kind, attempt.pause, tally.attempts > task.attempts);
            let setback = Setback {
                error: error.clone(),
                in_doubt: attempt.called && !is_unsent,
                charged: tally.attempts > task.attempts && !is_excused,
                is_permanent: *failure_kind == FailureKind::Permanent,
                retry_after: *retry_after,
            };
            (context, attempt, Outcome::Setback(setback), tally.suspect)
        }
        (_, result) => {
            if matches!(result, AttemptResult::Inconclusive) {
                saga.isolate(task);
            }
            saga.release(task, task.suspect);
            return None;
        }
    };
    if is_held {
        saga.release(task, is_suspect);
    }
    let Some(entry) = saga.conclude((&context.step, context.phase), outcome, Some(&attempt)) else {
        return Some(Next::Nothing);
    };
    let notes = context.notes();
    (entry.authority, entry.fingerprint) = (notes.authority.clone(), notes.fingerprint.clone());
    Some(match entry.state {
        state if state.is_stuck() => Next::Case,
        state if state.is_active() && state.is_under_way_in(context.phase) => {
            Next::Retry(entry.reason.clone().unwrap_or_default())
        }
        _ => Next::Nothing,
    })
}

impl Note {
    pub(super) fn new(job: &Job, result: &AttemptResult, next: Next) -> Self {
        let result = match result {
            AttemptResult::Finished(Outcome::Succeeded { .. }) => "succeeded",
            AttemptResult::Finished(Outcome::Pending(_) | Outcome::Review(_))
            | AttemptResult::Failed(FailedAttempt { failure_kind: FailureKind::Throttled, .. }) => "deferred",
            AttemptResult::Finished(Outcome::NotFound)
            | AttemptResult::Failed(FailedAttempt {
                failure_kind: FailureKind::Error | FailureKind::Permanent, ..
            }) => "failed",
            AttemptResult::Finished(_) => "rejected",
            _ => "interrupted",
        };
        let saga = job.task.saga.as_ref().filter(|_| !matches!(next, Next::Nothing)).cloned();
        Self { worker: Arc::clone(&job.worker), phase: job.task.step().map(|(_, phase)| phase), saga, result, next }
    }

    pub(super) fn publish(self, metrics: &Metrics) {
        let Self { worker, phase, saga, result, next } = self;
        metrics.count_attempt(&worker, phase, result);
        let (worker, phase) = (&worker.name, phase.map(Phase::noun));
        match next {
            Next::Case => tracing::error!(worker, phase, saga, "no attempt is left, and a case is open"),
            Next::Retry(error) => {
                tracing::warn!(worker, phase, saga, error, result, "the attempt did not succeed, and will be retried")
            }
            Next::Nothing => {}
        }
    }
}

fn pause(failure_kind: FailureKind, backoff: Duration, is_at_fault: bool) -> Duration {
    match failure_kind {
        _ if is_at_fault => backoff,
        FailureKind::Interruption => AFTER_AN_INTERRUPTION,
        _ => Duration::ZERO,
    }
}

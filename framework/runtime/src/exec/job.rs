//! One attempt that is to be made, and how it can end.

use std::{any::Any, panic::AssertUnwindSafe, sync::Arc};

use amends_base::{database::CONFLICT_CLASS, telemetry};
use amends_core::{
    rules::{FailureKind, Outcome, RetryAfter},
    text::{MAX_ERROR_BYTES, one_line},
    wire::DeadRecord,
};
use futures_util::FutureExt;
use tracing::{Instrument, Span};

use super::sizing;
use crate::{
    api::{attempt::AttemptContext, code::Attempted, delivery::Delivery},
    error::Failure,
    registry::{Registry, Worker},
    store::{queue::QueuedRecord, tasks::Task},
    trace,
};

pub(crate) struct Job {
    /// The jobs of a key queue have the same id and lease, and only the first has its tally and its case.
    pub(crate) task: Arc<Task>,
    pub(crate) worker: Arc<Worker>,
    pub(crate) work: Work,
    /// Whether it is let through a pause, to see if the provider is back.
    pub(crate) is_probe: bool,
    /// One that may not run in this transaction is stored for a later one.
    pub(crate) may_run: bool,
}

pub(crate) enum Work {
    Record(QueuedRecord),
    Step(Arc<AttemptContext>),
    /// A timer, or a task whose record or step has gone from under it.
    Nothing,
}

#[derive(Clone)]
pub(crate) enum AttemptResult {
    Finished(Outcome),
    Failed(FailedAttempt),
    /// It failed where others may be to blame. It spends no attempt, and runs again alone.
    Inconclusive,
    NotMade,
}

#[derive(Debug, Clone)]
pub(crate) struct FailedAttempt {
    pub(crate) failure_kind: FailureKind,
    pub(crate) error: String,
    pub(crate) is_conflict: bool,
    pub(crate) is_unsent: bool,
    pub(crate) retry_after: Option<RetryAfter>,
}

impl Job {
    pub(crate) fn new(task: Arc<Task>, worker: &Arc<Worker>, work: Work) -> Self {
        Self { task, worker: Arc::clone(worker), work, is_probe: false, may_run: true }
    }

    /// The result, if it needs no attempt.
    pub(crate) fn foregone(&self) -> Option<AttemptResult> {
        match &self.work {
            Work::Nothing => Some(AttemptResult::NotMade),
            _ if !self.may_run => Some(AttemptResult::NotMade),
            Work::Record(record) if record.is_behind_horizon => {
                Some(AttemptResult::failed(FailureKind::Permanent, DeadRecord::BEHIND_HORIZON))
            }
            _ if self.task.crashed => Some(AttemptResult::failed(
                FailureKind::Crash,
                "the process died, or lost its lease, during the attempt",
            )),
            Work::Step(attempt) if attempt.attempt_kind.is_none() => Some(AttemptResult::NotMade),
            Work::Step(_) | Work::Record(_) => None,
        }
    }

    /// What part of a transaction it fills. There is none if it needs one of its own, as after a failure.
    pub(crate) fn share(&self, registry: &Registry) -> Option<f32> {
        let Task { batch_size, suspect, attempts, .. } = *self.task;
        sizing::share(registry, &self.worker).filter(|_| batch_size > 1 && !suspect && attempts == 0)
    }

    pub(crate) fn delivery(&self) -> Option<Delivery<'_>> {
        let Work::Record(record) = &self.work else { return None };
        Some(Delivery::new(&record.received, self.task.attempts + 1))
    }

    pub(crate) fn attempt(&self) -> Option<&Arc<AttemptContext>> {
        if let Work::Step(attempt) = &self.work { Some(attempt) } else { None }
    }

    /// What is recorded of what its code returned.
    pub(crate) fn result_of(&self, attempted: Attempted) -> AttemptResult {
        let failure = match attempted {
            Ok(mut outcome) => {
                self.attempt().inspect(|attempt| attempt.redact(&mut outcome));
                return AttemptResult::Finished(outcome);
            }
            Err(failure) => failure,
        };
        let Some(failure_kind) = failure.failure_kind() else { return AttemptResult::NotMade };
        let error = failure.whole();
        AttemptResult::Failed(FailedAttempt {
            failure_kind,
            error: one_line(&self.attempt().map(|attempt| attempt.redacted(&error)).unwrap_or(error), MAX_ERROR_BYTES),
            is_conflict: failure.has_state(CONFLICT_CLASS),
            is_unsent: failure.is_unsent(),
            retry_after: failure.asked_wait(),
        })
    }

    /// Runs `code`, which is that of a group of `size` that begins with this job, in its span. A panic is a failure.
    pub(crate) async fn traced<T>(
        &self,
        service: &str,
        size: usize,
        code: impl Future<Output = Result<T, Failure>>,
    ) -> (Result<T, Failure>, Span) {
        let (parent, traced) = match &self.work {
            Work::Record(QueuedRecord { received, .. }) if size == 1 => {
                (received.record.envelope().traceparent().map(str::to_owned), trace::processing(service, received))
            }
            Work::Step(attempt) if size == 1 => {
                let AttemptContext { saga, step, phase, traceparent, .. } = &**attempt;
                (Some(traceparent.clone()), trace::attempting(saga, step, *phase, traceparent))
            }
            _ => (None, Span::none()),
        };
        let span = match traced.record("worker", &self.worker.name).is_disabled() {
            true if size > 1 => tracing::info_span!("attempt", worker = self.worker.name, batch = size),
            true => tracing::info_span!("attempt", worker = self.worker.name, saga = self.task.saga),
            false => traced,
        };
        let result = AssertUnwindSafe(trace::within(parent, code).instrument(span.clone())).catch_unwind().await;
        (result.unwrap_or_else(|panic| Err(format!("panicked: {}", panic_message(&*panic)).into())), span)
    }
}

impl AttemptResult {
    pub(crate) fn failed(failure_kind: FailureKind, error: impl AsRef<str>) -> Self {
        let error = one_line(error.as_ref(), MAX_ERROR_BYTES);
        Self::Failed(FailedAttempt { failure_kind, error, is_conflict: false, is_unsent: false, retry_after: None })
    }

    pub(crate) fn shutdown() -> Self {
        Self::failed(FailureKind::Interruption, "the service was shut down during the attempt")
    }

    /// Whether a local attempt's writes stay.
    pub(crate) fn keeps_writes(&self) -> bool {
        matches!(self, Self::Finished(Outcome::Succeeded { .. } | Outcome::Pending(_)))
    }

    pub(super) fn mark(&self, span: &Span) {
        match self {
            Self::Finished(Outcome::Rejected { .. } | Outcome::Obstructed(_)) => telemetry::fail(span, "rejected"),
            Self::Failed(_) => telemetry::fail(span, "failed"),
            _ => {}
        }
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref().copied()).unwrap_or("with a value that is not text")
}

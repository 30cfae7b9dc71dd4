//! Records how attempts ended: in the queue, the sagas, the tasks and the cases.

use std::{sync::Arc, time::Duration};

use amends_core::{
    Timestamp,
    rules::{Mishap, Outcome, Setback, Tally},
    wire::{CaseClosed, CaseOpened, DeadRecord, Resolution, Subject},
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Runner, Verdict,
    job::{Job, Work},
};
use crate::{
    CaseReport, cases,
    events::queue,
    flow::Book,
    metrics::Metrics,
    registry::{Registry, Role, Worker},
    tasks::{self, Postponed, Task},
};

/// What to log and count once the transaction has committed.
#[must_use]
#[derive(Default)]
pub(super) struct Notes(Vec<Note>);

struct Note {
    worker: Arc<Worker>,
    saga: Option<String>,
    result: &'static str,
    /// An error that will be retried. A last one may quote the data, and goes only into its case.
    error: Option<String>,
    case: Option<Uuid>,
}

/// What becomes of a task.
enum Next {
    Finish,
    Again { tally: Tally, error: String },
    Person { tally: Tally, error: String },
}

/// Records `results` in a transaction of their own.
///
/// Those whose leases are lost are left out, except a provider's answer: that is true whoever heard
/// it, and may be the only receipt there will be.
pub(super) async fn apart(runner: &Runner, results: &[(Job, Verdict)]) -> sqlx::Result<()> {
    let mut tx = runner.database.begin().await?;
    let tasks = tasks::lock(&mut tx, results.iter().map(|(job, _)| job.task.id).collect()).await?;
    let valid = results.iter().filter_map(|(job, verdict)| {
        let task = tasks.iter().find(|task| task.id == job.task.id)?;
        let is_an_answer = job.worker.is_external() && matches!(verdict, Verdict::Settled(_));
        (task.lease == job.task.lease || is_an_answer).then_some((task, job, verdict))
    });
    let notes = within(&mut tx, &runner.registry, &valid.collect::<Vec<_>>()).await?;
    tx.commit().await?;
    notes.publish(&runner.metrics);
    Ok(())
}

/// Records `results`, each with its task as `tx` has it locked.
pub(super) async fn within(
    tx: &mut PgConnection,
    registry: &Registry,
    results: &[(&Task, &Job, &Verdict)],
) -> sqlx::Result<Notes> {
    let sagas = results.iter().filter_map(|(task, ..)| task.flow.as_deref().zip(task.saga.as_deref()));
    let mut book = Book::open(tx, registry, sagas.collect()).await?;
    let (mut handled, mut finished, mut postponed, mut reports) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut notes = Notes::default();

    for &(task, job, verdict) in results {
        let Job { worker, work, .. } = job;
        let mut note = Note {
            worker: Arc::clone(worker),
            saga: task.saga.clone(),
            result: label(verdict),
            error: None,
            case: None,
        };
        match decide(&mut book, task.tally(), job, verdict) {
            Next::Finish => {
                finished.push(task.id);
                if let Work::Record(head) = work {
                    handled.push((task.id, head.place));
                }
                let closed = |case| CaseReport::Closed(CaseClosed { case, resolution: Resolution::Resolved });
                reports.extend(task.case_id.map(closed));
            }
            Next::Again { tally, error } => {
                let pause = match verdict {
                    _ if tally.attempts > task.attempts => worker.limits.pause(tally.attempts),
                    // If it is the work that breaks its connection, it must not spin.
                    Verdict::Unsettled { mishap: Mishap::Interruption, .. } => Duration::from_millis(500),
                    _ => Duration::ZERO,
                };
                note.error = Some(error.clone());
                postponed.push(Postponed { id: task.id, tally, error, pause: Some(pause), case: None });
            }
            Next::Person { tally, error } => {
                let (case, version) = (task.case_id.unwrap_or_else(Uuid::new_v4), task.case_version + 1);
                let at: Timestamp = sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(&mut *tx).await?;
                let subject = subject(&book, job, case, &mut reports);
                let (service, attempts) = (registry.service.clone(), tally.attempts);
                let opened = CaseOpened { case, version, service, at, attempts, error: error.clone(), subject };
                reports.push(CaseReport::Opened(opened));
                note.case = Some(case);
                postponed.push(Postponed { id: task.id, tally, error, pause: None, case: Some((case, version)) });
            }
        }
        notes.0.push(note);
    }

    queue::remove(tx, &handled).await?;
    tasks::finish(tx, &finished).await?;
    tasks::postpone(tx, &postponed).await?;
    book.close(tx).await?;
    cases::report(tx, registry, reports).await?;
    Ok(notes)
}

/// Judges the verdict, and enters it in the saga if the job is a step.
fn decide(book: &mut Book<'_>, before: Tally, job: &Job, verdict: &Verdict) -> Next {
    let (outcome, tally) = match verdict {
        Verdict::Settled(outcome) => (outcome.clone(), Tally { attempts: before.attempts + 1, suspect: false }),
        Verdict::Unsettled { mishap, error, is_unsent, .. } => {
            let (tally, last) = before.after(*mishap, job.worker.limits.attempts);
            let (in_doubt, charged) = (job.worker.is_external() && !is_unsent, tally.attempts > before.attempts);
            (Outcome::Setback(Setback { error: error.clone(), in_doubt, charged, last }), tally)
        }
    };
    match (&job.work, &job.worker.role, outcome) {
        (Work::Step(brief), Role::Step { step, phase, .. }, outcome) => {
            match book.conclude(&brief.saga, step, *phase, outcome) {
                Some(entry) if entry.state.is_active() => {
                    Next::Again { tally, error: entry.reason.unwrap_or_default() }
                }
                Some(entry) if entry.state.is_with_a_person() => {
                    Next::Person { tally, error: entry.reason.unwrap_or_default() }
                }
                _ => Next::Finish,
            }
        }
        (_, _, Outcome::Setback(Setback { error, last: true, .. })) => Next::Person { tally, error },
        (_, _, Outcome::Setback(Setback { error, .. })) => Next::Again { tally, error },
        _ => Next::Finish,
    }
}

/// What the case is about. A dead record's parts are added to `reports`.
fn subject(book: &Book<'_>, job: &Job, case: Uuid, reports: &mut Vec<CaseReport>) -> Subject {
    match (&job.work, &job.worker.role) {
        (Work::Step(brief), Role::Step { step, phase, .. }) => Subject::Step(book.describe(&brief.saga, step, *phase)),
        (Work::Record(head), _) => {
            let received = &head.received;
            let origin = (&*received.topic, received.partition, received.offset);
            let (dead, parts) = DeadRecord::of(case, job.worker.short_name(), origin, &received.record);
            reports.extend(parts.into_iter().map(CaseReport::Part));
            Subject::Record(dead)
        }
        _ => unreachable!("a job with nothing to do always finishes"),
    }
}

fn label(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Settled(Outcome::Rejected { .. }) => "rejected",
        Verdict::Settled(_) => "succeeded",
        Verdict::Unsettled { mishap: Mishap::Crash | Mishap::Interruption, .. } => "interrupted",
        Verdict::Unsettled { .. } => "failed",
    }
}

impl Notes {
    pub(super) fn publish(self, metrics: &Metrics) {
        for Note { worker, saga, result, error, case } in self.0 {
            metrics.count_attempt(&worker, result);
            if let Some(case) = case {
                tracing::error!(worker = worker.name, saga, %case, "giving up: the case is with a person");
            } else if let Some(error) = error {
                tracing::warn!(
                    worker = worker.name,
                    saga,
                    error,
                    result,
                    "an attempt settled nothing, and there will be another"
                );
            }
        }
    }
}

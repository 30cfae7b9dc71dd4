//! Records how attempts ended: in the queue, the sagas, the tasks and the cases.

use std::{sync::Arc, time::Duration};

use amends_core::{
    Phase,
    rules::{Attempt, Errand, Mishap, Outcome, Setback},
    wire::{CaseClosed, Resolution},
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Pledge, Runner, Verdict,
    job::{Job, Work},
    outage::Outages,
};
use crate::{
    CaseReport, cases,
    events::queue::{self, Head},
    flow::{Book, Brief, Closed, Counted},
    registry::{Registry, Worker},
    tasks::{self, Postponed},
};

/// If it is the work that breaks its connection, it must not spin.
const AFTER_AN_INTERRUPTION: Duration = Duration::from_millis(500);

/// The end of some jobs, with their sagas and then their tasks locked.
pub(super) struct Settlement<'a> {
    registry: &'a Registry,
    book: Book<'a>,
    results: &'a [(Job, Verdict)],
    /// Those of the jobs' leases that still hold.
    pub(super) held: Vec<Uuid>,
}

/// What to log and count once the transaction has committed.
#[must_use]
pub(super) struct Notes {
    attempts: Vec<Note>,
    pledges: Vec<Pledge>,
    closed: Closed,
}

struct Note {
    worker: Arc<Worker>,
    phase: Option<Phase>,
    saga: Option<String>,
    result: &'static str,
    next: Next,
}

enum Next {
    Nothing,
    /// It is tried again, after this error. A last error may quote the data, and goes only into its case.
    Again(String),
    Person,
}

/// What is written for the jobs that are records.
#[derive(Default)]
struct Lanes {
    handled: Vec<(Uuid, i64)>,
    finished: Vec<Uuid>,
    postponed: Vec<Postponed>,
    reports: Vec<CaseReport>,
}

/// Records `results` in a transaction of their own.
pub(super) async fn apart(runner: &Runner, results: &[(Job, Verdict)]) -> sqlx::Result<()> {
    let mut tx = runner.database.begin().await?;
    let notes = Settlement::lock(&mut tx, &runner.registry, results).await?.write(&mut tx).await?;
    tx.commit().await?;
    notes.publish(runner);
    Ok(())
}

impl<'a> Settlement<'a> {
    pub(super) async fn lock(
        tx: &mut PgConnection,
        registry: &'a Registry,
        results: &'a [(Job, Verdict)],
    ) -> sqlx::Result<Self> {
        let sagas = results.iter().filter_map(|(job, _)| job.task.flow.as_deref().zip(job.task.saga.as_deref()));
        let mut book = Book::open(tx, registry, sagas.collect()).await?;
        let (stored, pledged): (Vec<_>, Vec<_>) =
            results.iter().map(|(job, _)| job).partition(|job| job.pledge.is_none());
        let mut held = tasks::fence(tx, stored.into_iter().map(|job| &job.task)).await?;
        // Such a job has no row to be fenced by. It holds if the service has still made no move in its saga.
        let is_first = |job: &&Job| matches!(&job.work, Work::Step(brief) if book.adopt(brief));
        held.extend(pledged.into_iter().filter(is_first).filter_map(|job| job.task.lease));
        Ok(Self { registry, book, results, held })
    }

    /// Results whose leases are lost are left out, except a provider's answer: that is true whoever
    /// heard it, and may be the only receipt there will be.
    pub(super) async fn write(mut self, tx: &mut PgConnection) -> sqlx::Result<Notes> {
        let outages = Outages::weigh(tx, self.registry, self.results).await?;
        let (mut lanes, mut attempts, mut counted) = (Lanes::default(), Vec::new(), Vec::<Counted>::new());
        let mut pledges = Vec::new();
        for (job, verdict) in self.results {
            let is_held = job.task.is_under(&self.held);
            pledges.extend(job.pledge.clone().filter(|_| is_held));
            let is_an_answer =
                job.worker.is_external() && matches!(verdict, Verdict::Settled(outcome) if outcome.is_final());
            let next = match &job.work {
                _ if !is_held && !is_an_answer => continue,
                Work::Record(head) => lanes.add(self.registry, job, head, verdict),
                Work::Step(brief) if !matches!(verdict, Verdict::NoAttempt) => {
                    self.enter(job, brief, verdict, is_held, outages.excuses(job))
                }
                Work::Step(_) | Work::Nothing => {
                    match job
                        .task
                        .flow
                        .as_deref()
                        .zip(job.task.saga.as_deref())
                        .and_then(|(flow, id)| self.book.page(flow, id))
                    {
                        Some(page) => page.release(&job.task, job.task.suspect),
                        None => lanes.finished.push(job.task.id),
                    }
                    continue;
                }
            };
            let (worker, phase) = (Arc::clone(&job.worker), job.task.step().map(|(_, phase)| phase));
            attempts.push(Note { worker, phase, saga: job.task.saga.clone(), result: label(verdict), next });
            counted.extend(job.counted().iter().filter(|_| matches!(verdict, Verdict::Settled(_))));
        }

        queue::remove(tx, &lanes.handled).await?;
        tasks::finish(tx, &lanes.finished).await?;
        tasks::postpone(tx, &lanes.postponed).await?;
        let mut closed = self.book.close(tx).await?;
        closed.counted.extend(counted);
        cases::report(tx, self.registry, lanes.reports).await?;
        // There is no telling whether a handler has published.
        Ok(Notes { attempts, pledges, closed: Closed { has_published: true, ..closed } })
    }

    /// Enters an attempt at a step in its saga. One that `is_excused` met a provider that is down.
    fn enter(&mut self, job: &Job, brief: &Brief, verdict: &Verdict, is_held: bool, is_excused: bool) -> Next {
        let Job { task, worker, .. } = job;
        let Some(page) = self.book.page(&brief.saga.flow, brief.saga.id.as_str()) else { return Next::Nothing };
        let mut attempt = Attempt {
            // Nobody knows how far an attempt got whose process died.
            errand: brief.errand.filter(|_| !task.crashed).unwrap_or(Errand::Perform),
            called: worker.is_external() && (task.crashed || brief.notes().called),
            began: task.tried_at,
            allowed: worker.limits.attempts,
            pause: worker.limits.pause(brief.record().progress.spent + 1, self.registry.jitter),
        };
        let (outcome, is_suspect) = match verdict {
            Verdict::Unsettled { mishap, error, is_unsent, retry_after, .. } => {
                let (tally, _) = task.tally().after(*mishap, attempt.allowed);
                let charged = tally.attempts > task.attempts && !is_excused;
                attempt.pause = pause(*mishap, attempt.pause, tally.attempts > task.attempts);
                let (in_doubt, is_permanent) = (attempt.called && !is_unsent, *mishap == Mishap::Permanent);
                let setback =
                    Setback { error: error.clone(), in_doubt, charged, is_permanent, retry_after: *retry_after };
                (Outcome::Setback(setback), tally.suspect)
            }
            Verdict::Settled(outcome) => (outcome.clone(), false),
            Verdict::NoAttempt => return Next::Nothing,
        };
        if is_held {
            page.release(task, is_suspect);
        }
        let Some(entry) = page.conclude((&brief.step, brief.phase), outcome, Some(&attempt)) else {
            return Next::Nothing;
        };
        let notes = brief.notes();
        (entry.authority, entry.fingerprint) = (notes.authority.clone(), notes.fingerprint.clone());
        match entry.state {
            state if state.is_stuck() => Next::Person,
            state if state.is_active() && state.is_under_way_in(brief.phase) => {
                Next::Again(entry.reason.clone().unwrap_or_default())
            }
            _ => Next::Nothing,
        }
    }
}

impl Lanes {
    fn add(&mut self, registry: &Registry, Job { task, worker, .. }: &Job, head: &Head, verdict: &Verdict) -> Next {
        let Verdict::Unsettled { mishap, error, retry_after, .. } = verdict else {
            self.finished.push(task.id);
            self.handled.push((task.id, head.place));
            let closed = |case| CaseReport::Closed(CaseClosed { case, resolution: Resolution::Resolved });
            self.reports.extend(task.case_id.map(closed));
            return Next::Nothing;
        };
        let (tally, is_last) = task.tally().after(*mishap, worker.limits.attempts);
        let postponed = Postponed { id: task.id, tally, error: error.clone(), pause: None, case: None };
        if is_last {
            let case = (task.case_id.unwrap_or_else(Uuid::new_v4), task.case_version + 1);
            self.reports.extend(cases::opening(registry, task, head, case, tally.attempts, error, false));
            self.postponed.push(Postponed { case: Some(case), ..postponed });
            return Next::Person;
        }
        let asked = retry_after.and_then(|wait| (wait.end(task.now) - task.now).to_std().ok());
        let usual =
            || pause(*mishap, worker.limits.pause(tally.attempts, registry.jitter), tally.attempts > task.attempts);
        self.postponed.push(Postponed {
            pause: Some(asked.map_or_else(usual, |asked| asked.min(crate::limits::LONGEST))),
            ..postponed
        });
        Next::Again(error.clone())
    }
}

fn pause(mishap: Mishap, backoff: Duration, is_at_fault: bool) -> Duration {
    match mishap {
        _ if is_at_fault => backoff,
        Mishap::Interruption => AFTER_AN_INTERRUPTION,
        _ => Duration::ZERO,
    }
}

fn label(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Settled(Outcome::Succeeded { .. }) => "succeeded",
        Verdict::Settled(Outcome::Pending(_) | Outcome::Review(_))
        | Verdict::Unsettled { mishap: Mishap::Throttled, .. } => "deferred",
        Verdict::Settled(Outcome::NotFound) | Verdict::Unsettled { mishap: Mishap::Error | Mishap::Permanent, .. } => {
            "failed"
        }
        Verdict::Settled(_) => "rejected",
        Verdict::Unsettled { .. } | Verdict::NoAttempt => "interrupted",
    }
}

impl Notes {
    pub(super) fn publish(self, runner: &Runner) {
        runner.follow_up(self.closed);
        self.pledges.into_iter().for_each(Pledge::keep);
        for Note { worker, phase, saga, result, next } in self.attempts {
            runner.metrics.count_attempt(&worker, phase, result);
            let (worker, phase) = (&worker.name, phase.map(Phase::noun));
            match next {
                Next::Person => tracing::error!(worker, phase, saga, "giving up: the case is with a person"),
                Next::Again(error) => {
                    tracing::warn!(
                        worker,
                        phase,
                        saga,
                        error,
                        result,
                        "an attempt settled nothing, and there will be another"
                    );
                }
                Next::Nothing => {}
            }
        }
    }
}

//! Runs local attempts in a transaction: in groups, with a savepoint for each.
//!
//! A group is one attempt, or many for code that takes batches. One that fails is rolled back, and the others go on.
//! A failure counts only if nothing else had written in the transaction, since otherwise that may be to blame.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use amends_base::database::{DEADLINE, has_state};
use amends_core::{Evidence, Json, Phase, rules::Outcome};
use sqlx::PgConnection;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{
    AttemptResult, FailedAttempt, Job,
    sizing::{BUDGET, MOST_GROUPS},
};
use crate::{
    api::{
        code::{Body, GroupResult},
        handler::Subscription,
    },
    error::Failure,
    metrics::Metrics,
    registry::{Registry, Role},
    store::Transaction,
};

/// How long a group may keep the others of its transaction from committing.
const SHARED_TIMEOUT: Duration = Duration::from_secs(1);
/// No group begins after this long. What is left is stored.
const LONGEST_RUN: Duration = BUDGET.saturating_mul(20);
/// No such savepoint, or no transaction.
const LEFT_ITS_TRANSACTION: [&str; 2] = ["3B001", "25P01"];

/// Where a test makes things go wrong.
pub(crate) trait Faults: Send {
    /// The result to record in place of running `job`.
    fn replace(&mut self, _job: &Job) -> Option<AttemptResult> {
        None
    }

    /// Is told what `job`'s code has returned, and whether that is inconclusive.
    fn observe(&mut self, _job: &Job, _result: &AttemptResult, _is_inconclusive: bool) {}

    /// Whether the process lives to commit.
    fn may_commit(&mut self) -> bool {
        true
    }
}

pub(crate) struct NoFaults;

impl Faults for NoFaults {}

pub(crate) struct Runner<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) metrics: &'a Metrics,
    pub(crate) abort: &'a CancellationToken,
    pub(crate) faults: &'a mut dyn Faults,
    /// Whether the transaction is for one attempt.
    pub(crate) is_isolated: bool,
    /// How many were open once it had begun.
    pub(crate) transactions: u32,
    /// When the first group began.
    pub(crate) began: Option<Instant>,
    /// How many groups' writes are to stay.
    pub(crate) kept: usize,
}

/// Why a transaction cannot go on.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Abort {
    /// An attempt has left it unusable.
    #[error("{0}")]
    Attempt(Failure),
    /// Its one attempt has met a deadlock or a serialization failure.
    #[error("{}", .0.error)]
    Conflict(FailedAttempt),
    /// An attempt is out of time, and may have left a statement running.
    #[error("not finished within {0:?}")]
    Timeout(Duration),
    /// A statement of the framework's has failed, or the commit.
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("the lease of its one attempt has been lost")]
    Fenced,
    #[error("the service is stopping")]
    Shutdown,
}

/// The results so far, by each job's index.
struct Progress<'j> {
    jobs: &'j [Arc<Job>],
    results: Vec<Option<AttemptResult>>,
    /// By key queue, the first job that was not finished. None after it may run.
    stopped: HashMap<Uuid, usize>,
    /// No job before this one is left to run.
    next: usize,
}

impl Runner<'_> {
    /// Returns a result for each of `jobs`, among which those of a key queue are in order.
    pub(crate) async fn run(
        &mut self,
        tx: &mut Transaction<'_>,
        jobs: &[Arc<Job>],
    ) -> Result<Vec<AttemptResult>, Abort> {
        let mut progress = Progress { jobs, results: vec![None; jobs.len()], stopped: HashMap::new(), next: 0 };
        for (index, job) in jobs.iter().enumerate() {
            job.foregone().into_iter().for_each(|result| progress.set(index, result));
        }
        // The parts of a group that are to run again, the first last.
        let mut again = Vec::new();
        while self.has_room() {
            let Some(mut group) = again.pop().or_else(|| progress.next_group(self.faults)) else { break };
            group.retain(|&index| progress.may_run(index));
            if group.is_empty() {
                continue;
            }
            let members: Vec<_> = group.iter().map(|&index| &*jobs[index]).collect();
            let has_company = self.kept > 0;
            let Some(results) = self.run_group(tx, &members).await? else {
                let second = group.split_off(group.len() / 2);
                again.extend([second, group]);
                continue;
            };
            for (&index, result) in group.iter().zip(results) {
                result
                    .into_iter()
                    .for_each(|result| progress.set(index, self.weigh(&jobs[index], result, has_company)));
            }
            again.push(group);
        }
        Ok(progress.results.into_iter().map(|result| result.unwrap_or(AttemptResult::NotMade)).collect())
    }

    fn has_room(&self) -> bool {
        let is_late = !self.registry.is_simulated && self.began.is_some_and(|began| began.elapsed() > LONGEST_RUN);
        self.kept < MOST_GROUPS && !is_late
    }

    /// A member with no result is to run again. There are none at all if it is not known which member has failed.
    async fn run_group(
        &mut self,
        tx: &mut Transaction<'_>,
        group: &[&Job],
    ) -> Result<Option<Vec<Option<AttemptResult>>>, Abort> {
        let (first, began, service) = (group[0], Instant::now(), &self.registry.service);
        self.began.get_or_insert(began);
        let mut limit = first.worker.limits.timeout;
        if !self.is_isolated && !self.registry.is_simulated {
            limit = limit.min(SHARED_TIMEOUT);
        }
        let attempt = async {
            let connection = tx.for_attempt().await.map_err(Abort::unusable)?;
            let (results, span) = first.traced(service, group.len(), run_code(connection, group)).await;
            let is_done =
                |result: &Option<_>| matches!(result, Some(Ok(Outcome::Succeeded { .. } | Outcome::Pending(_))));
            let is_kept = results.as_ref().is_ok_and(|results| results.iter().all(is_done));
            if is_kept && self.is_isolated {
                tx.check_attempt().await.map_err(Abort::unusable)?;
            }
            Ok::<_, Abort>((results, span, is_kept))
        };
        let attempt = self.abort.run_until_cancelled(timeout(limit, attempt)).await.ok_or(Abort::Shutdown)?;
        if attempt.is_err() {
            // Code that has begun to hang must not get to roll back many more transactions first.
            first.worker.cost.forget();
        }
        first.worker.cost.note(began.elapsed() / group.len() as u32, self.transactions);
        let (results, span, is_kept) = attempt.map_err(|_| Abort::Timeout(limit))??;
        self.kept += usize::from(is_kept);

        let mut results = match results {
            Err(failure) if group.len() == 1 => Some(vec![Some(Err(failure))]),
            results => results.ok(),
        };
        if !is_kept {
            let failure = results.iter_mut().flatten().find(|result| matches!(result, Some(Err(_))));
            let has_left = |failure: &Failure| LEFT_ITS_TRANSACTION.iter().any(|state| failure.has_state(state));
            if matches!(failure, Some(Some(Err(failure))) if has_left(failure)) {
                return Err(Abort::Attempt(left_its_transaction()));
            }
            let undo = timeout(if self.is_isolated { DEADLINE } else { limit }, tx.undo_attempt());
            if let Err(error) = undo.await.map_err(|_| Abort::Timeout(began.elapsed()))? {
                let failure = failure.and_then(Option::take).and_then(Result::err);
                return Err(failure.map_or_else(|| Abort::unusable(error), Abort::Attempt));
            }
        }
        let result = |(job, attempted): (&&Job, Option<_>)| {
            let result = job.result_of(attempted?);
            result.mark(&span);
            (is_kept || !result.keeps_writes()).then_some(result)
        };
        Ok(results.map(|results| group.iter().zip(results).map(result).collect()))
    }

    fn weigh(&mut self, job: &Job, result: AttemptResult, has_company: bool) -> AttemptResult {
        let failed = if let AttemptResult::Failed(failed) = &result { Some(failed) } else { None };
        let conflict = failed.filter(|failed| failed.is_conflict && !self.is_isolated);
        if let Some(conflict) = conflict {
            self.metrics.count_conflict(job.worker.as_ref(), job.task.saga.as_deref(), &conflict.error);
        }
        let is_inconclusive = conflict.is_some() || (failed.is_some() && has_company);
        self.faults.observe(job, &result, is_inconclusive);
        if is_inconclusive { AttemptResult::Inconclusive } else { result }
    }
}

impl Progress<'_> {
    fn set(&mut self, index: usize, result: AttemptResult) {
        if !matches!(result, AttemptResult::Finished(_)) {
            self.stopped
                .entry(self.jobs[index].task.id)
                .and_modify(|first| *first = index.min(*first))
                .or_insert(index);
        }
        self.results[index] = Some(result);
    }

    fn may_run(&self, index: usize) -> bool {
        self.results[index].is_none() && self.stopped.get(&self.jobs[index].task.id).is_none_or(|&first| index < first)
    }

    /// The first job that is left, with all that the same call can take without passing an earlier one of their key.
    fn next_group(&mut self, faults: &mut dyn Faults) -> Option<Vec<usize>> {
        self.next = (self.next..self.jobs.len()).find(|&index| self.may_run(index))?;
        let (first, mut group, mut passed) = (&self.jobs[self.next], Vec::new(), HashSet::new());
        let code = batched_code(first);
        for index in self.next..if code.is_some() { self.jobs.len() } else { self.next + 1 } {
            let job = &self.jobs[index];
            if !self.may_run(index) {
                continue;
            } else if passed.contains(&job.task.id) || batched_code(job) != code {
                passed.insert(job.task.id);
            } else if let Some(result) = faults.replace(job) {
                self.set(index, result);
            } else {
                group.push(index);
            }
        }
        Some(group)
    }
}

impl Abort {
    /// What a failure of the statement after an attempt says of that attempt.
    fn unusable(error: sqlx::Error) -> Self {
        if has_state(&error, &["25P02"]) {
            Self::Attempt("the handler ignored a failed statement, so none of its writes can commit".into())
        } else if has_state(&error, &LEFT_ITS_TRANSACTION) {
            Self::Attempt(left_its_transaction())
        } else {
            Self::Database(error)
        }
    }
}

async fn run_code(tx: &mut PgConnection, group: &[&Job]) -> GroupResult {
    let first = group[0];
    if let Some(Body::Local(code)) = first.worker.code().map(|code| &code.body) {
        return code(tx, group.iter().filter_map(|job| job.attempt()).collect()).await;
    }
    let deliveries: Vec<_> = group.iter().filter_map(|job| job.delivery()).collect();
    let subscription = match (subscription(first), &first.worker.role) {
        (Some(subscription), _) => subscription,
        // During a deploy, another instance may have the type.
        (None, Role::Handler(_)) => return Err("this instance of the handler does not take the event's type".into()),
        (None, _) => return deliveries[0].check().and(Err(Failure::permanent("no handler takes it"))),
    };
    let handled = Outcome::Succeeded { output: Json::null(), evidence: Evidence::default() };
    let results = (subscription.handle)(tx, deliveries).await?;
    Ok(results.into_iter().map(|result| Some(result?.map(|()| handled.clone()))).collect())
}

fn subscription(job: &Job) -> Option<&Subscription> {
    let (Role::Handler(subscriptions), Some(delivery)) = (&job.worker.role, job.delivery()) else { return None };
    subscriptions.iter().find(|subscription| subscription.takes(delivery.topic(), delivery.kind()))
}

/// The address of the job's code, if that takes batches.
fn batched_code(job: &Job) -> Option<usize> {
    match (job.worker.code(), job.attempt()) {
        (Some(code), Some(attempt)) => {
            (code.is_batched && attempt.phase == Phase::Forward).then(|| std::ptr::from_ref(code).addr())
        }
        _ => subscription(job).filter(|code| code.is_batched).map(|code| std::ptr::from_ref(code).addr()),
    }
}

fn left_its_transaction() -> Failure {
    "the handler ended its transaction, or dropped a nested `begin` half-way".into()
}

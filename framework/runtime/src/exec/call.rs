//! An attempt at an external step.

use amends_core::rules::FailureKind;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{AttemptResult, Job};
use crate::{api::code::Body, error::Failure};

/// Makes the call, unless it is cut short by its timeout or by `abort`.
pub(crate) async fn call(job: &Job, service: &str, abort: &CancellationToken) -> AttemptResult {
    let (Some(Body::External(code)), Some(attempt)) = (job.worker.code().map(|code| &code.body), job.attempt()) else {
        return AttemptResult::NotMade;
    };
    let limit = job.worker.limits.timeout;
    match abort.run_until_cancelled(timeout(limit, job.traced(service, 1, code(attempt)))).await {
        Some(Ok((attempted, span))) => {
            let result = job.result_of(attempted);
            result.mark(&span);
            result
        }
        Some(Err(_)) if attempt.notes().is_binding => {
            job.result_of(Err(Failure::interruption("Postgres did not store the request's fingerprint in time")))
        }
        Some(Err(_)) => AttemptResult::failed(FailureKind::Error, format!("no answer within {limit:?}")),
        None => AttemptResult::shutdown(),
    }
}

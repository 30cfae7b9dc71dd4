//! Telling a provider that is down from a call that went wrong.

use std::collections::BTreeMap;

use amends_core::rules::{FailureKind, Outcome};

use crate::{
    admin::pauses::{self, Resumer},
    exec::{AttemptResult, FailedAttempt, Job},
    registry::Registry,
    saga::Output,
    store::{self, Transaction, pauses::StepName},
};

/// What a call showed of its provider.
enum Sign<'a> {
    Failed {
        job: &'a Job,
        error: &'a str,
    },
    ProbeAnswered,
    /// The probe made no call, or was a lookup, which can work while orders do not.
    ProbeShowedNothing,
}

/// Pauses the steps that have failed for too many sagas in a row, and resumes those whose probes were answered.
/// Returns the paused steps among those whose calls have just failed. Such a failure says nothing about its saga.
pub(super) async fn weigh(
    tx: &mut Transaction<'_>,
    registry: &Registry,
    results: &[(&Job, &AttemptResult)],
    output: &mut Output,
) -> sqlx::Result<Vec<StepName<'static>>> {
    // The last sign of each step counts. They are in order, so that everyone locks in the same one.
    let mut signs = BTreeMap::new();
    for &(job, result) in results {
        let (Some(step), Some(attempt), true) = (job.worker.step_name(), job.attempt(), job.worker.is_external())
        else {
            continue;
        };
        let sign = match result {
            AttemptResult::Failed(FailedAttempt { failure_kind: FailureKind::Error, error, .. }) => {
                // Only its first failure counts, or a few bad sagas could pause a sound provider again and again.
                job.worker.failing().extend(attempt.record().progress.error.is_none().then(|| attempt.saga.id.clone()));
                Sign::Failed { job, error }
            }
            AttemptResult::Finished(Outcome::NotFound | Outcome::Denied(_) | Outcome::Review(_))
            | AttemptResult::NotMade => Sign::ProbeShowedNothing,
            AttemptResult::Finished(_) => {
                job.worker.failing().clear();
                Sign::ProbeAnswered
            }
            AttemptResult::Failed(_) | AttemptResult::Inconclusive => continue,
        };
        if job.is_probe || matches!(sign, Sign::Failed { .. }) {
            signs.insert(step, sign);
        }
    }

    let mut paused = Vec::new();
    for (step, sign) in signs {
        let tx = tx.connection().await?;
        match sign {
            Sign::ProbeAnswered => _ = pauses::resume(tx, registry, step, Resumer::Probe, output).await?,
            Sign::ProbeShowedNothing => store::pauses::probe_again(tx, &registry.service, step).await?,
            Sign::Failed { job, error } => {
                let (sagas, traffic) =
                    (job.worker.failing().len(), job.worker.code().map(|code| code.traffic).unwrap_or_default());
                if sagas >= traffic.pause_after {
                    let reason = format!(
                        "calls failed for {sagas} sagas in a row, so it is paused until a probe is answered: {error}"
                    );
                    pauses::pause(tx, registry, step, (Some(traffic.probe_every), &reason), output).await?;
                }
                if store::pauses::all(tx, &registry.service)
                    .await?
                    .iter()
                    .any(|pause| (&*pause.flow, &*pause.step) == step)
                {
                    job.worker.failing().clear();
                    paused.push(step);
                }
            }
        }
    }
    Ok(paused)
}

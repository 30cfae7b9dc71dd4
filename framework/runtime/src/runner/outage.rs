//! Telling a provider that is down from a call that went wrong.

use std::collections::BTreeMap;

use amends_core::rules::{Mishap, Outcome};
use sqlx::PgConnection;

use super::{
    Verdict,
    job::{Job, Work},
};
use crate::{
    flow::pauses::{self, Gate, Resumer},
    registry::Registry,
};

/// The steps that are paused, among those whose calls have just failed.
pub(super) struct Outages<'a>(Vec<Gate<'a>>);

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

impl<'a> Outages<'a> {
    /// Pauses the steps that have failed for too many sagas in a row, and resumes those whose probes were answered.
    pub(super) async fn weigh(
        tx: &mut PgConnection,
        registry: &Registry,
        results: &'a [(Job, Verdict)],
    ) -> sqlx::Result<Self> {
        // The last word on each step counts. They are in order, so that everyone locks in the same one.
        let mut signs = BTreeMap::new();
        for (job, verdict) in results {
            let (Some(gate), Work::Step(brief), true) = (job.worker.gate(), &job.work, job.worker.is_external()) else {
                continue;
            };
            let sign = match verdict {
                Verdict::Unsettled { mishap: Mishap::Error, error, .. } => {
                    // Only its first failure counts, or a few bad sagas could pause a sound provider again and again.
                    job.worker.failing().extend(brief.record().progress.error.is_none().then(|| brief.saga.id.clone()));
                    Sign::Failed { job, error }
                }
                Verdict::Settled(Outcome::NotFound | Outcome::Denied(_) | Outcome::Review(_)) | Verdict::NoAttempt => {
                    Sign::ProbeShowedNothing
                }
                Verdict::Settled(_) => {
                    job.worker.failing().clear();
                    Sign::ProbeAnswered
                }
                Verdict::Unsettled { .. } => continue,
            };
            if job.is_probe || matches!(sign, Sign::Failed { .. }) {
                signs.insert(gate, sign);
            }
        }

        let mut paused = Vec::new();
        for (gate, sign) in signs {
            match sign {
                Sign::ProbeAnswered => _ = pauses::resume(tx, registry, gate, Resumer::Probe).await?,
                Sign::ProbeShowedNothing => pauses::probe_again(tx, registry, gate).await?,
                Sign::Failed { job, error } => {
                    let (sagas, traffic) =
                        (job.worker.failing().len(), job.worker.code().map(|code| code.traffic).unwrap_or_default());
                    if sagas >= traffic.pause_after {
                        let reason = format!(
                            "calls failed for {sagas} sagas in a row, so it is paused until a probe is answered: {error}"
                        );
                        pauses::pause(tx, registry, gate, Some(traffic.probe_every), &reason).await?;
                    }
                    if pauses::is_paused(tx, registry, gate).await? {
                        job.worker.failing().clear();
                        paused.push(gate);
                    }
                }
            }
        }
        Ok(Self(paused))
    }

    /// Whether a failure of `job` says nothing about its saga.
    pub(super) fn excuses(&self, job: &Job) -> bool {
        job.worker.gate().is_some_and(|gate| self.0.contains(&gate))
    }
}

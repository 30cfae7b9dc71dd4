//! Steps of which no attempt is made: because a person said so, or because the provider seems to be down.
//!
//! A pause covers every saga, version and instance, and is one case.

use std::time::Duration;

use amends_core::{
    text::{MAX_ERROR_BYTES, one_line},
    wire::{CaseClosed, CaseOpened, Resolution, Subject},
};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    api::cases::CaseReport,
    digest::derived_id,
    registry::Registry,
    saga::Output,
    store::pauses::{self, Pause, StepName},
};

/// What ends a pause.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resumer {
    /// It does not end one that a person began.
    Probe,
    /// With the version of the case that they saw, if they saw one.
    Person(Option<u32>),
}

/// Pauses a step: until a probe is answered, or with no probes until a person resumes it.
pub(crate) async fn pause(
    tx: &mut PgConnection,
    registry: &Registry,
    step: StepName<'_>,
    (probe_every, reason): (Option<Duration>, &str),
    output: &mut Output,
) -> sqlx::Result<()> {
    let pause = pauses::pause(tx, &registry.service, step, probe_every, &one_line(reason, MAX_ERROR_BYTES)).await?;
    output.reports.extend(pause.map(|pause| opening(registry, pause, false)));
    Ok(())
}

/// Ends a pause, and returns whether there was one.
pub(crate) async fn resume(
    tx: &mut PgConnection,
    registry: &Registry,
    step: StepName<'_>,
    by: Resumer,
    output: &mut Output,
) -> sqlx::Result<bool> {
    let seen = if let Resumer::Person(seen) = by { seen } else { None };
    let was_paused = pauses::resume(tx, &registry.service, step, by != Resumer::Probe, seen).await?;
    let closed = CaseClosed { case: case_id(registry, step), resolution: Resolution::Resolved };
    output.reports.extend(was_paused.then_some(CaseReport::Closed(closed)));
    Ok(was_paused)
}

/// Reports the case of every pause again.
pub(super) async fn republish(tx: &mut PgConnection, registry: &Registry, output: &mut Output) -> sqlx::Result<()> {
    let all = pauses::all(tx, &registry.service).await?;
    output.reports.extend(all.into_iter().map(|pause| opening(registry, pause, true)));
    Ok(())
}

fn opening(
    registry: &Registry,
    Pause { flow, step, version, since, by_hand, reason }: Pause,
    again: bool,
) -> CaseReport {
    CaseReport::Opened(CaseOpened {
        case: case_id(registry, (&flow, &step)),
        version: version.try_into().unwrap_or(u32::MAX),
        service: registry.service.clone(),
        at: since,
        attempts: 0,
        error: reason,
        subject: Subject::Paused { flow, step, by_hand },
        again,
    })
}

fn case_id(registry: &Registry, (flow, step): StepName<'_>) -> Uuid {
    derived_id::<str>(&["pause", &registry.service, flow, step])
}

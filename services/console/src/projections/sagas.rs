//! Sagas: their merged views, and their timelines.

mod merge;
mod rows;

use amends::prelude::{Delivery, Failure, HandleBatch};
use amends_core::{
    Flow, Saga, StepState,
    rules::{self, Awaited},
    wire::{CaseClosed, Entry, Happening, Resolution, SagaChanged},
};
use sqlx::PgConnection;

use self::rows::Row;
use super::{Projector, begin_batch, cases, flows::Flows, stats::Stats, tombstones::Tombstones};
use crate::batch::column;

/// Whom `saga` waits for, and whether all of those are paused steps. A saga does not know of a pause.
pub(crate) async fn awaited(tx: &mut PgConnection, flow: &Flow, saga: &Saga) -> sqlx::Result<(Vec<Awaited>, bool)> {
    let (paused, mut awaited) = (cases::paused(tx, &saga.flow).await?, rules::awaited(flow, saga));
    let is_paused = |one: &Awaited| {
        let may_try = one.state.is_active() || one.state == StepState::Pending;
        may_try && flow.step(&one.step).is_some_and(|step| paused.iter().any(|name| name == step.name()))
    };
    let all_are_paused = !awaited.is_empty() && awaited.iter().all(is_paused);
    for one in awaited.iter_mut().filter(|one| is_paused(one)) {
        (one.waits_for, one.until) = (Some("its pause to end".to_owned()), None);
    }
    Ok((awaited, all_are_paused))
}

impl HandleBatch<SagaChanged> for Projector {
    async fn handle_batch(
        &self,
        tx: &mut PgConnection,
        batch: Vec<(SagaChanged, Delivery<'_>)>,
    ) -> Result<(), Failure> {
        let (mut stats, mut events) = (Stats::default(), Vec::new());
        for (event, delivery) in batch {
            stats.saw(&delivery, Some((&event.saga.flow, event.saga.version)));
            events.push(event);
        }
        project(tx, events, stats).await
    }
}

/// Merges each saga's events in memory, and writes the sagas that they have changed.
async fn project(tx: &mut PgConnection, events: Vec<SagaChanged>, mut stats: Stats) -> Result<(), Failure> {
    // What can be refused on its own is refused first, so that a failed batch has cost one query and held no lock.
    let views = column(&events, |event| &event.saga);
    let flows = Flows::load(tx, &views).await?;
    let mut their_flows = Vec::new();
    for saga in &views {
        let flow = flows.of(saga).ok_or("no service has declared this version of the saga's flow")?;
        saga.check(flow).map_err(Failure::permanent)?;
        their_flows.push(flow);
    }

    let now = begin_batch(tx).await?;
    let (mut sagas, places) = rows::lock(tx, &views).await?;
    // Locking may have waited for an erasure, which only a later statement sees.
    let mut tombstones = Tombstones::load(tx, &views).await?;
    for ((event, flow), place) in events.into_iter().zip(their_flows).zip(places) {
        let tombstone = tombstones.of(&event.saga);
        sagas[place].apply(flow, event, tombstone, &mut stats).map_err(Failure::permanent)?;
    }
    tombstones.save(tx).await?;

    let changed: Vec<_> = sagas.iter().filter_map(|saga| Row::of(saga, now)).collect();
    rows::write(tx, &changed).await?;
    for entry in rows::add_entries(tx, &sagas).await? {
        counts_as(entry).into_iter().for_each(|what| stats.count(entry.at, what, ""));
    }
    let views = column(&changed, |row| (row.flow, row.saga));
    cases::cap_deadlines(tx, &views).await?;
    let no_longer_overdue = changed.iter().filter_map(Row::case_to_close);
    let closed: Vec<_> = no_longer_overdue.map(|case| CaseClosed { case, resolution: Resolution::Resolved }).collect();
    cases::close(tx, &closed).await?;
    Ok(stats.save(tx).await?)
}

fn counts_as(entry: &Entry) -> Option<&'static str> {
    match entry.happening {
        Happening::Effect => Some("effect"),
        Happening::Counteraction | Happening::Correction => Some("counteraction"),
        Happening::Intent if entry.state == StepState::Compensating => Some("undo"),
        _ => None,
    }
}

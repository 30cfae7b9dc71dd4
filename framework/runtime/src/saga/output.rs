//! All that a transaction has decided.

use std::{collections::BTreeSet, sync::Arc};

use amends_core::wire::Happening;
use uuid::Uuid;

use crate::{
    api::{cases::CaseReport, endings::End, publish::own_event},
    registry::{Registry, Role, Worker},
    store::{Transaction, Writes},
};

#[derive(Default)]
pub(crate) struct Output {
    pub(crate) writes: Writes,
    pub(crate) reports: Vec<CaseReport>,
    pub(crate) committed: Committed,
}

/// What to pass on once it has committed.
#[derive(Default)]
pub(crate) struct Committed {
    /// The workers for which a task is now due.
    pub(crate) with_work: BTreeSet<String>,
    /// The handler and the size of each record that it has stored.
    pub(crate) queued: Vec<(Arc<Worker>, u64)>,
    pub(crate) counted: Vec<Counted>,
    /// The sagas of this starter's that it has just seen end, by their hashes.
    pub(crate) ends: Vec<(Uuid, End)>,
}

/// Something for the metrics: a flow, its step, and what happened.
pub(crate) type Counted = (&'static str, &'static str, Happening);

impl Committed {
    pub(crate) fn add_work(&mut self, worker: &str) {
        if !self.with_work.contains(worker) {
            self.with_work.insert(worker.to_owned());
        }
    }
}

impl Output {
    /// Sends the reports on their way, and returns what is left to write.
    pub(crate) async fn finish(
        self,
        tx: &mut Transaction<'_>,
        registry: &Registry,
    ) -> sqlx::Result<(Writes, Committed)> {
        let (Self { mut writes, reports, mut committed }, service) = (self, &registry.service);
        for row in &writes.queued {
            committed.add_work(&row.worker);
            let handler = registry.worker(&row.worker).filter(|worker| matches!(worker.role, Role::Handler(_)));
            committed.queued.extend(handler.map(|handler| (Arc::clone(handler), row.bytes())));
        }
        match &registry.case_sink {
            Some(sink) if !reports.is_empty() => sink(tx.connection().await?, reports).await?,
            _ => writes.events.extend(reports.iter().map(|report| {
                match report {
                    CaseReport::Part(part) => own_event(service, part),
                    CaseReport::Opened(opened) => own_event(service, opened),
                    CaseReport::Answered(answer) => own_event(service, answer),
                    CaseReport::Closed(closed) => own_event(service, closed),
                }
                .into_row()
            })),
        }
        Ok((writes, committed))
    }
}

//! What is written for a page. Its tasks and its cases are not kept by hand: they follow from the records of the service's steps.

use std::{cell::LazyCell, sync::Arc};

use amends_core::{
    Link, Phase, Saga, SagaId, StepRecord, rules,
    wire::{CaseClosed, CaseOpened, Entry, Resolution, StuckStep, Subject},
};
use uuid::Uuid;

use super::Page;
use crate::{
    CaseReport, Outgoing,
    digest::derived_id,
    flow::{
        Counted, End,
        encoded::Encoded,
        ledger::{Line, View},
    },
    tasks::Planned,
};

/// What closing a book writes.
#[derive(Default)]
pub(in crate::flow) struct Writes<'a> {
    pub(in crate::flow) views: Vec<View<'a>>,
    pub(in crate::flow) planned: Vec<Planned<'a>>,
    pub(in crate::flow) finished: Vec<Uuid>,
    pub(in crate::flow) events: Vec<Outgoing>,
    pub(in crate::flow) reports: Vec<CaseReport>,
    /// Sagas that have ended, each with one that waits for it.
    pub(in crate::flow) released: Vec<(&'a Saga, &'a SagaId)>,
    pub(in crate::flow) counted: Vec<Counted>,
    pub(in crate::flow) ends: Vec<End>,
}

impl Page<'_> {
    /// Adds all that follows to `writes`. `history` is what the ledger has, if it is to be told again.
    pub(in crate::flow) fn write<'p>(&'p self, history: Vec<Entry>, writes: &mut Writes<'p>) {
        let Self { registry, flow, saga, traceparent, lines, .. } = self;
        let (status, review_at) = (rules::status(flow, saga), self.review_at);
        let review_has_moved = review_at != self.before.as_ref().and_then(|before| before.review_at);
        let view = LazyCell::new(|| Encoded::of(saga, traceparent));
        if self.heard_at.is_none() || review_has_moved {
            let (heard_at, is_stored) = (self.heard_at.unwrap_or(self.now), self.before.is_some());
            writes.views.push(View { encoded: view.clone(), status, heard_at, review_at, is_stored, lines });
        }
        if review_has_moved || self.is_reviewed {
            let worker = registry.review_worker(flow);
            let review = derived_id::<str>(&[&worker, saga.id.as_str()]);
            match review_at {
                Some(_) => writes.planned.push(self.plan(review, worker, review_at)),
                None => writes.finished.push(review),
            }
        }
        for (name, record) in saga.owned_by(flow, &registry.service) {
            Phase::ALL.into_iter().for_each(|phase| self.write_phase(name, record, phase, writes));
        }

        if self.has_news || self.is_retold() || !lines.is_empty() {
            let entries: Vec<_> = history.into_iter().chain(lines.iter().map(|line| line.entry.clone())).collect();
            writes.events.extend(view.announcements(flow, &registry.service, &entries, self.retell == Some(true)));
        }
        let step_of = |line: &Line| Some((flow.name(), flow.step(&line.entry.step)?.name(), line.entry.happening));
        writes.counted.extend(lines.iter().filter_map(step_of));
        if status.has_ended()
            && flow.starter() == registry.service
            && !self.before.as_ref().is_some_and(|before| before.had_ended)
        {
            let waiting = saga
                .links
                .iter()
                .filter_map(|link| if let Link::AwaitedBy(id) = link { Some((saga, id)) } else { None });
            writes.released.extend(waiting);
            writes.ends.push((saga.clone(), self.now));
        }
    }

    /// Brings the task and the case of one phase of one step into line with its record.
    fn write_phase<'p>(&'p self, name: &'p str, record: &StepRecord, phase: Phase, writes: &mut Writes<'p>) {
        let before = self.before.as_ref().and_then(|before| before.records.get(name)).map(Arc::as_ref);
        let is_open = |record: &StepRecord| record.open_phases().any(|open| open == phase);
        if !is_open(record) && !before.is_some_and(is_open) {
            return;
        }
        let (task, case) = (self.task(name, phase), self.case(name, phase));
        let trouble = record.troubles.get(&phase);
        if !is_open(record) {
            writes.finished.push(task);
        } else if before != Some(record) || self.released.contains_key(&task) {
            let is_active = record.state.is_active() && record.state.is_under_way_in(phase);
            let due_at = is_active.then(|| record.progress.not_before.unwrap_or(self.now));
            writes.planned.push(Planned {
                step: Some((name, phase)),
                attempts: record.progress.spent,
                case: trouble.map(|_| case),
                is_first: !before.is_some_and(is_open) && due_at == Some(self.now),
                ..self.plan(task, self.registry.step_worker(self.flow, name), due_at)
            });
        }

        let is_new = trouble != before.and_then(|before| before.troubles.get(&phase)) || self.is_retold();
        if let Some((trouble, stuck)) =
            trouble.filter(|_| is_new).zip(StuckStep::of(self.flow, &self.saga, name, phase))
        {
            writes.reports.push(CaseReport::Opened(CaseOpened {
                case,
                version: trouble.version,
                service: self.registry.service.clone(),
                at: trouble.at,
                attempts: record.progress.attempts,
                error: trouble.detail.clone(),
                subject: Subject::Step(stuck.into()),
                again: self.is_retold(),
            }));
        } else if before.is_some_and(|before| before.has_case(phase)) && !record.has_case(phase) {
            writes.reports.push(CaseReport::Closed(CaseClosed { case, resolution: Resolution::Resolved }));
        }
    }

    /// The start is part of it, since an id can be used again once its saga has been cleaned up.
    fn case(&self, step: &str, phase: Phase) -> Uuid {
        derived_id::<str>(&["case", &self.saga.key(step, phase).to_string(), &self.saga.started_at.to_rfc3339()])
    }
}

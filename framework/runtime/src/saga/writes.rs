//! What is written for a saga. Its tasks and its cases are not kept by hand: they follow from the records of the service's steps.

use std::{cell::LazyCell, sync::Arc};

use amends_core::{
    Link, Phase, SagaId, StepRecord, Timestamp, rules,
    wire::{CaseClosed, CaseOpened, Entry, Resolution, SagaChanged, StuckStep, Subject},
};
use uuid::Uuid;

use super::{
    Output,
    locked::{Line, LockedSaga},
};
use crate::{
    api::{cases::CaseReport, publish::saga_event},
    digest::derived_id,
    store::{
        LedgerRow, TaskRow,
        sagas::{Encoded, SagaKey},
        tasks::MOST_RECORDS,
        to_json,
    },
};

impl LockedSaga<'_> {
    /// Adds all that follows to `output`, and returns the sagas that have waited for this one to end.
    /// `history` is what the ledger has, if it is to be republished.
    pub(super) fn write(&self, key: &SagaKey, history: Vec<Entry>, output: &mut Output) -> Vec<SagaId> {
        let Self { registry, flow, saga, traceparent, lines, stored, review_at, .. } = self;
        let status = rules::status(flow, saga);
        let review_has_moved = *review_at != stored.as_ref().and_then(|stored| stored.review_at);
        let view = LazyCell::new(|| Encoded::of(saga, traceparent));
        if self.heard_at.is_none() || review_has_moved {
            output.writes.sagas.push(view.row(stored.as_ref(), status, self.heard_at.unwrap_or(self.now), *review_at));
            output.writes.ledger.extend(lines.iter().map(|line| ledger_row(key, line)));
        }
        if review_has_moved || self.is_reviewed {
            let worker = registry.review_worker(flow);
            let review = derived_id::<str>(&[&worker, saga.id.as_str()]);
            match review_at {
                Some(_) => _ = self.plan(review, worker, *review_at, output),
                None => output.writes.finished_tasks.push(review),
            }
        }
        for (name, record) in saga.owned_by(flow, &registry.service) {
            Phase::ALL.into_iter().for_each(|phase| self.write_phase(name, record, phase, output));
        }

        if self.must_announce || self.is_republished() || !lines.is_empty() {
            let entries: Vec<_> = history.into_iter().chain(lines.iter().map(|line| line.entry.clone())).collect();
            let chunks = entries.chunks(SagaChanged::MAX_ENTRIES).chain(entries.is_empty().then_some(&[][..]));
            output.writes.events.extend(chunks.enumerate().map(|(place, entries)| {
                saga_event(&registry.service, flow, &view, entries, self.republish == Some(true) && place == 0)
                    .into_row()
            }));
        }
        let step_of = |line: &Line| Some((flow.name(), flow.step(&line.entry.step)?.name(), line.entry.happening));
        output.committed.counted.extend(lines.iter().filter_map(step_of));

        let had_ended = stored.as_ref().is_some_and(|stored| stored.has_ended);
        if had_ended || !status.has_ended() || flow.starter() != registry.service {
            return Vec::new();
        }
        output.committed.ends.push((key.hash(), (saga.clone(), self.now)));
        saga.links
            .iter()
            .filter_map(|link| if let Link::AwaitedBy(id) = link { Some(id.clone()) } else { None })
            .collect()
    }

    /// Brings the task and the case of one phase of one step into line with its record.
    fn write_phase(&self, name: &str, record: &StepRecord, phase: Phase, output: &mut Output) {
        let before = self.stored_steps.get(name).map(Arc::as_ref);
        let is_open = record.open_phases().any(|open| open == phase);
        if !is_open && !self.was_open(name, phase) {
            return;
        }
        let (task, case) = (self.task_id(name, phase), LazyCell::new(|| self.case_id(name, phase)));
        let trouble = record.troubles.get(&phase);
        if !is_open {
            output.writes.finished_tasks.push(task);
        } else if before != Some(record) || self.released.contains_key(&task) {
            let is_active = record.state.is_active() && record.state.is_under_way_in(phase);
            let due_at = is_active.then(|| record.progress.not_before.unwrap_or(self.now));
            let row = self.plan(task, self.registry.step_worker(self.flow, name), due_at, output);
            (row.step, row.phase) = (Some(name.to_owned()), Some(phase.noun().to_owned()));
            (row.attempts, row.case_id) = (record.progress.spent.into(), trouble.map(|_| *case));
        }

        let is_new = trouble != before.and_then(|before| before.troubles.get(&phase)) || self.is_republished();
        if let Some(trouble) = trouble.filter(|_| is_new)
            && let Some(stuck) = StuckStep::of(self.flow, &self.saga, name, phase)
        {
            output.reports.push(CaseReport::Opened(CaseOpened {
                case: *case,
                version: trouble.version,
                service: self.registry.service.clone(),
                at: trouble.at,
                attempts: record.progress.attempts,
                error: trouble.detail.clone(),
                subject: Subject::Step(stuck.into()),
                again: self.is_republished(),
            }));
        } else if before.is_some_and(|before| before.has_case(phase)) && !record.has_case(phase) {
            output.reports.push(CaseReport::Closed(CaseClosed { case: *case, resolution: Resolution::Resolved }));
        }
    }

    fn plan<'w>(&self, id: Uuid, worker: String, due_at: Option<Timestamp>, output: &'w mut Output) -> &'w mut TaskRow {
        if due_at.is_some_and(|due_at| due_at <= self.now) {
            output.committed.add_work(&worker);
        }
        let writes = &mut output.writes;
        let released = self.released.get(&id);
        writes.released_tasks.extend(released.map(|_| id));
        writes.planned_tasks.push(TaskRow {
            id,
            worker,
            flow: self.saga.flow.clone(),
            saga: self.saga.id.to_string(),
            step: None,
            phase: None,
            due_at,
            attempts: 0,
            case_id: None,
            suspect: released == Some(&true),
            batch_size: if self.isolated.contains(&id) { 1 } else { MOST_RECORDS },
        });
        writes.planned_tasks.last_mut().expect("it has just been added")
    }

    /// The start is part of it, since an id can be used again once its saga has been cleaned up.
    fn case_id(&self, step: &str, phase: Phase) -> Uuid {
        derived_id::<str>(&["case", &self.saga.key(step, phase).to_string(), &self.saga.started_at.to_rfc3339()])
    }
}

fn ledger_row(saga: &SagaKey, Line { entry, receipt }: &Line) -> LedgerRow {
    LedgerRow {
        flow: saga.flow.clone(),
        saga: saga.id.clone(),
        step: entry.step.clone(),
        version: entry.version.into(),
        happening: entry.happening.to_string(),
        state: entry.state.to_string(),
        key: entry.key.clone(),
        reference: entry.evidence.reference.clone(),
        entry: to_json(entry),
        receipt: receipt.as_ref().map(|receipt| receipt.as_str().to_owned()),
    }
}

//! One saga in a [`Book`](super::Book).

mod writes;

use std::{collections::BTreeMap, sync::Arc};

use amends_core::{
    Flow, Json, Phase, Saga, SagaError, StepRecord, StepState, Timestamp,
    rules::{self, Attempt, Outcome, Owner},
    wire::{Action, Decision, Entry, Happening},
};
use uuid::Uuid;
pub(super) use writes::Writes;

use super::ledger::{Line, Stored};
use crate::{
    digest::{derived_id, fingerprint},
    registry::Registry,
    tasks::{Planned, Task},
};

pub(crate) struct Page<'a> {
    registry: &'a Registry,
    pub(crate) flow: &'static Flow,
    pub(crate) saga: Saga,
    now: Timestamp,
    pub(super) traceparent: String,
    /// How it was stored, if it was.
    before: Option<Before>,
    /// When the view last changed, or `None` if this transaction has changed it.
    heard_at: Option<Timestamp>,
    review_at: Option<Timestamp>,
    lines: Vec<Line>,
    /// Whether the others must be told, even if no step has changed.
    has_news: bool,
    /// Whether to tell its whole history again, and to ask the others for theirs.
    retell: Option<bool>,
    /// The tasks whose leases end with this transaction, and whether each is now a suspect.
    released: BTreeMap<Uuid, bool>,
    /// Whether one of those is its timer.
    is_reviewed: bool,
    /// The tasks that are known to have no attempt in flight.
    idle: Vec<Uuid>,
}

struct Before {
    records: BTreeMap<String, Arc<StepRecord>>,
    review_at: Option<Timestamp>,
    had_ended: bool,
}

impl<'a> Page<'a> {
    pub(super) fn new(
        registry: &'a Registry,
        flow: &'static Flow,
        saga: Saga,
        traceparent: String,
        now: Timestamp,
    ) -> Self {
        let (lines, released, idle) = Default::default();
        let (before, heard_at, review_at, retell) = (None, None, None, None);
        Self {
            registry,
            flow,
            saga,
            now,
            traceparent,
            before,
            heard_at,
            review_at,
            lines,
            has_news: false,
            retell,
            released,
            is_reviewed: false,
            idle,
        }
    }

    pub(super) fn stored(registry: &'a Registry, flow: &'static Flow, stored: Stored, now: Timestamp) -> Self {
        let Stored { saga, traceparent, heard_at, review_at, has_ended } = stored;
        let records =
            saga.owned_by(flow, &registry.service).map(|(name, _)| (name.to_owned(), Arc::clone(&saga.steps[name])));
        let before = Some(Before { records: records.collect(), review_at, had_ended: has_ended });
        Self { before, heard_at: Some(heard_at), ..Self::new(registry, flow, saga, traceparent, now) }
    }

    /// Enters what was learned of a step. There is no entry if that came too late to matter.
    pub(crate) fn conclude(
        &mut self,
        step: (&str, Phase),
        outcome: Outcome,
        attempt: Option<&Attempt>,
    ) -> Option<&mut Entry> {
        let receipt = match &outcome {
            Outcome::Succeeded { output: receipt, .. } | Outcome::Rejected { rejection: receipt, .. } => {
                Some(receipt.clone())
            }
            _ => None,
        };
        let entry = rules::conclude(self.flow, &mut self.saga, step, outcome, attempt, self.now)?;
        Some(self.enter(entry, receipt))
    }

    /// Carries out a person's command, or says why not.
    pub(crate) fn obey(&mut self, step: Option<&str>, action: Action, decision: &Decision) -> Result<(), String> {
        let mut saga = self.saga.clone();
        let entry = rules::obey(self.flow, &mut saga, (&self.registry.service, step), (action, decision), self.now)?;
        let output = entry.as_ref().filter(|entry| entry.happening == Happening::Effect).and_then(|entry| {
            Some((self.registry.code(self.flow, &entry.step)?, decision.output.clone().unwrap_or_else(Json::null)))
        });
        if let Some((code, output)) = &output {
            (code.check_output)(output)
                .map_err(|error| format!("the receipt needs the step's output as JSON: {error}"))?;
        }
        self.saga = saga;
        self.announce();
        entry.into_iter().for_each(|entry| _ = self.enter(entry, output.as_ref().map(|(_, output)| output.clone())));
        Ok(())
    }

    /// Ends the lease of one of the saga's tasks.
    pub(crate) fn release(&mut self, task: &Task, is_suspect: bool) {
        self.released.insert(task.id, is_suspect);
        self.is_reviewed |= task.step().is_none();
        self.idle.push(task.id);
    }

    pub(super) fn merge(&mut self, other: &Saga) -> Result<(), SagaError> {
        if self.saga.merge(other)? {
            self.heard_at = None;
        }
        Ok(())
    }

    pub(super) fn announce(&mut self) {
        (self.heard_at, self.has_news) = (None, true);
    }

    pub(super) fn retell(&mut self, ask_the_others: bool) {
        self.retell = Some(ask_the_others);
    }

    pub(super) fn is_retold(&self) -> bool {
        self.retell.is_some()
    }

    /// Makes the moves that are open. Returns the tasks that it would interrupt if they were idle.
    pub(super) fn advance(&mut self) -> Vec<Uuid> {
        let (registry, flow) = (self.registry, self.flow);
        let own = self.saga.owned_by(flow, &registry.service);
        let idle = own.filter(|(name, _)| {
            !self.idle.is_empty() && self.current_task(name).is_some_and(|task| self.idle.contains(&task))
        });
        let idle: Vec<_> = idle.map(|(name, _)| name.to_owned()).collect();
        let terms = |step: &str| registry.code(flow, step).map(|code| code.terms.clone()).unwrap_or_default();
        let owner = Owner {
            service: &registry.service,
            terms: &terms,
            idle: &idle,
            heard_at: self.heard_at.unwrap_or(self.now),
        };
        let moves = rules::advance(flow, &mut self.saga, &owner, self.now);
        self.review_at = moves.review_at;
        if moves.cancelled {
            self.announce();
        }
        for mut entry in moves.entries {
            let record = &self.saga.steps[&entry.step];
            match (entry.happening, record.terms.external) {
                (Happening::Intent, true) => entry.fingerprint = Some(self.fingerprint(&entry)),
                // A local step has no effect before its result, so its start is no news to anyone.
                (Happening::Intent, false) if entry.state.is_under_way_in(Phase::Forward) => {
                    self.heard_at = None;
                    continue;
                }
                _ => {}
            }
            self.enter(entry, None);
        }
        moves.held_up.iter().filter_map(|name| self.current_task(name)).collect()
    }

    /// The first attempt at a local step, if starting it is the service's first move in the saga, and all there is to do.
    pub(super) fn only_start(&mut self) -> Option<Task> {
        if self.before.as_ref().is_some_and(|before| !before.records.is_empty()) {
            return None;
        }
        self.advance();
        let mut own = self.saga.owned_by(self.flow, &self.registry.service);
        let (step, record) = own.next()?;
        let is_all = own.next().is_none() && self.lines.is_empty() && !self.has_news && !self.is_retold();
        (is_all && record.state == StepState::Running).then(|| {
            let (task, worker) = (self.task(step, Phase::Forward), self.registry.step_worker(self.flow, step));
            Planned { step: Some((step, Phase::Forward)), ..self.plan(task, worker, None) }
                .claimed(Uuid::new_v4(), self.now)
        })
    }

    /// Goes on from [`advance`](Self::advance), now that `idle` are locked.
    pub(super) fn interrupt(&mut self, idle: &[Uuid]) {
        self.idle.extend(idle);
        self.advance();
    }

    fn enter(&mut self, entry: Entry, receipt: Option<Json>) -> &mut Entry {
        self.heard_at = None;
        self.lines.push(Line { entry, receipt });
        &mut self.lines.last_mut().expect("it has just been added").entry
    }

    fn plan(&self, id: Uuid, worker: String, due_at: Option<Timestamp>) -> Planned<'_> {
        let (flow, saga, released) = (&*self.saga.flow, self.saga.id.as_str(), self.released.get(&id).copied());
        Planned {
            id,
            worker,
            flow,
            saga,
            step: None,
            due_at,
            attempts: 0,
            case: None,
            released,
            is_first: false,
            lease: None,
        }
    }

    fn task(&self, step: &str, phase: Phase) -> Uuid {
        derived_id::<str>(&[&self.registry.service, &self.saga.key(step, phase).to_string()])
    }

    fn current_task(&self, step: &str) -> Option<Uuid> {
        let state = self.saga.state(step);
        state.phase().filter(|_| state.is_active()).map(|phase| self.task(step, phase))
    }

    /// A hash of all that the attempts under an intent are given.
    fn fingerprint(&self, intent: &Entry) -> String {
        let reads = self.flow.step(&intent.step).into_iter().flat_map(|step| &step.declaration().reads);
        let read = reads.filter_map(|read| self.flow.step(read)).flat_map(|read| self.saga.names(read));
        let outputs = read.filter_map(|name| self.saga.steps.get(&name)?.output.as_ref());
        let given = std::iter::once(&self.saga.input).chain(outputs).map(Json::as_str);
        fingerprint(&given.chain(intent.key.as_deref()).collect::<Vec<_>>())
    }
}

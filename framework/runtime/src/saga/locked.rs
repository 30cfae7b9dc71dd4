//! One saga of a batch.

use std::{collections::BTreeMap, sync::Arc};

use amends_core::{
    Flow, Json, Phase, Saga, SagaError, StepRecord, Timestamp,
    rules::{self, Attempt, Outcome, Owner},
    wire::{Action, Decision, Entry, Happening},
};
use tokio::time::Instant;
use uuid::Uuid;

use crate::{
    api::attempt::SagaSnapshot,
    digest::{derived_id, fingerprint},
    registry::Registry,
    store::{sagas::StoredSaga, tasks::Task},
};

pub(crate) struct LockedSaga<'a> {
    pub(super) registry: &'a Registry,
    pub(crate) flow: &'static Flow,
    pub(crate) saga: Saga,
    pub(super) now: Timestamp,
    pub(super) traceparent: String,
    pub(super) stored: Option<StoredSaga>,
    /// The service's own steps, as they were stored.
    pub(super) stored_steps: BTreeMap<String, Arc<StepRecord>>,
    /// By step, those that were read.
    receipts: BTreeMap<String, Option<String>>,
    /// When the view last changed, or `None` if this transaction has changed it.
    pub(super) heard_at: Option<Timestamp>,
    pub(super) review_at: Option<Timestamp>,
    pub(super) lines: Vec<Line>,
    /// Whether the others must be told, even if no step has changed.
    pub(super) must_announce: bool,
    /// Whether to publish its whole history again, and to ask the others for theirs.
    pub(super) republish: Option<bool>,
    /// The tasks whose leases end with this transaction, and whether each is now a suspect.
    pub(super) released: BTreeMap<Uuid, bool>,
    /// Whether one of those is its timer.
    pub(super) is_reviewed: bool,
    /// The tasks that are to run alone from now on.
    pub(super) isolated: Vec<Uuid>,
    /// The stored tasks that are known to have no attempt in flight.
    idle: Vec<Uuid>,
    /// The phases that have been offered to this transaction to run.
    offered: Vec<(String, Phase)>,
    /// What [`advance`](Self::advance) last returned, unless something has changed since.
    held_up: Option<Vec<Uuid>>,
}

/// An entry of the ledger, with what only its owner keeps.
pub(super) struct Line {
    pub(super) entry: Entry,
    pub(super) receipt: Option<Json>,
}

impl<'a> LockedSaga<'a> {
    pub(super) fn new(
        registry: &'a Registry,
        flow: &'static Flow,
        saga: Saga,
        traceparent: String,
        now: Timestamp,
    ) -> Self {
        Self {
            registry,
            flow,
            saga,
            now,
            traceparent,
            stored: None,
            stored_steps: BTreeMap::new(),
            receipts: BTreeMap::new(),
            heard_at: None,
            review_at: None,
            lines: Vec::new(),
            must_announce: false,
            republish: None,
            released: BTreeMap::new(),
            is_reviewed: false,
            isolated: Vec::new(),
            idle: Vec::new(),
            offered: Vec::new(),
            held_up: None,
        }
    }

    pub(super) fn stored(
        registry: &'a Registry,
        flow: &'static Flow,
        saga: Saga,
        stored: StoredSaga,
        receipts: Option<String>,
        now: Timestamp,
    ) -> Self {
        let own =
            saga.owned_by(flow, &registry.service).map(|(name, _)| (name.to_owned(), Arc::clone(&saga.steps[name])));
        let (stored_steps, traceparent) = (own.collect(), stored.traceparent.clone());
        Self {
            stored_steps,
            receipts: receipts.and_then(|receipts| serde_json::from_str(&receipts).ok()).unwrap_or_default(),
            heard_at: Some(stored.heard_at),
            stored: Some(stored),
            ..Self::new(registry, flow, saga, traceparent, now)
        }
    }

    /// The first attempts at the local phases that this transaction has begun. Each is offered once. Whatever is not
    /// finished by the end of the transaction is stored as a task.
    pub(crate) fn take_ready(&mut self, read_at: Option<Instant>) -> Vec<(Task, SagaSnapshot)> {
        self.advance();
        let mut ready = Vec::new();
        for (step, record) in self.saga.owned_by(self.flow, &self.registry.service) {
            let Some(phase) = record.state.phase().filter(|_| record.state.is_active()) else { continue };
            let is_offered = self.offered.iter().any(|(name, other)| name == step && *other == phase);
            let is_first = !self.was_open(step, phase) && record.progress.not_before.is_none();
            let receipt = self.receipts.get(step).cloned().flatten().filter(|_| phase != Phase::Forward);
            if record.terms.external || is_offered || !is_first || (phase != Phase::Forward && receipt.is_none()) {
                continue;
            }
            self.offered.push((step.to_owned(), phase));
            let task = Task {
                flow: Some(self.saga.flow.clone()),
                saga: Some(self.saga.id.to_string()),
                step: Some(step.to_owned()),
                phase: Some(phase.noun().to_owned()),
                ..Task::new(self.task_id(step, phase), self.registry.step_worker(self.flow, step), self.now)
            };
            let (saga, traceparent) = (self.saga.clone(), self.traceparent.clone());
            ready.push((task, SagaSnapshot { flow: self.flow, saga, traceparent, receipt, read_at }));
        }
        ready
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
    pub(crate) fn apply_command(
        &mut self,
        step: Option<&str>,
        action: Action,
        decision: &Decision,
    ) -> Result<(), String> {
        let mut saga = self.saga.clone();
        let entry =
            rules::apply_command(self.flow, &mut saga, (&self.registry.service, step), (action, decision), self.now)?;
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

    /// Ends the lease of one of the saga's tasks, if it has one.
    pub(crate) fn release(&mut self, task: &Task, is_suspect: bool) {
        if task.lease.is_some() {
            self.released.insert(task.id, is_suspect);
            self.is_reviewed |= task.step().is_none();
            self.idle.push(task.id);
        }
        self.held_up = None;
    }

    /// Gives the task's next attempts transactions of their own.
    pub(crate) fn isolate(&mut self, task: &Task) {
        self.isolated.push(task.id);
    }

    pub(super) fn merge(&mut self, other: &Saga) -> Result<bool, SagaError> {
        let has_changed = self.saga.merge(other)?;
        if has_changed {
            self.note_change();
        }
        Ok(has_changed)
    }

    /// Has the view published, though no step has changed.
    pub(crate) fn announce(&mut self) {
        self.must_announce = true;
        self.note_change();
    }

    pub(crate) fn republish(&mut self, ask_the_others: bool) {
        self.republish = Some(ask_the_others);
    }

    pub(super) fn is_republished(&self) -> bool {
        self.republish.is_some()
    }

    /// Makes the moves that are open. Returns the tasks that it would interrupt if they were idle.
    pub(super) fn advance(&mut self) -> &[Uuid] {
        if self.held_up.is_none() {
            self.held_up = Some(self.make_moves());
        }
        self.held_up.as_deref().unwrap_or_default()
    }

    fn make_moves(&mut self) -> Vec<Uuid> {
        let (registry, flow) = (self.registry, self.flow);
        // A phase that began in this transaction has no task yet that anyone could hold.
        let is_idle = |(name, record): &(&str, &StepRecord)| {
            record.state.phase().filter(|_| record.state.is_active()).is_some_and(|phase| {
                !self.was_open(name, phase) || (!self.idle.is_empty() && self.idle.contains(&self.task_id(name, phase)))
            })
        };
        let idle: Vec<_> =
            self.saga.owned_by(flow, &registry.service).filter(is_idle).map(|(name, _)| name.to_owned()).collect();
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
                // A local step has no effect before its result, so its start concerns nobody else.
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

    /// Goes on from [`advance`](Self::advance), now that `idle` are locked.
    pub(super) fn interrupt(&mut self, idle: &[Uuid]) {
        if self.held_up.take_if(|held_up| !held_up.is_empty()).is_some() {
            self.idle.extend(idle);
            self.advance();
        }
    }

    /// Whether the phase was open as stored, and so has a task.
    pub(super) fn was_open(&self, step: &str, phase: Phase) -> bool {
        self.stored_steps.get(step).is_some_and(|record| record.open_phases().any(|open| open == phase))
    }

    pub(super) fn task_id(&self, step: &str, phase: Phase) -> Uuid {
        derived_id::<str>(&[&self.registry.service, &self.saga.key(step, phase).to_string()])
    }

    fn enter(&mut self, entry: Entry, receipt: Option<Json>) -> &mut Entry {
        self.note_change();
        self.lines.push(Line { entry, receipt });
        &mut self.lines.last_mut().expect("it has just been added").entry
    }

    fn note_change(&mut self) {
        (self.heard_at, self.held_up) = (None, None);
    }

    fn current_task(&self, step: &str) -> Option<Uuid> {
        let state = self.saga.state(step);
        state.phase().filter(|_| state.is_active()).map(|phase| self.task_id(step, phase))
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

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Flow, Json, Key, Phase, Repetition, SagaId, Step, StepRecord, StepState, Timestamp, is_default, later,
    text::{ERASED, one_line},
};

/// The largest input of a saga, as JSON. It keeps a saga's view within one Kafka record.
pub const MAX_INPUT_BYTES: usize = 128 * 1024;
/// The most steps that one saga may have, counting each item of a list. It does the same.
pub const MAX_RUNS: usize = 64;
const MAX_LINKS: usize = 16;

/// One service's view of a saga: the latest record that it has seen of each step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Saga {
    /// The flow's name.
    pub flow: String,
    /// The flow's version when the saga began.
    pub version: u32,
    /// The saga's id within its flow.
    pub id: SagaId,
    /// When it began, by the clock of the starter's database.
    #[serde(with = "crate::moment")]
    #[schemars(with = "Timestamp")]
    pub started_at: Timestamp,
    /// When it is overdue.
    #[serde(with = "crate::moment")]
    #[schemars(with = "Timestamp")]
    pub deadline: Timestamp,
    /// Whom it is for, as an id that on-call can search by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub customer: Option<String>,
    /// Who asked for it. They cannot approve any of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub requested_by: Option<String>,
    /// What it was started with.
    pub input: Json,
    /// How often each conditional step, and each step over a list, runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counts: BTreeMap<String, u32>,
    /// The starter's requests to stop. The last one holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancels: BTreeSet<Cancel>,
    /// How it stands to other sagas of its flow.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: BTreeSet<Link>,
    /// The steps that have left `pending`. An item goes by its step's name and its number, from 1.
    // Shared, since views are often copied and a record is most of a kilobyte.
    #[serde(default)]
    pub steps: BTreeMap<String, Arc<StepRecord>>,
}

/// A request to stop. It takes effect unless the pivot wins.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Cancel {
    /// What becomes of what is done.
    pub mode: CancelMode,
    /// When the starter recorded it.
    pub at: Timestamp,
    /// Why.
    pub reason: String,
    /// Who asked, if an operator did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: Option<String>,
}

/// What a [`Cancel`] asks for. A later mode overrides an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CancelMode {
    /// Stop the rest, and keep what is done.
    Keep,
    /// Stop the rest, and undo what is done.
    Undo,
    /// Undo a saga that has completed.
    TakeBack,
}

/// A tie to another saga of the same flow. Only the starter adds one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "link", content = "saga", rename_all = "snake_case")]
pub enum Link {
    /// This saga replaces that one.
    Supersedes(SagaId),
    /// That saga replaces this one.
    SupersededBy(SagaId),
    /// No step of this saga starts until that one has ended.
    WaitsFor(SagaId),
    /// That one has ended.
    ReleasedBy(SagaId),
    /// That saga waits for this one.
    AwaitedBy(SagaId),
}

/// Why a view cannot be made or merged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum SagaError {
    #[error("the input is {0} bytes of JSON and the limit is {MAX_INPUT_BYTES}: pass a reference to the data")]
    InputTooLarge(usize),
    #[error("the saga has {0} steps, counting each item of a list, and the limit is {MAX_RUNS}")]
    TooManyRuns(usize),
    #[error("saga `{0}` has {MAX_LINKS} links to others, which is the limit")]
    TooManyLinks(SagaId),
    #[error("saga `{0}` is already known with another start, input or flow version")]
    AnotherSaga(SagaId),
    #[error("the saga and its flow disagree on step `{0}`: was the flow changed without a new version?")]
    UndeclaredStep(String),
    #[error("saga `{0}` began before the horizon behind which closed sagas are cleaned up, and may have run already")]
    BehindHorizon(SagaId),
}

impl Saga {
    /// A saga in which nothing has happened yet. `counts` has each step that does not run just once.
    pub fn start(
        flow: &Flow,
        id: SagaId,
        input: Json,
        counts: BTreeMap<String, u32>,
        now: Timestamp,
    ) -> Result<Self, SagaError> {
        let saga = Self {
            flow: flow.name().to_owned(),
            version: flow.version(),
            id,
            started_at: now,
            deadline: later(now, flow.deadline()),
            customer: None,
            requested_by: None,
            input,
            counts,
            cancels: BTreeSet::new(),
            links: BTreeSet::new(),
            steps: BTreeMap::new(),
        };
        saga.check(flow).map(|()| saga)
    }

    /// Checks that a view from elsewhere fits `flow`.
    pub fn check(&self, flow: &Flow) -> Result<(), SagaError> {
        if self.input.as_str().len() > MAX_INPUT_BYTES {
            return Err(SagaError::InputTooLarge(self.input.as_str().len()));
        }
        let is_miscounted = |step: &&Step| {
            let counted = (step.declared.repetition, self.counts.get(step.name()));
            !matches!(counted, (Repetition::Once, None) | (Repetition::When, Some(0 | 1)) | (Repetition::Each, Some(_)))
        };
        if let Some(step) = flow.steps().iter().find(is_miscounted) {
            return Err(SagaError::UndeclaredStep(step.name().to_owned()));
        }
        if self.runs(flow) > MAX_RUNS {
            return Err(SagaError::TooManyRuns(self.runs(flow)));
        }
        let is_declared = |name: &String| flow.step(name).is_some_and(|step| self.names(step).any(|own| own == *name));
        match self.steps.keys().find(|name| !is_declared(name)) {
            Some(name) => Err(SagaError::UndeclaredStep(one_line(name, 80))),
            None => Ok(()),
        }
    }

    /// Takes in another view of the same saga, and says whether it had anything new.
    ///
    /// The result depends only on which views were merged, not on their order or repetition.
    pub fn merge(&mut self, other: &Self) -> Result<bool, SagaError> {
        if !self.is_about(other) {
            return Err(SagaError::AnotherSaga(self.id.clone()));
        }
        let has_more = !self.includes(other);
        self.cancels.extend(other.cancels.iter().cloned());
        self.links.extend(other.links.iter().cloned());
        for (name, theirs) in &other.steps {
            if self.steps.get(name) < Some(theirs) {
                self.steps.insert(name.clone(), Arc::clone(theirs));
            }
        }
        Ok(has_more)
    }

    /// Whether `other` is a view of the same saga, and has nothing that this lacks.
    pub fn includes(&self, other: &Self) -> bool {
        self.is_about(other)
            && other.cancels.is_subset(&self.cancels)
            && other.links.is_subset(&self.links)
            && other.steps.iter().all(|(name, theirs)| self.steps.get(name) >= Some(theirs))
    }

    /// Whether it has nothing but steps that are running or done: no trouble, no cancel and no link.
    pub fn goes_well(&self) -> bool {
        let is_plain = |record: &StepRecord| {
            matches!(record.state, StepState::Running | StepState::Done) && record.troubles.is_empty()
        };
        self.cancels.is_empty() && self.links.is_empty() && self.steps.values().all(|record| is_plain(record))
    }

    /// The view with no input and no outputs, for whoever only watches.
    #[must_use]
    pub fn without_data(mut self) -> Self {
        self.input = Json::null();
        self.steps.values_mut().for_each(|record| Arc::make_mut(record).output = None);
        self
    }

    /// The view with only its states, versions and times: no data, nobody's id, and nothing that a person or a
    /// provider said. The rules make the same moves in it.
    #[must_use]
    pub fn redacted(self) -> Self {
        let mut saga = Self { customer: None, requested_by: None, ..self.without_data() };
        saga.cancels = saga.cancels.into_iter().map(|cancel| Cancel { reason: ERASED.to_owned(), ..cancel }).collect();
        saga.steps.values_mut().for_each(|record| Arc::make_mut(record).redact());
        saga
    }

    /// Ties this saga to another. Only the starter may.
    pub fn link(&mut self, link: Link) -> Result<(), SagaError> {
        if self.links.len() >= MAX_LINKS && !matches!(link, Link::ReleasedBy(_)) {
            return Err(SagaError::TooManyLinks(self.id.clone()));
        }
        self.links.insert(link);
        Ok(())
    }

    /// A saga that must end before this one can start.
    pub fn predecessor(&self) -> Option<&SagaId> {
        self.links.iter().find_map(|link| match link {
            Link::WaitsFor(id) if !self.links.contains(&Link::ReleasedBy(id.clone())) => Some(id),
            _ => None,
        })
    }

    /// A step of `service` that this view has further on than `own`, the service's stored view, does.
    /// Only its owner moves a step, so the owner's database must have lost a commit.
    pub fn forgotten_by(&self, flow: &Flow, service: &str, own: Option<&Self>) -> Option<&str> {
        let mut steps = self.owned_by(flow, service);
        steps
            .find(|&(name, record)| Some(record) > own.and_then(|own| own.steps.get(name).map(Arc::as_ref)))
            .map(|(name, _)| name)
    }

    /// The records of the steps that `service` owns.
    pub fn owned_by(&self, flow: &Flow, service: &str) -> impl Iterator<Item = (&str, &StepRecord)> {
        let steps = self.steps.iter().map(|(name, record)| (name.as_str(), &**record));
        steps.filter(move |(name, _)| flow.step(name).is_some_and(|step| step.owner() == service))
    }

    /// Where the named step stands, as its owner has recorded it.
    pub fn state(&self, step: &str) -> StepState {
        self.steps.get(step).map(|record| record.state).unwrap_or_default()
    }

    /// The idempotency key of one phase of a step. It is the same on every attempt, on any worker.
    pub fn key(&self, step: &str, phase: Phase) -> Key {
        Key { flow: self.flow.clone(), version: self.version, saga: self.id.clone(), step: step.to_owned(), phase }
    }

    /// The names under which `step` runs: its own, none, or one for each item.
    pub fn names<'a>(&self, step: &'a Step) -> impl Iterator<Item = String> + use<'a> {
        (1..=self.count(step)).map(|item| match step.declared.repetition {
            Repetition::Each => format!("{}.{item}", step.name()),
            Repetition::Once | Repetition::When => step.name().to_owned(),
        })
    }

    pub(crate) fn runs(&self, flow: &Flow) -> usize {
        flow.steps().iter().filter(|step| !step.closes).map(|step| self.count(step) as usize).sum()
    }

    /// A logical clock: a change always reads higher than every change that led to it.
    pub fn clock(&self) -> u64 {
        self.steps.values().map(|record| u64::from(record.version)).sum()
    }

    fn is_about(&self, other: &Self) -> bool {
        (&self.flow, self.version, &self.id) == (&other.flow, other.version, &other.id)
            && (self.started_at, &self.input, &self.counts) == (other.started_at, &other.input, &other.counts)
    }

    fn count(&self, step: &Step) -> u32 {
        self.counts.get(step.name()).copied().unwrap_or(1)
    }
}

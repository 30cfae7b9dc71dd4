use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Flow, Json, Phase, SagaId, Step, StepRecord, StepState, Timestamp, text::one_line};

/// The largest input of a saga, as JSON. It keeps a saga's view within one Kafka record.
pub const MAX_INPUT_BYTES: usize = 128 * 1024;

/// One service's view of a saga: the latest record that it has seen of each step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Saga {
    /// The flow's name.
    pub flow: String,
    /// The flow's version when the saga began.
    pub version: u32,
    /// The saga's id within its flow.
    pub id: SagaId,
    /// When it began, by the clock of the starter's database.
    pub started_at: Timestamp,
    /// What it was started with.
    pub input: Json,
    /// The starter's request to stop, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancel: Option<Cancel>,
    /// The steps that have left `pending`.
    #[serde(default)]
    pub steps: BTreeMap<String, StepRecord>,
}

/// A request to stop. It takes effect unless the pivot wins.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cancel {
    /// When the starter recorded it.
    pub at: Timestamp,
    /// Why.
    pub reason: String,
}

/// Why a view cannot be made or merged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum SagaError {
    #[error("the input is {0} bytes of JSON and the limit is {MAX_INPUT_BYTES}: pass a reference to the data")]
    InputTooLarge(usize),
    #[error("saga `{0}` is already known with another start, input or flow version")]
    AnotherSaga(SagaId),
    #[error("the saga has a step `{0}` that its flow does not declare: was the flow changed without a new version?")]
    UndeclaredStep(String),
}

impl Saga {
    /// A saga in which nothing has happened yet.
    pub fn start(flow: &Flow, id: SagaId, input: Json, now: Timestamp) -> Result<Self, SagaError> {
        if input.as_str().len() > MAX_INPUT_BYTES {
            return Err(SagaError::InputTooLarge(input.as_str().len()));
        }
        Ok(Self {
            flow: flow.name().to_owned(),
            version: flow.version(),
            id,
            started_at: now,
            input,
            cancel: None,
            steps: BTreeMap::new(),
        })
    }

    /// Checks that a view from elsewhere fits `flow`.
    pub fn check(&self, flow: &Flow) -> Result<(), SagaError> {
        if self.input.as_str().len() > MAX_INPUT_BYTES {
            return Err(SagaError::InputTooLarge(self.input.as_str().len()));
        }
        match self.steps.keys().find(|name| flow.step(name).is_none()) {
            Some(name) => Err(SagaError::UndeclaredStep(one_line(name, 80))),
            None => Ok(()),
        }
    }

    /// Takes in another view of the same saga, and says whether that was news.
    ///
    /// The result depends only on which views were merged, not on their order or repetition.
    pub fn merge(&mut self, other: &Self) -> Result<bool, SagaError> {
        if (&self.flow, self.version, &self.id) != (&other.flow, other.version, &other.id)
            || (self.started_at, &self.input) != (other.started_at, &other.input)
        {
            return Err(SagaError::AnotherSaga(self.id.clone()));
        }
        let mut news = other.cancel > self.cancel;
        if news {
            self.cancel.clone_from(&other.cancel);
        }
        for (name, theirs) in &other.steps {
            if self.steps.get(name) < Some(theirs) {
                self.steps.insert(name.clone(), theirs.clone());
                news = true;
            }
        }
        Ok(news)
    }

    /// A step of `service` that this view has further on than `own`, the service's stored view, does.
    /// Only its owner moves a step, so the owner's database must have lost a commit.
    pub fn forgotten_by<'a>(&self, flow: &'a Flow, service: &str, own: Option<&Self>) -> Option<&'a str> {
        let mut steps = flow.steps().iter().filter(|step| step.owner() == service).map(Step::name);
        steps.find(|&step| self.steps.get(step) > own.and_then(|own| own.steps.get(step)))
    }

    /// Where the named step stands.
    pub fn state(&self, step: &str) -> StepState {
        self.steps.get(step).map(|record| record.state).unwrap_or_default()
    }

    /// The idempotency key of one phase of a step. It is the same on every attempt, on any worker.
    pub fn key(&self, step: &str, phase: Phase) -> String {
        let Self { flow, id, version, .. } = self;
        match phase {
            Phase::Forward => format!("{flow}:{id}:{step}:v{version}"),
            Phase::Compensation => format!("{flow}:{id}:{step}:v{version}:undo"),
        }
    }

    /// A logical clock: a change always reads higher than every change that led to it.
    pub(crate) fn clock(&self) -> u64 {
        self.steps.values().map(|record| u64::from(record.version)).sum()
    }
}

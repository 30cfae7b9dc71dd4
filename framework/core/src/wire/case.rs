use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Record;
use crate::{Evidence, Flow, Phase, Saga, SagaId, StepState, Timestamp, rules::Awaited, text::one_line};

/// Small enough to fit a Kafka record even if JSON has to escape every byte of it.
const PART_BYTES: usize = 256 * 1024;

/// A dead letter: work that its owner could not finish, and now holds for a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseOpened {
    /// The case's id. It stays the same when a retry fails and the case opens again.
    pub case: Uuid,
    /// Raised each time the case opens. A command names the version that its author saw.
    pub version: u32,
    /// The owner.
    pub service: String,
    /// When it opened, by the clock of the owner's database.
    pub at: Timestamp,
    /// The attempts spent before the owner gave up.
    pub attempts: u32,
    /// The last error.
    pub error: String,
    /// What could not be finished.
    pub subject: Subject,
}

/// What a case is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    /// A record that a handler could not handle. Its bytes come as [`CasePart`]s.
    Record(DeadRecord),
    /// A step or compensation that could not be finished.
    Step(StuckStep),
    /// A saga that is past its deadline. The console opens these itself.
    Overdue {
        /// The flow's name.
        flow: String,
        /// The saga's id.
        saga: SagaId,
        /// Whom it waits for.
        awaited: Vec<Awaited>,
    },
    /// An event that Kafka keeps refusing. Its relay keeps it, and keeps trying.
    Unsent {
        /// The event's id.
        event: Uuid,
        /// Its topic.
        topic: String,
    },
}

/// Where a dead record came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeadRecord {
    /// The one handler that a retry runs.
    pub handler: String,
    /// The record's topic.
    pub topic: String,
    /// Its partition.
    pub partition: i32,
    /// Its offset.
    pub offset: i64,
    /// Its key, as printable text.
    pub key: Option<String>,
    /// Its CloudEvents type, as printable text.
    pub event_type: Option<String>,
    /// How many parts hold its bytes.
    pub parts: u32,
}

/// A step that is with a person, and how its saga stood at that moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StuckStep {
    /// The flow's name.
    pub flow: String,
    /// The saga's id.
    pub saga: SagaId,
    /// The step.
    pub step: String,
    /// Whether it is the step or its compensation that is stuck.
    pub phase: Phase,
    /// The idempotency key of every attempt, and of a retry.
    pub key: String,
    /// Whether a call may have taken effect.
    pub in_doubt: bool,
    /// Every step that has left `pending`.
    pub steps: Vec<StepSummary>,
}

/// What a person needs to know of one step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepSummary {
    /// The step.
    pub step: String,
    /// Its owner.
    pub service: String,
    /// Where it stands.
    pub state: StepState,
    /// What identifies its effect.
    pub effect: Evidence,
    /// What identifies its compensation.
    pub compensation: Evidence,
    /// Why it was rejected.
    pub rejection: Option<String>,
}

/// A piece of a dead record. In order, the pieces spell the [`Record`] as JSON.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CasePart {
    /// The case.
    pub case: Uuid,
    /// The piece's place, from 0.
    pub index: u32,
    /// The piece.
    pub text: String,
}

/// The owner's word that a case is over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseClosed {
    /// The case.
    pub case: Uuid,
    /// How it ended.
    pub resolution: Resolution,
}

/// How a case ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// The work came to its end after all.
    Resolved,
    /// A person chose to go without it.
    Discarded,
}

/// What an operator asks of a case's owner.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// The command's id, which the answer repeats.
    pub id: Uuid,
    /// The case's owner.
    pub service: String,
    /// The case.
    pub case: Uuid,
    /// The version of the case that the operator saw.
    pub version: u32,
    /// What to do.
    pub action: Action,
}

/// What an operator can do with a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Try again, with a fresh allowance of attempts.
    Retry,
    /// Go without the record, and let those behind it through.
    Discard,
}

/// The owner's answer to a [`Command`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandAnswered {
    /// The command's id.
    pub command: Uuid,
    /// The case.
    pub case: Uuid,
    /// Why the command changed nothing, if so.
    pub refusal: Option<String>,
}

impl Subject {
    /// The flow and the id of the saga that the case belongs to.
    pub fn saga(&self) -> Option<(&str, &SagaId)> {
        match self {
            Self::Step(StuckStep { flow, saga, .. }) | Self::Overdue { flow, saga, .. } => Some((flow, saga)),
            Self::Record(_) | Self::Unsent { .. } => None,
        }
    }

    /// Why a case of this kind never takes `action`, if so.
    pub fn forbids(&self, action: Action) -> Option<&'static str> {
        match (self, action) {
            (Self::Record(_), _) | (Self::Step(_), Action::Retry) => None,
            (Self::Step(_), Action::Discard) => Some(StuckStep::NO_DISCARD),
            (Self::Overdue { .. }, _) => {
                Some("an overdue saga has nothing to retry or discard: its case closes when the saga ends")
            }
            (Self::Unsent { .. }, _) => {
                Some("the relay keeps trying this event by itself: use `outbox-relay parked` to hurry or discard it")
            }
        }
    }
}

impl DeadRecord {
    /// Describes `record`, and cuts it into the parts that carry it.
    pub fn of(case: Uuid, handler: &str, origin: (&str, i32, i64), record: &Record) -> (Self, Vec<CasePart>) {
        let json = serde_json::to_string(record).expect("bytes always encode");
        let mut parts = Vec::new();
        let (mut rest, mut index) = (json.as_str(), 0);
        while !rest.is_empty() {
            let (text, tail) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
            parts.push(CasePart { case, index, text: text.to_owned() });
            (rest, index) = (tail, index + 1);
        }
        let printable = |bytes: &[u8]| one_line(&String::from_utf8_lossy(bytes), 256);
        let (topic, partition, offset) = origin;
        let dead = Self {
            handler: handler.to_owned(),
            topic: topic.to_owned(),
            partition,
            offset,
            key: record.key.as_deref().map(printable),
            event_type: record.header("ce_type").map(printable),
            parts: index,
        };
        (dead, parts)
    }
}

impl StuckStep {
    /// Why a step's case cannot be discarded.
    pub const NO_DISCARD: &str = "a stuck step cannot be discarded, because its effect may be live: retry it";

    /// Describes `phase` of the named step.
    pub fn of(flow: &Flow, saga: &Saga, step: &str, phase: Phase) -> Self {
        Self {
            flow: saga.flow.clone(),
            saga: saga.id.clone(),
            step: step.to_owned(),
            phase,
            key: saga.key(step, phase),
            in_doubt: saga.steps.get(step).is_some_and(|record| record.in_doubt),
            steps: StepSummary::all(flow, saga).filter(|summary| summary.state != StepState::Pending).collect(),
        }
    }
}

impl StepSummary {
    /// Every step of `saga`, in the order of its flow.
    pub fn all(flow: &Flow, saga: &Saga) -> impl Iterator<Item = Self> {
        flow.steps().iter().map(|step| {
            let record = saga.steps.get(step.name()).cloned().unwrap_or_default();
            Self {
                step: step.name().to_owned(),
                service: step.owner().to_owned(),
                state: record.state,
                effect: record.effect,
                compensation: record.compensation,
                rejection: record.rejection,
            }
        })
    }
}

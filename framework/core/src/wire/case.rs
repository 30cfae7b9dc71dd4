use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Action, ForeignRecord, Record};
use crate::{
    Cause, Flow, Phase, Saga, SagaId, StepState, Timestamp, is_default, later,
    rules::{self, Awaited, Offer, StepSummary},
    seconds,
    text::one_line,
};

/// Small enough to fit a Kafka record even if JSON has to escape every byte of it.
const PART_BYTES: usize = 256 * 1024;

/// A dead letter: work that its owner could not finish, and now holds for a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// Whether it is told again on request. It then stands whatever was heard before, since a database may have been restored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub again: bool,
}

/// What a case is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    /// A record that a handler could not handle. Its bytes come as [`CasePart`]s.
    Record(DeadRecord),
    /// A record on a watched topic. The console opens these itself.
    Foreign(Box<ForeignRecord>),
    /// A step or compensation that could not be finished.
    Step(Box<StuckStep>),
    /// A saga that is past its deadline. The console opens these itself.
    Overdue {
        /// The flow's name.
        flow: String,
        /// The saga's id.
        saga: SagaId,
        /// Whom it is for.
        customer: Option<String>,
        /// Whom it waits for.
        awaited: Vec<Awaited>,
    },
    /// A step of which no attempt is made, in any saga.
    Paused {
        /// The flow's name.
        flow: String,
        /// The step.
        step: String,
        /// Whether a person paused it. Otherwise its provider seems to be down, and is being probed.
        by_hand: bool,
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// The case of the record that it is an edited copy of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copy_of: Option<Uuid>,
    /// Whether it is so old that the inbox cannot tell if it has been handled. Then it never runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_behind_horizon: bool,
}

/// A step that is with a person, and how its saga stood at that moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StuckStep {
    /// The flow's name.
    pub flow: String,
    /// The flow's version.
    pub flow_version: u32,
    /// The saga's id.
    pub saga: SagaId,
    /// Whom it is for.
    pub customer: Option<String>,
    /// The step.
    pub step: String,
    /// Whether it is the step that is stuck, or what follows it.
    pub phase: Phase,
    /// Why.
    pub cause: Cause,
    /// The idempotency key of every attempt, and of a retry.
    pub key: String,
    /// Whether a call may have taken effect.
    pub in_doubt: bool,
    /// The version of the business policy that the step follows.
    pub policy: Option<String>,
    /// Who is to work the case.
    pub escalate_to: Option<String>,
    /// By when.
    pub respond_by: Option<Timestamp>,
    /// Until when a retry is on offer.
    pub retry_until: Option<Timestamp>,
    /// Every step that has left `pending`.
    pub steps: Vec<StepSummary>,
}

/// A piece of a dead record. In order, the pieces spell the [`Record`] as JSON.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CasePart {
    /// The case.
    pub case: Uuid,
    /// The piece's place, from 0.
    pub index: u32,
    /// The piece.
    pub text: String,
}

/// The owner's word that a case is over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CaseClosed {
    /// The case.
    pub case: Uuid,
    /// How it ended.
    pub resolution: Resolution,
}

/// How a case ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// The work came to its end after all.
    Resolved,
    /// An edited copy has taken the record's place.
    Replaced,
    /// A person chose to go without it.
    Discarded,
}

impl Subject {
    /// The flow and the id of the saga that the case belongs to.
    pub fn saga(&self) -> Option<(&str, &SagaId)> {
        match self {
            Self::Step(stuck) => Some((&stuck.flow, &stuck.saga)),
            Self::Overdue { flow, saga, .. } => Some((flow, saga)),
            Self::Record(_) | Self::Foreign(_) | Self::Unsent { .. } | Self::Paused { .. } => None,
        }
    }

    /// Whom the case's saga is for.
    pub fn customer(&self) -> Option<&str> {
        match self {
            Self::Step(stuck) => stuck.customer.as_deref(),
            Self::Overdue { customer, .. } => customer.as_deref(),
            _ => None,
        }
    }

    /// The case of the record that this one is an edited or replayed copy of.
    pub fn copy_of(&self) -> Option<Uuid> {
        match self {
            Self::Record(dead) => dead.copy_of,
            Self::Foreign(foreign) => foreign.copy_of,
            _ => None,
        }
    }
}

impl DeadRecord {
    /// Why a record from before the horizon never runs.
    pub const BEHIND_HORIZON: &str = "the event is from before the horizon behind which the inbox is cleaned up, and may \
        have been handled already, so it never runs: discard it, and publish it anew if it was not";

    /// Why the framework's own records are not edited.
    pub const NO_EDIT: &str = "the events of flows, and commands, cannot be edited";

    /// Describes `record`, which lay at (topic, partition, offset).
    pub fn of(handler: &str, (topic, partition, offset): (&str, i32, i64), record: &Record) -> Self {
        let printable = |bytes: &[u8]| one_line(&String::from_utf8_lossy(bytes), 256);
        Self {
            handler: handler.to_owned(),
            topic: topic.to_owned(),
            partition,
            offset,
            key: record.key.as_deref().map(printable),
            event_type: record.envelope().kind().map(printable),
            copy_of: None,
            is_behind_horizon: false,
        }
    }
}

impl CasePart {
    /// Cuts `record` into the parts that carry it.
    pub fn all(case: Uuid, record: &Record) -> Vec<Self> {
        let json = serde_json::to_string(record).expect("bytes always encode");
        let (mut parts, mut rest, mut index) = (Vec::new(), json.as_str(), 0);
        while !rest.is_empty() {
            let (text, tail) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
            parts.push(Self { case, index, text: text.to_owned() });
            (rest, index) = (tail, index + 1);
        }
        parts
    }
}

impl StuckStep {
    /// The step's name, without the number of its item.
    pub fn declared_step(&self) -> &str {
        self.step.split('.').next().unwrap_or_default()
    }

    /// Describes `phase` of the named step, if that is with a person.
    pub fn of(flow: &Flow, saga: &Saga, step: &str, phase: Phase) -> Option<Self> {
        let record = saga.steps.get(step)?;
        let trouble = record.troubles.get(&phase)?;
        let is_a_retry = |offer: &Offer| {
            (offer.action, offer.step.as_deref(), offer.phase) == (Action::Retry, Some(step), Some(phase))
        };
        let is_retry_offered = rules::offers(flow, saga, trouble.at).iter().any(is_a_retry);
        Some(Self {
            flow: saga.flow.clone(),
            flow_version: saga.version,
            saga: saga.id.clone(),
            customer: saga.customer.clone(),
            step: step.to_owned(),
            phase,
            cause: trouble.cause,
            key: saga.key(step, phase).to_string(),
            in_doubt: record.in_doubt() && record.state.is_under_way_in(phase),
            policy: record.terms.policy.clone(),
            escalate_to: record.terms.escalate_to.clone(),
            respond_by: (record.progress.wait.as_ref().map(|wait| wait.until))
                .or(record.terms.respond_seconds.map(|time| later(trouble.at, seconds(time)))),
            retry_until: is_retry_offered
                .then(|| record.repeatable_until().unwrap_or(later(trouble.at, Duration::MAX))),
            steps: rules::steps(flow, saga).into_iter().filter(|step| step.state != StepState::Pending).collect(),
        })
    }
}

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Action, Record};
use crate::{
    Cause, Flow, Phase, Saga, SagaId, StepState, Timestamp, is_default, later,
    rules::{self, Awaited, Offer, StepSummary},
    seconds,
    text::one_line,
};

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
    Step(Box<StuckStep>),
    /// A saga that is past its deadline. The console opens these itself.
    Overdue {
        /// The flow's name.
        flow: String,
        /// The saga's id.
        saga: SagaId,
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
    /// Whether it is so old that the inbox cannot tell if it has been handled. Then it never runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_behind_horizon: bool,
}

/// A step that is with a person, and how its saga stood at that moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StuckStep {
    /// The flow's name.
    pub flow: String,
    /// The flow's version.
    pub flow_version: u32,
    /// The saga's id.
    pub saga: SagaId,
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
    /// Every step that has left `pending`.
    pub steps: Vec<StepSummary>,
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

impl Subject {
    /// The flow and the id of the saga that the case belongs to.
    pub fn saga(&self) -> Option<(&str, &SagaId)> {
        match self {
            Self::Step(stuck) => Some((&stuck.flow, &stuck.saga)),
            Self::Overdue { flow, saga, .. } => Some((flow, saga)),
            Self::Record(_) | Self::Unsent { .. } | Self::Paused { .. } => None,
        }
    }

    /// What can be done with a case that belongs to no saga. For the others, see [`rules::offers`].
    pub fn offers(&self, service: &str, version: u32) -> Vec<Offer> {
        let offer = |action, preview: String| Offer::new(action, service, version, vec![preview]);
        match self {
            Self::Record(DeadRecord { handler, is_behind_horizon, .. }) => {
                let retry =
                    format!("The handler `{handler}` alone runs again, on its service's own copy of the record.");
                let discard =
                    format!("The handler `{handler}` never gets the record. The later ones of its key then run.");
                let retry = (!is_behind_horizon).then(|| offer(Action::Retry, retry));
                retry.into_iter().chain([offer(Action::Discard, discard)]).collect()
            }
            Self::Paused { step, .. } => {
                vec![offer(Action::Resume, format!("All that waits for `{step}` is tried at once."))]
            }
            Self::Step(_) | Self::Overdue { .. } | Self::Unsent { .. } => Vec::new(),
        }
    }

    /// Why a case that belongs to no saga does not take an action that it does not offer.
    pub fn objection(&self) -> &'static str {
        match self {
            Self::Record(DeadRecord { is_behind_horizon: true, .. }) => DeadRecord::BEHIND_HORIZON,
            Self::Record(_) => "a dead record is retried or discarded",
            Self::Paused { .. } => "a paused step is resumed",
            Self::Unsent { .. } => {
                "the relay keeps trying this event by itself: use `outbox-relay parked` to hurry or discard it"
            }
            Self::Step(_) | Self::Overdue { .. } => "this case closes when its saga moves on: see what the saga offers",
        }
    }
}

impl DeadRecord {
    /// Why a record from before the horizon never runs.
    pub const BEHIND_HORIZON: &str = "the event is from before the horizon behind which the inbox is cleaned up, and may \
        have been handled already, so it never runs: discard it, and publish it anew if it was not";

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
            is_behind_horizon: false,
        };
        (dead, parts)
    }
}

impl StuckStep {
    /// Describes `phase` of the named step, if that is with a person.
    pub fn of(flow: &Flow, saga: &Saga, step: &str, phase: Phase) -> Option<Self> {
        let record = saga.steps.get(step)?;
        let trouble = record.troubles.get(&phase)?;
        Some(Self {
            flow: saga.flow.clone(),
            flow_version: saga.version,
            saga: saga.id.clone(),
            step: step.to_owned(),
            phase,
            cause: trouble.cause,
            key: saga.key(step, phase).to_string(),
            in_doubt: record.in_doubt() && record.state.is_under_way_in(phase),
            policy: record.terms.policy.clone(),
            escalate_to: record.terms.escalate_to.clone(),
            respond_by: (record.progress.wait.as_ref().map(|wait| wait.until))
                .or(record.terms.respond_seconds.map(|time| later(trouble.at, seconds(time)))),
            steps: rules::steps(flow, saga).into_iter().filter(|step| step.state != StepState::Pending).collect(),
        })
    }
}

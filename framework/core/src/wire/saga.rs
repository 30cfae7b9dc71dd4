use std::{collections::BTreeSet, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Signature;
use crate::{Evidence, Flow, Json, Saga, StepState, Timestamp, is_default};

/// A saga update. It carries the sender's whole view, so a receiver can act on this event alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SagaChanged {
    /// The sender's view after the change.
    pub saga: Saga,
    /// The services that have a part in the flow. One that has yet to be deployed with it keeps the event.
    pub participants: BTreeSet<String>,
    /// What the sender just did to its steps. A start and a cancel have none.
    #[serde(default)]
    pub entries: Vec<Entry>,
    /// Whether it is sent again after a loss. A receiver republishes its own part too, if it has one or the saga has ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub again: bool,
}

/// One line of a saga's history. It is never changed or replaced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// The step's owner.
    pub service: String,
    /// The step.
    pub step: String,
    /// The step's version after the change.
    pub version: u32,
    /// Sorts causes before their effects, whatever the services' clocks say.
    pub clock: u64,
    /// When it happened, by the clock of the owner's database.
    #[serde(with = "crate::moment")]
    #[schemars(with = "Timestamp")]
    pub at: Timestamp,
    /// What kind of thing happened.
    pub happening: Happening,
    /// The step's state after the change.
    pub state: StepState,
    /// The attempts made so far in this phase.
    pub attempts: u32,
    /// The idempotency key of this phase.
    pub key: Option<String>,
    /// What identifies the effect or the counteraction that this entry records.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The error, the rejection, or why a skip or a compensation was decided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// The version of the business policy that the step follows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: Option<String>,
    /// What the compensation could not put right.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known_limits: Option<String>,
    /// What the authority decided, and under which policy. It never holds a credential.
    #[serde(default, skip_serializing_if = "is_default")]
    pub authority: Option<String>,
    /// For an intent, a hash of all that the step is given. For an attempt, of the request that it named.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fingerprint: Option<String>,
    /// The person whose command this was.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Option<Signature>,
}

/// What an [`Entry`] means. An effect and its counteraction are two things that happened, and never cancel out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Happening {
    /// A phase is about to be tried.
    Intent,
    /// An attempt settled nothing.
    Attempt,
    /// An answer is to come later.
    Wait,
    /// The step took effect.
    Effect,
    /// The step did not happen.
    Rejection,
    /// The step was called off.
    Skip,
    /// A hold was confirmed.
    Confirmation,
    /// A hold ran out.
    Lapse,
    /// An effect was counteracted.
    Counteraction,
    /// An effect was followed by a correction.
    Correction,
    /// The work went to a person.
    Escalation,
    /// A person said what to do.
    Decision,
    /// A person accepted unfinished work.
    Residual,
    /// An answer came for a phase that had ended.
    Evidence,
    /// A saga with no declared pivot completed.
    Completion,
}

impl SagaChanged {
    /// The most entries that fit one event beside the largest view.
    pub const MAX_ENTRIES: usize = 8;

    /// The JSON of the event with these parts. Its sender has encoded the `view` already, to store it.
    pub fn encode(flow: &Flow, view: &Json, entries: &[Entry], again: bool) -> Vec<u8> {
        #[derive(Serialize)]
        struct Parts<'a> {
            saga: &'a Json,
            participants: BTreeSet<&'a str>,
            entries: &'a [Entry],
            #[serde(skip_serializing_if = "is_default")]
            again: bool,
        }
        let parts = Parts { saga: view, participants: flow.participants().collect(), entries, again };
        serde_json::to_vec(&parts).expect("the framework's own data always encodes")
    }
}

impl fmt::Display for Happening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

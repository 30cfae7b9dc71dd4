use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{CancelMode, Json, SagaId, Timestamp, is_default, rules::Offer, text::one_line};

/// What an operator asks of a service. The service applies it or refuses it, and answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Command {
    /// The command's id, which the answer repeats.
    pub id: Uuid,
    /// The service that is to do it. With none, every service.
    pub service: Option<String>,
    /// The case that it answers.
    pub case: Option<Uuid>,
    /// What it is about.
    pub target: Target,
    /// What to do.
    pub action: Action,
    /// Who asks, why, and on what grounds.
    pub decision: Decision,
}

/// What a [`Command`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Target {
    /// The dead record of its case.
    Record,
    /// A saga, or one of its steps.
    Saga {
        /// The flow's name.
        flow: String,
        /// The flow's version.
        version: u32,
        /// The saga's id.
        saga: SagaId,
        /// The step.
        step: Option<String>,
    },
    /// A step, in all sagas.
    Step {
        /// The flow's name.
        flow: String,
        /// The step.
        step: String,
    },
    /// The service itself.
    Service,
}

/// What a person can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Try again, with a fresh allowance of attempts.
    Retry,
    /// Ask the provider what became of a call in doubt.
    LookUp,
    /// Let a call that was sent to review go ahead.
    Approve,
    /// Do not let it.
    Refuse,
    /// Record what a person did or found.
    Receipt,
    /// Leave unfinished work as it is, and on record.
    Accept,
    /// Send the correction of a step that cannot be taken back.
    Correct,
    /// Try an edited copy in place of a dead record.
    Edit,
    /// Go without a dead record, and let those behind it through.
    Discard,
    /// Stop a saga, and undo what is done.
    Cancel,
    /// Stop a saga, and keep what is done.
    Stop,
    /// Undo a saga that is completed or stopped.
    TakeBack,
    /// Make no attempt at a step, in any saga.
    Pause,
    /// End a pause.
    Resume,
    /// Publish the flows, the open sagas and the open cases again.
    Announce,
}

/// The grounds of a [`Command`], and the body of a request for one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Decision {
    /// The version in the [`Offer`] that the operator saw. The console fills in the current one if there is none.
    #[serde(skip_serializing_if = "is_default")]
    pub version: Option<u32>,
    /// Who asks. The console sets it to whoever has signed in.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
    /// Why.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// For an approval: the digest of what was reviewed.
    #[serde(skip_serializing_if = "is_default")]
    pub digest: Option<String>,
    /// For a manual receipt: what was done or found.
    #[serde(skip_serializing_if = "is_default")]
    pub receipt: Option<ManualReceipt>,
    /// For the manual receipt of a step: its output, which its undo and later steps are given.
    #[serde(skip_serializing_if = "is_default")]
    pub output: Option<Json>,
    /// For an edit: the copy's payload.
    #[serde(skip_serializing_if = "is_default")]
    pub payload: Option<String>,
    /// For a residual effect: which of the flow's options.
    #[serde(skip_serializing_if = "is_default")]
    pub option: Option<String>,
    /// For a residual effect: when its case opens again.
    #[serde(skip_serializing_if = "is_default")]
    pub review_at: Option<Timestamp>,
}

/// A person's word in place of a provider's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManualReceipt {
    /// Whether the work has now happened. If not, this only ends the doubt about it.
    pub happened: bool,
    /// What they looked at or acted on.
    pub target: String,
    /// The state that they found it in.
    pub observed: String,
    /// What they did.
    pub action: String,
    /// The provider's name for that. It is never left out: `null` says that there is none.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schemars(with = "Option<String>")]
    pub reference: Option<String>,
    /// Where the proof is.
    pub evidence: String,
    /// What remains as it was, or could not be checked.
    pub limits: String,
}

/// A person's part in a line of history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    /// Who.
    pub author: String,
    /// What they asked for.
    pub action: Action,
    /// Why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// What they approved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: Option<String>,
    /// What they did or found.
    #[serde(default, skip_serializing_if = "is_default")]
    pub receipt: Option<ManualReceipt>,
    /// Which option they picked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub option: Option<String>,
    /// When it is to be looked at again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub review_at: Option<Timestamp>,
}

/// A service's answer to a [`Command`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CommandAnswered {
    /// The command's id.
    pub command: Uuid,
    /// Its case.
    pub case: Option<Uuid>,
    /// Why the command changed nothing, if so.
    pub refusal: Option<String>,
}

impl Action {
    /// Every action.
    pub const ALL: [Self; 15] = {
        use Action::*;
        [
            Retry, LookUp, Approve, Refuse, Receipt, Accept, Correct, Edit, Discard, Cancel, Stop, TakeBack, Pause,
            Resume, Announce,
        ]
    };

    /// Whether its author must say why.
    pub fn needs_reason(self) -> bool {
        matches!(self, Self::Accept | Self::Refuse | Self::Correct | Self::Edit | Self::Discard)
    }

    /// What it asks for, if it is an action on a whole saga.
    pub fn cancel_mode(self) -> Option<CancelMode> {
        match self {
            Self::Cancel => Some(CancelMode::Undo),
            Self::Stop => Some(CancelMode::Keep),
            Self::TakeBack => Some(CancelMode::TakeBack),
            _ => None,
        }
    }
}

impl Decision {
    /// The largest edited payload.
    pub const MAX_PAYLOAD_BYTES: usize = 256 * 1024;

    /// Checks that it has what the action on offer needs.
    pub fn check(&self, offer: &Offer, now: Timestamp) -> Result<(), String> {
        let is_blank = |text: &str| text.trim().is_empty();

        let problem = match (offer.action, &self.receipt) {
            (action, _) if action.needs_reason() && self.reason.as_deref().is_none_or(is_blank) => {
                format!("`{action}` needs a reason")
            }
            (Action::Approve, _) if self.digest != offer.digest => {
                "the approval must name the digest of what is to be sent, and names none or another".to_owned()
            }
            (Action::Accept, _)
                if self.option.as_ref().map_or(!offer.options.is_empty(), |one| !offer.options.contains(one)) =>
            {
                match offer.options.join(", ") {
                    none if none.is_empty() => "the flow declares no options for this step".to_owned(),
                    options => format!("pick one of the flow's options: {options}"),
                }
            }
            (Action::Accept, _) if self.review_at.is_some_and(|review| review <= now) => {
                "the review date has passed".to_owned()
            }
            (Action::Edit, _)
                if self.payload.as_ref().is_none_or(|payload| payload.len() > Self::MAX_PAYLOAD_BYTES) =>
            {
                format!("an edit needs a payload of at most {} bytes", Self::MAX_PAYLOAD_BYTES)
            }
            (Action::Receipt, None) => "a manual receipt is missing".to_owned(),
            (Action::Receipt, Some(receipt)) => match receipt.fields().into_iter().find(|(_, text)| is_blank(text)) {
                Some((field, _)) => format!("the manual receipt's `{field}` is empty"),
                None => return Ok(()),
            },
            _ => return Ok(()),
        };
        Err(problem)
    }
}

impl ManualReceipt {
    /// Its texts, each with its name.
    pub fn fields(&self) -> [(&'static str, &str); 6] {
        [
            ("target", &self.target),
            ("observed", &self.observed),
            ("action", &self.action),
            ("reference", self.reference.as_deref().unwrap_or("none")),
            ("evidence", &self.evidence),
            ("limits", &self.limits),
        ]
    }
}

impl Signature {
    /// What history keeps of `decision`: only what bears on `action`, and nothing of any length.
    pub(crate) fn of(action: Action, decision: &Decision) -> Self {
        let clip = |text: &String| one_line(text, 1024);
        let receipt = decision.receipt.as_ref().filter(|_| action == Action::Receipt).map(|receipt| ManualReceipt {
            happened: receipt.happened,
            target: clip(&receipt.target),
            observed: clip(&receipt.observed),
            action: clip(&receipt.action),
            reference: receipt.reference.as_ref().map(clip),
            evidence: clip(&receipt.evidence),
            limits: clip(&receipt.limits),
        });
        Self {
            author: one_line(decision.author.as_deref().unwrap_or("an operator"), 64),
            action,
            reason: decision.reason.as_ref().map(clip),
            digest: decision.digest.clone().filter(|_| action == Action::Approve),
            receipt,
            option: decision.option.clone().filter(|_| action == Action::Accept),
            review_at: decision.review_at.filter(|_| action == Action::Accept),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

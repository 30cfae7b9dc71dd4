use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{is_default, seconds, text::one_line};

/// What a step's contract says. It is fixed when the step starts, whatever is deployed later.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terms {
    /// Whether the step calls someone else.
    #[serde(skip_serializing_if = "is_default")]
    pub external: bool,
    /// For how long after a call it may be repeated: the provider's window, less the call's timeout.
    #[serde(skip_serializing_if = "is_default")]
    pub repeat_seconds: u32,
    /// Whether the provider can be asked what became of a key.
    #[serde(skip_serializing_if = "is_default")]
    pub lookup: Option<Lookup>,
    /// Whether the undo can go by the step's key, with no receipt.
    #[serde(skip_serializing_if = "is_default")]
    pub voids: bool,
    /// What proves success. With this, a success that names no reference is not believed.
    #[serde(skip_serializing_if = "is_default")]
    pub evidence: Option<String>,
    /// The version of the business policy that the step follows.
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Option<String>,
    /// What no compensation can put right.
    #[serde(skip_serializing_if = "is_default")]
    pub known_limits: Option<String>,
    /// Who is to work its cases.
    #[serde(skip_serializing_if = "is_default")]
    pub escalate_to: Option<String>,
    /// How long they have.
    #[serde(skip_serializing_if = "is_default")]
    pub respond_seconds: Option<u32>,
    /// How long it lasts, if it is a hold.
    #[serde(skip_serializing_if = "is_default")]
    pub hold: Option<Term>,
}

/// What a lookup that finds nothing shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    /// Nothing: the request may still land.
    Plain,
    /// That the step will never happen, because the provider voids a key that it is asked about.
    Voiding,
}

/// How long a hold lasts, and how much of that the pivot must have left when it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[must_use]
pub struct Term {
    millis: u64,
    margin_millis: u64,
}

impl Term {
    /// A hold that lasts this long, with a margin of a fifth.
    pub fn of(lasts: Duration) -> Self {
        Self { millis: millis(lasts), margin_millis: millis(lasts / 5) }
    }

    /// Sets the margin. It should cover the pivot, the confirmation, and any skew between the
    /// databases' clocks.
    pub fn margin(self, margin: Duration) -> Self {
        Self { margin_millis: millis(margin), ..self }
    }

    /// How long the hold lasts.
    pub fn lasts(self) -> Duration {
        Duration::from_millis(self.millis)
    }

    /// For how long the pivot may start.
    pub fn usable(self) -> Duration {
        Duration::from_millis(self.millis.saturating_sub(self.margin_millis))
    }
}

impl Terms {
    pub(crate) fn repeat_window(&self) -> Duration {
        seconds(self.repeat_seconds)
    }

    pub(crate) fn clipped(self) -> Self {
        let clip = |text: Option<String>, limit| text.map(|text| one_line(&text, limit));
        Self {
            evidence: clip(self.evidence, 128),
            policy: clip(self.policy, 64),
            known_limits: clip(self.known_limits, 256),
            escalate_to: clip(self.escalate_to, 64),
            ..self
        }
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

use std::time::Duration;

use amends_core::{Flow, Phase, Saga, rules};
use serde::{Deserialize, Serialize};

use crate::{
    Limits,
    tasks::{Task, digest},
};

pub(crate) const KEY_EXPIRED: &str =
    "the outcome is unknown and the provider does not honour the key now, so another call could take effect twice";

/// What the provider of an external step promises, and how hard to try it.
///
/// There is no default, because only the provider's documentation can say whether a repeat is safe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Contract {
    key_window: Duration,
    pub(crate) limits: Limits,
}

/// What is committed before the first call: its key, what it is made from, and the terms of a repeat.
#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    key: String,
    fingerprint: String,
    key_window_seconds: u64,
    timeout_seconds: f64,
}

impl Contract {
    /// The provider gives the first answer again to any request with the same key, for `window`
    /// from the first. After that a call whose outcome is unknown goes to a person.
    pub fn idempotent_for(window: Duration) -> Self {
        Self { key_window: window, limits: Limits::default() }
    }

    /// The provider has no idempotency keys, so a call whose outcome is unknown is never repeated.
    pub fn not_idempotent() -> Self {
        Self::idempotent_for(Duration::ZERO)
    }

    /// Sets the attempts, backoff and timeout. The undo has an allowance of its own, of the same size.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The intent of `phase` of the named step, as JSON.
    pub(super) fn intent(&self, flow: &Flow, saga: &Saga, step: &str, phase: Phase) -> String {
        let key = saga.key(step, phase);
        let declared = flow.declaration().steps.iter().filter(|declared| declared.name == step);
        let outputs =
            declared.flat_map(|declared| &declared.reads).filter_map(|read| saga.steps.get(read)?.output.as_ref());
        let given = std::iter::once(&saga.input).chain(outputs).map(|json| json.as_str().as_bytes());
        let fingerprint = digest(&given.chain([key.as_bytes()]).collect::<Vec<_>>());
        let intent = Intent {
            fingerprint: fingerprint.iter().map(|byte| format!("{byte:02x}")).collect(),
            key,
            key_window_seconds: self.key_window.as_secs(),
            timeout_seconds: self.limits.timeout.as_secs_f64(),
        };
        serde_json::to_string(&intent).expect("an intent always encodes")
    }
}

impl Intent {
    /// Whether a repeat of the call of `task` would be safe, on the terms under which it began.
    pub(super) fn allows_repeat(task: &Task) -> bool {
        let Some(intent) = &task.intent else { return true };
        serde_json::from_str(intent).is_ok_and(|intent: Self| {
            let timeout = Duration::try_from_secs_f64(intent.timeout_seconds).unwrap_or(Duration::MAX);
            rules::key_is_honoured(Duration::from_secs(intent.key_window_seconds), task.since_first_try(), timeout)
        })
    }
}

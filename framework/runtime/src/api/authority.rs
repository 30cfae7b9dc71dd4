use std::{fmt, time::Duration};

use amends_core::rules::{Outcome, Review};

/// What the authority says of one call. [`Call::authorize`](crate::Call::authorize) returns it.
///
/// Each names the version of the policy that decided, which goes into the history.
#[derive(Default)]
#[must_use]
pub struct Ruling {
    /// For the history. A step that asks no authority has none.
    pub(super) summary: Option<String>,
    /// What happens in place of the call.
    pub(super) instead: Option<Outcome>,
    pub(super) capability: Option<(String, Duration)>,
}

impl Ruling {
    /// The call may be made.
    pub fn allow(policy: impl fmt::Display) -> Self {
        Self { summary: Some(format!("allowed under {policy}")), ..Self::default() }
    }

    /// Gives the call a credential, which should be good for [this key](crate::Context::key) alone.
    ///
    /// It is never stored, is blanked out of errors and evidence, and is not handed out once it
    /// has lasted this long.
    pub fn capability(self, secret: impl Into<String>, lasts: Duration) -> Self {
        Self { capability: Some((secret.into(), lasts)), ..self }
    }

    /// A person must approve first, and the approval is bound to `digest`: a hash of what is to be sent.
    ///
    /// The authority is then asked again, and [`Context::is_approved`](crate::Context::is_approved)
    /// tells it. A refusal, or silence `within` the time, rejects the step.
    pub fn review(policy: impl fmt::Display, reason: impl fmt::Display, digest: &str, within: Duration) -> Self {
        let review = Review { reason: reason.to_string(), digest: digest.to_owned(), within };
        Self {
            summary: Some(format!("sent to review under {policy}")),
            instead: Some(Outcome::Review(review)),
            capability: None,
        }
    }

    /// The call may not be made. That opens a case.
    pub fn deny(policy: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self {
            summary: Some(format!("denied under {policy}")),
            instead: Some(Outcome::Denied(reason.to_string())),
            capability: None,
        }
    }
}

impl fmt::Debug for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ruling").field("summary", &self.summary).finish_non_exhaustive()
    }
}

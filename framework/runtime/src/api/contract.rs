use std::time::Duration;

use amends_core::{Lookup, Terms};

use super::limits::Limits;

/// What the provider of an external step promises, how hard to try it, and who answers for it.
///
/// There is no default, because only the provider's documentation can say whether a repeat is safe.
/// A step keeps the promises that it began under, through its undo. Its limits follow each deploy.
///
/// ```
/// # use std::time::Duration;
/// let contract = amends::Contract::idempotent_for(Duration::from_hours(24))
///     .with_lookup()
///     .evidence("the account's number")
///     .policy("provisioning/7")
///     .escalate_to("identity-team", Duration::from_hours(4));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Contract {
    key_window: Duration,
    terms: Terms,
    pub(crate) limits: Limits,
    pub(crate) traffic: Traffic,
}

/// How much is asked of a provider at once, and when it is left alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Traffic {
    pub(crate) calls_in_flight: usize,
    pub(crate) pause_after: usize,
    pub(crate) probe_every: Duration,
}

impl Contract {
    /// The provider gives the first answer again to any request with the same key, for `window`
    /// from the first. After that a call whose outcome is unknown is not repeated.
    pub fn idempotent_for(window: Duration) -> Self {
        Self { key_window: window, terms: Terms::default(), limits: Limits::default(), traffic: Traffic::default() }
    }

    /// The provider has no idempotency keys, so a call whose outcome is unknown is never repeated.
    pub fn not_idempotent() -> Self {
        Self::idempotent_for(Duration::ZERO)
    }

    /// The provider can be asked what became of a key, by [`look_up`](crate::Call::look_up) and its
    /// like. An unknown outcome is then looked up before the call is repeated, and before a person is asked.
    pub fn with_lookup(mut self) -> Self {
        self.terms.lookup = Some(Lookup::Plain);
        self
    }

    /// As [`with_lookup`](Self::with_lookup), where the provider voids a step's key that it is asked
    /// about and has not seen. Finding nothing then rejects the step, so it is tried only as the last resort.
    pub fn with_voiding_lookup(mut self) -> Self {
        self.terms.lookup = Some(Lookup::Voiding);
        self
    }

    /// Registers the undo before the step: the provider can [`void`](crate::CallUndo::void) a key,
    /// whether or not its request has landed. A saga that compensates then need not learn the outcome first.
    pub fn undo_by_key(mut self) -> Self {
        self.terms.voids = true;
        self
    }

    /// Says what proves success. A success that names no [`reference`](crate::Context::reference) then goes to a person.
    pub fn evidence(mut self, proof: &str) -> Self {
        self.terms.evidence = Some(proof.to_owned());
        self
    }

    /// Names the version of the business policy that the step follows, for its history and its cases.
    pub fn policy(mut self, version: &str) -> Self {
        self.terms.policy = Some(version.to_owned());
        self
    }

    /// Says what no compensation can put right, such as that an email may have been read.
    pub fn known_limits(mut self, limits: &str) -> Self {
        self.terms.known_limits = Some(limits.to_owned());
        self
    }

    /// Names who is to work the step's cases, and how soon.
    pub fn escalate_to(mut self, owner: &str, within: Duration) -> Self {
        self.terms.escalate_to = Some(owner.to_owned());
        self.terms.respond_seconds = Some(seconds(within));
        self
    }

    /// Sets the attempts, backoff and timeout. The undo has an allowance of its own, of the same size.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The most calls that one instance has in flight, undos and lookups included. The default is 64.
    pub fn calls_in_flight(mut self, most: usize) -> Self {
        self.traffic.calls_in_flight = most.clamp(1, 10_000);
        self
    }

    /// Takes the provider to be down once calls have failed for this many different sagas in a row.
    /// The step then pauses under one case, spends no attempts, and makes one call `probe_every` until
    /// it gets an answer. The default is 5 sagas and 15 seconds.
    pub fn pause_after(mut self, sagas: usize, probe_every: Duration) -> Self {
        (self.traffic.pause_after, self.traffic.probe_every) =
            (sagas.max(1), probe_every.min(Duration::from_hours(24)));
        self
    }

    pub(super) fn terms(&self) -> Terms {
        let repeat_seconds = seconds(self.key_window.saturating_sub(self.limits.timeout));
        Terms { external: true, repeat_seconds, ..self.terms.clone() }
    }
}

impl Default for Traffic {
    fn default() -> Self {
        Self { calls_in_flight: 64, pause_after: 5, probe_every: Duration::from_secs(15) }
    }
}

fn seconds(duration: Duration) -> u32 {
    duration.as_secs().try_into().unwrap_or(u32::MAX)
}

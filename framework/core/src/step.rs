//! What every participant may know of one step.

mod state;
mod terms;
mod trouble;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use state::Stage;
pub use state::{Phase, StepState};
pub use terms::{Lookup, Term, Terms};
pub use trouble::{Cause, Residual, Trouble};

use crate::{
    Json, Timestamp, is_default,
    text::{ERASED, one_line},
};

/// The largest output that other steps can read. A larger one stays whole in its owner's ledger.
pub const MAX_SHARED_OUTPUT_BYTES: usize = 16 * 1024;

/// One step of one saga, or one item of it.
///
/// Records are ordered by version first, and a view keeps the greatest that it has seen.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepRecord {
    /// Raised by the owner with every change.
    pub version: u32,
    /// Where the step stands.
    pub state: StepState,
    /// When its current phase began or, if none is under way, when the last one ended.
    #[serde(with = "crate::moment")]
    #[schemars(with = "Timestamp")]
    pub since: Timestamp,
    /// How far that phase has got.
    #[serde(default, skip_serializing_if = "is_default")]
    pub progress: Progress,
    /// The terms on which the step began. They hold for its undo too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub terms: Terms,
    /// What identifies the effect. It stays when the effect is counteracted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effect: Evidence,
    /// What identifies its compensation, correction or confirmation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sequel: Evidence,
    /// Why the step did not happen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rejection: Option<String>,
    /// The step's output if another step reads it, or its typed rejection. A large one is left out.
    #[serde(default, deserialize_with = "crate::json::present", skip_serializing_if = "is_default")]
    pub output: Option<Json>,
    /// For a hold, the earliest that its provider can have begun to count.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_from: Option<Timestamp>,
    /// Whether the step put a question. An answer that comes too late is then only noted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub asked: bool,
    /// Whether its undo goes by its key, because its outcome was never learned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub voided: bool,
    /// What is with a person. A phase that has ended can be, when late evidence contradicts it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub troubles: BTreeMap<Phase, Trouble>,
    /// What a person has accepted as it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub residuals: BTreeMap<Phase, Residual>,
    /// The phases that ended on a person's word.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_hand: BTreeSet<Phase>,
}

/// How far one phase of a step has got.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Progress {
    /// The attempts made.
    #[serde(skip_serializing_if = "is_default")]
    pub attempts: u32,
    /// Those of them that count against the current allowance.
    #[serde(skip_serializing_if = "is_default")]
    pub spent: u32,
    /// The external calls made under the current allowance.
    #[serde(skip_serializing_if = "is_default")]
    pub calls: u32,
    /// When the first call began that may have taken effect with no answer to show for it.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt_since: Option<Timestamp>,
    /// When the next attempt is due.
    #[serde(skip_serializing_if = "is_default")]
    pub not_before: Option<Timestamp>,
    /// The answer that is awaited.
    #[serde(skip_serializing_if = "is_default")]
    pub wait: Option<Wait>,
    /// The last error.
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// The digest that a person has approved.
    #[serde(skip_serializing_if = "is_default")]
    pub approved: Option<String>,
    /// Why the compensation began.
    #[serde(skip_serializing_if = "is_default")]
    pub motive: Option<String>,
    /// When a person last sent it back from a case. Its time counts from then, and its case lasts until it ends.
    #[serde(skip_serializing_if = "is_default")]
    pub retried_at: Option<Timestamp>,
    /// Who did, or who asked for the correction. They cannot approve it.
    #[serde(skip_serializing_if = "is_default")]
    pub asked_by: Option<String>,
    /// When it was last refused. A copy of that refusal says nothing of the attempts since.
    #[serde(skip_serializing_if = "is_default")]
    pub refused_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) look: Look,
}

/// Whether the next attempt is a lookup.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Look {
    #[default]
    No,
    /// If it finds nothing, the call is repeated.
    First,
    /// If it finds nothing, a person is asked.
    Last,
}

/// An answer that a step waits for, holding no worker.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    /// From whom.
    pub whom: String,
    /// Until when.
    pub until: Timestamp,
}

/// The part of a receipt that is meant for people.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The provider's name for what it did, such as a booking number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// What else a reader should know, such as a fee that was kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl StepRecord {
    /// Whether a call of the current phase may have taken effect with no answer to show for it.
    pub fn in_doubt(&self) -> bool {
        self.progress.doubt_since.is_some()
    }

    /// Whether the step is known to have taken effect, whatever has followed.
    pub fn took_effect(&self) -> bool {
        let has_moved_on = self.left_in().or(self.state.phase()) > Some(Phase::Forward);
        !self.voided && (matches!(self.state, StepState::Done | StepState::Lapsed) || has_moved_on)
    }

    /// Whether the record says that `phase` was carried out.
    pub(crate) fn has_happened(&self, phase: Phase) -> bool {
        match phase {
            Phase::Forward => self.took_effect(),
            _ => self.state.phase() == Some(phase) && !self.state.is_under_way_in(phase),
        }
    }

    /// The phase that was left unfinished, if the step is residual.
    pub(crate) fn left_in(&self) -> Option<Phase> {
        self.residuals.keys().copied().last().filter(|_| self.state == StepState::Residual)
    }

    /// The phases that have work left, for a worker or for a person.
    pub fn open_phases(&self) -> impl Iterator<Item = Phase> {
        Phase::ALL.into_iter().filter(|phase| self.state.is_under_way_in(*phase) || self.troubles.contains_key(phase))
    }

    /// Whether `phase` has a case: it is with a person, or they have sent it back and it has yet to end.
    pub fn has_case(&self, phase: Phase) -> bool {
        self.troubles.contains_key(&phase) || (self.progress.retried_at.is_some() && self.state.is_under_way_in(phase))
    }

    /// Whether `phase` waits for the approval of other content than a person has approved.
    pub fn has_changed_since_approval(&self, phase: Phase) -> bool {
        let asked = self.troubles.get(&phase).and_then(|trouble| trouble.digest.as_ref());
        asked.zip(self.progress.approved.as_ref()).is_some_and(|(asked, approved)| asked != approved)
    }

    /// Takes out every text that can quote a person or a provider. A new field does not compile until it is listed.
    #[rustfmt::skip]
    pub(crate) fn redact(&mut self) {
        let Self {
            progress, effect, sequel, rejection, output, troubles, residuals,
            version: _, state: _, since: _, terms: _, held_from: _, asked: _, voided: _, by_hand: _,
        } = self;
        let Progress {
            error, motive, wait,
            attempts: _, spent: _, calls: _, doubt_since: _, not_before: _, approved: _, retried_at: _, asked_by: _,
            refused_at: _, look: _,
        } = progress;
        (*effect, *sequel, *output) = Default::default();
        let texts = [rejection, error, motive].into_iter().flatten()
            .chain(wait.iter_mut().map(|wait| &mut wait.whom))
            .chain(troubles.values_mut().map(|trouble| &mut trouble.detail))
            .chain(residuals.values_mut().map(|residual| &mut residual.reason));
        texts.for_each(|text| ERASED.clone_into(text));
    }

    /// When a hold lapses.
    pub fn lapses_at(&self) -> Option<Timestamp> {
        Some(crate::later(self.held_from?, self.terms.hold?.lasts()))
    }

    /// Until when a hold leaves the pivot its margin.
    pub(crate) fn usable_until(&self) -> Option<Timestamp> {
        Some(crate::later(self.held_from?, self.terms.hold?.usable()))
    }

    /// Whether a call that begins at `moment` is safe. If one is in doubt, the provider must still
    /// know its key when the repeat arrives, which can be as late as the call's timeout.
    pub(crate) fn may_call_at(&self, moment: Timestamp) -> bool {
        self.repeatable_until().is_none_or(|end| moment < end && !self.terms.repeat_window().is_zero())
    }

    pub(crate) fn repeatable_until(&self) -> Option<Timestamp> {
        Some(crate::later(self.progress.doubt_since?, self.terms.repeat_window()))
    }
}

impl Evidence {
    pub(crate) fn clipped(self) -> Self {
        Self {
            reference: self.reference.map(|text| one_line(&text, 256)),
            note: self.note.map(|text| one_line(&text, 512)),
        }
    }
}

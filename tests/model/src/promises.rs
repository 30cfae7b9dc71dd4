//! The rules of `docs/architecture.md`, held against what has really happened. Each names its number there.

use std::fmt::Display;

use amends_core::{
    CancelMode, Cause, EdgeKind, Phase, Saga, Step, StepKind, StepRecord, StepState, Timestamp, later,
    rules::{self, AttemptKind, Status},
    wire::{Entry, Happening},
};

use crate::state::{MINUTE, Model, State, Truth, Work};

pub(crate) type Breach = String;

pub(crate) fn require(holds: bool, otherwise: impl Display) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err(otherwise.to_string()) }
}

impl Model {
    /// For any change that a service makes to its view.
    pub(crate) fn check_change(&self, service: usize, before: &Saga, after: &Saga) -> Result<(), Breach> {
        require(
            before.cancels == after.cancels || self.services[service] == self.flow.starter(),
            "1: only the starter cancels",
        )?;
        require(before.cancels.is_subset(&after.cancels), "9: a cancel is gone")?;
        for (name, record) in after.steps.iter().filter(|(name, record)| before.steps.get(*name) != Some(record)) {
            let old = before.steps.get(name).cloned().unwrap_or_default();
            require(
                self.owner(name) == service && record.version > old.version,
                format_args!("1: `{name}` was changed wrongly"),
            )?;
            require(record.version < 40, format_args!("7: `{name}` goes on for ever"))?;
            let is_final = matches!(
                old.state,
                StepState::Skipped | StepState::Failed | StepState::Omitted | StepState::Compensated
            );
            require(!is_final || record.state == old.state, format_args!("3: `{name}` was {} for good", old.state))?;
            require(
                !old.took_effect() || (record.took_effect() && record.effect == old.effect),
                format_args!("9: `{name}` has lost its effect"),
            )?;
        }
        Ok(())
    }

    /// For a move that a service makes by itself. Its view had last changed at `heard_at`.
    pub(crate) fn check_entry(&mut self, state: &State, entry: &Entry, heard_at: Timestamp) -> Result<(), Breach> {
        let (flow, whole) = (self.flow.clone(), self.whole(state));
        let place = flow.steps().iter().position(|step| step.name() == flow.step(&entry.step).unwrap().name()).unwrap();
        let ahead = |kind| {
            let edges = flow.edges().into_iter().filter(move |edge| (edge.kind, edge.to) == (kind, place));
            edges
                .flat_map(|edge| whole.names(&flow.steps()[edge.from]))
                .filter_map(|name| Some((whole.steps.get(&name)?, name)))
        };
        match (entry.happening, entry.state.phase()) {
            (Happening::Intent, Some(Phase::Forward)) => ahead(EdgeKind::After).try_for_each(|(earlier, name)| {
                let has_passed =
                    earlier.took_effect() || matches!(earlier.state, StepState::Omitted | StepState::Residual);
                require(has_passed, format_args!("2: `{}` starts, and `{name}` is {}", entry.step, earlier.state))
            }),
            (Happening::Intent, Some(Phase::Compensation)) => {
                require(
                    state.has_cause_to_stop,
                    format_args!("8: `{}` is undone, and nobody decided anything", entry.step),
                )?;
                // Whoever has been with a person may since have been sent back to work.
                let is_busy = |later: &StepRecord| {
                    let was_with_a_person = !later.troubles.is_empty()
                        || later.progress.retried_at.is_some()
                        || later.progress.approved.is_some()
                        || state.answers < 2;
                    !was_with_a_person && (later.state == StepState::Done || later.open_phases().next().is_some())
                };
                let Some((_, name)) = ahead(EdgeKind::Order).find(|(later, _)| is_busy(later)) else { return Ok(()) };
                self.notable.insert("an undo out of patience");
                let is_excused = state.now >= later(heard_at, 15 * MINUTE)
                    || state.now >= later(whole.steps[&name].since, 5 * MINUTE);
                require(is_excused, format_args!("5: `{}` is undone ahead of `{name}`", entry.step))
            }
            _ => Ok(()),
        }
    }

    /// For a request that reaches a provider, which has so far made `known` of its key.
    pub(crate) fn check_call(
        &mut self,
        state: &State,
        (name, phase): &Work,
        attempt_kind: AttemptKind,
        known: Option<Truth>,
    ) -> Result<(), Breach> {
        let (flow, whole) = (self.flow.clone(), self.whole(state));
        let (step, record) = (flow.step(name).unwrap(), &whole.steps[&**name]);
        match known {
            Some(Truth::Done(since) | Truth::Underway(since)) => {
                let is_honoured = (state.now - since).num_seconds() < self.terms(name).repeat_seconds.into();
                require(is_honoured, format_args!("6: the {} of `{name}` can happen twice", phase.noun()))?;
            }
            Some(Truth::ByHand { .. }) => return Err(format!("6: `{name}` is called for what a person has done")),
            Some(Truth::Refused) | None => {}
        }
        require(!record.troubles.contains_key(phase), format_args!("`{name}` is called while it waits for a person"))?;
        let pivot = flow.steps().iter().find(|step| step.kind() == StepKind::Pivot).unwrap();
        let may_have_won =
            may_be_done(state, pivot.name(), Phase::Forward) || whole.state(pivot.name()) == StepState::Done;
        match phase {
            Phase::Forward if step.kind() == StepKind::Pivot => {
                let undone = state.truth.keys().find(|(_, phase)| *phase == Phase::Compensation);
                require(undone.is_none(), format_args!("4: the pivot is called after {undone:?}"))?;
                let is_first = matches!(known, None | Some(Truth::Refused));
                let mut holds = whole.steps.values().filter_map(|record| record.lapses_at());
                require(
                    !is_first || holds.all(|end| end >= later(state.now, 2 * MINUTE)),
                    "the pivot is called inside a hold's margin",
                )
            }
            Phase::Forward => require(
                step.kind() != StepKind::Retried || may_have_won,
                format_args!("4: `{name}` runs with no pivot"),
            ),
            Phase::Confirmation => require(may_have_won, format_args!("4: `{name}` is confirmed with no pivot")),
            Phase::Compensation => {
                self.notable.extend((attempt_kind == AttemptKind::Void).then_some("an undo by key"));
                let share = step.declaration().undo_calls.unwrap_or(u32::MAX);
                require(record.progress.calls < share, format_args!("`{name}` is over its budget of calls"))?;
                if step.kind() == StepKind::Correctable && state.answers < 2 {
                    return Ok(());
                }
                let is_taken_back = whole.cancels.iter().any(|cancel| cancel.mode == CancelMode::TakeBack);
                require(
                    !may_have_won || is_taken_back,
                    format_args!("4: `{name}` is undone, and the pivot may have won"),
                )?;
                let mut needed =
                    step.declaration().undo_needs.iter().flat_map(|other| whole.names(flow.step(other).unwrap()));
                let left = needed.find(|other| may_stand(state, flow.step(other).unwrap(), other));
                require(left.is_none(), format_args!("5: `{name}` is undone, and {left:?} is not gone"))
            }
        }
    }

    /// For a state in which nothing more would happen by itself.
    pub(crate) fn check_rest(&mut self, state: &State) -> Result<(), Breach> {
        let (flow, whole) = (self.flow.clone(), self.whole(state));
        let status = rules::status(&flow, &whole);
        require(
            (0..self.services.len()).all(|service| self.view(state, service) == whole),
            "1: the services disagree",
        )?;
        let has_a_way_on = rules::offers(&flow, &whole, state.now).iter().any(|offer| offer.phase.is_some());
        require(status.has_ended() || has_a_way_on, format_args!("7: it rests while {status}, with nothing on offer"))?;
        for (name, record) in &whole.steps {
            let step = flow.step(name).unwrap();
            let is_denied = matches!(record.state, StepState::Skipped | StepState::Failed | StepState::Omitted);
            let is_contradicted = record.troubles.values().any(|trouble| trouble.cause == Cause::Contradiction)
                || !record.residuals.is_empty();
            let is_wrong = is_denied && !is_contradicted && may_be_done(state, name, Phase::Forward);
            require(!is_wrong, format_args!("6: `{name}` is {}, and may have happened", record.state))?;
            match status {
                Status::Failed | Status::Compensated if step.kind().has_undo() => {
                    require(!may_stand(state, step, name), format_args!("7: it is {status}, and `{name}` stands"))?;
                }
                Status::Completed if !is_denied && record.terms.external => {
                    let last = if step.kind() == StepKind::Hold { Phase::Confirmation } else { Phase::Forward };
                    require(is_done(state, name, last), format_args!("7: it is completed without `{name}`"))?;
                }
                Status::Stopped => require(
                    step.kind() != StepKind::Undoable || !is_done(state, name, Phase::Compensation),
                    "what was to be kept is undone",
                )?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn may_be_done(state: &State, step: &str, phase: Phase) -> bool {
    state.truth.get(&(step.into(), phase)).is_some_and(|truth| *truth != Truth::Refused)
}

fn is_done(state: &State, step: &str, phase: Phase) -> bool {
    matches!(state.truth.get(&(step.into(), phase)), Some(Truth::Done(_) | Truth::ByHand { .. }))
}

/// Whether a step's effect is, or may yet come to be, out in the world. A hold goes by itself.
fn may_stand(state: &State, step: &Step, name: &str) -> bool {
    step.kind() != StepKind::Hold
        && may_be_done(state, name, Phase::Forward)
        && !is_done(state, name, Phase::Compensation)
}

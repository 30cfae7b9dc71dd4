//! What a view says of the saga as a whole.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    situation::{Run, Situation},
    turns::{AT_ONCE, turns},
};
use crate::{Evidence, Flow, Phase, Residual, Saga, Step, StepRecord, StepState, Timestamp, is_default, later};

/// Where a saga stands. It is derived from the steps, and nobody sets it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It has steps left to do.
    Running,
    /// Every step is done, or was one that it could go without.
    Completed,
    /// It stopped, and nothing had to be counteracted.
    Failed,
    /// Recovery is unfinished.
    Compensating,
    /// It stopped, and every effect that can be counteracted has been.
    Compensated,
    /// It was stopped on request, and what was done is kept.
    Stopped,
    /// It has ended with a residual effect, which a person accepted.
    PartiallyRecovered,
    /// Something is with a person.
    InterventionRequired,
}

/// A step that has the next move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Awaited {
    /// The owner.
    pub service: String,
    /// The step.
    pub step: String,
    /// Where the step stands.
    pub state: StepState,
    /// What the owner waits for in turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits_for: Option<String>,
    /// The error that its next attempt follows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_error: Option<String>,
    /// Until when.
    #[serde(default, skip_serializing_if = "is_default")]
    pub until: Option<Timestamp>,
}

/// What a person needs to know of one step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepSummary {
    /// The step.
    pub step: String,
    /// Its owner.
    pub service: String,
    /// Where it stands.
    pub state: StepState,
    /// Whether a call may have taken effect, with no answer to show for it.
    pub in_doubt: bool,
    /// Whether late evidence contradicts its state, and a person has yet to settle that.
    pub is_disputed: bool,
    /// What identifies its effect.
    pub effect: Evidence,
    /// What identifies its compensation or correction.
    pub compensation: Evidence,
    /// What identifies the confirmation of its hold.
    pub confirmation: Evidence,
    /// Why it did not happen.
    pub rejection: Option<String>,
    /// When it lapses, if it is a hold that has not been confirmed.
    pub lapses_at: Option<Timestamp>,
    /// What no compensation can put right.
    pub known_limits: Option<String>,
    /// What a person has accepted as it is.
    pub residual: Option<Residual>,
}

/// The status of `saga`.
pub fn status(flow: &Flow, saga: &Saga) -> Status {
    let situation = Situation::new(flow, saga);
    let any = |test: fn(&StepRecord) -> bool| situation.runs.iter().any(|run| test(run.record));
    let has_ended = if situation.pivot_won {
        situation.runs.iter().all(Run::is_finished)
    } else {
        situation.pivot_is_off && situation.runs.iter().all(|run| situation.is_settled(run))
    };
    if any(|record| !record.troubles.is_empty()) {
        Status::InterventionRequired
    } else if !has_ended {
        let is_recovering = situation.is_undoing() || any(|record| record.state.is_under_way_in(Phase::Compensation));
        if is_recovering { Status::Compensating } else { Status::Running }
    } else if any(|record| !record.residuals.is_empty()) {
        Status::PartiallyRecovered
    } else if situation.pivot_won {
        Status::Completed
    } else if situation.keeping {
        Status::Stopped
    } else if any(|record| record.state.phase() == Some(Phase::Compensation)) {
        Status::Compensated
    } else {
        Status::Failed
    }
}

/// Whom `saga` waits for.
pub fn awaited(flow: &Flow, saga: &Saga) -> Vec<Awaited> {
    let situation = Situation::new(flow, saga);
    let describe = |run: &Run<'_>| {
        let StepRecord { state, progress, troubles, .. } = run.record;
        let is_first = *state == StepState::Pending && situation.among(run.step.ancestors).next().is_none();
        let has_a_move = turns(&situation, run, saga.started_at).iter().any(|(due, _)| *due == AT_ONCE);
        let (waits_for, until) = match (&progress.wait, saga.predecessor()) {
            (Some(wait), _) => (Some(wait.whom.clone()), Some(wait.until)),
            _ if !troubles.is_empty() => (Some("a person".to_owned()), None),
            _ if state.is_active() => (progress.not_before.map(|_| "its next attempt".to_owned()), progress.not_before),
            _ if has_a_move && !situation.never_happens(run) => (None, None),
            (_, Some(other)) if is_first && !situation.stopping => (Some(format!("saga `{other}` to end")), None),
            _ => return None,
        };
        Some(Awaited {
            service: run.step.owner().to_owned(),
            step: run.name.clone(),
            state: *state,
            waits_for,
            after_error: progress.error.clone().filter(|_| state.is_active()),
            until,
        })
    };
    situation.runs.iter().filter_map(describe).collect()
}

/// When `saga` is overdue, unless it has ended. Work that was asked for after its end gets the flow's deadline anew.
pub fn due(flow: &Flow, saga: &Saga) -> Option<Timestamp> {
    let situation = Situation::new(flow, saga);
    let is_reopened = saga.cancels.len() > 1 || saga.state(flow.steps()[flow.pivot()].name()) == StepState::Done;
    let taken_back = saga.cancels.last().filter(|_| is_reopened && !situation.pivot_won).map(|cancel| cancel.at);
    let corrections = (situation.runs.iter())
        .filter(|run| run.record.state.is_under_way_in(Phase::Compensation) && !situation.is_undoing())
        .map(|run| run.record.since);
    let due = corrections.chain(taken_back).map(|at| later(at, flow.deadline())).fold(saga.deadline, Ord::max);
    (!status(flow, saga).has_ended()).then_some(due)
}

/// When the recovery of `saga` began, while that is unfinished.
pub fn undoing_since(flow: &Flow, saga: &Saga) -> Option<Timestamp> {
    let situation = Situation::new(flow, saga);
    let is_unfinished = situation.is_undoing() && !situation.runs.iter().all(|run| situation.is_settled(run));
    situation.stop().filter(|_| is_unfinished).map(|(since, _)| since)
}

/// Every step of `saga`, in the order of its flow.
pub fn steps(flow: &Flow, saga: &Saga) -> Vec<StepSummary> {
    let situation = Situation::new(flow, saga);
    let not_wanted = StepRecord { state: StepState::NotWanted, ..StepRecord::default() };
    let of_step = |(place, step): (usize, &Step)| {
        let runs = situation.runs.iter().filter(|run| run.place == place);
        let summaries: Vec<_> = runs.map(|run| summary(step, &run.name, run.record)).collect();
        if summaries.is_empty() { vec![summary(step, step.name(), &not_wanted)] } else { summaries }
    };
    flow.steps().iter().enumerate().flat_map(of_step).collect()
}

fn summary(step: &Step, name: &str, record: &StepRecord) -> StepSummary {
    let sequel_if = |has_it| if has_it { record.sequel.clone() } else { Evidence::default() };
    StepSummary {
        step: name.to_owned(),
        service: step.owner().to_owned(),
        state: record.state,
        in_doubt: record.in_doubt(),
        is_disputed: record.troubles.keys().any(|&phase| !record.state.is_under_way_in(phase)),
        effect: record.effect.clone(),
        compensation: sequel_if(step.kind().has_undo()),
        confirmation: sequel_if(!step.kind().has_undo()),
        rejection: record.rejection.clone(),
        lapses_at: record.lapses_at().filter(|_| record.state == StepState::Done),
        known_limits: record.terms.known_limits.clone(),
        residual: record.residuals.values().last().cloned(),
    }
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 8] = [
        Self::Running,
        Self::Completed,
        Self::Failed,
        Self::Compensating,
        Self::Compensated,
        Self::Stopped,
        Self::PartiallyRecovered,
        Self::InterventionRequired,
    ];

    /// Whether nothing more will happen, unless a person or late evidence opens the saga again.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Running | Self::Compensating | Self::InterventionRequired)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (step `{}` is {}", self.service, self.step, self.state)?;
        self.waits_for.iter().try_for_each(|what| write!(f, ", and waits for {what}"))?;
        self.until.iter().try_for_each(|until| write!(f, ", until {}", crate::text::time(*until)))?;
        self.after_error.iter().try_for_each(|error| write!(f, ", after: {error}"))?;
        f.write_str(")")
    }
}

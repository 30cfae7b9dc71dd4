//! What a person can safely do with a saga now, and what each action would do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Cancelled, Status,
    cancel::mode_for,
    situation::{Run, Situation, UndoGate},
    status,
    turns::KEY_EXPIRED,
};
use crate::{
    CancelMode, Cause, Flow, Phase, Policy, Saga, StepKind, StepState, Timestamp, Trouble, is_default, text::time,
    wire::Action,
};

/// An action that is safe now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    /// The action.
    pub action: Action,
    /// The step that it is about, unless it is about the whole saga or about no saga.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<String>,
    /// The phase whose case it answers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub phase: Option<Phase>,
    /// The service that would carry it out.
    pub service: String,
    /// How things stood. A command repeats it, and is refused if they have moved on.
    pub version: u32,
    /// What it would do, a sentence at a time.
    pub preview: Vec<String>,
    /// What there is to pick from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Vec<String>,
    /// What an approval is bound to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: Option<String>,
}

/// An offer, or why the action is not on offer.
type Verdict = Result<Offer, String>;

/// The actions that are safe now. An owner obeys a command only if its own view offers it.
pub fn offers(flow: &Flow, saga: &Saga, now: Timestamp) -> Vec<Offer> {
    let situation = Situation::new(flow, saga);
    let mut verdicts = Vec::from(Action::ALL.map(|action| for_saga(&situation, action)));
    for run in &situation.runs {
        for (&phase, trouble) in &run.record.troubles {
            verdicts.extend(Action::ALL.map(|action| for_case(&situation, run, (phase, trouble), action, now)));
        }
        verdicts.push(correction(&situation, run));
    }
    verdicts.into_iter().flatten().collect()
}

pub(super) fn for_saga(situation: &Situation<'_>, action: Action) -> Verdict {
    let asked = action.cancel_mode().ok_or_else(|| format!("`{action}` needs a step"))?;
    let mode = mode_for(situation, asked).map_err(|answer| match answer {
        Cancelled::TooLate => "it is too late: the pivot has succeeded",
        Cancelled::NotPossible if asked == CancelMode::Keep => "the flow has holds, which cannot be kept",
        Cancelled::NotPossible => "the flow has a pivot or holds, which cannot be taken back",
        Cancelled::Requested | Cancelled::AlreadyStopping => "the saga is stopping already",
    })?;
    let has_begun = |run: &Run<'_>| run.record.state == StepState::Done || run.record.state.under_way().is_some();
    let can_undo = situation.runs.iter().any(|run| has_begun(run) && run.step.kind().has_undo());
    match asked {
        CancelMode::TakeBack if !situation.pivot_won && !situation.keeping => {
            return Err("the saga is still running: cancel it".to_owned());
        }
        CancelMode::Keep | CancelMode::TakeBack if !can_undo => {
            return Err("nothing has been done that could be undone".to_owned());
        }
        _ => {}
    }
    let preview = situation.runs.iter().filter_map(|run| fate(run, mode)).collect();
    let effects = situation.runs.iter().filter(|run| run.record.took_effect()).count();
    Ok(Offer::new(action, situation.flow.starter(), (effects + situation.saga.cancels.len()) as u32, preview))
}

pub(super) fn for_case(
    situation: &Situation<'_>,
    run: &Run<'_>,
    (phase, trouble): (Phase, &Trouble),
    action: Action,
    now: Timestamp,
) -> Verdict {
    let (record, name, noun) = (run.record, &run.name, phase.noun());
    let (key, is_under_way) = (situation.saga.key(name, phase), record.state.is_under_way_in(phase));
    let is_for_approval = trouble.cause == Cause::Approval;
    let lacks_evidence = phase == Phase::Compensation
        && is_under_way
        && record.progress.attempts == 0
        && !record.in_doubt()
        && situation.is_undoing()
        && !matches!(situation.needs_gate(run), UndoGate::Open);
    let refuse = |reason: &str| Err(reason.to_owned());
    let mut preview = match action {
        Action::Approve if is_for_approval => {
            let changed =
                "The content has changed since it was approved. This approves the new content, so review that first.";
            let changed = record.has_changed_since_approval(phase).then(|| changed.to_owned());
            let sent = format!("The {noun} of `{name}` goes ahead, if what it sends is still what was reviewed.");
            changed.into_iter().chain([sent]).collect()
        }
        Action::Refuse if is_for_approval => {
            vec![format!("The {noun} of `{name}` is not carried out."), sequel(run, phase)]
        }
        Action::Approve | Action::Refuse => return refuse("no approval has been asked for"),
        _ if is_for_approval => return refuse("the case asks for an approval: approve or refuse it"),

        Action::Retry | Action::LookUp if !is_under_way => {
            return refuse("the step has ended, so there is nothing to try");
        }
        Action::Retry if lacks_evidence => {
            let needed = situation.among(run.step.undo_needs).find(|other| !situation.is_gone(other));
            return Err(format!("it needs `{}` gone", needed.map_or("", |other| &other.name)));
        }
        Action::Retry if !record.may_call_at(record.progress.not_before.map_or(now, |due| due.max(now))) => {
            return refuse(KEY_EXPIRED);
        }
        Action::Retry => {
            let wait = record.progress.not_before.filter(|&due| trouble.cause == Cause::RetryAfter && due > now);
            let wait = wait.map(|due| format!("It waits until {}, as the provider asked.", time(due)));
            let again =
                format!("The {noun} of `{name}` is tried again under the same key, `{key}`, with a fresh allowance.");
            wait.into_iter().chain([again]).collect()
        }
        Action::LookUp if !record.in_doubt() => return refuse("no call is in doubt"),
        Action::LookUp if record.terms.lookup.is_none() => return refuse("the step's contract has no lookup"),
        Action::LookUp => vec![format!("The provider is asked what became of `{key}`. Nothing is sent again.")],

        Action::Receipt if is_under_way => {
            vec![format!("Your word on the {noun} of `{name}` is recorded, and no call is made.")]
        }
        Action::Receipt => {
            vec![format!("`{name}` stays {}, and your word on what is out there is recorded beside it.", record.state)]
        }
        Action::Accept
            if is_under_way
                && phase == Phase::Forward
                && run.step.kind() != StepKind::Retried
                && !situation.pivot_is_off =>
        {
            return refuse("the saga depends on this step: settle it, or cancel the saga");
        }
        Action::Accept => {
            let needy = situation
                .runs
                .iter()
                .filter(|other| other.step.undo_needs.contains(run.place) && !situation.is_settled(other));
            let blocked = needy
                .filter(|_| situation.is_undoing())
                .map(|other| format!("The undo of `{}` needs it gone, and gets a case.", other.name));
            let left = format!("The {noun} of `{name}` is left as it is, and the saga ends as `partially_recovered`.");
            std::iter::once(left).chain(blocked).collect()
        }
        Action::Correct if lacks_evidence && run.step.kind() == StepKind::Correctable => {
            correction_preview(situation, run)
        }
        Action::Discard => return refuse("a step's case cannot be discarded, because its effect may be live"),
        _ => return Err(format!("`{action}` does not answer this case")),
    };
    if action == Action::Receipt {
        preview.extend(record.terms.evidence.iter().map(|proof| format!("The contract asks for {proof}.")));
    }
    Ok(Offer {
        step: Some(name.clone()),
        phase: Some(phase),
        options: if action == Action::Accept { run.step.declared.undo_options.clone() } else { Vec::new() },
        digest: trouble.digest.clone(),
        ..Offer::new(action, run.step.owner(), trouble.version, preview)
    })
}

/// A correction by itself, in a saga that has come to rest with its effects in place.
pub(super) fn correction(situation: &Situation<'_>, run: &Run<'_>) -> Verdict {
    if run.step.kind() != StepKind::Correctable || run.record.state != StepState::Done {
        return Err(format!("`{}` is {}, and has nothing to correct", run.name, run.record.state));
    }
    if !matches!(status(situation.flow, situation.saga), Status::Completed | Status::Stopped) {
        return Err("a correction is sent by hand only once the saga is completed or stopped".to_owned());
    }
    let offer = Offer::new(Action::Correct, run.step.owner(), run.record.version, correction_preview(situation, run));
    Ok(Offer { step: Some(run.name.clone()), ..offer })
}

fn correction_preview(situation: &Situation<'_>, run: &Run<'_>) -> Vec<String> {
    let staying = situation.among(run.step.undo_needs).filter(|other| !situation.is_gone(other));
    std::iter::once(format!("`{}` gets a correction, with your reason.{}", run.name, known_limits(run)))
        .chain(staying.map(|other| format!("`{}` stays in effect.", other.name)))
        .collect()
}

/// What a cancel would mean for one step.
fn fate(run: &Run<'_>, mode: CancelMode) -> Option<String> {
    let (record, kind) = (run.record, run.step.kind());
    let done = match kind {
        StepKind::Hold => "is left to lapse",
        StepKind::Undoable if mode != CancelMode::Keep => "is undone",
        StepKind::Correctable if mode != CancelMode::Keep => "cannot be taken back, and gets a correction",
        _ => "stays in effect",
    };
    let reference = record.effect.reference.as_ref().map(|reference| format!(" ({reference})")).unwrap_or_default();
    let fate = match record.state {
        _ if run.step.closes => return None,
        StepState::Pending => "does not run.".to_owned(),
        StepState::Done if mode == CancelMode::Keep => format!("{done}."),
        StepState::Done => format!("{done}.{}", known_limits(run)),
        StepState::Corrected => "has had its correction, and gets no other.".to_owned(),
        state if !state.is_under_way_in(Phase::Forward) => return None,
        _ if kind == StepKind::Pivot => "may still succeed, and then this comes too late.".to_owned(),
        _ if record.in_doubt() => format!("has an unknown outcome, which is settled first. If it happened, it {done}."),
        _ => format!("is called off, unless a call is on its way. Then it {done}."),
    };
    Some(format!("`{}`{reference} {fate}", run.name))
}

/// What follows when a person says no.
fn sequel(run: &Run<'_>, phase: Phase) -> String {
    let sequel = match run.step.if_rejected() {
        _ if phase != Phase::Forward || run.record.in_doubt() => "It stays with a person.",
        Policy::Compensate => "The saga compensates.",
        Policy::GoOn => "The saga goes on without it.",
        Policy::Ask | Policy::Wait => "It stays with a person.",
    };
    sequel.to_owned()
}

fn known_limits(run: &Run<'_>) -> String {
    run.record.terms.known_limits.as_ref().map(|limits| format!(" Known limits: {limits}.")).unwrap_or_default()
}

impl Offer {
    pub(crate) fn new(action: Action, service: &str, version: u32, preview: Vec<String>) -> Self {
        let service = service.to_owned();
        Self { action, step: None, phase: None, service, version, preview, options: Vec::new(), digest: None }
    }
}

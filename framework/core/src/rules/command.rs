//! What a person's command does to a saga.

use super::{
    Cancelled, Offer,
    cancel::{cancel, mode_for},
    draft::{BRIEFLY, Draft},
    offers::{correction, for_case, for_saga},
    situation::{Run, Situation},
};
use crate::{
    Cancel, Cause, Evidence, Flow, Json, Phase, Residual, Saga, StepState, Timestamp,
    step::Look,
    text::one_line,
    wire::{Action, Decision, Entry, Happening, ManualReceipt, Signature},
};

/// Carries out `action` as `service`, on the named step or with none on the whole saga.
///
/// A refusal says why, and changes nothing. An action on the whole saga has no entry: it is among the saga's cancels.
pub fn apply_command(
    flow: &Flow,
    saga: &mut Saga,
    (service, step): (&str, Option<&str>),
    (action, decision): (Action, &Decision),
    now: Timestamp,
) -> Result<Option<Entry>, String> {
    let situation = Situation::new(flow, saga);
    let Some(step) = step else {
        // A repeat finds the recovery that the first began.
        let asked = action.cancel_mode();
        let is_a_repeat = asked.is_some_and(|asked| {
            mode_for(&situation, asked) == Err(Cancelled::AlreadyStopping)
                && (action == Action::Stop) == situation.keeping
        });
        if let Some(mode) = asked.filter(|_| !is_a_repeat) {
            check(&for_saga(&situation, action)?, service, decision)?;
            let (reason, author) = (decision.reason.clone().unwrap_or_default(), decision.author.clone());
            cancel(flow, saga, Cancel { mode, at: now, reason, author });
        }
        return asked.map(|_| None).ok_or_else(|| format!("`{action}` needs a step"));
    };

    let run = situation.run(step).ok_or_else(|| format!("the saga has no step `{}`", one_line(step, 80)))?;
    let offer = offer_for(&situation, run, action, decision, now)?;
    check(&offer, service, decision)?;
    decision.check(&offer, now)?;
    let mut draft = Draft::new(&situation, run, now);
    draft.phase = offer.phase.unwrap_or(Phase::Compensation);
    let by = Signature::of(action, decision);
    let cancellers = saga.cancels.iter().filter_map(|cancel| cancel.author.as_ref());
    let mut requesters = cancellers.chain(&saga.requested_by).chain(&run.record.progress.asked_by);
    if action == Action::Approve && requesters.any(|name| name.to_lowercase() == by.author.to_lowercase()) {
        return Err(format!("{} asked for this, and nobody approves their own request", by.author));
    }
    draft.reason.clone_from(&by.reason);
    carry_out(&mut draft, &by, decision)?;
    if matches!(action, Action::Retry | Action::LookUp | Action::Correct) {
        draft.record.progress.asked_by = Some(by.author.clone());
    }
    Ok(Some(Entry { by: Some(by), ..draft.enter(saga) }))
}

fn offer_for(
    situation: &Situation<'_>,
    run: &Run<'_>,
    action: Action,
    decision: &Decision,
    now: Timestamp,
) -> Result<Offer, String> {
    let troubles = || run.record.troubles.iter();
    match troubles().find(|(_, trouble)| Some(trouble.version) == decision.version).or(troubles().next()) {
        Some((&phase, trouble)) => for_case(situation, run, (phase, trouble), action, now),
        None if action == Action::Correct => correction(situation, run),
        None => Err(format!("step `{}` is {}, and is not waiting for a person", run.name, run.record.state)),
    }
}

fn check(offer: &Offer, service: &str, decision: &Decision) -> Result<(), String> {
    // Whoever made the offer may have heard of more effects than the starter has yet.
    let is_current = if offer.step.is_some() {
        decision.version == Some(offer.version)
    } else {
        decision.version >= Some(offer.version)
    };
    if offer.service != service {
        Err(format!("that is for `{}` to do", offer.service))
    } else if !is_current {
        Err("things have changed since the operator saw them: look again".to_owned())
    } else {
        Ok(())
    }
}

fn carry_out(draft: &mut Draft, by: &Signature, decision: &Decision) -> Result<(), String> {
    let trouble = draft.record.troubles.get(&draft.phase).cloned();
    let is_under_way = draft.record.state.is_under_way_in(draft.phase);
    let why = by.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let progress = &mut draft.record.progress;
    match by.action {
        Action::Retry | Action::LookUp => {
            progress.not_before.take_if(|_| trouble.is_none_or(|trouble| trouble.cause != Cause::RetryAfter));
            (progress.spent, progress.calls, progress.retried_at) = (0, 0, progress.not_before.max(Some(draft.now)));
            progress.look = if by.action == Action::LookUp { Look::Last } else { Look::No };
            draft.activate(Happening::Decision);
        }
        Action::Approve => {
            progress.approved = trouble.and_then(|trouble| trouble.digest);
            draft.activate(Happening::Decision);
        }
        Action::Refuse => draft.refuse(Cause::Denied, format!("{} refused to approve it{why}", by.author)),
        Action::Correct => {
            draft.begin(Phase::Compensation, by.reason.clone());
            draft.record.progress.retried_at = is_under_way.then_some(draft.now);
        }
        Action::Accept => {
            draft.record.residuals.insert(
                draft.phase,
                Residual {
                    option: by.option.clone(),
                    reason: one_line(by.reason.as_deref().unwrap_or_default(), BRIEFLY),
                    author: by.author.clone(),
                    review_at: by.review_at,
                },
            );
            draft.record.troubles.remove(&draft.phase);
            // What was in doubt still is, for whoever reviews it.
            if is_under_way {
                (draft.record.state, draft.record.progress.retried_at) = (StepState::Residual, None);
            }
            draft.happening = Happening::Residual;
        }
        _ => {
            let receipt = by.receipt.as_ref().ok_or("a manual receipt is missing")?;
            return take_their_word(draft, receipt, &by.author, decision.output.clone());
        }
    }
    Ok(())
}

fn take_their_word(
    draft: &mut Draft,
    receipt: &ManualReceipt,
    author: &str,
    output: Option<Json>,
) -> Result<(), String> {
    let evidence =
        Evidence { reference: receipt.reference.clone(), note: Some(format!("recorded by hand, by {author}")) };
    if !draft.record.state.is_under_way_in(draft.phase) {
        if receipt.happened != draft.record.has_happened(draft.phase) {
            let record = if receipt.happened { "did not happen" } else { "happened" };
            return Err(format!(
                "others have acted on the record, which says that it {record}: make that true by hand and record it so, or accept the difference"
            ));
        }
        draft.record.troubles.remove(&draft.phase);
        (draft.evidence, draft.happening) = (evidence, Happening::Decision);
    } else if receipt.happened {
        draft.record.by_hand.insert(draft.phase);
        draft.succeed(output.unwrap_or_else(Json::null), evidence, draft.now);
    } else if draft.record.progress.doubt_since.take().is_some() {
        draft.give_up(Cause::Spent, format!("{author} found that it did not happen, so it can be tried again"));
    } else {
        return Err("it is known not to have happened: retry it, or record that it has been done".to_owned());
    }
    Ok(())
}

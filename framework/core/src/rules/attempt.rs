//! What an attempt is to do, and what its outcome does to the step.

use std::time::Duration;

use super::{
    Attempt, AttemptKind, Obstacle, Outcome, Pending, Review, Setback,
    draft::{BRIEFLY, Draft},
    late,
    situation::Situation,
    turns::{KEY_EXPIRED, turns},
};
use crate::{
    Cause, Flow, Lookup, Phase, Policy, Saga, Timestamp, Wait, later,
    step::{Look, Stage},
    text::{one_line, time},
    wire::{Entry, Happening},
};

/// A provider that asks for a longer wait than this is not obeyed without a person.
const LONGEST_WAIT: Duration = Duration::from_hours(7 * 24);

/// What an attempt at `phase` of the named step is to do now. With none, [`advance`](super::advance) has the next move.
pub fn attempt_kind(flow: &Flow, saga: &Saga, step: &str, phase: Phase, now: Timestamp) -> Option<AttemptKind> {
    let situation = Situation::new(flow, saga);
    let run = situation.run(step)?;
    let record = run.record;
    let is_interrupted = turns(&situation, run, now).iter().any(|(due, _)| *due <= now);
    if is_interrupted || !record.state.is_active() || !record.state.is_under_way_in(phase) {
        None
    } else if record.progress.look != Look::No || !record.may_call_at(now) {
        Some(AttemptKind::LookUp)
    } else {
        Some(if record.voided { AttemptKind::Void } else { AttemptKind::Perform })
    }
}

/// Records what was learned of `phase` of the named step. An answer that came by itself has no `attempt`.
///
/// A final answer is kept even when the phase has ended. Anything else is then dropped, and has no entry.
pub fn conclude(
    flow: &Flow,
    saga: &mut Saga,
    (step, phase): (&str, Phase),
    outcome: Outcome,
    attempt: Option<&Attempt>,
    now: Timestamp,
) -> Option<Entry> {
    let situation = Situation::new(flow, saga);
    let run = situation.run(step)?;
    let (state, mut draft) = (run.record.state, Draft::new(&situation, run, now));
    draft.phase = phase;
    let (record, progress) = (run.record, &run.record.progress);
    let is_a_success = matches!(outcome, Outcome::Succeeded { .. });
    let is_asking = record.asked && !state.is_active() && !record.in_doubt();
    let may_be_an_echo =
        progress.refused_at.is_some_and(|refused| attempt.is_none_or(|attempt| attempt.began < refused));
    let is_news = if outcome.is_final() { is_a_success || is_asking || !may_be_an_echo } else { state.is_active() };

    if (state.is_under_way_in(phase) && is_news) || (is_a_success && record.left_in() == Some(phase)) {
        let unprompted = Attempt {
            attempt_kind: AttemptKind::Perform,
            began: record.since,
            called: false,
            allowed: u32::MAX,
            pause: Duration::from_secs(1),
        };
        let mut made = attempt.cloned().unwrap_or(unprompted);
        // Of an attempt whose process died, the record alone says that it was only to look.
        if progress.look != Look::No {
            made.attempt_kind = AttemptKind::LookUp;
        }
        draft.record.progress.calls += u32::from(made.called);
        if attempt.is_some() && is_charged(&draft, &made, &outcome) {
            draft.record.progress.attempts += 1;
            draft.record.progress.spent += 1;
        }
        apply(&mut draft, outcome, &made);
    } else if outcome.is_final() {
        late::weigh(run, &mut draft, outcome);
    } else {
        return None;
    }
    Some(draft.enter(saga))
}

/// A lookup before a repeat is part of the same attempt.
fn is_charged(draft: &Draft, attempt: &Attempt, outcome: &Outcome) -> bool {
    let counts = !matches!(outcome, Outcome::Setback(Setback { charged: false, .. }) | Outcome::Review(_));
    let progress = &draft.record.progress;
    counts
        && (attempt.attempt_kind != AttemptKind::LookUp
            || (progress.look != Look::Last && !draft.record.may_call_at(draft.now)))
}

fn apply(draft: &mut Draft, outcome: Outcome, attempt: &Attempt) {
    let is_forward = draft.phase == Phase::Forward;
    match outcome {
        Outcome::Succeeded { output, evidence } => match &draft.record.terms.evidence {
            Some(proof) if is_forward && evidence.reference.is_none() => {
                let error = format!("success was reported with no reference, and the contract asks for {proof}");
                draft.record.progress.doubt_since.get_or_insert(attempt.began);
                draft.escalate(Cause::Unknown, error);
            }
            _ => draft.succeed(output, evidence, attempt.began),
        },
        Outcome::Rejected { reason, rejection } => {
            (draft.record.progress.doubt_since, draft.record.progress.refused_at) = (None, Some(draft.now));
            if is_forward && draft.step.if_rejected() == Policy::Wait {
                draft.record.progress.look = Look::No;
                let error = format!("rejected: {reason}");
                draft.record.progress.error = Some(one_line(&error, BRIEFLY));
                return again(draft, error, later(draft.now, attempt.pause));
            }
            draft.refuse(Cause::Rejected, reason);
            if draft.record.state.never_happened() {
                draft.record.output = draft.shareable(rejection);
            }
        }
        Outcome::Obstructed(obstacle) => {
            (draft.record.progress.doubt_since, draft.record.progress.refused_at) = (None, Some(draft.now));
            let cause = match obstacle {
                Obstacle::Conflict { .. } => Cause::Conflict,
                Obstacle::NoReturn(_) => Cause::NoReturn,
                Obstacle::Refused(_) => Cause::Rejected,
            };
            draft.escalate(cause, obstacle.to_string());
        }
        Outcome::NoReturn(why) => draft.escalate(Cause::NoReturn, Obstacle::NoReturn(why).to_string()),
        Outcome::Denied(why) => draft.escalate(Cause::Denied, format!("the authority denied the call: {why}")),
        Outcome::Review(Review { reason, digest, within }) => {
            wait(draft, "an approver", within);
            let digest = one_line(&digest, 128);
            let has_changed = draft.record.progress.approved.as_ref().is_some_and(|approved| *approved != digest);
            let detail =
                if has_changed { format!("the content has changed since it was approved: {reason}") } else { reason };
            draft.trouble(Cause::Approval, detail).digest = Some(digest);
        }
        // A lookup that finds the work still pending must not put a person off for ever.
        Outcome::Pending(_) if draft.record.progress.look == Look::Last => {
            draft.escalate(Cause::Unanswered, with_last_error(draft, "a lookup found it still pending"));
        }
        Outcome::Pending(Pending { whom, within, is_question }) => {
            let progress = &mut draft.record.progress;
            progress.doubt_since = progress.doubt_since.or(Some(attempt.began)).filter(|_| !is_question);
            progress.look = Look::No;
            draft.record.asked |= is_question;
            wait(draft, &whom, within);
        }
        Outcome::NotFound if is_forward && draft.record.terms.lookup == Some(Lookup::Voiding) => {
            draft.record.progress.doubt_since = None;
            draft.refuse(Cause::Rejected, with_last_error(draft, "a lookup found nothing, and voided the key"));
        }
        Outcome::NotFound => {
            let error = "a lookup found nothing".to_owned();
            setback(draft, Setback { error, charged: true, ..Setback::default() }, attempt);
        }
        Outcome::Setback(failure) => setback(draft, failure, attempt),
    }
}

fn setback(draft: &mut Draft, setback: Setback, attempt: &Attempt) {
    let Setback { error, in_doubt, charged, is_permanent, retry_after } = setback;
    let was_lookup = attempt.attempt_kind == AttemptKind::LookUp;
    if in_doubt && !was_lookup {
        draft.record.progress.doubt_since.get_or_insert(attempt.began);
    }
    let detail = if was_lookup { with_last_error(draft, &error) } else { error };
    if !was_lookup {
        draft.record.progress.error = Some(one_line(&detail, BRIEFLY));
    }
    let (record, now) = (&draft.record, draft.now);
    // Waiting is of use only while another call can be made.
    let is_patient = draft.phase == Phase::Forward && draft.step.if_spent() == Policy::Wait && record.may_call_at(now);
    // A lookup that can never work does not stand in the way of a repeat.
    let is_hopeless = is_permanent && !(was_lookup && record.may_call_at(now) && record.progress.look != Look::Last);
    let is_spent = is_hopeless || (charged && !is_patient && record.progress.spent >= attempt.allowed);
    let next_try = retry_after.map_or_else(|| later(now, attempt.pause), |wait| wait.end(now));
    let lookup = record.terms.lookup.filter(|_| record.in_doubt());
    // A voiding lookup ends the step, so it is kept for when there is no other way.
    let is_drastic = lookup == Some(Lookup::Voiding) && draft.phase == Phase::Forward;

    let (look, next_try) = match lookup {
        Some(_) if !was_lookup && is_spent => (Look::Last, next_try),
        Some(_) if !was_lookup => (if is_drastic { Look::No } else { Look::First }, next_try),
        Some(_) if !charged && !is_permanent => (record.progress.look, next_try),
        Some(_) if !is_spent && record.progress.look != Look::Last => {
            (Look::No, if record.may_call_at(now) { now } else { next_try })
        }
        None if !record.may_call_at(next_try) => {
            return draft.escalate(Cause::Unknown, format!("{KEY_EXPIRED}. The last error: {detail}"));
        }
        None if !is_spent => (Look::No, next_try),
        Some(_) | None => {
            let cause = if record.may_call_at(now) { Cause::Spent } else { Cause::Unknown };
            return draft.give_up(cause, detail);
        }
    };
    draft.record.progress.look = look;
    if retry_after.is_some()
        && draft.time_limit.into_iter().chain([later(now, LONGEST_WAIT)]).any(|limit| next_try > limit)
    {
        draft.record.progress.not_before = Some(next_try);
        let until = time(next_try);
        draft.give_up(
            Cause::RetryAfter,
            format!("{detail}; the provider asks to wait until {until}, which is too late"),
        );
    } else {
        again(draft, detail, next_try);
    }
}

/// Leaves the phase for another attempt at `next_try`, if its budgets allow one.
fn again(draft: &mut Draft, error: String, next_try: Timestamp) {
    let progress = &mut draft.record.progress;
    progress.not_before = Some(next_try);
    let is_late = progress.look != Look::Last && draft.time_limit.is_some_and(|limit| next_try > limit);
    match draft.used_share() {
        Some(share) => {
            draft.give_up(Cause::Budget, format!("its share of {share} calls is used up. The last error: {error}"))
        }
        None if is_late => draft.run_out_of_time(&format!(". The last error: {error}")),
        None => {
            draft.reason = Some(error);
            draft.activate(Happening::Attempt);
        }
    }
}

fn wait(draft: &mut Draft, whom: &str, within: Duration) {
    let until = later(draft.now, within);
    let wait = Wait { whom: one_line(whom, 64), until: draft.time_limit.map_or(until, |limit| limit.min(until)) };
    draft.reason = Some(format!("waits for {}", wait.whom));
    draft.stand(Stage::Waiting, Happening::Wait);
    (draft.record.progress.wait, draft.record.progress.not_before) = (Some(wait), None);
}

fn with_last_error(draft: &Draft, latest: &str) -> String {
    draft.record.progress.error.as_ref().map_or_else(|| latest.to_owned(), |error| format!("{error}; {latest}"))
}

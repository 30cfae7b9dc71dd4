//! All that can happen next. Providers and people tell the truth, when they are heard.

use amends_core::{
    Cancel, CancelMode, Evidence, Json, Phase, Timestamp, later,
    rules::{self, Attempt, AttemptKind, Obstacle, Offer, Outcome, Pending, RetryAfter, Review, Setback},
    wire::{Action, Decision, ManualReceipt},
};

use crate::{
    promises::{Breach, require},
    state::{Call, MINUTE, Model, State, Truth, View, Work},
};

#[derive(Debug, Clone)]
pub(crate) enum Move {
    Call(Work, AttemptKind, Fate),
    Reply(Work),
    /// A provider ends work that it had under way, and its webhook says how.
    Finish(Work, bool),
    Tick(Timestamp),
    Cancel(CancelMode),
    Lag(usize),
    Hear(usize, View),
    CatchUp(usize),
    Answer(Offer, bool),
    /// Nothing would happen by itself.
    Rest,
    Disturbance(Box<Move>),
}

/// What becomes of a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Sound,
    Refused,
    ReplyLost,
    /// It times out on its way, and may still arrive.
    Delayed,
    Accepted,
    Forbidden,
    Throttled,
    Reviewed,
}

/// What a caller hears.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reply {
    Yes,
    No,
    NotFound,
    Timeout,
    Later,
    Forbidden,
    Throttled,
    Review,
}

impl Model {
    pub(crate) fn moves(&mut self, state: &State) -> Vec<Move> {
        let (mut usual, mut unusual, mut timers) = (Vec::new(), Vec::new(), Vec::new());
        for (service, standing) in state.services.iter().enumerate() {
            let (saga, flow) = (self.view(state, service), &self.flow);
            timers.extend(standing.review_at);
            for (step, record) in
                saga.owned_by(flow, &self.services[service]).filter(|(_, record)| record.state.is_active())
            {
                let (work, due): (Work, _) = (
                    (step.into(), record.state.phase().unwrap()),
                    record.progress.not_before.filter(|&due| due > state.now),
                );
                let is_free = !state.calls.contains_key(&work);
                timers.extend(due.filter(|_| is_free));
                if let Some(attempt_kind) =
                    rules::attempt_kind(flow, &saga, step, work.1, state.now).filter(|_| is_free && due.is_none())
                {
                    usual.push(Move::Call(work.clone(), attempt_kind, Fate::Sound));
                    unusual.extend(
                        fates(attempt_kind, state.truth.get(&work))
                            .iter()
                            .map(|&fate| Move::Call(work.clone(), attempt_kind, fate)),
                    );
                }
            }
            match &standing.unheard {
                Some(unheard) if !unheard.is_empty() => usual
                    .extend(unheard.iter().map(|&event| Move::Hear(service, event)).chain([Move::CatchUp(service)])),
                Some(_) => {}
                None => unusual.push(Move::Lag(service)),
            }
        }
        usual.extend(state.calls.keys().cloned().map(Move::Reply));
        let (tick, is_still) = (timers.into_iter().min().map(Move::Tick), usual.is_empty());
        if is_still {
            usual.push(tick.unwrap_or(Move::Rest));
            unusual.retain(|_| state.services.iter().any(|service| service.review_at.is_some()));
            let offers = rules::offers(&self.flow.clone(), &self.whole(state), state.now);
            for offer in offers.into_iter().filter(|offer| state.answers > 0 && offer.action != Action::Stop) {
                let is_open = matches!(offer.action, Action::Receipt | Action::Accept);
                usual.extend(
                    [Move::Answer(offer.clone(), true)]
                        .into_iter()
                        .chain(is_open.then_some(Move::Answer(offer, false))),
                );
            }
        } else {
            unusual.extend(tick);
            let starter = self.view(state, self.service(self.flow.starter()));
            unusual.extend(
                [CancelMode::Undo, CancelMode::Keep]
                    .map(Move::Cancel)
                    .into_iter()
                    .filter(|_| starter.cancels.is_empty()),
            );
        }
        let underway = state
            .truth
            .iter()
            .filter(|(_, truth)| matches!(truth, Truth::Underway(_) | Truth::ByHand { is_underway: true }));
        usual.extend(
            underway
                .filter(|_| is_still)
                .flat_map(|(work, _)| [true, false].map(|yes| Move::Finish(work.clone(), yes))),
        );
        usual.extend(
            unusual.into_iter().filter(|_| state.disturbances > 0).map(|unusual| Move::Disturbance(unusual.into())),
        );
        usual
    }

    pub(crate) fn make(&mut self, state: &State, chosen: &Move) -> Result<State, Breach> {
        let (mut state, now) = (state.clone(), state.now);
        match chosen {
            Move::Disturbance(chosen) => {
                return self.make(&State { disturbances: state.disturbances - 1, ..state }, chosen);
            }
            Move::Call(work, attempt_kind, fate) => {
                let reply = self.call(&mut state, work, *attempt_kind, *fate)?;
                state.calls.insert(work.clone(), Call { attempt_kind: *attempt_kind, began: now, reply });
                // Things happen while one call is on its way, for as long as a disturbance can be among them.
                if state.calls.len() > 1 || state.disturbances == 0 {
                    return self.make(&state, &Move::Reply(work.clone()));
                }
            }
            Move::Reply(work) => {
                let Call { attempt_kind, began, reply } = state.calls.remove(work).unwrap();
                let attempt =
                    Attempt { attempt_kind, began, called: reply != Reply::Review, allowed: 2, pause: MINUTE };
                self.conclude(&mut state, work, reply, Some(&attempt))?;
            }
            Move::Finish(work, yes) => {
                let next = match state.truth[work] {
                    Truth::Underway(since) if *yes => Truth::Done(since),
                    Truth::Underway(_) => Truth::Refused,
                    _ => Truth::ByHand { is_underway: false },
                };
                state.truth.insert(work.clone(), next);
                self.conclude(&mut state, work, if *yes { Reply::Yes } else { Reply::No }, None)?;
            }
            Move::Tick(moment) => {
                state.now = *moment;
                for service in 0..self.services.len() {
                    if state.services[service].review_at.is_some_and(|due| due <= *moment) {
                        state.has_cause_to_stop = true;
                        self.react(&mut state, service, false)?;
                    }
                }
            }
            Move::Cancel(mode) => {
                state.has_cause_to_stop = true;
                let request = Cancel { mode: *mode, at: now, reason: String::new(), author: None };
                self.change(&mut state, self.service(self.flow.starter()), |flow, saga| {
                    rules::cancel(flow, saga, request)
                })?;
            }
            Move::Lag(service) => state.services[*service].unheard = Some([].into()),
            Move::Hear(service, event) => self.hear(&mut state, *service, *event)?,
            Move::CatchUp(service) => {
                for event in state.services[*service].unheard.take().unwrap().into_iter().rev() {
                    self.hear(&mut state, *service, event)?;
                }
            }
            Move::Answer(offer, yes) => self.answer(&mut state, offer, *yes)?,
            Move::Rest => self.check_rest(&state)?,
        }
        Ok(state)
    }

    fn call(&mut self, state: &mut State, work: &Work, attempt_kind: AttemptKind, fate: Fate) -> Result<Reply, Breach> {
        let (known, now) = (state.truth.get(work).copied(), state.now);
        let (truth, reply) = match (fate, attempt_kind, known) {
            (Fate::Forbidden, ..) => return Ok(Reply::Forbidden),
            (Fate::Throttled, ..) => return Ok(Reply::Throttled),
            (Fate::Reviewed, ..) => return Ok(Reply::Review),
            (Fate::ReplyLost, AttemptKind::LookUp, _) => return Ok(Reply::Timeout),
            (_, AttemptKind::LookUp, Some(Truth::Done(_))) => return Ok(Reply::Yes),
            (_, AttemptKind::LookUp, Some(Truth::Refused)) => return Ok(Reply::No),
            (_, AttemptKind::LookUp, _) => return Ok(Reply::NotFound),
            // What stood in the way of the last try has been mended by whoever retried it.
            (Fate::Refused, ..) => (Truth::Refused, Reply::No),
            (Fate::Delayed, ..) => (Truth::Underway(now), Reply::Timeout),
            (Fate::Accepted, ..) => (Truth::Underway(now), Reply::Later),
            (_, _, Some(Truth::Underway(since) | Truth::Done(since))) => (Truth::Done(since), Reply::Yes),
            _ => (Truth::Done(now), Reply::Yes),
        };
        self.check_call(state, work, attempt_kind, known)?;
        state.truth.insert(work.clone(), truth);
        Ok(if fate == Fate::ReplyLost { Reply::Timeout } else { reply })
    }

    fn conclude(
        &mut self,
        state: &mut State,
        (step, phase): &Work,
        reply: Reply,
        attempt: Option<&Attempt>,
    ) -> Result<(), Breach> {
        let setback = Setback { charged: true, ..Setback::default() };
        let outcome = match reply {
            Reply::Yes => Outcome::Succeeded {
                output: Json::null(),
                evidence: Evidence { reference: Some("R".to_owned()), note: None },
            },
            Reply::No if *phase == Phase::Forward => {
                Outcome::Rejected { reason: String::new(), rejection: Json::null() }
            }
            Reply::No => Outcome::Obstructed(Obstacle::Refused(String::new())),
            Reply::NotFound => Outcome::NotFound,
            Reply::Timeout => Outcome::Setback(Setback { in_doubt: true, ..setback }),
            Reply::Forbidden => Outcome::Setback(Setback { is_permanent: true, ..setback }),
            Reply::Throttled => {
                Outcome::Setback(Setback { retry_after: Some(RetryAfter::In(70 * MINUTE)), ..Setback::default() })
            }
            Reply::Later => Outcome::Pending(Pending { whom: String::new(), within: 5 * MINUTE, is_question: false }),
            Reply::Review => {
                Outcome::Review(Review { reason: String::new(), digest: "d".to_owned(), within: 5 * MINUTE })
            }
        };
        let has_a_policy = self.flow.step(step).unwrap().declaration().if_spent.is_some();
        state.has_cause_to_stop |= reply == Reply::No || (has_a_policy && reply != Reply::Yes);
        let now = state.now;
        self.change(state, self.owner(step), |flow, saga| {
            drop(rules::conclude(flow, saga, (step, *phase), outcome, attempt, now))
        })
    }

    fn answer(&mut self, state: &mut State, offer: &Offer, yes: bool) -> Result<(), Breach> {
        let (word, now, service) = (|| "seen".to_owned(), state.now, self.service(&offer.service));
        let before = self.view(state, service);
        let work: Option<Work> =
            offer.step.as_deref().map(Into::into).zip(offer.phase).filter(|_| offer.action == Action::Receipt);
        let truth = work.as_ref().and_then(|work| state.truth.get(work).copied());
        if work.is_some() && !yes && truth.is_some_and(|truth| truth != Truth::Refused) {
            return Ok(());
        }
        let receipt = ManualReceipt {
            happened: yes,
            target: word(),
            observed: word(),
            action: word(),
            reference: None,
            evidence: word(),
            limits: word(),
        };
        let decision = Decision {
            version: Some(offer.version),
            digest: offer.digest.clone(),
            option: offer.options.first().cloned(),
            review_at: yes.then(|| later(now, MINUTE)),
            receipt: Some(receipt),
            reason: Some(word()),
            author: (offer.action == Action::Approve).then(|| "an approver".to_owned()),
            ..Decision::default()
        };
        let (command, mut saga) = ((&*offer.service, offer.step.as_deref()), (*before).clone());
        if let Err(refusal) = rules::apply_command(&self.flow, &mut saga, command, (offer.action, &decision), now) {
            require(
                offer.action == Action::Receipt,
                format_args!("`{}` was on offer, and was refused: {refusal}", offer.action),
            )?;
            return require(saga == *before, "a refusal changed something");
        }
        if let Some(work) = work.filter(|_| yes && !matches!(truth, Some(Truth::Done(_) | Truth::ByHand { .. }))) {
            state.truth.insert(work, Truth::ByHand { is_underway: matches!(truth, Some(Truth::Underway(_))) });
        }
        state.answers -= 1;
        state.has_cause_to_stop |= matches!(
            offer.action,
            Action::Refuse | Action::Receipt | Action::Cancel | Action::TakeBack | Action::Correct
        );
        self.change(state, service, |_, view| *view = saga)
    }
}

fn fates(attempt_kind: AttemptKind, truth: Option<&Truth>) -> &'static [Fate] {
    use Fate::*;
    match (attempt_kind, truth) {
        (AttemptKind::LookUp, _) => &[ReplyLost, Forbidden],
        (_, None | Some(Truth::Refused)) => &[Refused, ReplyLost, Delayed, Accepted, Forbidden, Throttled, Reviewed],
        _ => &[ReplyLost, Forbidden, Throttled, Reviewed],
    }
}

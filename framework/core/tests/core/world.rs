//! Services that hear of each other at once, on one clock.

use std::time::Duration;

use amends_core::{
    Cancel, CancelMode, Cause, Declaration, Flow, Phase, Saga, StepDeclaration,
    StepKind::{Hold, Pivot, Retried, Undoable},
    StepState, Term, Terms, Timestamp, later,
    rules::{self, Attempt, AttemptKind, Cancelled, Outcome, Owner, Status},
    wire::{Action, Decision, ManualReceipt},
};

use crate::{NOW, declare, start, step, succeeded};

pub(crate) const MINUTE: Duration = Duration::from_secs(60);

pub(crate) struct World {
    pub(crate) flow: Flow,
    pub(crate) saga: Saga,
    pub(crate) now: Timestamp,
    /// Steps whose calls are on their way.
    pub(crate) in_flight: Vec<&'static str>,
    terms: Terms,
    heard_at: Timestamp,
}

/// A provider that honours a key for an hour.
pub(crate) fn external() -> Terms {
    Terms { external: true, repeat_seconds: 3600, ..Terms::default() }
}

/// Each hold lasts ten minutes, with a margin of two.
pub(crate) fn terms_of(flow: &Flow, step: &str, terms: &Terms) -> Terms {
    Terms { hold: (flow.step(step).unwrap().kind() == Hold).then(|| Term::of(10 * MINUTE)), ..terms.clone() }
}

pub(crate) fn trip() -> Declaration {
    declare([
        step(Undoable, "flight", &[]),
        step(Undoable, "hotel", &["flight"]),
        step(Undoable, "car", &["hotel"]),
        step(Pivot, "pay", &["car"]),
        step(Retried, "email", &["pay"]),
    ])
}

pub(crate) fn by_hand(happened: bool) -> Decision {
    let word = || "seen".to_owned();
    let receipt = ManualReceipt {
        happened,
        target: word(),
        observed: word(),
        action: word(),
        reference: None,
        evidence: word(),
        limits: word(),
    };
    Decision { receipt: Some(receipt), reason: Some(word()), ..Decision::default() }
}

impl World {
    pub(crate) fn new<const N: usize>(steps: [StepDeclaration; N]) -> Self {
        Self::under(declare(steps), external())
    }

    pub(crate) fn trip() -> Self {
        Self::under(trip(), external())
    }

    pub(crate) fn under(declaration: Declaration, terms: Terms) -> Self {
        let flow = Flow::try_from(declaration).unwrap();
        let mut world = Self { saga: start(&flow), flow, now: NOW, in_flight: Vec::new(), terms, heard_at: NOW };
        world.advance();
        world
    }

    /// Lets time pass, with every timer firing when it is due.
    pub(crate) fn pass(&mut self, time: Duration) -> &mut Self {
        let end = later(self.now, time);
        while let Some(due) = self.advance().filter(|&due| due <= end) {
            self.now = due;
        }
        self.now = end;
        self
    }

    /// Makes every move that is open, and returns when the next falls due.
    pub(crate) fn advance(&mut self) -> Option<Timestamp> {
        let (flow, terms) = (&self.flow, |step: &str| terms_of(&self.flow, step, &self.terms));
        loop {
            let (before, mut next) = (self.saga.clone(), Vec::new());
            for service in flow.participants() {
                let idle: Vec<_> =
                    self.saga.steps.keys().filter(|step| !self.in_flight.contains(&step.as_str())).cloned().collect();
                let owner = Owner { service, terms: &terms, idle: &idle, heard_at: self.heard_at };
                next.extend(rules::advance(flow, &mut self.saga, &owner, self.now).review_at);
                if self.saga != before {
                    self.heard_at = self.now;
                }
            }
            if self.saga == before {
                return next.into_iter().min();
            }
        }
    }

    pub(crate) fn attempt_kind(&self, step: &str) -> Option<AttemptKind> {
        rules::attempt_kind(&self.flow, &self.saga, step, self.saga.state(step).phase()?, self.now)
    }

    /// Ends an attempt, one of three that are allowed a minute apart.
    #[track_caller]
    pub(crate) fn end(&mut self, step: &str, outcome: Outcome) -> &mut Self {
        let (phase, attempt_kind) =
            (self.saga.state(step).phase().unwrap(), self.attempt_kind(step).unwrap_or(AttemptKind::Perform));
        let attempt = Attempt { attempt_kind, began: self.now, called: true, allowed: 3, pause: MINUTE };
        rules::conclude(&self.flow, &mut self.saga, (step, phase), outcome, Some(&attempt), self.now).unwrap();
        self.in_flight.retain(|other| *other != step);
        self.heard_at = self.now;
        self.advance();
        self
    }

    #[track_caller]
    pub(crate) fn finish(&mut self, steps: &[&str]) -> &mut Self {
        steps.iter().fold(self, |world, step| world.end(step, succeeded()))
    }

    /// Hears of a step's outcome with no attempt.
    pub(crate) fn hear(&mut self, step: &str, outcome: Outcome) -> &mut Self {
        rules::conclude(&self.flow, &mut self.saga, (step, Phase::Forward), outcome, None, self.now);
        self.advance();
        self
    }

    pub(crate) fn cancel(&mut self, mode: CancelMode) -> Cancelled {
        let request = Cancel { mode, at: self.now, reason: "changed plans".to_owned(), author: None };
        let answer = rules::cancel(&self.flow, &mut self.saga, request);
        self.advance();
        answer
    }

    /// Takes up an offer for `step`.
    #[track_caller]
    pub(crate) fn ask(&mut self, step: &str, action: Action, decision: Decision) -> &mut Self {
        let offers = rules::offers(&self.flow, &self.saga, self.now);
        let offer = offers
            .iter()
            .find(|offer| (offer.step.as_deref(), offer.action) == (Some(step), action))
            .expect("it is not on offer");
        let decision = Decision { version: Some(offer.version), digest: offer.digest.clone(), ..decision };
        rules::apply_command(&self.flow, &mut self.saga, (&offer.service, Some(step)), (action, &decision), self.now)
            .unwrap();
        self.advance();
        self
    }

    pub(crate) fn offered(&self) -> Vec<Action> {
        rules::offers(&self.flow, &self.saga, self.now).iter().map(|offer| offer.action).collect()
    }

    pub(crate) fn causes(&self) -> Vec<Cause> {
        self.saga.steps.values().flat_map(|record| record.troubles.values()).map(|trouble| trouble.cause).collect()
    }

    #[track_caller]
    pub(crate) fn expect(&mut self, states: &[StepState], status: Status) -> &mut Self {
        let found: Vec<_> = rules::steps(&self.flow, &self.saga).iter().map(|step| step.state).collect();
        assert_eq!((&found[..], rules::status(&self.flow, &self.saga)), (states, status));
        self
    }
}

//! Random flows, played by services that hear of each other late, twice and out of order.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use amends_core::{
    Cancel, CancelMode, Flow, Lookup, Phase, Policy, Repetition, Saga, StepDeclaration, StepKind, StepRecord,
    StepState, Terms, Timestamp, later,
    rules::{self, Attempt, AttemptKind, Obstacle, Outcome, Owner, Pending, Review, Status},
    wire::Decision,
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    NOW, declare, not_sent, rejected, start, succeeded, timed_out,
    world::{MINUTE, by_hand, external, terms_of},
};

const SERVICES: [&str; 3] = ["starter", "left", "right"];

#[derive(Debug, Clone)]
enum Move {
    Deliver {
        event: Index,
        to: Index,
    },
    Attempt {
        step: Index,
        result: u8,
    },
    TakeOffer {
        offer: Index,
        yes: bool,
    },
    /// A webhook, however late and whatever it says.
    Answer {
        step: Index,
        undo: bool,
        yes: bool,
    },
    Cancel(CancelMode),
    Wait(Duration),
}

struct Play<'a> {
    flow: &'a Flow,
    views: BTreeMap<&'a str, Saga>,
    events: Vec<Saga>,
    now: Timestamp,
}

impl<'a> Play<'a> {
    /// Makes the moves, then lets every event arrive, every attempt succeed and every timer fire.
    fn run(flow: &'a Flow, moves: &[Move]) -> Self {
        let views = SERVICES.iter().map(|&service| (service, start(flow))).collect();
        let mut play = Self { flow, views, events: vec![start(flow)], now: NOW };
        moves.iter().for_each(|chosen| play.make(chosen));
        loop {
            let (known, all) = (play.events.len(), play.all());
            let timers = SERVICES.map(|service| play.act(service, |view| view.merge(&all).map(|_| false).unwrap()));
            all.steps.keys().for_each(|step| play.attempt(step, 0));
            match timers.into_iter().flatten().min() {
                _ if play.events.len() > known => assert!(known < 1000, "it never comes to rest"),
                Some(due) => play.now = due,
                None => return play,
            }
        }
    }

    /// What the console would know.
    fn all(&self) -> Saga {
        self.views.values().fold(start(self.flow), |mut all, view| all.merge(view).map(|_| all).unwrap())
    }

    fn make(&mut self, chosen: &Move) {
        let (flow, now) = (self.flow, self.now);
        match *chosen {
            Move::Deliver { event, to } => {
                let event = event.get(&self.events[self.events.len().saturating_sub(5)..]).clone();
                self.act(to.get::<&str>(&SERVICES), |view| view.merge(&event).map(|_| false).unwrap());
            }
            Move::Attempt { step, result } => {
                let active: Vec<_> =
                    self.all().steps.into_iter().filter(|(_, record)| record.state.is_active()).collect();
                active
                    .get(step.index(active.len().max(1)))
                    .into_iter()
                    .for_each(|(step, _)| self.attempt(step, result));
            }
            Move::TakeOffer { offer, yes } => {
                let offers: Vec<_> =
                    rules::offers(flow, &self.all(), now).into_iter().filter(|offer| offer.step.is_some()).collect();
                let Some(offer) = offers.get(offer.index(offers.len().max(1))) else { return };
                let decision = Decision {
                    version: Some(offer.version),
                    digest: offer.digest.clone(),
                    review_at: yes.then(|| later(now, MINUTE)),
                    ..by_hand(yes)
                };
                self.act(&offer.service, |view| {
                    let before = view.clone();
                    let obeyed = rules::apply_command(
                        flow,
                        view,
                        (&offer.service, offer.step.as_deref()),
                        (offer.action, &decision),
                        now,
                    );
                    assert!(obeyed.is_ok() || *view == before, "a refusal changed something");
                    obeyed.is_ok()
                });
            }
            Move::Answer { step, undo, yes } => {
                let phase = if undo { Phase::Compensation } else { Phase::Forward };
                let has_begun =
                    |record: &StepRecord| record.terms.external && (!undo || record.state.phase() == Some(phase));
                let begun: Vec<_> = self.all().steps.into_iter().filter(|(_, record)| has_begun(record)).collect();
                let Some((step, _)) = begun.get(step.index(begun.len().max(1))) else { return };
                let no = if undo { Outcome::Obstructed(Obstacle::Refused(String::new())) } else { rejected() };
                let outcome = if yes { succeeded() } else { no };
                self.act(flow.step(step).unwrap().owner(), |view| {
                    rules::conclude(flow, view, (step, phase), outcome, None, now).is_some()
                });
            }
            Move::Cancel(mode) => {
                let request = Cancel { mode, at: now, reason: String::new(), author: None };
                self.act("starter", |view| rules::cancel(flow, view, request) == rules::Cancelled::Requested);
            }
            Move::Wait(time) => self.now = later(now, time),
        }
    }

    fn attempt(&mut self, step: &str, result: u8) {
        let (flow, now, within) = (self.flow, self.now, 3 * MINUTE);
        self.act(flow.step(step).unwrap().owner(), |view| {
            let Some(phase) = view.state(step).phase() else { return false };
            let Some(attempt_kind) = rules::attempt_kind(flow, view, step, phase, now) else { return false };
            let outcome = match result {
                0..12 => succeeded(),
                12 if phase == Phase::Forward => rejected(),
                12 => Outcome::Obstructed(Obstacle::Refused(String::new())),
                _ if attempt_kind == AttemptKind::LookUp => Outcome::NotFound,
                13..16 => timed_out(result == 15),
                16 => not_sent(true),
                17 | 18 => Outcome::Pending(Pending { whom: String::new(), within, is_question: result == 17 }),
                _ => Outcome::Review(Review { reason: String::new(), digest: String::new(), within }),
            };
            let attempt = Attempt { attempt_kind, began: now, called: true, allowed: 2, pause: Duration::ZERO };
            rules::conclude(flow, view, (step, phase), outcome, Some(&attempt), now).is_some()
        });
    }

    /// Changes one service's view, lets it move, and returns its next timer.
    fn act(&mut self, service: &str, change: impl FnOnce(&mut Saga) -> bool) -> Option<Timestamp> {
        let (flow, view) = (self.flow, self.views.get_mut(service).unwrap());
        let changed = change(view);
        let terms =
            Terms { lookup: (service == "left").then_some(Lookup::Plain), voids: service == "right", ..external() };
        let idle: Vec<_> = view.steps.keys().cloned().collect();
        let owner = Owner { service, terms: &|step| terms_of(flow, step, &terms), idle: &idle, heard_at: NOW };
        let moves = rules::advance(flow, view, &owner, self.now);
        if changed || !moves.entries.is_empty() {
            self.events.push(view.clone());
        }
        moves.review_at
    }
}

/// Up to five steps with random edges and options, then perhaps a pivot and a step after it.
pub(crate) fn flows() -> impl Strategy<Value = Flow> {
    use StepKind::*;
    let (owner, kind) =
        (|| select(&SERVICES[..]), select(&[Undoable, Undoable, Undoable, Correctable, Kept, Hold][..]));
    let steps = (vec((owner(), kind, any::<u8>(), 0..12u8), 1..=5), vec(owner(), 0..=2)).prop_map(|(early, late)| {
        let (names, mut steps) = (["a", "b", "c", "d", "e"], Vec::<StepDeclaration>::new());
        for (index, &(owner, kind, edges, option)) in early.iter().enumerate() {
            let after: Vec<_> = (0..index).filter(|bit| edges >> bit & 1 == 1).map(|bit| names[bit]).collect();
            let mut step = StepDeclaration::new(kind, names[index], owner, &after);
            match (option, steps.last_mut()) {
                (0, _) => step.repetition = Repetition::Each,
                (1, _) => step.repetition = Repetition::When,
                (2, _) => (step.if_rejected, step.if_spent) = (Some(Policy::Ask), Some(Policy::Compensate)),
                (3 | 4, Some(last)) => {
                    (last.if_rejected, last.if_spent, step.instead_of) =
                        (Some(Policy::GoOn), Some(Policy::GoOn), Some(last.name.clone()));
                    step.after.push(last.name.clone());
                }
                (5 | 6, Some(last)) if last.kind == Undoable && kind.has_undo() => {
                    step.undo_needs.push(last.name.clone())
                }
                _ => {}
            }
            steps.push(step);
        }
        let rest = [(Pivot, "pivot", &names[..early.len()]), (Retried, "tail", &["pivot"][..])];
        steps.extend(
            rest.iter().zip(late).map(|(&(kind, name, after), owner)| StepDeclaration::new(kind, name, owner, after)),
        );
        steps
    });
    steps.prop_map(|steps| Flow::try_from(declare(steps)).unwrap())
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        40 => any::<(Index, Index)>().prop_map(|(event, to)| Move::Deliver { event, to }),
        20 => (any::<Index>(), 0..20u8).prop_map(|(step, result)| Move::Attempt { step, result }),
        8 => any::<(Index, bool)>().prop_map(|(offer, yes)| Move::TakeOffer { offer, yes }),
        3 => any::<(Index, bool, bool)>().prop_map(|(step, undo, yes)| Move::Answer { step, undo, yes }),
        2 => (1..10u32).prop_map(|minutes| Move::Wait(minutes * MINUTE)),
        1 => select(&[CancelMode::Keep, CancelMode::Undo, CancelMode::TakeBack][..]).prop_map(Move::Cancel),
    ];
    vec(one, 0..120)
}

pub(crate) fn runner() -> TestRunner {
    let cases = std::env::var("PROPTEST_CASES").map_or(400, |cases| cases.parse().unwrap());
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1041), failure_persistence: None, ..Config::default() })
}

#[test]
fn a_view_is_the_same_under_any_order_and_duplication_of_events() {
    let deliveries = vec(any::<Index>(), 0..60);
    let property = |(flow, moves, repeats, shuffle): (Flow, Vec<Move>, Vec<Index>, Vec<Index>)| {
        let play = Play::run(&flow, &moves);
        let mut events: Vec<_> = play.events.iter().chain(repeats.iter().map(|i| i.get(&play.events))).collect();
        for (from, to) in (0..events.len()).zip(shuffle.iter().cycle()) {
            let to = to.index(events.len());
            events.swap(from, to);
        }
        let mut view = events[0].clone();
        for event in events {
            view.merge(event).unwrap();
        }
        for (service, theirs) in &play.views {
            prop_assert_eq!(&view, theirs, "{} sees another saga", service);
        }
        Ok(())
    };
    runner().run(&(flows(), moves(), deliveries.clone(), deliveries), property).unwrap();
}

#[test]
fn at_rest_a_saga_has_ended_or_has_something_on_offer_and_the_pivot_decided_it() {
    let reached = RefCell::new(HashSet::new());
    let property = |(flow, moves): (Flow, Vec<Move>)| {
        let play = Play::run(&flow, &moves);
        let (last, offers) = (&play.all(), rules::offers(&flow, &play.all(), play.now));
        let status = rules::status(&flow, last);
        let has_a_way_on = status == Status::InterventionRequired && offers.iter().any(|offer| offer.phase.is_some());
        prop_assert!(status.has_ended() || has_a_way_on, "at rest while {}: {:#?}", status, last);

        let pivot = flow.steps().iter().find(|step| step.kind() == StepKind::Pivot).unwrap();
        let is_taken_back = last.cancels.last().is_some_and(|cancel| cancel.mode == CancelMode::TakeBack);
        let pivot_won = last.state(pivot.name()) == StepState::Done && !is_taken_back;
        for (name, record) in &last.steps {
            let (step, state) = (flow.step(name).unwrap(), record.state);
            let is_undone = step.kind() == StepKind::Undoable && state.phase() == Some(Phase::Compensation);
            prop_assert!(!(pivot_won && (is_undone || state == StepState::Skipped)), "{} is {}", name, state);
            prop_assert!(pivot_won || state.phase() != Some(Phase::Confirmation));
            let once_skipped = play.events.iter().any(|view| view.state(name) == StepState::Skipped);
            prop_assert_eq!(once_skipped, state == StepState::Skipped);
            if matches!(status, Status::Failed | Status::Compensated) && step.kind().has_undo() {
                prop_assert!(state != StepState::Done && !record.in_doubt(), "{} is {}", name, state);
            }
            prop_assert!(!(is_undone && status == Status::Stopped));
            if is_undone
                && state == StepState::Compensated
                && !record.by_hand.contains(&Phase::Compensation)
                && record.progress.attempts > 0
            {
                let mut needed =
                    step.declaration().undo_needs.iter().flat_map(|other| last.names(flow.step(other).unwrap()));
                prop_assert!(needed.all(|other| !matches!(last.state(&other), StepState::Done | StepState::Residual)));
            }
        }
        reached.borrow_mut().insert(status);
        Ok(())
    };
    runner().run(&(flows(), moves()), property).unwrap();
    let at_rest = Status::ALL.into_iter().filter(|status| !matches!(status, Status::Running | Status::Compensating));
    assert_eq!(reached.into_inner(), at_rest.collect());
}

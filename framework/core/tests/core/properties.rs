//! Random flows, played by services that hear of each other late, twice and out of order.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use amends_core::{
    Flow, Phase, Saga, StepDeclaration, StepKind, StepState,
    rules::{self, Status},
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{NOW, declare, rejected, start, succeeded, timed_out};

const SERVICES: [&str; 3] = ["starter", "left", "right"];

#[derive(Debug, Clone)]
enum Move {
    Deliver { event: Index, to: Index },
    Attempt { step: Index, result: u8 },
    Retry(Index),
    Cancel,
}

struct Play<'a> {
    flow: &'a Flow,
    views: BTreeMap<&'a str, Saga>,
    events: Vec<Saga>,
}

impl<'a> Play<'a> {
    /// Makes the moves, then lets every event arrive and every attempt succeed.
    fn run(flow: &'a Flow, moves: &[Move]) -> Self {
        let views = SERVICES.iter().map(|&service| (service, start(flow))).collect();
        let mut play = Self { flow, views, events: vec![start(flow)] };
        moves.iter().for_each(|chosen| play.make(chosen));
        loop {
            let known = play.events.len();
            for service in SERVICES {
                (0..known).for_each(|event| play.deliver(event, service));
            }
            (0..flow.steps().len()).for_each(|step| play.attempt(step, 0));
            if play.events.len() == known {
                return play;
            }
        }
    }

    fn make(&mut self, chosen: &Move) {
        let steps = self.flow.steps();
        match *chosen {
            Move::Deliver { event, to } => self.deliver(event.index(self.events.len()), to.get::<&str>(&SERVICES)),
            Move::Attempt { step, result } => self.attempt(step.index(steps.len()), result),
            Move::Retry(step) => self.act(step.get(steps).owner(), |flow, view| {
                rules::resume(flow, view, step.get(steps).name(), NOW).is_ok()
            }),
            Move::Cancel => {
                self.act("starter", |flow, view| rules::cancel(flow, view, "", NOW) == rules::Cancelled::Requested);
            }
        }
    }

    fn deliver(&mut self, event: usize, to: &str) {
        self.views.get_mut(to).unwrap().merge(&self.events[event]).unwrap();
        self.act(to, |_, _| false);
    }

    fn attempt(&mut self, step: usize, result: u8) {
        let step = &self.flow.steps()[step];
        let outcome = match result {
            0..6 => succeeded(),
            6 => rejected(),
            last => timed_out(last == 9),
        };
        self.act(step.owner(), |flow, view| {
            let phase = view.state(step.name()).phase();
            phase.is_some_and(|phase| rules::conclude(flow, view, step.name(), phase, outcome, NOW).is_ok())
        });
    }

    fn act(&mut self, service: &str, change: impl FnOnce(&Flow, &mut Saga) -> bool) {
        let view = self.views.get_mut(service).unwrap();
        let changed = change(self.flow, view);
        if !rules::advance(self.flow, view, service, Duration::ZERO, NOW).entries.is_empty() || changed {
            self.events.push(view.clone());
        }
    }
}

/// Up to five steps with random edges, then perhaps a pivot and a step after it.
fn flows() -> impl Strategy<Value = Flow> {
    let owner = || prop::sample::select(&SERVICES[..]);
    (vec((owner(), any::<u8>(), prop::bool::weighted(0.2)), 1..=5), vec(owner(), 0..=2)).prop_map(|(early, late)| {
        let names = ["a", "b", "c", "d", "e"];
        let mut steps = Vec::new();
        for (index, &(owner, edges, kept)) in early.iter().enumerate() {
            let after: Vec<_> = (0..index).filter(|bit| edges >> bit & 1 == 1).map(|bit| names[bit]).collect();
            let kind = if kept { StepKind::Kept } else { StepKind::Undoable };
            steps.push(StepDeclaration::new(kind, names[index], owner, &after));
        }
        let rest = [(StepKind::Pivot, "pivot", &names[..early.len()]), (StepKind::Retried, "tail", &["pivot"][..])];
        steps.extend(
            rest.iter().zip(late).map(|(&(kind, name, after), owner)| StepDeclaration::new(kind, name, owner, after)),
        );
        Flow::try_from(declare(steps)).unwrap()
    })
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        30 => any::<(Index, Index)>().prop_map(|(event, to)| Move::Deliver { event, to }),
        30 => (any::<Index>(), 0..10u8).prop_map(|(step, result)| Move::Attempt { step, result }),
        4 => any::<Index>().prop_map(Move::Retry),
        1 => Just(Move::Cancel),
    ];
    vec(one, 0..80)
}

fn runner() -> TestRunner {
    TestRunner::new(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1041),
        failure_persistence: None,
        ..Config::default()
    })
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
fn at_rest_a_saga_has_ended_or_is_with_a_person_and_the_pivot_decided_it() {
    let reached = RefCell::new(HashSet::new());
    let property = |(flow, moves): (Flow, Vec<Move>)| {
        let play = Play::run(&flow, &moves);
        let last = &play.views["starter"];
        let status = rules::status(&flow, last);
        prop_assert!(status.has_ended() || status == Status::InterventionRequired, "at rest while {}", status);

        let pivot = flow.steps().iter().find(|step| step.kind() == StepKind::Pivot).unwrap();
        for step in flow.steps() {
            let state = last.state(step.name());
            let undone = state.phase() == Some(Phase::Compensation);
            prop_assert!(!undone || matches!(last.state(pivot.name()), StepState::Failed | StepState::Skipped));
            let once_skipped = play.events.iter().any(|view| view.state(step.name()) == StepState::Skipped);
            prop_assert_eq!(once_skipped, state == StepState::Skipped);
            if status.has_ended() && status != Status::Completed && step.kind() != StepKind::Kept {
                prop_assert!(matches!(state, StepState::Skipped | StepState::Failed | StepState::Compensated));
            }
        }
        reached.borrow_mut().insert(status);
        Ok(())
    };
    runner().run(&(flows(), moves()), property).unwrap();
    let at_rest = [Status::Completed, Status::Failed, Status::Compensated, Status::InterventionRequired];
    assert_eq!(reached.into_inner(), HashSet::from(at_rest));
}

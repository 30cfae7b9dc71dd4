//! Services that drop the news which does not concern them, and put off what can wait.

use std::collections::{BTreeMap, VecDeque};

use amends_core::{
    Cancel, CancelMode, Flow, Saga,
    StepKind::Undoable,
    StepState,
    rules::{self, Owner, Relevance, Status},
    wire::{Entry, SagaChanged},
};
use proptest::{
    option,
    prelude::*,
    sample::{Index, select},
};

use crate::{
    NOW, declare,
    properties::{flows, runner},
    rejected, start, step, succeeded,
    world::{external, terms_of, trip},
};

struct Play<'a> {
    flow: &'a Flow,
    views: BTreeMap<&'a str, Saga>,
    /// News that somebody has to act on, with its receiver.
    urgent: VecDeque<(&'a str, Saga)>,
    put_off: Vec<(&'a str, Saga)>,
    /// What each receiver made of each event, such as `hotel:done car Now`.
    verdicts: Vec<String>,
    /// The step that is rejected.
    doomed: &'a str,
}

impl<'a> Play<'a> {
    fn begin(flow: &'a Flow) -> Self {
        let views = flow.participants().map(|service| (service, start(flow))).collect();
        let (urgent, put_off, verdicts) = Default::default();
        let mut play = Self { flow, views, urgent, put_off, verdicts, doomed: "" };
        play.announce(flow.starter(), Vec::new());
        play
    }

    /// Delivers up to `most` pieces of urgent news. Every attempt that follows succeeds, unless it is doomed.
    fn run(&mut self, most: usize) {
        for _ in 0..most {
            let Some((service, news)) = self.urgent.pop_front() else { return };
            // What was put off is stored with the news that matters.
            let earlier = self.put_off.extract_if(.., |(receiver, _)| *receiver == service).map(|(_, news)| news);
            for news in earlier.chain([news]) {
                self.views.get_mut(service).unwrap().merge(&news).unwrap();
            }
            while self.advance(service) | self.attempt(service) {}
        }
    }

    fn advance(&mut self, service: &str) -> bool {
        let terms = |step: &str| terms_of(self.flow, step, &external());
        let owner = Owner { service, terms: &terms, idle: &[], heard_at: NOW };
        let entries = rules::advance(self.flow, self.views.get_mut(service).unwrap(), &owner, NOW).entries;
        !entries.is_empty() && self.announce(service, entries)
    }

    fn attempt(&mut self, service: &str) -> bool {
        let view = self.views.get_mut(service).unwrap();
        let active = view.owned_by(self.flow, service).find(|(_, record)| record.state.is_active());
        let Some((step, phase)) = active.map(|(step, record)| (step.to_owned(), record.state.phase().unwrap())) else {
            return false;
        };
        let outcome = if step == self.doomed { rejected() } else { succeeded() };
        let entry = rules::conclude(self.flow, view, (&step, phase), outcome, None, NOW);
        self.announce(service, vec![entry.unwrap()])
    }

    fn announce(&mut self, sender: &str, entries: Vec<Entry>) -> bool {
        let what = entries.last().map_or("start".to_owned(), |entry| format!("{}:{}", entry.step, entry.state));
        let news = SagaChanged { saga: self.views[sender].clone(), participants: [].into(), entries, again: false };
        for &service in self.views.keys().filter(|&&service| service != sender || news.entries.is_empty()) {
            let relevance = rules::relevance(self.flow, &news, service);
            self.verdicts.push(format!("{what} {service} {relevance:?}"));
            match relevance {
                Relevance::Now => self.urgent.push_back((service, news.saga.clone())),
                Relevance::Later | Relevance::Last => self.put_off.push((service, news.saga.clone())),
                Relevance::None => {}
            }
        }
        true
    }

    fn verdicts_on(&self, event: &str) -> Vec<&str> {
        self.verdicts.iter().filter_map(|line| line.strip_prefix(event)).collect()
    }

    fn status(&self, service: &str) -> Status {
        rules::status(self.flow, &self.views[service])
    }
}

#[test]
fn a_saga_waits_for_no_news_that_is_put_off_and_every_service_sees_it_end() {
    let cancels = option::of((0..8usize, select(&[CancelMode::Keep, CancelMode::Undo][..])));
    let property = |(flow, cancel): (Flow, Option<(usize, CancelMode)>)| {
        let mut play = Play::begin(&flow);
        if let Some((after, mode)) = cancel {
            play.run(after);
            let request = Cancel { mode, at: NOW, reason: String::new(), author: None };
            rules::cancel(&flow, play.views.get_mut("starter").unwrap(), request);
            play.announce("starter", Vec::new());
        } else {
            play.run(usize::MAX);
            prop_assert_eq!(play.status("starter"), Status::Completed, "{:#?}", play.verdicts);
        }
        while !play.urgent.is_empty() || !play.put_off.is_empty() {
            play.urgent.extend(play.put_off.drain(..));
            play.run(usize::MAX);
        }
        for (service, view) in &play.views {
            prop_assert!(play.status(service).has_ended(), "{} sees {:#?}", service, view);
            prop_assert!(view.steps.values().all(|record| record.state != StepState::Running));
            prop_assert_eq!(view, &play.views["starter"]);
        }
        Ok(())
    };
    runner().run(&(flows(), cancels), property).unwrap();
}

#[test]
fn along_a_chain_only_the_next_owner_acts_at_once() {
    let flow = Flow::try_from(trip()).unwrap();
    let mut play = Play::begin(&flow);
    play.run(usize::MAX);
    let of = |event| play.verdicts_on(event);
    assert_eq!(of("start "), ["car Later", "email Later", "flight Now", "hotel Later", "pay Later", "starter None"]);
    assert_eq!(of("hotel:running "), ["car None", "email None", "flight None", "pay None", "starter Later"]);
    assert_eq!(of("hotel:done "), ["car Now", "email Later", "flight Later", "pay Later", "starter Later"]);
    assert_eq!(of("pay:done "), ["car Later", "email Now", "flight Later", "hotel Later", "starter Now"]);
    assert_eq!(of("email:done "), ["car Last", "flight Last", "hotel Last", "pay Last", "starter Now"]);
}

#[test]
fn a_recovery_waits_for_no_news_that_is_put_off_and_those_who_are_done_with_it_put_it_off() {
    let flow = Flow::try_from(trip()).unwrap();
    let mut play = Play { doomed: "pay", ..Play::begin(&flow) };
    play.run(usize::MAX);
    assert_eq!(play.status("starter"), Status::Compensated);
    let of = |event| play.verdicts_on(event);
    assert_eq!(of("pay:failed "), ["car Now", "email Now", "flight Now", "hotel Now", "starter Now"]);
    assert_eq!(of("hotel:compensating "), ["car Later", "email Later", "flight Later", "pay Later", "starter Later"]);
    assert_eq!(of("hotel:compensated "), ["car Later", "email Now", "flight Now", "pay Later", "starter Now"]);
    assert_eq!(of("flight:compensated "), ["car Last", "email Last", "hotel Last", "pay Last", "starter Now"]);
}

#[test]
fn a_cancel_that_comes_with_the_start_of_the_starters_own_undo_does_not_wait() {
    let mut declaration = declare([step(Undoable, "own", &[]), step(Undoable, "other", &[])]);
    declaration.steps[0].owner = "starter".to_owned();
    let flow = Flow::try_from(declaration).unwrap();
    let mut play = Play::begin(&flow);
    play.run(usize::MAX);
    let request = Cancel { mode: CancelMode::TakeBack, at: NOW, reason: String::new(), author: None };
    rules::cancel(&flow, play.views.get_mut("starter").unwrap(), request);
    play.advance("starter");
    assert_eq!(play.verdicts_on("own:compensating "), ["other Now"]);
}

#[test]
fn in_any_flow_with_any_step_rejected_the_news_that_was_put_off_leads_to_no_move() {
    let property = |(flow, doomed): (Flow, Index)| {
        let mut play = Play { doomed: doomed.get(flow.steps()).name(), ..Play::begin(&flow) };
        play.run(usize::MAX);
        let announced = play.verdicts.len();
        play.urgent.extend(play.put_off.drain(..));
        play.run(usize::MAX);
        prop_assert_eq!(&play.verdicts[announced..], &[] as &[String], "{:#?}", play.verdicts);
        let is_at_rest = |status: Status| status.has_ended() || status == Status::InterventionRequired;
        prop_assert!(play.views.keys().all(|service| is_at_rest(play.status(service))));
        Ok(())
    };
    runner().run(&(flows(), any::<Index>()), property).unwrap();
}

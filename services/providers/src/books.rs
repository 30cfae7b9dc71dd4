//! What the providers do, and their record of it.

use std::{collections::HashMap, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Answer, Operation, Provider, Request};

/// Nobody ever has any of this item left.
pub const SOLD_OUT: &str = "sold-out";

/// Everything that the providers were asked, and did.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Books {
    /// Each request, whatever came of it.
    pub calls: Vec<Call>,
    /// Each thing done, in order.
    pub effects: Vec<Effect>,
}

/// One request.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Call {
    pub provider: Provider,
    pub operation: Operation,
    pub key: String,
}

/// One thing done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effect {
    /// The request that did it.
    #[serde(flatten)]
    pub call: Call,
    /// The provider's name for it.
    pub reference: String,
    /// The item ordered, or the reference confirmed or cancelled.
    pub subject: String,
    /// The price, or what a cancellation kept.
    pub cents: u64,
    /// For a hold, when it lapses unless it is confirmed.
    pub lapses_at: Option<SystemTime>,
}

/// The books, and what the providers remember of each key.
#[derive(Default)]
pub(crate) struct Office {
    pub(crate) books: Books,
    /// What a repeat is answered with.
    pub(crate) keys: HashMap<String, (Request, Answer)>,
    /// What a lookup is answered with.
    pub(crate) outcomes: HashMap<String, Answer>,
}

/// How to treat a key that is new.
#[derive(Clone, Copy)]
pub(crate) enum Mood {
    Willing,
    Unwilling,
    Slow,
}

impl Office {
    /// Answers `request`, or returns `None` if its key was first used for another.
    pub(crate) fn answer(&mut self, call: &Call, request: Request, mood: Mood) -> Option<Answer> {
        if let Some((first, answer)) = self.keys.get(&call.key) {
            return (*first == request).then(|| answer.clone());
        }
        let answer = match (mood, self.outcomes.get(&call.key)) {
            (_, Some(voided @ Answer::Refused(_))) => voided.clone(),
            (Mood::Willing, _) => self.carry_out(call, &request),
            (Mood::Unwilling, _) => Answer::Refused("refused".to_owned()),
            (Mood::Slow, _) => Answer::Accepted,
        };
        self.keys.insert(call.key.clone(), (request, answer.clone()));
        self.outcomes.insert(call.key.clone(), answer.clone());
        Some(answer)
    }

    /// Ends a request that was only accepted.
    pub(crate) fn finish(&mut self, key: &str, mood: Mood) -> Option<(Provider, Answer)> {
        let call = self.books.calls.iter().find(|call| call.key == key && call.operation <= Operation::Void)?.clone();
        let (request, _) = self.keys.get(key).filter(|(_, answer)| *answer == Answer::Accepted)?.clone();
        self.keys.remove(key);
        Some((call.provider, self.answer(&call, request, mood)?))
    }

    fn carry_out(&mut self, call: &Call, request: &Request) -> Answer {
        let (letters, price, fee) = tariff(call.provider);
        let number = 7001 + self.books.effects.len();
        let orders = || {
            let effects = self.books.effects.iter().rev();
            effects.filter(|done| (done.call.provider, done.call.operation) == (call.provider, Operation::Order))
        };
        let (reference, subject, cents, lapses_at) = match request {
            Request::Order(order) if order.item == SOLD_OUT => return Answer::Refused("none is left".to_owned()),
            Request::Order(order) => {
                let lapses_at = order.hold.and_then(|hold| SystemTime::now().checked_add(hold));
                (format!("{letters}-{number}"), order.item.clone(), order.cents.unwrap_or(price), lapses_at)
            }
            Request::Confirm(reference) | Request::Cancel(reference) => {
                let Some(order) = orders().find(|done| done.reference == *reference) else {
                    return Answer::Refused(format!("there is no order {reference}"));
                };
                let newest = orders().find(|done| done.subject == order.subject).unwrap_or(order);
                if order.lapses_at.is_some_and(|moment| moment <= SystemTime::now()) {
                    return Answer::Refused(format!("the hold {reference} has lapsed"));
                } else if call.provider == Provider::Courier && newest.reference != *reference {
                    return Answer::Conflict(newest.reference.clone());
                }
                let (mark, cents) = if call.operation == Operation::Cancel { ('X', fee) } else { ('C', 0) };
                (format!("{letters}-{mark}{number}"), reference.clone(), cents, None)
            }
            Request::Void(key) => {
                let Some(order) = orders().find(|done| done.call.key == *key) else {
                    self.outcomes.insert(key.clone(), Answer::Refused("the key is void".to_owned()));
                    return Answer::Done { reference: format!("{letters}-V"), cents: 0 };
                };
                (format!("{letters}-X{number}"), order.reference.clone(), fee, None)
            }
        };
        self.books.effects.push(Effect { call: call.clone(), reference: reference.clone(), subject, cents, lapses_at });
        Answer::Done { reference, cents }
    }
}

/// What a provider's references begin with, its price, and what it keeps of a cancelled order.
fn tariff(provider: Provider) -> (&'static str, u64, u64) {
    match provider {
        Provider::Airline => ("FL", 42_000, 4_000),
        Provider::Hotel => ("HT", 36_000, 0),
        Provider::CarHire => ("CR", 9_000, 0),
        Provider::Bank => ("CH", 0, 0),
        Provider::Mail => ("ML", 0, 0),
        Provider::Courier => ("DL", 0, 0),
        Provider::Archive => ("AR", 0, 0),
        Provider::Identity => ("AC", 0, 0),
        Provider::Signing => ("SG", 0, 0),
        Provider::Scheduler => ("TK", 0, 0),
        Provider::Surveys | Provider::Authority => ("SV", 0, 0),
    }
}

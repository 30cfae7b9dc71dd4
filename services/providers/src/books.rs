//! What the providers do, and their record of it.

use std::{collections::HashMap, fmt};

use serde::{Deserialize, Serialize};

/// Nobody ever has any of this item left.
pub const SOLD_OUT: &str = "convertible";

/// A third party.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Provider {
    Airline,
    Hotel,
    CarHire,
    Bank,
    Mail,
}

/// What can be asked of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Operation {
    Order,
    Cancel,
}

/// A way to misbehave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// Say no, for good, to each new key.
    Refuse,
    /// Do nothing, and never answer.
    Stall,
    /// Do the work, and never answer.
    LoseReply,
    /// Answer 403 without looking at the key.
    Forbid,
}

/// A booking, a charge or a message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// For whom.
    pub customer: String,
    /// What.
    pub item: String,
    /// How much, for a charge.
    pub cents: Option<u64>,
}

/// A provider's word on one key. It gives the same again whenever that key comes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// It was done.
    Done {
        /// The provider's name for it.
        reference: String,
        /// The price, or what a cancellation keeps.
        cents: u64,
    },
    /// It was not done, and never will be under this key.
    Refused(String),
}

/// Everything that the providers were asked, and did.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Books {
    /// Each request, whatever came of it.
    pub calls: Vec<Call>,
    /// Each thing done, in order.
    pub effects: Vec<Effect>,
    #[serde(skip)]
    answers: HashMap<Call, (Request, Answer)>,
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
    /// The item ordered, or the reference cancelled.
    pub subject: String,
    /// The price, or what a cancellation kept.
    pub cents: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Request {
    Order(Order),
    Cancel { reference: String },
}

impl Books {
    /// Answers `request`, or returns `None` if its key was first used for another.
    pub(crate) fn answer(&mut self, call: Call, request: Request, refuse: bool) -> Option<Answer> {
        if let Some((first, answer)) = self.answers.get(&call) {
            return (*first == request).then(|| answer.clone());
        }
        let answer = if refuse { Answer::Refused("refused".to_owned()) } else { self.carry_out(&call, &request) };
        self.answers.insert(call, (request, answer.clone()));
        Some(answer)
    }

    fn carry_out(&mut self, call: &Call, request: &Request) -> Answer {
        let (letters, price, fee) = match call.provider {
            Provider::Airline => ("FL", 42_000, 4_000),
            Provider::Hotel => ("HT", 36_000, 0),
            Provider::CarHire => ("CR", 9_000, 0),
            Provider::Bank => ("CH", 0, 0),
            Provider::Mail => ("ML", 0, 0),
        };
        let number = 7001 + self.effects.len();
        let (reference, subject, cents) = match request {
            Request::Order(order) if order.item == SOLD_OUT => {
                return Answer::Refused(format!("no {SOLD_OUT} is left"));
            }
            Request::Order(order) => (format!("{letters}-{number}"), &order.item, order.cents.unwrap_or(price)),
            Request::Cancel { reference } => {
                if !self.effects.iter().any(|done| done.call.provider == call.provider && done.reference == *reference)
                {
                    return Answer::Refused(format!("there is no order {reference}"));
                }
                (format!("{letters}-X{number}"), reference, fee)
            }
        };
        self.effects.push(Effect { call: call.clone(), reference: reference.clone(), subject: subject.clone(), cents });
        Answer::Done { reference, cents }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

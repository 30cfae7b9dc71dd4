//! What is said to the providers, and by them.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

/// A third party.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Provider {
    Airline,
    Hotel,
    CarHire,
    Bank,
    Mail,
    Courier,
    Archive,
    Identity,
    Signing,
    Scheduler,
    Surveys,
    Authority,
}

/// What can be asked of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Operation {
    Order,
    Confirm,
    Cancel,
    Void,
    LookUp,
    Grant,
}

/// A way to misbehave.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// Say no, for good, to each new key.
    Refuse,
    /// Do nothing, and never answer.
    Stall,
    /// Do the work, and never answer.
    LoseReply,
    /// Do the work, and answer once the fault is cleared.
    Linger,
    /// Do the work whatever the key, and never answer.
    IgnoreKeys,
    /// Answer 403 without looking at the key, and quote the credential.
    Forbid,
    /// Answer 503.
    Fail,
    /// Answer 429, with this `Retry-After`.
    RateLimit(String),
    /// Only accept the request.
    AnswerLater,
    /// Do the work and send its webhook, and then answer that the request is accepted.
    WebhookFirst,
}

/// Something to be done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Make a booking, a charge, a delivery or a message.
    Order(Order),
    /// Make the hold with this reference last.
    Confirm(String),
    /// Cancel the order with this reference. The courier does so only if it is still the newest for its item.
    Cancel(String),
    /// Cancel whatever this key has done, and refuse it from now on.
    Void(String),
}

/// A booking, a charge, a delivery or a message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// For whom.
    pub customer: String,
    /// What.
    pub item: String,
    /// How much, for a charge.
    pub cents: Option<u64>,
    /// For a hold, how long until it lapses.
    pub hold: Option<Duration>,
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
    /// What was to be cancelled has been replaced by the order with this reference.
    Conflict(String),
    /// A [`Webhook`] will tell.
    Accepted,
}

/// The end of a request that was accepted.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Webhook {
    pub key: String,
    pub answer: Answer,
}

/// How to end a request that was accepted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finish {
    /// Its key.
    pub key: String,
    /// Whether to refuse it after all.
    pub refuse: bool,
    /// How many times to send its webhook.
    pub webhooks: u8,
}

/// The authority's word on one call.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    /// The version of the policy that decided.
    pub policy: String,
    /// A bearer token for that one key. With none, the call is denied.
    pub capability: Option<String>,
}

impl Request {
    pub(crate) fn operation(&self) -> Operation {
        match self {
            Self::Order(_) => Operation::Order,
            Self::Confirm(_) => Operation::Confirm,
            Self::Cancel(_) => Operation::Cancel,
            Self::Void(_) => Operation::Void,
        }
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

//! What the tests and their `fixture` service agree on: events and flows that say how to misbehave.

use std::time::Duration;

use amends::{Event, Never, flow};
use serde::{Deserialize, Serialize};

/// The fixture's own tables. `tries` is written outside the handler's transaction, and `effects` inside.
pub const TABLES: &str = "
    CREATE TABLE tries (place serial, worker text, name text, attempt int, company bigint);
    CREATE TABLE effects (place serial, worker text, name text, tx text, tenant text, role text);
    CREATE TABLE healed (name text);
    CREATE TABLE deferred (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);
    CREATE TABLE counters AS SELECT generate_series(0, 1) AS id, 0 AS n";

/// What to do after writing an effect and publishing [`Done`], for as long as the name is not in `healed`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Act {
    #[default]
    Succeed,
    /// Succeed at once, with no effect, no event and no try.
    Skip,
    Reject,
    Fail(String),
    /// Fail on this many tries, counted across restarts and retries.
    FailAtFirst(i64),
    /// Fail on the first try, having sent nothing.
    FailUnsent,
    /// Stop waiting for a slow statement, and fail.
    AbandonStatement,
    Panic,
    Abort,
    /// Wait to be healed.
    Wait,
    Sleep(Duration),
    /// Run these statements, and fail if one does.
    Sql(String),
    /// Run these statements, and succeed whatever comes of them.
    IgnoreErrorIn(String),
    /// Drop a nested `begin` half-way, write another effect, and succeed.
    CancelNestedBegin,
    /// Raise a serialization failure, in German, on this many tries.
    ConflictAtFirst(i64),
    /// Update one counter, wait for another job to have been tried, then update the other counter.
    Cross {
        first: i32,
        other: String,
    },
}

/// An event for the fixture's handlers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Job {
    pub name: String,
    #[serde(default)]
    pub key: Option<String>,
    #[serde(default)]
    pub act: Act,
    /// The one handler that acts. The others succeed.
    #[serde(default)]
    pub only: Option<String>,
    /// Anything, to give the record a size or a shape.
    #[serde(default)]
    pub padding: serde_json::Value,
}

/// What every try publishes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Done(pub String);

/// What each step and undo of a saga does, by names such as `pack` and `pack/undo`.
pub type Script = std::collections::BTreeMap<String, Act>;

flow! {
    /// Local steps and no pivot. The starter owns the first.
    pub Order(Script) = "order", version 1, started by "shop";
    /// Its output is its own key.
    Undoable Open = "open" in "shop"                -> Result<String, String>;
    /// Its output is that of `Open`.
    Undoable Pack = "pack" in "depot", reads [Open] -> Result<String, String>;
    /// The last step.
    Kept     Post = "post" in "depot"               -> Result<String, String>;
}

flow! {
    /// Short limits, and a provider with no idempotency keys.
    pub Rush(Script) = "rush", version 1, started by "shop", deadline Duration::from_secs(1), patience Duration::from_secs(1);
    /// A local step.
    Undoable Draft = "draft" in "shop"  -> Result<String, String>;
    /// An external step.
    Kept     Wire  = "wire"  in "depot" -> Result<(), Never>;
}

flow! {
    /// Every kind of timer.
    pub Timed(Script) = "timed", version 1, started by "shop", cancel_after Duration::from_hours(1), recovery Duration::from_secs(8);
    /// The starter's.
    Undoable Reserve = "reserve" in "shop"  -> Result<String, String>;
    /// A local hold.
    Hold     Earmark = "earmark" in "depot" -> Result<String, String>;
    /// Running out of time compensates.
    Kept     Ship    = "ship"    in "depot", within [Duration::from_secs(5)], if spent [Compensate] -> Result<String, String>;
}

impl Job {
    /// A job whose key is its name.
    pub fn new(name: &str, act: Act) -> Self {
        Self { name: name.to_owned(), key: Some(name.to_owned()), act, ..Self::default() }
    }

    /// Gives it another key.
    #[must_use]
    pub fn keyed(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }
}

impl Event for Job {
    const TOPIC: &str = "jobs";
    const TYPE: &str = "test.job";

    fn key(&self) -> Option<String> {
        self.key.clone()
    }
}

impl Event for Done {
    const TOPIC: &str = "done";
    const TYPE: &str = "test.done";

    fn key(&self) -> Option<String> {
        None
    }
}

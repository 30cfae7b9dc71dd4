use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CauseGroup;
use crate::{SagaId, Timestamp, text::time};

/// How the whole system stands.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    /// Why all this may be out of date, if so.
    pub lag: Option<String>,
    /// The cases that are not closed.
    pub cases: i64,
    /// Those of them that are past their deadlines.
    pub cases_overdue: i64,
    /// Their commonest causes.
    pub causes: Vec<CauseGroup>,
    /// The sagas that have not ended.
    pub in_flight: i64,
    /// Those of them whose recovery is unfinished.
    pub compensating: i64,
    /// The oldest of those.
    pub oldest_compensating: Vec<SagaSince>,
    /// The sagas that have a call whose outcome is not confirmed.
    pub unconfirmed: i64,
    /// The oldest of those.
    pub oldest_unconfirmed: Vec<SagaSince>,
    /// The compensations that began in the last 7 days.
    pub undos: i64,
    /// How many in that time went to a person.
    pub undos_failed: i64,
    /// The steps and handlers that opened the most cases in that time.
    pub manual_work: Vec<ManualWork>,
    /// The events that are overdue, among the 10,000 sagas that have waited longest.
    pub silences: Vec<Silence>,
    /// The last 24 hours, the oldest first.
    pub hours: Vec<Hour>,
    /// Where alerts go.
    #[serde(default)]
    pub alert_endpoints: Vec<AlertEndpoint>,
}

/// An endpoint for alerts, and whether it takes them.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AlertEndpoint {
    /// Its name in the console's file.
    pub name: String,
    /// How many messages it has yet to take.
    pub waiting: i64,
    /// When the oldest of them was made.
    pub waiting_since: Option<Timestamp>,
    /// Since when every attempt has failed, if the last one did.
    pub failing_since: Option<Timestamp>,
    /// Why that one failed.
    pub error: Option<String>,
}

impl AlertEndpoint {
    /// What to tell people, if it takes no alerts.
    pub fn warning(&self) -> Option<String> {
        let (Self { name, waiting, .. }, since, error) = (self, time(self.failing_since?), self.error.as_ref()?);
        Some(format!("The alert endpoint `{name}` has been failing since {since}: {error}. Alerts waiting: {waiting}."))
    }
}

/// A saga that has been in some condition for a while.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SagaSince {
    /// Its id.
    pub id: SagaId,
    /// Its flow.
    pub flow: String,
    /// The steps that it is about.
    pub steps: Vec<String>,
    /// Since when.
    pub since: Timestamp,
}

/// Work that a step or a handler has made for people.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ManualWork {
    /// The flow and its step, or the service and its handler.
    pub source: String,
    /// How many times a case opened.
    pub cases: i64,
}

/// An event that should have come over a minute ago.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Silence {
    /// From which service.
    pub service: String,
    /// Of which step.
    pub step: String,
    /// For how many sagas.
    pub sagas: i64,
    /// Since when, for the first.
    pub since: Timestamp,
}

/// What happened in one hour. Effects and counteractions are never netted.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs)]
pub struct Hour {
    pub hour: Timestamp,
    pub started: i64,
    pub effects: i64,
    pub counteractions: i64,
    pub cases: i64,
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What has come of a request so far. That its service accepted it says nothing of whether it worked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RequestOutcome {
    /// Where it stands.
    pub state: RequestState,
    /// The same in a sentence or two.
    pub text: String,
}

/// Where a request stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    /// Its service has not answered.
    Waiting,
    /// Its service has accepted it, and the work has not ended.
    Working,
    /// It did what was asked.
    Done,
    /// It was accepted, and did not bring about what was asked.
    Failed,
    /// Its service did not accept it.
    Refused,
    /// It was carried out, and things have changed since.
    Superseded,
}

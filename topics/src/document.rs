//! Publishing a document. Nothing here decides the saga, so even a completed one can be taken back.

use std::time::Duration;

use amends::{Never, flow};
use serde::{Deserialize, Serialize};

use crate::{Code, Receipt, Refused};

flow! {
    /// Delivers a document, or withdraws it and says so.
    pub Document(Request) = "document", version 1, started by "desk", recovery Duration::from_hours(1);
    /// Reserves the resource that the document is served from. It is released only once the document is surely withdrawn.
    Undoable Reserve = "reserve" in "desk", undo needs [Deliver], undo options ["keep-for-audit", "hand-to-legal"]
        -> Result<i64, Refused>;
    /// Generates the document, which is immutable and stays.
    Kept Generate = "generate" in "desk" -> Result<(), Never>;
    /// Delivers it.
    Undoable Deliver = "deliver" in "delivery", undo calls [8] -> Result<Receipt, Refused>;
    /// Tells the recipient. The correction must not claim a withdrawal that has not happened.
    Correctable Notify = "notify" in "notices", undo needs [Deliver], undo calls [4] -> Result<Receipt, Refused>;
    /// Files it.
    Kept Archive = "archive" in "archive" -> Result<Receipt, Refused>;
}

/// What is to be published.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The document's name. A later delivery under the same name replaces an earlier one.
    pub name: Code,
    /// The recipient's number.
    pub recipient: Code,
    /// What it is served from. Only one document can have it.
    pub resource: Code,
}

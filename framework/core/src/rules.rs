//! What an owner does next. Every participant applies the same rules to its own view, and that is
//! all the coordination there is.
//!
//! A rule acts only on facts that stay true, such as "this step was rejected". An old view can
//! therefore make a service late, but not wrong.

mod advance;
mod allowance;
mod attempt;
mod cancel;
mod command;
mod draft;
mod expiry;
mod late;
mod offers;
mod outcome;
mod relevance;
mod situation;
mod status;
mod turns;

pub use advance::{Advance, Owner, advance};
pub use allowance::{FailureKind, Tally};
pub use attempt::{attempt_kind, conclude};
pub use cancel::{Cancelled, cancel, cancellation};
pub use command::apply_command;
pub use expiry::{Expiry, expiry};
pub use offers::{Offer, offers};
pub use outcome::{Attempt, AttemptKind, Obstacle, Outcome, Pending, RetryAfter, Review, Setback};
pub use relevance::{Relevance, relevance};
pub use status::{Awaited, Status, StepSummary, awaited, due, status, steps, undoing_since};

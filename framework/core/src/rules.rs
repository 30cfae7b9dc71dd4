//! What an owner does next. Every participant applies the same rules to its own view, and that is
//! all the coordination there is.
//!
//! A rule acts only on facts that stay true, such as "this step was rejected". An old view can
//! therefore make a service late, but not wrong.

mod advance;
mod allowance;
mod attempt;
mod cancel;
mod concern;
mod draft;
mod expiry;
mod late;
mod obey;
mod offers;
mod outcome;
mod situation;
mod status;
mod turns;

pub use advance::{Advance, Owner, advance};
pub use allowance::{Mishap, Tally};
pub use attempt::{conclude, errand};
pub use cancel::{Cancelled, cancel, cancellation};
pub use concern::{Concern, concern};
pub use expiry::{Expiry, expiry};
pub use obey::obey;
pub use offers::{Offer, offers};
pub use outcome::{Attempt, Errand, Obstacle, Outcome, Pending, RetryAfter, Review, Setback};
pub use status::{Awaited, Status, StepSummary, awaited, due, status, steps, undoing_since};

//! Running users' code: local attempts in groups inside a transaction, and calls outside any.

mod call;
mod job;
mod local;
pub(crate) mod sizing;

pub(crate) use call::call;
pub(crate) use job::{AttemptResult, FailedAttempt, Job, Work};
pub(crate) use local::{Abort, Faults, NoFaults, Runner};

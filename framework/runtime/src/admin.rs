//! What operators ask of a service, and what it does to look after itself.

pub(crate) mod backpressure;
pub(crate) mod cases;
mod commands;
pub(crate) mod messages;
pub(crate) mod pauses;
pub(crate) mod versions;

//! Runs an example system as real processes. The demo and the tests both start it from here.

mod broker;
mod handles;
pub mod people;
mod plan;
mod system;

pub use broker::Broker;
pub use plan::{Example, Launch, Places, program, topic_setup};
pub use system::System;

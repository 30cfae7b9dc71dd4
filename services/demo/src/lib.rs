//! Runs the trip system as real processes. The demo and the tests both start it from here.

mod broker;
mod plan;
mod system;

pub use broker::Broker;
pub use plan::{Launch, Places, SERVICES, plan, program, topic_setup};
pub use system::System;

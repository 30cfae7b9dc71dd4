//! The code that the example systems share. It uses only the public API of Amends.

pub mod door;
mod settings;
mod supplier;
pub mod webhook;

pub use settings::{answer_time, contract, duration, limits, migrate};
pub use supplier::{Supplier, order};

//! The code that the example systems share. It uses only the public API of Amends.

pub mod door;
pub mod rehearsal;
mod setup;
mod supplier;
pub mod webhook;

pub use setup::{Setup, migrate};
pub use supplier::{Supplier, order};

// As in a project from `amends new`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A service's name, as on the command line and in flows.
pub fn name(service: &impl clap::ValueEnum) -> String {
    service.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

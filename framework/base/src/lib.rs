//! What the services, the relay, the console and the command line of Amends have in common.
//!
//! Applications use this crate through `amends`.

pub mod database;
pub mod health;
pub mod notify;
pub mod process;
pub mod schema;
#[cfg(feature = "scratch")]
pub mod scratch;
pub mod settings;
pub mod telemetry;
#[cfg(feature = "cli")]
pub mod terminal;
mod tunnel;

pub use database::{Database, Session};
pub use health::{Check, Health};
pub use notify::OutboxNotifier;
pub use settings::{DatabaseSettings, KafkaSettings, SettingError, Settings};

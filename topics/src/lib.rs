//! What the example services share. Each knows the flows, and none knows another's code.

pub mod trip;

/// The topic manifest, as TOML.
pub const MANIFEST: &str = include_str!("../topics.toml");

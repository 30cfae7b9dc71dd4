//! What the tests across processes, the chaos run and the benchmarks share.

mod fixture;
pub mod kafka;
pub mod postgres;
pub mod release;
pub mod supplier;

use std::process::Output;

use anyhow::{Context, ensure};
pub use fixture::*;

/// A variable that `./dev` sets.
pub fn from_dev(variable: &str) -> anyhow::Result<String> {
    std::env::var(variable).with_context(|| format!("{variable} is not set: run this with `./dev`"))
}

/// What a program printed, if it succeeded.
pub fn succeeded(output: Output) -> anyhow::Result<String> {
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{}: {stdout}{stderr}", output.status);
    Ok(stdout.into_owned())
}

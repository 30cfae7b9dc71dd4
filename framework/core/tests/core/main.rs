//! The rules, on views alone.

mod declarations;
mod properties;
mod rules;
mod wire;

use amends_core::{
    Declaration, Evidence, Flow, Json, Saga, StepDeclaration, StepKind, Timestamp,
    rules::{Outcome, Setback},
};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// A step owned by a service of its own name.
fn step(kind: StepKind, name: &str, after: &[&str]) -> StepDeclaration {
    StepDeclaration::new(kind, name, name, after)
}

fn declare(steps: impl IntoIterator<Item = StepDeclaration>) -> Declaration {
    Declaration { steps: steps.into_iter().collect(), ..Declaration::new("test", 1, "starter") }
}

fn start(flow: &Flow) -> Saga {
    Saga::start(flow, "s-1".parse().unwrap(), Json::null(), NOW).unwrap()
}

fn succeeded() -> Outcome {
    Outcome::Succeeded { output: Json::null(), evidence: Evidence::default() }
}

fn rejected() -> Outcome {
    Outcome::Rejected { reason: "no".to_owned(), rejection: Json::null() }
}

fn timed_out(last: bool) -> Outcome {
    Outcome::Setback(Setback { error: "timed out".to_owned(), in_doubt: true, charged: true, last })
}

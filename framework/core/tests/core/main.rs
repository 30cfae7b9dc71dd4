//! The rules, on views alone.

mod declarations;
mod doubts;
mod people;
mod properties;
mod relevance;
mod rules;
mod wire;
mod world;

use amends_core::{
    Declaration, Evidence, Flow, Json, Repetition, Saga, StepDeclaration, StepKind, Timestamp,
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

/// A saga in which each list has two items, and no conditional step is wanted.
fn start(flow: &Flow) -> Saga {
    let counts = flow.declaration().steps.iter().filter_map(|step| match step.repetition {
        Repetition::Once => None,
        Repetition::When => Some((step.name.clone(), 0)),
        Repetition::Each => Some((step.name.clone(), 2)),
    });
    Saga::start(flow, "s-1".parse().unwrap(), Json::null(), counts.collect(), NOW).unwrap()
}

fn succeeded() -> Outcome {
    Outcome::Succeeded { output: Json::null(), evidence: Evidence::default() }
}

fn rejected() -> Outcome {
    Outcome::Rejected { reason: "no".to_owned(), rejection: Json::null() }
}

fn timed_out(is_permanent: bool) -> Outcome {
    Outcome::Setback(Setback {
        error: "timed out".to_owned(),
        in_doubt: true,
        charged: true,
        is_permanent,
        retry_after: None,
    })
}

fn not_sent(is_permanent: bool) -> Outcome {
    Outcome::Setback(Setback { error: "no route".to_owned(), charged: true, is_permanent, ..Setback::default() })
}

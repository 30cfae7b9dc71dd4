use amends_core::{
    Evidence, Flow, Json, MAX_INPUT_BYTES, MAX_SHARED_OUTPUT_BYTES, MAX_STEPS, Phase, Saga, StepDeclaration, StepKind,
    rules::{self, Outcome},
    wire::{Bytes, DeadRecord, Header, Record, SagaChanged},
};
use uuid::Uuid;

use crate::{NOW, declare, rejected};

const RECORD_LIMIT: usize = 1_000_000;

#[test]
fn any_record_travels_whole_in_parts_that_fit() {
    for payload in [vec![0; 999_000], vec![0xff; 999_000], "\"é".repeat(333_000).into_bytes()] {
        let header = Header { name: Bytes(vec![0xc3, 0x28]), value: None };
        let record = Record { key: Some(Bytes(vec![0])), headers: vec![header], payload: Some(Bytes(payload)) };
        let (dead, parts) = DeadRecord::of(Uuid::nil(), "handler", ("topic", 0, 0), &record);

        assert_eq!(dead.parts as usize, parts.len());
        assert!(parts.iter().all(|part| serde_json::to_vec(part).unwrap().len() < RECORD_LIMIT));
        let joined: String = parts.into_iter().map(|part| part.text).collect();
        assert_eq!(serde_json::from_str::<Record>(&joined).unwrap(), record);
    }
}

#[test]
fn the_largest_view_fits_one_record() {
    let names: Vec<_> = (1..MAX_STEPS).map(|index| format!("s{index:062}")).collect();
    let owner = "o".repeat(63);
    let steps = names.iter().map(|name| StepDeclaration::new(StepKind::Undoable, name, &owner, &[]));
    let pivot = StepDeclaration::new(StepKind::Pivot, "pivot", &owner, &[]);
    let pivot = StepDeclaration { after: names.clone(), reads: names.clone(), ..pivot };
    let flow = Flow::try_from(declare(steps.chain([pivot]))).unwrap();

    let filled = |bytes: usize| Json::of(&"x".repeat(bytes - 2)).unwrap();
    assert!(Saga::start(&flow, "s".parse().unwrap(), filled(MAX_INPUT_BYTES + 1), NOW).is_err());
    let mut saga = Saga::start(&flow, "s".repeat(128).parse().unwrap(), filled(MAX_INPUT_BYTES), NOW).unwrap();
    let long = Some("\"".repeat(100_000));
    let evidence = Evidence { reference: long.clone(), note: long };
    let outcome = Outcome::Succeeded { output: filled(MAX_SHARED_OUTPUT_BYTES), evidence };

    let mut entries = Vec::new();
    for phase in [Phase::Forward, Phase::Compensation] {
        entries = rules::advance(&flow, &mut saga, &owner, Default::default(), NOW).entries;
        for name in &names {
            entries.push(rules::conclude(&flow, &mut saga, name, phase, outcome.clone(), NOW).unwrap());
        }
        if phase == Phase::Forward {
            rules::advance(&flow, &mut saga, &owner, Default::default(), NOW);
            rules::conclude(&flow, &mut saga, "pivot", phase, rejected(), NOW).unwrap();
        }
    }
    assert!(
        serde_json::to_vec(&SagaChanged { saga, entries, participants: names.into_iter().collect() }).unwrap().len()
            < RECORD_LIMIT
    );
}

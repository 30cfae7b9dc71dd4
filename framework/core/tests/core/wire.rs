use amends_core::{
    Evidence, Json, MAX_INPUT_BYTES, MAX_RUNS, Phase, Repetition, Saga, StepDeclaration, StepKind, Terms,
    rules::{self, Outcome, Setback},
    wire::{Bytes, CasePart, Header, Record, SagaChanged},
};
use uuid::Uuid;

use crate::{
    NOW, declare, succeeded,
    world::{World, external},
};

const RECORD_LIMIT: usize = 1_000_000;

#[test]
fn any_record_travels_whole_in_parts_that_fit() {
    for payload in [vec![0; 999_000], vec![0xff; 999_000], "\"é".repeat(333_000).into_bytes()] {
        let header = Header { name: Bytes(vec![0xc3, 0x28]), value: None };
        let record = Record { key: Some(Bytes(vec![0])), headers: vec![header], payload: Some(Bytes(payload)) };
        let parts = CasePart::all(Uuid::nil(), &record);

        assert!(parts.iter().all(|part| serde_json::to_vec(part).unwrap().len() < RECORD_LIMIT));
        let joined: String = parts.into_iter().map(|part| part.text).collect();
        assert_eq!(serde_json::from_str::<Record>(&joined).unwrap(), record);
    }
}

#[test]
fn the_largest_view_fits_one_record() {
    let (name, long) = ("s".repeat(63), || Some("\"".repeat(100_000)));
    let list =
        StepDeclaration { repetition: Repetition::Each, ..StepDeclaration::new(StepKind::Undoable, &name, &name, &[]) };
    let reader = StepDeclaration {
        reads: vec![name.clone()],
        ..StepDeclaration::new(StepKind::Pivot, "pivot", &name, &[&name])
    };
    let terms = Terms { evidence: long(), policy: long(), known_limits: long(), escalate_to: long(), ..external() };
    let mut world = World::under(declare([list, reader]), terms);

    let filled = |bytes: usize| Json::of(&"x".repeat(bytes - 2)).unwrap();
    let start = |input, items| {
        Saga::start(&world.flow, "s".repeat(128).parse().unwrap(), filled(input), [(name.clone(), items)].into(), NOW)
    };
    assert!(start(MAX_INPUT_BYTES + 1, 1).is_err() && start(2, MAX_RUNS as u32).is_err());
    world.saga = start(MAX_INPUT_BYTES, MAX_RUNS as u32 - 1).unwrap();
    world.advance();

    let items: Vec<_> = world.saga.steps.keys().cloned().collect();
    let success =
        Outcome::Succeeded { output: filled(6 * 1024), evidence: Evidence { reference: long(), note: long() } };
    let setback = Outcome::Setback(Setback { error: long().unwrap(), is_permanent: true, ..Setback::default() });
    let refusal = Outcome::Rejected { reason: long().unwrap(), rejection: filled(6 * 1024) };
    items.iter().fold(&mut world, |world, item| world.end(item, success.clone())).end("pivot", refusal.clone());
    let mut entries = Vec::new();
    for item in &items {
        world.end(item, setback.clone());
        entries.extend(rules::conclude(
            &world.flow,
            &mut world.saga,
            (item, Phase::Forward),
            refusal.clone(),
            None,
            NOW,
        ));
    }
    assert!(world.saga.steps[&items[0]].output.is_some() && world.causes().len() == 2 * items.len());
    entries.truncate(SagaChanged::MAX_ENTRIES);
    let event = SagaChanged { saga: world.saga, entries, participants: items.into_iter().collect(), again: true };
    // What is left is for the most that people can write in those entries.
    assert!(serde_json::to_vec(&event).unwrap().len() + SagaChanged::MAX_ENTRIES * 8 * 1024 < RECORD_LIMIT);
}

#[test]
fn news_made_from_an_encoded_view_is_the_same_event() {
    let mut world = World::trip();
    let entry = rules::conclude(&world.flow, &mut world.saga, ("flight", Phase::Forward), succeeded(), None, NOW);
    for (entries, again) in [(Vec::new(), false), (vec![entry.unwrap()], true)] {
        let encoded = SagaChanged::encode(&world.flow, &Json::of(&world.saga).unwrap(), &entries, again);
        let participants = world.flow.participants().map(str::to_owned).collect();
        let event = SagaChanged { saga: world.saga.clone(), participants, entries, again };
        assert_eq!(String::from_utf8(encoded).unwrap(), serde_json::to_string(&event).unwrap());
    }
}

//! A search of the states that the real rules of `amends-core` can reach, with `promises` checked at every move.
//!
//! Left alone, events arrive at once and every call succeeds. The search takes every order of the calls, with up
//! to a given number of disturbances anywhere among them, and up to two answers from people.
#![cfg(test)]

mod flows;
mod moves;
mod promises;
mod state;

use std::collections::{BTreeSet, VecDeque};

use amends::Flow as _;
use amends_core::{Declaration, rules::Status};

use crate::{moves::Move, state::Model};

/// What a search has seen.
#[derive(Default)]
struct Seen {
    states: usize,
    /// Steps' states, cases' causes and sagas' statuses.
    words: BTreeSet<String>,
}

/// Breadth first, so that a breach comes with a shortest way to it.
fn search(declaration: Declaration, seed: u64, disturbances: u8, seen: &mut Seen) {
    let mut model = Model::new(declaration, seed);
    let first = model.start(disturbances);
    let mut ways: Vec<Option<(usize, Move)>> = vec![None];
    let (mut known, mut open) = (foldhash::HashMap::from_iter([(first.clone(), 0)]), VecDeque::from([(first, 0)]));
    while let Some((state, place)) = open.pop_front() {
        for chosen in model.moves(&state) {
            let next = model.make(&state, &chosen).unwrap_or_else(|breach| {
                let back = std::iter::successors(ways[place].as_ref(), |(before, _)| ways[*before].as_ref());
                let mut way: Vec<_> =
                    [&chosen].into_iter().chain(back.map(|(_, made)| made)).map(|made| format!("{made:?}")).collect();
                way.reverse();
                panic!(
                    "{breach}\nafter {way:#?}\nin {}\nwith the seed {seed}",
                    serde_json::to_string(model.flow.declaration()).unwrap()
                )
            });
            known.entry(next).or_insert_with_key(|next| {
                open.push_back((next.clone(), ways.len()));
                ways.push(Some((place, chosen)));
                ways.len() - 1
            });
        }
    }
    seen.states += known.len();
    seen.words.extend(model.words());
}

fn examples() -> [Declaration; 5] {
    use topics::{document::Document, held_trip::HeldTrip, onboarding::v2::Onboarding, tour::Tour, trip::Trip};
    [
        Trip::declaration(),
        HeldTrip::declaration(),
        Tour::declaration(),
        Document::declaration(),
        Onboarding::declaration(),
    ]
}

/// Searches the example flows with one disturbance, some random flows with one, and some with two.
/// With two, the examples take more than 6 GB.
fn check(with_one: u64, with_two: u64) {
    let mut seen = Seen::default();
    for (seed, declaration) in (0..).zip(examples()) {
        search(declaration, seed, 1, &mut seen);
    }
    for seed in 0..with_one + with_two {
        search(flows::random(seed), seed, 1 + u8::from(seed < with_two), &mut seen);
    }
    println!("{} states of {} flows", seen.states, 5 + with_one + with_two);

    let steps = "skipped running unknown waiting stuck failed omitted done lapsed confirming confirmation_unknown \
        confirmation_waiting confirmation_stuck confirmed compensating compensation_unknown compensation_waiting \
        compensation_stuck compensated corrected residual";
    let causes = "spent unknown rejected denied approval unanswered deadline budget retry_after needs lapsed contradiction review";
    let wanted = (steps.split(' ').map(|state| format!("step {state}")))
        .chain(causes.split(' ').map(|cause| format!("case {cause}")))
        .chain(Status::ALL.map(|status| format!("saga {status}")))
        .chain(["a cancel came too late", "an undo by key", "an undo out of patience"].map(str::to_owned));
    assert_eq!(
        wanted.filter(|word| !seen.words.contains(word)).collect::<Vec<_>>(),
        [""; 0],
        "these were never reached"
    );
}

#[test]
fn the_rules_hold_through_any_disturbance() {
    check(200, 5);
}

#[test]
#[ignore = "slow"]
fn the_rules_hold_in_many_more_flows() {
    check(1000, 40);
}

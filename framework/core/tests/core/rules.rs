//! Going forward, and undoing.

use amends_core::{
    CancelMode::Undo,
    Cause, Declaration, Evidence, Json, MAX_SHARED_OUTPUT_BYTES, Policy, Repetition, Saga, StepDeclaration,
    StepKind::{Correctable, Hold, Kept, Pivot, Retried, Undoable},
    StepState::*,
    rules::{self, Cancelled, Outcome, Pending as Later, Status},
};

use crate::{
    not_sent, rejected, step, timed_out,
    world::{MINUTE, World, external, trip},
};

#[test]
fn undo_runs_in_reverse() {
    World::trip()
        .finish(&["flight", "hotel"])
        .end("car", rejected())
        .expect(&[Done, Compensating, Failed, Skipped, Skipped], Status::Compensating)
        .finish(&["hotel", "flight"])
        .expect(&[Compensated, Compensated, Failed, Skipped, Skipped], Status::Compensated);
}

#[test]
fn a_saga_with_nothing_to_counteract_has_failed() {
    World::new([step(Kept, "a", &[]), step(Undoable, "b", &["a"])])
        .finish(&["a"])
        .end("b", rejected())
        .expect(&[Done, Failed, Skipped], Status::Failed);
}

#[test]
fn a_cancel_waits_for_a_pivot_that_is_under_way() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel", "car"]).end("pay", timed_out(false));
    assert_eq!(world.cancel(Undo), Cancelled::Requested);
    world.expect(&[Done, Done, Done, Unknown, Pending], Status::Running);
    world.finish(&["pay", "email"]).expect(&[Done; 5], Status::Completed);
    assert_eq!([world.cancel(Undo), rules::cancellation(&world.flow, &world.saga).unwrap()], [Cancelled::TooLate; 2]);
}

#[test]
fn a_step_is_called_off_only_while_no_call_is_on_its_way() {
    let mut world = World::trip();
    world.finish(&["flight"]).in_flight.push("hotel");
    world.cancel(Undo);
    world.expect(&[Done, Running, Skipped, Skipped, Skipped], Status::Compensating);
    assert_eq!(world.attempt_kind("hotel"), None);
    world
        .end("hotel", not_sent(false))
        .expect(&[Compensating, Skipped, Skipped, Skipped, Skipped], Status::Compensating);
}

#[test]
fn a_rejection_after_the_pivot_goes_to_a_person() {
    World::trip()
        .finish(&["flight", "hotel", "car", "pay"])
        .end("email", rejected())
        .expect(&[Done, Done, Done, Done, Stuck], Status::InterventionRequired);
}

#[test]
fn a_join_waits_for_every_branch_and_every_item() {
    let list = StepDeclaration { repetition: Repetition::Each, ..step(Undoable, "b", &[]) };
    World::new([step(Undoable, "a", &[]), list, step(Pivot, "c", &["a", "b"])])
        .finish(&["b.2", "a"])
        .expect(&[Done, Running, Done, Pending], Status::Running)
        .finish(&["b.1"])
        .end("c", rejected())
        .expect(&[Compensating, Compensating, Compensating, Failed], Status::Compensating);
}

#[test]
fn a_step_that_is_not_wanted_is_done_only_once_those_before_it_are() {
    let unwanted = StepDeclaration { repetition: Repetition::When, ..step(Undoable, "b", &["a"]) };
    World::new([step(Undoable, "a", &[]), unwanted, step(Pivot, "c", &["b"])])
        .expect(&[Running, NotWanted, Pending], Status::Running)
        .finish(&["a", "c"])
        .expect(&[Done, NotWanted, Done], Status::Completed);
}

#[test]
fn each_policy_decides_a_rejection_and_spent_attempts_but_never_a_doubt() {
    let under = |policy| {
        let first = StepDeclaration { if_rejected: Some(policy), if_spent: Some(policy), ..step(Undoable, "a", &[]) };
        World::new([first, step(Pivot, "b", &["a"])])
    };
    let ends = [
        (Policy::Wait, [Running, Pending], Status::Running),
        (Policy::GoOn, [Omitted, Running], Status::Running),
        (Policy::Compensate, [Failed, Skipped], Status::Failed),
        (Policy::Ask, [Stuck, Pending], Status::InterventionRequired),
    ];
    for (policy, states, status) in ends {
        under(policy).end("a", rejected()).expect(&states, status);
        under(policy)
            .end("a", not_sent(false))
            .end("a", not_sent(false))
            .end("a", not_sent(false))
            .expect(&states, status);
        under(policy)
            .end("a", timed_out(false))
            .end("a", not_sent(true))
            .expect(&[Stuck, Pending], Status::InterventionRequired);
    }
}

#[test]
fn a_stand_in_is_not_skipped_while_it_may_yet_be_unwanted() {
    let first = StepDeclaration { if_rejected: Some(Policy::GoOn), ..step(Undoable, "a", &[]) };
    let other = StepDeclaration { instead_of: Some("a".into()), ..step(Undoable, "b", &["a"]) };
    let steps = [first, other, step(Pivot, "c", &["b"])];
    World::new(steps.clone()).end("a", rejected()).expect(&[Omitted, Running, Pending], Status::Running);
    let mut world = World::new(steps);
    world.in_flight.push("a");
    world.cancel(Undo);
    world.expect(&[Running, Pending, Skipped], Status::Compensating);
    world.finish(&["a", "a"]).expect(&[Compensated, NotWanted, Skipped], Status::Compensated);
}

#[test]
fn a_silent_owner_is_waited_for_up_to_a_limit_and_the_rest_keep_their_order() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel"]).in_flight.push("car");
    world.cancel(Undo);
    let awaited = rules::awaited(&world.flow, &world.saga);
    assert_eq!(awaited.iter().map(|awaited| &awaited.service).collect::<Vec<_>>(), ["car"]);

    world.pass(14 * MINUTE).expect(&[Done, Done, Running, Skipped, Skipped], Status::Compensating);
    world.pass(MINUTE).expect(&[Done, Compensating, Running, Skipped, Skipped], Status::Compensating);
    world.finish(&["hotel"]).expect(&[Compensating, Compensated, Running, Skipped, Skipped], Status::Compensating);
}

#[test]
fn an_owner_that_has_said_how_long_it_waits_is_not_silent() {
    let accepted = Outcome::Pending(Later { whom: "the hotel".into(), within: 50 * MINUTE, is_question: false });
    let mut world = World::trip();
    world.finish(&["flight", "hotel"]).end("car", rejected()).end("hotel", accepted);
    world.pass(49 * MINUTE).expect(&[Done, CompensationWaiting, Failed, Skipped, Skipped], Status::Compensating);
    world
        .pass(MINUTE)
        .expect(&[Compensating, CompensationStuck, Failed, Skipped, Skipped], Status::InterventionRequired);
}

#[test]
fn a_needs_edge_turns_the_default_order_round_and_yields_to_neither_a_person_nor_time() {
    let needy = StepDeclaration { undo_needs: vec!["a".into()], ..step(Correctable, "b", &["a"]) };
    let mut world = World::new([step(Undoable, "a", &[]), needy, step(Pivot, "c", &["b"])]);
    world.finish(&["a", "b"]).end("c", rejected()).end("a", timed_out(true)).pass(1000 * MINUTE);
    world.expect(&[CompensationStuck, Done, Failed], Status::InterventionRequired);
    world.finish(&["a", "b"]).expect(&[Compensated, Corrected, Failed], Status::Compensated);
}

#[test]
fn holds_are_confirmed_before_what_follows_the_pivot_and_otherwise_lapse() {
    let held = || World::new([step(Hold, "a", &[]), step(Pivot, "b", &["a"]), step(Retried, "c", &["b"])]);
    held()
        .finish(&["a", "b"])
        .expect(&[Confirming, Done, Pending], Status::Running)
        .finish(&["a", "c"])
        .expect(&[Confirmed, Done, Done], Status::Completed);
    held()
        .finish(&["a"])
        .end("b", rejected())
        .expect(&[Done, Failed, Skipped], Status::Failed)
        .pass(10 * MINUTE)
        .expect(&[Lapsed, Failed, Skipped], Status::Failed);
    held()
        .finish(&["a"])
        .pass(7 * MINUTE)
        .expect(&[Done, Running, Pending], Status::Running)
        .pass(MINUTE)
        .expect(&[Done, Skipped, Skipped], Status::Failed);
}

#[test]
fn a_hold_counts_from_the_first_call_that_may_have_landed() {
    let mut world = World::new([step(Hold, "a", &[]), step(Pivot, "b", &["a"])]);
    world.end("a", timed_out(false)).pass(5 * MINUTE).finish(&["a"]).end("b", timed_out(false));
    world.pass(5 * MINUTE).expect(&[Lapsed, Stuck], Status::InterventionRequired);
    assert_eq!(world.finish(&["b"]).causes(), [Cause::Lapsed]);
}

#[test]
fn a_deadline_cancels_only_where_the_flow_says_so() {
    World::trip().pass(600 * MINUTE).expect(&[Running, Pending, Pending, Pending, Pending], Status::Running);
    let mut world = World::under(Declaration { deadline_cancels: true, ..trip() }, external());
    world.pass(59 * MINUTE).expect(&[Running, Pending, Pending, Pending, Pending], Status::Running);
    world.pass(MINUTE).expect(&[Skipped; 5], Status::Failed);
}

#[test]
fn a_view_holds_only_outputs_that_are_read_and_fit() {
    let reader = StepDeclaration { reads: vec!["a".into(), "b".into()], ..step(Pivot, "d", &["a", "b", "c"]) };
    let mut world = World::new([step(Kept, "a", &[]), step(Kept, "b", &[]), step(Kept, "c", &[]), reader]);
    let output = Json::of(&"x".repeat(MAX_SHARED_OUTPUT_BYTES)).unwrap();
    world.finish(&["a", "c"]).end("b", Outcome::Succeeded { output, evidence: Evidence::default() });

    let sent: Saga = serde_json::from_str(&serde_json::to_string(&world.saga).unwrap()).unwrap();
    let outputs = ["a", "b", "c"].map(|step| sent.steps[step].output.clone());
    assert_eq!(outputs, [Some(Json::null()), None, None]);
    assert_eq!(sent, world.saga);
}

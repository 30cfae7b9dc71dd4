//! What people are offered, and what comes of it.

use amends_core::{
    CancelMode::{Keep, TakeBack, Undo},
    Cause, Declaration, Policy, StepDeclaration,
    StepKind::{Hold, Undoable},
    StepState::*,
    rules::{self, Cancelled, Outcome, Review, Status},
    wire::{Action, Decision},
};

use crate::{
    not_sent, rejected, step, succeeded, timed_out,
    world::{MINUTE, World, by_hand, external, trip},
};

fn two_steps() -> World {
    World::new([step(Undoable, "a", &[]), step(Undoable, "b", &["a"])])
}

#[test]
fn a_stuck_undo_does_not_hold_the_others_and_is_retried_only_while_that_is_safe() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel"]).end("car", rejected()).end("hotel", timed_out(true)).finish(&["flight"]);
    assert_eq!(world.offered(), [Action::Retry, Action::Receipt, Action::Accept]);
    assert_eq!(world.pass(60 * MINUTE).offered(), [Action::Receipt, Action::Accept]);
    world.ask("hotel", Action::Receipt, by_hand(false)).ask("hotel", Action::Retry, by_hand(false)).finish(&["hotel"]);
    world.expect(&[Compensated, Compensated, Failed, Skipped, Skipped], Status::Compensated);
}

#[test]
fn a_stop_keeps_what_is_done_unless_a_step_had_failed() {
    let mut world = two_steps();
    world.finish(&["a"]).in_flight.push("b");
    assert_eq!(
        [world.cancel(Keep), world.cancel(Keep), world.cancel(Undo)],
        [Cancelled::Requested, Cancelled::AlreadyStopping, Cancelled::AlreadyStopping]
    );
    world.end("b", rejected()).expect(&[Done, Skipped, Skipped], Status::Stopped);
    world.cancel(TakeBack);
    world.expect(&[Compensating, Skipped, Skipped], Status::Compensating);

    let (mut failed, mut stopped) = (two_steps(), two_steps());
    failed.finish(&["a"]).end("b", rejected());
    stopped.finish(&["a"]).in_flight.push("b");
    stopped.cancel(Keep);
    stopped.saga.merge(&failed.saga).unwrap();
    stopped.finish(&["a"]).expect(&[Compensated, Failed, Skipped], Status::Compensated);
}

#[test]
fn a_declared_pivot_and_holds_cannot_be_taken_back() {
    assert_eq!(World::trip().finish(&["flight", "hotel", "car", "pay"]).cancel(TakeBack), Cancelled::NotPossible);
    let held = || World::new([step(Hold, "a", &[])]);
    assert_eq!([held().cancel(Keep), held().finish(&["a", "a"]).cancel(TakeBack)], [Cancelled::NotPossible; 2]);
}

#[test]
fn a_saga_that_is_taken_back_has_its_deadline_and_its_budget_anew() {
    let flow = Declaration { recovery_seconds: Some(600), ..two_steps().flow.declaration().clone() };
    let mut world = World::under(flow, external());
    world.finish(&["a", "b"]).pass(1000 * MINUTE).cancel(TakeBack);
    assert_eq!(rules::due(&world.flow, &world.saga), Some(world.now + 60 * MINUTE));
    assert_eq!(world.pass(9 * MINUTE).causes(), []);
    assert_eq!(world.pass(MINUTE).causes(), [Cause::Budget; 2]);
}

#[test]
fn an_undo_keeps_to_its_share_of_calls_and_a_retry_grants_it_again() {
    let mut flow = trip();
    flow.steps[0].undo_calls = Some(2);
    let mut world = World::under(flow, external());
    world.finish(&["flight"]).end("hotel", rejected());
    for _ in 0..2 {
        assert_eq!(world.end("flight", not_sent(false)).causes(), []);
        assert_eq!(world.end("flight", not_sent(false)).causes(), [Cause::Budget]);
        world.ask("flight", Action::Retry, by_hand(false));
    }
}

#[test]
fn a_refused_approval_does_not_fail_a_step_that_is_in_doubt() {
    let review = || Outcome::Review(Review { reason: "large".into(), digest: "d".into(), within: MINUTE });
    let mut world = World::trip();
    world.end("flight", timed_out(false)).end("flight", review()).ask("flight", Action::Refuse, by_hand(false));
    world.expect(&[Stuck, Pending, Pending, Pending, Pending], Status::InterventionRequired);
}

#[test]
fn an_undo_that_was_blocked_goes_on_by_itself_if_the_evidence_comes_after_all() {
    let needy = StepDeclaration { undo_needs: vec!["b".into()], ..step(Undoable, "a", &[]) };
    let mut world = World::new([needy, step(Undoable, "b", &["a"])]);
    world.finish(&["a", "b"]).cancel(TakeBack);
    let review_at = Some(world.now + MINUTE);
    world.end("b", not_sent(true)).ask("b", Action::Accept, Decision { review_at, ..by_hand(true) });
    assert_eq!(world.causes(), [Cause::Needs]);
    world
        .pass(MINUTE)
        .ask("b", Action::Receipt, by_hand(true))
        .expect(&[Compensating, Compensated, Done], Status::Compensating);
}

#[test]
fn a_review_of_a_blocked_undo_does_not_let_it_round_its_needs_edge() {
    let needy = StepDeclaration { undo_needs: vec!["b".into()], ..step(Undoable, "a", &[]) };
    let mut world = World::new([needy, step(Undoable, "b", &["a"])]);
    world.finish(&["a", "b"]).cancel(TakeBack);
    let for_a_minute = Decision { review_at: Some(world.now + MINUTE), ..by_hand(true) };
    world.end("b", not_sent(true)).ask("b", Action::Accept, by_hand(true)).ask("a", Action::Accept, for_a_minute);
    assert_eq!(world.pass(MINUTE).offered(), [Action::Receipt, Action::Accept]);
}

#[test]
fn a_contradiction_is_closed_only_by_what_the_record_says_or_as_a_residual_effect() {
    let mut world = two_steps();
    world.finish(&["a"]).hear("a", rejected());
    let version = Some(world.saga.steps["a"].version);
    let disagreeing = Decision { version, ..by_hand(false) };
    let refusal = rules::apply_command(
        &world.flow,
        &mut world.saga,
        ("a", Some("a")),
        (Action::Receipt, &disagreeing),
        world.now,
    );
    assert!(refusal.unwrap_err().contains("accept the difference"));

    world.ask("a", Action::Accept, by_hand(true)).end("b", rejected()).end("a", not_sent(true)).ask(
        "a",
        Action::Accept,
        by_hand(true),
    );
    assert_eq!(world.saga.steps["a"].residuals.len(), 2);
    world.hear("a", succeeded()).expect(&[Residual, Failed, Skipped], Status::PartiallyRecovered);
}

#[test]
fn a_call_that_lands_after_a_person_did_the_same_by_hand_reopens_the_case() {
    let mut world = two_steps();
    world.end("a", timed_out(true)).ask("a", Action::Receipt, by_hand(true));
    assert_eq!(world.hear("a", succeeded()).causes(), [Cause::Contradiction]);
}

#[test]
fn a_step_that_waits_comes_back_to_a_person_after_their_retry() {
    let patient =
        StepDeclaration { if_spent: Some(Policy::Wait), within_seconds: Some(600), ..step(Undoable, "a", &[]) };
    let mut world = World::new([patient]);
    assert_eq!(world.pass(10 * MINUTE).ask("a", Action::Retry, by_hand(true)).pass(9 * MINUTE).causes(), []);
    assert_eq!(world.pass(MINUTE).causes(), [Cause::Deadline]);
}

#[test]
fn the_time_of_a_take_back_does_not_count_from_an_earlier_stop() {
    let flow = Declaration { recovery_seconds: Some(600), ..two_steps().flow.declaration().clone() };
    let mut world = World::under(flow, external());
    world.finish(&["a"]).in_flight.push("b");
    world.cancel(Keep);
    world.end("b", rejected()).pass(1000 * MINUTE).cancel(TakeBack);
    world.expect(&[Compensating, Skipped, Skipped], Status::Compensating);
}

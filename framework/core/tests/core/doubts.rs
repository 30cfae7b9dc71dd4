//! Outcomes that are unknown, and answers that come late.

use amends_core::{
    CancelMode, Cause, Evidence, Json, Lookup, Phase, Policy, StepDeclaration,
    StepKind::{Hold, Pivot},
    StepState::*,
    Terms,
    rules::{self, Attempt, AttemptKind, Outcome, Pending as Later, Setback, Status},
    wire::Action,
};

use crate::{
    declare, not_sent, rejected, step, succeeded, timed_out,
    world::{MINUTE, World, by_hand, external, trip},
};

fn with_lookup(lookup: Lookup, repeat_seconds: u32) -> World {
    World::under(trip(), Terms { lookup: Some(lookup), repeat_seconds, ..external() })
}

fn named(reference: &str) -> Outcome {
    Outcome::Succeeded {
        output: Json::null(),
        evidence: Evidence { reference: Some(reference.to_owned()), note: None },
    }
}

impl World {
    /// The kinds of attempt of the first step until it stops, when no call is answered and no lookup finds anything.
    fn attempt_kinds(&mut self) -> Vec<AttemptKind> {
        std::iter::from_fn(|| {
            let attempt_kind = self.pass(MINUTE).attempt_kind("flight")?;
            self.end("flight", if attempt_kind == AttemptKind::LookUp { Outcome::NotFound } else { timed_out(false) });
            Some(attempt_kind)
        })
        .take(20)
        .collect()
    }
}

#[test]
fn doubt_outlasts_later_errors_and_spent_retries() {
    let mut world = World::trip();
    world.finish(&["flight"]).end("hotel", timed_out(false)).end("hotel", not_sent(true)).cancel(CancelMode::Undo);
    assert!(world.saga.steps["hotel"].in_doubt() && world.saga.state("hotel") == Stuck);
}

#[test]
fn a_call_in_doubt_is_repeated_only_inside_the_providers_window() {
    use AttemptKind::{LookUp, Perform};
    assert_eq!(World::trip().attempt_kinds(), [Perform; 3]);
    assert_eq!(World::under(trip(), Terms { repeat_seconds: 90, ..external() }).attempt_kinds(), [Perform; 2]);
    assert_eq!(World::under(trip(), Terms { repeat_seconds: 0, ..external() }).attempt_kinds(), [Perform]);
    assert_eq!(with_lookup(Lookup::Plain, 3600).attempt_kinds(), [Perform, LookUp, Perform, LookUp, Perform, LookUp]);
    assert_eq!(with_lookup(Lookup::Plain, 0).attempt_kinds(), [Perform, LookUp, LookUp]);

    let mut world = World::trip();
    world.end("flight", timed_out(false)).now += 60 * MINUTE;
    assert_eq!(world.attempt_kind("flight"), None);
    assert_eq!(world.pass(MINUTE).causes(), [Cause::Unknown]);
}

#[test]
fn a_step_that_waits_goes_to_a_person_once_its_key_has_expired() {
    let patient = StepDeclaration { if_spent: Some(Policy::Wait), ..step(Pivot, "flight", &[]) };
    let terms = Terms { lookup: Some(Lookup::Plain), repeat_seconds: 0, ..external() };
    let mut world = World::under(declare([patient]), terms);
    assert_eq!(world.attempt_kinds(), [AttemptKind::Perform, AttemptKind::LookUp, AttemptKind::LookUp]);
    assert_eq!(world.causes(), [Cause::Unknown]);
}

#[test]
fn finding_nothing_is_evidence_only_where_the_provider_voids_the_key() {
    let mut plain = with_lookup(Lookup::Plain, 3600);
    plain.attempt_kinds();
    plain.expect(&[Stuck, Pending, Pending, Pending, Pending], Status::InterventionRequired);
    let mut voiding = with_lookup(Lookup::Voiding, 3600);
    assert_eq!(
        voiding.attempt_kinds(),
        [AttemptKind::Perform, AttemptKind::Perform, AttemptKind::Perform, AttemptKind::LookUp]
    );
    voiding.expect(&[Failed, Skipped, Skipped, Skipped, Skipped], Status::Failed);
}

#[test]
fn an_undo_by_key_needs_no_receipt_and_covers_a_request_that_lands_later() {
    let mut world = World::under(trip(), Terms { voids: true, ..external() });
    world.end("flight", timed_out(true)).cancel(CancelMode::Undo);
    assert_eq!(world.attempt_kind("flight"), Some(AttemptKind::Void));
    world
        .finish(&["flight"])
        .hear("flight", named("FL-1"))
        .expect(&[Compensated, Skipped, Skipped, Skipped, Skipped], Status::Compensated);
}

#[test]
fn an_undo_waits_for_a_later_step_that_is_stuck_but_will_be_undone_by_its_key() {
    let mut world = World::under(trip(), Terms { voids: true, ..external() });
    world.finish(&["flight"]).end("hotel", timed_out(true)).cancel(CancelMode::Undo);
    world.expect(&[Done, Compensating, Skipped, Skipped, Skipped], Status::Compensating);
}

#[test]
fn a_success_without_the_evidence_that_the_contract_asks_for_is_not_believed() {
    let mut world = World::under(trip(), Terms { evidence: Some("a reference".into()), ..external() });
    assert!(world.end("flight", succeeded()).saga.steps["flight"].in_doubt());
    world.hear("flight", named("FL-1")).expect(&[Done, Running, Pending, Pending, Pending], Status::Running);
}

#[test]
fn a_late_answer_never_rewrites_the_record_and_opens_a_case_only_if_it_disagrees() {
    for (first, late, state, disagrees) in [
        (named("A"), named("A"), Done, false),
        (named("A"), named("B"), Done, true),
        (named("A"), rejected(), Done, true),
        (rejected(), rejected(), Failed, false),
        (rejected(), named("A"), Failed, true),
    ] {
        let mut world = World::trip();
        world.end("flight", first).hear("flight", late);
        assert_eq!((world.saga.state("flight"), world.causes() == [Cause::Contradiction]), (state, disagrees));
    }
}

#[test]
fn a_yes_that_comes_after_the_silence_is_only_noted() {
    let question = Outcome::Pending(Later { whom: "the customer".into(), within: MINUTE, is_question: true });
    let mut world = World::trip();
    world
        .end("flight", question)
        .pass(MINUTE)
        .hear("flight", succeeded())
        .expect(&[Failed, Skipped, Skipped, Skipped, Skipped], Status::Failed);
}

#[test]
fn a_copy_of_an_old_refusal_does_not_end_the_doubt_about_a_later_call() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel", "car", "pay"]).hear("email", rejected()).ask(
        "email",
        Action::Retry,
        by_hand(true),
    );
    assert!(world.end("email", timed_out(false)).hear("email", rejected()).saga.steps["email"].in_doubt());
}

#[test]
fn a_pivot_in_doubt_is_looked_up_and_not_repeated_once_a_hold_is_about_to_lapse() {
    let flow = declare([step(Hold, "a", &[]), step(Pivot, "b", &["a"])]);
    let mut world = World::under(flow, Terms { lookup: Some(Lookup::Plain), ..external() });
    world.finish(&["a"]).end("b", timed_out(false)).end("b", Outcome::NotFound);
    assert_eq!(
        [world.attempt_kind("b"), world.pass(8 * MINUTE).attempt_kind("b")],
        [Some(AttemptKind::Perform), Some(AttemptKind::LookUp)]
    );
    world.end("b", Outcome::NotFound).expect(&[Done, Stuck], Status::InterventionRequired);
}

#[test]
fn a_confirmation_that_outlasts_its_hold_opens_a_case() {
    let mut world = World::new([step(Hold, "a", &[]), step(Pivot, "b", &["a"])]);
    assert_eq!(world.finish(&["a", "b"]).pass(10 * MINUTE).causes(), [Cause::Lapsed]);
}

#[test]
fn a_crash_during_a_persons_lookup_sends_nothing_again() {
    let mut world = with_lookup(Lookup::Plain, 3600);
    world.attempt_kinds();
    world.ask("flight", Action::LookUp, by_hand(true));
    let crash =
        Attempt { attempt_kind: AttemptKind::Perform, began: world.now, called: true, allowed: 3, pause: MINUTE };
    let setback = Outcome::Setback(Setback { in_doubt: true, ..Setback::default() });
    rules::conclude(&world.flow, &mut world.saga, ("flight", Phase::Forward), setback, Some(&crash), world.now);
    assert_eq!(world.attempt_kinds(), [AttemptKind::LookUp]);
}

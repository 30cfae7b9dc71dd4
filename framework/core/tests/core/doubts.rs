//! Outcomes that are unknown, and answers that come late.

use amends_core::{
    CancelMode, Cause, Evidence, Json, Lookup, Phase,
    StepState::*,
    Terms,
    rules::{self, Errand, Outcome, Pending as Later, Status},
};

use crate::{
    not_sent, rejected, succeeded, timed_out,
    world::{MINUTE, World, external, trip},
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
    /// The errands of the first step until it stops, when no call is answered and no lookup finds anything.
    fn errands(&mut self) -> Vec<Errand> {
        std::iter::from_fn(|| {
            let errand = self.pass(MINUTE).errand("flight")?;
            self.end("flight", if errand == Errand::LookUp { Outcome::NotFound } else { timed_out(false) });
            Some(errand)
        })
        .take(20)
        .collect()
    }

    fn hear(&mut self, step: &str, outcome: Outcome) -> &mut Self {
        rules::conclude(&self.flow, &mut self.saga, (step, Phase::Forward), outcome, None, self.now);
        self.advance();
        self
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
    use Errand::{LookUp, Perform};
    assert_eq!(World::trip().errands(), [Perform; 3]);
    assert_eq!(World::under(trip(), Terms { repeat_seconds: 90, ..external() }).errands(), [Perform; 2]);
    assert_eq!(World::under(trip(), Terms { repeat_seconds: 0, ..external() }).errands(), [Perform]);
    assert_eq!(with_lookup(Lookup::Plain, 3600).errands(), [Perform, LookUp, Perform, LookUp, Perform, LookUp]);
    assert_eq!(with_lookup(Lookup::Plain, 0).errands(), [Perform, LookUp, LookUp]);

    let mut world = World::trip();
    world.end("flight", timed_out(false)).now += 60 * MINUTE;
    assert_eq!(world.errand("flight"), None);
    assert_eq!(world.pass(MINUTE).causes(), [Cause::Unknown]);
}

#[test]
fn finding_nothing_is_evidence_only_where_the_provider_voids_the_key() {
    let mut plain = with_lookup(Lookup::Plain, 3600);
    plain.errands();
    plain.expect(&[Stuck, Pending, Pending, Pending, Pending], Status::InterventionRequired);
    let mut voiding = with_lookup(Lookup::Voiding, 3600);
    assert_eq!(voiding.errands(), [Errand::Perform, Errand::Perform, Errand::Perform, Errand::LookUp]);
    voiding.expect(&[Failed, Skipped, Skipped, Skipped, Skipped], Status::Failed);
}

#[test]
fn an_undo_by_key_needs_no_receipt_and_covers_a_request_that_lands_later() {
    let mut world = World::under(trip(), Terms { voids: true, ..external() });
    world.end("flight", timed_out(true)).cancel(CancelMode::Undo);
    assert_eq!(world.errand("flight"), Some(Errand::Void));
    world
        .finish(&["flight"])
        .hear("flight", named("FL-1"))
        .expect(&[Compensated, Skipped, Skipped, Skipped, Skipped], Status::Compensated);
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

use std::time::Duration;

use amends_core::{
    Evidence, Flow, Json, MAX_SHARED_OUTPUT_BYTES, Saga, StepDeclaration,
    StepKind::{Kept, Pivot, Retried, Undoable},
    StepState::{self, *},
    rules::{self, Cancelled, Outcome, Setback, Status},
};

use crate::{NOW, declare, rejected, start, step, succeeded, timed_out};

const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// Services that hear of each other at once.
struct World {
    flow: Flow,
    saga: Saga,
}

impl World {
    fn new<const N: usize>(steps: [StepDeclaration; N]) -> Self {
        let flow = Flow::try_from(declare(steps)).unwrap();
        let mut world = Self { saga: start(&flow), flow };
        world.advance();
        world
    }

    fn trip() -> Self {
        Self::new([
            step(Undoable, "flight", &[]),
            step(Undoable, "hotel", &["flight"]),
            step(Undoable, "car", &["hotel"]),
            step(Pivot, "pay", &["car"]),
            step(Retried, "email", &["pay"]),
        ])
    }

    fn advance(&mut self) {
        let services: Vec<_> = self.flow.participants().map(str::to_owned).collect();
        while services.iter().any(|service| !self.wait(service, Duration::ZERO).entries.is_empty()) {}
    }

    fn wait(&mut self, service: &str, silence: Duration) -> rules::Advance {
        rules::advance(&self.flow, &mut self.saga, service, silence, NOW)
    }

    #[track_caller]
    fn end(&mut self, step: &str, outcome: Outcome) -> &mut Self {
        let phase = self.saga.state(step).phase().unwrap();
        rules::conclude(&self.flow, &mut self.saga, step, phase, outcome, NOW).unwrap();
        self.advance();
        self
    }

    #[track_caller]
    fn finish(&mut self, steps: &[&str]) -> &mut Self {
        steps.iter().fold(self, |world, step| world.end(step, succeeded()))
    }

    fn cancel(&mut self) -> Cancelled {
        let answer = rules::cancel(&self.flow, &mut self.saga, "changed plans", NOW);
        self.advance();
        answer
    }

    #[track_caller]
    fn expect(&mut self, states: &[StepState], status: Status) -> &mut Self {
        let found: Vec<_> = self.flow.steps().iter().map(|step| self.saga.state(step.name())).collect();
        assert_eq!((&found[..], rules::status(&self.flow, &self.saga)), (states, status));
        self
    }
}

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
fn a_stuck_undo_does_not_hold_the_others_and_can_be_resumed() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel"]).end("car", rejected()).end("hotel", timed_out(true)).finish(&["flight"]);
    world.expect(&[Compensated, CompensationStuck, Failed, Skipped, Skipped], Status::InterventionRequired);

    let entry = rules::resume(&world.flow, &mut world.saga, "hotel", NOW).unwrap();
    assert_eq!((entry.state, entry.key.as_deref()), (CompensationUnknown, Some("test:s-1:hotel:v1:undo")));
    assert!(rules::resume(&world.flow, &mut world.saga, "hotel", NOW).is_err());
    world.finish(&["hotel"]).expect(&[Compensated, Compensated, Failed, Skipped, Skipped], Status::Compensated);
}

#[test]
fn doubt_outlasts_later_errors_and_spent_retries() {
    let mut world = World::trip();
    let not_sent = Setback { error: "key expired".into(), in_doubt: false, charged: false, last: true };
    world.finish(&["flight"]).end("hotel", timed_out(false)).end("hotel", Outcome::Setback(not_sent));
    world.expect(&[Done, Stuck, Pending, Pending, Pending], Status::InterventionRequired);
    assert!(world.saga.steps["hotel"].in_doubt);
    assert_eq!(world.saga.steps["hotel"].attempts, 1);
}

#[test]
fn a_cancel_waits_for_a_pivot_that_is_under_way() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel", "car"]).end("pay", timed_out(false));
    assert_eq!(world.cancel(), Cancelled::Requested);
    world.expect(&[Done, Done, Done, Unknown, Pending], Status::Running);
    world.finish(&["pay", "email"]).expect(&[Done; 5], Status::Completed);
    assert_eq!(world.cancel(), Cancelled::TooLate);
}

#[test]
fn a_rejection_after_the_pivot_goes_to_a_person() {
    World::trip()
        .finish(&["flight", "hotel", "car", "pay"])
        .end("email", rejected())
        .expect(&[Done, Done, Done, Done, Stuck], Status::InterventionRequired);
}

#[test]
fn a_join_waits_for_every_branch() {
    World::new([step(Undoable, "a", &[]), step(Undoable, "b", &[]), step(Pivot, "c", &["a", "b"])])
        .finish(&["b"])
        .expect(&[Running, Done, Pending], Status::Running)
        .finish(&["a"])
        .end("c", rejected())
        .expect(&[Compensating, Compensating, Failed], Status::Compensating);
}

#[test]
fn a_silent_owner_is_waited_for_up_to_a_limit_and_the_rest_keep_their_order() {
    let mut world = World::trip();
    world.finish(&["flight", "hotel"]).cancel();
    let awaited = rules::awaited(&world.flow, &world.saga);
    assert_eq!(awaited.iter().map(|awaited| &awaited.service).collect::<Vec<_>>(), ["car"]);

    assert_eq!(world.wait("hotel", PATIENCE / 3).review_in, Some(PATIENCE * 2 / 3));
    assert_eq!(world.wait("flight", PATIENCE).review_in, Some(PATIENCE));
    world.wait("hotel", PATIENCE);
    world.expect(&[Done, Compensating, Running, Skipped, Skipped], Status::Compensating);
    world.finish(&["hotel"]).expect(&[Compensating, Compensated, Running, Skipped, Skipped], Status::Compensating);
}

#[test]
fn a_needs_edge_yields_to_neither_a_person_nor_time() {
    let needy = StepDeclaration { undo_needs: vec!["b".into()], ..step(Undoable, "a", &[]) };
    let mut world = World::new([needy, step(Undoable, "b", &["a"]), step(Pivot, "c", &["b"])]);
    world.finish(&["a", "b"]).end("c", rejected()).end("b", timed_out(true));
    assert_eq!(world.wait("a", PATIENCE * 100).review_in, None);
    world.expect(&[Done, CompensationStuck, Failed], Status::InterventionRequired);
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
    assert_eq!(sent.state("b"), Done);
}

#[test]
fn a_key_must_outlive_the_repeated_call() {
    let seconds = Duration::from_secs;
    assert!(rules::key_is_honoured(seconds(60), seconds(49), seconds(10)));
    assert!(!rules::key_is_honoured(seconds(60), seconds(50), seconds(10)));
    assert!(!rules::key_is_honoured(Duration::ZERO, Duration::ZERO, Duration::ZERO));
}

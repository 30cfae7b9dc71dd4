use amends_core::{
    Flow, Policy, Repetition, StepDeclaration,
    StepKind::{Kept, Pivot, Retried, Undoable},
};

use crate::{declare, step};

#[track_caller]
fn assert_refused<const N: usize>(steps: [StepDeclaration; N], words: &str) {
    let error = Flow::try_from(declare(steps)).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn a_flow_with_no_pivot_is_closed_by_its_starter() {
    let flow = Flow::try_from(declare([step(Undoable, "a", &[])])).unwrap();
    let last = flow.steps().last().unwrap();
    assert_eq!((last.name(), last.owner(), last.kind()), ("end", "starter", Pivot));
}

#[test]
fn broken_graphs_are_refused() {
    assert_refused([], "1 to 32 steps");
    assert_refused([step(Undoable, "A b", &[])], "not a valid step name");
    assert_refused([step(Undoable, "end", &[])], "closing step");
    assert_refused([step(Undoable, "a", &[]), step(Kept, "a", &[])], "two steps are named `a`");
    assert_refused([step(Undoable, "a", &["b"])], "refers to `b`");
    assert_refused([step(Undoable, "a", &["b"]), step(Undoable, "b", &["a"])], "`a` comes after itself");
}

#[test]
fn a_misplaced_pivot_is_refused() {
    assert_refused([step(Pivot, "a", &[]), step(Pivot, "b", &["a"])], "both pivots");
    assert_refused([step(Undoable, "a", &[]), step(Pivot, "b", &[])], "`a` runs beside the pivot");
    assert_refused([step(Pivot, "a", &[]), step(Undoable, "b", &["a"])], "`b` comes after the pivot");
}

#[test]
fn a_missing_undo_is_refused() {
    assert_refused([step(Retried, "a", &[]), step(Pivot, "b", &["a"])], "`a` has no undo");
    assert_refused([step(Retried, "a", &[])], "`a` has no undo");
}

#[test]
fn reads_and_undo_edges_must_be_possible() {
    let a = || step(Undoable, "a", &[]);
    let b = |kind| step(kind, "b", &["a"]);
    assert_refused([StepDeclaration { reads: vec!["b".into()], ..a() }, b(Undoable)], "has not run by then");
    assert_refused([StepDeclaration { undo_needs: vec!["b".into()], ..a() }, b(Kept)], "effect always stays");
    let behind_b = StepDeclaration { undo_after: Some(vec!["b".into()]), ..a() };
    assert_refused([behind_b, StepDeclaration { undo_needs: vec!["a".into()], ..b(Undoable) }], "waits for itself");
}

#[test]
fn options_that_cannot_work_are_refused() {
    let (a, pivot) = (|| step(Undoable, "a", &[]), || step(Pivot, "p", &[]));
    assert_refused([StepDeclaration { repetition: Repetition::When, ..pivot() }], "runs just once");
    assert_refused([StepDeclaration { if_spent: Some(Policy::GoOn), ..pivot() }], "runs just once");
    assert_refused(
        [pivot(), StepDeclaration { if_spent: Some(Policy::Compensate), ..step(Retried, "a", &["p"]) }],
        "too late",
    );
    assert_refused([StepDeclaration { undo_calls: Some(1), ..step(Kept, "a", &[]) }], "and no undo");
    let stand_in = |after| StepDeclaration { instead_of: Some("a".into()), ..step(Undoable, "b", after) };
    assert_refused([a(), stand_in(&[])], "does not come before it");
    assert_refused([a(), stand_in(&["a"])], "never goes on without");
}

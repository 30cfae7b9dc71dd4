//! A final answer for a phase that has ended.
//!
//! Others have acted on the record, so it is never rewritten. The answer is kept beside it, and
//! opens a case if the two disagree.

use super::{Outcome, draft::Draft, situation::Run};
use crate::{Cause, Phase, wire::Happening};

pub(super) fn weigh(run: &Run<'_>, draft: &mut Draft, outcome: Outcome) {
    let (record, phase) = (run.record, draft.phase);
    let (recorded, has_happened) =
        (if phase == Phase::Forward { &record.effect } else { &record.sequel }, record.has_happened(phase));
    let (says, disagrees) = match outcome {
        Outcome::Succeeded { evidence, .. } => {
            draft.evidence = evidence.clipped();
            // What a person did by hand and what a call did are two things, unless their references say otherwise.
            let both = recorded.reference.as_ref().zip(draft.evidence.reference.as_ref());
            let is_another = both.map_or(record.by_hand.contains(&phase), |(one, other)| one != other);
            let reference = draft.evidence.reference.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
            (format!("happened{reference}"), is_another || !has_happened)
        }
        Outcome::Rejected { reason, .. } => (format!("did not happen ({reason})"), has_happened),
        Outcome::Obstructed(obstacle) => (format!("did not happen ({obstacle})"), has_happened),
        _ => return,
    };
    let says = format!("a late answer says that the {} {says}", phase.noun());
    // A question has no effect to be wrong about, and a void covers whatever the step did.
    let is_moot = phase == Phase::Forward && (record.asked || record.voided);
    if disagrees && !is_moot {
        let reference = recorded.reference.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
        let by_hand = if record.by_hand.contains(&phase) { ", by hand" } else { "" };
        let record_says =
            if has_happened { format!("it happened{reference}{by_hand}") } else { "it did not".to_owned() };
        draft.trouble(Cause::Contradiction, format!("{says}, and the record says that {record_says}"));
    } else {
        draft.reason = Some(says);
    }
    draft.happening = Happening::Evidence;
}

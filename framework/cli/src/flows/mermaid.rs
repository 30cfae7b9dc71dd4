//! A flow as a Mermaid chart. Its names have been checked, and so need no escaping.

use amends_core::{Edge, EdgeKind, Flow, Repetition, Step, StepKind};

pub(super) fn of(flow: &Flow) -> String {
    let (steps, edges) = (flow.steps(), flow.edges());
    let mut lines = vec![format!(r#"start(["{} starts {} v{}"])"#, flow.starter(), flow.name(), flow.version())];
    lines.extend(steps.iter().enumerate().map(node));
    let is_first = |place: &usize| !edges.iter().any(|edge| (edge.kind, edge.to) == (EdgeKind::After, *place));
    lines.extend((0..steps.len()).filter(is_first).map(|place| format!("start --> s{place}")));
    lines.extend(edges.iter().map(|Edge { from, to, kind }| match kind {
        EdgeKind::After => format!("s{from} --> s{to}"),
        EdgeKind::Order => format!(r#"s{from} -. "is undone before" .-> s{to}"#),
        EdgeKind::Needs => format!(r#"s{from} -. "must be gone to undo" .-> s{to}"#),
    }));
    format!("flowchart LR\n    {}", lines.join("\n    "))
}

fn node((place, step): (usize, &Step)) -> String {
    let how_often = match (step.declaration().repetition, &step.declaration().instead_of) {
        (_, Some(other)) => format!("<br/>instead of {other}"),
        (Repetition::When, _) => "<br/>if wanted".to_owned(),
        (Repetition::Each, _) => "<br/>for each item".to_owned(),
        (Repetition::Once, _) => String::new(),
    };
    let label = format!(r#""{}<br/>{:?}, in {}{how_often}""#, step.name(), step.kind(), step.owner());
    if step.kind() == StepKind::Pivot { format!("s{place}{{{{{label}}}}}") } else { format!("s{place}[{label}]") }
}

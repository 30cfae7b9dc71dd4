//! A flow as a drawing. Each step has a row of its own, so no edge crosses a step whatever the flow's shape.
//! The way forward runs down the middle and the left, and the way back up the right.

use amends_core::{Declaration, Edge, EdgeKind, Flow, Step, StepKind, rules::StepSummary, text::one_line};
use maud::{Markup, html};

use super::parts::{State, Tone};

const MARGIN: usize = 52;
const WIDTH: usize = 216;
const HEIGHT: usize = 52;
const ROW: usize = 76;

/// With no `states`, it draws the flow alone.
pub(super) fn draw(declaration: &Declaration, states: &[StepSummary]) -> Markup {
    let Ok(flow) = Flow::try_from(declaration.clone()) else { return html! {} };
    let edges = flow.edges();
    let rows = rows(flow.steps().len(), &edges);
    let has = |kind| edges.iter().any(|edge| edge.kind == kind);
    let (width, height) = (WIDTH + 2 * MARGIN, ROW * (rows.len() - 1) + HEIGHT + 2);
    html! {
        svg.graph viewBox=(format!("0 -1 {width} {height}")) role="group" aria-label="The steps, in order" {
            @for edge in &edges { (arrow(&flow, edge, rows[edge.from], rows[edge.to])) }
            @for (step, row) in flow.steps().iter().zip(&rows) { (node(step, *row, states)) }
        }
        ul.legend {
            @for (kind, words) in [(EdgeKind::After, "then"), (EdgeKind::Order, "undone next"), (EdgeKind::Needs, "undone only on evidence that the other is gone")] {
                @if has(kind) { li { svg.(class(kind)) viewBox="0 0 28 8" aria-hidden="true" { path d="M0 4h28" {} } (words) } }
            }
        }
    }
}

/// Each step's row: as declared, but never above one that it follows.
fn rows(steps: usize, edges: &[Edge]) -> Vec<usize> {
    let mut rows = vec![None; steps];
    for row in 0..steps {
        let waits = |step| {
            edges.iter().any(|edge| (edge.kind, edge.to) == (EdgeKind::After, step) && rows[edge.from].is_none())
        };
        let next = (0..steps).find(|&step| rows[step].is_none() && !waits(step));
        rows[next.expect("a checked flow has no cycle")] = Some(row);
    }
    rows.into_iter().flatten().collect()
}

fn node(step: &Step, row: usize, states: &[StepSummary]) -> Markup {
    let runs: Vec<_> = states.iter().filter(|run| run.step.split('.').next() == Some(step.name())).collect();
    let worst = runs.iter().copied().max_by_key(|run| run.tone());
    let tone = worst.map_or(Tone::Idle, State::tone);
    let kind = match step.kind() {
        StepKind::Undoable => "undoable",
        StepKind::Correctable => "correctable",
        StepKind::Kept => "kept",
        StepKind::Hold => "hold",
        StepKind::Pivot => "pivot",
        StepKind::Retried => "retried",
    };
    let standing = match worst {
        None => format!("in {}", one_line(step.owner(), 26)),
        Some(worst) if runs.len() == 1 => format!("{} {}", tone.sign(), worst.words()),
        Some(worst) => format!(
            "{} {}/{} {}",
            tone.sign(),
            runs.iter().filter(|run| run.state == worst.state).count(),
            runs.len(),
            worst.words()
        ),
    };
    html! {
        g.node.(tone.class()) transform=(format!("translate({MARGIN} {})", row * ROW)) {
            title { (step.name()) " in " (step.owner()) @for run in &runs { "\n" (run.step) ": " (run.state.words()) } }
            rect width=(WIDTH) height=(HEIGHT) rx="8" {}
            text.name x="12" y="21" { (one_line(step.name(), 16)) }
            text.kind x=(WIDTH - 12) y="21" { (kind) }
            text.standing x="12" y="40" { (standing) }
        }
    }
}

fn arrow(flow: &Flow, edge: &Edge, from: usize, to: usize) -> Markup {
    let bulge = (16 + 10 * from.abs_diff(to)).min(64);
    // It leaves and arrives on the halves that face each other, so that edges which meet at a step stay apart.
    let level = |row: usize, other: usize| row * ROW + if other < row { HEIGHT / 3 } else { 2 * HEIGHT / 3 };
    let (start, end) = (level(from, to), level(to, from));
    let drop = end.cast_signed() - start.cast_signed();
    let (line, head) = match edge.kind {
        EdgeKind::After if to == from + 1 => {
            let middle = MARGIN + WIDTH / 2;
            (format!("M{middle} {}V{}", from * ROW + HEIGHT, to * ROW - 6), format!("M{middle} {}l-4 -7h8z", to * ROW))
        }
        EdgeKind::After => {
            (format!("M{MARGIN} {start}c-{bulge} 0 -{bulge} {drop} -6 {drop}"), format!("M{MARGIN} {end}l-7 -4v8z"))
        }
        EdgeKind::Order | EdgeKind::Needs => {
            let right = MARGIN + WIDTH;
            (format!("M{right} {start}c{bulge} 0 {bulge} {drop} 6 {drop}"), format!("M{right} {end}l7 -4v8z"))
        }
    };
    let (first, second) = (flow.steps()[edge.from].name(), flow.steps()[edge.to].name());
    let meaning = match edge.kind {
        EdgeKind::After => format!("{second} follows {first}"),
        EdgeKind::Order => format!("{second} is undone after {first}"),
        EdgeKind::Needs => format!("the undo of {second} needs {first} gone"),
    };
    html! { g.(class(edge.kind)) { title { (meaning) } path d=(line) {} path.head d=(head) {} } }
}

fn class(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::After => "edge after",
        EdgeKind::Order => "edge order",
        EdgeKind::Needs => "edge needs",
    }
}

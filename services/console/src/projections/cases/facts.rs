//! The columns that a case's subject decides.

use std::time::Duration;

use amends_core::{Cause, Phase, Timestamp, later, wire::Subject};

use crate::projections::tombstones::saga_of_record;

/// What the queue's queries need to know of a subject.
#[derive(Default)]
pub(super) struct Facts<'a> {
    pub(super) kind: &'static str,
    /// The step or handler that made the work.
    pub(super) source: String,
    pub(super) flow: Option<&'a str>,
    pub(super) saga: Option<&'a str>,
    pub(super) paused: Option<&'a str>,
    pub(super) key: Option<&'a str>,
    pub(super) respond_by: Option<Timestamp>,
    pub(super) retry_until: Option<Timestamp>,
    pub(super) is_a_failed_undo: bool,
}

impl<'a> Facts<'a> {
    pub(super) fn of(subject: &'a Subject, service: &str, at: Timestamp) -> Self {
        let (flow, saga) = subject.saga().map(|(flow, saga)| (flow, saga.as_str())).unzip();
        let (facts, always) = (Self { flow, saga, ..Self::default() }, later(at, Duration::MAX));
        match subject {
            Subject::Step(stuck) => Self {
                kind: "step",
                source: format!("{} / {}", stuck.flow, stuck.declared_step()),
                key: Some(&stuck.key),
                respond_by: stuck.respond_by,
                retry_until: stuck.retry_until,
                is_a_failed_undo: stuck.phase == Phase::Compensation && stuck.cause != Cause::Approval,
                ..facts
            },
            Subject::Record(dead) => Self {
                kind: "record",
                source: format!("{service} / {}", dead.handler),
                // So that it is erased with its saga.
                saga: saga_of_record(dead),
                key: dead.key.as_deref(),
                retry_until: (!dead.is_behind_horizon).then_some(always),
                ..facts
            },
            Subject::Foreign(foreign) => {
                let retry_until = foreign.no_replay.is_none().then_some(always);
                Self {
                    kind: "foreign",
                    source: foreign.topic.clone(),
                    key: foreign.key.as_deref(),
                    retry_until,
                    ..facts
                }
            }
            Subject::Overdue { flow, .. } => {
                Self { kind: "overdue", source: format!("{flow} / its deadline"), ..facts }
            }
            Subject::Paused { flow, step, .. } => Self {
                kind: "paused",
                source: format!("{flow} / {step}"),
                flow: Some(flow),
                paused: Some(step),
                ..facts
            },
            Subject::Unsent { .. } => Self { kind: "unsent", source: format!("{service} / its relay"), ..facts },
        }
    }
}

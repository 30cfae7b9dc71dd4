//! Cases and sagas in words, so that every screen tells them alike. None says that anything was rolled back.

use std::{
    collections::BTreeSet,
    fmt::{self, Display, Formatter},
};

use super::{Entry, Signature, Subject, console::SagaDetail};
use crate::{
    CancelMode, Cause, Evidence, Link, Phase, StepState, Timestamp,
    rules::StepSummary,
    text::{one_line, time},
};

/// One line of a saga's story: its start, a request to stop, or a change to a step.
#[derive(Debug, Clone)]
pub struct Line<'a> {
    /// When.
    pub at: Timestamp,
    /// Whose doing it was.
    pub service: String,
    /// The step, or nothing if it is about the whole saga.
    pub step: String,
    /// What it came to.
    pub state: String,
    /// All else that is known of it.
    pub details: Vec<String>,
    /// The change to a step that it tells of.
    pub entry: Option<&'a Entry>,
}

impl SagaDetail {
    /// All that happened, from the start on.
    pub fn story(&self) -> Vec<Line<'_>> {
        let whole = |at, state: &str, details| Line {
            at,
            service: self.declaration.starter.clone(),
            step: String::new(),
            state: state.to_owned(),
            details,
            entry: None,
        };
        let mut story = vec![whole(
            self.summary.started_at,
            "started",
            self.requested_by.iter().map(|name| format!("for {name}")).collect(),
        )];
        story.extend(self.timeline.iter().map(|entry| {
            let (service, step, state) = (entry.service.clone(), entry.step.clone(), entry.state.to_string());
            Line { at: entry.at, service, step, state, details: entry.details(), entry: Some(entry) }
        }));
        for cancel in &self.cancels {
            let state = match cancel.mode {
                CancelMode::Keep => "asked to stop",
                CancelMode::Undo => "asked to cancel",
                CancelMode::TakeBack => "asked to take back",
            };
            let details = cancel.author.iter().map(|author| format!("by {author}")).chain([cancel.reason.clone()]);
            let place = story.iter().position(|line| line.at >= cancel.at).unwrap_or(story.len()).max(1);
            story.insert(place, whole(cancel.at, state, details.filter(|detail| !detail.is_empty()).collect()));
        }
        story
    }
}

impl Entry {
    fn details(&self) -> Vec<String> {
        let is_open = Phase::ALL.into_iter().any(|phase| self.state.is_under_way_in(phase));
        let is_their_reason = self.by.as_ref().is_some_and(|by| by.reason == self.reason);
        let details = [
            self.by.as_ref().map(ToString::to_string),
            (is_open && self.attempts > 0).then(|| format!("attempts: {}", self.attempts)),
            self.reason.clone().filter(|_| !is_their_reason),
            Some(self.evidence.to_string()).filter(|evidence| !evidence.is_empty()),
            self.known_limits.as_ref().map(|limits| format!("known limits: {limits}")),
            self.authority.clone(),
            self.key.as_ref().filter(|_| is_open).map(|key| format!("key {key}")),
        ];
        details.into_iter().flatten().collect()
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} by {}", self.action, self.author)?;
        self.option.iter().chain(&self.digest).try_for_each(|what| write!(f, " ({what})"))?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))?;
        self.review_at.iter().try_for_each(|&moment| write!(f, ", to be reviewed at {}", time(moment)))?;
        self.receipt
            .iter()
            .flat_map(|receipt| receipt.fields())
            .try_for_each(|(name, text)| write!(f, ", {name}: {text}"))
    }
}

impl Display for Evidence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.reference, &self.note) {
            (Some(reference), Some(note)) => write!(f, "{reference} ({note})"),
            (reference, note) => f.write_str(reference.as_deref().or(note.as_deref()).unwrap_or_default()),
        }
    }
}

impl Display for StepSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.state, self.lapses_at) {
            (_, Some(moment)) => write!(f, "{}: held until {}", self.step, time(moment))?,
            (StepState::Done, _) => write!(f, "{}: done, and in effect", self.step)?,
            (state, _) => write!(f, "{}: {state}", self.step)?,
        }
        f.write_str(if self.is_disputed { ", which late evidence contradicts" } else { "" })?;
        let evidence =
            [("", &self.effect), ("confirmed by ", &self.confirmation), ("answered by ", &self.compensation)];
        for (words, evidence) in evidence.into_iter().filter(|(_, evidence)| **evidence != Evidence::default()) {
            write!(f, "; {words}{evidence}")?;
        }
        self.rejection.iter().try_for_each(|why| write!(f, "; {why}"))?;
        self.residual.iter().try_for_each(|left| write!(f, "; accepted by {}: {}", left.author, left.reason))
    }
}

impl Subject {
    /// What a case of `service` has in common with others. It quotes no error, and so no data.
    pub fn cause(&self, service: &str) -> String {
        let cause = match self {
            Self::Step(stuck) => {
                let phase =
                    if stuck.phase == Phase::Forward { String::new() } else { format!(" {}", stuck.phase.noun()) };
                format!("{} / {}{phase}: {}", stuck.flow, stuck.declared_step(), stuck.cause.words())
            }
            Self::Record(dead) if dead.is_behind_horizon => format!("{service} / {}: too old to run", dead.handler),
            Self::Record(dead) => format!(
                "{service} / {}: cannot handle {}",
                dead.handler,
                dead.event_type.as_deref().unwrap_or("a record with no type")
            ),
            Self::Foreign(foreign) if foreign.in_doubt => format!("{}: replay in doubt", foreign.topic),
            Self::Foreign(foreign) => {
                let class = foreign.exception.as_deref().and_then(|class| class.rsplit('.').next());
                format!("{}: {}", foreign.topic, class.unwrap_or("dead letter"))
            }
            Self::Overdue { flow, awaited, .. } => {
                let services: BTreeSet<_> = awaited.iter().map(|one| &*one.service).collect();
                format!("{flow}: overdue, waiting for {}", Vec::from_iter(services).join(" and "))
            }
            Self::Paused { flow, step, by_hand: true } => format!("{flow} / {step}: paused by hand"),
            Self::Paused { flow, step, .. } => format!("{flow} / {step}: its provider is down"),
            Self::Unsent { topic, .. } => format!("{service}: Kafka refuses events for {topic}"),
        };
        one_line(&cause, 256)
    }
}

impl Cause {
    fn words(self) -> &'static str {
        match self {
            Self::Spent => "attempts spent",
            Self::Unknown => "outcome unknown",
            Self::Rejected => "refused",
            Self::Denied => "not authorized",
            Self::Approval => "needs approval",
            Self::Unanswered => "no answer came",
            Self::Deadline => "deadline reached",
            Self::Budget => "budget used up",
            Self::RetryAfter => "asked to wait too long",
            Self::Conflict => "conflict",
            Self::NoReturn => "past the point of no return",
            Self::Needs => "what it needs gone stays",
            Self::Lapsed => "the hold lapses",
            Self::Contradiction => "late evidence contradicts it",
            Self::Review => "due for review",
        }
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(stuck) if stuck.phase == Phase::Forward => {
                write!(f, "step `{}` in {} {}", stuck.step, stuck.flow, stuck.saga)
            }
            Self::Step(stuck) => {
                write!(f, "{} of `{}` in {} {}", stuck.phase.noun(), stuck.step, stuck.flow, stuck.saga)
            }
            Self::Record(dead) => {
                write!(
                    f,
                    "{} for handler `{}`",
                    dead.event_type.as_deref().unwrap_or("a record with no type"),
                    dead.handler
                )
            }
            Self::Foreign(foreign) => write!(f, "dead letter on `{}`", foreign.topic),
            Self::Overdue { flow, saga, .. } => write!(f, "overdue {flow} {saga}"),
            Self::Paused { flow, step, .. } => write!(f, "pause of `{step}` in every {flow}"),
            Self::Unsent { event, topic } => write!(f, "event {event}, unsent to `{topic}`"),
        }
    }
}

impl Link {
    /// How this saga stands to the other, and the other's id.
    pub fn parts(&self) -> (&'static str, &crate::SagaId) {
        match self {
            Self::Supersedes(other) => ("supersedes", other),
            Self::SupersededBy(other) => ("superseded by", other),
            Self::WaitsFor(other) => ("starts after", other),
            Self::ReleasedBy(other) => ("has seen the end of", other),
            Self::AwaitedBy(other) => ("is awaited by", other),
        }
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (relation, other) = self.parts();
        write!(f, "{relation} {other}")
    }
}

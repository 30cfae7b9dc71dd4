//! What the console would know of a world.

use std::collections::{HashMap, HashSet, VecDeque};

use amends::{Entry, Happening, Offer, Status, StepState, StepSummary};
use amends_core::{
    Cause, Declaration, Flow, Timestamp, rules,
    wire::{Action, CaseClosed, CaseOpened, CommandAnswered, SagaChanged, Subject},
};
use uuid::Uuid;

use super::{Faults, event::Published};

/// A saga, with all that any service has published of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Saga {
    /// Its id.
    pub id: String,
    /// Where it stands.
    pub status: Status,
    /// Each step as it stands.
    pub steps: Vec<StepSummary>,
    /// All that happened to its steps, in order.
    pub timeline: Vec<Entry>,
}

/// Work that waits for a person.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Case {
    /// What it has in common with others, such as `trip / hotel compensation: attempts spent`.
    pub cause: String,
    /// The last error.
    pub error: String,
    /// The attempts made.
    pub attempts: u32,
    /// Its owner.
    pub service: String,
    /// What could not be finished.
    pub subject: Subject,
    /// What is safe to do with it.
    pub offers: Vec<Offer>,
    pub(crate) id: Uuid,
    pub(super) version: u32,
}

#[derive(Default)]
pub(super) struct Projection {
    flows: Vec<Flow>,
    sagas: Vec<(amends_core::Saga, Vec<Entry>)>,
    cases: Vec<CaseOpened>,
    refusals: HashMap<Uuid, String>,
    /// The keys that have waited for an answer.
    have_waited: HashSet<String>,
    /// Those of them that nobody has been asked about, each after its service.
    pub(super) unanswered: VecDeque<(String, String)>,
}

impl Saga {
    /// Where the named step stands.
    ///
    /// # Panics
    ///
    /// If the saga has no such step.
    #[track_caller]
    pub fn state(&self, step: &str) -> StepState {
        self.steps.iter().find(|one| one.step == step).unwrap_or_else(|| panic!("the saga has no step `{step}`")).state
    }

    /// Asserts what its steps came to, in order, such as `["hotel done", "car failed", "hotel compensated"]`.
    /// Intents, attempts that settled nothing, and skips are left out.
    #[track_caller]
    pub fn assert_timeline<const N: usize>(&self, expected: [&str; N]) {
        let is_an_outcome = |entry: &&Entry| {
            !matches!(
                entry.happening,
                Happening::Intent | Happening::Attempt | Happening::Decision | Happening::Skip | Happening::Completion
            )
        };
        let found: Vec<_> =
            self.timeline.iter().filter(is_an_outcome).map(|entry| format!("{} {}", entry.step, entry.state)).collect();
        let whole: Vec<_> = self.timeline.iter().map(line).collect();
        assert!(found == expected, "the timeline is {found:#?}, and not {expected:#?}\n\n{}", whole.join("\n"));
    }
}

impl Case {
    /// Whether `action` is safe now.
    pub fn offers(&self, action: Action) -> bool {
        self.offers.iter().any(|offer| offer.action == action)
    }

    /// Whether errors led to it, and not somebody's answer.
    pub(crate) fn comes_of_errors(&self) -> bool {
        match &self.subject {
            Subject::Step(stuck) => {
                matches!(stuck.cause, Cause::Spent | Cause::Unknown | Cause::Deadline | Cause::Budget)
            }
            subject => matches!(subject, Subject::Record(_)),
        }
    }
}

impl Projection {
    /// Takes an event in, and returns who did what.
    pub(super) fn apply(&mut self, event: &Published) -> anyhow::Result<Vec<(String, String)>> {
        if let Some(SagaChanged { saga, entries, .. }) = event.read().transpose()? {
            let lines = entries.iter().map(|entry| (entry.service.clone(), line(entry))).collect();
            use StepState::{CompensationWaiting, ConfirmationWaiting, Waiting};
            for Entry { service, key, state, .. } in &entries {
                if let (Some(key), Waiting | ConfirmationWaiting | CompensationWaiting) = (key, state)
                    && self.have_waited.insert(key.clone())
                {
                    self.unanswered.push_back((service.clone(), key.clone()));
                }
            }
            match self.sagas.iter_mut().find(|(known, _)| (&known.flow, &known.id) == (&saga.flow, &saga.id)) {
                Some((known, history)) => {
                    known.merge(&saga)?;
                    history.extend(entries);
                }
                None => self.sagas.push((saga, entries)),
            }
            return Ok(lines);
        } else if let Some(opened) = event.read::<CaseOpened>().transpose()? {
            let line = (opened.service.clone(), format!("opens a case: {}", opened.subject.cause(&opened.service)));
            self.cases.retain(|case| case.case != opened.case);
            self.cases.push(opened);
            return Ok(vec![line]);
        } else if let Some(closed) = event.read::<CaseClosed>().transpose()? {
            self.cases.retain(|case| case.case != closed.case);
        } else if let Some(answer) = event.read::<CommandAnswered>().transpose()? {
            self.refusals.extend(answer.refusal.map(|refusal| (answer.command, refusal)));
        } else if let Some(declaration) = event.read::<Declaration>().transpose()?
            && self.flows.iter().all(|flow| *flow.declaration() != declaration)
        {
            self.flows.push(declaration.try_into()?);
        }
        Ok(Vec::new())
    }

    pub(super) fn saga(&self, id: &str) -> Option<Saga> {
        let (flow, view, timeline) = self.find(None, id)?;
        Some(Saga {
            id: id.to_owned(),
            status: rules::status(flow, view),
            steps: rules::steps(flow, view),
            timeline: timeline.to_vec(),
        })
    }

    pub(super) fn cases(&self, now: Timestamp) -> Vec<Case> {
        let case = |opened: &CaseOpened| {
            let CaseOpened { case: id, version, service, attempts, error, subject, .. } = opened.clone();
            let mut offers = subject.offers(&service, version);
            if let Subject::Step(stuck) = &subject
                && let Some((flow, view, _)) = self.find(Some(&stuck.flow), stuck.saga.as_str())
            {
                offers = rules::offers(flow, view, now);
                offers.retain(|offer| offer.step.as_ref().zip(offer.phase) == Some((&stuck.step, stuck.phase)));
            }
            Case { cause: subject.cause(&service), error, attempts, service, subject, offers, id, version }
        };
        self.cases.iter().map(case).collect()
    }

    pub(super) fn refusal(&self, command: Uuid) -> Option<&String> {
        self.refusals.get(&command)
    }

    /// Whether a cancel could still mean anything to the saga that is being explored.
    pub(super) fn is_running(&self) -> bool {
        self.offers_the_explored(Action::Cancel, Timestamp::UNIX_EPOCH)
    }

    pub(super) fn may_be_taken_back(&self, now: Timestamp) -> bool {
        self.offers_the_explored(Action::TakeBack, now)
    }

    fn offers_the_explored(&self, action: Action, now: Timestamp) -> bool {
        self.find(None, Faults::SAGA)
            .is_some_and(|(flow, view, _)| rules::offers(flow, view, now).iter().any(|offer| offer.action == action))
    }

    fn find(&self, flow: Option<&str>, id: &str) -> Option<(&Flow, &amends_core::Saga, &[Entry])> {
        let (view, history) =
            self.sagas.iter().find(|(view, _)| view.id.as_str() == id && flow.is_none_or(|flow| flow == view.flow))?;
        let flow = self.flows.iter().find(|flow| (flow.name(), flow.version()) == (&view.flow, view.version))?;
        Some((flow, view, history))
    }
}

fn line(entry: &Entry) -> String {
    let details = [entry.reason.clone().unwrap_or_default(), entry.evidence.to_string()];
    let details: Vec<_> =
        details.into_iter().filter(|detail| !detail.is_empty()).map(|detail| format!(" ({detail})")).collect();
    format!("{} {}{}", entry.step, entry.state, details.concat())
}

//! The one way in which a service changes its sagas: lock some, apply the rules, and write what
//! follows. However many sagas there are, that is a handful of statements.

use std::{collections::BTreeMap, time::Duration};

use amends_core::{
    Flow, Phase, Saga, SagaError, Timestamp,
    rules::{self, Outcome},
    wire::{Entry, Record, SagaChanged, StuckStep, step_topic},
};
use sqlx::PgConnection;

use super::{
    Action, KEY_EXPIRED,
    contract::Intent,
    ledger::{self, Line, Stored, View},
};
use crate::{
    Failure, Outgoing,
    events::publish_all,
    registry::{Registry, Role},
    tasks::{self, NewTask, Task},
    trace,
};

/// Another service's view of a saga.
pub(crate) struct News {
    pub(crate) saga: Saga,
    traceparent: String,
}

/// Sagas that a transaction has locked.
pub(crate) struct Book<'a> {
    registry: &'a Registry,
    now: Timestamp,
    pages: BTreeMap<(String, String), Page>,
}

struct Page {
    flow: &'static Flow,
    saga: Saga,
    traceparent: String,
    is_stored: bool,
    /// How long the saga has gone without a change. Nothing, if this transaction has made one.
    silence: Option<Duration>,
    lines: Vec<Line>,
}

/// Merges `news` and makes the moves that follow. Returns whether any of them left a task to do.
pub(crate) async fn hear(tx: &mut PgConnection, registry: &Registry, news: Vec<&News>) -> sqlx::Result<bool> {
    let mut book =
        Book::open(tx, registry, news.iter().map(|news| (&*news.saga.flow, news.saga.id.as_str())).collect()).await?;
    news.into_iter().try_for_each(|news| book.merge(news))?;
    book.close(tx).await
}

/// As [`hear`], for one event that came by the queue. What is wrong with it makes a case.
pub(crate) async fn hear_alone(
    tx: &mut PgConnection,
    registry: &Registry,
    event: SagaChanged,
    record: &Record,
) -> Result<(), Failure> {
    let flow =
        registry.flow(&event.saga.flow, event.saga.version).ok_or("this instance lacks that version of the flow")?;
    event.saga.check(flow).map_err(Failure::permanent)?;
    match hear(tx, registry, vec![&News::new(event.saga, record)]).await {
        Err(sqlx::Error::Decode(contradiction)) if contradiction.is::<SagaError>() => {
            Err(Failure::permanent(contradiction))
        }
        // A step that a restore lost may catch up, as the older news is read again.
        Err(sqlx::Error::Decode(problem)) => Err(Failure::new(problem)),
        heard => Ok(heard.map(drop)?),
    }
}

/// Takes the stuck step of `task` back from a person, or says why that is not safe.
pub(crate) async fn resume(
    tx: &mut PgConnection,
    registry: &Registry,
    task: &Task,
) -> Result<Option<&'static str>, Failure> {
    let role = registry.worker(&task.worker).map(|worker| &worker.role);
    let (Some(Role::Step { flow, step, .. }), Some(id)) = (role, &task.saga) else {
        return Err("this instance lacks the step's version of its flow".into());
    };
    let mut book = Book::open(tx, registry, vec![(flow.name(), id)]).await?;
    let page = book.pages.values_mut().next().ok_or("the step's saga is not in the database")?;
    if page.saga.steps.get(*step).is_some_and(|record| record.in_doubt) && !Intent::allows_repeat(task) {
        return Ok(Some(KEY_EXPIRED));
    }
    let entry = rules::resume(flow, &mut page.saga, step, book.now)?;
    page.enter(Line { entry, intent: None, receipt: None });
    book.close(tx).await?;
    Ok(None)
}

impl News {
    pub(crate) fn new(saga: Saga, record: &Record) -> Self {
        Self { saga, traceparent: record.header("traceparent").and_then(trace::parse).unwrap_or_else(trace::current) }
    }
}

impl<'a> Book<'a> {
    /// Locks those of the sagas, given as (flow, id), that the service knows.
    pub(crate) async fn open(
        tx: &mut PgConnection,
        registry: &'a Registry,
        sagas: Vec<(&str, &str)>,
    ) -> sqlx::Result<Self> {
        let mut book = Self { registry, now: Timestamp::UNIX_EPOCH, pages: BTreeMap::new() };
        if sagas.is_empty() {
            return Ok(book);
        }
        let (now, stored) = ledger::lock(tx, &registry.service, sagas).await?;
        book.now = now;
        for Stored { saga, traceparent, heard_at } in stored {
            let silence = Some((now - heard_at).to_std().unwrap_or_default());
            let page =
                Page { flow: book.flow_of(&saga)?, saga, traceparent, is_stored: true, silence, lines: Vec::new() };
            book.pages.insert(key(&page.saga), page);
        }
        Ok(book)
    }

    /// Enters the outcome of an attempt. It has no entry if the step was no longer under way.
    pub(crate) fn conclude(&mut self, saga: &Saga, step: &str, phase: Phase, outcome: Outcome) -> Option<Entry> {
        let page = self.pages.get_mut(&key(saga))?;
        let receipt = match &outcome {
            Outcome::Succeeded { output: receipt, .. } | Outcome::Rejected { rejection: receipt, .. } => {
                Some(receipt.clone())
            }
            Outcome::Setback(_) => None,
        };
        let entry = rules::conclude(page.flow, &mut page.saga, step, phase, outcome, self.now)
            .inspect_err(|error| tracing::warn!(saga = %saga.id, %error, "dropping the result of an attempt"))
            .ok()?;
        page.enter(Line { entry: entry.clone(), intent: None, receipt });
        Some(entry)
    }

    /// Describes a step that [`conclude`](Self::conclude) has just left with a person.
    pub(crate) fn describe(&self, saga: &Saga, step: &str, phase: Phase) -> StuckStep {
        let page = &self.pages[&key(saga)];
        StuckStep::of(page.flow, &page.saga, step, phase)
    }

    /// Makes every move that is open to the service, and writes views, ledger, tasks and events.
    /// Returns whether there is a new task.
    pub(crate) async fn close(mut self, tx: &mut PgConnection) -> sqlx::Result<bool> {
        let registry = self.registry;
        let todo: Vec<_> = self.pages.values_mut().map(|page| page.advance(registry, self.now)).collect();
        let tasks: Vec<_> = (self.pages.values().zip(&todo))
            .flat_map(|(Page { saga, .. }, todo)| {
                todo.iter().map(|Todo { worker, delay, intent }| NewTask {
                    worker,
                    flow: &saga.flow,
                    saga: saga.id.as_str(),
                    delay: *delay,
                    intent: intent.as_deref(),
                })
            })
            .collect();
        let changed = self.pages.values().filter(|page| page.silence.is_none());
        let views: Vec<_> = changed
            .map(|Page { flow, saga, traceparent, is_stored, lines, .. }| View {
                saga,
                status: rules::status(flow, saga),
                traceparent,
                is_stored: *is_stored,
                lines,
            })
            .collect();
        let events = self.pages.values().filter(|page| !page.lines.is_empty()).map(|page| {
            let entries = page.lines.iter().map(|line| line.entry.clone()).collect();
            announcement(page.flow, &registry.service, page.saga.clone(), entries, &page.traceparent)
        });
        let events = events.collect();

        ledger::write(tx, &registry.service, &views).await?;
        tasks::add(tx, &tasks).await?;
        publish_all(tx, &registry.service, events).await?;
        Ok(!tasks.is_empty())
    }

    fn merge(&mut self, News { saga, traceparent }: &News) -> sqlx::Result<()> {
        let flow = self.flow_of(saga)?;
        let page = self.pages.get_mut(&key(saga));
        if let Some(step) = saga.forgotten_by(flow, &self.registry.service, page.as_ref().map(|page| &page.saga)) {
            let problem = format!("others know more of step `{step}` than its owner does: was its database restored?");
            return Err(sqlx::Error::Decode(problem.into()));
        }
        if let Some(page) = page {
            if page.saga.merge(saga).map_err(sqlx::Error::decode)? {
                page.silence = None;
            }
            return Ok(());
        }
        let (saga, traceparent) = (saga.clone(), traceparent.clone());
        self.pages
            .insert(key(&saga), Page { flow, saga, traceparent, is_stored: false, silence: None, lines: Vec::new() });
        Ok(())
    }

    fn flow_of(&self, saga: &Saga) -> sqlx::Result<&'static Flow> {
        let lacking =
            || format!("saga `{}` is under version {} of its flow, which this instance lacks", saga.id, saga.version);
        self.registry.flow(&saga.flow, saga.version).ok_or_else(|| sqlx::Error::Decode(lacking().into()))
    }
}

/// A task that a saga's moves call for.
struct Todo {
    worker: String,
    delay: Duration,
    intent: Option<String>,
}

impl Page {
    fn enter(&mut self, line: Line) {
        self.silence = None;
        self.lines.push(line);
    }

    fn advance(&mut self, registry: &Registry, now: Timestamp) -> Vec<Todo> {
        let moves = rules::advance(self.flow, &mut self.saga, &registry.service, self.silence.unwrap_or_default(), now);
        let review = |delay| Todo { worker: registry.review_worker(self.flow), delay, intent: None };
        let mut todo = Vec::from_iter(moves.review_in.map(review));
        for entry in moves.entries {
            let Some(phase) = entry.state.phase().filter(|_| entry.state.is_active()) else {
                self.enter(Line { entry, intent: None, receipt: None });
                continue;
            };
            let worker = registry.step_worker(self.flow, &entry.step, phase);
            let intent = match registry.worker(&worker).map(|worker| &worker.role) {
                Some(Role::Step { action: Action::External { contract, .. }, .. }) => {
                    Some(contract.intent(self.flow, &self.saga, &entry.step, phase))
                }
                _ => None,
            };
            // A local step has no effect before its result, so its start is no news to anyone.
            self.silence = None;
            if intent.is_some() {
                self.enter(Line { entry, intent: intent.clone(), receipt: None });
            }
            todo.push(Todo { worker, delay: Duration::ZERO, intent });
        }
        todo
    }
}

/// The event in which `service` tells the others of its view.
pub(super) fn announcement(flow: &Flow, service: &str, saga: Saga, entries: Vec<Entry>, traceparent: &str) -> Outgoing {
    let participants = flow.participants().map(str::to_owned).collect();
    Outgoing::own(&SagaChanged { saga, participants, entries })
        .to(step_topic(service))
        .header("traceparent", traceparent)
}

fn key(saga: &Saga) -> (String, String) {
    (saga.flow.clone(), saga.id.to_string())
}

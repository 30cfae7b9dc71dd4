//! The one way in which a service changes its sagas: lock some, apply the rules, and write what
//! follows. However many sagas there are, that is a handful of statements.
//!
//! A transaction locks sagas before it locks any task.

use std::collections::{BTreeMap, btree_map::Entry};

use amends_core::{Flow, Saga, Timestamp, rules, wire::Happening};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Brief, End, News,
    ledger::{self, Locked},
    mail::{self, Mail},
    page::{Page, Writes},
};
use crate::{
    cases,
    events::add_events,
    registry::Registry,
    sql::Bundle,
    tasks::{self, Task},
};

/// Sagas that a transaction has locked.
pub(crate) struct Book<'a> {
    registry: &'a Registry,
    now: Timestamp,
    has_pauses: bool,
    horizon: Option<Timestamp>,
    pages: BTreeMap<(String, String), Page<'a>>,
}

/// What came of closing a book.
#[derive(Default)]
pub(crate) struct Closed {
    /// Whether there may be a new task.
    pub(crate) has_work: bool,
    pub(crate) has_published: bool,
    pub(crate) counted: Vec<Counted>,
    /// The sagas of this starter's that it has just seen end.
    pub(crate) ends: Vec<End>,
}

/// Something for the metrics, once the transaction has committed: a flow, its step, and what happened.
pub(crate) type Counted = (&'static str, &'static str, Happening);

impl<'a> Book<'a> {
    /// Locks those of the sagas, given as (flow, id), that the service knows.
    pub(crate) async fn open(
        tx: &mut PgConnection,
        registry: &'a Registry,
        sagas: Vec<(&str, &str)>,
    ) -> sqlx::Result<Self> {
        let mut book =
            Self { registry, now: Timestamp::UNIX_EPOCH, has_pauses: false, horizon: None, pages: BTreeMap::new() };
        if sagas.is_empty() {
            return Ok(book);
        }
        let Locked { views, now, has_pauses, horizon } = ledger::lock(tx, &registry.service, sagas).await?;
        (book.now, book.has_pauses, book.horizon) = (now, has_pauses, horizon);
        for stored in views {
            let (key, flow) = (key(&stored.saga), book.flow_of(&stored.saga)?);
            book.pages.insert(key, Page::stored(registry, flow, stored, now));
        }
        Ok(book)
    }

    pub(crate) fn page(&mut self, flow: &str, id: &str) -> Option<&mut Page<'a>> {
        self.pages.get_mut(&(flow.to_owned(), id.to_owned()))
    }

    pub(super) fn pages(&mut self) -> impl Iterator<Item = &mut Page<'a>> {
        self.pages.values_mut()
    }

    pub(super) fn merge(&mut self, News { saga, is_retold, traceparent }: &News) -> sqlx::Result<()> {
        let flow = self.flow_of(saga)?;
        let page = self.pages.get_mut(&key(saga));
        if let Some(step) = saga.forgotten_by(flow, &self.registry.service, page.as_ref().map(|page| &page.saga)) {
            let problem = format!("others know more of step `{step}` than its owner does: was its database restored?");
            return Err(sqlx::Error::Decode(problem.into()));
        }
        let Some(page) = page else {
            self.pages.insert(key(saga), Page::new(self.registry, flow, saga.clone(), traceparent.clone(), self.now));
            return Ok(());
        };
        page.merge(saga).map_err(sqlx::Error::decode)?;
        // Those for whom it is open tell of it unasked. But it may end before they get to it, and their history with it.
        let has_history = page.saga.owned_by(flow, &self.registry.service).next().is_some();
        if *is_retold && (has_history || rules::status(flow, &page.saga).has_ended()) {
            page.retell(false);
        }
        Ok(())
    }

    /// Offers to `take` each saga in which the service's first and only move is to start a step.
    /// One that is taken leaves the book, and nothing of it is written.
    pub(crate) fn lend(&mut self, mut take: impl FnMut(Task, &Saga, &str) -> bool) {
        self.pages.retain(|_, page| {
            let may_run = !self.has_pauses && Some(page.saga.started_at) > self.horizon;
            !(may_run && page.only_start().is_some_and(|task| take(task, &page.saga, &page.traceparent)))
        });
    }

    /// Takes in the view that was [lent](Self::lend) for `brief`, unless the service has made a move since. Returns whether it did.
    pub(crate) fn adopt(&mut self, Brief { flow, saga, traceparent, .. }: &Brief) -> bool {
        match self.pages.entry(key(saga)) {
            Entry::Vacant(place) => {
                place.insert(Page::new(self.registry, flow, saga.clone(), traceparent.clone(), self.now));
                true
            }
            Entry::Occupied(page) => {
                let page = page.into_mut();
                let has_moved = page.saga.owned_by(flow, &self.registry.service).next().is_some();
                !has_moved && page.merge(saga).is_ok()
            }
        }
    }

    /// Makes every move that is open to the service, and writes views, ledger, tasks, events and cases.
    pub(crate) async fn close(self, tx: &mut PgConnection) -> sqlx::Result<Closed> {
        self.close_offering(tx, |_, _, _| false).await
    }

    /// As [`close`](Self::close), offering the first attempt of each phase that it begins to `take`, with
    /// its saga and its trace. One that is taken is stored under its lease.
    pub(crate) async fn close_offering(
        mut self,
        tx: &mut PgConnection,
        mut take: impl FnMut(Task, &Saga, &str) -> bool,
    ) -> sqlx::Result<Closed> {
        let (registry, mut writes) = (self.registry, Writes::default());
        let held_up: Vec<_> = self.pages().flat_map(Page::advance).collect();
        if !held_up.is_empty() {
            let idle = tasks::lock_idle(tx, &held_up).await?;
            self.pages().for_each(|page| page.interrupt(&idle));
        }
        for page in self.pages.values() {
            let history =
                if page.is_retold() { ledger::history(tx, &registry.service, &page.saga).await? } else { Vec::new() };
            let others = writes.planned.len();
            page.write(history, &mut writes);
            for first in writes.planned[others..].iter_mut().filter(|planned| planned.is_first && !self.has_pauses) {
                let lease = Uuid::new_v4();
                first.lease = take(first.claimed(lease, self.now), &page.saga, &page.traceparent).then_some(lease);
            }
        }

        let has_published = !writes.events.is_empty();
        let mut bundle = Bundle::default();
        tasks::remove(&mut bundle, &writes.finished);
        tasks::plan(&mut bundle, &writes.planned);
        add_events(&mut bundle, &registry.service, writes.events);
        ledger::write(tx, &registry.service, &writes.views, bundle).await?;
        cases::report(tx, registry, writes.reports).await?;
        for &(ended, waiting) in &writes.released {
            if let Some(waiting) = ledger::read(tx, &registry.service, &ended.flow, waiting.as_str()).await? {
                let worker = registry.news_worker(&waiting.flow, waiting.version);
                mail::post(tx, &worker, &Mail::Release { flow: waiting.flow, saga: waiting.id, by: ended.id.clone() })
                    .await?;
            }
        }
        let has_work = writes.planned.iter().any(|planned| planned.lease.is_none()) || !writes.released.is_empty();
        Ok(Closed { has_work, has_published, counted: writes.counted, ends: writes.ends })
    }

    fn flow_of(&self, saga: &Saga) -> sqlx::Result<&'static Flow> {
        let lacking =
            || format!("saga `{}` is under version {} of its flow, which this instance lacks", saga.id, saga.version);
        self.registry.flow(&saga.flow, saga.version).ok_or_else(|| sqlx::Error::Decode(lacking().into()))
    }
}

fn key(saga: &Saga) -> (String, String) {
    (saga.flow.clone(), saga.id.to_string())
}

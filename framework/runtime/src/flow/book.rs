//! The one way in which a service changes its sagas: lock some, apply the rules, and write what
//! follows. However many sagas there are, that is a handful of statements.
//!
//! A transaction locks sagas before it locks any task.

use std::collections::BTreeMap;

use amends_core::{Flow, Saga, Timestamp, rules, wire::Happening};
use sqlx::PgConnection;

use super::{
    News, ledger,
    mail::{self, Mail},
    page::{Page, Writes},
};
use crate::{cases, events::publish_all, registry::Registry, tasks};

/// Sagas that a transaction has locked.
pub(crate) struct Book<'a> {
    registry: &'a Registry,
    now: Timestamp,
    pages: BTreeMap<(String, String), Page<'a>>,
}

/// What came of closing a book.
#[derive(Default)]
pub(crate) struct Closed {
    /// Whether there may be a new task.
    pub(crate) has_work: bool,
    pub(crate) counted: Vec<Counted>,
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
        let mut book = Self { registry, now: Timestamp::UNIX_EPOCH, pages: BTreeMap::new() };
        if sagas.is_empty() {
            return Ok(book);
        }
        let (now, stored) = ledger::lock(tx, &registry.service, sagas).await?;
        book.now = now;
        for stored in stored {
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
        // Those for whom it is still open tell of it unasked.
        if *is_retold && rules::status(flow, &page.saga).has_ended() {
            page.retell(false);
        }
        Ok(())
    }

    /// Makes every move that is open to the service, and writes views, ledger, tasks, events and cases.
    pub(crate) async fn close(mut self, tx: &mut PgConnection) -> sqlx::Result<Closed> {
        let (registry, mut writes) = (self.registry, Writes::default());
        let held_up: Vec<_> = self.pages().flat_map(Page::advance).collect();
        if !held_up.is_empty() {
            let idle = tasks::lock_idle(tx, &held_up).await?;
            self.pages().for_each(|page| page.interrupt(&idle));
        }
        for page in self.pages.values() {
            let history =
                if page.is_retold() { ledger::history(tx, &registry.service, &page.saga).await? } else { Vec::new() };
            page.write(history, &mut writes);
        }

        ledger::write(tx, &registry.service, &writes.views).await?;
        tasks::remove(tx, &writes.finished).await?;
        tasks::plan(tx, &writes.planned).await?;
        publish_all(tx, &registry.service, writes.events).await?;
        cases::report(tx, registry, writes.reports).await?;
        for &(ended, waiting) in &writes.released {
            if let Some(waiting) = ledger::read(tx, &registry.service, &ended.flow, waiting.as_str()).await? {
                let worker = registry.news_worker(&waiting.flow, waiting.version);
                mail::post(tx, &worker, &Mail::Release { flow: waiting.flow, saga: waiting.id, by: ended.id.clone() })
                    .await?;
            }
        }
        Ok(Closed { has_work: !writes.planned.is_empty() || !writes.released.is_empty(), counted: writes.counted })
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

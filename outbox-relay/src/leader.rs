//! The leading relay's loop: read, send, park what did not go, and move the cursor.

use std::time::Duration;

use amends_base::Check;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Options,
    bypass::{Blocked, Bypass},
    cursor::Cursor,
    kafka::{Fate, Sender},
    metrics::Metrics,
    one_row,
    outbox::{self, Event, Filter, Pages, Survey},
    parked,
    poll_schedule::PollSchedule,
    scheduled::Releaser,
    term::{Term, TermError},
    unpark::Unparker,
};

/// How far the stored cursor may lag. A crash sends this much again.
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// How often the cursor is stored with nothing to send, as evidence that the outbox is being read.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(5);
/// How long new events wait for skipped ones to be parked.
const PARKING_BUDGET: Duration = Duration::from_millis(50);

pub(crate) struct Leader<'a> {
    term: &'a Term<'a>,
    postgres: &'a Check,
    metrics: &'a Metrics,
    sender: Sender,
    source: String,
    cursor: Cursor,
    bypass: Option<Bypass>,
    /// Since when the stored cursor has lagged.
    unsaved_since: Option<Instant>,
    heartbeat_at: Instant,
    unparker: Unparker<'a>,
    releaser: Releaser,
}

impl<'a> Leader<'a> {
    pub(crate) async fn take_over(
        term: &'a Term<'a>,
        sender: Sender,
        postgres: &'a Check,
        metrics: &'a Metrics,
        options: Options,
    ) -> Result<Self, TermError> {
        let cursor = term.bounded(Cursor::load(term)).await?;
        let source = outbox::source(term.database).await?;
        Ok(Self {
            unparker: Unparker::new(term, metrics, source.clone(), options.case_after),
            term,
            postgres,
            metrics,
            sender,
            source,
            cursor,
            bypass: None,
            // An early save shows that the outbox is being read again.
            unsaved_since: Some(Instant::now()),
            heartbeat_at: Instant::now() + HEARTBEAT_EVERY,
            releaser: Releaser::default(),
        })
    }

    /// Relays until `shutdown` or an error.
    pub(crate) async fn relay(
        &mut self,
        mut schedule: PollSchedule,
        shutdown: &CancellationToken,
    ) -> Result<(), TermError> {
        while !shutdown.is_cancelled() {
            let survey = self.term.bounded(outbox::survey(self.term, &self.cursor, None)).await?;
            let mut has_more = survey.scheduled_are_due && self.releaser.release(self.term).await?;
            let Some(events) = self.send_batch(survey, shutdown).await? else { break };
            self.park_skipped().await?;
            has_more |= self.do_chores().await?;
            if !has_more && self.bypass.is_none() {
                schedule.wait(events).await;
            }
        }
        self.save(&[], &[]).await
    }

    /// Returns how many events it has dealt with, unless `shutdown` has cut the batch short.
    async fn send_batch(&mut self, survey: Survey, shutdown: &CancellationToken) -> Result<Option<usize>, TermError> {
        let (surveyed_at, began, mut events) = (survey.now, Instant::now(), 0);
        self.cursor.sending = survey.snapshot;
        let mut pages = Pages::new(self.term.prefetcher, &self.cursor, survey.stretches, self.filter());
        while let Some(mut page) = pages.next(self.filter()).await? {
            let Some(last_id) = page.last().map(|event| event.id) else { continue };
            if let Some(bypass) = &self.bypass {
                page.retain(|event| !bypass.skips(event));
            }
            let fates = self.send(&page).await?;
            self.metrics.count_sent(&page, &fates, Some(surveyed_at + began.elapsed()));
            self.cursor.pass(last_id);
            events += page.len();
            self.unsaved_since.get_or_insert_with(Instant::now);
            if fates.iter().any(|fate| *fate != Fate::Sent) {
                self.park(&page, &fates, pages.has_more()).await?;
            }
            if pages.has_more() {
                if shutdown.is_cancelled() {
                    return Ok(None);
                }
                self.do_chores().await?;
            }
        }
        if self.cursor.through_id > 0 {
            self.unsaved_since.get_or_insert_with(Instant::now);
        }
        self.cursor.finish_batch();
        Ok(Some(events))
    }

    /// Sends a page of new events, except those whose key has an event parked.
    async fn send(&mut self, page: &[Event]) -> Result<Vec<Fate>, TermError> {
        let held = match self.unparker.has_any() {
            true => parked::holding_back(self.term.database, page).await?,
            false => Vec::new(),
        };
        Ok(self.sender.send(page, &held, &self.source).await?)
    }

    /// Parks what was not sent of a page. In a backlog, more of the same is skipped from here on.
    async fn park(&mut self, page: &[Event], fates: &[Fate], is_backlog: bool) -> Result<(), TermError> {
        self.save(page, fates).await?;
        self.unparker.expect_some();
        if is_backlog && let Some(blocked) = Blocked::in_page(page, fates) {
            self.bypass.get_or_insert_with(|| Bypass::new(&self.cursor)).add(blocked);
        }
        Ok(())
    }

    async fn park_skipped(&mut self) -> Result<(), TermError> {
        let began = Instant::now();
        while began.elapsed() < PARKING_BUDGET
            && let Some(bypass) = &mut self.bypass
        {
            let skipped = bypass.advance(self.term, &mut self.cursor).await?;
            self.bypass.take_if(|bypass| bypass.has_caught_up(&self.cursor));
            self.save(&skipped, &vec![Fate::Behind; skipped.len()]).await?;
            self.unparker.expect_some();
        }
        Ok(())
    }

    /// Returns whether there is more to do at once.
    async fn do_chores(&mut self) -> Result<bool, TermError> {
        let is_heartbeat = self.heartbeat_at <= Instant::now();
        if is_heartbeat {
            one_row::restore(self.term.database).await?;
            self.heartbeat_at = Instant::now() + HEARTBEAT_EVERY;
        }
        if is_heartbeat || self.unsaved_since.is_some_and(|since| since.elapsed() >= SAVE_EVERY) {
            self.save(&[], &[]).await?;
        }
        let has_more = self.unparker.run(&mut self.sender).await?;
        self.postgres.pass();
        Ok(has_more)
    }

    /// Stores the cursor, together with copies of the events that it has passed unsent.
    async fn save(&mut self, events: &[Event], fates: &[Fate]) -> Result<(), TermError> {
        self.unsaved_since = None;
        let cursor = self.bypass.as_ref().map_or(&self.cursor, |bypass| &bypass.trailing);
        let save = async {
            let mut tx = self.term.begin_fenced().await?;
            parked::park(&mut tx, events, fates).await?;
            cursor.save(&mut tx).await?;
            Ok(tx.commit().await?)
        };
        self.term.bounded(save).await
    }

    fn filter(&self) -> Filter {
        self.bypass.as_ref().map(Bypass::filter).unwrap_or_default()
    }
}

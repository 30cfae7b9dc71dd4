//! The leading relay's loop: read, send, park what did not go, and move the cursor.

use std::time::Duration;

use amends_base::{Check, Database, Session};
use amends_core::{Timestamp, wire::DEAD_LETTERS_TOPIC};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    Options,
    cursor::Cursor,
    kafka::{Fate, Sender},
    lease::{Lease, TermError},
    metrics::Metrics,
    outbox::{self, Event, Survey},
    parked,
};

/// How far the stored cursor may lag. A crash sends this much again.
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// How often parked events are looked at while none of them moves.
const UNPARK_EVERY: Duration = Duration::from_millis(500);

pub(crate) struct Leader<'a> {
    database: &'a Database,
    lease: &'a Lease,
    metrics: &'a Metrics,
    options: Options,
    sender: Sender,
    source: String,
    cursor: Cursor,
    /// Since when the stored cursor has lagged.
    unsaved_since: Option<Instant>,
    /// When to look at the parked events, if there may be any.
    unpark_at: Option<Instant>,
}

impl<'a> Leader<'a> {
    pub(crate) async fn take_over(
        database: &'a Database,
        lease: &'a Lease,
        sender: Sender,
        metrics: &'a Metrics,
        options: Options,
    ) -> Result<Self, TermError> {
        let cursor = Cursor::load(database, lease).await?;
        let source = outbox::source(database).await?;
        let unpark_at = Some(Instant::now());
        Ok(Self { database, lease, metrics, options, sender, source, cursor, unsaved_since: None, unpark_at })
    }

    /// Relays until `shutdown` or an error.
    pub(crate) async fn relay(&mut self, postgres: &Check, shutdown: &CancellationToken) -> Result<(), TermError> {
        let mut last_event = Instant::now();
        while !shutdown.is_cancelled() {
            let survey = outbox::survey(self.database, &self.cursor).await?;
            postgres.pass();
            if survey.scheduled_are_due {
                self.release_scheduled().await?;
            }
            let found_some = !survey.ranges.is_empty();
            if found_some || survey.scheduled_are_due {
                last_event = Instant::now();
            }
            self.send_batch(survey, shutdown).await?;
            if !self.do_chores().await? && !found_some {
                sleep(poll_interval(last_event.elapsed())).await;
            }
        }
        self.save(&[], &[]).await
    }

    async fn send_batch(&mut self, survey: Survey, shutdown: &CancellationToken) -> Result<(), TermError> {
        let Survey { snapshot, mut ranges, now: surveyed_at, .. } = survey;
        let (database, began) = (self.database, Instant::now());
        self.cursor.sending = snapshot;
        let batch = self.cursor.clone();
        let mut page = outbox::next_page(database, &batch, &mut ranges).await?;
        while let Some(last) = page.last() {
            let (fates, next) = tokio::try_join!(self.send(&page), async {
                Ok(outbox::next_page(database, &batch, &mut ranges).await?)
            })?;
            self.count(&page, &fates, Some(surveyed_at + began.elapsed()));
            self.cursor.pass(last.id);
            self.unsaved_since.get_or_insert_with(Instant::now);
            if fates.iter().any(|fate| *fate != Fate::Sent) {
                self.save(&page, &fates).await?;
                self.unpark_at.get_or_insert_with(|| Instant::now() + UNPARK_EVERY);
            }
            page = next;
            if !page.is_empty() {
                if shutdown.is_cancelled() {
                    return Ok(());
                }
                self.do_chores().await?;
            }
        }
        if self.cursor.through_id > 0 {
            self.unsaved_since.get_or_insert_with(Instant::now);
        }
        self.cursor.finish_batch();
        Ok(())
    }

    /// Sends a page of new events, except those whose key has an event parked.
    async fn send(&mut self, page: &[Event]) -> Result<Vec<Fate>, TermError> {
        let held = match self.unpark_at {
            Some(_) => parked::holding_back(self.database, page).await?,
            None => Vec::new(),
        };
        Ok(self.sender.send(page, &held, &self.source).await?)
    }

    /// Returns whether there is more to do at once.
    async fn do_chores(&mut self) -> Result<bool, TermError> {
        if self.unsaved_since.is_some_and(|since| since.elapsed() >= SAVE_EVERY) {
            self.save(&[], &[]).await?;
        }
        if self.unpark_at.is_none_or(|at| at > Instant::now()) {
            return Ok(false);
        }
        let moved = self.unpark().await?;
        let pause = if moved { Duration::ZERO } else { UNPARK_EVERY };
        self.unpark_at = parked::any(self.database).await?.then(|| Instant::now() + pause);
        Ok(moved)
    }

    /// Gives parked events another chance, and returns whether any was sent.
    async fn unpark(&mut self) -> Result<bool, TermError> {
        let refused = parked::due_for_retry(self.database).await?;
        let fates = self.sender.send_singly(&refused, &self.source).await?;
        let mut moved = self.settle_parked(&refused, &fates).await?;

        for topic in parked::waiting_topics(self.database).await? {
            // The oldest event of a closed topic stands for them all: it probes, and it gets the case.
            let closed = self.sender.is_closed(&topic);
            let waiting = parked::waiting(self.database, &topic, if closed { 1 } else { outbox::PAGE_ROWS }).await?;
            let fates = if closed {
                self.sender.send_singly(&waiting, &self.source).await?
            } else {
                self.sender.send(&waiting, &[], &self.source).await?
            };
            moved |= self.settle_parked(&waiting, &fates).await?;
        }

        let overdue = parked::needing_cases(self.database, self.options.case_after).await?;
        // Without that topic nobody reads cases, and each would be one more parked event.
        if !overdue.is_empty() && self.sender.topic_exists(DEAD_LETTERS_TOPIC).await {
            let mut tx = self.begin_fenced().await?;
            parked::open_cases(&mut tx, &overdue, &self.source).await?;
            tx.commit().await?;
        }
        Ok(moved)
    }

    async fn settle_parked(&self, events: &[Event], fates: &[Fate]) -> Result<bool, TermError> {
        if events.is_empty() {
            return Ok(false);
        }
        self.count(events, fates, None);
        let mut tx = self.begin_fenced().await?;
        parked::settle(&mut tx, events, fates).await?;
        tx.commit().await?;
        Ok(fates.contains(&Fate::Sent))
    }

    /// Stores the cursor, together with copies of the events that it has passed unsent.
    async fn save(&mut self, events: &[Event], fates: &[Fate]) -> Result<(), TermError> {
        let mut tx = self.begin_fenced().await?;
        parked::park(&mut tx, events, fates).await?;
        self.cursor.save(&mut tx).await?;
        tx.commit().await?;
        self.unsaved_since = None;
        Ok(())
    }

    async fn release_scheduled(&self) -> Result<(), TermError> {
        let mut tx = self.begin_fenced().await?;
        outbox::release_scheduled(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    async fn begin_fenced(&self) -> Result<Session, TermError> {
        let mut tx = self.database.bounded(self.database.begin()).await?;
        self.lease.fence(&mut tx).await?;
        Ok(tx)
    }

    fn count(&self, events: &[Event], fates: &[Fate], now: Option<Timestamp>) {
        let sent = events.iter().zip(fates).filter(|(_, fate)| **fate == Fate::Sent);
        self.metrics.count_sent(sent.map(|(event, _)| now.map(|now| now - event.created_at)));
    }
}

/// Polls often while events are likely, and seldom after a silence.
fn poll_interval(silence: Duration) -> Duration {
    if silence < Duration::from_secs(2) {
        (silence / 4).clamp(Duration::from_millis(1), Duration::from_millis(4))
    } else {
        Duration::from_millis(100)
    }
}

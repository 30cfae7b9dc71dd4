//! The leading relay's loop: read, send, park what did not go, and move the cursor.

use std::time::Duration;

use amends_base::Check;
use amends_core::{Timestamp, wire::DEAD_LETTERS_TOPIC};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Options,
    cursor::Cursor,
    kafka::{Fate, Sender},
    metrics::Metrics,
    outbox::{self, Event, Pages, Survey},
    pace::Pace,
    parked, scheduled,
    term::{Term, TermError},
};

/// How far the stored cursor may lag. A crash sends this much again.
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// How often parked or scheduled events are looked at while none of them moves.
const RECHECK_EVERY: Duration = Duration::from_millis(500);
/// How long new events wait for one round of parked topics.
const UNPARK_BUDGET: Duration = Duration::from_millis(50);

pub(crate) struct Leader<'a> {
    term: &'a Term<'a>,
    postgres: &'a Check,
    metrics: &'a Metrics,
    options: Options,
    sender: Sender,
    source: String,
    cursor: Cursor,
    /// Since when the stored cursor has lagged.
    unsaved_since: Option<Instant>,
    /// When to look at the parked events, if there may be any.
    unpark_at: Option<Instant>,
    /// The parked topic at which the last round ran out of time.
    unparked_through: Option<String>,
    scheduled: scheduled::Pass,
    release_at: Instant,
}

impl<'a> Leader<'a> {
    pub(crate) async fn take_over(
        term: &'a Term<'a>,
        sender: Sender,
        postgres: &'a Check,
        metrics: &'a Metrics,
        options: Options,
    ) -> Result<Self, TermError> {
        Ok(Self {
            cursor: term.bounded(Cursor::load(term)).await?,
            source: outbox::source(term.database).await?,
            term,
            postgres,
            metrics,
            options,
            sender,
            unsaved_since: None,
            unpark_at: Some(Instant::now()),
            unparked_through: None,
            scheduled: scheduled::Pass::default(),
            release_at: Instant::now(),
        })
    }

    /// Relays until `shutdown` or an error.
    pub(crate) async fn relay(&mut self, mut pace: Pace, shutdown: &CancellationToken) -> Result<(), TermError> {
        while !shutdown.is_cancelled() {
            let survey = self.term.bounded(outbox::survey(self.term, &self.cursor)).await?;
            let mut has_more = survey.scheduled_are_due && self.release_scheduled().await?;
            let events = self.send_batch(survey, shutdown).await?;
            has_more |= self.do_chores().await?;
            if !has_more {
                pace.wait(events).await;
            }
        }
        self.save(&[], &[]).await
    }

    /// Returns how many events it has dealt with.
    async fn send_batch(&mut self, survey: Survey, shutdown: &CancellationToken) -> Result<usize, TermError> {
        let (surveyed_at, began, mut events) = (survey.now, Instant::now(), 0);
        self.cursor.sending = survey.snapshot;
        let mut pages = Pages::new(self.term.database, &self.cursor, survey.stretches);
        while let Some(page) = pages.next().await? {
            let Some(last) = page.last() else { continue };
            let fates = self.send(&page).await?;
            self.count(&page, &fates, Some(surveyed_at + began.elapsed()));
            self.cursor.pass(last.id);
            events += page.len();
            self.unsaved_since.get_or_insert_with(Instant::now);
            if fates.iter().any(|fate| *fate != Fate::Sent) {
                self.save(&page, &fates).await?;
                self.unpark_at.get_or_insert_with(|| Instant::now() + RECHECK_EVERY);
            }
            if pages.has_more() {
                if shutdown.is_cancelled() {
                    return Ok(events);
                }
                self.do_chores().await?;
            }
        }
        if self.cursor.through_id > 0 {
            self.unsaved_since.get_or_insert_with(Instant::now);
        }
        self.cursor.finish_batch();
        Ok(events)
    }

    /// Sends a page of new events, except those whose key has an event parked.
    async fn send(&mut self, page: &[Event]) -> Result<Vec<Fate>, TermError> {
        let held = match self.unpark_at {
            Some(_) => parked::holding_back(self.term.database, page).await?,
            None => Vec::new(),
        };
        Ok(self.sender.send(page, &held, &self.source).await?)
    }

    /// Returns whether there is more to do at once.
    async fn do_chores(&mut self) -> Result<bool, TermError> {
        if self.unsaved_since.is_some_and(|since| since.elapsed() >= SAVE_EVERY) {
            self.save(&[], &[]).await?;
        }
        self.postgres.pass();
        if self.unpark_at.is_none_or(|at| at > Instant::now()) {
            return Ok(false);
        }
        // A round that began part-way has not seen the topics before it, which may have been moving.
        let was_partial = self.unparked_through.is_some();
        let moved = self.unpark().await? || (was_partial && self.unparked_through.is_none());
        let pause = if moved { Duration::ZERO } else { RECHECK_EVERY };
        self.unpark_at = parked::any(self.term.database).await?.then(|| Instant::now() + pause);
        Ok(moved)
    }

    /// Gives parked events another chance, and returns whether any was sent.
    async fn unpark(&mut self) -> Result<bool, TermError> {
        let (term, began) = (self.term, Instant::now());
        let refused = parked::due_for_retry(term.database).await?;
        let fates = self.sender.send_singly(&refused, &self.source).await?;
        let mut moved = self.settle_parked(&refused, &fates).await?;

        while let Some(topic) = parked::next_waiting_topic(term.database, self.unparked_through.take()).await? {
            // The oldest event of a closed topic stands for them all: it probes, and it gets the case.
            let closed = self.sender.is_closed(&topic);
            let waiting = parked::waiting(term.database, &topic, if closed { 1 } else { outbox::PAGE_ROWS }).await?;
            let fates = if closed {
                self.sender.send_singly(&waiting, &self.source).await?
            } else {
                self.sender.send(&waiting, &[], &self.source).await?
            };
            moved |= self.settle_parked(&waiting, &fates).await?;
            self.unparked_through = Some(topic);
            if began.elapsed() > UNPARK_BUDGET {
                break;
            }
        }

        let overdue = parked::needing_cases(term.database, self.options.case_after).await?;
        // Without that topic nobody reads cases, and each would be one more parked event.
        if !overdue.is_empty() && self.sender.topic_exists(DEAD_LETTERS_TOPIC).await {
            let open = async {
                let mut tx = term.begin_fenced().await?;
                parked::open_cases(&mut tx, &overdue, &self.source).await?;
                Ok(tx.commit().await?)
            };
            term.bounded(open).await?;
        }
        Ok(moved)
    }

    async fn settle_parked(&self, events: &[Event], fates: &[Fate]) -> Result<bool, TermError> {
        if events.is_empty() {
            return Ok(false);
        }
        self.count(events, fates, None);
        let settle = async {
            let mut tx = self.term.begin_fenced().await?;
            parked::settle(&mut tx, events, fates).await?;
            tx.commit().await?;
            Ok(fates.contains(&Fate::Sent))
        };
        self.term.bounded(settle).await
    }

    /// Stores the cursor, together with copies of the events that it has passed unsent.
    async fn save(&mut self, events: &[Event], fates: &[Fate]) -> Result<(), TermError> {
        self.unsaved_since = None;
        let save = async {
            let mut tx = self.term.begin_fenced().await?;
            parked::park(&mut tx, events, fates).await?;
            self.cursor.save(&mut tx).await?;
            Ok(tx.commit().await?)
        };
        self.term.bounded(save).await
    }

    /// Returns whether that got anywhere.
    async fn release_scheduled(&mut self) -> Result<bool, TermError> {
        if self.release_at > Instant::now() {
            return Ok(false);
        }
        let release = async {
            let mut tx = self.term.begin_fenced().await?;
            let go_on = self.scheduled.release(&mut tx).await?;
            tx.commit().await?;
            Ok(go_on)
        };
        let go_on = self.term.bounded(release).await?;
        self.release_at = Instant::now() + if go_on { Duration::ZERO } else { RECHECK_EVERY };
        Ok(go_on)
    }

    fn count(&self, events: &[Event], fates: &[Fate], now: Option<Timestamp>) {
        let sent = events.iter().zip(fates).filter(|(_, fate)| **fate == Fate::Sent);
        self.metrics.count_sent(sent.map(|(event, _)| now.map(|now| now - event.created_at)));
    }
}

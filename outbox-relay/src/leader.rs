//! The leading relay's loop: read, send, park what did not go, and move the cursor.

use std::time::Duration;

use amends_base::Check;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Options,
    bypass::{Blocked, Bypass},
    cursor::Cursor,
    epoch::{LeaderEpoch, LeaderError},
    kafka::{SendResult, Sender},
    metrics::Metrics,
    one_row,
    outbox::{self, Event, Filter, Pages, PollResult},
    parked,
    poll_schedule::PollSchedule,
    scheduled::Releaser,
    unpark::Unparker,
};

/// How far the stored cursor may lag. A crash sends this much again.
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// How often the cursor is stored with nothing to send, as evidence that the outbox is being read.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(5);
/// How long new events wait for skipped ones to be parked.
const PARKING_BUDGET: Duration = Duration::from_millis(50);

pub(crate) struct Leader<'a> {
    epoch: &'a LeaderEpoch<'a>,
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
        epoch: &'a LeaderEpoch<'a>,
        sender: Sender,
        postgres: &'a Check,
        metrics: &'a Metrics,
        options: Options,
    ) -> Result<Self, LeaderError> {
        let cursor = epoch.bounded(Cursor::load(epoch)).await?;
        let source = outbox::source(epoch.database).await?;
        Ok(Self {
            unparker: Unparker::new(epoch, metrics, source.clone(), options.case_after),
            epoch,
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
    ) -> Result<(), LeaderError> {
        while !shutdown.is_cancelled() {
            let poll = self.epoch.bounded(outbox::poll(self.epoch, &self.cursor, None)).await?;
            let mut has_more = poll.scheduled_are_due && self.releaser.release(self.epoch).await?;
            let Some(events) = self.send_batch(poll, shutdown).await? else { break };
            self.park_skipped().await?;
            has_more |= self.run_maintenance().await?;
            if !has_more && self.bypass.is_none() {
                schedule.wait(events).await;
            }
        }
        self.save(&[], &[]).await
    }

    /// Returns how many events it has dealt with, unless `shutdown` has cut the batch short.
    async fn send_batch(
        &mut self,
        poll: PollResult,
        shutdown: &CancellationToken,
    ) -> Result<Option<usize>, LeaderError> {
        let (polled_at, began, mut events) = (poll.now, Instant::now(), 0);
        self.cursor.sending = poll.snapshot;
        let mut pages = Pages::new(self.epoch.prefetcher, &self.cursor, poll.ranges, self.filter());
        while let Some(mut page) = pages.next(self.filter()).await? {
            let Some(last_id) = page.last().map(|event| event.id) else { continue };
            if let Some(bypass) = &self.bypass {
                page.retain(|event| !bypass.skips(event));
            }
            let results = self.send(&page).await?;
            self.metrics.count_sent(&page, &results, Some(polled_at + began.elapsed()));
            self.cursor.pass(last_id);
            events += page.len();
            self.unsaved_since.get_or_insert_with(Instant::now);
            if results.iter().any(|result| *result != SendResult::Sent) {
                self.park(&page, &results, pages.has_more()).await?;
            }
            if pages.has_more() {
                if shutdown.is_cancelled() {
                    return Ok(None);
                }
                self.run_maintenance().await?;
            }
        }
        if self.cursor.through_id > 0 {
            self.unsaved_since.get_or_insert_with(Instant::now);
        }
        self.cursor.finish_batch();
        Ok(Some(events))
    }

    /// Sends a page of new events, except those whose key has an event parked.
    async fn send(&mut self, page: &[Event]) -> Result<Vec<SendResult>, LeaderError> {
        let held = match self.unparker.has_any() {
            true => parked::holding_back(self.epoch.database, page).await?,
            false => Vec::new(),
        };
        Ok(self.sender.send(page, &held, &self.source).await?)
    }

    /// Parks what was not sent of a page. In a backlog, more of the same is skipped from here on.
    async fn park(&mut self, page: &[Event], results: &[SendResult], is_backlog: bool) -> Result<(), LeaderError> {
        self.save(page, results).await?;
        self.unparker.expect_some();
        if is_backlog && let Some(blocked) = Blocked::in_page(page, results) {
            self.bypass.get_or_insert_with(|| Bypass::new(&self.cursor)).add(blocked);
        }
        Ok(())
    }

    async fn park_skipped(&mut self) -> Result<(), LeaderError> {
        let began = Instant::now();
        while began.elapsed() < PARKING_BUDGET
            && let Some(bypass) = &mut self.bypass
        {
            let skipped = bypass.advance(self.epoch, &mut self.cursor).await?;
            self.bypass.take_if(|bypass| bypass.has_caught_up(&self.cursor));
            self.save(&skipped, &vec![SendResult::Behind; skipped.len()]).await?;
            self.unparker.expect_some();
        }
        Ok(())
    }

    /// Returns whether there is more to do at once.
    async fn run_maintenance(&mut self) -> Result<bool, LeaderError> {
        let is_heartbeat = self.heartbeat_at <= Instant::now();
        if is_heartbeat {
            one_row::restore(self.epoch.database).await?;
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
    async fn save(&mut self, events: &[Event], results: &[SendResult]) -> Result<(), LeaderError> {
        self.unsaved_since = None;
        let cursor = self.bypass.as_ref().map_or(&self.cursor, |bypass| &bypass.trailing);
        let save = async {
            let mut tx = self.epoch.begin_fenced().await?;
            parked::park(&mut tx, events, results).await?;
            cursor.save(&mut tx).await?;
            Ok(tx.commit().await?)
        };
        self.epoch.bounded(save).await
    }

    fn filter(&self) -> Filter {
        self.bypass.as_ref().map(Bypass::filter).unwrap_or_default()
    }
}

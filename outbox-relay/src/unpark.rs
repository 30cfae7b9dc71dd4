//! Giving parked events another chance, in a bounded share of the leader's time.

use std::{collections::VecDeque, time::Duration};

use amends_core::wire::DEAD_LETTERS_TOPIC;
use tokio::time::Instant;

use crate::{
    epoch::{LeaderEpoch, LeaderError},
    kafka::{SendResult, Sender},
    metrics::Metrics,
    outbox::{Event, PAGE_ROWS},
    parked,
};

/// How often topics are probed, and how often anything is looked at while nothing moves.
const PROBE_EVERY: Duration = Duration::from_millis(500);
/// How long new events wait for a round of probes, and again for a round of sending.
const BUDGET: Duration = Duration::from_millis(50);
/// How often Kafka is asked for all its topics, while more are parked than one round can probe.
const LIST_EVERY: Duration = Duration::from_secs(2);

pub(crate) struct Unparker<'a> {
    epoch: &'a LeaderEpoch<'a>,
    metrics: &'a Metrics,
    source: String,
    case_after: Duration,
    /// When to probe next, if anything may be parked.
    probe_at: Option<Instant>,
    /// Whether the last round of retries got an event through, so that the next follows at once.
    retries_succeed: bool,
    list_at: Instant,
    /// The topic at which the last round of probes ran out of time.
    probed_through: Option<String>,
    /// The id from which to go on looking for orphans.
    searched_through: i64,
    /// Topics that are likely to take their waiting events, in the order of their turns.
    draining: VecDeque<String>,
}

impl<'a> Unparker<'a> {
    pub(crate) fn new(epoch: &'a LeaderEpoch<'a>, metrics: &'a Metrics, source: String, case_after: Duration) -> Self {
        let now = Instant::now();
        let (probed_through, draining) = (None, VecDeque::new());
        Self {
            epoch,
            metrics,
            source,
            case_after,
            probe_at: Some(now),
            retries_succeed: false,
            list_at: now,
            probed_through,
            searched_through: i64::MIN,
            draining,
        }
    }

    /// Whether any event may be parked.
    pub(crate) fn has_any(&self) -> bool {
        self.probe_at.is_some()
    }

    /// Notes that events have just been parked.
    pub(crate) fn expect_some(&mut self) {
        self.probe_at.get_or_insert_with(|| Instant::now() + PROBE_EVERY);
    }

    /// Does what is due, and returns whether there is more to do at once.
    pub(crate) async fn run(&mut self, sender: &mut Sender) -> Result<bool, LeaderError> {
        let is_probe_due = self.probe_at.is_some_and(|at| at <= Instant::now());
        if is_probe_due || self.retries_succeed {
            self.retries_succeed = self.retry_refused(sender).await?;
        }
        if is_probe_due {
            self.free_orphans().await?;
            self.probe_topics(sender).await?;
            self.open_cases(sender).await?;
            self.probe_at = parked::any(self.epoch.database).await?.then(|| Instant::now() + PROBE_EVERY);
        }
        let began = Instant::now();
        while began.elapsed() < BUDGET
            && let Some(topic) = self.draining.pop_front()
        {
            if self.send_waiting(sender, &topic).await? {
                self.draining.push_back(topic);
            }
        }
        Ok(self.retries_succeed || !self.draining.is_empty())
    }

    async fn retry_refused(&mut self, sender: &mut Sender) -> Result<bool, LeaderError> {
        let refused = parked::due_for_retry(self.epoch.database).await?;
        let results = sender.send_singly(&refused, &self.source).await?;
        // The events behind those that have gone are waiting now.
        for (Event { topic, .. }, _) in refused.iter().zip(&results).filter(|(_, result)| **result == SendResult::Sent)
        {
            if !self.draining.contains(topic) {
                self.draining.push_back(topic.clone());
            }
        }
        self.settle(&refused, &results).await
    }

    async fn free_orphans(&mut self) -> Result<(), LeaderError> {
        let search = async {
            let mut tx = self.epoch.begin_fenced().await?;
            let through = parked::free_orphans(&mut tx, self.searched_through).await?;
            Ok(tx.commit().await.map(|()| through)?)
        };
        self.searched_through = self.epoch.bounded(search).await?;
        Ok(())
    }

    /// Tries the topics with waiting events in turn, from where the last round stopped.
    async fn probe_topics(&mut self, sender: &mut Sender) -> Result<(), LeaderError> {
        let (database, began) = (self.epoch.database, Instant::now());
        while began.elapsed() < BUDGET {
            self.probed_through = parked::next_waiting_topic(database, self.probed_through.take()).await?;
            let Some(topic) = self.probed_through.clone() else { return Ok(()) };
            if !self.draining.contains(&topic) && self.send_waiting(sender, &topic).await? {
                self.draining.push_back(topic);
            }
        }
        // A topic that has been created need not wait for its turn behind thousands that have not.
        if self.draining.is_empty() && self.list_at <= Instant::now() {
            self.draining = parked::waiting_among(database, &sender.existing_topics().await).await?.into();
            self.list_at = Instant::now() + LIST_EVERY;
        }
        Ok(())
    }

    /// Returns whether any event was sent.
    async fn send_waiting(&self, sender: &mut Sender, topic: &str) -> Result<bool, LeaderError> {
        // The oldest event of a closed topic stands for them all: it probes, and it gets the case.
        let is_closed = sender.is_closed(topic);
        let waiting = parked::waiting(self.epoch.database, topic, if is_closed { 1 } else { PAGE_ROWS }).await?;
        let results = if is_closed {
            sender.send_singly(&waiting, &self.source).await?
        } else {
            sender.send(&waiting, &[], &self.source).await?
        };
        self.settle(&waiting, &results).await
    }

    /// Returns whether any of `events` was sent.
    async fn settle(&self, events: &[Event], results: &[SendResult]) -> Result<bool, LeaderError> {
        if events.is_empty() {
            return Ok(false);
        }
        self.metrics.count_sent(events, results, None);
        let settle = async {
            let mut tx = self.epoch.begin_fenced().await?;
            parked::settle(&mut tx, events, results).await?;
            tx.commit().await?;
            Ok(results.contains(&SendResult::Sent))
        };
        self.epoch.bounded(settle).await
    }

    async fn open_cases(&self, sender: &Sender) -> Result<(), LeaderError> {
        let overdue = parked::needing_cases(self.epoch.database, self.case_after).await?;
        // Without that topic nobody reads cases, and each would be one more parked event.
        if overdue.is_empty() || !sender.topic_exists(DEAD_LETTERS_TOPIC).await {
            return Ok(());
        }
        let open = async {
            let mut tx = self.epoch.begin_fenced().await?;
            parked::open_cases(&mut tx, &overdue, &self.source).await?;
            Ok(tx.commit().await?)
        };
        self.epoch.bounded(open).await
    }
}

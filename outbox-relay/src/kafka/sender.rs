//! Gets a page of events into Kafka so that none overtakes an earlier one of its key.
//!
//! A page goes in two waves: each key's first event, then all the rest. The first wave makes the
//! broker know the producer on each partition, so that in the second it turns away whatever follows
//! a refused batch. A hot key thus costs two round trips a page. If anything is refused, what is
//! left of the page goes singly until an event is found that is to blame.

use std::{sync::Arc, time::Duration};

use amends_base::{Check, SettingError, telemetry};
use amends_core::check_topic;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use rdkafka::error::RDKafkaErrorCode as Code;
use tokio::time::{Instant, sleep, timeout};

use super::{
    Cluster, envelope,
    producer::{Answer, Producer},
};
use crate::{metrics::Metrics, outbox::Event};

/// A page with more new topics than this asks Kafka for the list of all, and not about each.
const FEW_TOPICS: usize = 4;
/// How long a topic that took no events is left alone.
const CLOSED_FOR: Duration = Duration::from_secs(1);
/// After this long with no answer the relay is not ready.
const SLOW: Duration = Duration::from_secs(5);
/// After this long with no answer a new producer starts over, in case the old one is at fault.
const STALLED: Duration = Duration::from_secs(30);

/// What became of an event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum SendResult {
    Sent,
    /// Kafka refused this very event.
    Refused(Arc<str>),
    /// Its topic takes no events at all.
    TopicClosed(Arc<str>),
    /// An earlier event of its key has not gone.
    Behind,
}

pub(crate) struct Sender {
    cluster: Cluster,
    delivery: Check,
    metrics: Metrics,
    pipelined: Option<Producer>,
    single: Option<Producer>,
    batch_bytes: usize,
    topics: HashMap<String, Topic>,
}

enum Topic {
    Open,
    Closed { why: Arc<str>, until: Instant },
}

/// What to do about a topic that was closed some time ago.
#[derive(Clone, Copy, PartialEq)]
enum Closed {
    Stays,
    IsTriedAgain,
}

/// The results of a page's events, as they become known.
struct Page<'a> {
    events: &'a [Event],
    results: Vec<Option<SendResult>>,
    source: &'a str,
}

impl Sender {
    pub(crate) fn new(cluster: Cluster, delivery: Check, metrics: Metrics) -> Result<Self, SettingError> {
        let batch_bytes = 512 * 1024;
        // Made now, because it takes half a second to get a producer id.
        let pipelined = Some(Producer::pipelined(cluster.settings(), batch_bytes)?);
        Ok(Self { cluster, delivery, metrics, pipelined, single: None, batch_bytes, topics: HashMap::new() })
    }

    /// Sends `events`, except those whose ids are in the sorted `held`. It waits out any outage.
    pub(crate) async fn send(
        &mut self,
        events: &[Event],
        held: &[i64],
        source: &str,
    ) -> Result<Vec<SendResult>, SettingError> {
        let results =
            events.iter().map(|event| held.binary_search(&event.id).ok().map(|_| SendResult::Behind)).collect();
        let (mut page, spans) = (Page { events, results, source }, envelope::spans(events));
        while self.mark_unsendable(&mut page, Closed::Stays).await {
            if let Some(error) = self.send_pipelined(&mut page).await? {
                let mut blameless = true;
                while blameless && self.mark_unsendable(&mut page, Closed::Stays).await {
                    blameless = self.send_single_wave(&mut page).await?;
                }
                if blameless && error == Code::MessageSizeTooLarge {
                    // No event was too large, so a batch was.
                    (self.batch_bytes, self.pipelined) = ((self.batch_bytes / 4).max(1), None);
                }
            }
        }
        let unsent = spans.iter().zip(&page.results).filter(|(_, result)| **result != Some(SendResult::Sent));
        unsent.for_each(|(span, _)| telemetry::fail(span, "parked"));
        Ok(page.results.into_iter().flatten().collect())
    }

    /// Sends events that are likely to be refused, without putting the pipelined producer at risk.
    pub(crate) async fn send_singly(
        &mut self,
        events: &[Event],
        source: &str,
    ) -> Result<Vec<SendResult>, SettingError> {
        let mut page = Page { events, results: vec![None; events.len()], source };
        while self.mark_unsendable(&mut page, Closed::IsTriedAgain).await {
            self.send_single_wave(&mut page).await?;
        }
        Ok(page.results.into_iter().flatten().collect())
    }

    /// Whether `topic` was last seen to take no events. Only [`Self::send_singly`] reopens it.
    pub(crate) fn is_closed(&self, topic: &str) -> bool {
        matches!(self.topics.get(topic), Some(Topic::Closed { .. }))
    }

    pub(crate) async fn topic_exists(&self, topic: &str) -> bool {
        matches!(self.cluster.topic_error(topic).await, Ok(None))
    }

    /// The topics that exist, or none if Kafka does not say.
    pub(crate) async fn existing_topics(&self) -> Vec<String> {
        self.cluster.topics().await.into_iter().flatten().collect()
    }

    /// Returns the error that stopped it, if one did. What it leaves undecided may be sent again.
    async fn send_pipelined(&mut self, page: &mut Page<'_>) -> Result<Option<Code>, SettingError> {
        let producer = match self.pipelined.take() {
            Some(producer) => producer,
            None => Producer::pipelined(self.cluster.settings(), self.batch_bytes)?,
        };
        let (firsts, rest) = page.waves();
        for wave in [firsts, rest].into_iter().filter(|wave| !wave.is_empty()) {
            let (answers, complete) = self.send_wave(&producer, page, &wave).await;
            let mut errors = Vec::new();
            for (place, answer) in answers {
                match answer {
                    Ok(()) => page.results[place] = Some(SendResult::Sent),
                    Err(error) => errors.push(error),
                }
            }
            if !complete || !errors.is_empty() {
                // The others are only what came of the first: purges, and gaps in the sequence.
                let cause = errors.iter().find(|&&error| error == Code::MessageSizeTooLarge).or(errors.first());
                tracing::warn!(error = cause.map(ToString::to_string), "the producer stopped, and is being replaced");
                self.metrics.count_error("kafka");
                self.topics.retain(|_, topic| matches!(topic, Topic::Closed { .. }));
                return Ok(cause.copied());
            }
        }
        self.pipelined = Some(producer);
        Ok(None)
    }

    /// Sends the next event of each key, each in a batch of its own. Returns whether none was refused.
    async fn send_single_wave(&mut self, page: &mut Page<'_>) -> Result<bool, SettingError> {
        let producer = match self.single.take() {
            Some(producer) => producer,
            None => Producer::single(self.cluster.settings())?,
        };
        let (answers, mut sound) = self.send_wave(&producer, page, &page.waves().0).await;
        let mut blameless = true;
        for (place, answer) in answers {
            let topic = &page.events[place].topic;
            page.results[place] = match answer {
                Ok(()) => Some(SendResult::Sent),
                Err(Code::QueueFull) => None,
                Err(Code::Fatal | Code::PurgeQueue | Code::PurgeInflight | Code::MessageTimedOut) => {
                    sound = false;
                    None
                }
                Err(
                    error @ (Code::UnknownTopic
                    | Code::UnknownPartition
                    | Code::UnknownTopicOrPartition
                    | Code::TopicAuthorizationFailed
                    | Code::InvalidTopic),
                ) => {
                    // The producer would remember the error after the cause has gone.
                    (sound, blameless) = (false, false);
                    Some(SendResult::TopicClosed(self.close(topic, self.cluster.describe(topic, error))))
                }
                Err(error) => {
                    blameless = false;
                    self.metrics.count_error("refused");
                    Some(SendResult::Refused(error.to_string().into()))
                }
            };
        }
        self.single = sound.then_some(producer);
        Ok(blameless)
    }

    /// Returns the answers, and whether they are all that will come.
    async fn send_wave(&self, producer: &Producer, page: &Page<'_>, wave: &[usize]) -> (Vec<Answer>, bool) {
        producer.begin_wave(page.events, wave, page.source);
        let (mut unanswered, mut last_answer) = (wave.len(), Instant::now());
        loop {
            if let Ok(is_complete) = timeout(SLOW, producer.wave_is_answered()).await {
                self.delivery.pass();
                return (producer.take_answers(), is_complete);
            }
            if producer.unanswered() < unanswered {
                (unanswered, last_answer) = (producer.unanswered(), Instant::now());
                continue;
            }
            let cause = producer.last_error().unwrap_or_else(|| "a partition may have too few replicas".to_owned());
            self.delivery.fail(&format!("Kafka is not acknowledging events, which wait in the outbox: {cause}"));
            if last_answer.elapsed() >= STALLED {
                return (producer.take_answers(), false);
            }
        }
    }

    /// Decides the events that need no attempt, and returns whether any others remain.
    async fn mark_unsendable(&mut self, page: &mut Page<'_>, closed: Closed) -> bool {
        let closed_topics = self.closed_topics(page, closed).await;
        let mut stopped = HashSet::new();
        for (event, result) in page.events.iter().zip(&mut page.results) {
            if result.is_none() && !stopped.is_empty() && event.ordering_key().is_some_and(|key| stopped.contains(&key))
            {
                *result = Some(SendResult::Behind);
            }
            if result.is_none() {
                *result = closed_topics.get(&*event.topic).cloned().map(SendResult::TopicClosed);
            }
            if result.as_ref().is_some_and(|result| *result != SendResult::Sent) {
                stopped.extend(event.ordering_key());
            }
        }
        page.results.contains(&None)
    }

    /// Those topics of the undecided events that take no events, each with the reason.
    async fn closed_topics<'a>(&mut self, page: &Page<'a>, closed: Closed) -> HashMap<&'a str, Arc<str>> {
        let mut topics = HashSet::new();
        for (event, _) in page.events.iter().zip(&page.results).filter(|(_, result)| result.is_none()) {
            topics.insert(&*event.topic);
        }
        if topics.iter().filter(|&&topic| !self.topics.contains_key(topic)).count() > FEW_TOPICS {
            self.look_up_all(page.events).await;
        }
        let mut closed_topics = HashMap::new();
        for topic in topics {
            closed_topics.extend(self.why_closed(topic, closed).await.map(|why| (topic, why)));
        }
        closed_topics
    }

    /// Learns in one request which of the new topics of `events` exist.
    async fn look_up_all(&mut self, events: &[Event]) {
        let Ok(existing) = self.cluster.topics().await else { return };
        for Event { topic, .. } in events {
            if self.topics.contains_key(topic) || check_topic(topic).is_err() {
                continue;
            } else if existing.contains(topic) {
                self.topics.insert(topic.clone(), Topic::Open);
            } else {
                self.close(topic, self.cluster.describe(topic, Code::UnknownTopic));
            }
        }
    }

    /// Why `topic` takes no events, if so. While Kafka is away nobody knows, and this waits.
    async fn why_closed(&mut self, topic: &str, closed: Closed) -> Option<Arc<str>> {
        match self.topics.get(topic) {
            Some(Topic::Open) => return None,
            Some(Topic::Closed { why, until }) if closed == Closed::Stays || *until > Instant::now() => {
                return Some(Arc::clone(why));
            }
            _ => {}
        }
        loop {
            match self.cluster.topic_error(topic).await {
                Ok(Some(why)) => return Some(self.close(topic, why)),
                Ok(None) => {
                    self.topics.insert(topic.to_owned(), Topic::Open);
                    return None;
                }
                Err(_) => {
                    self.metrics.count_error("kafka");
                    sleep(Duration::from_millis(250)).await;
                }
            }
        }
    }

    fn close(&mut self, topic: &str, why: String) -> Arc<str> {
        let why = Arc::<str>::from(why);
        let closed = Topic::Closed { why: Arc::clone(&why), until: Instant::now() + CLOSED_FOR };
        if !matches!(self.topics.insert(topic.to_owned(), closed), Some(Topic::Closed { .. })) {
            tracing::warn!("{why}, so events for it are parked until that changes");
        }
        why
    }
}

impl Page<'_> {
    /// The places of the undecided events: those that are the first of their keys, and the rest.
    fn waves(&self) -> (Vec<usize>, Vec<usize>) {
        let mut seen = HashSet::with_capacity(self.events.len());
        (0..self.events.len())
            .filter(|&place| self.results[place].is_none())
            .partition(|&place| self.events[place].ordering_key().is_none_or(|key| seen.insert(key)))
    }
}

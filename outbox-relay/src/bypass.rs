//! Keeping a backlog that can only be parked from holding up the events behind it.
//!
//! Parking copies each row, which is far slower than passing over it. So once a backlog shows a topic
//! or a key that is blocked, the leader's cursor skips its rows. A second cursor trails behind, and parks
//! them between polls. That one is stored, so a crash sends again what had gone ahead, and loses nothing.

use std::{hash::Hash, sync::Arc};

use foldhash::HashMap;

use crate::{
    cursor::Cursor,
    epoch::{LeaderEpoch, LeaderError},
    kafka::SendResult,
    outbox::{self, Event, Filter, Pages},
};

/// A key is skipped if it has this share of a page, or more. Parking the others costs little.
const HOT_KEY_SHARE: usize = 64;

/// The topics and keys whose rows the leader skips, each with the id up to which it had dealt with them.
#[derive(Clone, Default)]
pub(crate) struct Blocked {
    topics: HashMap<String, i64>,
    keys: HashMap<String, HashMap<Vec<u8>, i64>>,
}

/// It lasts until the trailing cursor has caught up.
pub(crate) struct Bypass {
    pub(crate) trailing: Cursor,
    blocked: Arc<Blocked>,
    /// The rest of the trailing cursor's batch.
    pages: Option<Pages>,
}

impl Blocked {
    /// The closed topics of a page, and the keys that it has many unsent events of.
    pub(crate) fn in_page(events: &[Event], results: &[SendResult]) -> Option<Self> {
        let (mut blocked, mut unsent) = (Self::default(), HashMap::<_, usize>::default());
        let last_id = events.last()?.id;
        for (event, result) in events.iter().zip(results) {
            match (result, event.ordering_key()) {
                (SendResult::TopicClosed(_), _) => _ = blocked.topics.insert(event.topic.clone(), last_id),
                (SendResult::Behind, Some(key)) => *unsent.entry(key).or_default() += 1,
                _ => {}
            }
        }
        for ((topic, key), count) in unsent {
            if count * HOT_KEY_SHARE >= events.len() && !blocked.topics.contains_key(topic) {
                blocked.keys.entry(topic.to_owned()).or_default().insert(key.to_owned(), last_id);
            }
        }
        (!blocked.topics.is_empty() || !blocked.keys.is_empty()).then_some(blocked)
    }

    pub(crate) fn topics(&self) -> Vec<&str> {
        self.topics.keys().map(String::as_str).collect()
    }

    /// The topic of each key, and the keys.
    pub(crate) fn keys(&self) -> (Vec<&str>, Vec<&[u8]>) {
        self.keys.iter().flat_map(|(topic, keys)| keys.keys().map(move |key| (&**topic, &**key))).unzip()
    }

    fn contains(&self, event: &Event) -> bool {
        let of_key = event.ordering_key().and_then(|(topic, key)| self.keys.get(topic)?.get(key));
        self.topics.get(&event.topic).into_iter().chain(of_key).any(|&beyond| event.id > beyond)
    }
}

impl Bypass {
    /// Begins at the leader's cursor.
    pub(crate) fn new(leading: &Cursor) -> Self {
        Self { trailing: leading.clone(), blocked: Arc::default(), pages: None }
    }

    /// Has the leader skip these too. What it has skipped stays so, or nobody would park it.
    pub(crate) fn add(&mut self, more: Blocked) {
        let blocked = Arc::make_mut(&mut self.blocked);
        keep_lowest(&mut blocked.topics, more.topics);
        for (topic, keys) in more.keys {
            keep_lowest(blocked.keys.entry(topic).or_default(), keys);
        }
    }

    /// Whether `event` is left to the trailing cursor.
    pub(crate) fn skips(&self, event: &Event) -> bool {
        self.blocked.contains(event)
    }

    /// The rows for the leader's cursor.
    pub(crate) fn filter(&self) -> Filter {
        let Blocked { topics, keys } = &*self.blocked;
        let beyond_id = topics.values().chain(keys.values().flat_map(HashMap::values)).max().copied().unwrap_or(0);
        Filter { blocked: Arc::clone(&self.blocked), beyond_id, wants_blocked: false }
    }

    /// Moves the trailing cursor by one page, and returns the events to park as it is stored.
    /// `leading` must be between two batches.
    pub(crate) async fn advance(
        &mut self,
        epoch: &LeaderEpoch<'_>,
        leading: &mut Cursor,
    ) -> Result<Vec<Event>, LeaderError> {
        let filter = Filter { blocked: Arc::clone(&self.blocked), beyond_id: 0, wants_blocked: true };
        let mut pages = match self.pages.take() {
            Some(pages) => pages,
            None => {
                let poll = epoch.bounded(outbox::poll(epoch, &self.trailing, Some(&leading.sent))).await?;
                self.trailing.sending = poll.snapshot;
                Pages::new(epoch.prefetcher, &self.trailing, poll.ranges, filter.clone())
            }
        };
        let mut page = pages.next(filter).await?.unwrap_or_default();
        if let Some(last) = page.last() {
            self.trailing.pass(last.id);
        }
        // Between them the two cursors have seen every row.
        leading.highest_id = leading.highest_id.max(self.trailing.highest_id);
        self.trailing.highest_id = leading.highest_id;
        if pages.has_more() {
            self.pages = Some(pages);
        } else {
            self.trailing.finish_batch();
        }
        page.retain(|event| self.skips(event));
        Ok(page)
    }

    pub(crate) fn has_caught_up(&self, leading: &Cursor) -> bool {
        self.pages.is_none() && self.trailing.sent == leading.sent
    }
}

fn keep_lowest<K: Eq + Hash>(ids: &mut HashMap<K, i64>, more: HashMap<K, i64>) {
    for (name, id) in more {
        ids.entry(name).and_modify(|known| *known = id.min(*known)).or_insert(id);
    }
}

//! What happens next in a world. There is one answer, so a run with the same faults goes the same way.
//!
//! Events arrive first, then attempts go on, then tasks are claimed. Then comes what a fault has held back,
//! and last the answers from outside.

use std::collections::BTreeMap;

use amends::{
    Event, Failure,
    stepping::{Claimed, Ended},
};
use amends_core::{
    Json, Timestamp,
    wire::{Bytes, Header, Record, SagaChanged},
};
use anyhow::ensure;
use uuid::Uuid;

use super::{Kind, World};
use crate::explore::without_item;

/// A world that makes this many moves in one run, or sets its clock this often, is going round in circles.
const MOST_MOVES: usize = 100_000;
const MOST_TIMERS: usize = 5_000;
const INJECTED: &str = "an injected fault";

/// An event, as a relay would have sent it.
pub(super) struct Letter {
    topic: String,
    record: Record,
}

/// An event on its way to every service that reads it, or to one.
pub(super) struct Delivery {
    letter: usize,
    to: Option<usize>,
    /// A second copy holds nothing back.
    is_a_copy: bool,
}

/// A task in the hands of the service at `node`.
pub(super) struct Held {
    node: usize,
    stage: Stage,
}

enum Stage {
    Claimed(Claimed),
    /// With the site of a call that was made.
    Ended(Ended, Option<String>),
}

impl Letter {
    pub(super) fn new(
        topic: &str,
        key: Option<Vec<u8>>,
        (id, source, kind, time): (Uuid, &str, &str, Timestamp),
        payload: Option<Vec<u8>>,
        mut headers: BTreeMap<String, String>,
    ) -> Self {
        headers.entry("ce_source".to_owned()).or_insert_with(|| source.to_owned());
        let own = [
            ("ce_specversion", "1.0".to_owned()),
            ("ce_id", id.to_string()),
            ("ce_type", kind.to_owned()),
            ("ce_time", time.to_rfc3339()),
        ];
        headers.extend(own.map(|(name, value)| (name.to_owned(), value)));
        let headers = headers
            .into_iter()
            .map(|(name, value)| Header { name: Bytes(name.into()), value: Some(Bytes(value.into())) });
        Self {
            topic: topic.to_owned(),
            record: Record { key: key.map(Bytes), headers: headers.collect(), payload: payload.map(Bytes) },
        }
    }

    /// Its data, if it is of type `E`.
    pub(super) fn read<E: Event>(&self) -> Option<anyhow::Result<E>> {
        let data = || Ok(serde_json::from_slice(self.record.payload.as_deref().unwrap_or(b"null"))?);
        (self.record.header("ce_type") == Some(E::TYPE.as_bytes())).then(data)
    }

    /// What faults call it, such as `hotel:done`.
    fn site(&self) -> String {
        match self.read::<SagaChanged>() {
            Some(Ok(SagaChanged { entries, saga, .. })) => match entries.last() {
                Some(entry) => format!("{}:{}", entry.step, entry.state),
                None => if saga.cancels.is_empty() { "start" } else { "cancel" }.to_owned(),
            },
            _ => String::from_utf8_lossy(self.record.header("ce_type").unwrap_or_default())
                .replace(char::is_whitespace, "_"),
        }
    }
}

impl World {
    pub(super) async fn make_all_moves(&mut self) -> anyhow::Result<()> {
        for node in 0..self.nodes.len() {
            self.nodes[node].has_work = true;
            self.nodes[node].collect(true).await?.into_iter().try_for_each(|letter| self.post(letter))?;
        }
        for _ in 0..MOST_MOVES {
            if let Some(delivery) = self.deliveries.pop_front() {
                self.deliver(delivery).await?;
            } else if let Some(Held { node, stage }) = self.held.pop_front() {
                match stage {
                    Stage::Claimed(claimed) => self.attempt(node, claimed).await?,
                    Stage::Ended(ended, site) => self.record(node, ended, site).await?,
                }
            } else if let Some(node) = self.nodes.iter().position(|node| node.has_work) {
                let claimed = self.nodes[node].stepper.claim().await?;
                self.nodes[node].has_work = false;
                self.held.extend(claimed.into_iter().map(|claimed| Held { node, stage: Stage::Claimed(claimed) }));
            } else if !self.delayed.is_empty() {
                self.deliveries.extend(self.delayed.drain(..));
            } else if let Some((service, key)) = self.watch.unanswered.pop_front() {
                self.answer(&service, &key).await?;
            } else {
                return Ok(());
            }
        }
        anyhow::bail!("the world does not come to rest: it has made {MOST_MOVES} moves")
    }

    /// Sets the clock to the next thing that is due, and runs. It returns whether there was one by `end`.
    pub(crate) async fn skip_to_next_timer(&mut self, end: Option<Timestamp>) -> anyhow::Result<bool> {
        let mut timers = Vec::new();
        for node in &self.nodes {
            timers.extend(node.next_timer().await?);
        }
        let Some(next) = timers.into_iter().min().filter(|&next| end.is_none_or(|end| next <= end)) else {
            return Ok(false);
        };
        self.faults.timers += usize::from(end.is_none());
        ensure!(self.faults.timers <= MOST_TIMERS, "the world does not come to rest: something is due again and again");
        self.set_clock(next.max(self.now)).await?;
        self.run().await.map(|()| true)
    }

    pub(super) async fn set_clock(&mut self, now: Timestamp) -> anyhow::Result<()> {
        self.now = now;
        for node in &self.nodes {
            node.set_clock(now).await?;
        }
        Ok(())
    }

    pub(super) fn post(&mut self, letter: Letter) -> anyhow::Result<()> {
        for (who, what) in self.watch.hear(&letter)? {
            self.note(&who, what);
        }
        if self.nodes.iter().any(|node| node.stepper.reads(&letter.topic)) {
            self.deliveries.push_back(Delivery { letter: self.letters.len(), to: None, is_a_copy: false });
        }
        self.letters.push(letter);
        Ok(())
    }

    /// Whether a fault of `kind` is to happen here. Either way, it is now known that it could.
    pub(crate) fn strikes(&mut self, kind: Kind, site: &str) -> bool {
        let fault = self.faults.meet(kind, site);
        fault.inspect(|fault| self.note(">>> fault", format_args!("{fault}: {}", kind.meaning()))).is_some()
    }

    async fn deliver(&mut self, Delivery { letter, to, .. }: Delivery) -> anyhow::Result<()> {
        if let Some(node) = to {
            return self.take_in(node, letter, true).await.map(drop);
        }
        let site = self.letters[letter].site();
        self.maybe_cancel(&site).await?;
        let [is_doubled, dies_before, dies_after] =
            [Kind::Duplicate, Kind::CrashBeforeStoring, Kind::CrashAfterStoring].map(|kind| self.strikes(kind, &site));
        for node in 0..self.nodes.len() {
            let Letter { topic, record } = &self.letters[letter];
            if !self.nodes[node].stepper.reads(topic) {
                continue;
            }
            // Kafka keeps the order of a key.
            let is_ahead = |other: &Delivery| {
                let earlier = &self.letters[other.letter];
                other.to == Some(node)
                    && !other.is_a_copy
                    && (&earlier.topic, &earlier.record.key) == (topic, &record.key)
                    && record.key.is_some()
            };
            let delivery = |is_a_copy| Delivery { letter, to: Some(node), is_a_copy };
            let route = format!("{site}>{}", self.nodes[node].name);
            let is_late =
                self.delayed.iter().chain(&self.deliveries).any(is_ahead) || self.strikes(Kind::Delay, &route);
            if is_late {
                self.delayed.push(delivery(false));
            } else if !self.take_in(node, letter, !dies_before).await? {
                self.faults.forget(Kind::Delay, &route);
            }
            if dies_before || dies_after {
                self.crash(node);
            }
            if (dies_before || dies_after) && !is_late {
                self.deliveries.push_front(delivery(false));
            }
            if is_doubled || (dies_after && is_late) {
                self.delayed.push(delivery(true));
            }
        }
        Ok(())
    }

    /// Returns whether the service made anything of it.
    async fn take_in(&mut self, node: usize, offset: usize, commit: bool) -> anyhow::Result<bool> {
        let Letter { topic, record } = &self.letters[offset];
        let has_work = self.nodes[node].stepper.take_in(topic, offset as i64, record, commit).await?;
        self.nodes[node].has_work |= has_work;
        Ok(self.relay(node).await? || has_work)
    }

    async fn attempt(&mut self, node: usize, claimed: Claimed) -> anyhow::Result<()> {
        let (site, mut call) = (claimed.site(), None);
        let name = site.as_ref().map(|site| &*site.name).unwrap_or_default();
        let ended = match &site {
            None => self.nodes[node].stepper.attempt(claimed).await,
            Some(site) if site.may_be_rejected && self.strikes(Kind::Reject, name) => Some(
                claimed.reject(INJECTED, self.rejections.get(&*without_item(name)).cloned().unwrap_or_else(Json::null)),
            ),
            Some(_) if self.strikes(Kind::Fail, name) => Some(claimed.fail(Failure::new(INJECTED))),
            Some(_) if self.strikes(Kind::FailForGood, name) => Some(claimed.fail(Failure::permanent(INJECTED))),
            Some(_) if self.strikes(Kind::CrashBeforeCall, name) => {
                self.crash(node);
                return Ok(());
            }
            Some(site) if site.is_external => {
                call = Some(site.name.clone());
                self.nodes[node].stepper.attempt(claimed).await
            }
            Some(_) if self.strikes(Kind::CrashBeforeCommit, name) => {
                self.nodes[node].stepper.fumble(claimed).await?;
                self.crash(node);
                return Ok(());
            }
            Some(_) => {
                self.maybe_cancel(name).await?;
                let ended = self.nodes[node].stepper.attempt(claimed).await;
                if ended.is_none() && self.strikes(Kind::CrashAfterCommit, name) {
                    self.crash(node);
                }
                ended
            }
        };
        if let Some(site) = &call {
            // The news of a cancel then arrives while the call is on its way.
            self.maybe_cancel(site).await?;
        }
        match ended {
            Some(ended) => self.held.push_front(Held { node, stage: Stage::Ended(ended, call) }),
            None => (self.nodes[node].has_work, _) = (true, self.relay(node).await?),
        }
        Ok(())
    }

    async fn answer(&mut self, service: &str, key: &str) -> anyhow::Result<()> {
        let Some(answer) = (self.answerer)(key.parse()?)? else { return Ok(()) };
        let node = self.nodes.iter_mut().find(|node| node.name == service).expect("it has just spoken");
        let mut tx = node.database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        answer.record(&mut tx).await?;
        node.has_work = true;
        Ok(tx.commit().await?)
    }

    async fn record(&mut self, node: usize, mut ended: Ended, call: Option<String>) -> anyhow::Result<()> {
        let strikes = |world: &mut Self, kind| call.as_ref().is_some_and(|site| world.strikes(kind, site));
        if strikes(self, Kind::CrashBeforeCommit) {
            self.crash(node);
            return Ok(());
        } else if strikes(self, Kind::LoseReply) {
            ended = ended.unanswered("the reply was lost");
        }
        self.nodes[node].stepper.record(ended).await?;
        if strikes(self, Kind::CrashAfterCommit) {
            self.crash(node);
        }
        self.nodes[node].has_work = true;
        self.relay(node).await.map(drop)
    }

    async fn maybe_cancel(&mut self, site: &str) -> anyhow::Result<()> {
        let Some(stop) = self.faults.stop.clone().filter(|_| self.watch.is_running()) else { return Ok(()) };
        if self.strikes(Kind::Cancel, site) {
            let starter = self.nodes.iter().position(|node| node.name == stop.starter);
            let starter = starter.expect("the saga was started there");
            (stop.cancel)(self.nodes[starter].database.clone()).await?;
            self.relay(starter).await?;
        }
        Ok(())
    }

    /// What the service had in hand waits for its lease to run out.
    fn crash(&mut self, node: usize) {
        self.held.retain(|held| held.node != node);
    }

    /// Returns whether the service had published anything.
    async fn relay(&mut self, node: usize) -> anyhow::Result<bool> {
        let letters = self.nodes[node].collect(false).await?;
        let any = !letters.is_empty();
        letters.into_iter().try_for_each(|letter| self.post(letter)).map(|()| any)
    }

    /// Takes the explored saga back, if a fault says so.
    pub(crate) async fn maybe_take_back(&mut self) -> anyhow::Result<bool> {
        let Some(stop) = self.faults.stop.clone() else { return Ok(false) };
        let strikes = self.watch.may_be_taken_back(self.now) && self.strikes(Kind::TakeBack, "end");
        if strikes {
            (stop.take_back)(self.node(&stop.starter)?.database.clone()).await?;
        }
        Ok(strikes)
    }
}

//! What happens next in a world. There is one answer, so a run with the same faults goes the same way.
//!
//! Events arrive first. Then each service makes its transactions, in which all that has arrived together runs together, and
//! then its calls. Then come the tasks that are due, what a fault has held back, and last the answers from outside.

use std::collections::BTreeMap;

use amends::{
    Event, Failure,
    stepping::{Call, Ended, Injected, Site},
};
use amends_core::{
    Json, Timestamp,
    wire::{Bytes, Header, Record, SagaChanged},
};
use anyhow::ensure;
use uuid::Uuid;

use super::{Fault, Faults, Kind, World};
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

/// A call in the hands of the service at `node`.
pub(super) struct Held {
    node: usize,
    stage: Stage,
}

enum Stage {
    Leased(Call),
    /// With its site, if it was made.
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
            } else if self.transact_somewhere().await? {
            } else if let Some(Held { node, stage }) = self.held.pop_front() {
                match stage {
                    Stage::Leased(call) => self.call(node, call).await?,
                    Stage::Ended(ended, site) => self.record(node, ended, site).await?,
                }
            } else if let Some(node) = self.nodes.iter_mut().find(|node| node.has_work) {
                node.has_work = false;
                node.stepper.tick();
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
        fault.inspect(|fault| self.note_fault(fault)).is_some()
    }

    fn note_fault(&mut self, fault: &Fault) {
        self.note(">>> fault", format_args!("{fault}: {}", fault.kind.meaning()));
    }

    async fn deliver(&mut self, Delivery { letter, to, .. }: Delivery) -> anyhow::Result<()> {
        if let Some(node) = to {
            self.receive(node, letter);
            return Ok(());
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
            } else if !self.receive(node, letter) {
                self.faults.forget(Kind::Delay, &route);
            }
            if dies_before || dies_after {
                self.nodes[node].stepper.tick();
                self.transact(node, dies_before).await?;
                self.crash(node);
            }
            if dies_after && !is_late {
                self.deliveries.push_front(delivery(false));
            }
            if is_doubled || (dies_after && is_late) {
                self.delayed.push(delivery(true));
            }
        }
        Ok(())
    }

    /// Returns whether the service may have to act on it.
    fn receive(&mut self, node: usize, offset: usize) -> bool {
        let Letter { topic, record } = &self.letters[offset];
        // An update that needs no action is stored at the next tick.
        self.nodes[node].has_work = true;
        self.nodes[node].stepper.receive(topic, offset as i64, record)
    }

    /// Returns whether any service had a transaction to make.
    async fn transact_somewhere(&mut self) -> anyhow::Result<bool> {
        for node in 0..self.nodes.len() {
            if self.transact(node, false).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the service had a transaction to make.
    async fn transact(&mut self, node: usize, dies_before_commit: bool) -> anyhow::Result<bool> {
        let (Self { nodes, faults, rejections, .. }, mut struck, mut ran) = (&mut *self, Vec::new(), Vec::new());
        let mut inject = |site: &Site| {
            let injected = inject(faults, rejections, site, true, &mut struck);
            ran.extend(injected.is_none().then(|| site.name.clone()));
            injected
        };
        let turn = nodes[node].stepper.transact(dies_before_commit, &mut inject).await.map_err(anyhow::Error::msg)?;
        struck.iter().for_each(|fault| self.note_fault(fault));
        let Some(turn) = turn else { return Ok(false) };
        self.held.extend(turn.calls.into_iter().map(|call| Held { node, stage: Stage::Leased(call) }));
        for site in ran.iter().filter(|_| !turn.has_crashed) {
            // The starter has yet to hear of the step.
            self.maybe_cancel(site).await?;
            if self.strikes(Kind::CrashAfterCommit, site) {
                self.crash(node);
            }
        }
        if turn.has_crashed {
            self.crash(node);
        }
        self.relay(node).await.map(|_| true)
    }

    async fn call(&mut self, node: usize, call: Call) -> anyhow::Result<()> {
        let (site, mut struck) = (call.site(), Vec::new());
        let injected = inject(&mut self.faults, &self.rejections, &site, false, &mut struck);
        struck.iter().for_each(|fault| self.note_fault(fault));
        let stage = match injected {
            Some(injected) => call.replace(injected).map(|ended| Stage::Ended(ended, None)),
            None => {
                let ended = self.nodes[node].stepper.call(call).await;
                // A cancel then arrives while the call is on its way.
                self.maybe_cancel(&site.name).await?;
                Some(Stage::Ended(ended, Some(site.name)))
            }
        };
        match stage {
            Some(stage) => self.held.push_front(Held { node, stage }),
            None => self.crash(node),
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
        self.nodes[node].stepper.record(ended);
        self.transact(node, false).await?;
        if strikes(self, Kind::CrashAfterCommit) {
            self.crash(node);
        }
        Ok(())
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
        self.nodes[node].stepper.crash();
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

/// The fault that is to befall an attempt, if any. It is added to `struck`.
fn inject(
    faults: &mut Faults,
    rejections: &BTreeMap<&'static str, Json>,
    site: &Site,
    is_local: bool,
    struck: &mut Vec<Fault>,
) -> Option<Injected> {
    let kinds = [Kind::Reject, Kind::Fail, Kind::FailForGood, Kind::CrashBeforeCall, Kind::CrashBeforeCommit];
    let applies =
        |kind: &Kind| (*kind != Kind::Reject || site.may_be_rejected) && (*kind != Kind::CrashBeforeCommit || is_local);
    let fault = kinds.into_iter().filter(applies).find_map(|kind| faults.meet(kind, &site.name))?;
    let injected = match fault.kind {
        Kind::Reject => Injected::Rejection(
            INJECTED.to_owned(),
            rejections.get(&*without_item(&site.name)).cloned().unwrap_or_else(Json::null),
        ),
        Kind::Fail => Injected::Failure(Failure::new(INJECTED)),
        Kind::FailForGood => Injected::Failure(Failure::permanent(INJECTED)),
        Kind::CrashBeforeCall => Injected::CrashBeforeRunning,
        _ => Injected::CrashBeforeCommit,
    };
    struck.push(fault);
    Some(injected)
}

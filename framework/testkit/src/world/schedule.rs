//! What happens next in a world. There is one answer, so a run with the same faults goes the same way.
//!
//! Events arrive first. Then each service makes its transactions, in which all that has arrived together runs together, and
//! then its calls. Then come the tasks that are due, the services and events that a fault has held back, and last the answers from outside.

use std::collections::BTreeMap;

use amends::{
    Failure,
    stepping::{Call, Ended, Injected, Site},
};
use amends_core::{Json, Timestamp};
use anyhow::ensure;

use super::{Fault, Faults, Kind, World, event::Published, node::Node};
use crate::explore::without_item;

/// A world that takes this many actions in one run, or sets its clock this often, is going round in circles.
const MOST_ACTIONS: usize = 100_000;
const MOST_TIMERS: usize = 5_000;
const INJECTED: &str = "an injected fault";

/// An event on its way to every service that reads it, or to one.
pub(super) struct Delivery {
    event: usize,
    to: Option<usize>,
    /// A second copy holds nothing back.
    is_a_copy: bool,
}

/// A call that the service at `node` has leased.
pub(super) struct LeasedCall {
    node: usize,
    stage: Stage,
}

enum Stage {
    Leased(Call),
    /// With its site, if it was made.
    Ended(Ended, Option<String>),
}

impl World {
    pub(super) async fn run_all_due(&mut self) -> anyhow::Result<()> {
        for node in 0..self.nodes.len() {
            self.nodes[node].has_work = true;
            self.nodes[node].take_outbox(true).await?.into_iter().try_for_each(|event| self.append(event))?;
        }
        for _ in 0..MOST_ACTIONS {
            if let Some(delivery) = self.deliveries.pop_front() {
                self.deliver(delivery).await?;
            } else if self.transact_somewhere().await? {
            } else if let Some(LeasedCall { node, stage }) = self.calls.pop_front() {
                match stage {
                    Stage::Leased(call) => self.call(node, call).await?,
                    Stage::Ended(ended, site) => self.record(node, ended, site).await?,
                }
            } else if let Some(node) = self.nodes.iter_mut().find(|node| node.has_work) {
                node.has_work = false;
                node.stepper.tick();
            } else if let Some(node) = self.nodes.iter_mut().find(|node| node.is_stalled) {
                node.is_stalled = false;
            } else if !self.delayed.is_empty() {
                self.deliveries.extend(self.delayed.drain(..));
            } else if let Some((service, key)) = self.projection.unanswered.pop_front() {
                self.answer(&service, &key).await?;
            } else {
                return Ok(());
            }
        }
        anyhow::bail!("the world does not come to rest: it has taken {MOST_ACTIONS} actions")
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

    pub(super) fn append(&mut self, event: Published) -> anyhow::Result<()> {
        for (who, what) in self.projection.apply(&event)? {
            self.note(&who, what);
        }
        if self.nodes.iter().any(|node| node.stepper.reads(&event.topic)) {
            self.deliveries.push_back(Delivery { event: self.events.len(), to: None, is_a_copy: false });
        }
        self.events.push(event);
        Ok(())
    }

    /// Whether a fault of `kind` is to happen here. Either way, it is now known that it could.
    pub(crate) fn injects(&mut self, kind: Kind, site: &str) -> bool {
        let fault = self.faults.reach(kind, site);
        fault.inspect(|fault| self.note_fault(fault)).is_some()
    }

    fn note_fault(&mut self, fault: &Fault) {
        self.note(">>> fault", format_args!("{fault}: {}", fault.kind.meaning()));
    }

    async fn deliver(&mut self, Delivery { event, to, .. }: Delivery) -> anyhow::Result<()> {
        if let Some(node) = to {
            self.receive(node, event);
            return Ok(());
        }
        let site = self.events[event].site();
        self.maybe_cancel(&site).await?;
        let [is_doubled, dies_before, dies_after] =
            [Kind::Duplicate, Kind::CrashBeforeStoring, Kind::CrashAfterStoring].map(|kind| self.injects(kind, &site));
        for node in 0..self.nodes.len() {
            let Published { topic, record } = &self.events[event];
            if !self.nodes[node].stepper.reads(topic) {
                continue;
            }
            // Kafka keeps the order of a key.
            let is_ahead = |other: &Delivery| {
                let earlier = &self.events[other.event];
                other.to == Some(node)
                    && !other.is_a_copy
                    && (&earlier.topic, &earlier.record.key) == (topic, &record.key)
                    && record.key.is_some()
            };
            let delivery = |is_a_copy| Delivery { event, to: Some(node), is_a_copy };
            let route = format!("{site}>{}", self.nodes[node].name);
            let is_late =
                self.delayed.iter().chain(&self.deliveries).any(is_ahead) || self.injects(Kind::Delay, &route);
            if is_late {
                self.delayed.push(delivery(false));
            } else if !self.receive(node, event) {
                self.faults.forget(Kind::Delay, &route);
            } else if !self.nodes[node].is_stalled {
                self.nodes[node].is_stalled = self.injects(Kind::Stall, &route);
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
        let Published { topic, record } = &self.events[offset];
        // An update that needs no action is stored at the next tick.
        self.nodes[node].has_work = true;
        self.nodes[node].stepper.receive(topic, offset as i64, record)
    }

    /// Returns whether any service had a transaction to make.
    async fn transact_somewhere(&mut self) -> anyhow::Result<bool> {
        for node in 0..self.nodes.len() {
            if !self.nodes[node].is_stalled && self.transact(node, false).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the service had a transaction to make.
    async fn transact(&mut self, node: usize, dies_before_commit: bool) -> anyhow::Result<bool> {
        let (Self { nodes, faults, rejections, sharing, .. }, mut injected_faults, mut ran) =
            (&mut *self, Vec::new(), Vec::new());
        let Node { name, stepper, .. } = &mut nodes[node];
        let mut inject = |site: &Site| {
            if site.may_share && sharing.is_isolated(name, &site.name) {
                return Some(Injected::Isolation);
            }
            let injected = inject(faults, rejections, site, true, &mut injected_faults);
            ran.extend(injected.is_none().then(|| site.name.clone()));
            injected
        };
        let transacted = stepper.transact(dies_before_commit, &mut inject).await.map_err(anyhow::Error::msg)?;
        injected_faults.iter().for_each(|fault| self.note_fault(fault));
        let Some(transacted) = transacted else { return Ok(false) };
        let service = self.nodes[node].name.clone();
        for line in self.sharing.observe(&service, &transacted.attempts) {
            self.note(&service, line);
        }
        self.calls.extend(transacted.calls.into_iter().map(|call| LeasedCall { node, stage: Stage::Leased(call) }));
        for site in ran.iter().filter(|_| !transacted.has_crashed) {
            // The starter has yet to learn of the step.
            self.maybe_cancel(site).await?;
            if self.injects(Kind::CrashAfterCommit, site) {
                self.crash(node);
            }
        }
        if transacted.has_crashed {
            self.crash(node);
        }
        self.relay(node).await.map(|()| true)
    }

    async fn call(&mut self, node: usize, call: Call) -> anyhow::Result<()> {
        let (site, mut injected_faults) = (call.site(), Vec::new());
        let injected = inject(&mut self.faults, &self.rejections, &site, false, &mut injected_faults);
        injected_faults.iter().for_each(|fault| self.note_fault(fault));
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
            Some(stage) => self.calls.push_front(LeasedCall { node, stage }),
            None => self.crash(node),
        }
        Ok(())
    }

    async fn answer(&mut self, service: &str, key: &str) -> anyhow::Result<()> {
        let Some(answer) = (self.answerer)(key.parse()?)? else { return Ok(()) };
        let node = self.nodes.iter_mut().find(|node| node.name == service).expect("it has just published");
        let mut tx = node.database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        answer.record(&mut tx).await?;
        node.has_work = true;
        Ok(tx.commit().await?)
    }

    async fn record(&mut self, node: usize, mut ended: Ended, call: Option<String>) -> anyhow::Result<()> {
        let injects = |world: &mut Self, kind| call.as_ref().is_some_and(|site| world.injects(kind, site));
        if injects(self, Kind::CrashBeforeCommit) {
            self.crash(node);
            return Ok(());
        } else if injects(self, Kind::LoseReply) {
            ended = ended.unanswered("the reply was lost");
        }
        self.nodes[node].stepper.record(ended);
        self.transact(node, false).await?;
        if injects(self, Kind::CrashAfterCommit) {
            self.crash(node);
        }
        Ok(())
    }

    async fn maybe_cancel(&mut self, site: &str) -> anyhow::Result<()> {
        let Some(stop) = self.faults.stop.clone().filter(|_| self.projection.is_running()) else { return Ok(()) };
        if self.injects(Kind::Cancel, site) {
            let starter = self.nodes.iter().position(|node| node.name == stop.starter);
            let starter = starter.expect("the saga was started there");
            (stop.cancel)(self.nodes[starter].database.clone()).await?;
            self.relay(starter).await?;
        }
        Ok(())
    }

    /// What the service had leased waits for its lease to run out.
    fn crash(&mut self, node: usize) {
        self.calls.retain(|calls| calls.node != node);
        self.nodes[node].stepper.crash();
    }

    async fn relay(&mut self, node: usize) -> anyhow::Result<()> {
        self.nodes[node].take_outbox(false).await?.into_iter().try_for_each(|event| self.append(event))
    }

    /// Takes the explored saga back, if a fault says so.
    pub(crate) async fn maybe_take_back(&mut self) -> anyhow::Result<bool> {
        let Some(stop) = self.faults.stop.clone() else { return Ok(false) };
        let injects = self.projection.may_be_taken_back(self.now) && self.injects(Kind::TakeBack, "end");
        if injects {
            (stop.take_back)(self.node(&stop.starter)?.database.clone()).await?;
        }
        Ok(injects)
    }
}

/// The fault to inject into an attempt, if any. It is added to `injected_faults`.
fn inject(
    faults: &mut Faults,
    rejections: &BTreeMap<&'static str, Json>,
    site: &Site,
    is_local: bool,
    injected_faults: &mut Vec<Fault>,
) -> Option<Injected> {
    let kinds = [Kind::Reject, Kind::Fail, Kind::FailForGood, Kind::CrashBeforeCall, Kind::CrashBeforeCommit];
    let applies =
        |kind: &Kind| (*kind != Kind::Reject || site.may_be_rejected) && (*kind != Kind::CrashBeforeCommit || is_local);
    let fault = kinds.into_iter().filter(applies).find_map(|kind| faults.reach(kind, &site.name))?;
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
    injected_faults.push(fault);
    Some(injected)
}

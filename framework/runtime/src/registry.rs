//! What a service can do: its workers, and the flows that it has a part in.
//!
//! A worker's name is stored with its tasks, and an instance claims only the names that it has. So
//! during a deploy, a task for a new flow or version waits for an instance that can do it.

mod cost;
mod quota;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use amends_core::{
    Flow, Saga, SagaId, check_name, check_topic,
    wire::{COMMANDS_TOPIC, Identity, STEP_TOPICS, step_topic},
};
use parking_lot::{Mutex, MutexGuard};

use self::{cost::Cost, quota::Quota};
use crate::{
    api::{
        cases::CaseSink,
        code::Code,
        handler::{Subscription, Takes, matches_topic},
        limits::Limits,
        message::message_worker,
    },
    error::Error,
    store::pauses::StepName,
};

pub(crate) struct Registry {
    pub(crate) service: String,
    /// Where cases go, if not to the dead-letter topic.
    pub(crate) case_sink: Option<CaseSink>,
    pub(crate) optional_topics: BTreeSet<String>,
    /// Whether a test moves the clock. Nothing may then depend on chance, or on how long anything really takes.
    pub(crate) is_simulated: bool,
    workers: BTreeMap<String, Arc<Worker>>,
    flows: Vec<&'static Flow>,
}

/// Does one kind of task.
pub(crate) struct Worker {
    pub(crate) name: String,
    pub(crate) limits: Limits,
    pub(crate) role: Role,
    /// How much may wait for it in Postgres, if it is a handler.
    pub(crate) quota: Quota,
    pub(crate) cost: Cost,
    /// The sagas for which its calls have failed since one was last answered.
    failing: Mutex<HashSet<SagaId>>,
}

pub(crate) enum Role {
    /// A user's handler.
    Handler(Vec<Subscription>),
    /// The framework's own: commands, internal messages, and saga updates that could not be merged as they arrived.
    Internal,
    /// Records with no type, which can only become cases.
    Unreadable,
    /// Every phase of one step.
    Step { flow: &'static Flow, step: &'static str, code: Box<Code> },
    /// Another look at a saga whose next timer is due.
    Review,
}

/// The workers that every service has. A dot keeps their names apart from users'.
pub(crate) const COMMANDS: &str = "amends.commands";
pub(crate) const SAGA_UPDATES: &str = "amends.saga-news";
pub(crate) const UNREADABLE: &str = "amends.unreadable";

impl Registry {
    pub(crate) fn new(service: &str) -> Result<Self, Error> {
        check_name("service name", service)?;
        let mut registry = Self {
            service: service.to_owned(),
            case_sink: None,
            optional_topics: BTreeSet::new(),
            is_simulated: false,
            workers: BTreeMap::new(),
            flows: Vec::new(),
        };
        for (name, role) in [(COMMANDS, Role::Internal), (SAGA_UPDATES, Role::Internal), (UNREADABLE, Role::Unreadable)]
        {
            registry.add(registry.name(name), Limits::default().alone(), role)?;
        }
        Ok(registry)
    }

    pub(crate) fn add_handler(&mut self, name: &str, limits: Limits, events: Vec<Subscription>) -> Result<(), Error> {
        check_name("handler name", name)?;
        if events.is_empty() {
            return Err(Error::Registration(format!("the handler `{name}` takes no event: call `.on::<Event>()`")));
        }
        for (index, event) in events.iter().enumerate() {
            check_topic(event.topic.strip_prefix("*.").unwrap_or(&event.topic))?;
            if let Takes::Json(Identity::Fields([])) = event.takes {
                return Err(Error::Registration(format!("the handler `{name}` knows `{}` by no field", event.topic)));
            }
            let overlaps =
                |other: &Subscription| other.kind().zip(event.kind()).is_none_or(|(one, other)| one == other);
            if events[..index].iter().any(|other| other.topic == event.topic && overlaps(other)) {
                return Err(Error::Registration(format!(
                    "the handler `{name}` takes `{}` twice",
                    event.kind().unwrap_or(&event.topic)
                )));
            }
        }
        self.add(self.name(name), limits, Role::Handler(events))
    }

    pub(crate) fn add_flow(&mut self, flow: &'static Flow) -> Result<(), Error> {
        let (name, version) = (flow.name(), flow.version());
        match self.flow(name, version) {
            Some(known) if known.declaration() == flow.declaration() => Ok(()),
            Some(_) => Err(Error::Registration(format!("two different flows are version {version} of `{name}`"))),
            None => {
                self.flows.push(flow);
                self.add_message_worker(name, version)?;
                self.add(self.review_worker(flow), Limits::default(), Role::Review)
            }
        }
    }

    pub(crate) fn add_message_worker(&mut self, flow: &str, version: u32) -> Result<(), Error> {
        self.add(self.message_worker(flow, version), Limits::default().alone(), Role::Internal)
    }

    pub(crate) fn add_step(
        &mut self,
        flow: &'static Flow,
        step: &'static str,
        limits: Limits,
        code: Code,
    ) -> Result<(), Error> {
        self.add_flow(flow)?;
        if flow.step(step).is_none_or(|step| step.owner() != self.service) {
            let (flow, service) = (flow.name(), &self.service);
            return Err(Error::Registration(format!("step `{step}` of `{flow}` does not belong to `{service}`")));
        }
        if code.terms.hold.is_some_and(|term| term.usable().is_zero()) {
            return Err(Error::Registration(format!("the margin of the hold `{step}` leaves the pivot no time")));
        }
        self.add(self.step_worker(flow, step), limits, Role::Step { flow, step, code: code.into() })
    }

    /// Checks that no step of this service's is left without code.
    pub(crate) fn check(&self) -> Result<(), Error> {
        for flow in &self.flows {
            let mut own = flow.declaration().steps.iter().filter(|step| step.owner == self.service);
            if let Some(step) = own.find(|step| self.code(flow, &step.name).is_none()) {
                return Err(Error::Registration(format!(
                    "`{}` owns step `{}` of `{}`: register it with `.step` or `.external_step`",
                    self.service,
                    step.name,
                    flow.name()
                )));
            }
        }
        Ok(())
    }

    /// The topics to consume. A starter reads its own, where it learns of each start and cancel.
    pub(crate) fn topics(&self) -> BTreeSet<String> {
        let others = self.flows.iter().flat_map(|flow| {
            flow.participants().filter(|&service| service != self.service || service == flow.starter()).map(step_topic)
        });
        let handled = self.handlers().flat_map(|(_, events)| events).map(|event| event.topic.clone());
        others.chain(handled).chain([COMMANDS_TOPIC.to_owned()]).collect()
    }

    /// How many handlers read `topic`, with one more if the service itself does.
    pub(crate) fn readers(&self, topic: &str) -> usize {
        let reads = |events: &[Subscription]| events.iter().any(|event| matches_topic(&event.topic, topic));
        let is_its_own = topic == COMMANDS_TOPIC || (!self.flows.is_empty() && matches_topic(STEP_TOPICS, topic));
        self.handlers().filter(|(_, events)| reads(events)).count() + usize::from(is_its_own)
    }

    /// Whether the records of `worker` are to stay in Kafka for now.
    pub(crate) fn is_over_quota(&self, worker: &str) -> bool {
        self.worker(worker).is_some_and(|worker| worker.quota.is_full())
    }

    pub(crate) fn handlers(&self) -> impl Iterator<Item = (&Worker, &[Subscription])> {
        self.workers().filter_map(|worker| match &worker.role {
            Role::Handler(events) => Some((&**worker, &events[..])),
            _ => None,
        })
    }

    pub(crate) fn workers(&self) -> impl Iterator<Item = &Arc<Worker>> {
        self.workers.values()
    }

    pub(crate) fn worker(&self, name: &str) -> Option<&Arc<Worker>> {
        self.workers.get(name)
    }

    pub(crate) fn flows(&self) -> &[&'static Flow] {
        &self.flows
    }

    pub(crate) fn flow(&self, name: &str, version: u32) -> Option<&'static Flow> {
        self.flows.iter().copied().find(|flow| (flow.name(), flow.version()) == (name, version))
    }

    /// How far a pause between attempts is spread, either way.
    pub(crate) fn jitter(&self) -> f64 {
        if self.is_simulated { 0.0 } else { 0.25 }
    }

    /// The stored name of a handler.
    pub(crate) fn name(&self, handler: &str) -> String {
        format!("{}/{handler}", self.service)
    }

    pub(crate) fn message_worker(&self, flow: &str, version: u32) -> String {
        message_worker(&self.service, flow, version)
    }

    pub(crate) fn review_worker(&self, flow: &Flow) -> String {
        self.name(&format!("{}@{}.review", flow.name(), flow.version()))
    }

    /// The items of a step share its worker.
    pub(crate) fn step_worker(&self, flow: &Flow, step: &str) -> String {
        self.name(&format!("{}@{}/{}", flow.name(), flow.version(), flow.step(step).map_or(step, |step| step.name())))
    }

    /// The workers of the service's steps in the flow of `saga`.
    pub(crate) fn step_workers<'a>(&'a self, saga: &'a Saga) -> impl Iterator<Item = &'a Arc<Worker>> {
        let is_its_flow = |flow: &Flow| flow.version() == saga.version && flow.name() == saga.flow;
        self.workers().filter(move |worker| matches!(worker.role, Role::Step { flow, .. } if is_its_flow(flow)))
    }

    pub(crate) fn code(&self, flow: &Flow, step: &str) -> Option<&Code> {
        self.worker(&self.step_worker(flow, step))?.code()
    }

    fn add(&mut self, name: String, limits: Limits, role: Role) -> Result<(), Error> {
        if limits.attempts == 0 || limits.timeout.is_zero() {
            return Err(Error::Registration(format!("the limits of `{name}` allow no attempt")));
        } else if limits.backlog == 0 {
            return Err(Error::Registration(format!("the `Limits::backlog` of `{name}` must be at least 1 byte")));
        }
        let (quota, (cost, failing)) = (Quota::new(&name, limits.backlog), Default::default());
        let worker = Arc::new(Worker { name: name.clone(), limits, role, quota, cost, failing });
        match self.workers.insert(name, worker) {
            Some(twin) => Err(Error::Registration(format!("`{}` is registered twice", twin.name))),
            None => Ok(()),
        }
    }
}

impl Worker {
    /// Whether its attempts call someone else, outside any transaction.
    pub(crate) fn is_external(&self) -> bool {
        self.code().is_some_and(|code| code.terms.external)
    }

    /// Whether its code takes many attempts in one call.
    pub(crate) fn is_batched(&self) -> bool {
        match &self.role {
            Role::Handler(events) => events.iter().all(|event| event.is_batched),
            _ => self.code().is_some_and(|code| code.is_batched),
        }
    }

    pub(crate) fn code(&self) -> Option<&Code> {
        if let Role::Step { code, .. } = &self.role { Some(code) } else { None }
    }

    pub(crate) fn step_name(&self) -> Option<StepName<'static>> {
        if let Role::Step { flow, step, .. } = self.role { Some((flow.name(), step)) } else { None }
    }

    pub(crate) fn failing(&self) -> MutexGuard<'_, HashSet<SagaId>> {
        self.failing.lock()
    }
}

/// A worker's name within its service.
pub(crate) fn short_name(worker: &str) -> &str {
    worker.split_once('/').map_or(worker, |(_, name)| name)
}

//! Several services in one process, on real Postgres, with no Kafka and a clock that the test moves.

mod event;
mod fault;
mod node;
mod projection;
mod schedule;
mod sharing;

use std::{
    collections::{BTreeMap, VecDeque},
    fmt::Display,
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use amends::{Answer, Event, Flow, Key, Service, Step};
use amends_core::{
    Json, Timestamp, later,
    wire::{Action, Command, Decision, Subject, Target},
};
use anyhow::{Context, bail};
pub(crate) use fault::{Fault, Faults, Kind};
pub use projection::{Case, Saga};
pub(crate) use sharing::{Code, Sharing};
use sqlx::PgPool;
use uuid::Uuid;

use self::{
    event::Published,
    node::{Node, ServiceDatabase},
    projection::Projection,
    schedule::{Delivery, LeasedCall},
};
use crate::ScratchPostgres;

/// Your real services, each on a database of its own. Nothing happens in it until it is run.
///
/// Its clock stands still between calls to [`pass`](Self::pass). Postgres's `now()` and `clock_timestamp()`
/// read that clock, in your own statements too. `CURRENT_TIMESTAMP` and Rust's clocks do not.
///
/// ```no_run
/// # use amends::prelude::*;
/// # flow! {
/// #     Checkout(u64) = "checkout", version 1, started by "orders";
/// #     Undoable Charge = "charge" in "payments" -> Result<String, ()>;
/// # }
/// # async fn test(payments: impl AsyncFnOnce(Service) -> anyhow::Result<Service>) -> anyhow::Result<()> {
/// let mut world = amends_test::World::new();
/// world.add("orders", async |service| Ok(service.starts(Checkout))).await?;
/// world.add("payments", payments).await?;
/// world.start(Checkout, "A-1", &500).await?;
/// world.run_until_idle().await?;
/// world.assert_cases([]);
/// # Ok(()) }
/// ```
pub struct World {
    server: Option<String>,
    /// The databases, which outlast a reset.
    databases: BTreeMap<String, ServiceDatabase>,
    nodes: Vec<Node>,
    began: Timestamp,
    now: Timestamp,
    /// Every event so far. An event's place here is its offset.
    events: Vec<Published>,
    deliveries: VecDeque<Delivery>,
    /// Those that wait until there is nothing else to do.
    delayed: Vec<Delivery>,
    calls: VecDeque<LeasedCall>,
    projection: Projection,
    log: Vec<String>,
    answerer: Box<Answerer>,
    /// By step, what an injected rejection carries.
    rejections: BTreeMap<&'static str, Json>,
    pub(crate) faults: Faults,
    pub(crate) sharing: Sharing,
    /// Last, so that it outlasts the databases.
    own_server: Option<Arc<ScratchPostgres>>,
}

type Answerer = dyn Fn(Key) -> anyhow::Result<Option<Answer>>;

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// An empty world. Its databases are made on the server of `DATABASE_URL`, and dropped with it.
    /// Without that variable it starts a [`ScratchPostgres`].
    pub fn new() -> Self {
        Self::at(std::env::var("DATABASE_URL").ok().filter(|url| !url.trim().is_empty()))
    }

    /// As [`new`](Self::new), on the server of `postgres_url`.
    pub fn on(postgres_url: &str) -> Self {
        Self::at(Some(postgres_url.to_owned()))
    }

    fn at(server: Option<String>) -> Self {
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let now = later(Timestamp::UNIX_EPOCH, Duration::from_secs(seconds));
        Self {
            server,
            own_server: None,
            databases: BTreeMap::new(),
            nodes: Vec::new(),
            began: now,
            now,
            events: Vec::new(),
            deliveries: VecDeque::new(),
            delayed: Vec::new(),
            calls: VecDeque::new(),
            projection: Projection::default(),
            log: Vec::new(),
            answerer: Box::new(|_| Ok(None)),
            rejections: BTreeMap::new(),
            faults: Faults::default(),
            sharing: Sharing::default(),
        }
    }

    /// Adds a service. `build` is given it on an empty database, and does what your `main` does before `run`.
    pub async fn add(
        &mut self,
        name: &str,
        build: impl AsyncFnOnce(Service) -> anyhow::Result<Service>,
    ) -> anyhow::Result<()> {
        anyhow::ensure!(self.node(name).is_err(), "the world already has a service `{name}`");
        if !self.databases.contains_key(name) {
            let server = match &self.server {
                Some(url) => url,
                None => self.own_server.insert(ScratchPostgres::shared().await?).url(),
            };
            self.databases.insert(name.to_owned(), ServiceDatabase::create(server, name).await?);
        }
        let node = self.databases[name].start(name, self.now, build).await;
        self.nodes.push(node.with_context(|| format!("cannot start `{name}`"))?);
        Ok(())
    }

    /// A pool on a service's database.
    ///
    /// # Panics
    ///
    /// If there is no such service.
    #[track_caller]
    pub fn pool(&self, service: &str) -> &PgPool {
        self.databases.get(service).unwrap_or_else(|| panic!("the world has no service `{service}`")).pool()
    }

    /// Plays the webhooks and the customers. `answerer` is given the key of each step or undo that waits, once,
    /// before any time passes. Work that it has no answer for goes on waiting.
    pub fn answer_with(&mut self, answerer: impl Fn(Key) -> anyhow::Result<Option<Answer>> + 'static) {
        self.answerer = Box::new(answerer);
    }

    /// Gives [`explore`](crate::explore) the value to reject a step with, for code that reads it.
    pub fn reject_with<S: Step>(&mut self, _step: S, rejection: &S::Rejection) -> anyhow::Result<()> {
        self.rejections.insert(S::NAME, Json::of(rejection)?);
        Ok(())
    }

    /// Starts a saga, as its starter's own code would.
    pub async fn start<F: Flow>(&mut self, _flow: F, id: impl Display, input: &F::Input) -> anyhow::Result<()> {
        self.start_saga::<F>(&id.to_string(), input).await
    }

    /// Publishes an event from outside.
    pub fn publish<E: Event>(&mut self, event: &E) -> anyhow::Result<()> {
        let (id, payload) = (Uuid::new_v4(), serde_json::to_vec(event)?);
        self.append(Published::new(
            E::TOPIC,
            event.key().map(String::into_bytes),
            (id, "test", E::TYPE, self.now),
            Some(payload),
            BTreeMap::new(),
        ))
    }

    /// Every event of a type that has been published, in order.
    pub fn published<E: Event>(&self) -> anyhow::Result<Vec<E>> {
        self.events.iter().filter_map(Published::read).collect()
    }

    /// Does all that is due now. No time passes.
    pub async fn run(&mut self) -> anyhow::Result<()> {
        self.run_all_due().await
    }

    /// Lets time pass at once, with each retry, deadline and lapse happening when it is due.
    pub async fn pass(&mut self, time: Duration) -> anyhow::Result<()> {
        let end = later(self.now, time);
        self.run().await?;
        while self.skip_to_next_timer(Some(end)).await? {}
        self.set_clock(end).await
    }

    /// Lets time pass until nothing more would ever happen by itself.
    pub async fn run_until_idle(&mut self) -> anyhow::Result<()> {
        self.run().await?;
        while self.skip_to_next_timer(None).await? {}
        Ok(())
    }

    /// The world's time.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// A saga, as the console would show it.
    pub fn saga(&self, id: &str) -> anyhow::Result<Saga> {
        self.projection.saga(id).with_context(|| format!("no saga `{id}` is known: has the world been run?"))
    }

    /// The cases that are open, the oldest first.
    pub fn cases(&self) -> Vec<Case> {
        self.projection.cases(self.now)
    }

    /// Asserts that the open cases have just these causes, such as `trip / hotel compensation: attempts spent`.
    #[track_caller]
    pub fn assert_cases<const N: usize>(&self, causes: [&str; N]) {
        let found: Vec<_> = self.cases().into_iter().map(|case| case.cause).collect();
        assert!(found == causes, "the open cases are {found:#?}, and not {causes:#?}\n\n{}", self.timeline());
    }

    /// Answers a case as an operator would, and runs. It fails if the owner refuses.
    pub async fn work(&mut self, case: &Case, action: Action, decision: Decision) -> anyhow::Result<()> {
        match self.send_command(case, action, decision).await? {
            Some(refusal) => bail!("`{}` refused to {action}: {refusal}", case.service),
            None => Ok(()),
        }
    }

    /// All that has happened, a line at a time.
    pub fn timeline(&self) -> String {
        self.log.join("\n")
    }

    /// A world in which nothing has happened, on the same databases.
    pub(crate) fn reset(self) -> Self {
        Self { databases: self.databases, own_server: self.own_server, ..Self::at(self.server) }
    }

    pub(crate) async fn start_saga<F: Flow>(&mut self, id: &str, input: &F::Input) -> anyhow::Result<()> {
        let mut tx =
            self.node(&F::declaration().starter)?.database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        F::start(&mut tx, id, input).await?;
        Ok(tx.commit().await?)
    }

    /// Returns the owner's refusal, if there is one.
    pub(crate) async fn send_command(
        &mut self,
        case: &Case,
        action: Action,
        decision: Decision,
    ) -> anyhow::Result<Option<String>> {
        let target = match &case.subject {
            Subject::Step(stuck) => Target::Saga {
                flow: stuck.flow.clone(),
                version: stuck.flow_version,
                saga: stuck.saga.clone(),
                step: Some(stuck.step.clone()),
            },
            Subject::Paused { flow, step, .. } => Target::Step { flow: flow.clone(), step: step.clone() },
            _ => Target::Record,
        };
        let digest = decision.digest.or_else(|| case.offers.iter().find_map(|offer| offer.digest.clone()));
        let decision = Decision { version: Some(case.version), digest, ..decision };
        let id = Uuid::new_v4();
        self.note("a person", format_args!("{action}: {}", case.cause));
        self.publish(&Command {
            id,
            service: Some(case.service.clone()),
            case: Some(case.id),
            target,
            action,
            decision,
        })?;
        self.run().await?;
        Ok(self.projection.refusal(id).cloned())
    }

    fn node(&self, name: &str) -> anyhow::Result<&Node> {
        self.nodes.iter().find(|node| node.name == name).with_context(|| format!("the world has no service `{name}`"))
    }

    fn note(&mut self, who: &str, what: impl Display) {
        self.log.push(format!("{:>+9.2}s  {who:<14} {what}", (self.now - self.began).as_seconds_f64()));
    }
}

//! Starting sagas and waiting for them, with no transaction of the caller's.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::{self, Display},
    sync::Arc,
    time::Duration,
};

use amends_base::{Database, notify::OutboxNotifier};
use amends_core::{Json, SagaId, Timestamp, later, rules::Status, wire::step_topic};
use sqlx::PgPool;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{
    endings::Endings,
    flow::{Flow, checked},
    publish::saga_event,
    saga::Saga,
    starter::Started,
};
use crate::{
    error::Error,
    store::{
        SagaLock, Transaction, Wanted, Writes,
        sagas::{Encoded, SagaKey},
    },
    trace,
};

/// The most starts that share a commit. As many again can wait for the next, and further callers wait for them.
const MOST_STARTS: usize = 128;

/// At a stricter level, a start that meets another of the same saga would fail where it should find it.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";

/// A request handler's way to the sagas that its service starts. [`Service::sagas`](crate::Service::sagas) gives one, and clones are cheap.
///
/// ```no_run
/// # use std::time::Duration;
/// # use amends::prelude::*;
/// # flow! {
/// #     Checkout(u64) = "checkout", version 1, started by "orders";
/// #     Pivot Charge = "charge" in "payments" -> Result<(), Never>;
/// # }
/// # async fn check_out(sagas: amends::Sagas) -> Result<(), amends::Error> {
/// sagas.start::<Checkout>("order-7", &500).await?;
/// let saga = sagas.wait::<Checkout>("order-7", Duration::from_secs(5)).await?;
/// println!("it is {}", saga.status());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Sagas {
    database: Database,
    /// For what is not shared, since any number of callers may come at once.
    pool: PgPool,
    starts: mpsc::Sender<Request>,
    notifier: OutboxNotifier,
    pub(crate) endings: Arc<Endings>,
}

/// A start that is to share a commit. `done` is dropped if that does not work.
struct Request {
    flow: &'static amends_core::Flow,
    saga: amends_core::Saga,
    traceparent: String,
    done: oneshot::Sender<()>,
}

impl Sagas {
    /// As [`Flow::start`], for a saga that need not commit with any write of yours. It has committed
    /// when this returns. Starts that are made at the same moment share a commit, which makes each far cheaper.
    ///
    /// If the answer to its own commit is lost, it finds the saga there, and says [`Started::Before`].
    pub async fn start<F: Flow>(&self, id: impl Display, input: &F::Input) -> Result<Started, Error> {
        let (flow, id) = (checked::<F>()?, SagaId::try_from(id.to_string())?);
        let saga =
            amends_core::Saga::start(flow, id.clone(), Json::of(input)?, F::counts(input), Timestamp::UNIX_EPOCH)?;
        let ((done, has_committed), traceparent) = (oneshot::channel(), trace::creating(&step_topic(flow.starter())));
        let is_taken = self.starts.send(Request { flow, saga, traceparent, done }).await.is_ok();
        if is_taken && has_committed.await.is_ok() {
            return Ok(Started::Now);
        }
        // It has begun before, or something is wrong with Postgres. Alone it learns which.
        let start = async {
            let mut tx = self.pool.begin_with(BEGIN).await?;
            let started = F::start(&mut tx, id, input).await;
            tx.commit().await.map(|()| started)
        };
        // Boxed, or each caller would carry room for it.
        let started = Box::pin(self.database.bounded(start)).await??;
        self.notifier.notify();
        Ok(started)
    }

    /// Returns the saga as soon as it has ended, or as it stands once `limit` has passed. Its
    /// [`status`](Saga::status) says which. Waiting holds no connection, and giving up does nothing to the saga.
    ///
    /// A saga that has not been started within `limit` is an error.
    pub async fn wait<F: Flow>(&self, id: impl Display, limit: Duration) -> Result<Saga<F>, Error> {
        let (flow, id) = (checked::<F>()?, SagaId::try_from(id.to_string())?);
        let mut wait = self.endings.wait_for(SagaKey::new(flow.name(), id.as_str()));
        if !wait.was_started_here {
            // It may have been started in the caller's transaction, of whose commit the relay has not been told.
            self.notifier.notify();
        }
        let end = timeout(limit, wait.end()).await;
        drop(wait);
        if let Some((view, now)) = end.ok().flatten().filter(|(view, _)| view.version == flow.version()) {
            return Ok(Saga::new(Cow::Borrowed(flow), view, now));
        }
        let read = async { Ok(F::saga(&mut *self.pool.begin_with(BEGIN).await?, &id).await) };
        Box::pin(self.database.bounded(read)).await??.ok_or_else(|| Error::NoSuchSaga(id.to_string()))
    }

    pub(crate) fn new(service: &str, database: Database, pool: PgPool) -> Self {
        let ((starts, requests), notifier) = (mpsc::channel(MOST_STARTS), OutboxNotifier::default());
        let sagas = Self { database: database.clone(), pool, starts, notifier, endings: Arc::new(Endings::new()) };
        let (service, notifier, endings) = (service.to_owned(), sagas.notifier.clone(), Arc::clone(&sagas.endings));
        // It lasts until the last clone is dropped, so that a clone works whether or not the service runs.
        tokio::spawn(async move {
            let for_starts = database.with_own_pool(1);
            tokio::select! {
                () = start_in_groups(&service, &for_starts, requests, &endings) => {}
                never = endings.run(&database, &service) => match never {},
                never = notifier.run(&database) => match never {},
            }
        });
        sagas
    }
}

impl fmt::Debug for Sagas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sagas").finish_non_exhaustive()
    }
}

/// Each group is whatever has come during the last commit. No start waits for a handler or a step, as it would in the engine.
async fn start_in_groups(service: &str, database: &Database, mut requests: mpsc::Receiver<Request>, endings: &Endings) {
    let mut received = Vec::new();
    while requests.recv_many(&mut received, MOST_STARTS).await > 0 {
        let own = received.drain(..).rev().filter(|request| request.flow.starter() == service);
        let group = own.map(|request| (SagaKey::of(&request.saga), request)).collect();
        for done in start_together(service, database, group, endings).await.unwrap_or_default() {
            let _caller_is_gone = done.send(());
        }
    }
}

/// Starts those that have not begun before, and returns whom to tell.
async fn start_together(
    service: &str,
    database: &Database,
    group: BTreeMap<SagaKey, Request>,
    endings: &Endings,
) -> sqlx::Result<Vec<oneshot::Sender<()>>> {
    let wanted = Wanted { sagas: group.keys().map(|key| (key, false)).collect(), ..Wanted::default() };
    let (mut tx, locked) = Transaction::begin(database, service, &wanted, None).await?;
    let (now, mut writes, mut started) = (locked.now, Writes::default(), (Vec::new(), Vec::new()));
    for ((key, Request { flow, mut saga, traceparent, done }), lock) in group.into_iter().zip(locked.sagas) {
        if matches!(lock, SagaLock::New(horizon) if Some(now) > horizon) {
            (saga.started_at, saga.deadline) = (now, later(now, flow.deadline()));
            let view = Encoded::of(&saga, &traceparent);
            writes.sagas.push(view.row(None, Status::Running, now, None));
            writes.events.push(saga_event(service, flow, &view, &[], false).into_row());
            started.extend([(key.hash(), done)]);
        }
    }
    tx.write(writes, None).await?;
    endings.expect(started.0.into_iter());
    tx.commit(true, (endings.instance, &[])).await.map(|()| started.1)
}

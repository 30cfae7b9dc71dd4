//! Starting sagas and waiting for them, with no transaction of the caller's.

use std::{
    borrow::Cow,
    collections::HashSet,
    fmt::{self, Display},
    sync::Arc,
    time::Duration,
};

use amends_base::{Database, OutboxNotifier};
use amends_core::{Json, SagaId, Timestamp, later, rules::Status, wire::step_topic};
use sqlx::PgPool;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{
    Endings, Saga, Started, checked,
    encoded::Encoded,
    ledger::{self, View},
};
use crate::{Error, Flow, events::add_events, sql::Bundle, trace};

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
    pub(crate) bell: OutboxNotifier,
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
        self.bell.notify();
        Ok(started)
    }

    /// Returns the saga as soon as it has ended, or as it stands once `limit` has passed. Its
    /// [`status`](Saga::status) says which. Waiting holds no connection, and giving up does nothing to the saga.
    ///
    /// An end that another instance records is seen up to half a second late.
    /// A saga that has not been started within `limit` is an error.
    pub async fn wait<F: Flow>(&self, id: impl Display, limit: Duration) -> Result<Saga<F>, Error> {
        let (flow, id) = (checked::<F>()?, SagaId::try_from(id.to_string())?);
        // It may have been started in the caller's transaction, of whose commit the relay has had no word.
        self.bell.notify();
        let end = timeout(limit, self.endings.of(flow.name(), id.clone())).await;
        if let Some((view, now)) = end.ok().flatten().filter(|(view, _)| view.version == flow.version()) {
            return Ok(Saga::new(Cow::Borrowed(flow), view, now));
        }
        let read = async { Ok(F::saga(&mut *self.pool.begin_with(BEGIN).await?, &id).await) };
        Box::pin(self.database.bounded(read)).await??.ok_or_else(|| Error::NoSuchSaga(id.to_string()))
    }

    pub(crate) fn new(service: &str, database: Database, pool: PgPool) -> Self {
        let ((starts, requests), bell) = (mpsc::channel(MOST_STARTS), OutboxNotifier::default());
        let sagas = Self { database: database.clone(), pool, starts, bell, endings: Arc::default() };
        let (service, bell, endings) = (service.to_owned(), sagas.bell.clone(), Arc::clone(&sagas.endings));
        // It lasts until the last clone is dropped, so that a clone works whether or not the service runs.
        tokio::spawn(async move {
            tokio::select! {
                () = start_in_groups(&service, &database, requests, &bell) => {}
                never = endings.poll(&database, &service) => match never {},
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

async fn start_in_groups(
    service: &str,
    database: &Database,
    mut requests: mpsc::Receiver<Request>,
    bell: &OutboxNotifier,
) {
    let mut group = Vec::new();
    while requests.recv_many(&mut group, MOST_STARTS).await > 0 {
        let mut seen = HashSet::new();
        group.retain(|Request { flow, saga, .. }| {
            flow.starter() == service && seen.insert((flow.name(), saga.id.clone()))
        });
        if !group.is_empty() && database.bounded(start_together(service, database, &mut group)).await.is_ok() {
            bell.notify();
            group.drain(..).for_each(|request| _ = request.done.send(()));
        }
        group.clear();
    }
}

/// Starts those that have not begun before, and leaves only them in `group`.
async fn start_together(service: &str, database: &Database, group: &mut Vec<Request>) -> sqlx::Result<()> {
    let mut tx = database.begin().await?;
    let ids = group.iter().map(|request| (request.flow.name(), request.saga.id.as_str())).collect();
    let (now, are_new) = ledger::are_new(&mut tx, service, ids).await?;
    let mut are_new = are_new.into_iter();
    group.retain(|_| are_new.next() == Some(true));
    let (mut views, mut events, mut writes) = (Vec::new(), Vec::new(), Bundle::default());
    for Request { flow, saga, traceparent, .. } in group {
        (saga.started_at, saga.deadline) = (now, later(now, flow.deadline()));
        let (encoded, status) = (Encoded::of(saga, traceparent), Status::Running);
        events.push(encoded.announcement(flow));
        views.push(View { encoded, status, heard_at: now, review_at: None, is_stored: false, lines: &[] });
    }
    add_events(&mut writes, service, events);
    match ledger::write(&mut tx, service, &views, writes).await {
        Ok(()) => tx.commit().await,
        Err(error) => tx.roll_back().await.and(Err(error)),
    }
}

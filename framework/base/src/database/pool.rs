//! A bounded pool that takes a connection back only when it is told to.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleResult, WeakPool};
use parking_lot::Mutex;
use sqlx::{Connection, Executor, PgConnection};
use tokio::time::sleep;

use super::{has_state, server::Server};

/// A connection that has not been used for this long is closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the pool stays one connection smaller after the server has refused one.
const REFUSAL_BACKOFF: Duration = Duration::from_secs(5);
/// How long the server needs to notice that a connection was closed.
const CLOSING_TIME: Duration = Duration::from_millis(50);
const TOO_MANY_CONNECTIONS: &str = "53300";

/// A connection on loan. Dropping it closes the connection, which rolls back what was open.
pub struct Session(Option<Object<Connector>>);

#[derive(Clone)]
pub(super) struct Pool(managed::Pool<Connector>);

/// What all the pools of one database have in common.
struct Shared {
    server: Server,
    pools: Mutex<Vec<WeakPool<Connector>>>,
}

struct Connector {
    shared: Arc<Shared>,
    /// Each connection that is open, or being opened, holds a clone.
    counter: Arc<()>,
}

enum Slot {
    Open {
        connection: PgConnection,
        _counted: Arc<()>,
    },
    /// The server allows no more connections than the pool has.
    Refused,
}

impl Session {
    /// Commits, and gives the connection back. Every statement before must have succeeded.
    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.execute("COMMIT").await?;
        self.give_back();
        Ok(())
    }

    /// Rolls back, and gives the connection back.
    pub async fn roll_back(mut self) -> sqlx::Result<()> {
        self.execute("ROLLBACK").await?;
        self.give_back();
        Ok(())
    }

    /// Gives back a connection that is known to work and has no transaction open.
    pub fn give_back(mut self) {
        self.shrink_buffers();
        self.0 = None;
    }

    /// Whether the connection has been idle in the pool, where the server may have closed it.
    pub(super) fn is_reused(&self) -> bool {
        self.0.as_ref().is_some_and(|slot| Object::metrics(slot).recycle_count > 0)
    }
}

impl Deref for Session {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        let Some(Slot::Open { connection, .. }) = self.0.as_deref() else { unreachable!("a session is open") };
        connection
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut PgConnection {
        let Some(Slot::Open { connection, .. }) = self.0.as_deref_mut() else { unreachable!("a session is open") };
        connection
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

impl Pool {
    pub(super) fn new(server: Server, size: usize) -> Self {
        Self::on(&Arc::new(Shared { server, pools: Mutex::default() }), size)
    }

    /// Another pool of the same database.
    pub(super) fn sibling(&self, size: usize) -> Self {
        Self::on(&self.0.manager().shared, size)
    }

    fn on(shared: &Arc<Shared>, size: usize) -> Self {
        // Last in, first out: the connections that a burst opened stay idle, and are closed.
        let pool = managed::Pool::builder(Connector { shared: Arc::clone(shared), counter: Arc::default() })
            .max_size(size.max(1))
            .queue_mode(QueueMode::Lifo)
            .build()
            .expect("only a pool with timeouts can fail to build");
        let weak = pool.weak();
        shared.pools.lock().push(pool.weak());
        tokio::spawn(async move {
            loop {
                sleep(IDLE_TIMEOUT / 2).await;
                let Some(pool) = weak.upgrade() else { return };
                pool.retain(|_, metrics| metrics.last_used() < IDLE_TIMEOUT);
            }
        });
        Self(pool)
    }

    pub(super) fn server(&self) -> &Server {
        &self.0.manager().shared.server
    }

    /// Waits for a connection, in turn and with no deadline.
    pub(super) async fn acquire(&self) -> sqlx::Result<Session> {
        loop {
            let slot = self.0.get().await.map_err(|error| match error {
                PoolError::Backend(error) => error,
                _ => sqlx::Error::PoolClosed,
            })?;
            let is_open = matches!(*slot, Slot::Open { .. });
            let session = Session(Some(slot));
            if is_open {
                return Ok(session);
            }
            // While the refused slot is taken, callers queue for the connections that the pool has.
            tokio::spawn(async move {
                sleep(REFUSAL_BACKOFF).await;
                drop(session);
            });
        }
    }

    pub(super) fn close_idle(&self) {
        self.0.retain(|_, _| false);
    }
}

impl Shared {
    /// Closes one idle connection of any pool, and waits for one if need be. Returns false if the pools have none open.
    async fn make_room(&self) -> bool {
        loop {
            let pools: Vec<_> = self.pools.lock().iter().filter_map(WeakPool::upgrade).collect();
            let (mut has_any, mut has_closed) = (false, false);
            for pool in pools {
                has_any |= pool.manager().has_connections();
                pool.retain(|_, _| std::mem::replace(&mut has_closed, true));
            }
            if !has_any {
                return false;
            }
            sleep(CLOSING_TIME).await;
            if has_closed {
                return true;
            }
        }
    }
}

impl Connector {
    fn has_connections(&self) -> bool {
        Arc::strong_count(&self.counter) > 1
    }
}

impl managed::Manager for Connector {
    type Type = Slot;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<Slot> {
        loop {
            let counted = Arc::clone(&self.counter);
            // The future is large and rarely needed, and every statement's future would hold it.
            let refusal = match Box::pin(self.shared.server.connect()).await {
                Ok(connection) => return Ok(Slot::Open { connection, _counted: counted }),
                Err(error) if has_state(&error, &[TOO_MANY_CONNECTIONS]) => error,
                Err(error) => return Err(error),
            };
            drop(counted);
            if self.has_connections() {
                return Ok(Slot::Refused);
            } else if !self.shared.make_room().await {
                return Err(refusal);
            }
        }
    }

    async fn recycle(&self, _: &mut Slot, _: &Metrics) -> RecycleResult<sqlx::Error> {
        Ok(())
    }
}

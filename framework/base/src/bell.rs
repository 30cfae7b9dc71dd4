//! Telling the relay that there is something in the outbox, so that it need not wait for its next poll.
//!
//! A `NOTIFY` holds a lock on the whole cluster until its transaction has committed. So it is sent
//! after the work's own commit, alone, where it has nothing to flush. It is only a hint: the relay polls too.

use std::{convert::Infallible, sync::Arc, time::Duration};

use futures_util::FutureExt;
use sqlx::{
    Executor,
    postgres::{PgListener, PgPoolOptions},
};
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};

use crate::Database;

const CHANNEL: &str = "amends_outbox";
/// The least time between two notifications. Rings meanwhile count as one.
const REST: Duration = Duration::from_millis(2);
/// After this long with no ring, the listener makes sure that its connection is alive.
const SUSPICIOUS: Duration = Duration::from_secs(30);

/// The service's end. Clones ring the same bell.
#[derive(Clone, Default)]
pub struct Bell(Arc<Notify>);

impl Bell {
    /// Says that a transaction has committed which may have published.
    pub fn ring(&self) {
        self.0.notify_one();
    }

    /// Passes the rings on to whoever [listens](listen) on `database`.
    pub async fn carry(&self, database: &Database) -> Infallible {
        loop {
            self.0.notified().await;
            // Those that are ready to run may be about to ring too.
            tokio::task::yield_now().await;
            self.0.notified().now_or_never();
            let notify = async {
                // `NOTIFY` takes no snapshot and writes no row, so it is the same at every isolation level.
                let mut session = database.session().await?;
                session.execute(sqlx::AssertSqlSafe(format!("NOTIFY {CHANNEL}"))).await?;
                session.give_back();
                Ok(())
            };
            let was_heard = database.bounded(notify).await.is_ok();
            sleep(if was_heard { REST } else { Duration::from_secs(1) }).await;
        }
    }
}

/// The relay's end: marks `rings` as changed at each ring. Through a pooler nothing can be heard.
pub async fn listen(database: &Database, rings: &watch::Sender<()>) -> Infallible {
    let Some(options) = database.direct_options() else { return std::future::pending().await };
    // A listener that stops reading would keep the cluster's queue of notifications from being emptied.
    let options = options.clone().options([("tcp_user_timeout", "10000")]);
    loop {
        // A new pool each time, since one whose connection hangs would never lend another.
        let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options.clone());
        let _lost: sqlx::Result<()> = async {
            let mut listener = PgListener::connect_with(&pool).await?;
            database.bounded(listener.listen(CHANNEL)).await?;
            loop {
                match timeout(SUSPICIOUS, listener.recv()).await {
                    Ok(ring) => ring.map(|_| rings.send_replace(()))?,
                    Err(_) => database.bounded(listener.execute("SELECT")).await.map(drop)?,
                }
            }
        }
        .await;
        sleep(Duration::from_secs(1)).await;
    }
}

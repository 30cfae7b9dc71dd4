//! `LISTEN` and `NOTIFY`. A notification is only a hint: it can be lost, so every listener also polls.

use std::{convert::Infallible, sync::Arc, time::Duration};

use sqlx::{
    Executor,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions},
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::Database;

/// A notification on this channel tells the relay that the outbox has new events.
pub const OUTBOX_CHANNEL: &str = "amends_outbox";

/// After this long with no notification, a listener checks that its connection is alive.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(30);
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// Notifies the relay of events that were committed in a transaction of the application's.
/// Clones share one sender.
#[derive(Clone, Default)]
pub struct OutboxNotifier(Arc<Notify>);

/// What [`listen`] reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notification<'a> {
    /// `LISTEN` has succeeded. Whatever was sent before this was missed.
    Listening,
    /// A notification has arrived.
    Payload(&'a str),
    /// The connection is lost, and nothing arrives until the next `Listening`.
    Lost,
}

impl OutboxNotifier {
    /// Says that a transaction has committed which may have published.
    pub fn notify(&self) {
        self.0.notify_one();
    }

    /// Sends a `NOTIFY` after each call of [`notify`](Self::notify). Calls made during a send share the next one.
    pub async fn run(&self, database: &Database) -> Infallible {
        loop {
            self.0.notified().await;
            let notify = async {
                // `NOTIFY` takes no snapshot and writes no row, so it is the same at every isolation level.
                let mut session = database.session().await?;
                session.execute(sqlx::AssertSqlSafe(format!("NOTIFY {OUTBOX_CHANNEL}"))).await?;
                session.give_back();
                Ok(())
            };
            if database.bounded(notify).await.is_err() {
                sleep(RETRY_DELAY).await;
            }
        }
    }
}

/// Listens on `channel`, with a connection outside the pool, and connects again whenever that is lost.
/// Behind a pooler `LISTEN` does not work, and `on` is never called.
pub async fn listen(database: &Database, channel: &'static str, mut on: impl FnMut(Notification<'_>)) -> Infallible {
    let Some(options) = database.direct_options() else { return std::future::pending().await };
    // A listener that stops reading would keep the cluster's queue of notifications from being emptied.
    let options = options.clone().options([("tcp_user_timeout", "10000")]);
    loop {
        if let Ok(mut listener) = database.bounded(connect(&options, channel)).await {
            on(Notification::Listening);
            loop {
                match timeout(KEEPALIVE_INTERVAL, listener.try_recv()).await {
                    Ok(Ok(Some(notification))) => on(Notification::Payload(notification.payload())),
                    Err(_) if database.bounded(listener.execute("SELECT")).await.is_ok() => {}
                    _ => break,
                }
            }
            on(Notification::Lost);
        }
        sleep(RETRY_DELAY).await;
    }
}

async fn connect(options: &PgConnectOptions, channel: &str) -> sqlx::Result<PgListener> {
    // A new pool each time, since one whose connection hangs would never lend another.
    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options.clone());
    let mut listener = PgListener::connect_with(&pool).await?;
    listener.eager_reconnect(false);
    listener.listen(channel).await?;
    Ok(listener)
}

//! `/healthz`, `/readyz` and `/metrics`.

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc, time::Duration};

use amends_core::text::{MAX_ERROR_BYTES, error_chain, one_line};
use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use parking_lot::{Mutex, MutexGuard};
use prometheus_client::{encoding::text::encode, registry::Registry};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use crate::SettingError;

/// What a process knows of its own condition. Clones share it.
#[derive(Clone, Default)]
pub struct Health {
    troubles: Arc<Mutex<BTreeMap<&'static str, String>>>,
    metrics: Arc<Mutex<Registry>>,
    gaugers: Arc<Mutex<Vec<mpsc::Sender<Scrape>>>>,
}

/// A request for `/metrics` that waits, for a moment, until this is dropped.
pub type Scrape = oneshot::Sender<()>;

/// One thing that must work for the process to be ready.
#[derive(Clone)]
pub struct Check {
    name: &'static str,
    health: Health,
}

const STARTING: &str = "starting";

impl Health {
    /// Adds a check, which fails until it first passes.
    pub fn check(&self, name: &'static str) -> Check {
        self.troubles.lock().insert(name, STARTING.to_owned());
        Check { name, health: self.clone() }
    }

    /// The checks that do not pass.
    pub fn failing(&self) -> Vec<&'static str> {
        self.troubles.lock().keys().copied().collect()
    }

    /// The registry behind `/metrics`.
    pub fn metrics(&self) -> MutexGuard<'_, Registry> {
        self.metrics.lock()
    }

    /// Tells of each request for `/metrics`, so that gauges which take a query cost nothing until
    /// someone looks.
    pub fn scrapes(&self) -> mpsc::Receiver<Scrape> {
        let (gauger, scrapes) = mpsc::channel(1);
        self.gaugers.lock().push(gauger);
        scrapes
    }

    /// The three routes. `/readyz` has a line for each failing check, as `name: cause`.
    pub fn routes(&self) -> Router {
        let (ready, metrics) = (self.clone(), self.clone());
        let open_metrics = [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
        Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(async move || ready.readiness()))
            .route("/metrics", get(async move || (open_metrics, metrics.exposition().await)))
    }

    fn readiness(&self) -> (StatusCode, String) {
        let troubles = self.troubles.lock();
        if troubles.is_empty() {
            return (StatusCode::OK, "ready\n".to_owned());
        }
        let line = |(name, cause): (_, &String)| format!("{name}: {}\n", one_line(cause, MAX_ERROR_BYTES));
        (StatusCode::SERVICE_UNAVAILABLE, troubles.iter().map(line).collect())
    }

    async fn exposition(&self) -> String {
        let (gaugers, give_up) = (self.gaugers.lock().clone(), Instant::now() + Duration::from_secs(2));
        for gauger in gaugers {
            let (scrape, gauged) = oneshot::channel();
            if gauger.try_send(scrape).is_ok() {
                let _fresh_or_late = timeout_at(give_up, gauged).await;
            }
        }
        let mut text = String::new();
        encode(&mut text, &self.metrics()).expect("writing to a String cannot fail");
        text
    }
}

impl Check {
    /// Notes that it works.
    pub fn pass(&self) {
        if self.health.troubles.lock().remove(self.name).is_some_and(|trouble| trouble != STARTING) {
            tracing::info!(check = self.name, "working again");
        }
    }

    /// Notes that it does not work. A cause is logged once, not each time that it is met.
    ///
    /// `/readyz` shows `cause` to anyone who asks, so it must hold no secret.
    pub fn fail(&self, cause: &str) {
        if self.health.troubles.lock().insert(self.name, cause.to_owned()).as_deref() != Some(cause) {
            tracing::warn!(check = self.name, "{cause}");
        }
    }

    /// Passes or fails by `result`, and returns its value.
    pub fn note<T, E: std::error::Error + 'static>(&self, result: Result<T, E>) -> Option<T> {
        result.inspect(|_| self.pass()).inspect_err(|error| self.fail(&error_chain(error))).ok()
    }
}

/// Binds the address that `AMENDS_LISTEN` gave.
pub async fn listen(address: SocketAddr) -> Result<TcpListener, SettingError> {
    let unusable = |error| SettingError::new("AMENDS_LISTEN", format!("is {address}, which cannot be bound: {error}"));
    let listener = TcpListener::bind(address).await.map_err(unusable)?;
    tracing::info!(address = %listener.local_addr().map_err(unusable)?, "listening");
    Ok(listener)
}

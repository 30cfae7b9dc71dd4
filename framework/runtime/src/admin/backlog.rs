//! Metrics of the work that waits.

use std::convert::Infallible;

use amends_base::{Database, Health};
use prometheus_client::metrics::gauge::Gauge;

use crate::store::backlog;

/// Registers the gauges, and brings them up to date for each scrape.
pub(crate) async fn report(database: &Database, service: &str, health: &Health) -> Infallible {
    let [due, with_a_person] = <[Gauge; 2]>::default();
    health.metrics().register("amends_tasks_due", "Keys, steps and undos that wait for a worker", due.clone());
    health.metrics().register("amends_tasks_with_a_person", "Cases that wait for an operator", with_a_person.clone());
    let mut scrapes = health.scrapes();
    loop {
        let _scrape = scrapes.recv().await;
        if let Ok(counts) = backlog::count_tasks(database, service).await {
            due.set(counts.0);
            with_a_person.set(counts.1);
        }
    }
}

use std::convert::Infallible;

use amends_base::{Database, Health};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};

use crate::registry::{Registry, Worker};

#[derive(Clone, Default)]
pub(crate) struct Metrics {
    attempts: Family<[(&'static str, String); 2], Counter>,
    due: Gauge,
    with_a_person: Gauge,
}

impl Metrics {
    pub(crate) fn register(health: &Health) -> Self {
        let metrics = Self::default();
        let mut registry = health.metrics();
        let registry = registry.sub_registry_with_prefix("amends");
        registry.register("attempts", "Attempts of each handler, step and undo, by result", metrics.attempts.clone());
        registry.register("tasks_due", "Keys, steps and undos that wait for a worker", metrics.due.clone());
        registry.register("tasks_with_a_person", "Cases that wait for an operator", metrics.with_a_person.clone());
        metrics
    }

    pub(crate) fn count_attempt(&self, worker: &Worker, result: &str) {
        self.attempts.get_or_create(&[("worker", worker.short_name().to_owned()), ("result", result.to_owned())]).inc();
    }

    pub(crate) async fn follow_backlog(&self, database: &Database, registry: &Registry, health: &Health) -> Infallible {
        // It counts tasks that this instance has no worker for, too: nobody may have.
        let count = "
            SELECT (SELECT count(*) FROM amends.tasks WHERE worker > $1 || '/' AND worker < $1 || '0' AND due_at <= now()),
                   (SELECT count(*) FROM amends.tasks
                    WHERE case_id IS NOT NULL AND due_at IS NULL AND starts_with(worker, $1 || '/'))";
        let mut scrapes = health.scrapes();
        loop {
            let _scrape = scrapes.recv().await;
            let count = sqlx::query_as(count).bind(&registry.service);
            if let Ok((due, with_a_person)) = database.fetch_one(count).await {
                self.due.set(due);
                self.with_a_person.set(with_a_person);
            }
        }
    }
}

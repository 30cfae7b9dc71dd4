use std::convert::Infallible;

use amends_base::{Database, Health};
use amends_core::{Phase, wire::Happening};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};

use crate::{
    flow::Counted,
    registry::{Registry, Worker, short_name},
};

/// An effect and what counteracts it are counted apart, and nothing here subtracts one from the other.
const HISTORY: [(Happening, &str, &str); 7] = [
    (Happening::Effect, "effects", "Steps that took effect, whatever followed"),
    (Happening::Counteraction, "counteractions", "Effects that were counteracted"),
    (Happening::Correction, "corrections", "Effects that were followed by a correction"),
    (Happening::Confirmation, "confirmations", "Holds that were confirmed"),
    (Happening::Lapse, "lapses", "Holds that ran out"),
    (Happening::Rejection, "rejections", "Steps that did not happen"),
    (Happening::Residual, "residuals", "Unfinished work that a person accepted"),
];

#[derive(Clone, Default)]
pub(crate) struct Metrics {
    attempts: Family<[(&'static str, String); 3], Counter>,
    /// One counter for each of [`HISTORY`].
    history: [Family<[(&'static str, &'static str); 2], Counter>; HISTORY.len()],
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
        for ((_, name, help), counter) in HISTORY.into_iter().zip(&metrics.history) {
            registry.register(name, help, counter.clone());
        }
        metrics
    }

    pub(crate) fn count_attempt(&self, worker: &Worker, phase: Option<Phase>, result: &str) {
        let phase = phase.map(|phase| phase.to_string()).unwrap_or_default();
        self.attempts
            .get_or_create(&[
                ("worker", short_name(&worker.name).to_owned()),
                ("phase", phase),
                ("result", result.to_owned()),
            ])
            .inc();
    }

    pub(crate) fn count_history(&self, counted: &[Counted]) {
        for &(flow, step, happening) in counted {
            if let Some(place) = HISTORY.iter().position(|(kind, ..)| *kind == happening) {
                self.history[place].get_or_create(&[("flow", flow), ("step", step)]).inc();
            }
        }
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

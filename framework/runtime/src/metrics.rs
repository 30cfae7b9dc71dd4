use amends_base::Health;
use amends_core::{Phase, wire::Happening};
use prometheus_client::metrics::{counter::Counter, family::Family};

use crate::{
    registry::{Worker, short_name},
    saga::Counted,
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
    conflicts: Family<[(&'static str, String); 1], Counter>,
    pub(crate) tasks_leased: Counter,
}

impl Metrics {
    pub(crate) fn register(health: &Health) -> Self {
        let metrics = Self::default();
        let mut registry = health.metrics();
        let registry = registry.sub_registry_with_prefix("amends");
        registry.register("attempts", "Attempts of each handler, step and undo, by result", metrics.attempts.clone());
        registry.register(
            "conflicts",
            "Deadlocks and serialization failures of each handler and step",
            metrics.conflicts.clone(),
        );
        registry.register("tasks_leased", "Tasks that were stored and then leased", metrics.tasks_leased.clone());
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

    /// Logs and counts a deadlock or a serialization failure.
    pub(crate) fn count_conflict(&self, worker: &Worker, saga: Option<&str>, error: &str) {
        tracing::warn!(worker = worker.name, saga, error, "the attempt met a deadlock or a serialization failure");
        self.conflicts.get_or_create(&[("worker", short_name(&worker.name).to_owned())]).inc();
    }

    pub(crate) fn count_history(&self, counted: &[Counted]) {
        for &(flow, step, happening) in counted {
            if let Some(place) = HISTORY.iter().position(|(kind, ..)| *kind == happening) {
                self.history[place].get_or_create(&[("flow", flow), ("step", step)]).inc();
            }
        }
    }
}

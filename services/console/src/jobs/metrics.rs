//! The console's gauges. They are read from the database when someone asks for them.

use std::convert::Infallible;

use amends_base::Health;
use amends_core::Timestamp;
use prometheus_client::metrics::{family::Family, gauge::Gauge};

use crate::{Console, operations::overview::alert_endpoints, projections::HANDLERS};

/// Each gauge's name, its help, and the query that gives it.
const GAUGES: [(&str, &str, &str); 8] = [
    (
        "cases_overdue",
        "Open cases that are past their deadlines",
        "SELECT count(*) FROM console.cases WHERE closed_at IS NULL AND respond_by < now()",
    ),
    ("oldest_case_seconds", "The age of the oldest open case", age!("opened_at", "cases WHERE closed_at IS NULL")),
    ("sagas_in_flight", "Sagas that have not ended", "SELECT count(*) FROM console.sagas WHERE ended_at IS NULL"),
    (
        "sagas_compensating",
        "Sagas whose recovery is unfinished",
        "SELECT count(*) FROM console.sagas WHERE undoing_since IS NOT NULL",
    ),
    ("oldest_compensating_seconds", "The age of the oldest unfinished recovery", age!("undoing_since", "sagas")),
    (
        "sagas_unconfirmed",
        "Sagas with a call whose outcome is not confirmed",
        "SELECT count(*) FROM console.sagas WHERE unconfirmed_since IS NOT NULL",
    ),
    ("oldest_unconfirmed_seconds", "The age of the oldest such call", age!("unconfirmed_since", "sagas")),
    (
        "sagas_silent",
        "Sagas whose next event is overdue",
        "SELECT count(*) FROM console.sagas WHERE expected_at < now()",
    ),
];

macro_rules! age {
    ($column:literal, $rows:literal) => {
        concat!("SELECT coalesce(date_part('epoch', now() - min(", $column, ")), 0)::bigint FROM console.", $rows)
    };
}
use age;

type ByName = Family<[(&'static str, String); 1], Gauge>;

#[derive(Default)]
pub(super) struct Gauges {
    plain: [Gauge; GAUGES.len()],
    cases: ByName,
    lag: Gauge,
    oldest_alert: Gauge,
    alerts_waiting: ByName,
    endpoint_failing: ByName,
}

impl Gauges {
    pub(super) fn register(health: &Health) -> Self {
        let (gauges, mut registry) = (Self::default(), health.metrics());
        let registry = registry.sub_registry_with_prefix("amends_console");
        for ((name, help, _), gauge) in GAUGES.into_iter().zip(&gauges.plain) {
            registry.register(name, help, gauge.clone());
        }
        registry.register("cases", "Cases that are not closed, by the service that holds them", gauges.cases.clone());
        registry.register(
            "lag_seconds",
            "The age of the oldest event that the console has yet to try",
            gauges.lag.clone(),
        );
        let oldest_alert = "The age of the oldest alert that its endpoint has not taken";
        registry.register("oldest_alert_seconds", oldest_alert, gauges.oldest_alert.clone());
        registry.register("alerts_waiting", "Alerts that an endpoint has not taken", gauges.alerts_waiting.clone());
        let failing = "1 if the last attempt to send an alert to an endpoint failed";
        registry.register("alert_endpoint_failing", failing, gauges.endpoint_failing.clone());
        gauges
    }

    pub(super) async fn refresh_on_scrape(&self, console: &Console) -> Infallible {
        let mut scrapes = console.health.scrapes();
        loop {
            let _scrape = scrapes.recv().await;
            self.lag.set(console.lag.of(&HANDLERS).as_secs_f64() as i64);
            if let Err(error) = console.database.bounded(self.read(console)).await {
                tracing::warn!(%error, "cannot read the gauges, which keep their last values");
            }
        }
    }

    async fn read(&self, console: &Console) -> sqlx::Result<()> {
        let mut tx = console.read().await?;
        for ((.., query), gauge) in GAUGES.into_iter().zip(&self.plain) {
            gauge.set(sqlx::query_scalar(query).fetch_one(&mut *tx).await?);
        }
        let endpoints = alert_endpoints(&mut tx, console).await?;
        let oldest = endpoints.iter().filter_map(|endpoint| endpoint.waiting_since).min();
        let now: Timestamp = sqlx::query_scalar("SELECT now()").fetch_one(&mut *tx).await?;
        self.oldest_alert.set(oldest.map_or(0, |oldest| (now - oldest).num_seconds()));
        for endpoint in endpoints {
            let label = [("endpoint", endpoint.name)];
            self.alerts_waiting.get_or_create(&label).set(endpoint.waiting);
            self.endpoint_failing.get_or_create(&label).set(endpoint.failing_since.is_some().into());
        }
        // A watched record's header can name any service, and a label is not escaped.
        let by_service = "
            SELECT regexp_replace(service, '[^A-Za-z0-9_.-]', '_', 'g'), sum(n)::bigint
            FROM (SELECT service, count(*) AS n FROM console.cases WHERE closed_at IS NULL GROUP BY service) s
            GROUP BY 1 ORDER BY 2 DESC LIMIT 100";
        let counts: Vec<(String, i64)> = sqlx::query_as(by_service).fetch_all(&mut *tx).await?;
        self.cases.clear();
        for (service, cases) in counts {
            self.cases.get_or_create(&[("service", service)]).set(cases);
        }
        tx.commit().await
    }
}

//! How the whole system stands, and how fresh that knowledge is.

use amends_core::wire::console::{AlertEndpoint, Overview};
use sqlx::PgConnection;

use super::{ApiResult, Operations};
use crate::{Console, json::Rows, projections::HANDLERS};

/// Each part is read from an index of what is open, so that closed work costs nothing.
const OVERVIEW: &str = "
    WITH week AS (SELECT * FROM console.tallies WHERE hour > now() - interval '7 days')
    SELECT
        open.*,
        (SELECT count(*) FROM console.sagas WHERE ended_at IS NULL) AS in_flight,
        (SELECT count(*) FROM console.sagas WHERE undoing_since IS NOT NULL) AS compensating,
        (SELECT count(*) FROM console.sagas WHERE unconfirmed_since IS NOT NULL) AS unconfirmed,
        (SELECT coalesce(sum(n), 0) FROM week WHERE what = 'undo') AS undos,
        (SELECT coalesce(sum(n), 0) FROM week WHERE what = 'failed undo') AS undos_failed,
        ARRAY(SELECT to_json(c) FROM (
            SELECT cause, count(*) AS cases, min(opened_at) AS since FROM console.cases WHERE closed_at IS NULL
            GROUP BY cause ORDER BY 2 DESC, 1 LIMIT 6
        ) c) AS causes,
        ARRAY(SELECT to_json(s) FROM (
            SELECT id, flow, undone AS steps, undoing_since AS since FROM console.sagas WHERE undoing_since IS NOT NULL
            ORDER BY undoing_since LIMIT 6
        ) s) AS oldest_compensating,
        ARRAY(SELECT to_json(s) FROM (
            SELECT id, flow, unconfirmed AS steps, unconfirmed_since AS since FROM console.sagas WHERE unconfirmed_since IS NOT NULL
            ORDER BY unconfirmed_since LIMIT 6
        ) s) AS oldest_unconfirmed,
        ARRAY(SELECT to_json(w) FROM (
            SELECT source, sum(n) AS cases FROM week WHERE what = 'case' GROUP BY source ORDER BY 2 DESC, 1 LIMIT 6
        ) w) AS manual_work,
        ARRAY(SELECT to_json(s) FROM (
            SELECT split_part(whom, ' ', 1) AS service, split_part(whom, ' ', 2) AS step, count(*) AS sagas, min(expected_at) AS since
            FROM (SELECT awaited, expected_at FROM console.sagas WHERE expected_at < now() ORDER BY expected_at LIMIT 10000) late,
                 unnest(awaited) whom
            GROUP BY whom ORDER BY 4 LIMIT 6
        ) s) AS silences,
        ARRAY(SELECT to_json(h) FROM (
            SELECT hour,
                   coalesce(sum(n) FILTER (WHERE what = 'started'), 0) AS started,
                   coalesce(sum(n) FILTER (WHERE what = 'effect'), 0) AS effects,
                   coalesce(sum(n) FILTER (WHERE what = 'counteraction'), 0) AS counteractions,
                   coalesce(sum(n) FILTER (WHERE what = 'case'), 0) AS cases
            FROM date_trunc('hour', now(), 'UTC') this, generate_series(this - interval '23 hours', this, '1 hour') hours (hour)
                 LEFT JOIN week USING (hour)
            GROUP BY hour ORDER BY hour
        ) h) AS hours
    FROM (
        SELECT count(*) AS cases, count(*) FILTER (WHERE respond_by < now()) AS cases_overdue FROM console.cases WHERE closed_at IS NULL
    ) open";

impl Operations {
    pub(crate) async fn overview(&self) -> ApiResult<Overview> {
        let (lag, mut tx) = (self.lag(), self.read().await?);
        let overview: Overview = Rows::of(OVERVIEW).fetch(&mut tx).await?.pop().ok_or(sqlx::Error::RowNotFound)?;
        let alert_endpoints = alert_endpoints(&mut tx, &self.console).await?;
        tx.commit().await?;
        Ok(Overview { lag, alert_endpoints, ..overview })
    }

    pub(crate) async fn alert_endpoints(&self) -> ApiResult<Vec<AlertEndpoint>> {
        let mut tx = self.read().await?;
        let endpoints = alert_endpoints(&mut tx, &self.console).await?;
        tx.commit().await?;
        Ok(endpoints)
    }

    /// Why what the console shows may be out of date, if so.
    pub(crate) fn lag(&self) -> Option<String> {
        describe_lag(&self.console)
    }
}

/// How each endpoint in the console's file stands.
pub(crate) async fn alert_endpoints(tx: &mut PgConnection, console: &Console) -> sqlx::Result<Vec<AlertEndpoint>> {
    let standing = "::text[]) configured (name) LEFT JOIN console.failing_endpoints USING (name),
        LATERAL (SELECT count(*) AS waiting, min(created_at) AS waiting_since FROM console.messages WHERE endpoint = name) m
        ORDER BY name";
    let select = Rows::of("SELECT name, m.*, since AS failing_since, error FROM unnest(");
    select.bind(console.config.endpoint_names()).then(standing).fetch(tx).await
}

fn describe_lag(console: &Console) -> Option<String> {
    let (failing, seconds_behind) = (console.health.failing(), console.lag.of(&HANDLERS).as_secs());
    if !console.lag.is_known() || failing.contains(&"kafka-consumer") || failing.contains(&"inbox") {
        Some("The console is starting, or cannot read all its topics from Kafka, so what it shows may be out of date. Its /readyz has the cause.".to_owned())
    } else if seconds_behind >= 5 {
        Some(format!("The console is {seconds_behind} seconds behind its events, so what it shows is out of date."))
    } else if !failing.is_empty() {
        Some(format!(
            "The console is not well ({}), so what you ask for may be slow to leave. Its log has the cause.",
            failing.join(", ")
        ))
    } else {
        None
    }
}

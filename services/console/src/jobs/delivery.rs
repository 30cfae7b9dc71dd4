//! Sending messages, until their endpoints take them. Each endpoint has a loop of its own, so none waits for another.

use std::time::{Duration, SystemTime};

use amends_base::Database;
use amends_core::{
    Timestamp,
    text::{error_chain, one_line},
};
use reqwest::{
    header::{CONTENT_TYPE, RETRY_AFTER},
    redirect::Policy,
};
use uuid::Uuid;

use crate::{Console, config::Endpoint};

/// A mistaken `Retry-After` must not silence an endpoint for days.
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);

/// Why an endpoint did not take a message.
struct Failure {
    /// It is shown on pages, so it holds neither the URL nor the reply's body.
    error: String,
    retry_after: Duration,
}

pub(super) fn client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().timeout(Duration::from_secs(15)).redirect(Policy::none()).build()
}

/// Ends the back-off of every failing endpoint, since a console that starts may have a corrected URL for it.
pub(crate) async fn try_endpoints_again(database: &Database) -> sqlx::Result<()> {
    let reset = "
        WITH failing AS (UPDATE console.failing_endpoints SET retry_at = now() RETURNING name)
        UPDATE console.messages SET due_at = now() WHERE endpoint IN (TABLE failing) AND due_at > now()";
    database.execute(sqlx::query(reset)).await.map(drop)
}

/// Tries the oldest message that is due for `endpoint`, and returns whether there was one.
pub(super) async fn send_due(console: &Console, http: &reqwest::Client, endpoint: &Endpoint) -> sqlx::Result<bool> {
    // Until an attempt has ended, the message is put off for longer than that can take.
    let claim = "
        UPDATE console.messages SET attempts = attempts + 1, due_at = now() + interval '20 s'
        WHERE id = (
            SELECT id FROM console.messages WHERE endpoint = $1 AND due_at <= now()
                AND NOT EXISTS (SELECT FROM console.failing_endpoints WHERE name = $1 AND retry_at > now())
            ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING id, body, now()";
    let claim = sqlx::query_as::<_, (Uuid, String, Timestamp)>(claim).bind(&endpoint.name);
    let Some((id, body, now)) = console.database.fetch_all(claim).await?.pop() else { return Ok(false) };
    let Err(Failure { error, retry_after }) = send(http, endpoint, id, body, now).await else {
        let taken = "
            WITH taken AS (DELETE FROM console.messages WHERE id = $1)
            DELETE FROM console.failing_endpoints WHERE name = $2";
        return console.database.execute(sqlx::query(taken).bind(id).bind(&endpoint.name)).await.map(|_| true);
    };
    // The message backs off further than its endpoint, so that one which is never taken does not block the rest.
    let put_off = "
        WITH message AS (
            UPDATE console.messages SET due_at = now() + make_interval(secs => greatest(least(2 ^ least(attempts, 10), 300), $4))
            WHERE id = $1
        )
        INSERT INTO console.failing_endpoints AS e (name, error, retry_at) VALUES ($2, $3, now() + make_interval(secs => greatest(1, $4)))
        ON CONFLICT (name) DO UPDATE SET failures = e.failures + 1, error = $3,
            retry_at = greatest(e.retry_at, excluded.retry_at, now() + make_interval(secs => 2 ^ least(e.failures, 5)))";
    let put_off = sqlx::query(put_off).bind(id).bind(&endpoint.name).bind(&error).bind(retry_after.as_secs_f64());
    console.database.execute(put_off).await?;
    tracing::warn!(endpoint = endpoint.name, error, "an alert was not taken, and will be sent again");
    Ok(true)
}

/// Deletes the messages of over three days ago, unless their endpoint works and has yet to be offered them.
pub(super) async fn give_up(console: &Console) -> sqlx::Result<bool> {
    let delete = "
        WITH gone AS (
            DELETE FROM console.messages WHERE created_at < now() - interval '3 days'
                AND (attempts > 0 OR endpoint <> ALL ($1) OR endpoint IN (SELECT name FROM console.failing_endpoints))
            RETURNING endpoint
        )
        SELECT endpoint, count(*) FROM gone GROUP BY endpoint";
    let delete = sqlx::query_as::<_, (String, i64)>(delete).bind(console.config.endpoint_names());
    for (endpoint, alerts) in console.database.fetch_all(delete).await? {
        tracing::error!(endpoint, alerts, "giving up alerts that were not taken in three days");
    }
    Ok(false)
}

async fn send(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    id: Uuid,
    body: String,
    now: Timestamp,
) -> Result<(), Failure> {
    let failure = |error: String| Failure { error: one_line(&error, 512), retry_after: Duration::ZERO };
    let mut post = http.post(endpoint.url.clone()).header(CONTENT_TYPE, "application/json");
    if let Some(signer) = &endpoint.signer {
        let id = format!("msg_{}", id.simple());
        let signature =
            signer.sign(&id, now.timestamp(), body.as_bytes()).map_err(|error| failure(error.to_string()))?;
        post = post
            .header("webhook-id", id)
            .header("webhook-timestamp", now.timestamp())
            .header("webhook-signature", signature);
    }
    let response = post.body(body).send().await.map_err(|error| failure(error_chain(&error.without_url())))?;
    if response.status().is_success() {
        return Ok(());
    }
    let asked = response.headers().get(RETRY_AFTER).and_then(|header| retry_after(header.to_str().ok()?, now.into()));
    Err(Failure { error: format!("it answered {}", response.status()), retry_after: asked.unwrap_or_default() })
}

/// How long a `Retry-After` header asks to wait, in seconds or by a date.
fn retry_after(header: &str, now: SystemTime) -> Option<Duration> {
    let until_date = || httpdate::parse_http_date(header).ok()?.duration_since(now).ok();
    header.parse().ok().map(Duration::from_secs).or_else(until_date).map(|wait| wait.min(MAX_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_limit() {
        let now = httpdate::parse_http_date("Sun, 06 Nov 1994 08:49:37 GMT").unwrap();
        for (header, seconds) in [
            ("120", Some(120)),
            ("Sun, 06 Nov 1994 08:50:07 GMT", Some(30)),
            ("18446744073709551615", Some(3600)),
            ("Sun, 06 Nov 1994 08:00:00 GMT", None),
            ("-1", None),
            ("soon", None),
        ] {
            assert_eq!(retry_after(header, now), seconds.map(Duration::from_secs), "{header}");
        }
    }
}

//! Sending messages, until their endpoints take them.

use std::time::Duration;

use amends_core::{Timestamp, text::error_chain};
use reqwest::{StatusCode, header::CONTENT_TYPE, redirect::Policy};
use uuid::Uuid;

use crate::{Console, config::Endpoint};

/// A message, the endpoint that it is for, the database's clock, and whether it has been tried for long enough.
type Due = (Uuid, String, String, Timestamp, bool);

pub(super) fn client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().timeout(Duration::from_secs(15)).redirect(Policy::none()).build()
}

/// Tries the oldest message that is due for each endpoint, and returns whether there was any.
pub(super) async fn send_due(console: &Console, http: &reqwest::Client) -> sqlx::Result<bool> {
    // Until an attempt has ended, the message is put off for longer than that can take.
    let claim = "
        UPDATE console.messages SET attempts = attempts + 1, due_at = now() + interval '20 s'
        WHERE due_at <= now() AND id IN (SELECT DISTINCT ON (endpoint) id FROM console.messages WHERE due_at <= now() ORDER BY endpoint, created_at)
        RETURNING id, endpoint, body, now(), created_at < now() - interval '3 days'";
    let due: Vec<Due> = console.database.fetch_all(sqlx::query_as(claim)).await?;
    let attempt = async |(id, name, body, now, is_old): &Due| {
        let endpoint = console.config.endpoints.iter().find(|endpoint| endpoint.name == *name);
        let outcome = match endpoint {
            Some(endpoint) => send(http, endpoint, *id, body, *now).await,
            None => Err((true, "it is no longer in the file".to_owned())),
        };
        let statement = match outcome {
            Ok(()) => "DELETE FROM console.messages WHERE id = $1",
            Err((is_final, error)) if is_final || *is_old => {
                tracing::error!(endpoint = name, error, "giving an alert up");
                "DELETE FROM console.messages WHERE id = $1"
            }
            Err((_, error)) => {
                tracing::warn!(endpoint = name, error, "an alert was not taken, and will be sent again");
                "UPDATE console.messages SET due_at = now() + make_interval(secs => least(2 ^ least(attempts, 10), 300)) WHERE id = $1"
            }
        };
        console.database.execute(sqlx::query(statement).bind(id)).await
    };
    futures_util::future::join_all(due.iter().map(attempt))
        .await
        .into_iter()
        .try_for_each(|stored| stored.map(drop))?;
    Ok(!due.is_empty())
}

/// An error says whether it is the endpoint's last word.
async fn send(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    id: Uuid,
    body: &str,
    now: Timestamp,
) -> Result<(), (bool, String)> {
    let mut post = http.post(endpoint.url.clone()).header(CONTENT_TYPE, "application/json").body(body.to_owned());
    if let Some(signer) = &endpoint.signer {
        let id = format!("msg_{}", id.simple());
        let signature =
            signer.sign(&id, now.timestamp(), body.as_bytes()).map_err(|error| (true, error.to_string()))?;
        post = post
            .header("webhook-id", id)
            .header("webhook-timestamp", now.timestamp())
            .header("webhook-signature", signature);
    }
    match post.send().await.map_err(|error| (false, error_chain(&error.without_url())))?.status() {
        status if status.is_success() => Ok(()),
        status => Err((status == StatusCode::GONE, format!("it answered {status}"))),
    }
}

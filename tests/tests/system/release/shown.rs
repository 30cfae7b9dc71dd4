//! What a release's console showed through its API, and the check that today's shows all of it.

use std::collections::BTreeMap;

use amends_test::eventually;
use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Result, support::http};

/// The answer to each path under `/api/v1`.
#[derive(Serialize, Deserialize)]
pub(super) struct Shown(BTreeMap<String, Value>);

/// A console, and a token for it.
pub(super) struct Api {
    pub(super) url: String,
    pub(super) token: String,
}

impl Shown {
    /// Reads every saga, every case with its dead record, and the audit log.
    pub(super) async fn by(api: &Api) -> Result<Self> {
        let mut paths = Vec::new();
        for (list, kind) in [("sagas", "sagas"), ("cases", "cases"), ("cases?closed=true", "cases")] {
            for item in api.get(list).await?["items"].as_array().context("a list has no items")? {
                let path = format!("{kind}/{}", item["id"].as_str().context("an item has no id")?);
                let has_a_record = ["record", "foreign"].iter().any(|&kind| item["subject"]["kind"] == kind);
                paths.extend(has_a_record.then(|| format!("{path}/record")));
                paths.push(path);
            }
        }
        // Reading a record adds to the audit log. So the log is read last here, and sorts first for the check.
        paths.push("audit".to_owned());
        let mut shown = BTreeMap::new();
        for path in paths {
            let mut answer = api.get(&path).await?;
            // These are not stored, but worked out from what is. A later release may word them otherwise.
            remove(&mut answer, &["offers", "awaited"]);
            shown.insert(path, answer);
        }
        Ok(Self(shown))
    }

    /// Leaves only what the services' events say: nothing of what people did at the console, nor the cases that it opened.
    pub(super) fn of_events(mut self) -> Self {
        self.0.retain(|path, answer| path != "audit" && answer["subject"]["kind"] != "overdue");
        for answer in self.0.values_mut() {
            remove(answer, &["assignee", "cases", "notes", "request", "respond_by"]);
            if answer["state"] == "in_hand" {
                answer["state"] = "open".into();
            }
        }
        self
    }

    /// Waits until `api` shows all of it. It may show more fields.
    pub(super) async fn is_kept_by(&self, api: &Api) -> Result {
        for (path, then) in &self.0 {
            eventually("the console to show what it had", async || check_kept(path, then, &api.get(path).await?))
                .await?;
        }
        Ok(())
    }
}

impl Api {
    pub(super) async fn get(&self, path: &str) -> Result<Value> {
        let response = http()?.get(format!("{}/api/v1/{path}", self.url)).bearer_auth(&self.token).send().await?;
        ensure!(response.status().is_success(), "{path} answered {}: {}", response.status(), response.text().await?);
        Ok(response.json().await?)
    }
}

fn remove(answer: &mut Value, fields: &[&str]) {
    if let Value::Object(answer) = answer {
        answer.retain(|name, _| !fields.contains(&name.as_str()));
    }
}

fn check_kept(place: &str, then: &Value, now: &Value) -> Result {
    match (then, now) {
        (Value::Object(then), Value::Object(_)) => {
            then.iter().try_for_each(|(name, then)| check_kept(&format!("{place}.{name}"), then, &now[name]))
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            (0..then.len()).try_for_each(|index| check_kept(&format!("{place}[{index}]"), &then[index], &now[index]))
        }
        _ if then == now => Ok(()),
        _ => bail!("{place} was {then}, and is {now}"),
    }
}

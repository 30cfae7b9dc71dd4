//! The console: its pages in a real browser, its API, and what it does by itself.

mod access;
mod alerts;
mod backlog;
mod erasing;
mod forms;
mod keeping;
mod outcomes;
mod projections;
mod queue;
mod recoveries;
mod watching;

use amends_test::eventually;
use amends_tests::{Act, Job};
use anyhow::ensure;
use serde_json::Value;

use crate::{
    Result,
    support::{Console, Rig, get, http, project_file},
};

/// A job that fails until it is healed, with an error that only an operator may see.
fn failing(name: &str) -> Job {
    Job::new(name, Act::Fail("card 4242 was declined".into()))
}

#[tokio::test]
async fn the_openapi_description_is_whole_and_each_of_its_routes_is_served() -> Result {
    let rig = Rig::new().await?;
    let console = Console::start(&rig).await?;
    let request = |method: &str, path: &str| {
        anyhow::Ok(http()?.request(method.to_uppercase().parse()?, format!("{}/api/v1{path}", console.url)))
    };
    let text = request("get", "/openapi.json")?.bearer_auth(Console::TOKEN).send().await?.text().await?;
    let description: Value = serde_json::from_str(&text)?;
    for reference in text.split(r##""$ref":"#"##).skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(description.pointer(reference).is_some(), "{reference} is not described");
    }

    let paths = description["paths"].as_object().unwrap();
    assert!(paths.contains_key("/cases/{id}/{action}") && description["components"]["schemas"]["Decision"].is_object());
    for (path, operations) in paths {
        let path =
            path.replace("{id}", &uuid::Uuid::nil().to_string()).replace("{action}", "retry").replace(['{', '}'], "");
        for method in operations.as_object().unwrap().keys() {
            assert_eq!(request(method, &path)?.send().await?.status(), 401, "{method} {path}");
            let answer = request(method, &path)?.bearer_auth(Console::TOKEN).send().await?;
            let (status, body) = (answer.status().as_u16(), answer.text().await?);
            assert!(
                [200, 202, 400, 404, 409].contains(&status) && !body.contains("no such route"),
                "{method} {path}: {status} {body}"
            );
        }
    }
    Ok(())
}

#[tokio::test]
async fn the_example_rules_and_dashboard_use_metrics_that_exist() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([failing("one")]).await?;
    console.cases::<1>().await?;
    let metrics = eventually("Kafka's lag to be measured", async || {
        let metrics = get(&format!("{}/metrics", console.url)).await?.1;
        ensure!(metrics.contains("amends_consumer_lag_records{"), "{metrics}");
        Ok(metrics)
    })
    .await?;
    assert!(metrics.contains(r#"amends_console_cases{service="jobs"} 1"#), "{metrics}");

    let dashboard = project_file("docs/monitoring/dashboard.json")?;
    assert!(serde_json::from_str::<Value>(&dashboard)?["panels"].as_array().is_some_and(|panels| !panels.is_empty()));
    let text = dashboard + &project_file("docs/monitoring/rules.yml")?;
    let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| word.starts_with("amends_"));
    // Other tests see these, which a process has only once a step has run, or with an endpoint for alerts.
    let elsewhere = ["amends_effects_total", "amends_counteractions_total", "amends_console_alert_endpoint_failing"];
    for name in names.filter(|name| !elsewhere.contains(name)) {
        assert!(
            metrics.contains(&format!("# TYPE {} ", name.trim_end_matches("_total"))),
            "{name} is not in:\n{metrics}"
        );
    }
    Ok(())
}

//! What the documents and the compose file say is what runs.

use std::collections::BTreeMap;

use demo::{Example, Launch, Places, topic_setup};
use serde_norway::Value;

use crate::{
    Result,
    support::{Rig, Servers, assert_has, code_blocks, project_file, project_path},
};

#[tokio::test]
async fn the_readmes_saga_is_short_and_runs() -> Result {
    let example = project_file("framework/runtime/examples/checkout.rs")?;
    assert_eq!(code_blocks("README.md", "rust")?, [&*example]);
    assert!(example.lines().count() < 80);
    checkout_runs("examples/checkout", "framework/runtime/examples/checkout.toml").await
}

/// Runs the README's saga, which is built as `program`, on the topics of `manifest`.
pub(crate) async fn checkout_runs(program: &str, manifest: &str) -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    rig.run(&format!("amends topics apply {}", project_path(manifest)))?;
    let _relay = rig.start("outbox-relay")?;
    for (cents, status, holds) in [(500, "completed", "1"), (50_000, "compensated", "1")] {
        let mut checkout = rig.start(&format!("{program} {cents}"))?;
        assert!(checkout.ended().await?.success());
        assert_has(&checkout.log(), &format!("is {status}"));
        rig.expect("SELECT count(*) FROM holds WHERE NOT released", [holds]).await?;
    }
    Ok(())
}

#[test]
fn the_compose_file_runs_what_the_tests_run() -> Result {
    let mut compose: Value = serde_norway::from_str(&project_file("docker-compose.yml")?)?;
    compose.apply_merge()?;
    let places = Places {
        brokers: "kafka:9092",
        token: "${AMENDS_ADMIN_TOKEN:?choose a token for the console}",
        webhook_secret: "webhooks",
        url: &|name| format!("http://{name}:8080"),
        database: &|owner| format!("postgres://{owner}:{owner}@postgres/{owner}"),
        listen: &|_| "0.0.0.0:8080".to_owned(),
    };
    let mut expected = Example::Trips.plan(&places);
    expected.push(topic_setup(places.brokers, "/etc/amends/topics.toml", 1));
    expected.sort_by(|a, b| a.name.cmp(&b.name));

    let services: BTreeMap<String, Value> = serde_norway::from_value(compose["services"].clone())?;
    let mut found = Vec::new();
    for (name, service) in &services {
        for port in service["ports"].as_sequence().into_iter().flatten() {
            assert!(port.as_str().is_some_and(|port| port.starts_with("127.0.0.1:")), "{name} is open beyond loopback");
        }
        assert!(name == "topics" || !service["healthcheck"].is_null(), "{name} has no health check");
        if !["postgres", "kafka"].contains(&&**name) {
            let (command, environment) = (service["command"].clone(), service["environment"].clone());
            let (command, environment) = (serde_norway::from_value(command)?, serde_norway::from_value(environment)?);
            found.push(Launch { name: name.clone(), command, environment });
        }
    }
    assert_eq!(found, expected);

    let properties = project_file("tests/stack/kafka.properties")?;
    for (name, value) in properties.lines().filter_map(|line| line.split_once('=')) {
        assert_eq!(services["kafka"]["environment"][format!("KAFKA_{}", name.to_uppercase().replace('.', "_"))], value);
    }
    let databases = compose["configs"]["databases"]["content"].as_str().unwrap();
    for owner in Example::Trips.services().iter().chain(&["console"]) {
        assert_has(databases, &format!("CREATE DATABASE {owner} OWNER {owner};"));
    }
    Ok(())
}

#[test]
fn the_manuals_yaml_is_yaml_and_its_manifest_is_a_manifest() -> Result {
    for block in code_blocks("docs/relay.md", "yaml")? {
        assert!(serde_norway::from_str::<Value>(&block)?.is_mapping());
    }
    let manifest: amends_cli::Manifest = code_blocks("docs/operating.md", "toml")?.concat().parse()?;
    assert!(manifest.topics.iter().any(|topic| topic.name == "orders"));
    Ok(())
}

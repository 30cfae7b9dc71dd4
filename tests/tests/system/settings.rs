//! Settings as people paste them and platforms set them, and databases that are set up in unusual ways.

mod databases;
mod pools;

use anyhow::Context;
use url::Url;

use crate::{
    Result,
    support::{Rig, assert_has, becomes, failed, get, succeeded},
};

#[tokio::test]
async fn a_database_url_works_as_it_is_pasted() -> Result {
    let rig = Rig::new().await?;
    let (url, name) = (Url::parse(rig.database.url())?, rig.database.name());
    let (host, port) = (url.host_str().context("no host")?, url.port().context("no port")?);
    let (user, password) = (url.username(), url.password().unwrap_or_default());
    let pasted = [
        format!("postgres://{user}:{password}@/{name}?host={host}&port={port}"),
        format!("\u{feff}\"{url}\"\r\n"),
        format!("psql '{url}?connect_timeout=15&target_session_attrs=read-write'"),
        url.as_str().replace("postgres://", "postgresql+psycopg://"),
        format!("jdbc:postgresql://{host}:{port}/{name}?user={user}&password={password}&ApplicationName=relay"),
        format!("host={host} port={port} dbname={name} user={user} password='{password}'"),
        format!("Host={host};Port={port};Database={name};Username={user};Password={password};SSL Mode=Prefer"),
    ];
    let status = |url: &str, file: &str| {
        rig.launch("outbox-relay status")
            .with("DATABASE_URL", url)
            .with("DATABASE_URL_FILE", file)
            .to_command()
            .output()
    };
    let file = rig.folder.path().join("url");
    for (number, text) in pasted.iter().enumerate() {
        std::fs::write(&file, text)?;
        succeeded(status("", &file.to_string_lossy())?).with_context(|| format!("form {number} in a file"))?;
        succeeded(status(text, "")?).with_context(|| format!("form {number}"))?;
    }
    let several = format!("postgres://{user}:hunter2@{host}:{port},{host}:{port}/{name}");
    let printed = failed(status(&several, "")?)?;
    assert!(printed.contains("several hosts") && !printed.contains("hunter2"), "{printed}");
    Ok(())
}

#[tokio::test]
async fn brokers_work_as_they_are_pasted_and_a_secure_protocol_never_becomes_plaintext() -> Result {
    let rig = Rig::new().await?;
    let broker = rig.topics.settings().brokers();
    let doctor = |brokers: String| rig.launch("outbox-relay doctor").with("KAFKA_BROKERS", &brokers);
    for brokers in [format!("PLAINTEXT://{broker}"), format!("\"{broker} {broker}\"\r")] {
        succeeded(doctor(brokers).with("AMENDS_KAFKA_LINGER_MS", "'1'\n").to_command().output()?)?;
    }
    let contradicted = doctor(format!("SASL_SSL://{broker}")).with("AMENDS_KAFKA_SECURITY_PROTOCOL", "plaintext");
    assert_has(&failed(contradicted.to_command().output()?)?, "differs from the SASL_SSL:// in KAFKA_BROKERS");

    // This broker speaks only plaintext.
    let relay = rig.launch("outbox-relay").with("KAFKA_BROKERS", &format!("sasl_ssl://{broker}"));
    let credentials = [("AMENDS_KAFKA_SASL_USERNAME", "relay"), ("AMENDS_KAFKA_SASL_PASSWORD", "hunter2")];
    let relay = rig.spawn(&relay.with("AMENDS_KAFKA_SASL_MECHANISM", "plain").with_all(&credentials))?;
    becomes(true, async || Ok(relay.log().contains("no answer from KAFKA_BROKERS (SASL_SSL://"))).await
}

#[tokio::test]
async fn what_kubernetes_and_docker_say_of_a_neighbour_is_no_kafka_property() -> Result {
    let rig = Rig::new().await?;
    let families = [
        ("SERVICE_HOST", "127.0.0.1"),
        ("SERVICE_PORT", "9092"),
        ("SERVICE_PORT_TCP_CLIENTS", "9092"),
        ("SERVICE_PORT_FILE", "9092"),
        ("PORT", "tcp://127.0.0.1:9092"),
        ("PORT_9092_TCP", "tcp://127.0.0.1:9092"),
        ("PORT_9092_TCP_PROTO", "tcp"),
        ("PORT_9092_UDP_PORT", "9092"),
        ("PORT_9092_TCP_ADDR", "127.0.0.1"),
        ("NAME", "/shop/amends-kafka"),
        ("ENV_KAFKA_PASSWORD_FILE", "/elsewhere"),
    ];
    let among_neighbours = |line| {
        let names = ["AMENDS", "AMENDS_KAFKA", "AMENDS_KAFKA_BOOTSTRAP", "AMENDS_KAFKA_SSL_0"];
        let variables =
            names.into_iter().flat_map(|name| families.map(|(end, value)| (format!("{name}_{end}"), value)));
        variables.fold(rig.launch(line), |launch, (variable, value)| launch.with(&variable, value))
    };
    succeeded(among_neighbours("outbox-relay doctor").to_command().output()?)?;
    let (_service, url) = rig.serve(among_neighbours("fixture jobs")).await?;
    becomes(200, async || Ok(get(&format!("{url}/readyz")).await?.0)).await?;
    for (variable, value) in
        [("AMENDS_KAFKA_LINGER_SM", "5"), ("AMENDS_KAFKA_PORT", "9092"), ("AMENDS_KAFKA_NAME", "a")]
    {
        assert_has(&failed(among_neighbours("outbox-relay").with(variable, value).to_command().output()?)?, variable);
    }
    Ok(())
}

//! `amends topics acls`, on a broker that enforces them.

use std::{os::unix::fs::PermissionsExt, process::Command, time::Duration};

use amends::Status;
use amends_base::KafkaSettings;
use amends_test::{ScratchDatabase, free_address};
use rdkafka::{
    error::RDKafkaErrorCode,
    producer::{FutureProducer, FutureRecord},
};

use super::{MANIFEST, TOO_MUCH, ends, order, shop_on};
use crate::{
    Result,
    support::{Console, OwnKafka, Servers, becomes, from_dev, project_path, succeeded},
};

const USERS: [&str; 5] = ["orders", "orders-relay", "stock", "stock-relay", "amends-console"];

#[tokio::test]
#[ignore = "slow"]
async fn under_the_printed_acls_a_saga_runs_and_no_service_writes_a_command_or_anothers_step() -> Result {
    let (sasl, users) = (free_address().to_string(), USERS.map(|user| format!(r#""user_{user}"="secret""#)).join(" "));
    let properties = format!(
        "sasl.enabled.mechanisms=PLAIN\n\
         listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required {users};\n\
         listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT\n\
         authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\nsuper.users=User:ANONYMOUS\n"
    );
    let kafka = OwnKafka::with(&format!(",SASL_PLAINTEXT://{sasl}"), &properties, &[]).await?;
    let rig = shop_on(Servers::with_kafka(&kafka)?).await?;

    let tool = rig.folder.path().join("kafka-acls.sh");
    let java =
        format!("#!/bin/sh\nexec java -cp '{}/*' org.apache.kafka.tools.AclCommand \"$@\"", from_dev("KAFKA_JARS")?);
    std::fs::write(&tool, java)?;
    std::fs::set_permissions(&tool, PermissionsExt::from_mode(0o755))?;
    let script =
        rig.run(&format!("amends topics acls {} --relay-principal User:{{}}-relay", project_path(MANIFEST)))?;
    let path = format!("{}:{}", rig.folder.path().display(), from_dev("PATH")?);
    succeeded(
        Command::new("sh")
            .args(["-c", &script, "acls", "--bootstrap-server", &kafka.address()])
            .env("PATH", path)
            .output()?,
    )?;

    let login = |user| {
        [
            ("SECURITY_PROTOCOL", "sasl_plaintext"),
            ("SASL_MECHANISM", "PLAIN"),
            ("SASL_USERNAME", user),
            ("SASL_PASSWORD", "secret"),
        ]
        .map(|(name, value)| (format!("AMENDS_KAFKA_{name}"), value))
    };
    let launch = |program, user, database: &str| {
        let launch = rig.launch(program).with("KAFKA_BROKERS", &sasl).with("DATABASE_URL", database);
        login(user).iter().fold(launch, |launch, (name, value)| launch.with(name, value))
    };
    let postgres = Servers::shared()?.postgres;
    let (stock, desk) =
        (ScratchDatabase::create(&postgres, "stock").await?, ScratchDatabase::create(&postgres, "console").await?);
    let _running = [
        rig.spawn(&launch("outbox-relay", "orders-relay", rig.database.url()))?,
        rig.spawn(&launch("outbox-relay", "stock-relay", stock.url()))?,
        rig.spawn(&launch("stock", "stock", stock.url()))?,
    ];
    let (_orders, url) = rig.serve(launch("orders", "orders", rig.database.url())).await?;
    let (_console, console) = rig
        .serve(launch("amends-console", "amends-console", desk.url()).with("AMENDS_ADMIN_TOKEN", Console::TOKEN))
        .await?;

    ends(order(&url, "A-1", 1, TOO_MUCH)?, Status::Compensated).await?;
    let api = amends_cli::Client::new(&console, Console::TOKEN)?;
    becomes(Status::Compensated, async || Ok(api.saga("A-1", None).await?.summary.status)).await?;
    let answer = succeeded(Console::cli_at(&console, Console::TOKEN, "flows pause checkout reserve --yes")?)?;
    becomes(1, async || Ok(api.cases(&()).await?.total)).await.map_err(|error| error.context(answer))?;

    for (user, topic) in
        [("stock-relay", "amends.commands"), ("stock-relay", "orders.saga-steps"), ("stock", "stock.saga-steps")]
    {
        let mut settings = KafkaSettings::new(&sasl)?;
        login(user).iter().try_for_each(|(name, value)| settings.set_from_variable(name, value))?;
        let (producer, topic): (FutureProducer, _) =
            (settings.client(&[]).create()?, rig.topics.settings().on_broker(topic));
        let sent = producer.send(FutureRecord::<str, _>::to(&topic).payload("{}"), Duration::ZERO).await;
        let refusal = sent.err().and_then(|(error, _)| error.rdkafka_error_code());
        assert_eq!(refusal, Some(RDKafkaErrorCode::TopicAuthorizationFailed), "{user} on {topic}");
    }
    Ok(())
}

//! Migrations, settings and mistakes in putting a service together.

use amends::{Service, Settings, prelude::*};
use amends_tests::{Open, Order, Pack};
use futures_util::future::try_join_all;
use sqlx::{
    SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};

use crate::{
    Result,
    support::{Rig, Servers, assert_has, becomes, failed, get},
};

#[tokio::test]
async fn eight_instances_start_at_once_beside_the_applications_own_migrations() -> Result {
    let own = "CREATE TABLE own (n int)".into_sql_str();
    let own = Migrator::with_migrations(vec![Migration::new(1, "own".into(), MigrationType::Simple, own, false)]);
    for application_first in [true, false] {
        let rig = Rig::bare(Servers::shared()?).await?;
        if application_first {
            own.run(rig.pool()).await?;
        }
        // All of them get as far as they can, and are then let go together.
        let mut gate = rig.pool().begin().await?;
        sqlx::query("CREATE SCHEMA amends").execute(&mut *gate).await?;
        let open_gate = async {
            let waiting =
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
            rig.expect(waiting, ["12"]).await?;
            Ok(gate.rollback().await?)
        };
        let mut installers = (0..4).map(|_| rig.start("outbox-relay migrate")).collect::<Result<Vec<_>>>()?;
        let _instances =
            tokio::try_join!(try_join_all((0..8).map(|_| rig.serve(rig.launch("fixture jobs")))), open_gate)?;
        for installer in &mut installers {
            assert!(installer.ended().await?.success());
        }
        own.run(rig.pool()).await?;
        rig.expect(
            "SELECT min(version) FROM amends.migrations UNION ALL SELECT version FROM _sqlx_migrations",
            ["1", "1"],
        )
        .await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_missing_or_wrong_setting_stops_start_up_by_name_and_no_password_shows() -> Result {
    let rig = Rig::new().await?;
    let mut refused = url::Url::parse(rig.database.url())?;
    refused.set_username("nobody-at-all").and(refused.set_password(Some("hunter2"))).unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0")?;
    let mistakes = [
        ("DATABASE_URL", ""),
        ("DATABASE_URL", "mysql://app:hunter2@localhost/app"),
        ("DATABASE_URL", &format!("{refused}?sslpassword=hunter2")),
        ("DATABASE_URL_FILE", "no-such-file"),
        ("KAFKA_BROKERS", ""),
        ("KAFKA_BROKERS", "kafka://app:hunter2@localhost"),
        ("AMENDS_LISTEN", "eighty"),
        ("AMENDS_LISTEN", &taken.local_addr()?.to_string()),
        ("AMENDS_NAMESPACE", "Two Words"),
        ("AMENDS_LOG_FORMAT", "xml"),
        ("AMENDS_KAFKA_ACKS", "1"),
        ("AMENDS_KAFKA_SASL_PASWORD", "hunter2"),
    ];
    for program in ["fixture jobs", "outbox-relay", "amends-console"] {
        let launch =
            rig.launch(program).with("AMENDS_KAFKA_SASL_PASSWORD", "hunter2").with("AMENDS_ADMIN_TOKEN", "hunter2");
        for (name, value) in mistakes {
            let printed = failed(launch.clone().with(name, value).to_command().output()?)?;
            assert!(printed.contains(name) && !printed.contains("hunter2"), "{program} with {name}={value}: {printed}");
        }
        let help = launch.with("DATABASE_URL", refused.as_str()).to_command().arg("--help").output()?;
        assert!(!String::from_utf8(help.stdout)?.contains("hunter2"));
    }
    assert_has(&failed(rig.launch("amends-console").to_command().output()?)?, "AMENDS_ADMIN_TOKEN");
    Ok(())
}

#[tokio::test]
async fn a_service_is_not_ready_until_its_topics_exist_and_creates_none() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    let (service, url) = rig.serve(rig.launch("fixture jobs")).await?;
    becomes(true, async || Ok(service.log().contains("amends topics apply"))).await?;
    let (status, causes) = get(&format!("{url}/readyz")).await?;
    assert_eq!(status, 503);
    assert_has(&causes, "kafka-consumer: cannot read topic");

    let manifest = rig.folder.path().join("topics.toml");
    let apply = |text: &str| {
        std::fs::write(&manifest, format!("replication = 1\nretention = \"1d\"\n{text}\n[topics.jobs]"))?;
        rig.run(&format!("amends topics apply {}", manifest.display()))
    };
    assert_eq!(apply("partitions = 2")?.matches("created").count(), 4);
    becomes(200, async || Ok(get(&format!("{url}/readyz")).await?.0)).await?;
    assert_has(&get(&format!("{url}/metrics")).await?.1, "amends_tasks_due 0");
    assert_eq!(apply("partitions = 2")?.matches("as the manifest says").count(), 4);
    assert_has(&apply("partitions = 3")?, "left alone, though partitions is 2 and not 3");
    Ok(())
}

#[tokio::test]
async fn a_service_that_does_not_fit_its_flows_is_refused() -> Result {
    struct Idle;
    impl<S: amends::Step> Run<S> for Idle {
        async fn run(&self, _: &mut PgConnection, _: &Context<S>) -> StepResult<S> {
            Err("never run".into())
        }
    }
    impl<S: amends::Step> Undo<S> for Idle {
        async fn undo(&self, _: &mut PgConnection, _: &Context<S>, _: S::Output) -> UndoResult {
            Err("never run".into())
        }
    }

    let rig = Rig::new().await?;
    let settings = Settings::new(rig.database.url(), rig.topics.settings().brokers())?;
    let refusal = async |name, build: fn(Service) -> Service| {
        let service = build(Service::new(name, settings.clone()).await.unwrap());
        service.run_until(async {}).await.unwrap_err().to_string()
    };
    assert_has(&refusal("shop", |shop| shop.starts(Order)).await, "`shop` owns step `open`");
    assert_has(&refusal("shop", |shop| shop.step(Pack, Idle)).await, "does not belong to `shop`");
    assert_has(&refusal("shop", |shop| shop.step(Open, Idle).step(Open, Idle)).await, "registered twice");
    assert_has(&refusal("depot", |depot| depot.starts(Order)).await, "is started by `shop`");
    assert_has(&refusal("shop", |shop| shop.handler(Handler::new("deaf", Idle))).await, "takes no event");
    Ok(())
}

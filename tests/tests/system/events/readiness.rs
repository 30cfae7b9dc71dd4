//! A service is ready while it can do its work, and otherwise says why it cannot.

use std::process::Command;

use amends_test::{Process, Signal, eventually};
use anyhow::ensure;
use demo::Launch;
use rdkafka::{
    bindings,
    consumer::{BaseConsumer, Consumer},
    mocking::MockCluster,
    types::{RDKafkaApiKey, RDKafkaRespErr},
};

use super::topic_ids::{on_mock, produce};
use crate::{
    Result,
    support::{
        Console, OwnKafka, OwnPostgres, Raw, Rig, Servers, assert_has, becomes, from_dev, get, project_path, succeeded,
    },
};

/// It has ACLs, a minimum session above the default of Amends, and only the classic group protocol.
const STRICT: &str = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n\
    allow.everyone.if.no.acl.found=true\ngroup.min.session.timeout.ms=7000";

struct Served {
    process: Process,
    url: String,
}

impl Served {
    async fn start(rig: &Rig, launch: Launch) -> Result<Self> {
        rig.serve(launch).await.map(|(process, url)| Self { process, url })
    }

    /// Starts the fixture with a session that the strict broker takes.
    async fn fixture(rig: &Rig) -> Result<Self> {
        Self::start(rig, rig.launch("fixture jobs").with("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "7000")).await
    }

    async fn becomes_ready(&self) -> Result {
        becomes((200, "ready\n".to_owned()), async || get(&format!("{}/readyz", self.url)).await).await
    }

    async fn becomes_unready(&self, cause: &str) -> Result {
        eventually(&format!("503 with `{cause}`"), async || {
            let (status, causes) = get(&format!("{}/readyz", self.url)).await?;
            ensure!(status == 503 && causes.contains(cause), "found {status}: {causes}");
            Ok(())
        })
        .await
    }

    /// As `becomes_unready`, and it must not be ready at any time before.
    async fn starts_unready(&self, cause: &str) -> Result {
        let settled = eventually(cause, async || {
            let (status, causes) = get(&format!("{}/readyz", self.url)).await?;
            ensure!(status == 200 || causes.contains(cause), "found {causes}");
            Ok(status)
        });
        ensure!(settled.await? == 503, "it is ready, and should say `{cause}`");
        Ok(())
    }
}

/// Runs `tests/python/acl.py`. A `~` stands for the rig's namespace and its dot.
async fn acl(rig: &Rig, arguments: &str) -> Result {
    let mut python = Command::new(from_dev("PYTHON")?);
    python.arg(project_path("tests/python/acl.py")).env("KAFKA_BROKERS", rig.topics.settings().brokers());
    python.args(arguments.replace('~', &rig.topics.settings().on_broker("")).split(' '));
    succeeded(tokio::task::spawn_blocking(move || python.output()).await??).map(drop)
}

/// The scenarios share a broker, since each is costly.
#[tokio::test]
async fn a_broker_that_refuses_something_is_named_as_the_cause_until_it_allows_it() -> Result {
    let kafka = OwnKafka::with("", STRICT, &["--feature", "group.version=0"]).await?;
    let rig = async || Rig::on(Servers::with_kafka(&kafka)?).await;
    let results = tokio::join!(
        Box::pin(without_read_on(rig().await?, "group ~jobs", "allow Read on the group")),
        Box::pin(without_read_on(rig().await?, "topic ~jobs", ".jobs`: allow Read on it")),
        Box::pin(with_settings_that_the_broker_refuses(rig().await?)),
    );
    let topics = without_the_rights_to_plan_and_apply_topics(rig().await?).await;
    let failures: Vec<_> = [results.0, results.1, results.2, topics].into_iter().filter_map(|one| one.err()).collect();
    ensure!(failures.is_empty(), "{failures:#?}");
    Ok(())
}

async fn without_read_on(rig: Rig, resource: &str, cause: &str) -> Result {
    acl(&rig, &format!("deny read {resource}")).await?;
    let service = Served::fixture(&rig).await?;
    service.starts_unready(cause).await?;
    acl(&rig, &format!("undeny read {resource}")).await?;
    service.becomes_ready().await?;

    acl(&rig, &format!("deny read {resource}")).await?;
    service.becomes_unready(cause).await?;
    rig.produce("jobs", [Raw::job("meanwhile")]).await?;
    acl(&rig, &format!("undeny read {resource}")).await?;
    service.becomes_ready().await?;
    rig.effects(["meanwhile"]).await
}

async fn with_settings_that_the_broker_refuses(rig: Rig) -> Result {
    let console = Console::start(&rig).await?;
    let console = Served { process: console.process, url: console.url };
    console.starts_unready("set AMENDS_KAFKA_SESSION_TIMEOUT_MS").await?;
    drop(console);
    let newer = Served::start(&rig, rig.launch("fixture jobs").with("AMENDS_KAFKA_GROUP_PROTOCOL", "consumer")).await?;
    newer.starts_unready("Set AMENDS_KAFKA_GROUP_PROTOCOL to `classic`").await
}

async fn without_the_rights_to_plan_and_apply_topics(rig: Rig) -> Result {
    let manifest = rig.folder.path().join("topics.toml");
    std::fs::write(&manifest, "partitions = 1\nreplication = 1\nretention = \"1d\"\n[topics.ledger]")?;
    let says = async |command: &str, code: i32, words: &str| {
        eventually(words, async || {
            let output =
                rig.launch(&format!("amends topics {command} {}", manifest.display())).to_command().output()?;
            let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
            ensure!(output.status.code() == Some(code) && printed.contains(words), "{}: {printed}", output.status);
            Ok(printed)
        })
        .await
    };
    acl(&rig, "deny describe topic ~ledger").await?;
    says("plan", 3, "Describe on topic").await?;
    acl(&rig, "undeny describe topic ~ledger").await?;
    acl(&rig, "deny create topic ~ledger").await?;
    acl(&rig, "deny create broker kafka-cluster").await?;
    says("plan", 5, "missing").await?;
    says("apply", 3, "Create on topic").await?;

    acl(&rig, "undeny create topic ~ledger").await?;
    acl(&rig, "deny describe_configs topic ~ledger").await?;
    says("apply", 0, "created").await?;
    let plan = says("plan", 3, "DescribeConfigs on topic").await?;
    ensure!(!plan.contains(" is  and not"), "{plan}");
    says("apply", 0, "needs DescribeConfigs").await.map(drop)
}

#[tokio::test]
async fn a_service_is_not_ready_while_a_group_of_its_name_has_another_assignor() -> Result {
    let rig = Rig::new().await?;
    let (kafka, jobs) = (rig.topics.settings(), rig.topics.settings().on_broker("jobs"));
    let stranger = [("group.id", &*jobs), ("partition.assignment.strategy", "range")];
    let stranger: BaseConsumer = kafka.client(&stranger).create()?;
    stranger.subscribe(&[&jobs])?;
    let is_assigned = async || {
        stranger.poll(std::time::Duration::ZERO);
        Ok(stranger.assignment()?.count())
    };
    becomes(1, is_assigned).await?;

    let service = Served::fixture(&rig).await?;
    service.starts_unready("its members use another assignor").await?;
    drop(stranger);
    service.becomes_ready().await
}

#[tokio::test]
async fn members_with_no_partitions_are_ready_and_stay_so_as_others_come_go_and_die() -> Result {
    let rig = Rig::new().await?;
    let ways: [&[_]; 2] = [&[], &[("AMENDS_KAFKA_GROUP_PROTOCOL", "consumer")]];
    for (name, settings) in ["classic", "newer"].into_iter().zip(ways) {
        let launch = rig.launch(&format!("fixture {name}"));
        let launch = settings.iter().fold(launch, |launch, (name, value)| launch.with(name, value));
        // There are three members, and two partitions.
        let mut members = Vec::new();
        for _ in 0..3 {
            members.push(Served::start(&rig, launch.clone()).await?);
            members.last().unwrap().becomes_ready().await?;
        }
        let (last, mut first) = (members.pop().unwrap(), members.remove(0));
        members[0].process.signal(Signal::SIGTERM)?;
        members[0].process.ended().await?;
        // Under the newer protocol a dead member keeps its partitions for 45 seconds.
        first.process.signal(if settings.is_empty() { Signal::SIGKILL } else { Signal::SIGTERM })?;
        first.process.ended().await?;
        rig.produce("jobs", [Raw::job(name)]).await?;
        let taken = format!("SELECT count(*) > 0 FROM amends.inbox WHERE stream LIKE '{name}/%'");
        rig.expect(&taken, ["true"]).await?;
        last.becomes_ready().await?;
        assert!(!last.process.log().contains("kafka-consumer"), "{}", last.process.log());
    }
    Ok(())
}

#[tokio::test]
async fn a_service_is_not_ready_while_its_fetches_or_its_commits_fail() -> Result {
    let failing = async |request, error, cause: &str| -> Result {
        let (rig, kafka) = (Rig::new().await?, MockCluster::new(1)?);
        let service = Served::start(&rig, on_mock(&rig, &kafka)?).await?;
        service.becomes_ready().await?;
        kafka.request_errors(request, &[error; 10_000]);
        produce(&rig, &kafka, "one").await?;
        service.becomes_unready(cause).await?;
        kafka.clear_request_errors(request);
        service.becomes_ready().await?;
        rig.effects(["one"]).await
    };
    let broken = RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN;
    let (fetches, commits) = tokio::join!(
        failing(RDKafkaApiKey::Fetch, broken, "cannot fetch"),
        failing(RDKafkaApiKey::OffsetCommit, broken, "cannot commit the offsets"),
    );
    fetches.and(commits)
}

#[tokio::test]
async fn a_broker_that_does_not_know_the_newer_group_protocol_is_named_as_the_cause() -> Result {
    const CONSUMER_GROUP_HEARTBEAT: i16 = 68;
    let rig = Rig::new().await?;
    let owner: BaseConsumer = rdkafka::ClientConfig::new().set("test.mock.num.brokers", "1").create()?;
    #[allow(unsafe_code)]
    // SAFETY: `owner` is alive, and has a mock cluster. The wrapper has no name for this request.
    unsafe {
        let cluster = bindings::rd_kafka_handle_mock_cluster(owner.client().native_ptr());
        bindings::rd_kafka_mock_set_apiversion(cluster, CONSUMER_GROUP_HEARTBEAT, -1, -1);
    }
    let launch = on_mock(&rig, &owner.client().mock_cluster().unwrap())?.with("AMENDS_KAFKA_SESSION_TIMEOUT_MS", "");
    let service = Served::start(&rig, launch.with("AMENDS_KAFKA_GROUP_PROTOCOL", "consumer")).await?;
    service.starts_unready("is older than Kafka 4.0").await
}

#[tokio::test]
async fn a_consumer_that_once_failed_to_read_its_offsets_is_replaced() -> Result {
    let (rig, kafka) = (Rig::new().await?, MockCluster::new(1)?);
    let launch = on_mock(&rig, &kafka)?;
    kafka.request_errors(RDKafkaApiKey::OffsetFetch, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN]);
    produce(&rig, &kafka, "one").await?;
    let service = Served::start(&rig, launch).await?;
    rig.effects(["one"]).await?;
    assert_has(&service.process.log(), "replacing the consumer: cannot fetch");
    service.becomes_ready().await
}

#[tokio::test]
async fn an_idle_service_is_not_ready_while_its_role_may_not_store_events() -> Result {
    let postgres = OwnPostgres::start().await?;
    let rig = Rig::on(Servers::with_postgres(&postgres)?).await?;
    rig.sql(
        "CREATE ROLE worker LOGIN PASSWORD 'secret'; GRANT USAGE ON SCHEMA amends TO worker;
         GRANT ALL ON ALL TABLES IN SCHEMA amends TO worker; GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA amends TO worker",
    )
    .await?;
    let mut url = url::Url::parse(rig.database.url())?;
    ensure!(url.set_username("worker").and(url.set_password(Some("secret"))).is_ok());
    let service = Served::start(&rig, rig.launch("fixture jobs").with("DATABASE_URL", url.as_str())).await?;
    service.becomes_ready().await?;

    rig.sql("REVOKE INSERT ON amends.inbox FROM worker").await?;
    service.becomes_unready("role `worker` lacks INSERT on amends.inbox").await?;
    rig.sql("GRANT INSERT ON amends.inbox TO worker").await?;
    service.becomes_ready().await
}

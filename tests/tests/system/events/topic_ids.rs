//! A topic is read again from its beginning when its id changes, and at no other time.

use std::time::Duration;

use amends_base::KafkaSettings;
use amends_core::wire::COMMANDS_TOPIC;
use amends_test::Signal;
use demo::Launch;
use rdkafka::{
    ClientContext,
    message::{Header, OwnedHeaders},
    mocking::MockCluster,
    producer::{DefaultProducerContext, FutureProducer, FutureRecord},
    types::RDKafkaApiKey,
};

use crate::{
    Result,
    support::{Raw, Rig},
};

/// librdkafka's stand-in for a broker, which can fail any request and speak an older protocol.
type Mock = MockCluster<'static, DefaultProducerContext>;

const NIL: &str = "00000000-0000-0000-0000-000000000000";

/// Makes the fixture's topics on `kafka`, and returns how to run the fixture there.
pub(super) fn on_mock(rig: &Rig, kafka: &MockCluster<'_, impl ClientContext>) -> Result<Launch> {
    for topic in ["jobs", COMMANDS_TOPIC] {
        kafka.create_topic(&rig.topics.settings().on_broker(topic), 1, 1)?;
    }
    let launch = rig.launch("fixture jobs").with("KAFKA_BROKERS", &kafka.bootstrap_servers());
    Ok(amends_cli::StandIn::SETTINGS.iter().fold(launch, |launch, (name, value)| launch.with(name, value)))
}

pub(super) async fn produce(rig: &Rig, kafka: &Mock, job: &str) -> Result {
    let producer: FutureProducer = KafkaSettings::new(&kafka.bootstrap_servers())?.client(&[]).create()?;
    let (topic, Raw { headers, payload, .. }) = (rig.topics.settings().on_broker("jobs"), Raw::job(job));
    let headers = headers.iter().fold(OwnedHeaders::new(), |headers, (name, value)| {
        headers.insert(Header { key: str::from_utf8(name).unwrap(), value: Some(value) })
    });
    let record = FutureRecord::<str, _>::to(&topic).payload(&payload).headers(headers);
    Ok(producer.send(record, Duration::ZERO).await.map(drop).map_err(|(error, _)| error)?)
}

/// Runs a service until it has handled `job`, and checks that it has rewound nothing.
async fn handles_without_a_rewind(rig: &Rig, launch: &Launch, job: &str) -> Result {
    let mut service = rig.spawn(launch)?;
    rig.expect(&format!("SELECT count(*) FROM effects WHERE name = '{job}'"), ["1"]).await?;
    service.signal(Signal::SIGTERM)?;
    service.ended().await?;
    assert!(!service.log().contains("made again"), "before `{job}`: {}", service.log());
    Ok(())
}

#[tokio::test]
async fn a_broker_may_begin_to_give_topic_ids_and_stop_again() -> Result {
    let (rig, kafka) = (Rig::new().await?, MockCluster::new(1)?);
    let (launch, mut stored) = (on_mock(&rig, &kafka)?, Vec::new());
    // Ids came with version 10 of the metadata request.
    for (job, version) in [("before", 7), ("with ids", 12), ("after", 9)] {
        kafka.apiversion(RDKafkaApiKey::Metadata, Some(0), Some(version))?;
        produce(&rig, &kafka, job).await?;
        handles_without_a_rewind(&rig, &launch, job).await?;
        stored.push(rig.rows("SELECT topic_id FROM amends.partitions WHERE topic = 'jobs'").await?.concat());
    }
    assert!(stored[0].is_empty() && !["", NIL].contains(&&*stored[1]) && stored[2] == stored[1], "{stored:?}");
    Ok(())
}

#[tokio::test]
async fn a_nil_id_that_an_earlier_release_stored_gives_way_to_the_real_one() -> Result {
    let rig = Rig::new().await?;
    rig.sql(&format!("INSERT INTO amends.partitions VALUES ('jobs', 'jobs', 0, '{NIL}')")).await?;
    rig.produce("jobs", [Raw::job("one")]).await?;
    handles_without_a_rewind(&rig, &rig.launch("fixture jobs"), "one").await?;
    rig.expect(&format!("SELECT topic_id = '{NIL}' FROM amends.partitions WHERE topic = 'jobs'"), ["false"]).await
}

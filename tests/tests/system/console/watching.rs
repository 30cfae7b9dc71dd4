//! Other people's dead letters. `tests/recordings` has records that the real products wrote.

mod bulks;
mod replays;

use amends_core::wire::{
    Action, Decision, Record, Subject,
    console::{Bulk, CaseFilter, CaseState},
};
use serde_json::{Value, json};

use crate::{
    Result,
    support::{Console, Raw, Rig, Servers, assert_has, because, becomes, get, project_file, succeeded},
};

/// A console that watches `dead`, and a topic `orders` to replay to.
struct Watching {
    console: Console,
    rig: Rig,
}

impl Watching {
    /// Waits until it has `cases` open cases, all from `orders`.
    async fn start(cases: usize) -> Result<Self> {
        let rig = Rig::bare(Servers::shared()?).await?;
        rig.topics.add("dead", 1, &[]).await?;
        rig.topics.add("orders", 2, &[]).await?;
        rig.produce("dead", vec![from(&rig, "orders"); cases]).await?;
        let console = Console::start_with(&rig, "--watch dead", "").await?;
        becomes(cases as i64, async || Ok(console.api.cases(&()).await?.total)).await?;
        Ok(Self { console, rig })
    }

    async fn plan(&self, plan: Value) -> Result<Bulk> {
        self.console.api.plan_bulk(&serde_json::from_value(plan)?).await
    }

    /// A dry run for every case whose headers name no consumer.
    async fn plan_retry(&self) -> Result<Bulk> {
        self.plan(json!({ "action": "retry", "filter": { "service": "amends-console" }, "per_second": 200 })).await
    }
}

/// A dead letter that came from `topic`.
fn from(rig: &Rig, topic: &str) -> Raw {
    Raw::default().header("__connect.errors.topic", rig.topics.settings().on_broker(topic))
}

/// A recording whose `header` names `topic` as the rig's broker does.
fn recording_on(rig: &Rig, file: &str, header: &str, topic: &str) -> Result<Raw> {
    let mut raw = recording(file)?;
    let (_, value) = raw.headers.iter_mut().find(|(name, _)| name == header.as_bytes()).unwrap();
    assert_eq!(value, topic.as_bytes());
    *value = rig.topics.settings().on_broker(topic).into();
    Ok(raw)
}

fn recording(product: &str) -> Result<Raw> {
    let record: Record = serde_json::from_str(&project_file(&format!("tests/recordings/{product}.json"))?)?;
    let headers =
        record.headers.into_iter().map(|header| (header.name.0, header.value.unwrap_or_default().0)).collect();
    Ok(Raw {
        key: record.key.map(|key| key.0),
        headers,
        payload: record.payload.unwrap_or_default().0,
        partition: None,
    })
}

#[tokio::test]
async fn a_team_with_no_amends_service_reads_and_replays_what_spring_connect_and_streams_wrote() -> Result {
    let rig = Rig::bare(Servers::shared()?).await?;
    for topic in ["dead", "orders", "invoices", "payouts", "refunds", "payments", "clicks"] {
        rig.topics.add(topic, 2, &[]).await?;
    }
    let products = [
        ("spring", "Spring Kafka", "orders", "kafka_dlt-original-topic", "an order cannot cost -500 cents"),
        ("spring-retry-topics", "Spring Kafka", "invoices", "kafka_original-topic", "the ledger is closed"),
        (
            "spring-retry-topics-key",
            "Spring Kafka",
            "payouts",
            "kafka_original-topic",
            "the key: failed to deserialize",
        ),
        ("spring-key", "Spring Kafka", "refunds", "kafka_dlt-original-topic", "the key: failed to deserialize"),
        (
            "connect",
            "Kafka Connect",
            "payments",
            "__connect.errors.topic",
            "Converting byte[] to Kafka Connect data failed",
        ),
        ("streams", "Kafka Streams", "clicks", "__streams.errors.topic", ""),
    ];
    for (file, _, topic, header, _) in products {
        rig.produce("dead", [recording_on(&rig, file, header, topic)?]).await?;
    }
    let console = Console::start_with(&rig, "--watch dead", "").await?;
    let cases = console.cases::<6>().await?;
    becomes(200, async || Ok(get(&format!("{}/readyz", console.url)).await?.0)).await?;
    assert_eq!(console.api.overview().await?.lag, None);

    for (file, product, topic, _, error) in products {
        let origin = Some(rig.topics.settings().on_broker(topic));
        let is_its =
            |subject: &Subject| matches!(subject, Subject::Foreign(foreign) if foreign.original_topic == origin);
        let case = console.api.case(cases.iter().find(|case| is_its(&case.subject)).expect(file).id).await?;
        let Subject::Foreign(foreign) = &case.subject else { unreachable!() };
        assert_eq!(
            (
                foreign.written_by.as_deref(),
                foreign.original_partition,
                foreign.original_offset,
                foreign.exception.is_some()
            ),
            (Some(product), Some(1), Some(0), true)
        );
        assert!(case.error.contains(error) && !case.error.contains("name no error"), "{}", case.error);
        assert_has(&case.offers[0].preview[0], "Every consumer group there will see it");

        console.settle(&case, Action::Retry, CaseState::Resolved).await?;
        let ([replay], sent) = (&rig.read(topic)?[..], recording(file)?) else {
            panic!("{topic} has not had one replay")
        };
        assert_eq!(
            (replay.partition, replay.key.as_ref().map(String::as_bytes), replay.payload.as_ref()),
            (1, sent.key.as_deref(), Some(&sent.payload))
        );
        assert_eq!(replay.header("amends_replay_of"), Some(&*case.id.to_string()));
        assert!(
            replay.headers.iter().all(|(name, _)| ["tenant", "checksum", "amends_replay_of"].contains(&&**name)),
            "{replay:?}"
        );
    }
    console.cases::<0>().await.map(drop)
}

#[tokio::test]
async fn a_case_that_the_first_release_could_not_read_is_read_again_and_replayed() -> Result {
    let Watching { rig, mut console } = Watching::start(0).await?;
    rig.topics.add("invoices", 2, &[]).await?;
    rig.produce("dead", [recording_on(&rig, "spring-retry-topics", "kafka_original-topic", "invoices")?]).await?;
    let [case] = console.cases().await?;
    console.process.kill();
    let as_it_was_stored = r#"
        UPDATE console.cases SET error = 'its headers name no error', cause = 'dead: dead letter', retry_until = NULL,
            is_reread = false, assignee = 'sales', words = '', subject = subject::jsonb || '{
                "original_topic": null, "original_partition": null, "original_offset": null, "exception": null,
                "no_replay": "its headers do not say which topic it came from"
            }'"#;
    sqlx::query(as_it_was_stored).execute(console.database.pool()).await?;
    console.process.restart()?;

    let search = CaseFilter { q: "ledger IllegalStateException".to_owned(), ..CaseFilter::default() };
    becomes(1, async || Ok(console.api.cases(&search).await?.total)).await?;
    let read = console.api.case(case.id).await?;
    assert_eq!((&read.subject, &read.cause, &read.error), (&case.subject, &case.cause, &case.error));
    assert_eq!((read.assignee.as_deref(), read.respond_by), (Some("sales"), case.respond_by));
    succeeded(console.cli("bulk retry --service accounting --yes")?)?;
    console.cases::<0>().await?;
    let [replay] = &rig.read("invoices")?[..] else { panic!("there has not been one replay") };
    assert_eq!(
        replay.headers.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        ["tenant", "checksum", "amends_replay_of"]
    );
    Ok(())
}

#[tokio::test]
async fn a_replay_closes_its_case_only_on_kafkas_word_and_never_goes_where_a_header_alone_says() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("dead", 1, &[]).await?;
    let from = |topic| from(&rig, topic);
    let unknown = Raw { payload: b"\xff\x00".to_vec(), ..Raw::default() }.header("x-death", "7");
    let console = Console::start_with(&rig, "--watch dead", "").await?;
    let mut cases = Vec::new();
    for (place, raw) in [from("later"), from("amends.commands"), from("dead"), unknown].into_iter().enumerate() {
        rig.produce("dead", [raw]).await?;
        becomes(place + 1, async || Ok(console.api.cases(&()).await?.items.len())).await?;
        cases = console.api.cases(&()).await?.items;
    }

    let refused = console.settle(&cases[0], Action::Retry, CaseState::Open).await?;
    assert_has(&refused.request.unwrap().refusal.unwrap(), "Kafka has no topic");
    assert_has(&succeeded(console.cli("audit")?)?, "retry (refused)");
    let stale = Decision { version: Some(cases[0].version), ..Decision::default() };
    assert_has(&console.api.ask(cases[0].id, Action::Retry, &stale).await.unwrap_err().to_string(), "opened again");
    rig.topics.add("later", 1, &[]).await?;
    let edit = Decision { payload: Some("mended".to_owned()), ..because("a typo") };
    // The producer can take a moment to learn of the topic.
    becomes(CaseState::Replaced, async || {
        let _in_hand = console.api.ask(cases[0].id, Action::Edit, &edit).await;
        Ok(console.api.case(cases[0].id).await?.state)
    })
    .await?;
    assert_eq!(rig.read("later")?.iter().map(|seen| seen.label()).collect::<Vec<_>>(), ["mended"]);

    for (case, words) in
        cases[1..].iter().zip(["a topic of Amends", "the dead-letter topic itself", "do not say which topic"])
    {
        assert_has(
            &console.api.ask(case.id, Action::Retry, &Decision::default()).await.unwrap_err().to_string(),
            words,
        );
        console.settle(case, Action::Discard, CaseState::Discarded).await?;
    }
    assert_has(&succeeded(console.cli(&format!("cases show {} --record", cases[3].id))?)?, "x-death");
    assert_eq!(console.api.payload(cases[3].id).await?, b"\xff\x00");
    Ok(())
}

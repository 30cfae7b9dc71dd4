//! Other people's dead letters. `tests/recordings` has records that the real products wrote.

use amends_core::wire::{Action, Decision, Record, Subject, console::CaseState};

use crate::{
    Result,
    support::{Console, Raw, Rig, Servers, assert_has, because, becomes, get, project_file, succeeded},
};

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
    for topic in ["dead", "orders", "payments", "clicks"] {
        rig.topics.add(topic, 2, &[]).await?;
    }
    let on_broker = |topic: &str| rig.topics.settings().on_broker(topic);
    let products = [
        ("spring", "Spring Kafka", "orders", "kafka_dlt-original-topic", "an order cannot cost -500 cents"),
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
        let raw = recording(file)?;
        assert!(raw.headers.contains(&(header.into(), topic.into())));
        rig.produce("dead", [raw.header(header, on_broker(topic))]).await?;
    }
    let console = Console::start_with(&rig, "--watch dead", "").await?;
    let cases = console.cases::<3>().await?;
    becomes(200, async || Ok(get(&format!("{}/readyz", console.url)).await?.0)).await?;
    assert_eq!(console.api.overview().await?.lag, None);

    for (file, product, topic, _, error) in products {
        let is_its = |subject: &Subject| matches!(subject, Subject::Foreign(foreign) if foreign.written_by.as_deref() == Some(product));
        let case = console.api.case(cases.iter().find(|case| is_its(&case.subject)).unwrap().id).await?;
        let Subject::Foreign(foreign) = &case.subject else { unreachable!() };
        assert_eq!(
            (foreign.original_partition, foreign.original_offset, foreign.exception.is_some()),
            (Some(1), Some(0), true)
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
async fn a_replay_closes_its_case_only_on_kafkas_word_and_never_goes_where_a_header_alone_says() -> Result {
    let rig = Rig::new().await?;
    rig.topics.add("dead", 1, &[]).await?;
    let from = |topic: &str| Raw::default().header("__connect.errors.topic", rig.topics.settings().on_broker(topic));
    let unknown = Raw { payload: b"\xff\x00".to_vec(), ..Raw::default() }.header("x-death", "7");
    let console = Console::start_with(&rig, "--watch dead", "").await?;
    let mut cases = Vec::new();
    for (place, raw) in [from("later"), from("amends.commands"), from("dead"), unknown].into_iter().enumerate() {
        rig.produce("dead", [raw]).await?;
        becomes(place + 1, async || Ok(console.api.cases(&()).await?.items.len())).await?;
        cases = console.api.cases(&()).await?.items;
    }

    let refused = console.settle(&cases[0], Action::Retry, CaseState::Open).await?;
    assert_has(&refused.request.unwrap().refusal.unwrap(), "Kafka did not acknowledge");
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
